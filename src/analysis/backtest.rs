//! How far a simulation is from what really happened to the same jobs.

use super::figures::first_attempts;
use super::metric::{Metric, metric};
use crate::model::Better::{Higher, Neither};
use crate::model::units::{self, Unit};
use crate::model::{Note, Outcome, Replay, Report, Run, Workload};

const RECORDED: Metric = metric(
    "backtest.recorded_mean_wait_s",
    "Recorded mean wait",
    Unit::Seconds,
    Neither,
    "What the log says, over the jobs that started both there and here.",
);
const ERROR: Metric = metric(
    "backtest.error_pct",
    "Error against the log",
    Unit::Percent,
    Neither,
    "How far the simulated mean wait is above or below the recorded one.",
);
const CORRELATION: Metric = metric(
    "backtest.correlation",
    "Correlation with the log",
    Unit::Count,
    Higher,
    "Pearson's, between each job's simulated and recorded wait.",
);
const MAKESPAN_ERROR: Metric = metric(
    "backtest.makespan_error_pct",
    "Makespan against the log",
    Unit::Percent,
    Neither,
    "How far the simulated makespan is above or below the recorded one.",
);

pub const OPENING_WORDS: &str = "Backtest: the log's mean wait is";

/// A pool is judged by its makespan.
pub fn compare_pool(simulated: &Replay, log: &Replay, report: &mut Report) {
    compare(simulated, &log.workload, &log.run, report);
    report.findings.retain(|note| !note.message.starts_with(OPENING_WORDS));
    let end = |replay: &Replay| {
        replay.run.attempts.iter().map(|attempt| attempt.end).max().unwrap_or_default().as_seconds()
    };
    let (real, own) = (end(log), end(simulated));
    let is_whole = log.run.unstarted.is_empty()
        && log.run.attempts.iter().all(|attempt| attempt.outcome != Outcome::Open);
    if is_whole && real > 0.0 {
        let error = 100.0 * (own / real - 1.0);
        MAKESPAN_ERROR.add(report, error);
        let message = format!(
            "The log's makespan is {}; this run gives {} ({}).",
            units::duration(real),
            units::duration(own),
            units::signed_percent(error)
        );
        report.findings.insert(0, Note::new(message));
    }
}

/// Jobs are matched by their row in the source.
pub fn compare(simulated: &Replay, workload: &Workload, recorded: &Run, report: &mut Report) {
    let mut real = vec![f64::NAN; workload.jobs.len()];
    for attempt in first_attempts(workload, recorded) {
        real[workload[attempt.job].row as usize] = attempt.wait().as_seconds();
    }
    let (mut count, mut sums) = (0.0, [0.0; 5]);
    for attempt in first_attempts(&simulated.workload, &simulated.run) {
        let (x, y) =
            (real[simulated.workload[attempt.job].row as usize], attempt.wait().as_seconds());
        if !x.is_nan() {
            count += 1.0;
            sums.iter_mut().zip([x, y, x * x, y * y, x * y]).for_each(|(sum, term)| *sum += term);
        }
    }
    let [x, y, xx, yy, xy] = sums.map(|sum| sum / count);
    let error = 100.0 * (y - x) / x;
    RECORDED.add(report, x);
    ERROR.add(report, error);
    let correlation = (xy - x * y) / ((xx - x * x) * (yy - y * y)).sqrt();
    CORRELATION.add(report, correlation);
    if error.is_finite() {
        let agreement = if correlation.is_finite() {
            format!(", with a correlation of {correlation:.2} between the jobs' waits")
        } else {
            String::new()
        };
        let message = format!(
            "{OPENING_WORDS} {}; this run gives {} ({}){agreement}. Compare a what-if with this simulation, not with the log.",
            units::duration(x),
            units::duration(y),
            units::signed_percent(error),
        );
        report.findings.insert(0, Note::new(message));
    }
}
