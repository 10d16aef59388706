//! Rules about partitions. They read a status feed, so they serve real feeds, logs and simulations alike.

use crate::model::units::{counted, number, share};
use crate::model::{Note, PartitionStatus, Series, StatusFeed, Time};

/// A state is worth telling once it lasts for this share of the samples.
const LASTING: f64 = 0.2;
const LEAST_BACKLOG: f64 = 10.0;
const PARTITIONS_NAMED: usize = 3;
const NODES: usize = 0;
const CORES: usize = 1;
const GPUS: usize = 2;

pub fn findings(feed: &StatusFeed) -> Vec<Note> {
    let each = |rule: fn(&PartitionStatus) -> Option<Note>| {
        feed.partitions.iter().filter_map(rule).take(PARTITIONS_NAMED)
    };
    without_nodes(feed)
        .into_iter()
        .chain(each(beside_idle))
        .chain(each(one_user))
        .chain(each(starved_gpus))
        .collect()
}

fn total(partition: &PartitionStatus, resource: usize, time: Time) -> f64 {
    partition.resources[resource].iter().map(|state| state.at(time)).sum()
}

fn idle(partition: &PartitionStatus, resource: usize, time: Time) -> f64 {
    partition.resources[resource][1].at(time)
}

/// The sample times that pass the test, if they are enough to matter.
fn lasting(series: &Series, test: impl Fn(Time, f64) -> bool) -> Option<Vec<Time>> {
    let times: Vec<Time> =
        series.points.iter().filter(|point| test(point.0, point.1)).map(|point| point.0).collect();
    (!times.is_empty() && times.len() as f64 >= LASTING * series.points.len() as f64)
        .then_some(times)
}

fn least(times: &[Time], value: impl Fn(Time) -> f64) -> String {
    number(times.iter().map(|&time| value(time)).fold(f64::MAX, f64::min).floor())
}

fn without_nodes(feed: &StatusFeed) -> Option<Note> {
    let stuck = feed.partitions.iter().filter_map(|partition| {
        let is_empty = |time| total(partition, NODES, time) + total(partition, CORES, time) == 0.0;
        let times = lasting(&partition.pending, |time, pending| pending > 0.0 && is_empty(time))?;
        Some(format!("{} in {}", number(partition.pending.at(*times.last()?)), partition.name))
    });
    let stuck: Vec<String> = stuck.collect();
    (!stuck.is_empty()).then(|| {
        Note::new(
            "partition-without-nodes",
            format!("Jobs are pending in partitions with no nodes: {}.", stuck.join(", ")),
        )
    })
}

fn beside_idle(partition: &PartitionStatus) -> Option<Note> {
    let mostly_idle =
        |resource, time| 2.0 * idle(partition, resource, time) > total(partition, resource, time);
    let has_room = |time| {
        mostly_idle(CORES, time) && (mostly_idle(GPUS, time) || total(partition, GPUS, time) == 0.0)
    };
    let times = lasting(&partition.pending, |time, pending| pending > 0.0 && has_room(time))?;
    let message = format!(
        "In {}, {} or more jobs were pending while at least {} of {} cores sat idle, in {} of {} samples. \
         That suggests holds, limits or requests that do not fit, more than a shortage.",
        partition.name,
        least(&times, |time| partition.pending.at(time)),
        least(&times, |time| idle(partition, CORES, time)),
        least(&times, |time| total(partition, CORES, time)),
        times.len(),
        partition.pending.points.len(),
    );
    Some(Note::new("pending-beside-idle", message).at(times[0]))
}

/// Judged now if there is a backlog now, otherwise when it was longest.
fn one_user(partition: &PartitionStatus) -> Option<Note> {
    let points = &partition.pending.points;
    let longest = points.iter().max_by(|a, b| a.1.total_cmp(&b.1));
    let &(time, pending) =
        points.last().into_iter().chain(longest).find(|point| point.1 >= LEAST_BACKLOG)?;
    let (user, jobs) = partition
        .pending_users
        .iter()
        .map(|(user, jobs)| (user, jobs.at(time)))
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    let (owned, part) =
        (format!("{} of the {} pending jobs", number(jobs), number(pending)), share(jobs, pending));
    let message =
        format!("One user, {user}, owns the backlog in {}: {owned} ({part}).", partition.name);
    (2.0 * jobs > pending && !user.is_empty())
        .then(|| Note::new("one-user-backlog", message).naming(user).at(time))
}

/// A feed has no figures for single nodes, so there the whole partition's cores must be busy.
fn starved_gpus(partition: &PartitionStatus) -> Option<Note> {
    let by_totals =
        |time| if idle(partition, CORES, time) < 1.0 { idle(partition, GPUS, time) } else { 0.0 };
    let starved = |time| {
        partition.starved_gpus.as_ref().map_or_else(|| by_totals(time), |gpus| gpus.at(time))
    };
    let times = lasting(&partition.pending, |time, _| starved(time) >= 1.0)?;
    let gpus = counted(
        (times.iter().map(|&time| starved(time)).sum::<f64>() / times.len() as f64).round(),
        "GPU",
    );
    let part = share(times.len() as f64, partition.pending.points.len() as f64);
    Some(
        Note::new(
            "starved-gpus",
            format!(
                "In {}, about {gpus} sat idle on nodes whose CPUs were full, {part} of the time.",
                partition.name
            ),
        )
        .at(times[0]),
    )
}
