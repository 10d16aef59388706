//! Worker pools: a manager hands tasks to workers that come and go, as in Work Queue and TaskVine.

mod dashboard;
mod diagnose;
mod examples;
mod findings;
pub mod formats;
mod policy;
mod settings;
mod stand_in;
mod stats;

use super::assembly::Assembly;
use super::{About, Dataset, Kind, Simulable, Subject};
use crate::analysis::audit::Fault;
use crate::model::{Note, Result, RunData};
use crate::parts::pool;
use crate::read::Part;
use crate::report::{Panels, Report};
use crate::what_if::{Draft, Offer, Section};
use crate::{analysis, generate};
use std::sync::Arc;

pub const KIND: &dyn Kind = &Pools;

const ABOUT: About = About {
    name: "pool",
    job_noun: "task",
    policies: &[policy::WORK_QUEUE, policy::TASKVINE],
    examples: examples::EXAMPLES,
    generator: generate::UNPACED_PARAMS,
    columns: pool::figures::COLUMNS,
    exports: &[pool::catalog::EXPORT],
    groups: &crate::what_if::hardware::WORKERS,
    ..About::USUAL
};

struct Pools;

impl Kind for Pools {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn assemble(&self, files: &mut Assembly) -> Result<Subject> {
        let (mut tasks, mut workers, mut system) = (None, None, None);
        for (_, part) in files.parts.drain(..) {
            match part {
                Part::Jobs { trace, policy, cluster } => {
                    (tasks, workers) = (Some((trace, policy)), workers.or(cluster))
                }
                Part::Nodes(cluster) if !cluster.nodes.is_empty() => {
                    workers = workers.or(Some(Arc::new(cluster)))
                }
                Part::PoolSettings { policy, workers: own } => {
                    (system, workers) = (Some(policy), own.map(Arc::new))
                }
                Part::PoolRecords(managers) => {
                    let stand_in = stand_in::of(&managers, &mut files.defaults);
                    return Ok(Subject::Record(Arc::new(managers), stand_in));
                }
                Part::Record(record) => return Ok(Subject::Record(record, None)),
                _ => {}
            }
        }
        let Some((trace, policy)) = tasks else { return Ok(Subject::Machines(workers)) };
        let cluster = workers.unwrap_or_else(|| {
            files.problems.push(Note::new(
                "assumed-cluster",
                "no workers were given: assumed four that are large enough for any task",
            ));
            Arc::new(formats::assumed_workers(&trace.workload.pool().cloned().unwrap_or_default()))
        });
        Ok(Subject::Simulable(Simulable {
            trace,
            cluster,
            policy: system.unwrap_or(policy),
            caveat: None,
        }))
    }

    fn settings(&self, input: &Simulable) -> Offer {
        Offer::of_load(&input.trace.workload).and(Section::Workload, settings::PARAMS)
    }

    fn prepare(&self, run: &mut Draft) -> Result<Option<&'static dyn Kind>> {
        run.edit(ABOUT.groups)?;
        settings::adjust(&mut run.workload, &run.settings).map(|()| None)
    }

    fn inspect(&self, dataset: &Dataset, report: &mut Report) {
        let Some(log) = dataset.recorded() else { return };
        analysis::figures::of_history(&log, report);
        report.findings.extend(analysis::findings::evictions(&log));
        report.findings.extend(analysis::findings::never_started(&log));
        findings::of_run(&log, report);
    }

    fn faults(&self, data: &RunData) -> Vec<Fault> {
        pool::audit::faults(data)
    }

    fn figures(&self, data: &RunData, report: &mut Report) {
        pool::figures::figures(data, report);
    }

    fn facts(&self, data: &RunData, attempt: usize) -> Vec<(&'static str, String)> {
        pool::figures::facts(data, attempt)
    }

    fn findings(&self, data: &RunData, log: Option<&RunData>, report: &mut Report) {
        pool::figures::findings(data, report);
        findings::of_run(data, report);
        if let Some(log) = log {
            findings::against_log(data, log, report);
        }
    }

    fn panels(&self, data: &RunData) -> Panels {
        pool::figures::panels(data)
    }
}
