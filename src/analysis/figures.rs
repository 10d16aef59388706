//! The figures of a workload, a cluster and a run.

use crate::model::{
    Attempt, Cluster, Fate, InBatches, Note, Outcome, Period, Run, RunData, Span, Time, Workload,
    percentile,
};
use crate::report::metric::*;
use crate::report::{Figure, Report};

/// Run times below this count as this in the bounded slowdown (Feitelson's usual bound).
const SLOWDOWN_FLOOR: Time = Time::seconds(10);

/// The first attempt of each job that started.
fn every_first_attempt<'a>(
    workload: &Workload,
    run: &'a Run,
) -> impl Iterator<Item = &'a Attempt> + use<'a> {
    let mut seen = vec![false; workload.jobs.len()];
    run.attempts
        .iter()
        .filter(move |attempt| !std::mem::replace(&mut seen[attempt.job.index()], true))
}

/// The first attempt of each job whose wait counts.
pub fn first_attempts<'a>(
    workload: &'a Workload,
    run: &'a Run,
) -> impl Iterator<Item = &'a Attempt> {
    let counts_all =
        workload.coverage.chosen == Span::ALWAYS && workload.coverage.pending.is_empty();
    every_first_attempt(workload, run)
        .filter(move |attempt| counts_all || workload.counts_wait_of(attempt.job))
}

/// Exact for any number of times, where a sum of floats would not be.
pub fn sum_seconds(times: impl Iterator<Item = Time>) -> f64 {
    let micros: i128 = times.map(|time| i128::from(time.0)).sum();
    (micros / 1_000_000) as f64 + (micros % 1_000_000) as f64 / 1e6
}

pub fn of_workload(workload: &Workload, report: &mut Report) {
    JOBS.add(report, workload.ids().filter(|&job| workload.covers(job)).count() as f64);
}

pub fn of_cluster(cluster: &Cluster, headline: bool, report: &mut Report) {
    let nodes =
        if cluster.count_only { cluster.pool_nodes } else { Some(cluster.nodes.len() as i64) };
    NODES.headline_if(headline).add(report, nodes.map(|nodes| nodes as f64));
    let partitions = cluster.partition_names().len();
    PARTITIONS.headline_if(headline).add(report, (partitions > 0).then_some(partitions as f64));
    CPUS.headline_if(headline).add(report, cluster.capacity()[0] as f64 / 1000.0);
    GPUS.headline_if(headline).add(report, (!cluster.count_only).then(|| cluster.gpus() as f64));
}

pub fn of_history(replay: &RunData, report: &mut Report) {
    let RunData { workload, run, .. } = replay;
    counts(replay, report);
    if workload.has_waits() {
        let since_submission =
            first_attempts(workload, run).map(|a| a.start - workload[a.job].submit);
        SUM_WAIT.add(report, sum_seconds(since_submission));
        waits(replay, report);
    }
    let runtimes = run.attempts.iter().map(|attempt| attempt.span().length());
    SUM_RUNTIME.in_unit(workload.clock.unit()).add(report, sum_seconds(runtimes));
    makespan_and_utilization(replay, report);
}

pub fn of_simulation(replay: &RunData, report: &mut Report) {
    let RunData { workload, run, .. } = replay;
    counts(replay, report);
    let dropped = run.unstarted.iter().filter(|left| workload.covers(left.job)).count();
    DROPPED.headline_if(dropped > 0).add(report, dropped as f64);
    SUM_WAIT.add(report, sum_seconds(first_attempts(workload, run).map(Attempt::wait)));
    waits(replay, report);
    makespan_and_utilization(replay, report);
}

fn counts(RunData { workload, run, .. }: &RunData, report: &mut Report) {
    let covers_all = workload.coverage.chosen == Span::ALWAYS;
    let is_covered = |attempt: &&Attempt| covers_all || workload.covers(attempt.job);
    let mut by_outcome = [0; Outcome::ALL.len()];
    run.attempts.iter().filter(is_covered).for_each(|it| by_outcome[it.outcome as usize] += 1);
    let ended = |outcome: Outcome| -> usize { by_outcome[outcome as usize] };
    let finished = Outcome::ALL.into_iter().filter(|outcome| outcome.is_final()).map(ended);
    STARTED.add(report, every_first_attempt(workload, run).filter(is_covered).count() as f64);
    FINISHED.add(report, finished.sum::<usize>() as f64);
    ATTEMPTS.add(report, by_outcome.iter().sum::<usize>() as f64);
    let withdrawn = run
        .unstarted
        .iter()
        .filter(|left| left.fate == Fate::Withdrawn && workload.covers(left.job))
        .count();
    for (metric, count) in [
        (FAILED, ended(Outcome::Failed)),
        (TIMED_OUT, ended(Outcome::TimedOut)),
        (CANCELLED, ended(Outcome::Cancelled) + withdrawn),
    ] {
        metric.add(report, (count > 0).then_some(count as f64));
    }
}

/// What jobs that had to queue again waited then, in all.
fn later_waits(RunData { workload, run, .. }: &RunData) -> f64 {
    if !run.attempts.iter().any(|attempt| attempt.outcome.is_repeated()) {
        return 0.0;
    }
    let all = run.attempts.iter().filter(|attempt| workload.counts_wait_of(attempt.job));
    sum_seconds(all.map(Attempt::wait))
        - sum_seconds(first_attempts(workload, run).map(Attempt::wait))
}

