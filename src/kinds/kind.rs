//! All that shared code asks of a kind of scheduling. The defaults suit a queue of jobs in front of
//! nodes or processors.

use super::assembly::Assembly;
use super::{Asked, Configuration, Dataset, Outlook, Simulable, Subject};
use crate::analysis::audit::{self, Fault};
use crate::analysis::{backtest, figures, findings, panels, waste};
use crate::export::{self, Export};
use crate::generate::{self, Example};
use crate::kernel::Policy;
use crate::model::{Error, JobColumn, JobId, NodeGroup, Param, Result, RunData, Settings};
use crate::parts::{Entry, Setup};
use crate::report::{Panels, Report};
use crate::what_if::changes::{Knob, Present};
use crate::what_if::hardware::{GroupEditor, SERVERS};
use crate::what_if::{Draft, Offer};

/// What a kind has, and its word for a job.
pub struct About {
    /// As `list policies` prints it.
    pub name: &'static str,
    pub job_noun: &'static str,
    pub policies: &'static [Entry],
    /// The name of another kind whose policies can run its jobs too.
    pub also_runs: Option<&'static str>,
    pub examples: &'static [Example],
    /// The settings of its examples' generators.
    pub generator: &'static [Param],
    /// These two add to the shared ones.
    pub columns: &'static [JobColumn],
    pub exports: &'static [Export],
    pub groups: &'static GroupEditor,
    /// Its policy models the system that wrote the log. So the log is shown first, and a what-if is
    /// stated against a simulation that changes nothing.
    pub is_twin: bool,
    /// Seconds to which its logs cut their times, where what-ifs should not rest on the ties that this makes.
    pub resolution_s: Option<f64>,
    /// It has an `outlook`, and a calendar for maintenance.
    pub looks_ahead: bool,
    /// Whether a run of this policy with these settings depends on its seed by itself.
    pub is_random: fn(&str, &Settings) -> bool,
    /// Its jobs make a picture before anything has run them.
    pub draws_jobs: bool,
    /// The settings that matter only once a search is over, so that changing them does not repeat it.
    pub after_search: &'static [Param],
    /// Its scheduler is set up by files, of which changed copies can be proposed.
    pub configuration: Option<&'static dyn Configuration>,
}

impl About {
    pub const USUAL: About = About {
        name: "",
        job_noun: "job",
        policies: &[],
        also_runs: None,
        examples: &[],
        generator: generate::PARAMS,
        columns: &[],
        exports: export::OF_QUEUES,
        groups: &SERVERS,
        is_twin: false,
        resolution_s: None,
        looks_ahead: false,
        is_random: |_, _| false,
        draws_jobs: false,
        after_search: &[],
        configuration: None,
    };
}

pub trait Kind: Sync {
    fn about(&self) -> &'static About;

    /// Puts the files together.
    fn assemble(&self, files: &mut Assembly) -> Result<Subject> {
        files.subject()
    }

    /// The settings that it has beside its policy's.
    fn settings(&self, input: &Simulable) -> Offer;

    /// Applies a run's settings. If they make it a run of another kind, gives that kind.
    fn prepare(&self, run: &mut Draft) -> Result<Option<&'static dyn Kind>> {
        run.edit(self.about().groups).map(|()| None)
    }

    fn policy(&self, entry: &Entry, setup: &Setup) -> Box<dyn Policy> {
        (entry.build)(setup)
    }

    /// How things stand at one moment of its log, for a forecast.
    fn outlook(&self, _input: &Simulable, _asked: &Asked) -> Result<Box<dyn Outlook>> {
        Err(Error::input("a forecast needs the log or the queue of a Slurm site"))
    }

    /// Its part of the audit: whether each attempt held what it should, for as long as it should.
    fn faults(&self, data: &RunData) -> Vec<Fault> {
        audit::unmet_requests(data, |job, _| data.workload[job].runtime)
    }

    /// The figures and findings of the input itself.
    fn inspect(&self, dataset: &Dataset, report: &mut Report) {
        if let Some(log) = dataset.recorded() {
            figures::of_history(&log, report);
            findings::of_history(&log, report);
            report.findings.extend(findings::generous_limits(&log));
        }
    }

    /// The main figures of a simulation.
    fn figures(&self, data: &RunData, report: &mut Report) {
        figures::of_simulation(data, report);
        waste::power_figures(data, report);
    }

    /// The rest of its report. `log` is what really happened to the same jobs.
    fn findings(&self, data: &RunData, log: Option<&RunData>, report: &mut Report) {
        findings::of_queue(data, report);
        findings::of_order(data, report);
        if let Some(log) = log {
            backtest::compare(data, log, report);
        }
    }

    /// What a search for advice may change about a run. Without any, it tries the other policies.
    fn knobs(&self, _present: &Present) -> Vec<Knob> {
        Vec::new()
    }

    /// The text of its configuration file, with these nodes of a new group.
    fn with_nodes(&self, text: &str, _group: &NodeGroup, _names: &[&str]) -> String {
        text.to_owned()
    }

    fn panels(&self, data: &RunData) -> Panels {
        panels::of_queue(data)
    }

    /// For a job that a snapshot shows pending: why it is, in whole sentences.
    fn why_pending(&self, _data: &RunData, _job: JobId) -> Option<String> {
        None
    }

    /// What a job's card says of one attempt, beyond the usual.
    fn facts(&self, _data: &RunData, _attempt: usize) -> Vec<(&'static str, String)> {
        Vec::new()
    }
}
