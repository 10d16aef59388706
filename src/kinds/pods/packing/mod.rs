//! The packing test of Weng et al. (USENIX ATC 2023): pods arrive in random order and never leave,
//! until they have asked for a set multiple of the cluster's GPUs.
//!
//! It runs on the ordinary kernel. A pod's submission time is the load that has arrived with it,
//! one second to the percent, so every chart over time is a chart over arrived load.

mod figures;

use crate::analysis::{charts, findings, panels, waste};
use crate::kinds::{About, Kind, Simulable};
use crate::model::{
    Clock, Error, JobId, NewJob, Param, ParamKind, Result, Rng, RunData, Settings, Time,
    TraceBuilder, TypicalPods, Workload,
};
use crate::report::{Panels, Report};
use crate::what_if::{Draft, Offer};
use std::sync::Arc;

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

/// Turns a run of pods into a packing test, which is a kind of its own from here on.
pub fn fill_up(run: &mut Draft, fill: f64) -> Result<&'static dyn Kind> {
    let (mut rng, gpu_milli) = (Rng::new(run.seed, "packing"), run.cluster.capacity()[2]);
    let order = draw_order(&run.workload, gpu_milli, fill, &mut rng)?;
    run.node_order = (0..run.cluster.nodes.len()).collect();
    rng.shuffle(&mut run.node_order);
    run.cluster.outages.clear();
    run.settings = run.settings.overlaid(&Settings::of(super::policy::DECIDE_AT_ONCE));
    run.workload = Arc::new(workload_of(&run.workload, &order, gpu_milli));
    Ok(&Packing)
}

struct Packing;

impl Kind for Packing {
    fn about(&self) -> &'static About {
        &super::ABOUT
    }

    fn settings(&self, input: &Simulable) -> Offer {
        super::KIND.settings(input)
    }

    fn figures(&self, data: &RunData, report: &mut Report) {
        figures::of_packing(data, report);
        waste::power_figures(data, report);
    }

    fn findings(&self, data: &RunData, _: Option<&RunData>, report: &mut Report) {
        findings::of_queue(data, report);
        findings::of_order(data, report);
    }

    /// Fragmentation is the point of the test, so its chart is open, and second.
    fn panels(&self, data: &RunData) -> Panels {
        let mut panels = panels::plain(data);
        if waste::applies(data) {
            panels.typical = Some(TypicalPods::new(&data.workload, &data.cluster));
            panels.charts.insert(1, charts::fragmentation(data));
        }
        panels
    }
}
