//! Several runs together: comparisons, sweeps, sizing and advice.

pub mod advice;
mod advice_results;
pub mod compare;
mod distribution;
pub mod figure;
pub mod maintenance;
mod other_traces;
pub mod sizing;
pub mod sweep;
pub mod sweep_results;
pub mod sweep_workers;

use crate::scenario::RunSpec;

/// The form on the left may have moved on since a study was made, so its results name their run.
fn based_on(base: &RunSpec) -> Option<String> {
    Some(base.label()).filter(|label| !label.is_empty()).map(|label| format!("Based on {label}."))
}
