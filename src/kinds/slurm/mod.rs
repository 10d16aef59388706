//! A Slurm site: its accounting log and configuration, and a model of its controller.

mod accrual;
mod assemble;
mod audit;
mod calendar;
mod columns;
mod conf_edit;
mod conf_text;
mod examples;
mod fairshare;
mod feed;
mod findings;
mod forecast;
pub mod formats;
mod history;
mod knobs;
mod maintenance;
mod policy;
mod preempted;
mod proposed;
mod replay;
mod requests;
mod site;
mod uneven;
mod warm_start;

use super::assembly::Assembly;
use super::{About, Asked, Dataset, Kind, Outlook, Simulable, Subject};
use crate::analysis;
use crate::kernel::Policy;
use crate::model::{NodeGroup, Result, RunData};
use crate::parts::{Entry, Setup};
use crate::report::Panels;
use crate::report::Report;
use crate::what_if::changes::{Knob, Present};
use crate::what_if::{self, Draft, Offer, Section, growth};

/// A shell script that exports all that the formats of this kind read.
#[cfg(not(target_arch = "wasm32"))]
pub const COLLECT_SCRIPT: &str = include_str!("collect.sh");

pub const KIND: &dyn Kind = &Slurm;

const ABOUT: About = About {
    name: "slurm",
    policies: &[policy::ENTRY],
    also_runs: Some("batch"),
    examples: examples::EXAMPLES,
    columns: columns::COLUMNS,
    is_twin: true,
    resolution_s: Some(1.0),
    looks_ahead: true,
    is_random: |name, _| name == policy::ENTRY.name,
    configuration: Some(&proposed::Files),
    ..About::USUAL
};

struct Slurm;

impl Kind for Slurm {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn assemble(&self, files: &mut Assembly) -> Result<Subject> {
        assemble::assemble(files)
    }

    fn settings(&self, input: &Simulable) -> Offer {
        let workload = &input.trace.workload;
        let offer = Offer::of_load(workload).and_growth(workload).and_time_limits();
        offer.and_fewer_nodes().and(Section::Maintenance, what_if::maintenance::PARAMS)
    }

    fn prepare(&self, run: &mut Draft) -> Result<Option<&'static dyn Kind>> {
        growth::apply(run)?;
        replay::prepare(run, ABOUT.groups)?;
        maintenance::reserve(run).map(|()| None)
    }

    fn faults(&self, data: &RunData) -> Vec<analysis::audit::Fault> {
        audit::faults(data)
    }

    fn knobs(&self, present: &Present) -> Vec<Knob> {
        knobs::all(present)
    }

    fn with_nodes(&self, text: &str, group: &NodeGroup, names: &[&str]) -> String {
        conf_edit::with_nodes(text, group, names)
    }

    fn panels(&self, data: &RunData) -> Panels {
        let mut panels = analysis::panels::of_queue(data);
        fairshare::add_view(data, &mut panels);
        panels
    }

    fn policy(&self, entry: &Entry, setup: &Setup) -> Box<dyn Policy> {
        forecast::resume::policy(entry, setup)
            .unwrap_or_else(|| warm_start::around((entry.build)(setup), setup))
    }

    fn outlook(&self, input: &Simulable, asked: &Asked) -> Result<Box<dyn Outlook>> {
        forecast::outlook(input, asked)
    }

    fn inspect(&self, dataset: &Dataset, report: &mut Report) {
        let Some(log) = dataset.recorded() else { return };
        analysis::figures::of_history(&log, report);
        analysis::findings::of_history(&log, report);
        findings::report(&log, report);
        report.findings.extend(analysis::findings::generous_limits(&log));
    }

    fn findings(&self, data: &RunData, log: Option<&RunData>, report: &mut Report) {
        analysis::findings::of_queue(data, report);
        analysis::findings::of_order(data, report);
        findings::report(data, report);
        report.findings.extend(analysis::findings::generous_limits(data));
        if let Some(log) = log {
            analysis::backtest::compare(data, log, report);
        }
    }
}
