//! The further figures and findings of a Slurm log, recorded or simulated.

use super::figures::{first_attempts, sum_seconds};
use super::metric::{Metric, metric};
use super::{status, status_findings};
use crate::model::Better::{Lower, Neither};
use crate::model::units::Unit::{Count, Percent, Seconds};
use crate::model::units::{self, number, share};
use crate::model::{Attempt, Note, Outcome, Replay, Report, Span, Time};
use indexmap::IndexMap;

const GPU_WAIT: Metric = metric(
    "gpu_jobs.mean_wait_s",
    "GPU jobs wait",
    Seconds,
    Lower,
    "The mean wait of the jobs that ask for GPUs.",
)
.headline();
const PARTITION_WAIT: Metric = metric(
    "by_partition",
    "Mean wait in",
    Seconds,
    Lower,
    "The mean wait of this partition's jobs.",
);
const TRIMMED_JOBS: Metric = metric(
    "trimmed.jobs",
    "Jobs without the edges",
    Count,
    Neither,
    "Those eligible in the middle 80% of the dump's window. Near its edges a dump understates the load.",
);
const TRIMMED_MEAN: Metric = metric(
    "trimmed.mean_wait_s",
    "Their mean wait",
    Seconds,
    Lower,
    "The mean wait without the window's edges.",
);
const TRIMMED_P95: Metric = metric(
    "trimmed.p95_wait_s",
    "95% of them under",
    Seconds,
    Lower,
    "The 95th percentile of waits without the window's edges.",
);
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

const EDGE: f64 = 0.1;
/// Time limits are far above run times when the median job uses less than this of its limit.
const LIMIT_USED: f64 = 1.0 / 3.0;

fn mean(waits: &[Time]) -> f64 {
    sum_seconds(waits.iter().copied()) / waits.len() as f64
}

pub fn report(replay: &Replay, report: &mut Report) {
    let Replay { workload, run, .. } = replay;
    let Some(jobs) = workload.slurm.as_ref().filter(|_| workload.has_waits()) else { return };
    let waits = |keep: &dyn Fn(&Attempt) -> bool| {
        first_attempts(workload, run).filter(|a| keep(a)).map(Attempt::wait).collect::<Vec<_>>()
    };
    GPU_WAIT.add(report, mean(&waits(&|attempt| workload.shape(attempt.job).gpus > 0)));
    let mut by_partition = IndexMap::<&str, Vec<Time>>::new();
    for attempt in first_attempts(workload, run) {
        workload
            .shape(attempt.job)
            .partition()
            .into_iter()
            .for_each(|name| by_partition.entry(name).or_default().push(attempt.wait()));
    }
    by_partition.sort_keys();
    for (name, waits) in by_partition.iter().filter(|_| by_partition.len() > 1) {
        PARTITION_WAIT.add_for(report, name, "mean_wait_s", mean(waits));
    }
    let eligible = || run.attempts.iter().map(|attempt| attempt.queued);
    if let Some((first, last)) = jobs.opening.or(eligible().min()).zip(eligible().max()) {
        let edge = (last - first).scaled(EDGE);
        let mut middle =
            waits(&|attempt| Span::new(first + edge, last - edge).contains(attempt.queued));
        TRIMMED_JOBS.add(report, middle.len() as f64);
        TRIMMED_MEAN.add(report, mean(&middle));
        TRIMMED_P95.add(report, super::figures::p95(&mut middle).map(Time::as_seconds));
    }
    if let Some(opening) = jobs.opening {
        let (count, when) =
            (units::counted(jobs.incumbents.len() as f64, "job"), workload.clock.instant(opening));
        let message = format!(
            "The dump's window opens at about {when}. The {count} then running keep their real starts and nodes."
        );
        report.findings.push(Note::new(message).at(opening));
    }
    if status::applies(replay) {
        report.findings.extend(status_findings::findings(&status::whole_feed(replay)));
    }
}

pub fn generous_limits(Replay { workload, run, .. }: &Replay) -> Option<Note> {
    let completed = run.attempts.iter().filter(|attempt| attempt.outcome == Outcome::Completed);
    let mut used: Vec<f32> = completed
        .map(|a| a.span().length().0 as f32 / workload[a.job].estimate.0.max(1) as f32)
        .collect();
    let middle = Some(used.len() / 2).filter(|_| used.len() >= 10)?;
    let median = f64::from(*used.select_nth_unstable_by(middle, f32::total_cmp).1);
    let message = format!(
        "Time limits are far above run times: half the jobs use {} of theirs or less, which hampers backfilling.",
        share(median, 1.0)
    );
    (median < LIMIT_USED).then(|| Note::new(message))
}

/// States a what-if against the same simulation with nothing changed.
pub fn against_baseline(what_if: &mut Report, baseline: &Report) {
    let (Some(new), Some(old)) = (what_if.value("mean_wait_s"), baseline.value("mean_wait_s"))
    else {
        return;
    };
    let (change, error) = (100.0 * (new - old) / old, baseline.value("backtest.error_pct"));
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
    what_if.findings.retain(|note| !note.message.starts_with(super::backtest::OPENING_WORDS));
    what_if.findings.insert(0, Note::new(message));
}
