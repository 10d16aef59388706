//! Slurm's part of the audit. Like the rest, it reads only a run's results and keeps its own books.

use crate::analysis::audit::{Fault, holds_request};
use crate::model::slurm::{Closure, SlurmJobs, Spread};
use crate::model::{Allocation, JobId, Outcome, RunData, Shape, Span, Time, Via};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn faults(data: &RunData) -> Vec<Fault> {
    let (mut faults, none) = (Vec::new(), SlurmJobs::default());
    let jobs = data.workload.slurm().map_or(&none, |jobs| jobs);
    // By job: how long it ran before it was suspended.
    let mut progress = FxHashMap::<JobId, Time>::default();
    for (index, attempt) in data.run.attempts.iter().enumerate() {
        let (job, shape, parts) = (
            &data.workload[attempt.job],
            data.workload.shape(attempt.job),
            data.run.allocations_of(index),
        );
        // A future begins with what the log shows, whose parts are known only roughly.
        let is_inherited = jobs.resumed.is_some() && attempt.via == Via::Recorded;
        if !is_inherited
            && !shape.spread().is_some_and(|all| holds_spread(data, shape, all, parts))
            && !holds_request(data, index)
        {
            faults.push(("does not hold what it asked for", attempt.job, attempt.start));
        }
        let length = attempt.span().length()
            + if progress.is_empty() {
                Time::ZERO
            } else {
                progress.remove(&attempt.job).unwrap_or_default()
            };
        let false_starts = || {
            jobs.false_starts
                .get(&job.row)
                .into_iter()
                .flatten()
                .map(|false_start| false_start.length)
        };
        let runtime = data.cluster.time_on(parts, job.runtime);
        let lasts_right = match attempt.outcome {
            Outcome::Evicted | Outcome::Cancelled | Outcome::Suspended => {
                length <= false_starts().fold(runtime, Time::max)
            }
            _ => length == runtime,
        };
        if attempt.outcome == Outcome::Suspended {
            progress.insert(attempt.job, length);
        }
        if !lasts_right {
            faults.push(("does not run for its run time", attempt.job, attempt.start));
        }
    }
    closed_nodes(data, &mut faults);
    counts(data, jobs, &mut faults);
    faults
}

/// The totals are exact, but for a MiB lost in rounding on each node.
fn holds_spread(data: &RunData, shape: &Shape, all: Spread, parts: &[Allocation]) -> bool {
    let Some(only) = &shape.restriction else { return false };
    let total = |amount: fn(&Allocation) -> i64| parts.iter().map(amount).sum::<i64>();
    let (nodes, devices) = (
        parts.chunk_by(|a, b| a.node() == b.node()).count() as i64,
        total(|part| part.devices.count_ones().into()),
    );
    let memory = if only.memory_follows_cpus { all.memory_mib } else { nodes * shape.memory_mib };
    let suits = |part: &Allocation| {
        let hardware = data.cluster.hardware(part.node());
        only.admits_partition(hardware)
            && only.admits_features(hardware)
            && (part.devices == 0 || shape.models.is_empty() || hardware.has_one_of(&shape.models))
    };
    parts.is_sorted_by_key(Allocation::node)
        && (i64::from(all.fewest_nodes)..=all.most_nodes.into()).contains(&nodes)
        && total(|part| part.cpu_milli) == all.cpu_milli
        && (memory - nodes..=memory).contains(&total(|part| part.memory_mib.into()))
        && devices == if all.gpus > 0 { all.gpus.into() } else { nodes * i64::from(shape.gpus) }
        && parts.iter().all(suits)
}

/// No job starts on a node that is drained, or reserved for others. One that resumes is no start.
fn closed_nodes(data: &RunData, faults: &mut Vec<Fault>) {
    let mut by_node = vec![Vec::<(Span, Closure)>::new(); data.cluster.nodes.len()];
    data.cluster.for_each_closure(|node, span, closure| by_node[node].push((span, closure)));
    if by_node.iter().all(Vec::is_empty) {
        return;
    }
    let mut suspended = FxHashSet::default();
    for (index, attempt) in data.run.attempts.iter().enumerate() {
        let resumes = suspended.remove(&attempt.job);
        if attempt.outcome == Outcome::Suspended {
            suspended.insert(attempt.job);
        }
        let has_reservation = data
            .workload
            .shape(attempt.job)
            .restriction
            .as_ref()
            .is_some_and(|only| !only.reservation.is_empty());
        let mut closures =
            data.run.allocations_of(index).iter().flat_map(|part| &by_node[part.node()]);
        let bars = |(span, closure): &(Span, Closure)| {
            span.contains(attempt.start) && (*closure == Closure::Drained || !has_reservation)
        };
        if attempt.via != Via::Recorded && !resumes && closures.any(bars) {
            faults.push((
                "starts on a node that is drained or reserved",
                attempt.job,
                attempt.start,
            ));
        }
    }
}

/// No start takes more licences than there are, or an array beyond its throttle.
fn counts(data: &RunData, jobs: &SlurmJobs, faults: &mut Vec<Fault>) {
    let licences = &data.cluster.accounting().licences;
    if licences.is_empty() && jobs.throttles.is_empty() {
        return;
    }
    let mut held = FxHashMap::<&str, i64>::default();
    for (time, starts, index) in data.run.changes() {
        let attempt = &data.run.attempts[index];
        let counted =
            data.workload.shape(attempt.job).restriction.iter().flat_map(|only| &only.counted);
        let licensed = counted.filter_map(|(name, count)| {
            Some((name.as_str(), i64::from(*count), *licences.get(name.strip_prefix("license/")?)?))
        });
        let array = data.workload.name(attempt.job).split_once('_').map(|(array, _)| array);
        let throttled =
            array.and_then(|array| Some((array, 1, i64::from(*jobs.throttles.get(array)?))));
        for (name, count, most) in licensed.chain(throttled) {
            let sum = held.entry(name).or_default();
            *sum += if starts { count } else { -count };
            if starts && *sum > most && attempt.via != Via::Recorded {
                faults.push((
                    "starts beyond a licence count or its array's throttle",
                    attempt.job,
                    time,
                ));
            }
        }
    }
}
