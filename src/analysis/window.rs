//! Finds the window that a log really covers. A query for a few days also returns the few jobs that
//! had waited or run for weeks, and would spread every figure over those weeks.

use crate::model::{RunData, Span, Time, percentile};
use std::sync::Arc;

/// One job in so many may be a straggler.
const STRAGGLERS_IN: usize = 100;
/// Stragglers are cut off once they alone make this share of the log's whole span.
const EMPTY_SHARE: f64 = 1.0 / 3.0;

/// An end that needs no cutting is that of `Span::ALWAYS`.
pub fn find(RunData { workload, run, .. }: &RunData) -> Span {
    let whole = run.span();
    if let Some(opening) = workload.opening {
        return Span::new(opening, whole.to);
    }
    let (jobs, mut found) = (&workload.jobs, Span::ALWAYS);
    let stragglers = jobs.len() / STRAGGLERS_IN;
    // Where nodes come and go, an idle beginning is a fact about the run.
    if stragglers == 0 || !workload.has_waits() || !run.lives().is_empty() {
        return found;
    }
    let is_empty = |length: Time| length > whole.length().scaled(EMPTY_SHARE);
    if is_empty(jobs[stragglers].submit - whole.from) {
        // The steady flow begins with the first job from which on the next hundredth come without a long gap.
        let gap = (jobs[jobs.len() - 1].submit - jobs[stragglers].submit)
            .scaled(1.0 / STRAGGLERS_IN as f64);
        let first = (0..stragglers).rfind(|&job| jobs[job + 1].submit - jobs[job].submit > gap);
        found.from = jobs[first.map_or(stragglers, |job| job + 1)].submit;
    }
    let last_submission = jobs[jobs.len() - 1].submit;
    if is_empty(whole.to - last_submission) {
        let mut ends: Vec<Time> = run.attempts.iter().map(|attempt| attempt.end).collect();
        let bulk_end = percentile(&mut ends, 100 - 100 / STRAGGLERS_IN)
            .unwrap_or(whole.to)
            .max(last_submission);
        if is_empty(whole.to - bulk_end) {
            found.to = bulk_end;
        }
    }
    found
}

/// By row: the jobs that the log never started.
pub fn pending(RunData { workload, run, .. }: &RunData) -> Arc<[bool]> {
    let mut pending = vec![true; workload.names.len()];
    for attempt in &run.attempts {
        pending[workload[attempt.job].row as usize] = false;
    }
    if pending.contains(&true) { pending.into() } else { Arc::default() }
}
