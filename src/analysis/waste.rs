//! Where a GPU cluster's capacity goes: fragmentation by cause, and electrical power.

use crate::model::units::Unit::{Count, Watts};
use crate::model::{CAUSES, InBatches, NodeState, PowerModel, RunData, Series, Time, TypicalPods};
use crate::report::Better::Lower;
use crate::report::Report;
use crate::report::metric::{Metric, metric};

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

pub fn applies(RunData { workload, cluster, run }: &RunData) -> bool {
    run.is_placed() && !run.attempts.is_empty() && cluster.gpus() > 0 && workload.uses_gpus()
}

fn apply(
    replay: &RunData,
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
pub fn samples(replay: &RunData, times: impl Iterator<Item = Time>) -> Vec<Sample> {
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
pub fn series_by_cause(replay: &RunData, count: u32) -> [Series; CAUSES.len()] {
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
pub fn power_figures(replay: &RunData, report: &mut Report) {
    if !applies(replay) {
        return;
    }
    let power: Vec<PowerModel> = replay.cluster.groups.iter().map(PowerModel::new).collect();
    let mut nodes = NodeState::all_empty(&replay.cluster);
    let mut watts: Vec<i64> = nodes.iter().map(|node| power[node.group].watts(node)).collect();
    let (mut total, began) = (watts.iter().sum::<i64>(), replay.run.span().from);
    let (mut joules, mut now) = (0.0, began);
    replay.run.changes().each_in_batches(|(time, starts, attempt)| {
        joules += total as f64 * (time - std::mem::replace(&mut now, time)).as_seconds();
        apply(replay, &mut nodes, starts, attempt, |index, node| {
            let new = power[node.group].watts(node);
            total += new - std::mem::replace(&mut watts[index], new);
        });
    });
    let is_timed = replay.workload.clock.is_time();
    POWER.headline_if(!is_timed).add(report, joules / (now - began).as_seconds());
    ENERGY.add(report, is_timed.then_some(joules / 3.6e6));
}