fn waits(replay: &RunData, report: &mut Report) {
    let RunData { workload, run, cluster } = replay;
    let (mut waits, mut slowdowns) = (Vec::with_capacity(run.attempts.len()), 0.0);
    first_attempts(workload, run).each_in_batches(|attempt| {
        let ran = if attempt.outcome.is_final() {
            attempt.span().length()
        } else {
            workload[attempt.job].runtime
        };
        slowdowns += ((attempt.wait() + ran).0 as f64 / ran.max(SLOWDOWN_FLOOR).0 as f64).max(1.0);
        waits.push(attempt.wait());
    });
    let started = waits.len() as f64;
    wait_distribution(waits, report);
    SLOWDOWN.headline_if(cluster.count_only).add(report, slowdowns / started);
    LATER_WAITS.add(report, Some(later_waits(replay)).filter(|&seconds| seconds > 0.0));
}

fn wait_distribution(mut waits: Vec<Time>, report: &mut Report) {
    let Some(longest) = waits.iter().copied().max() else { return };
    MEAN_WAIT.add(report, sum_seconds(waits.iter().copied()) / waits.len() as f64);
    MEDIAN_WAIT.add(report, percentile(&mut waits, 50).map(Time::as_seconds));
    P95_WAIT.add(report, percentile(&mut waits, 95).map(Time::as_seconds));
    MAX_WAIT.add(report, longest.as_seconds());
}

fn makespan_and_utilization(replay: &RunData, report: &mut Report) {
    // Where nodes come and go, they may have idled from time zero on.
    let first = replay
        .workload
        .jobs
        .first()
        .map(|job| if replay.run.lives().is_empty() { job.submit } else { Time::ZERO });
    let last = replay.run.attempts.iter().map(|attempt| attempt.end).max();
    if let Some(span) = first.zip(last).map(|(first, last)| Span::new(first, last)) {
        let (clock, window) = (replay.workload.clock, replay.workload.coverage.window(span));
        // Those who run a queue do not speak of its makespan.
        let is_queue = replay.workload.has_waits() && replay.run.lives().is_empty();
        (if is_queue { MAKESPAN.labelled("Time span") } else { MAKESPAN })
            .in_unit(clock.unit())
            .headline_if(window == span)
            .add(report, span.length().as_seconds());
        if window != span {
            PERIOD.add(report, window.length().as_seconds());
            report.window = Some(Period::of(window, clock));
            report.findings.push(window_note(&replay.workload, window));
        }
        utilization(replay, window, report);
    }
}

/// Allocated resource-time over capacity, for each resource that the cluster has.
fn utilization(replay: &RunData, span: Span, report: &mut Report) {
    let RunData { cluster, run, .. } = replay;
    let length = i128::from(span.length().0);
    let mut held = cluster.baseline().map(|amount| i128::from(amount) * length);
    run.attempts.iter().enumerate().each_in_batches(|(index, attempt)| {
        let overlap = i128::from(attempt.span().overlap(span).0);
        // WebAssembly multiplies such wide numbers slowly, and most amounts are none.
        for (sum, amount) in held.iter_mut().zip(run.amounts_of(index)).filter(|it| it.1 != 0) {
            *sum += i128::from(amount) * overlap;
        }
    });
    let offered = match run.lives() {
        [_, ..] => connected(replay, span),
        [] => cluster.capacity().map(|amount| i128::from(amount) * length),
    };
    for ((metric, held), offered) in UTILIZATION.into_iter().zip(held).zip(offered) {
        metric.add(report, 100.0 * held as f64 / offered as f64);
    }
}

/// The figures of a stretch of a run: the jobs that started in it, and what was allocated.
pub fn range_figures(replay: &RunData, span: Span) -> Vec<Figure> {
    let mut report = Report::default();
    let started =
        every_first_attempt(&replay.workload, &replay.run).filter(|a| span.contains(a.start));
    let waits: Vec<Time> = started.map(Attempt::wait).collect();
    STARTED.add(&mut report, waits.len() as f64);
    let gone = || replay.run.unstarted.iter().filter(|left| span.contains(left.span.to));
    for (metric, count) in [
        (DROPPED, gone().filter(|left| left.fate.is_dropped()).count()),
        (CANCELLED, gone().filter(|left| left.fate == Fate::Withdrawn).count()),
    ] {
        metric.add(&mut report, (count > 0).then_some(count as f64));
    }
    if waits.iter().any(|&wait| wait > Time::ZERO) {
        wait_distribution(waits, &mut report);
    }
    utilization(replay, span, &mut report);
    report.figures
}

/// Millicores, MiB and thousandths of a GPU, each times the microseconds connected within a span.
pub fn connected(RunData { cluster, run, .. }: &RunData, span: Span) -> [i128; 3] {
    run.lives().iter().fold([0; 3], |sum, life| {
        let (amounts, length) =
            (cluster.hardware(life.node).amounts(), i128::from(life.span.overlap(span).0));
        std::array::from_fn(|resource| sum[resource] + i128::from(amounts[resource]) * length)
    })
}

fn window_note(workload: &Workload, window: Span) -> Note {
    let [from, to] = [window.from, window.to].map(|time| workload.clock.instant(time));
    Note::new(
        "window",
        match workload.coverage.chosen == Span::ALWAYS {
            true => format!(
                "The log really covers {from} to {to}, so utilization is given for that window. The few jobs that reach beyond it still count in the waits."
            ),
            false => format!(
                "Utilization covers {from} to {to}, and the counts and waits are of the jobs submitted in the period that you chose."
            ),
        },
    )
}
