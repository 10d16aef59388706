//! Inputs that hold no individual jobs.

use super::{Clock, Series, Time};
use indexmap::IndexMap;
use serde_json::Value;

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

    pub fn of_json(object: IndexMap<String, Value>) -> PoolRecord {
        let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        PoolRecord {
            fields: object
                .into_iter()
                .map(|(key, value)| (key.to_lowercase(), text(value)))
                .collect(),
        }
    }

    /// A category's `max_*` is a number only where it was declared.
    pub fn categories(&self) -> Vec<PoolRecord> {
        let listed = self
            .fields
            .get("categories")
            .and_then(|json| serde_json::from_str::<Vec<_>>(json).ok());
        listed.into_iter().flatten().map(PoolRecord::of_json).collect()
    }

    /// In seconds, by the timers that share the manager's life among them: a history view's clock is stale.
    pub fn age(&self) -> Option<f64> {
        let timers =
            ["polling", "application", "send", "receive", "scheduling", "status_msgs", "internal"];
        Some(
            timers.iter().filter_map(|timer| self.number(&format!("time_{timer}"))).sum::<f64>()
                / 1e6,
        )
        .filter(|&age| age > 0.0)
    }
}

/// A manager's counters over time, under the catalog's names.
#[derive(Clone, Debug, Default)]
pub struct PoolStats {
    pub clock: Clock,
    pub columns: IndexMap<String, Series>,
}

impl PoolStats {
    pub fn at(&self, time: Time) -> PoolRecord {
        PoolRecord {
            fields: self
                .columns
                .iter()
                .map(|(name, series)| (name.clone(), series.at(time).to_string()))
                .collect(),
        }
    }
}

/// The jobs that a supercomputer usually runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SiteProfile {
    pub name: String,
    pub queue: String,
    /// From the smallest to the largest.
    pub sizes: Vec<SizeClass>,
    /// Those that were measured there, if any.
    pub waits: Vec<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SizeClass {
    pub cores: u32,
    /// After rounding up to whole nodes.
    pub charged_cores: u32,
    /// Of the site's jobs, from 0 to 1.
    pub share: f64,
    pub mean_hours: f64,
}
