//! What is worth saying about a run, in sentences.

use super::audit;
use super::figures::first_attempts;
use crate::model::units::{counted, number, share};
use crate::model::{
    Annex, CompactSort, Demand, Fate, NodeState, Note, Outcome, Refusal, RunData, Shape, Time,
    Unstarted, Via,
};
use crate::report::Report;
use crate::report::metric::PEAK_CPUS;
use std::collections::BTreeMap;

/// How many kinds of impossible request are named.
const SHAPES_NAMED: usize = 3;

pub fn of_history(replay: &RunData, report: &mut Report) {
    report.findings.extend(longest_wait(replay));
    report.findings.extend(never_started(replay));
    let excess = audit::of_record(replay);
    report.findings.extend(over_capacity(&excess));
    if replay.cluster.count_only && excess.count > 0 {
        PEAK_CPUS.add(report, excess.fullest as f64 / 1000.0);
    }
}

pub fn never_started(replay: &RunData) -> Option<Note> {
    let count = replay.run.unstarted.len() as f64;
    (count > 0.0).then(|| {
        Note::new("never-started", format!("{} waited and never started.", counted(count, "job")))
    })
}

fn over_capacity(excess: &audit::Violations) -> Option<Note> {
    let at = excess.examples.first()?.at;
    let message = format!(
        "In the record, {} began while the machine was already full. It is drawn as written.",
        counted(excess.count as f64, "job")
    );
    Some(Note { at, ..Note::new("over-capacity", message) })
}

/// The jobs that a simulation never started. `why` says why the empty cluster cannot hold a request.
pub fn of_dropped(replay: &RunData, why: impl Fn(&Shape) -> &'static str, report: &mut Report) {
    let fates = [
        ("no-room", Fate::NoRoom, "dropped because no node had room"),
        ("stuck", Fate::Stuck, "still waiting when nothing more could happen"),
        ("over-limit", Fate::OverLimit, "refused for being larger than a limit allows"),
    ];
    report.findings.extend(
        fates.into_iter().filter_map(|(code, fate, what)| dropped(replay, code, fate, what)),
    );
    report.findings.extend(impossible(replay, why));
}

/// Of a simulated queue in front of nodes or processors: who was dropped, and who waited longest.
pub fn of_queue(replay: &RunData, report: &mut Report) {
    let RunData { workload, run, .. } = replay;
    of_dropped(replay, |shape| why_impossible(shape, replay), report);
    let none_refused = run.unstarted.iter().all(|left| left.fate == Fate::Impossible);
    match longest_wait(replay) {
        Some(note) => report.findings.push(note),
        None if none_refused && !run.attempts.is_empty() && workload.clock.is_time() => {
            report.findings.push(Note::new(
                "no-contention",
                "There is no contention: no job waited, so every policy gives the same waits. \
             Raise the load factor or use less of the cluster.",
            ))
        }
        None => {}
    }
}

/// The jobs that started out of turn, or had to start again.
pub fn of_order(replay: &RunData, report: &mut Report) {
    let attempts = &replay.run.attempts;
    let overtook = attempts.iter().filter(|attempt| attempt.via == Via::Backfilled).count();
    if overtook > 0 {
        let part = share(overtook as f64, attempts.len() as f64);
        report.findings.push(Note::new(
            "out-of-order",
            format!("{part} of the jobs started ahead of one that came earlier."),
        ));
    }
    if let Annex::FewBookings(depth) = replay.run.annex {
        let message = format!(
            "Only the first {} in the queue held bookings, so waits \
             differ from those under exact conservative backfilling. A higher \"bookings\" setting is closer, and slower.",
            counted(depth as f64, "job")
        );
        report.findings.push(Note::new("few-bookings", message));
    }
    report.findings.extend(evictions(replay));
}

pub fn evictions(RunData { run, .. }: &RunData) -> Option<Note> {
    let mut evicted = run.attempts.iter().filter(|attempt| attempt.outcome == Outcome::Evicted);
    let (first, count) = (evicted.next()?, counted(1.0 + evicted.count() as f64, "attempt"));
    Some(
        Note::new(
            "evictions",
            format!("{count} lost to evictions; those jobs began again from zero."),
        )
        .at(first.end),
    )
}

