//! How far a simulation is from what really happened to the same jobs.

use super::figures::first_attempts;
use crate::model::units::{self, Unit};
use crate::model::{Note, RunData};
use crate::report::Better::{Higher, Neither};
use crate::report::Report;
use crate::report::metric::{Metric, metric};

const RECORDED: Metric = metric(
    "backtest.recorded_mean_wait_s",
    "Recorded mean wait",
    Unit::Seconds,
    Neither,
    "What the log says, over the jobs that started both there and here.",
);
pub const ERROR: Metric = metric(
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

/// Of its finding.
pub const CODE: &str = "backtest";

/// Jobs are matched by their row in the source.
pub fn compare(simulated: &RunData, log: &RunData, report: &mut Report) {
    let (workload, recorded) = (&log.workload, &log.run);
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
            "Backtest: the log's mean wait is {}; this run gives {} ({}){agreement}. Compare a what-if with this simulation, not with the log.",
            units::duration(x),
            units::duration(y),
            units::signed_percent(error),
        );
        report.findings.insert(0, Note::new(CODE, message));
    }
}
