//! The jobs of a trace. They are sorted by submission; equal requests share one `Shape`.

use super::{
    Clock, Coverage, JobColumn, JobData, JobState, Logged, Result, Shape, Time, unknown_name,
};
use serde::{Deserialize, Serialize};
use std::ops::Index;
use std::sync::Arc;

/// A job's position in `Workload::jobs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JobId(pub u32);

impl JobId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A position in `Workload::shapes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShapeId(pub u32);

impl ShapeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Job {
    pub submit: Time,
    pub runtime: Time,
    /// What schedulers are told; never less than `runtime`.
    pub estimate: Time,
    pub shape: ShapeId,
    /// A position in `Workload::users`.
    pub user: u32,
    /// Its position in the source, which keys its name and any side table.
    pub row: u32,
}

/// Many short strings in one buffer: a million job names cost ten megabytes and no allocations.
#[derive(Clone, Debug, Default)]
pub struct Names {
    text: String,
    ends: Vec<usize>,
}

impl Names {
    pub fn push(&mut self, name: &str) -> u32 {
        self.text.push_str(name);
        self.ends.push(self.text.len());
        self.ends.len() as u32 - 1
    }

    /// For names a little longer than those so far.
    pub fn reserve(&mut self, count: usize) {
        self.text.reserve_exact(count * (self.text.len() / self.len().max(1) + 2));
        self.ends.reserve_exact(count);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, row: u32) -> &str {
        let row = row as usize;
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start..self.ends[row]]
    }
}

/// The edge model: a job's GPU models are a preference. On any other model it holds no GPU and
/// computes `factor` times slower.
#[derive(Clone, Debug)]
pub struct Slowdown {
    pub factor: f64,
    /// By row: the part of the run time spent moving data, which is not slowed.
    pub transfers: Arc<[Time]>,
}

impl Slowdown {
    /// The rest of the edge model.
    pub const EDGE_SETTINGS: &[(&str, &str)] =
        &[("unplaced", "drop"), ("tick_ms", "1"), ("slowdown", "3.6")];

    /// The run time on a GPU model that the job in this row did not ask for.
    pub fn mismatched(&self, row: usize, runtime: Time) -> Time {
        (runtime - self.transfers[row]).scaled(self.factor) + self.transfers[row]
    }

    /// The factor comes from a run's `slowdown` setting.
    pub fn new(transfers: Arc<[Time]>) -> Slowdown {
        Slowdown { factor: 1.0, transfers }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Workload {
    pub jobs: Vec<Job>,
    pub shapes: Vec<Shape>,
    pub names: Arc<Names>,
    /// The first is the empty name, for jobs without a user.
    pub users: Vec<String>,
    /// What those names are, such as "User" or "Type".
    pub user_label: &'static str,
    /// (parent, child), sorted: the child is eligible once the parent has finished.
    pub dependencies: Vec<(JobId, JobId)>,
    /// By row: how long after its submission it becomes eligible. Empty if none is held.
    pub holds: Arc<[Time]>,
    /// By row, as far as the source says.
    pub states: Arc<[Option<JobState>]>,
    /// The rows, in order, of jobs that never ran, and that simulations go without.
    pub left_out: Arc<[u32]>,
    pub data: JobData,
    pub logged: Arc<Logged>,
    /// Its kind's word for a job, and that kind's own columns.
    pub job_noun: &'static str,
    pub own_columns: &'static [JobColumn],
    /// When the log's window opens, if it cuts into a running cluster.
    pub opening: Option<Time>,
    /// When the log was taken, if jobs were still pending or running then.
    pub taken_at: Option<Time>,
    pub coverage: Coverage,
    /// The source does not say when its jobs were submitted.
    pub lacks_waits: bool,
    /// The source lists a queue, without the jobs that had left it.
    pub lacks_ended_jobs: bool,
    /// A job also fits a node whose GPU model it did not ask for, and holds no GPU there.
    pub takes_any_model: bool,
    /// For a workload drawn from another: that one's `shape_counts`. Otherwise empty.
    pub source_counts: Vec<u64>,
    pub clock: Clock,
}

impl Workload {
    pub fn shape(&self, job: JobId) -> &Shape {
        &self.shapes[self[job].shape.index()]
    }

    pub fn name(&self, job: JobId) -> &str {
        self.names.get(self[job].row)
    }

    pub fn find(&self, name: &str) -> Result<JobId> {
        const SUGGESTED_AMONG: usize = 100_000;
        let names = || self.ids().take(SUGGESTED_AMONG).map(|job| self.name(job));
        self.ids()
            .find(|&job| self.name(job) == name.trim())
            .ok_or_else(|| unknown_name("job", name, names()))
    }

    pub fn user(&self, job: JobId) -> &str {
        &self.users[self[job].user as usize]
    }

    /// When it may start, its parents aside.
    pub fn eligible(&self, job: JobId) -> Time {
        self[job].submit + self.holds.get(self[job].row as usize).copied().unwrap_or_default()
    }

    /// Whether waits mean something here.
    pub fn has_waits(&self) -> bool {
        !self.lacks_waits && self.clock.is_time()
    }

    pub fn ids(&self) -> impl Iterator<Item = JobId> + use<> {
        (0..self.jobs.len() as u32).map(JobId)
    }

    pub fn children(&self, parent: JobId) -> impl Iterator<Item = JobId> {
        let first = self.dependencies.partition_point(|edge| edge.0 < parent);
        let edges = self.dependencies[first..].iter();
        edges.take_while(move |edge| edge.0 == parent).map(|edge| edge.1)
    }

    /// How common each shape is: all that a policy may know of the jobs to come.
    pub fn shape_counts(&self) -> Vec<u64> {
        if !self.source_counts.is_empty() {
            return self.source_counts.clone();
        }
        let mut counts = vec![0; self.shapes.len()];
        self.jobs.iter().for_each(|job| counts[job.shape.index()] += 1);
        counts
    }

    /// False for a bare list of requests.
    pub fn has_times(&self) -> bool {
        self.jobs.iter().any(|job| job.runtime > Time::ZERO)
    }

    pub fn uses_gpus(&self) -> bool {
        self.shapes.iter().any(|shape| shape.gpus > 0)
    }
}

impl Index<JobId> for Workload {
    type Output = Job;
    fn index(&self, job: JobId) -> &Job {
        &self.jobs[job.index()]
    }
}
