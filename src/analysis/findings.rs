//! What is worth saying about a run, in sentences.

use super::audit;
use super::figures::first_attempts;
use crate::model::units::{counted, number, share};
use crate::model::{
    Clock, Cluster, Demand, Fate, NodeState, Note, Outcome, Refusal, Replay, Report, Shape, Time,
    Unstarted, Via,
};
use std::collections::BTreeMap;

/// How many kinds of impossible request are named.
const SHAPES_NAMED: usize = 3;

pub fn of_history(replay: &Replay, report: &mut Report) {
    report.findings.extend(longest_wait(replay).filter(|_| replay.workload.pool.is_none()));
    report.findings.extend(evictions(replay).filter(|_| replay.workload.pool.is_some()));
    let never = replay.run.unstarted.len() as f64;
    if never > 0.0 {
        report
            .findings
            .push(Note::new(format!("{} waited and never started.", counted(never, "job"))));
    }
    let excess = audit(replay, false);
    // A workflow has a check of its own, and a library shares its allocation with its calls.
    if let Some(first) = excess.examples.first().filter(|_| replay.run.stagings.is_empty()) {
        let message = format!(
            "In the record, {} began while the machine was already full. It is drawn as written.",
            counted(excess.count as f64, "job")
        );
        report.findings.push(Note { message, ..first.clone() });
    }
}

pub fn of_simulation(replay: &Replay, report: &mut Report) {
    let Replay { workload, run, .. } = replay;
    let findings = &mut report.findings;
    findings.extend(dropped(replay, Fate::NoRoom, "dropped because no node had room"));
    findings.extend(dropped(replay, Fate::Stuck, "still waiting when nothing more could happen"));
    findings.extend(dropped(
        replay,
        Fate::OverLimit,
        "refused for being larger than a limit allows",
    ));
    findings.extend(impossible(replay));
    let none_refused = run.unstarted.iter().all(|left| left.fate == Fate::Impossible);
    match longest_wait(replay) {
        _ if workload.workflow.is_some() || workload.pool.is_some() => {}
        Some(note) => findings.push(note),
        None if none_refused && !run.attempts.is_empty() && workload.clock != Clock::Load => {
            findings.push(Note::new(
                "There is no contention: no job waited, so every policy gives the same waits. \
             Raise the load factor or use less of the cluster.",
            ))
        }
        None => {}
    }
    findings.extend(mismatched(replay));
    let overtook = run.attempts.iter().filter(|attempt| attempt.via == Via::Backfilled).count();
    if overtook > 0 {
        let part = share(overtook as f64, run.attempts.len() as f64);
        findings
            .push(Note::new(format!("{part} of the jobs started ahead of one that came earlier.")));
    }
    findings.extend(evictions(replay));
}

fn evictions(Replay { run, .. }: &Replay) -> Option<Note> {
    let mut evicted = run.attempts.iter().filter(|attempt| attempt.outcome == Outcome::Evicted);
    let (first, count) = (evicted.next()?, counted(1.0 + evicted.count() as f64, "attempt"));
    Some(
        Note::new(format!("{count} lost to evictions; those jobs began again from zero."))
            .at(first.end),
    )
}

fn mismatched(Replay { workload, run, .. }: &Replay) -> Option<Note> {
    let factor = workload.slowdown.as_ref()?.factor;
    let is_slowed = |&index: &usize| {
        workload.shape(run.attempts[index].job).gpus > 0 && run.amounts_of(index)[2] == 0
    };
    let count = (0..run.attempts.len()).filter(is_slowed).count() as f64;
    let tasks = counted(count, "task");
    (count > 0.0).then(|| {
        Note::new(format!(
            "{tasks} landed on the wrong GPU model, and computed {factor} times slower."
        ))
    })
}

fn longest_wait(Replay { workload, run, .. }: &Replay) -> Option<Note> {
    let worst =
        first_attempts(workload, run).max_by_key(|a| a.wait()).filter(|a| a.wait() > Time::ZERO)?;
    let (name, shape) = (workload.name(worst.job), workload.shape(worst.job).describe());
    let wait = workload.clock.length(worst.wait());
    Some(Note::new(format!("Job {name} waited longest: {wait} for {shape}.")).at(worst.start))
}

fn dropped(Replay { workload, run, .. }: &Replay, fate: Fate, what: &str) -> Option<Note> {
    let mut lost = run.unstarted.iter().filter(|left| left.fate == fate);
    let first = lost.next()?;
    let (count, all) = (1.0 + lost.count() as f64, workload.jobs.len() as f64);
    let message =
        format!("{} of {} ({}) {what}.", number(count), counted(all, "job"), share(count, all));
    Some(Note::new(message).at(first.span.to))
}

/// Requests that the empty cluster could not hold, the commonest first.
fn impossible(Replay { workload, run, cluster }: &Replay) -> Vec<Note> {
    let mut by_shape = BTreeMap::<_, (usize, &Unstarted)>::new();
    for left in run.unstarted.iter().filter(|left| left.fate == Fate::Impossible) {
        by_shape.entry(workload[left.job].shape).or_insert((0, left)).0 += 1;
    }
    let mut kinds: Vec<_> = by_shape.into_values().collect();
    kinds.sort_by_key(|kind| std::cmp::Reverse(kind.0));
    let describe = |&(count, first): &(usize, &Unstarted)| {
        let shape = workload.shape(first.job);
        let reason = match workload.pool {
            Some(_) => "it fits no worker",
            None => why_impossible(shape, cluster, workload.slowdown.is_some()),
        };
        let (jobs, name) = (counted(count as f64, "job"), workload.name(first.job));
        Note::new(format!(
            "{jobs} could never run ({name} asks for {}): {reason}.",
            workload.describe_request(first.job)
        ))
        .at(first.span.to)
    };
    let mut notes: Vec<Note> = kinds.iter().take(SHAPES_NAMED).map(describe).collect();
    let rest: usize = kinds.iter().skip(SHAPES_NAMED).map(|kind| kind.0).sum();
    if rest > 0 {
        notes.push(Note::new(format!(
            "{} with other requests could never run either.",
            counted(rest as f64, "job")
        )));
    }
    notes
}

/// The refusal of the kind of node that comes nearest.
fn why_impossible(shape: &Shape, cluster: &Cluster, any_model: bool) -> &'static str {
    let demand = Demand::new(shape, cluster, any_model);
    let groups = cluster.group_sizes().into_iter().enumerate().filter(|(_, size)| *size > 0);
    let refusals: Vec<_> =
        groups.map(|(group, _)| NodeState::empty(cluster, group).refusal(&demand)).collect();
    match refusals.iter().flatten().max() {
        _ if cluster.pooled => "the machine has fewer processors",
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
