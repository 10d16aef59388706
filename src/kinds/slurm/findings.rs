//! The further figures and findings of a Slurm log, recorded or simulated.

use crate::analysis::figures::{first_attempts, sum_seconds};
use crate::analysis::status;
use crate::model::units::Unit::{Count, Seconds};
use crate::model::{Annex, Attempt, CompactSort, Note, RunData, Span, Time, percentile, units};
use crate::report::Better::{Lower, Neither};
use crate::report::Report;
use crate::report::metric::{Metric, metric};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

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
    "Jobs, middle 80% of the log",
    Count,
    Neither,
    "Jobs that became eligible in the middle 80% of the log's time. Near its ends a log lacks some of the load.",
);
const TRIMMED_MEAN: Metric = metric(
    "trimmed.mean_wait_s",
    "Mean wait, middle 80%",
    Seconds,
    Lower,
    "The mean wait, leaving out the jobs of the first and last tenth of the log's time.",
);
const TRIMMED_P95: Metric = metric(
    "trimmed.p95_wait_s",
    "95% wait under, middle 80%",
    Seconds,
    Lower,
    "The 95th percentile of waits, leaving out the jobs of the first and last tenth of the log's time.",
);

const EDGE: f64 = 0.1;

fn mean(waits: &[Time]) -> f64 {
    sum_seconds(waits.iter().copied()) / waits.len() as f64
}

pub fn report(replay: &RunData, report: &mut Report) {
    let RunData { workload, run, .. } = replay;
    let Some(jobs) = workload.slurm() else { return };
    if !workload.has_waits() {
        return;
    }
    let waits = |keep: &dyn Fn(&Attempt) -> bool| {
        first_attempts(workload, run).filter(|a| keep(a)).map(Attempt::wait).collect::<Vec<_>>()
    };
    GPU_WAIT.add(report, mean(&waits(&|attempt| workload.shape(attempt.job).gpus > 0)));
    let mut by_partition = IndexMap::<&str, Vec<Time>, FxBuildHasher>::default();
    for attempt in first_attempts(workload, run) {
        if let Some(name) = workload.shape(attempt.job).partition() {
            by_partition.entry(name).or_default().push(attempt.wait());
        }
    }
    let mut by_partition = Vec::from_iter(by_partition);
    by_partition.sort_compactly_by_key(|own| own.0);
    for (name, waits) in by_partition.iter().filter(|_| by_partition.len() > 1) {
        PARTITION_WAIT.add_for(report, name, "mean_wait_s", mean(waits));
    }
    let eligible = || run.attempts.iter().map(|attempt| attempt.queued);
    if let Some((first, last)) = workload.opening.or(eligible().min()).zip(eligible().max()) {
        let edge = (last - first).scaled(EDGE);
        let mut middle =
            waits(&|attempt| Span::new(first + edge, last - edge).contains(attempt.queued));
        TRIMMED_JOBS.add(report, middle.len() as f64);
        TRIMMED_MEAN.add(report, mean(&middle));
        TRIMMED_P95.add(report, percentile(&mut middle, 95).map(Time::as_seconds));
    }
    if let Some(opening) = workload.opening {
        let (count, when) =
            (units::counted(jobs.incumbents.len() as f64, "job"), workload.clock.instant(opening));
        let message = format!(
            "The dump's window opens at about {when}. The {count} then running keep their real starts and nodes."
        );
        report.findings.push(Note::new("warm-start", message).at(opening));
    }
    if let Annex::ThinnedBackfill(since) = run.annex {
        let message = format!(
            "From {} on, backfill is approximated to save time, which moves mean waits by a few percent, \
             and by up to 10% on a small, overloaded cluster. \
             Set \"shortcuts\" to off to have every cycle planned in full.",
            workload.clock.instant(since)
        );
        report.findings.push(Note::new("backfill-shortcut", message).at(since));
    }
    if status::applies(replay) {
        report.findings.extend(status::findings(&status::whole_feed(replay)));
    }
}
