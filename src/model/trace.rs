//! Assembles jobs, in any order, into a sorted workload and the history recorded with it.

use super::workload::Names;
use super::{
    Clock, Cluster, Coverage, Error, Job, JobData, JobId, JobState, Logged, NodeIx, Result, Run,
    Shape, ShapeId, Time, Workload,
};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::sync::Arc;

/// Times past this (September 2001) are Unix times, not offsets from the start of a log.
const UNIX_TIMES_FROM: Time = Time::seconds(1_000_000_000);
/// For formats in which one row can stand for many jobs.
pub const MAX_JOBS: usize = 50_000_000;

/// From this share of a file on, its jobs so far tell how many it has.
pub const TELLING_SHARE: f64 = 0.1;

/// How many more a file has, if those so far fill their table and can tell. Making room for them at
/// once spares the copies of doubling, and its holes in WebAssembly's memory, which never shrinks.
pub fn room_for_rest<T>(table: &Vec<T>, share_read: f64) -> Option<usize> {
    let count = table.len();
    (count == table.capacity() && (TELLING_SHARE..1.0).contains(&share_read))
        .then(|| (count as f64 * (1.0 / share_read - 1.0)) as usize + count / 8)
}

/// Jobs, and what really happened to them if the source says.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub workload: Arc<Workload>,
    pub recorded: Option<Arc<Run>>,
    /// The names of the nodes in `recorded`, if the source has no cluster of its own.
    pub hosts: Vec<String>,
    /// The nodes in `recorded`, once those names have been matched with a cluster's.
    pub recorded_on: Option<Arc<Cluster>>,
}

/// A job as a file or a generator states it.
#[derive(Clone, Copy, Default)]
pub struct NewJob<'a> {
    pub name: &'a str,
    pub user: &'a str,
    pub submit: Time,
    pub runtime: Time,
    /// Raised to the run time if it is less.
    pub estimate: Time,
}

pub struct TraceBuilder {
    jobs: Vec<Job>,
    names: Names,
    shapes: IndexSet<Shape, FxBuildHasher>,
    users: IndexSet<String, FxBuildHasher>,
    /// These two use the ids that `push` returned; `finish` renumbers them.
    pub recorded: Run,
    pub dependencies: Vec<(JobId, JobId)>,
    pub clock: Clock,
    /// These go to the workload as they are.
    pub data: JobData,
    pub logged: Logged,
    pub opening: Option<Time>,
    pub holds: Vec<Time>,
    pub taken_at: Option<Time>,
    pub left_out: Vec<u32>,
    states: Vec<Option<JobState>>,

    pub user_label: &'static str,
    pub lacks_waits: bool,
    hosts: IndexSet<String, FxBuildHasher>,
}

impl Default for TraceBuilder {
    fn default() -> TraceBuilder {
        TraceBuilder {
            jobs: Vec::new(),
            names: Names::default(),
            shapes: IndexSet::default(),
            users: IndexSet::from_iter([String::with_capacity(1)]),
            recorded: Run::default(),
            dependencies: Vec::new(),
            clock: Clock::Elapsed,
            data: JobData::Plain,
            logged: Logged::default(),
            opening: None,
            holds: Vec::new(),
            taken_at: None,
            left_out: Vec::new(),
            states: Vec::new(),

            user_label: "User",
            lacks_waits: false,
            hosts: IndexSet::default(),
        }
    }
}

impl TraceBuilder {
    pub fn push(&mut self, job: NewJob, shape: Shape) -> JobId {
        let shape = self.shape(shape);
        self.push_shaped(job, shape)
    }

    pub fn shape(&mut self, shape: Shape) -> ShapeId {
        ShapeId(self.shapes.insert_full(shape).0 as u32)
    }

    /// For a source that knows which of its jobs have the same shape.
    pub fn push_shaped(&mut self, job: NewJob, shape: ShapeId) -> JobId {
        let user = super::intern(&mut self.users, job.user);
        let row = self.names.push(job.name);
        self.jobs.push(Job {
            submit: job.submit,
            runtime: job.runtime,
            estimate: job.estimate.max(job.runtime),
            shape,
            user: user as u32,
            row,
        });
        JobId(row)
    }

    pub fn reserve_for_rest(&mut self, share_read: f64) {
        let count = self.jobs.len();
        let Some(more) = room_for_rest(&self.jobs, share_read) else { return };
        self.jobs.reserve_exact(more);
        self.names.reserve(more);
        let recorded = &mut self.recorded.attempts;
        recorded.reserve_exact((more as f64 * recorded.len() as f64 / count as f64) as usize);
    }

    /// For so many jobs, each with one recorded attempt, and so many parts in all.
    pub fn reserve(&mut self, count: usize, parts: usize) {
        self.jobs.reserve_exact(count);
        self.holds.reserve_exact(count);
        self.recorded.attempts.reserve_exact(count);
        self.recorded.allocations.reserve_exact(parts);
    }

    /// Gives a job another run time, estimate and shape.
    pub fn revise(&mut self, id: JobId, job: NewJob, shape: Shape) {
        let shape = self.shape(shape);
        let old = &mut self.jobs[id.index()];
        *old = Job { runtime: job.runtime, estimate: job.estimate.max(job.runtime), shape, ..*old };
    }

