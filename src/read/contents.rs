//! What one file holds. Its kind of scheduling puts it together with the others.

use super::Format;
use super::job_log::JobLog;
use crate::model::kubernetes::Objects;
use crate::model::slurm::SlurmConfig;
use crate::model::workflow::Locations;
use crate::model::{Cluster, Mapping, Note, PoolRecord, Settings, SiteProfile, Trace};
use crate::report::{Record, Results, Tally};
use std::sync::Arc;

#[derive(Clone)]
pub enum Part {
    /// With the policy that fits them, and their machines if the file says.
    Jobs {
        trace: Trace,
        policy: &'static str,
        cluster: Option<Arc<Cluster>>,
    },
    /// Jobs that can be shown but not simulated, and why.
    Log {
        trace: Trace,
        obstacle: String,
        tally: Tally,
    },
    /// One file of an accounting log, to be joined with its others.
    JobLog(Arc<JobLog>),
    Nodes(Cluster),
    SlurmConfig(Box<SlurmConfig>),
    Kubernetes(Arc<Objects>),
    /// A workflow's tasks on their VMs, or only where its files are.
    Schedule(Option<(Trace, Arc<Cluster>)>, Locations),
    /// A pool's system, and the workers that its factory may start.
    PoolSettings {
        policy: &'static str,
        workers: Option<Cluster>,
    },
    PoolRecords(Vec<PoolRecord>),
    Sites(Vec<SiteProfile>),
    /// One that needs no putting together.
    Record(Arc<dyn Record>),
    Sweep(Results),
    /// The text of a scenario file.
    Scenario(String),
}

#[derive(Clone)]
pub struct Contents {
    pub part: Part,
    /// Settings that the file implies.
    pub defaults: Settings,
    /// What was skipped or assumed while reading.
    pub problems: Vec<Note>,
    /// How the column mapper read it, if it did.
    pub mapping: Option<Mapping>,
    /// Of a configuration: what a proposed one is compared with.
    pub text: Option<Arc<str>>,
    /// Where the whole file says more of its format than its beginning did.
    pub format: Option<&'static Format>,
}

impl Contents {
    pub fn new(part: Part, problems: Vec<Note>) -> Contents {
        Contents {
            part,
            defaults: Settings::default(),
            problems,
            mapping: None,
            text: None,
            format: None,
        }
    }

    pub fn with_format(self, format: &'static Format) -> Contents {
        Contents { format: Some(format), ..self }
    }

    pub fn with_defaults(self, defaults: Settings) -> Contents {
        Contents { defaults, ..self }
    }

    pub fn with_text(self, text: String) -> Contents {
        Contents { text: Some(text.into()), ..self }
    }

    /// The text of a scenario file, if that is what it is.
    pub fn scenario(&self) -> Option<&str> {
        if let Part::Scenario(text) = &self.part { Some(text) } else { None }
    }
}
