//! A real Kubernetes cluster: its objects, and models of kube-scheduler, Kueue and the autoscaler.
//! An input is of this kind once it has Kubernetes's own pods. The other placement policies run it too.

mod assemble;
mod audit;
mod columns;
mod example;
pub mod formats;
mod gpus;
mod knobs;
mod kueue;
mod pools;
mod proposed;
mod queue_view;
mod report;
mod scheduler;
mod standing;

pub use assemble::assemble;

use super::packing;
use super::policy::{TICK, UNPLACED, kube};
use crate::analysis::audit::Fault;
use crate::analysis::{backtest, figures, findings, panels, waste};
use crate::kernel::Policy;
use crate::kinds::{About, Dataset, Kind, Simulable};
use crate::model::kubernetes::{CPU, MEMORY};
use crate::model::units::{counted, mebibytes, number};
use crate::model::{JobId, Machine, Note, Result, RunData, Span, Time, Workload};
use crate::parts::{Entry, Setup};
use crate::report::{Panels, Report};
use crate::what_if::changes::{Knob, Present};
use crate::what_if::{Draft, Offer, Section};
use std::sync::Arc;

/// One command that writes all that the formats of this kind read.
#[cfg(not(target_arch = "wasm32"))]
pub const COLLECT_SCRIPT: &str = include_str!("collect.sh");

pub const KIND: &dyn Kind = &Kubernetes;

/// Pods that have not ended are simulated until this long after the last time in the files.
const OPEN_TAIL: Time = Time::seconds(3600);

const KUEUE: Entry = Entry {
    name: "kueue",
    about: "Kueue admits workloads by their queues' quotas, and kube-scheduler places their pods.",
    params: &[kueue::FAIR_SHARING, proposed::QUOTA, TICK, UNPLACED],
    shared_params: kube::ENTRY.params,
    build: kube::ENTRY.build,
};

const ABOUT: About = About {
    name: "kubernetes",
    job_noun: "pod",
    policies: &[KUEUE],
    also_runs: Some("placement"),
    examples: &[example::EXAMPLE],
    columns: columns::COLUMNS,
    groups: &pools::EDITOR,
    is_twin: true,
    is_random: |name, settings| {
        (super::ABOUT.is_random)(name, settings) || settings.text(&kube::SEARCH) == "sampled"
    },
    configuration: Some(&proposed::Files),
    ..About::USUAL
};

fn is_twin(policy: &str) -> bool {
    [KUEUE.name, kube::ENTRY.name].contains(&policy)
}

/// When the pods whose end is not known are taken to end.
fn horizon(workload: &Workload) -> Time {
    let latest = workload.kubernetes().map(|snapshot| snapshot.latest);
    workload.taken_at.or(latest).unwrap_or_default() + OPEN_TAIL
}

fn open_length(horizon: Time, start: Time) -> Time {
    (horizon - start).max(OPEN_TAIL)
}

/// For people: "2 CPUs", "16 GiB of memory", "4 nvidia.com/gpu".
fn describe_amount(resource: &str, amount: i64) -> String {
    match resource {
        CPU => counted(amount as f64 / 1000.0, "CPU"),
        name if is_bytes(name) => format!("{} of {name}", mebibytes(amount as f64 / 1_048_576.0)),
        name => format!("{} {name}", number(amount as f64)),
    }
}

fn is_bytes(resource: &str) -> bool {
    [MEMORY, "ephemeral-storage"].contains(&resource) || resource.starts_with("hugepages-")
}

struct Kubernetes;

impl Kind for Kubernetes {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn settings(&self, input: &Simulable) -> Offer {
        super::KIND.settings(input).and(Section::Policy, &[scheduler::PLACEMENT])
    }

