//! What `squeue` knows beyond the accounting log, and the state that a forecast's futures begin in.

use crate::model::{Allocation, Cluster, Time};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// One row of `squeue`.
#[derive(Clone, Debug, Default)]
pub struct Listed {
    pub is_running: bool,
    /// These two are empty if it has none, or if the listing lacks the column.
    pub reason: String,
    pub dependency: String,
    /// In Unix time: its start, or the one that Slurm expects.
    pub start: Option<Time>,
    pub elapsed: Option<Time>,
    pub hosts: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Queue {
    /// By a job's name. An array's waiting tasks share one row, under `123_`.
    rows: FxHashMap<String, Listed>,
    /// The jobs that the log shows unfinished, and that have left the queue since.
    pub gone: FxHashSet<String>,
    /// It says less of a job than the log does, so only the jobs that the log lacks are taken from it.
    pub only_adds: bool,
    /// It gives each job's memory in all, and not for each node or each CPU.
    pub has_totals: bool,
    /// The columns that it would need to describe a job by itself.
    pub lacks: Vec<&'static str>,
}

impl Queue {
    pub fn add(&mut self, id: &str, row: Listed) {
        self.rows.insert(id.split('[').next().unwrap_or(id).to_owned(), row);
    }

    pub fn get(&self, name: &str) -> Option<&Listed> {
        self.rows.get(name).or_else(|| self.rows.get(&name[..=name.find('_')?]))
    }

    /// The other's rows replace its own.
    pub fn absorb(&mut self, other: &Queue) {
        self.rows.extend(other.rows.iter().map(|(name, row)| (name.clone(), row.clone())));
    }
}

/// The jobs that had started by the moment of a forecast.
#[derive(Clone, Debug)]
pub struct Resumed {
    pub now: Time,
    /// By row: when each started, and what it holds.
    pub seats: FxHashMap<u32, (Time, Vec<Allocation>)>,
    /// The nodes that those allocations refer to; a what-if may have others.
    pub on: Arc<Cluster>,
}
