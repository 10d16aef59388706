//! Assembles jobs, in any order, into a sorted workload and the history recorded with it.

use super::workload::Names;
use super::{Clock, Job, JobId, Run, Shape, ShapeId, Time, Workload};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::rc::Rc;

/// Jobs, and what really happened to them if the source says.
#[derive(Clone, Debug)]
pub struct Trace {
    pub workload: Rc<Workload>,
    pub recorded: Option<Rc<Run>>,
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
}

impl Default for TraceBuilder {
    fn default() -> TraceBuilder {
        TraceBuilder {
            jobs: Vec::new(),
            names: Names::default(),
            shapes: IndexSet::default(),
            users: IndexSet::from_iter([String::new()]),
            recorded: Run::default(),
            dependencies: Vec::new(),
            clock: Clock::Elapsed,
        }
    }
}

impl TraceBuilder {
    pub fn push(&mut self, job: NewJob, shape: Shape) -> JobId {
        let known_user = self.users.get_index_of(job.user);
        let user = known_user.unwrap_or_else(|| self.users.insert_full(job.user.to_owned()).0);
        let row = self.names.push(job.name);
        self.jobs.push(Job {
            submit: job.submit,
            runtime: job.runtime,
            estimate: job.estimate.max(job.runtime),
            shape: ShapeId(self.shapes.insert_full(shape).0 as u32),
            user: user as u32,
            row,
        });
        JobId(row)
    }

    /// Gives these shapes the first ids, in this order.
    pub fn declare_shapes(&mut self, shapes: &[Shape]) {
        self.shapes.extend(shapes.iter().cloned());
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Makes the first submission time zero of a dated clock, for sources that count Unix time.
    pub fn rebase_unix_times(&mut self) {
        let origin = self.jobs.iter().map(|job| job.submit).min().unwrap_or_default();
        self.jobs.iter_mut().for_each(|job| job.submit = job.submit - origin);
        self.recorded.shift(Time::ZERO - origin);
        self.clock = Clock::Dated(origin);
    }

    pub fn finish(self) -> Trace {
        let (workload, recorded) = self.into_parts();
        Trace { workload: Rc::new(workload), recorded: recorded.map(Rc::new) }
    }

    pub fn into_parts(mut self) -> (Workload, Option<Run>) {
        if !self.jobs.is_sorted_by_key(|job| job.submit) {
            self.jobs.sort_by_key(|job| job.submit);
            self.renumber();
        }
        self.dependencies.sort_unstable();
        self.dependencies.dedup();
        self.jobs.shrink_to_fit();
        let workload = Workload {
            jobs: self.jobs,
            shapes: self.shapes.into_iter().collect(),
            names: Rc::new(self.names),
            users: self.users.into_iter().collect(),
            dependencies: self.dependencies,
            slowdown: None,
            clock: self.clock,
        };
        (workload, (!self.recorded.attempts.is_empty()).then_some(self.recorded))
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