    /// Makes a job run this much longer.
    pub fn lengthen(&mut self, id: JobId, by: Time) {
        let job = &mut self.jobs[id.index()];
        job.runtime += by;
        job.estimate = job.estimate.max(job.runtime);
    }

    pub fn hold_until(&mut self, id: JobId, eligible: Time) {
        self.holds.resize(self.jobs.len(), Time::ZERO);
        self.holds[id.index()] = (eligible - self.jobs[id.index()].submit).max(Time::ZERO);
    }

    /// How the job stands at the end of the source. Simulations let it end the same way.
    pub fn set_state(&mut self, id: JobId, state: Option<JobState>) {
        self.states.resize(self.jobs.len(), None);
        self.states[id.index()] = state;
    }

    pub fn state_of(&self, id: JobId) -> Option<JobState> {
        self.states.get(id.index()).copied().flatten()
    }

    pub fn name(&self, id: JobId) -> &str {
        self.names.get(id.0)
    }

    /// Of the job that was pushed last.
    pub fn last_name(&self) -> Option<&str> {
        self.jobs.last().map(|job| self.names.get(job.row))
    }

    pub fn host_name(&self, host: NodeIx) -> Option<String> {
        self.hosts.get_index(host).cloned()
    }

    /// Gives these shapes the first ids, in this order.
    pub fn declare_shapes(&mut self, shapes: &[Shape]) {
        self.shapes.extend(shapes.iter().cloned());
    }

    /// The node that a recorded allocation refers to by this name.
    pub fn host(&mut self, name: &str) -> NodeIx {
        super::intern(&mut self.hosts, name)
    }

    pub fn check_room(&self) -> Result<()> {
        if self.jobs.len() < MAX_JOBS {
            Ok(())
        } else {
            Err(Error::input("a trace may hold fifty million jobs at most"))
        }
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// If the source counts Unix time, makes the first submission time zero of a dated clock.
    pub fn rebase_unix_times(&mut self) {
        let origin = self.jobs.iter().map(|job| job.submit).min().unwrap_or_default();
        if origin < UNIX_TIMES_FROM {
            return;
        }
        self.jobs.iter_mut().for_each(|job| job.submit = job.submit - origin);
        self.recorded.shift(Time::ZERO - origin);
        self.taken_at = self.taken_at.map(|time| time - origin);
        self.clock = Clock::Dated(origin);
    }

    /// Orders the jobs submitted at one instant by a key of their names. Nothing may be added afterwards.
    pub fn break_ties<K: Ord>(&mut self, key: impl Fn(&str) -> K) {
        let name = |job: &Job| key(self.names.get(job.row));
        self.jobs.sort_by(|a, b| a.submit.cmp(&b.submit).then_with(|| name(a).cmp(&name(b))));
        self.renumber();
    }

    pub fn finish(mut self) -> Trace {
        let hosts = std::mem::take(&mut self.hosts).into_iter().collect();
        let (workload, recorded) = self.into_parts();
        Trace {
            workload: Arc::new(workload),
            recorded: recorded.map(Arc::new),
            hosts,
            recorded_on: None,
        }
    }

    pub fn into_parts(mut self) -> (Workload, Option<Run>) {
        if !self.jobs.is_sorted_by_key(|job| job.submit) {
            self.jobs.sort_by_key(|job| job.submit);
            self.renumber();
        }
        self.dependencies.sort_unstable();
        self.dependencies.dedup();
        self.jobs.shrink_to_fit();
        self.recorded.attempts.shrink_to_fit();
        let workload = Workload {
            jobs: self.jobs,
            shapes: self.shapes.into_iter().collect(),
            names: Arc::new(self.names),
            users: self.users.into_iter().collect(),
            dependencies: self.dependencies,
            takes_any_model: matches!(self.data, JobData::Edge(_)),
            data: self.data,
            logged: Arc::new(self.logged),
            job_noun: "job",
            own_columns: &[],
            opening: self.opening,
            coverage: Coverage::default(),
            holds: self.holds.into(),
            states: self.states.into(),
            taken_at: self.taken_at,
            left_out: self.left_out.into(),

            user_label: self.user_label,
            lacks_waits: self.lacks_waits,
            lacks_ended_jobs: false,
            source_counts: Vec::new(),
            clock: self.clock,
        };
        let has_history = !self.recorded.attempts.is_empty() || !self.recorded.lives().is_empty();
        (workload, has_history.then_some(self.recorded))
    }

    fn renumber(&mut self) {
        let mut id_of_row = vec![JobId(0); self.jobs.len()];
        for (position, job) in self.jobs.iter().enumerate() {
            id_of_row[job.row as usize] = JobId(position as u32);
        }
        let attempts = self.recorded.attempts.iter_mut().map(|attempt| &mut attempt.job);
        let unstarted = self.recorded.unstarted.iter_mut().map(|left| &mut left.job);
        let edges = self.dependencies.iter_mut().flat_map(|(parent, child)| [parent, child]);
        attempts.chain(unstarted).chain(edges).for_each(|id| *id = id_of_row[id.index()]);
    }
}
