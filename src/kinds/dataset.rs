//! Everything that the open files hold, put together.

use super::{Kind, Source};
use crate::analysis::{audit, figures, window};
use crate::generate::Example;
use crate::model::{
    Cluster, Coverage, Error, Mapping, Note, Provenance, Result, RunData, Settings, Trace,
};
use crate::report::metric::VIOLATIONS;
use crate::report::{Record, Report, Tally};
use std::sync::Arc;

#[derive(Clone)]
pub struct Dataset {
    pub kind: &'static dyn Kind,
    pub subject: Subject,
    pub tallies: Vec<Tally>,
    /// Settings that the input implies; the user's own override them.
    pub defaults: Settings,
    /// What was skipped or assumed while reading.
    pub problems: Vec<Note>,
    /// How the column mapper read its files.
    pub mappings: Vec<Mapping>,
    /// What proposed files are compared with.
    pub sources: Vec<Source>,
}

#[derive(Clone)]
pub enum Subject {
    Simulable(Simulable),
    /// Jobs that can be shown but not simulated, and why.
    Log {
        trace: Trace,
        cluster: Option<Arc<Cluster>>,
        obstacle: String,
    },
    /// Without nodes, it is only a configuration.
    Machines(Option<Arc<Cluster>>),
    /// With made-up jobs to simulate in its place, if it says enough for that.
    Record(Arc<dyn Record>, Option<Simulable>),
}

#[derive(Clone)]
pub struct Simulable {
    pub trace: Trace,
    pub cluster: Arc<Cluster>,
    /// The one that fits these jobs.
    pub policy: &'static str,
    /// What every simulation of it should say first.
    pub caveat: Option<Note>,
}

impl Dataset {
    pub fn new(kind: &'static dyn Kind, mut subject: Subject) -> Dataset {
        if let Subject::Simulable(Simulable { trace, .. })
        | Subject::Log { trace, .. }
        | Subject::Record(_, Some(Simulable { trace, .. })) = &mut subject
        {
            let workload = Arc::make_mut(&mut trace.workload);
            (workload.job_noun, workload.own_columns) =
                (kind.about().job_noun, kind.about().columns);
        }
        let (tallies, defaults, problems, mappings, sources) = Default::default();
        Dataset { kind, subject, tallies, defaults, problems, mappings, sources }
    }

    /// Changes what the figures of the input's own jobs cover.
    pub fn edit_coverage(&mut self, edit: impl FnOnce(&mut Coverage)) {
        if let Subject::Simulable(Simulable { trace, .. }) | Subject::Log { trace, .. } =
            &mut self.subject
        {
            edit(&mut Arc::make_mut(&mut trace.workload).coverage);
        }
    }

    /// Finds the window that its log really covers, and the jobs that were still pending.
    pub(super) fn with_coverage(mut self) -> Dataset {
        let is_twin = self.kind.about().is_twin;
        let of_log = |log: RunData| {
            (window::find(&log), if is_twin { window::pending(&log) } else { Arc::default() })
        };
        if let Some(found) = self.recorded().map(of_log) {
            self.edit_coverage(|coverage| (coverage.found, coverage.pending) = found);
        }
        self
    }

    /// Generates it, with `changes` to its own settings.
    pub fn of_example(kind: &'static dyn Kind, example: &Example, changes: &Settings) -> Dataset {
        let (trace, cluster) = example.generated(changes);
        let input =
            Simulable { trace, cluster: Arc::new(cluster), policy: example.policy, caveat: None };
        Dataset { defaults: example.defaults(), ..Dataset::new(kind, Subject::Simulable(input)) }
    }

    /// The error says why it cannot be simulated.
    pub fn simulable(&self) -> Result<&Simulable> {
        Err(Error::input(match &self.subject {
            Subject::Simulable(input) | Subject::Record(_, Some(input)) => return Ok(input),
            Subject::Log { obstacle, .. } => obstacle,
            Subject::Machines(_) => {
                "this describes a cluster without jobs; add a job or pod list to simulate it"
            }
            Subject::Record(record, None) if record.results().is_some() => {
                "these are results; open the sweep's own input to make more runs"
            }
            Subject::Record(_, None) => {
                "this input records what happened, and holds no requests that could be simulated"
            }
        }))
    }

    /// The input's own jobs, not made-up ones.
    pub fn trace(&self) -> Option<&Trace> {
        match &self.subject {
            Subject::Simulable(Simulable { trace, .. }) | Subject::Log { trace, .. } => Some(trace),
            _ => None,
        }
    }

    pub fn cluster(&self) -> Option<&Arc<Cluster>> {
        match &self.subject {
            Subject::Log { cluster, .. } | Subject::Machines(cluster) => cluster.as_ref(),
            _ => Some(&self.simulable().ok()?.cluster),
        }
    }

    pub fn record(&self) -> Option<&Arc<dyn Record>> {
        if let Subject::Record(record, _) = &self.subject { Some(record) } else { None }
    }

    /// The history in the input, if it has one.
    pub fn recorded(&self) -> Option<RunData> {
        let Trace { workload, recorded, recorded_on, .. } = self.trace()?;
        let cluster = recorded_on.clone().or(self.stated_cluster()).unwrap_or_default();
        Some(RunData { workload: workload.clone(), run: recorded.clone()?, cluster })
    }

    /// The cluster, unless its nodes were made up for want of a description and would mislead. A mere
    /// count of processors does not, nor do the machines that a graph's bounds are stated for.
    pub fn stated_cluster(&self) -> Option<Arc<Cluster>> {
        let is_shown = |cluster: &&Arc<Cluster>| {
            cluster.provenance == Provenance::Stated
                || cluster.count_only
                || self.kind.about().draws_jobs
        };
        self.cluster().filter(is_shown).cloned()
    }

    /// What the input says by itself.
    pub fn inspect(&self) -> Report {
        let mut report = Report { problems: self.problems.clone(), ..Report::default() };
        if let Some(trace) = self.trace() {
            figures::of_workload(&trace.workload, &mut report);
        }
        self.kind.inspect(self, &mut report);
        if let Some(log) = self.recorded() {
            crate::analysis::usage::of_measured_use(&log, &mut report);
        }
        if let Some(cluster) = self.stated_cluster() {
            figures::of_cluster(
                &cluster,
                matches!(self.subject, Subject::Machines(_)),
                &mut report,
            );
        }
        match &self.subject {
            Subject::Machines(_) => {
                for (name, count) in self.tallies.iter().flat_map(|tally| &tally.counts) {
                    crate::report::metric::COUNT.add_as(&mut report, name, *count);
                }
            }
            Subject::Record(record, _) => record.report(&mut report),
            _ => {}
        }
        report
    }
}

/// What a simulation gave. `log` is the recorded run of the same jobs, if there is one.
pub fn summarise(kind: &dyn Kind, data: &RunData, log: Option<&RunData>) -> Report {
    let mut report =
        Report { digest: Some(crate::analysis::digest(&data.run)), ..Report::default() };
    figures::of_workload(&data.workload, &mut report);
    kind.figures(data, &mut report);
    figures::of_cluster(&data.cluster, false, &mut report);
    let violations = audit::of_simulation(data, kind.faults(data));
    VIOLATIONS.add(&mut report, violations.count as f64);
    report.problems.extend(violations.examples);
    kind.findings(data, log, &mut report);
    report
}
