//! A graph of tasks on virtual machines, planned as a whole before it starts.

mod attach;
mod check;
mod examples;
mod export;
mod figures;
pub mod formats;
mod graph;
mod panels;
mod policy;
mod settings;

use super::assembly::Assembly;
use super::{About, Dataset, Kind, Simulable, Subject};
use crate::analysis;
use crate::analysis::audit::Fault;
use crate::model::{JobData, Result, RunData, Settings};
use crate::report::metric::{MEAN_WAIT, MEDIAN_WAIT, P95_WAIT};
use crate::report::{Panels, Report};
use crate::what_if::{Draft, Offer, Section};
use check::Schedule;
use policy::{cpop, grasp, heft, waves};
use std::sync::Arc;

pub const KIND: &dyn Kind = &Workflows;

const ABOUT: About = About {
    name: "workflow",
    job_noun: "task",
    policies: &[heft::ENTRY, cpop::ENTRY, waves::MIN_MIN, waves::MAX_MIN, grasp::ENTRY],
    examples: examples::EXAMPLES,
    generator: examples::PARAMS,
    columns: panels::COLUMNS,
    exports: &[export::EXPORT],
    groups: &settings::VMS,
    draws_jobs: true,
    after_search: &[grasp::POINT, settings::NOISE],
    ..About::USUAL
};

struct Workflows;

impl Kind for Workflows {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn assemble(&self, files: &mut Assembly) -> Result<Subject> {
        attach::assemble(files)
    }

    fn settings(&self, input: &Simulable) -> Offer {
        let is_blocking = input.trace.workload.workflow().is_some_and(|workflow| workflow.blocking);
        let values =
            Settings::of(&[(settings::MODEL.key, if is_blocking { "wf-gpu" } else { "classic" })]);
        Offer { values, ..Offer::default() }
            .and(Section::Workload, settings::TERMS)
            .and(Section::Cluster, &[settings::ALL_LINKS])
    }

    fn prepare(&self, run: &mut Draft) -> Result<Option<&'static dyn Kind>> {
        run.edit_cluster(ABOUT.groups)?;
        if let Some(workflow) = run.workload.workflow() {
            let adjusted = settings::adjusted(workflow, &run.settings, run.seed);
            Arc::make_mut(&mut run.workload).data = JobData::Workflow(adjusted);
        }
        Ok(None)
    }

    fn faults(&self, data: &RunData) -> Vec<Fault> {
        let faults = Schedule::of(data).map(|schedule| schedule.faults(true)).unwrap_or_default();
        faults.into_iter().map(|(fault, job, time)| (fault.describe(), job, time)).collect()
    }

    fn inspect(&self, dataset: &Dataset, report: &mut Report) {
        if let Some(log) = dataset.recorded() {
            analysis::figures::of_history(&log, report);
            match log.workload.workflow() {
                Some(_) => figures::of_schedule(&log, false, report),
                None => analysis::findings::of_history(&log, report),
            }
        }
        if let Ok(input) = dataset.simulable() {
            figures::of_instance(&input.trace.workload, &input.cluster, report);
        }
    }

    fn figures(&self, data: &RunData, report: &mut Report) {
        analysis::figures::of_simulation(data, report);
        // A task's wait harms nobody.
        report.demote(&[MEAN_WAIT, MEDIAN_WAIT, P95_WAIT]);
        figures::of_schedule(data, true, report);
        figures::of_instance(&data.workload, &data.cluster, report);
    }

    fn findings(&self, _: &RunData, log: Option<&RunData>, report: &mut Report) {
        if let Some(imported) = log {
            figures::against_import(imported, report);
        }
    }

    fn panels(&self, data: &RunData) -> Panels {
        panels::of(data)
    }

    fn facts(&self, data: &RunData, attempt: usize) -> Vec<(&'static str, String)> {
        panels::facts(data, attempt)
    }
}
