//! What-ifs on jobs and machines that several kinds of scheduling offer, and the run that they change.

pub mod changes;
pub mod growth;
pub mod hardware;
pub mod jobs;
pub mod maintenance;
pub mod purchase;
pub mod right_size;

use crate::model::{Cluster, NodeIx, Note, Param, Result, Settings, Time, Workload};
use hardware::GroupEditor;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Where a setting stands in the form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Section {
    Policy,
    Advanced,
    Workload,
    Cluster,
    Maintenance,
    Outage,
    Generator,
}

/// The settings that an input offers beside its policy's, but for those of node groups.
#[derive(Default)]
pub struct Offer {
    pub settings: Vec<(Section, &'static Param)>,
    /// What the form shows for those that follow the input unless they are set.
    pub values: Settings,
}

impl Offer {
    pub fn and(mut self, section: Section, params: &'static [Param]) -> Offer {
        self.settings.extend(params.iter().map(|param| (section, param)));
        self
    }

    /// More or less load, for jobs that have times.
    pub fn of_load(workload: &Workload) -> Offer {
        Offer::default().and(
            Section::Workload,
            if workload.has_times() { &[jobs::LOAD, jobs::JITTER] } else { &[] },
        )
    }

    /// Not for a workflow, whose tasks make sense only together.
    pub fn and_growth(self, workload: &Workload) -> Offer {
        let can_grow = workload.has_times() && workload.dependencies.is_empty();
        self.and(Section::Workload, if can_grow { growth::PARAMS } else { &[] })
    }

    pub fn and_time_limits(self) -> Offer {
        self.and(Section::Workload, &[jobs::ESTIMATES, jobs::LIMIT_ACCURACY])
            .and(Section::Workload, right_size::PARAMS)
    }

    /// Fewer nodes, or some of them down for a while.
    pub fn and_fewer_nodes(self) -> Offer {
        self.and(Section::Cluster, &[hardware::NODE_SHARE])
            .and(Section::Outage, hardware::OUTAGE_PARAMS)
    }
}

/// A run while its settings are applied to it. It begins as the input is.
pub struct Draft {
    pub workload: Arc<Workload>,
    pub cluster: Cluster,
    /// The nodes in the order that breaks ties; empty for their own order.
    pub node_order: Vec<NodeIx>,
    /// The user's over the input's own.
    pub settings: Settings,
    pub seed: u64,
    /// The name of the policy that will run it.
    pub policy: &'static str,
    /// How settings were taken, where that is not plain from them.
    pub notes: Vec<Note>,
}

impl Draft {
    /// When the log's window opens, or else its first submission.
    pub fn start(&self) -> Time {
        self.workload
            .opening
            .or(self.workload.jobs.first().map(|job| job.submit))
            .unwrap_or_default()
    }

    pub fn edit_cluster(&mut self, editor: &GroupEditor) -> Result<()> {
        self.cluster = hardware::apply(&self.cluster, editor, &self.settings, self.start())?;
        Ok(())
    }

    /// The cluster, and then the jobs' load and time limits.
    pub fn edit(&mut self, editor: &GroupEditor) -> Result<()> {
        self.edit_cluster(editor)?;
        self.workload = right_size::apply(&self.workload, &self.cluster, &self.settings)?;
        self.workload = jobs::adjusted(&self.workload, &self.settings, self.start(), self.seed);
        jobs::allow_for_slow_nodes(&mut self.workload, &self.cluster);
        Ok(())
    }
}
