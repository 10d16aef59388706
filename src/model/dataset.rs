//! Everything that the open files hold, put together.

use super::slurm::SlurmConfig;
use super::workflow::Locations;
use super::{
    Cluster, Mapping, Note, PoolRecord, PoolStats, Provenance, Replay, Results, Settings,
    SiteProfile, StatusFeed, Trace, UtilizationLog,
};
use serde::Serialize;
use std::rc::Rc;

/// A kind of scheduling, which decides the policies and settings on offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Batch,
    Placement,
    Slurm,
    Workflow,
    Pool,
    Sites,
}

impl Family {
    /// Whether one input can be run by policies of both.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn goes_with(self, other: Family) -> bool {
        self == other
            || [self, other].iter().all(|family| matches!(family, Family::Batch | Family::Slurm))
    }
}

#[derive(Clone, Debug)]
pub enum Record {
    Status(StatusFeed),
    Utilization(UtilizationLog),
    Pool(Vec<PoolRecord>),
    PoolStats(PoolStats),
    Sites(Vec<SiteProfile>),
    Sweep(Results),
}

#[derive(Clone, Debug, Default)]
pub struct Dataset {
    pub trace: Option<Trace>,
    pub cluster: Option<Rc<Cluster>>,
    pub record: Option<Record>,
    /// The policy that fits these jobs; none if they cannot be simulated.
    pub policy: Option<&'static str>,
    /// Why these jobs cannot be simulated after all.
    pub obstacle: Option<String>,
    /// What every simulation of it should say first.
    pub caveat: Option<Note>,
    /// The text of a scenario file.
    pub scenario: Option<String>,
    /// Parts of a Slurm configuration, until they are put together.
    pub slurm: Option<SlurmConfig>,
    /// What a schedule says beyond its tasks, until it meets its instance.
    pub locations: Option<Locations>,
    /// Counts under a title, for input that has little else to show.
    pub tallies: Vec<(String, Vec<(String, f64)>)>,
    /// Settings that the input implies; the user's own override them.
    pub defaults: Settings,
    /// What was skipped or assumed while reading.
    pub problems: Vec<Note>,
    /// How the column mapper read its files.
    pub mappings: Vec<Mapping>,
}

impl Dataset {
    /// The kinds of policy that can run these jobs on this cluster.
    pub fn families(&self) -> &'static [Family] {
        match (&self.trace, &self.cluster) {
            _ if self.policy.is_none() || self.obstacle.is_some() => &[],
            (Some(trace), Some(_)) if trace.workload.slurm.is_some() => {
                &[Family::Slurm, Family::Batch]
            }
            (Some(trace), Some(_)) if trace.workload.workflow.is_some() => &[Family::Workflow],
            (Some(_), Some(cluster)) if cluster.has_sites() => &[Family::Sites],
            (Some(trace), Some(_)) if trace.workload.pool.is_some() => &[Family::Pool],
            (Some(_), Some(cluster)) if cluster.pooled => &[Family::Batch],
            (Some(_), Some(_)) => &[Family::Placement],
            _ => &[],
        }
    }

    /// The history in the input, if it has one.
    pub fn recorded(&self) -> Option<Replay> {
        let Trace { workload, recorded, recorded_on, .. } = self.trace.clone()?;
        Some(Replay {
            workload,
            run: recorded?,
            cluster: recorded_on.or(self.stated_cluster()).unwrap_or_default(),
        })
    }

    /// The cluster, unless its nodes were made up for want of a description.
    pub fn stated_cluster(&self) -> Option<Rc<Cluster>> {
        self.cluster.clone().filter(|cluster| {
            cluster.pooled || cluster.has_vms() || cluster.provenance == Provenance::Stated
        })
    }
}
