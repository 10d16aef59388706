//! Inputs that hold no individual jobs: they can be shown, and not replayed.

use super::{Clock, Series};
use indexmap::IndexMap;

/// A Slurm cluster's partitions, sampled over time.
#[derive(Clone, Debug, Default)]
pub struct StatusFeed {
    pub clock: Clock,
    pub partitions: Vec<PartitionStatus>,
}

#[derive(Clone, Debug, Default)]
pub struct PartitionStatus {
    pub name: String,
    pub pending: Series,
    pub running: Series,
    /// Nodes, cores and GPUs, each by state in the order of `STATES`.
    pub resources: [[Series; 5]; 3],
    /// Idle GPUs on nodes with no CPU left; known only when derived from a run.
    pub starved_gpus: Option<Series>,
    pub pending_users: IndexMap<String, Series>,
    pub running_users: IndexMap<String, Series>,
}

impl PartitionStatus {
    pub const RESOURCES: [&str; 3] = ["nodes", "cores", "gpus"];
    pub const STATES: [&str; 5] = ["work", "idle", "drain", "down", "norespond"];
}

/// An online scheduler's log of how full its cluster was.
#[derive(Clone, Debug, Default)]
pub struct UtilizationLog {
    /// CPU, memory and GPU, in percent.
    pub utilization: [Series; 3],
    /// Tasks queued, finished and arrived; empty in logs that do not count them.
    pub queued: Series,
    pub finished: Series,
    pub arrived: Series,
    /// The last sample was written after everything had ended, and is left out of the means.
    pub closed: bool,
    /// The figures of a separate summary file, by key.
    pub summary: IndexMap<String, f64>,
}

/// What a Work Queue or TaskVine manager told its catalog server. Every field is optional.
#[derive(Clone, Debug, Default)]
pub struct PoolRecord {
    pub fields: IndexMap<String, String>,
}

impl PoolRecord {
    pub fn number(&self, key: &str) -> Option<f64> {
        self.fields.get(key)?.parse().ok().filter(|value: &f64| value.is_finite())
    }
}

/// The jobs that a supercomputer usually runs.
#[derive(Clone, Debug)]
pub struct SiteProfile {
    pub name: String,
    pub queue: String,
    /// From the smallest to the largest.
    pub sizes: Vec<SizeClass>,
}

#[derive(Clone, Copy, Debug)]
pub struct SizeClass {
    pub cores: u32,
    /// After rounding up to whole nodes.
    pub charged_cores: u32,
    /// Of the site's jobs, from 0 to 1.
    pub share: f64,
    pub mean_hours: f64,
}
