//! Several runs together: comparisons, sweeps and sizing.

pub mod compare;
pub mod figure;
pub mod sizing;
pub mod sweep;
pub mod sweep_results;
pub mod sweep_workers;
