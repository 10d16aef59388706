//! A what-if against the same simulation with nothing changed.

use super::backtest;
use crate::model::Note;
use crate::model::units::Unit::{Percent, Seconds};
use crate::model::units::{self, number};
use crate::report::Better::{Lower, Neither};
use crate::report::Report;
use crate::report::metric::{MEAN_WAIT, Metric, metric};

const BASELINE_WAIT: Metric = metric(
    "baseline.mean_wait_s",
    "Baseline mean wait",
    Seconds,
    Neither,
    "The same policy and seed with no setting changed.",
);

const BASELINE_CHANGE: Metric =
    metric("baseline.change_pct", "Change from baseline", Percent, Lower, "Of the mean wait.");

const BASELINE_ERROR: Metric = metric(
    "baseline.error_pct",
    "Baseline against the log",
    Percent,
    Neither,
    "How far the baseline's mean wait is from the recorded one.",
);

/// States a what-if against the same simulation with nothing changed.
pub fn against_baseline(what_if: &mut Report, baseline: &Report) {
    let (Some(new), Some(old)) = (what_if.of(MEAN_WAIT), baseline.of(MEAN_WAIT)) else {
        return;
    };
    let (change, error) = (100.0 * (new - old) / old, baseline.of(backtest::ERROR));
    BASELINE_WAIT.add(what_if, old);
    BASELINE_CHANGE.add(what_if, change);
    BASELINE_ERROR.add(what_if, error);
    let signed = |percent: f64| {
        format!("{}{}%", if percent > 0.0 { "+" } else { "" }, number(percent.round()))
    };
    let change = if change.is_finite() { format!(" ({})", signed(change)) } else { String::new() };
    let trust = error
        .map(|error| format!(" The baseline itself is {} against the log.", signed(error)))
        .unwrap_or_default();
    let message = format!(
        "Against the simulated baseline, the mean wait goes from {} to {}{change}.{trust} Try other seeds: timing alone moves a run.",
        units::duration(old),
        units::duration(new),
    );
    what_if.findings.retain(|note| note.code != backtest::CODE);
    what_if.findings.insert(0, Note::new("what-if", message));
}
