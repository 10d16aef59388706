//! The result of a packing test.

use crate::model::units::Unit::{Count, Percent};
use crate::model::units::{counted, number, share};
use crate::model::{NodeState, Note, RunData, Time, TypicalPods};
use crate::report::Better::{Higher, Lower};
use crate::report::Report;
use crate::report::metric::{DROPPED, FINISHED, Metric, UTILIZATION, metric};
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

/// The benchmark's column: the mean allocation after each pod whose arrived load rounds to the last percent.
fn final_allocation(RunData { workload, cluster, run }: &RunData) -> f64 {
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
pub fn of_packing(replay: &RunData, report: &mut Report) {
    let RunData { workload, cluster, run } = replay;
    let mut nodes = NodeState::all_empty(cluster);
    run.parts().for_each(|part| _ = nodes[part.node()].take(part));
    let typical = TypicalPods::new(workload, cluster);
    let mut by_reason = BTreeMap::<_, i64>::new();
    for node in &nodes {
        for (device, gpu) in node.gpus.iter().enumerate() {
            if let Some(reason) = typical.stranding(node, device) {
                *by_reason.entry(reason).or_default() += i64::from(gpu.free_milli);
            }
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
            Note::new(
                "stranded-gpus",
                format!("{gpus} ({part}) end up stranded: {}.", parts.join("; ")),
            )
            .at(run.span().to),
        );
    }
}
