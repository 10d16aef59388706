//! Where a GPU cluster's capacity goes: fragmentation by cause, and electrical power.

use super::metric::{DROPPED, FINISHED, Metric, UTILIZATION, metric};
use crate::model::Better::{Higher, Lower};
use crate::model::units::Unit::{Count, Percent, Watts};
use crate::model::units::{counted, number, share};
use crate::model::{
    CAUSES, Clock, NodeState, Note, PowerModel, Replay, Report, Series, Time, TypicalPods,
};
use std::collections::BTreeMap;

const ALLOCATION: Metric = metric(
    "gpu_allocation_pct",
    "GPUs filled",
    Percent,
    Higher,
    "The share of all GPU that pods hold once the whole load has arrived.",
)
.headline();
const FIRST_DROP: Metric = metric(
    "first_drop_pct",
    "First drop at",
    Percent,
    Higher,
    "The load that had arrived when a pod first found no room.",
)
.headline();
const STRANDED: Metric = metric(
    "stranded_gpus",
    "Stranded GPUs",
    Count,
    Lower,
    "Free GPU at the end that fewer than one in ten of the usual GPU pods could use.",
)
.headline();
const FRAGMENTATION: Metric = metric(
    "fragmentation_pct",
    "Fragmentation",
    Percent,
    Lower,
    "The share of all GPU that is free at the end, and that a usual pod could not use.",
);
const POWER: Metric = metric(
    "mean_power_w",
    "Mean power",
    Watts,
    Lower,
    "Estimated from which GPUs and CPU sockets are in use, averaged over the run.",
);
const ENERGY: Metric = metric(
    "energy_kwh",
    "Energy (kWh)",
    Count,
    Lower,
    "Estimated from which GPUs and CPU sockets are in use, over the makespan.",
);

/// The cluster at one moment. Shares are percent of all GPU.
pub struct Sample {
    pub time: Time,
    pub allocated: f64,
    /// By `CAUSES`.
    pub fragmentation: [f64; CAUSES.len()],
    pub watts: i64,
}

pub fn applies(Replay { workload, cluster, run }: &Replay) -> bool {
    run.is_placed()
        && !run.attempts.is_empty()
        && cluster.gpus() > 0
        && workload.uses_gpus()
        && workload.clock != Clock::Slots
        && workload.pool.is_none()
}

fn apply(
    replay: &Replay,
    nodes: &mut [NodeState],
    starts: bool,
    attempt: usize,
    mut touched: impl FnMut(usize, &NodeState),
) {
    for part in replay.run.allocations_of(attempt) {
        let node = &mut nodes[part.node()];
        if starts {
            _ = node.take(part)
        } else {
            node.give_back(part)
        }
        touched(part.node(), node);
    }
}

/// The cluster at each of `times`, which are in order.
pub fn samples(replay: &Replay, times: impl Iterator<Item = Time>) -> Vec<Sample> {
    let (cluster, typical) = (&replay.cluster, TypicalPods::new(&replay.workload, &replay.cluster));
    let power: Vec<PowerModel> = cluster.groups.iter().map(PowerModel::new).collect();
    let mut nodes = NodeState::all_empty(cluster);
    // By node, and summed: its fragmentation by cause, then its free GPU and its watts.
    let (mut terms, mut sums) = (vec![[0; CAUSES.len() + 2]; nodes.len()], [0; CAUSES.len() + 2]);
    let mut changed: Vec<usize> = (0..nodes.len()).collect();
    let (mut changes, percent) =
        (replay.run.changes().peekable(), 100.0 / cluster.capacity()[2] as f64);
    let sample = |time: Time| {
        while let Some((_, starts, attempt)) = changes.next_if(|change| change.0 <= time) {
            apply(replay, &mut nodes, starts, attempt, |node, _| changed.push(node));
        }
        changed.sort_unstable();
        changed.dedup();
        for index in changed.drain(..) {
            let node = &nodes[index];
            let new = typical
                .by_cause(node)
                .into_iter()
                .chain([node.free_gpu_milli(), power[node.group].watts(node)]);
            for ((sum, old), new) in sums.iter_mut().zip(&mut terms[index]).zip(new) {
                *sum += new - std::mem::replace(old, new);
            }
        }
        let [causes @ .., free, watts] = sums;
        Sample {
            time,
            allocated: 100.0 - free as f64 * percent,
            fragmentation: causes.map(|sum| typical.thousandths(sum) * percent),
            watts,
        }
    };
    times.map(sample).collect()
}

