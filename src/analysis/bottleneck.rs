//! Where some jobs do their waiting, and what is short there while they do.

use super::figures::first_attempts;
use crate::model::units::share;
use crate::model::{Attempt, JobId, Note, RunData, Time};
use std::collections::BTreeMap;

const RESOURCES: [&str; 3] = ["CPUs", "memory", "GPUs"];
/// With less of everything allocated than this, jobs do not wait for want of capacity.
const FULL: f64 = 0.7;

/// The partitions by how long these jobs waited in them, in seconds; the longest first.
pub fn waiting_by_partition(data: &RunData, is_chosen: impl Fn(JobId) -> bool) -> Vec<(&str, f64)> {
    let mut sums = BTreeMap::<&str, f64>::new();
    for attempt in first_attempts(&data.workload, &data.run).filter(|own| is_chosen(own.job)) {
        *sums.entry(partition_of(data, attempt)).or_default() += attempt.wait().as_seconds();
    }
    let mut sums: Vec<_> = sums.into_iter().filter(|sum| sum.1 > 0.0).collect();
    sums.sort_by(|a, b| b.1.total_cmp(&a.1));
    sums
}

fn partition_of<'a>(data: &'a RunData, attempt: &Attempt) -> &'a str {
    data.workload.shape(attempt.job).partition().unwrap_or_default()
}

/// `None` if none of the jobs waited.
pub fn find(data: &RunData, is_chosen: impl Fn(JobId) -> bool) -> Option<Note> {
    let partitions = waiting_by_partition(data, &is_chosen);
    let (&(partition, waited), all) =
        (partitions.first()?, partitions.iter().map(|sum| sum.1).sum::<f64>());
    let mut shares = allocated_while_waiting(data, partition, |attempt| {
        is_chosen(attempt.job) && partition_of(data, attempt) == partition
    });
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    let &(fullest, most) = shares.first()?;
    let listed: Vec<String> =
        shares.iter().map(|(name, part)| format!("{} of the {name}", share(*part, 1.0))).collect();
    let (place, there) = match partition {
        "" => (String::new(), ""),
        name => (format!(" in {name}"), " there"),
    };
    let verdict = match most >= FULL {
        true => format!("The bottleneck is the {fullest}{place}."),
        false => format!(
            "Nothing is full{place}, so limits, licences, reservations or the size of the jobs hold them up."
        ),
    };
    let part = match partitions.len() {
        1 => String::new(),
        _ => format!(" The goal's jobs do {} of their waiting{there}.", share(waited, all)),
    };
    let message =
        format!("{verdict}{part} While they wait, allocated{there} are {}.", listed.join(", "));
    Some(Note::new("bottleneck", message))
}

/// The share of each resource of a partition's nodes, as a mean over the time that the jobs waited.
fn allocated_while_waiting(
    data: &RunData,
    partition: &str,
    counts: impl Fn(&Attempt) -> bool,
) -> Vec<(&'static str, f64)> {
    let RunData { workload, cluster, run } = data;
    let is_inside = |node: usize| {
        partition.is_empty()
            || cluster.count_only
            || cluster.hardware(node).partitions.iter().any(|name| name == partition)
    };
    let add = |a: [i64; 3], b: [i64; 3]| [0, 1, 2].map(|resource| a[resource] + b[resource]);
    let nodes = (0..cluster.nodes.len()).filter(|&node| is_inside(node));
    let capacity = nodes.map(|node| cluster.hardware(node).amounts()).fold([0; 3], add);
    // Changes in the number of jobs waiting, and in what is held.
    let mut events: Vec<(Time, i64, [i64; 3])> = Vec::new();
    for attempt in first_attempts(workload, run).filter(|attempt| counts(attempt)) {
        events.extend([(attempt.start - attempt.wait(), 1, [0; 3]), (attempt.start, -1, [0; 3])]);
    }
    for (index, attempt) in run.attempts.iter().enumerate() {
        let parts = run.allocations_of(index).iter().filter(|part| is_inside(part.node()));
        let held = match cluster.count_only {
            true => run.amounts_of(index),
            false => parts.map(|part| part.amounts()).fold([0; 3], add),
        };
        events.extend([(attempt.start, 0, held), (attempt.end, 0, held.map(|amount| -amount))]);
    }
    events.sort_unstable();
    let (mut waiting, mut held, mut waited, mut sums) = (0, [0; 3], 0.0, [0.0; 3]);
    for pair in events.windows(2) {
        (waiting, held) = (waiting + pair[0].1, add(held, pair[0].2));
        let weight = waiting as f64 * (pair[1].0 - pair[0].0).as_seconds();
        waited += weight;
        sums = [0, 1, 2].map(|resource| sums[resource] + weight * held[resource] as f64);
    }
    let present = (0..3).filter(|&resource| capacity[resource] > 0);
    present.map(|at| (RESOURCES[at], sums[at] / waited / capacity[at] as f64)).collect()
}
