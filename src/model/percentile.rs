//! The one definition of a percentile: by nearest rank, so it is always one of the values.

use std::cmp::Ordering;

/// `None` without values. It reorders them.
pub fn percentile<T: Copy + PartialOrd>(values: &mut [T], percent: usize) -> Option<T> {
    let rank = (values.len() * percent).div_ceil(100).max(1);
    let order = |a: &T, b: &T| a.partial_cmp(b).unwrap_or(Ordering::Equal);
    (rank <= values.len()).then(|| *values.select_nth_unstable_by(rank - 1, order).1)
}
