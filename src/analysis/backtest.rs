//! How far a simulation is from what really happened to the same jobs.

use super::figures::first_attempts;
use super::waits::Waits;
use crate::model::units::{self, Unit, counted};
use crate::model::{InBatches, Note, RunData, Workload};
use crate::report::Better::{Higher, Neither};
use crate::report::metric::{Metric, metric};
use crate::report::{PartitionBacktest, Report};

use std::collections::BTreeMap;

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
pub const MAKESPAN_ERROR: Metric = metric(
    "backtest.makespan_error_pct",
    "Makespan against the log",
    Unit::Percent,
    Neither,
    "How far the simulated makespan is above or below the recorded one.",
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
/// Of the verdict by partition: when all are matched, and when some are not.
pub const TRUST: &str = "trust";
pub const DISTRUST: &str = "poor-match";
/// A partition is matched if its mean wait is off by no more than this share, or these seconds.
const MATCH_SHARE: f64 = 0.25;
const MATCH_SECONDS: f64 = 60.0;
const FEWEST_JUDGED: usize = 10;

pub fn compare(simulated: &RunData, log: &RunData, report: &mut Report) {
    if log.workload.lacks_ended_jobs {
        let message = "These waits are too short, and cannot be compared with the real ones: squeue lists no job that has ended, \
                       so the replay begins on an empty cluster. Add the log from sacct, or ask for a forecast.";
        return report.findings.insert(0, Note::new(DISTRUST, message));
    }
    let (real, own) = (Waits::of(log), Waits::of(simulated));
    let (mut count, mut sums) = (0.0, [0.0; 5]);
    real.paired(&own).each_in_batches(|(_, [x, y])| {
        count += 1.0;
        for (sum, term) in sums.iter_mut().zip([x, y, x * x, y * y, x * y]) {
            *sum += term;
        }
    });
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
    report.partitions = by_partition(&log.workload, &real, &own);
    state_trust(&report.partitions.clone(), report);
    report.findings.extend(left_out(simulated, count));
}

/// A what-if differs from the log on purpose, so its distance from it must not pass for the model's error.
pub fn restate_for_what_if(report: &mut Report) {
    report.findings.retain(|note| note.code != CODE);
    let words = [
        (ERROR, "This what-if against the log"),
        (MAKESPAN_ERROR, "This what-if's makespan against the log"),
        (CORRELATION, "This what-if's correlation with the log"),
    ];
    for (metric, label) in words {
        if let Some(figure) = report.figures.iter_mut().find(|figure| figure.key == metric.key) {
            (figure.label, figure.better) = (label.into(), Neither);
            figure.help +=
                " That includes your change; the model's own error is that of the baseline.";
        }
    }
}

/// The simulated jobs that the comparison with the log cannot count.
fn left_out(RunData { workload, run, .. }: &RunData, compared: f64) -> Option<Note> {
    let pending =
        workload.ids().filter(|&job| workload.covers(job) && !workload.counts_wait_of(job)).count()
            as f64;
    let unmatched = first_attempts(workload, run).count() as f64 - compared;
    let message = match (pending > 0.0, unmatched > 0.0) {
        (true, _) => format!(
            "{} never started in the log. They are simulated, but neither the waits nor the backtest count them.",
            counted(pending, "job")
        ),
        (_, true) => format!(
            "The backtest leaves out {} that started here and not in the log.",
            counted(unmatched, "job")
        ),
        _ => return None,
    };
    Some(Note::new("not-in-backtest", message))
}

/// In the order of their names; empty if the jobs name no partitions.
pub fn by_partition(
    workload: &Workload,
    real: &Waits,
    simulated: &Waits,
) -> Vec<PartitionBacktest> {
    let mut sums = BTreeMap::<&str, (usize, [f64; 2])>::new();
    if workload.shapes.iter().any(|shape| shape.partition().is_some()) {
        for job in workload.ids() {
            let row = workload[job].row as usize;
            if let (Some(name), Some(real), Some(own)) =
                (workload.shape(job).partition(), real.get(row), simulated.get(row))
            {
                let (jobs, waits) = sums.entry(name).or_default();
                (*jobs, *waits) = (*jobs + 1, [waits[0] + real, waits[1] + own]);
            }
        }
    }
    let mean = |(name, (jobs, [real, own])): (&str, (usize, [f64; 2]))| PartitionBacktest {
        name: name.into(),
        jobs,
        recorded_mean_wait_s: real / jobs as f64,
        mean_wait_s: own / jobs as f64,
    };
    sums.into_iter().map(mean).collect()
}

/// Says which partitions' what-ifs can be trusted, in place of any earlier verdict. A poor match comes first.
pub fn state_trust(partitions: &[PartitionBacktest], report: &mut Report) {
    report.findings.retain(|note| ![TRUST, DISTRUST].contains(&&*note.code));
    let is_matched = |partition: &&PartitionBacktest| {
        (partition.mean_wait_s - partition.recorded_mean_wait_s).abs()
            <= (MATCH_SHARE * partition.recorded_mean_wait_s).max(MATCH_SECONDS)
    };
    let (judged, few): (Vec<_>, Vec<_>) =
        partitions.iter().partition(|partition| partition.jobs >= FEWEST_JUDGED);
    let (matched, off): (Vec<_>, Vec<_>) = judged.into_iter().partition(is_matched);
    if matched.is_empty() && off.is_empty() {
        return;
    }
    let names = |list: &[&PartitionBacktest]| {
        list.iter().map(|partition| partition.name.as_str()).collect::<Vec<_>>().join(", ")
    };
    let mut sentences = Vec::new();
    if !off.is_empty() {
        let describe = |partition: &&PartitionBacktest| {
            format!(
                "{} ({} in the log, {} simulated)",
                partition.name,
                units::duration(partition.recorded_mean_wait_s),
                units::duration(partition.mean_wait_s)
            )
        };
        sentences.push(format!("Do not trust what-ifs that concern {}: the model's mean wait is far from the real one there.", off.iter().map(describe).collect::<Vec<_>>().join(", ")));
    }
    if !matched.is_empty() {
        sentences.push(format!("What-ifs on {} can be trusted as far as the log can tell: the model is within {}, or a minute, of the real mean wait.", names(&matched), units::share(MATCH_SHARE, 1.0)));
    }
    if !few.is_empty() {
        sentences.push(format!("Too few jobs ran in {} to tell.", names(&few)));
    }
    let after_backtest = report
        .findings
        .iter()
        .position(|note| note.code == CODE)
        .map_or(0, |position| position + 1);
    let (position, code) = if off.is_empty() { (after_backtest, TRUST) } else { (0, DISTRUST) };
    report.findings.insert(position, Note::new(code, sentences.join(" ")));
}