fn longest_wait(RunData { workload, run, .. }: &RunData) -> Option<Note> {
    let worst =
        first_attempts(workload, run).max_by_key(|a| a.wait()).filter(|a| a.wait() > Time::ZERO)?;
    let (name, shape) = (workload.name(worst.job), workload.shape(worst.job).describe());
    let wait = workload.clock.length(worst.wait());
    Some(
        Note::new("longest-wait", format!("Job {name} waited longest: {wait} for {shape}."))
            .at(worst.start),
    )
}

fn dropped(
    RunData { workload, run, .. }: &RunData,
    code: &'static str,
    fate: Fate,
    what: &str,
) -> Option<Note> {
    let mut lost = run.unstarted.iter().filter(|left| left.fate == fate);
    let first = lost.next()?;
    let (count, all) = (1.0 + lost.count() as f64, workload.jobs.len() as f64);
    let message =
        format!("{} of {} ({}) {what}.", number(count), counted(all, "job"), share(count, all));
    Some(Note::new(code, message).at(first.span.to))
}

/// Requests that the empty cluster could not hold, the commonest first.
fn impossible(replay: &RunData, why: impl Fn(&Shape) -> &'static str) -> Vec<Note> {
    let RunData { workload, run, .. } = replay;
    let mut by_shape = BTreeMap::<_, (usize, &Unstarted)>::new();
    for left in run.unstarted.iter().filter(|left| left.fate == Fate::Impossible) {
        by_shape.entry(workload[left.job].shape).or_insert((0, left)).0 += 1;
    }
    let mut kinds: Vec<_> = by_shape.into_values().collect();
    kinds.sort_compactly_by_key(|kind| std::cmp::Reverse(kind.0));
    let describe = |&(count, first): &(usize, &Unstarted)| {
        let reason = why(workload.shape(first.job));
        let (jobs, name) = (counted(count as f64, "job"), workload.name(first.job));
        Note::new(
            "impossible-jobs",
            format!(
                "{jobs} could never run ({name} asks for {}): {reason}.",
                replay.describe_request(first.job)
            ),
        )
        .at(first.span.to)
    };
    let mut notes: Vec<Note> = kinds.iter().take(SHAPES_NAMED).map(describe).collect();
    let rest: usize = kinds.iter().skip(SHAPES_NAMED).map(|kind| kind.0).sum();
    if rest > 0 {
        notes.push(Note::new(
            "impossible-jobs",
            format!("{} with other requests could never run either.", counted(rest as f64, "job")),
        ));
    }
    notes
}

/// The refusal of the kind of node that comes nearest.
fn why_impossible(shape: &Shape, RunData { workload, cluster, .. }: &RunData) -> &'static str {
    let demand = Demand::new(shape, cluster, workload.takes_any_model);
    let groups = cluster.group_sizes().into_iter().enumerate().filter(|(_, size)| *size > 0);
    let refusals: Vec<_> =
        groups.map(|(group, _)| NodeState::empty(cluster, group).refusal(&demand)).collect();
    match refusals.iter().flatten().max() {
        _ if cluster.count_only => "the machine has fewer processors",
        _ if refusals.contains(&None) => "too few nodes are large enough",
        Some(Refusal::Memory) => "no node that suits it otherwise has that much memory",
        Some(Refusal::Cpu) => "no node that suits it otherwise has that many CPUs",
        Some(Refusal::Gpu) if shape.mig.is_some() => "no node offers those MIG instances",
        Some(Refusal::Gpu) if shape.models.is_empty() => "no node has that many GPUs",
        Some(Refusal::Gpu) => "no node has that many GPUs of that model",
        Some(Refusal::Model) => "no node has that GPU model",
        Some(Refusal::Feature) => "no node in its partition has those features",
        _ => "its partition has no nodes",
    }
}

/// Time limits are far above run times when the median job uses less than this of its limit.
const LIMIT_USED: f64 = 1.0 / 3.0;

pub fn generous_limits(RunData { workload, run, .. }: &RunData) -> Option<Note> {
    let completed = run.attempts.iter().filter(|attempt| attempt.outcome == Outcome::Completed);
    let mut used: Vec<f32> = completed
        .map(|a| a.span().length().0 as f32 / workload[a.job].estimate.0.max(1) as f32)
        .collect();
    if used.len() < 10 {
        return None;
    }
    let middle = used.len() / 2;
    let median = f64::from(*used.select_nth_unstable_by(middle, f32::total_cmp).1);
    let message = format!(
        "Time limits are far above run times: half the jobs use {} of theirs or less, which hampers backfilling.",
        share(median, 1.0)
    );
    (median < LIMIT_USED).then(|| Note::new("generous-limits", message))
}