    fn prepare(&self, run: &mut Draft) -> Result<Option<&'static dyn Kind>> {
        proposed::apply_quota(run)?;
        let fill = run.settings.optional(&packing::FILL);
        if fill.is_some() {
            run.edit_cluster(ABOUT.groups)?;
        } else {
            run.edit(ABOUT.groups)?;
        }
        let Some(snapshot) = run.workload.kubernetes().cloned() else { return Ok(None) };
        let is_modelled = is_twin(run.policy) && fill.is_none();
        for group in 0..run.cluster.groups.len() {
            let mut pool = run.cluster.groups[group].node_pool().clone();
            match pool.scaling {
                Some(scaling) if is_modelled => run.cluster.resize_group(group, scaling.max),
                _ => pool.scaling = None,
            }
            run.cluster.groups[group].machine = Machine::Kubernetes(Arc::new(pool));
        }
        if run.cluster.nodes.is_empty() {
            return Err(crate::model::Error::usage(
                "these settings leave the cluster without nodes",
            ));
        }
        pools::complete(&mut run.cluster, &snapshot);
        pools::restrict(Arc::make_mut(&mut run.workload), &run.cluster);
        if run.policy == KUEUE.name && snapshot.queues.queues.is_empty() {
            run.notes.push(Note::new(
                "no-queues",
                "The input has no ClusterQueue, so no quota holds any pod back.",
            ));
        } else if !is_modelled {
            run.notes.push(Note::new("plain-placement", "This run heeds taints, selectors and cordons by node group. It has no priorities, queues, spread, other resources or autoscaling, which only kube and kueue model."));
        }
        fill.map(|fill| packing::fill_up(run, fill)).transpose()
    }

    fn policy(&self, entry: &Entry, setup: &Setup) -> Box<dyn Policy> {
        match setup.workload.kubernetes().filter(|_| is_twin(entry.name)) {
            Some(snapshot) => {
                let has_kueue = entry.name == KUEUE.name && !snapshot.queues.queues.is_empty();
                scheduler::policy(snapshot, has_kueue, setup)
            }
            None => (entry.build)(setup),
        }
    }

    fn faults(&self, data: &RunData) -> Vec<Fault> {
        audit::faults(data)
    }

    fn inspect(&self, dataset: &Dataset, report: &mut Report) {
        let Some(log) = dataset.recorded() else { return };
        figures::of_history(&log, report);
        findings::of_history(&log, report);
        report::add(&log, report);
    }

    fn figures(&self, data: &RunData, report: &mut Report) {
        figures::of_simulation(data, report);
        // The power model has all nodes there throughout.
        if data.run.lives().is_empty() {
            waste::power_figures(data, report);
        }
    }

    fn findings(&self, data: &RunData, log: Option<&RunData>, report: &mut Report) {
        findings::of_queue(data, report);
        findings::of_order(data, report);
        if let Some(log) = log {
            backtest::compare(data, log, report);
        }
        report::add(data, report);
    }

    fn knobs(&self, present: &Present) -> Vec<Knob> {
        knobs::all(present)
    }

    fn panels(&self, data: &RunData) -> Panels {
        let mut panels = Panels { shows_partitions: false, ..panels::of_queue(data) };
        panels.typical = panels.typical.map(|typical| typical.among_those_admitted());
        (panels.opens_at, panels.merges_slivers) = (data.workload.taken_at, true);
        panels.opens_on = recent_stretch(data);
        queue_view::add(data, &mut panels);
        panels
    }

    fn why_pending(&self, data: &RunData, job: JobId) -> Option<String> {
        standing::pending(data).binary_search(&job).ok()?;
        Some(standing::Standing::of(data)?.why_pending(job))
    }
}

/// In a snapshot, a few old pods can squeeze all the others against the axis's end.
fn recent_stretch(RunData { workload, run, .. }: &RunData) -> Option<Span> {
    let (all, first_recent) = (run.span(), workload.jobs.get(workload.jobs.len() / 4)?.submit);
    let taken_at = workload.taken_at?;
    let length = (taken_at - first_recent).scaled(1.25);
    let is_squeezed = length > Time::ZERO && length < all.length().scaled(0.1);
    is_squeezed.then(|| Span::new(taken_at - length, all.to))
}
