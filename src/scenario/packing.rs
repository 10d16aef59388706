//! The packing test of Weng et al. (USENIX ATC 2023): pods arrive in random order and never leave,
//! until they have asked for a set multiple of the cluster's GPUs.
//!
//! It runs on the ordinary kernel. A pod's submission time is the load that has arrived with it,
//! one second to the percent, so every chart over time is a chart over arrived load.

use crate::model::{
    Clock, Error, JobId, NewJob, Param, ParamKind, Result, Rng, Time, TraceBuilder, Workload,
};

pub const FILL: Param = Param {
    key: "fill",
    label: "Packing test: fill",
    help: "Ignores times: pods pile in until they ask for this multiple of the GPUs. The benchmark uses 1.3.",
    kind: ParamKind::Number { min: 0.01, max: 10.0 },
    default: "",
};
pub const PARAMS: &[Param] = &[FILL];

const MAX_PODS: usize = 5_000_000;

/// Shuffles the pods, then adds random copies or removes random pods to reach the target.
pub fn draw_order(
    workload: &Workload,
    gpu_milli: i64,
    fill: f64,
    rng: &mut Rng,
) -> Result<Vec<JobId>> {
    let demand = |pod: JobId| workload.shape(pod).total_gpu_milli();
    let mut order: Vec<JobId> = workload.ids().collect();
    let (mut asked, target) =
        (order.iter().copied().map(demand).sum::<i64>(), (fill * gpu_milli as f64) as i64);
    if asked == 0 || gpu_milli == 0 {
        return Err(Error::input(
            "the packing test needs pods that ask for GPUs, and nodes that have them",
        ));
    }
    rng.shuffle(&mut order);
    if asked > target {
        while let Some(pod) = order.pop_if(|_| asked > target) {
            asked -= demand(pod);
        }
        return Ok(order);
    }
    while order.len() < MAX_PODS {
        let pod = JobId(rng.below(workload.jobs.len()) as u32);
        // The protocol tests one device's share here, not the pod's whole demand.
        if asked + i64::from(workload.shape(pod).gpu_milli) > target {
            return Ok(order);
        }
        asked += demand(pod);
        order.push(pod);
    }
    Err(Error::usage("filling this cluster would take over five million pods; lower \"fill\""))
}

/// The pods in this order, each arriving at its load and staying to the end.
pub fn workload_of(source: &Workload, order: &[JobId], gpu_milli: i64) -> Workload {
    let load = |asked: i64| Time::from_seconds(100.0 * asked as f64 / gpu_milli as f64);
    let total: i64 = order.iter().map(|&pod| source.shape(pod).total_gpu_milli()).sum();
    let end = load(total) + Time::SECOND;
    let (mut trace, mut asked) = (TraceBuilder::default(), 0);
    let mut copies = vec![0; source.jobs.len()];
    trace.clock = Clock::Load;
    // The same shapes under the same ids, so that the source's frequencies apply.
    trace.declare_shapes(&source.shapes);
    for &pod in order {
        asked += source.shape(pod).total_gpu_milli();
        copies[pod.index()] += 1;
        let name = match copies[pod.index()] {
            1 => source.name(pod).to_owned(),
            copy => format!("{}-copy{copy}", source.name(pod)),
        };
        let job = NewJob {
            name: &name,
            user: source.user(pod),
            submit: load(asked),
            runtime: end - load(asked),
            ..NewJob::default()
        };
        trace.push(job, source.shape(pod).clone());
    }
    Workload { source_counts: source.shape_counts(), ..trace.into_parts().0 }
}
