//! Worker pools: a manager hands tasks to workers that come and go, as in Work Queue and TaskVine.

mod allocation;
mod tasks;

pub use allocation::Rules;
pub use tasks::{PoolBuilder, PoolTasks, Request};

use super::units::{counted, mebibytes};
use super::{Cluster, NodeIx, Span, Time};

/// Cores, MB of memory, MB of disk, and GPUs.
pub type Amounts = [i64; 4];
pub const RESOURCES: [&str; 4] = ["cores", "memory", "disk", "gpus"];

/// What the input says of one worker, beyond its hardware.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Worker {
    pub joins: Time,
    /// When it is taken away, whatever it is doing.
    pub leaves: Option<(Time, Departure)>,
    pub disk_mb: i64,
    /// Its tasks take this many times as long.
    pub slowdown: f64,
    pub idle_timeout: Option<Time>,
}

impl Default for Worker {
    fn default() -> Worker {
        Worker {
            joins: Time::ZERO,
            leaves: None,
            disk_mb: 1_000_000,
            slowdown: 1.0,
            idle_timeout: None,
        }
    }
}

impl Cluster {
    /// By node. One that the input does not name is like the first of its group, but never taken away.
    pub fn workers_by_node(&self) -> Vec<Worker> {
        let mut usual = vec![None; self.groups.len()];
        let each = self.nodes.iter().map(|node| match self.worker(&node.name) {
            Some(worker) => {
                usual[node.group].get_or_insert(Worker { leaves: None, ..worker });
                worker
            }
            None => usual[node.group].unwrap_or_default(),
        });
        each.collect()
    }

    pub fn worker_size(&self, node: NodeIx, worker: &Worker) -> Amounts {
        let hardware = self.hardware(node);
        [hardware.cpu_milli / 1000, hardware.memory_mib, worker.disk_mb, hardware.gpus.into()]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Departure {
    /// The manager had no more use for it.
    Released,
    IdledOut,
    /// It was judged too slow.
    Aborted,
    Lost,
    /// A pilot that was withdrawn before it started.
    Cancelled,
    /// It is still there where the log ends.
    Open,
}

impl Departure {
    pub fn describe(self) -> &'static str {
        match self {
            Departure::Released => "released",
            Departure::IdledOut => "idled out",
            Departure::Aborted => "aborted as slow",
            Departure::Lost => "lost",
            Departure::Cancelled => "cancelled while waiting",
            Departure::Open => "still connected",
        }
    }
}

/// One stay of a worker with the manager.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Life {
    pub node: NodeIx,
    /// When it was asked for; before its span only for a pilot, or a factory's worker.
    pub queued: Time,
    pub span: Span,
    pub departure: Departure,
}

/// So much of one of `RESOURCES`, for people.
pub fn amount(resource: &str, value: f64) -> String {
    match resource {
        "cores" => counted(value, "core"),
        "gpus" => counted(value, "GPU"),
        _ => format!("{} of {resource}", mebibytes(value)),
    }
}

/// What a pool's run holds besides its attempts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PoolRun {
    pub lives: Vec<Life>,
    pub transfers: Vec<(NodeIx, Span)>,
    pub manager_busy: Time,
}
