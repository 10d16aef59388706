//! How much of one GPU's free part random pods will fill.

use super::{Kind, by_size};
use crate::model::WHOLE_GPU;

/// The chance, beside each arriving pod, that no more come: a gap that only rare pods fit is worth less.
const STOP_WEIGHT: f64 = 0.013;

/// The expected fill, by free thousandths.
pub fn table(kinds: &[Kind]) -> Vec<f64> {
    let sizes = by_size(kinds, |kind| kind.1);
    let stop = (STOP_WEIGHT * sizes.iter().map(|size| size.1).sum::<f64>()).max(f64::MIN_POSITIVE);
    let mut fill = vec![0.0; usize::from(WHOLE_GPU) + 1];
    for free in 1..fill.len() {
        let fitting = || sizes.iter().take_while(|size| size.0 <= free);
        let filled: f64 =
            fitting().map(|&(size, share)| share * (size as f64 + fill[free - size])).sum();
        fill[free] = filled / (stop + fitting().map(|size| size.1).sum::<f64>());
    }
    fill
}