/// Evenly spaced over the run.
pub fn series_by_cause(replay: &Replay, count: u32) -> [Series; CAUSES.len()] {
    let span = replay.run.span();
    let samples = samples(
        replay,
        (0..count).map(|step| span.from + span.length().scaled(f64::from(step) / f64::from(count))),
    );
    std::array::from_fn(|cause| Series {
        points: samples.iter().map(|sample| (sample.time, sample.fragmentation[cause])).collect(),
    })
}

/// Mean power over the run, and the energy of a timed one.
pub fn power_figures(replay: &Replay, report: &mut Report) {
    let power: Vec<PowerModel> = replay.cluster.groups.iter().map(PowerModel::new).collect();
    let mut nodes = NodeState::all_empty(&replay.cluster);
    let mut watts: Vec<i64> = nodes.iter().map(|node| power[node.group].watts(node)).collect();
    let (mut total, began) = (watts.iter().sum::<i64>(), replay.run.span().from);
    let (mut joules, mut now) = (0.0, began);
    for (time, starts, attempt) in replay.run.changes() {
        joules += total as f64 * (time - std::mem::replace(&mut now, time)).as_seconds();
        apply(replay, &mut nodes, starts, attempt, |index, node| {
            let new = power[node.group].watts(node);
            total += new - std::mem::replace(&mut watts[index], new);
        });
    }
    let is_packing = replay.workload.clock == Clock::Load;
    POWER.headline_if(is_packing).add(report, joules / (now - began).as_seconds());
    ENERGY.add(report, (!is_packing).then_some(joules / 3.6e6));
}

/// The benchmark's column: the mean allocation after each pod whose arrived load rounds to the last percent.
fn final_allocation(Replay { workload, cluster, run }: &Replay) -> f64 {
    let mut held = vec![0; workload.jobs.len()];
    run.attempts
        .iter()
        .enumerate()
        .for_each(|(index, attempt)| held[attempt.job.index()] = run.amounts_of(index)[2]);
    let column = |time: Time| time.as_seconds().round_ties_even();
    let last = workload.jobs.last().map(|job| column(job.submit));
    let (mut allocated, mut sum, mut pods) = (0, 0, 0);
    for (job, held) in workload.jobs.iter().zip(held) {
        allocated += held;
        if Some(column(job.submit)) == last {
            (sum, pods) = (sum + allocated, pods + 1);
        }
    }
    100.0 * sum as f64 / f64::from(pods) / cluster.capacity()[2] as f64
}

/// The result of a packing test, which is about the cluster at its end.
pub fn of_packing(replay: &Replay, report: &mut Report) {
    let Replay { workload, cluster, run } = replay;
    let mut nodes = NodeState::all_empty(cluster);
    run.parts().for_each(|part| _ = nodes[part.node()].take(part));
    let typical = TypicalPods::new(workload, cluster);
    let mut by_reason = BTreeMap::<_, i64>::new();
    for node in &nodes {
        for (device, gpu) in node.gpus.iter().enumerate() {
            typical.stranding(node, device).into_iter().for_each(|reason| {
                *by_reason.entry(reason).or_default() += i64::from(gpu.free_milli)
            });
        }
    }
    let (stranded, capacity) = (by_reason.values().sum::<i64>() as f64, cluster.capacity());
    ALLOCATION.add(report, final_allocation(replay));
    STRANDED.add(report, stranded / 1000.0);
    FINISHED.add(report, run.attempts.len() as f64);
    DROPPED.headline().add(report, run.unstarted.len() as f64);
    FIRST_DROP.add(report, run.unstarted.first().map(|left| left.span.to.as_seconds()));
    FRAGMENTATION.add(
        report,
        100.0 * typical.thousandths(nodes.iter().map(|node| typical.weighted(node)).sum())
            / capacity[2] as f64,
    );
    for (resource, metric) in UTILIZATION.into_iter().enumerate() {
        let held = cluster.baseline()[resource]
            + run.parts().map(|part| part.amounts()[resource]).sum::<i64>();
        metric.headline_if(false).add(report, 100.0 * held as f64 / capacity[resource] as f64);
    }
    let mut reasons: Vec<_> = by_reason.into_iter().collect();
    reasons.sort_by_key(|reason| -reason.1);
    let parts: Vec<String> = reasons
        .iter()
        .map(|(reason, milli)| format!("{} because {reason}", number(*milli as f64 / 1000.0)))
        .collect();
    if stranded > 0.0 {
        let (gpus, part) = (counted(stranded / 1000.0, "GPU"), share(stranded, capacity[2] as f64));
        report.findings.push(
            Note::new(format!("{gpus} ({part}) end up stranded: {}.", parts.join("; ")))
                .at(run.span().to),
        );
    }
}
