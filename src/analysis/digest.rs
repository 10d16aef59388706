//! A hash of a whole schedule. Links carry it, so its recipe must not change.

use crate::model::{InBatches, Run};
use xxhash_rust::xxh3::Xxh3;

pub fn digest(run: &Run) -> String {
    let (mut hasher, mut bytes) = (Xxh3::new(), Vec::new());
    let mut write = |words: &[i64]| {
        words.iter().for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()));
        if bytes.len() >= 1 << 14 {
            hasher.update(&bytes);
            bytes.clear();
        }
    };
    run.attempts.iter().enumerate().each_in_batches(|(index, attempt)| {
        write(&[attempt.job.0.into(), attempt.start.0, attempt.end.0]);
        for part in run.allocations_of(index) {
            let share = i64::from(part.gpu_milli) << 8 | i64::from(part.slices);
            write(&[part.node() as i64, part.cpu_milli, part.devices as i64, share]);
        }
    });
    run.unstarted.iter().for_each(|left| write(&[left.job.0.into(), left.span.to.0]));
    hasher.update(&bytes);
    format!("{:016x}", hasher.digest())
}
