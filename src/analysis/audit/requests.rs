//! The audit of jobs whose request says what they hold and how long they run.

use super::Fault;
use crate::model::{Allocation, InBatches, JobId, Outcome, RunData, Shape, Time, mig};
use std::collections::BTreeSet;

/// `runtime` gives a job's true run time, also when it runs without the GPU that it asked for.
pub fn unmet_requests(replay: &RunData, runtime: impl Fn(JobId, bool) -> Time) -> Vec<Fault> {
    let (RunData { workload, run, .. }, mut faults) = (replay, Vec::new());
    run.attempts.iter().enumerate().each_in_batches(|(index, attempt)| {
        let (shape, parts) = (workload.shape(attempt.job), run.allocations_of(index));
        if !holds_request(replay, index) {
            faults.push(("does not hold what it asked for", attempt.job, attempt.start));
        }
        let runtime =
            runtime(attempt.job, shape.gpus > 0 && parts.iter().any(|part| part.devices == 0));
        let runtime = replay.cluster.time_on(parts, runtime);
        let lasts_right = match attempt.outcome {
            Outcome::Evicted | Outcome::Cancelled => attempt.span().length() <= runtime,
            _ => attempt.span().length() == runtime,
        };
        if !lasts_right {
            faults.push(("does not run for its run time", attempt.job, attempt.start));
        }
    });
    faults
}

/// Whether the attempt at this position holds equal parts, each as its job asked.
pub fn holds_request(replay: &RunData, attempt: usize) -> bool {
    let (shape, parts) = (
        replay.workload.shape(replay.run.attempts[attempt].job),
        replay.run.allocations_of(attempt),
    );
    distinct_nodes(parts) == shape.nodes as usize
        && parts.chunk_by(|a, b| a.node() == b.node()).all(|parts| satisfies(replay, shape, parts))
}

/// Whether the allocations on one node meet the request.
fn satisfies(replay: &RunData, shape: &Shape, parts: &[Allocation]) -> bool {
    let RunData { workload, cluster, .. } = replay;
    let Some(node) = cluster.nodes.get(parts[0].node()) else { return false };
    let hardware = &cluster.groups[node.group];
    let total = |amount: fn(&Allocation) -> i64| parts.iter().map(amount).sum::<i64>();
    let has_cpu_and_memory = total(|part| part.cpu_milli)
        == if shape.is_exclusive() {
            hardware.cpu_milli.max(shape.cpu_milli)
        } else {
            shape.cpu_milli
        }
        && shape
            .restriction
            .as_ref()
            .is_none_or(|only| only.admits_partition(hardware) && only.admits_features(hardware))
        && (cluster.count_only || total(|part| part.memory_mib.into()) == shape.memory_mib);
    let devices = total(|part| part.devices.count_ones().into());
    if shape.gpus == 0 {
        return has_cpu_and_memory && devices == 0;
    }
    let right_model = shape.models.is_empty() || hardware.has_one_of(&shape.models);
    let right_share = |part: &Allocation| match hardware.mig_gb {
        None => shape.mig.is_none() && part.gpu_milli == shape.gpu_milli,
        Some(gb) => {
            let profile = shape
                .mig
                .map_or(Some(mig::Profile::covering(shape.gpu_milli)), |mig| mig.profile(gb));
            profile.is_some_and(|profile| profile.placements(0).any(|mask| mask == part.slices))
        }
    };
    has_cpu_and_memory
        && match right_model {
            true => devices == i64::from(shape.gpus) && parts.iter().all(right_share),
            false => devices == 0 && workload.takes_any_model,
        }
}

fn distinct_nodes(parts: &[Allocation]) -> usize {
    if parts.len() < 2 {
        return parts.len();
    }
    parts.iter().map(Allocation::node).collect::<BTreeSet<_>>().len()
}
