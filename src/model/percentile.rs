//! The one definition of a percentile: by nearest rank, so it is always one of the values.

use std::cmp::Ordering;

/// `None` without values. It reorders them.
pub fn percentile<T: Copy + PartialOrd>(values: &mut [T], percent: usize) -> Option<T> {
    permille(values, 10 * percent)
}

/// The same in thousandths, for such as the 99.9th percentile.
pub fn permille<T: Copy + PartialOrd>(values: &mut [T], thousandths: usize) -> Option<T> {
    let rank = (values.len() as u64 * thousandths as u64).div_ceil(1000).max(1) as usize;
    let order = |a: &T, b: &T| a.partial_cmp(b).unwrap_or(Ordering::Equal);
    (rank <= values.len()).then(|| *values.select_nth_unstable_by(rank - 1, order).1)
}
