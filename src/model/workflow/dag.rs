//! Tasks, the files that they pass on, and the edges between them.

use super::{TaskIx, Workflow};
use crate::model::{
    Clock, Error, JobData, JobId, NewJob, Result, Shape, Time, Trace, TraceBuilder,
};
use hashbrown::HashTable;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::Arc;

/// How many tasks of a cycle its message names.
const CYCLE_NAMED: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Task {
    /// Seconds on a VM of speed 1; `gpu_time` is 0 if it cannot use a GPU.
    pub cpu_time: f64,
    pub gpu_time: f64,
    /// Its time on each machine, if the input is a table of them.
    pub times: Vec<f64>,
    /// Positions in `Dag::files`.
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct File {
    pub size: f64,
    /// None for a file that is there from the start.
    pub writer: Option<TaskIx>,
    /// The node groups that hold such a file; empty means all.
    pub holders: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Dag {
    pub tasks: Vec<Task>,
    pub files: Vec<File>,
    /// By task: its neighbours in the order of the input, with the size of the files they share.
    pub parents: Vec<Vec<(TaskIx, f64)>>,
    pub children: Vec<Vec<(TaskIx, f64)>>,
    /// Parents come before their children.
    pub order: Vec<TaskIx>,
    /// Sizes are bytes, and bandwidth is in MB/s. Otherwise neither has a unit.
    pub in_bytes: bool,
}

#[derive(Default)]
pub struct DagBuilder {
    pub dag: Dag,
    /// (parent, child), in any order and with repeats.
    pub edges: Vec<(TaskIx, TaskIx)>,
    /// Each task with a hash of its name. The names stay in `trace`, so that this fits a processor's cache.
    by_name: HashTable<(u32, u32)>,
    trace: TraceBuilder,
}

fn hash_of(name: &str) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}

/// The table goes by both ends of a hash.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl DagBuilder {
    pub fn for_tasks(count: usize) -> DagBuilder {
        let dag = Dag { tasks: Vec::with_capacity(count), ..Dag::default() };
        DagBuilder { dag, by_name: HashTable::with_capacity(count), ..DagBuilder::default() }
    }

    /// `kind` is the task's type, such as the program that it runs.
    pub fn add_task(&mut self, name: &str, kind: &str, task: Task) -> Result<TaskIx> {
        if self.find(name).is_some() {
            return Err(Error::input(format!("two tasks are named {name}")));
        }
        let entry = (self.dag.tasks.len() as u32, hash_of(name));
        self.by_name.insert_unique(widened(entry.1), entry, |entry| widened(entry.1));
        let runtime = Time::from_seconds(task.cpu_time);
        let job = NewJob { name, user: kind, runtime, ..NewJob::default() };
        self.trace.push(job, Shape::cpu_only(1000, 0));
        self.dag.tasks.push(task);
        Ok(self.dag.tasks.len() - 1)
    }

    fn find(&self, name: &str) -> Option<TaskIx> {
        let hash = hash_of(name);
        let is_it = |own: &(u32, u32)| own.1 == hash && self.trace.name(JobId(own.0)) == name;
        self.by_name.find(widened(hash), is_it).map(|own| own.0 as TaskIx)
    }

    /// A file that only `writer` writes.
    pub fn add_output(&mut self, writer: TaskIx, size: f64) -> usize {
        self.dag.tasks[writer].outputs.push(self.dag.files.len());
        self.dag.files.push(File { size, writer: Some(writer), holders: Vec::new() });
        self.dag.files.len() - 1
    }

    /// The task that `task` names as its parent or child.
    pub fn relative(&self, task: &str, relation: &str, name: &str) -> Result<TaskIx> {
        let unknown = || Error::input(format!("task {task} has an unknown {relation}, {name}"));
        self.find(name).ok_or_else(unknown)
    }

    /// Adds an edge between two tasks named in the input.
    pub fn link(&mut self, parent: &str, child: &str) -> Result<(TaskIx, TaskIx)> {
        let edge =
            (self.relative(child, "parent", parent)?, self.relative(parent, "child", child)?);
        self.edges.push(edge);
        Ok(edge)
    }

    /// See `Workflow::blocking`.
    pub fn finish(mut self, clock: Clock, blocking: bool) -> Result<Trace> {
        if self.dag.tasks.is_empty() {
            return Err(Error::input("the workflow has no tasks"));
        }
        self.by_name = HashTable::new();
        self.edges.sort_unstable();
        self.edges.dedup();
        self.connect();
        self.dag.order = self.topological_order()?;
        let id = |task: TaskIx| JobId(task as u32);
        self.trace.dependencies = self.edges.iter().map(|edge| (id(edge.0), id(edge.1))).collect();
        (self.trace.clock, self.trace.lacks_waits, self.trace.user_label) = (clock, true, "Type");
        self.trace.data = JobData::Workflow(Workflow {
            dag: Arc::new(self.dag),
            blocking,
            size_scale: 1.0,
            deadline: None,
            budget: None,
            time_weight: 0.5,
            noise: 0.0,
            seed: 0,
        });
        Ok(self.trace.finish())
    }

    fn connect(&mut self) {
        let Dag { tasks, files, parents, children, .. } = &mut self.dag;
        let mut counts = vec![[0; 2]; tasks.len()];
        for &(parent, child) in &self.edges {
            counts[child][0] += 1;
            counts[parent][1] += 1;
        }
        [*parents, *children] =
            [0, 1].map(|side| counts.iter().map(|count| Vec::with_capacity(count[side])).collect());
        self.edges.iter().for_each(|&(parent, child)| parents[child].push((parent, 0.0)));
        for (child, edges) in parents.iter_mut().enumerate() {
            for file in tasks[child].inputs.iter().map(|&file| &files[file]) {
                if let Ok(edge) = edges.binary_search_by_key(&file.writer, |edge| Some(edge.0)) {
                    edges[edge].1 += file.size;
                }
            }
            edges.iter().for_each(|&(parent, size)| children[parent].push((child, size)));
        }
    }

    fn topological_order(&self) -> Result<Vec<TaskIx>> {
        let Dag { parents, children, .. } = &self.dag;
        let mut missing: Vec<usize> = parents.iter().map(Vec::len).collect();
        let mut order: Vec<TaskIx> = (0..missing.len()).filter(|&t| missing[t] == 0).collect();
        let mut next = 0;
        while let Some(&task) = order.get(next) {
            next += 1;
            for &(child, _) in &children[task] {
                missing[child] -= 1;
                order.extend((missing[child] == 0).then_some(child));
            }
        }
        match missing.iter().position(|&count| count > 0) {
            None => Ok(order),
            Some(stuck) => Err(self.cycle_above(stuck, &missing)),
        }
    }

    /// A task that never became ready has such a parent too, so walking up must come round.
    fn cycle_above(&self, mut task: TaskIx, missing: &[usize]) -> Error {
        let mut walked = IndexSet::<TaskIx, FxBuildHasher>::default();
        while walked.insert(task) {
            let stuck = self.dag.parents[task].iter().find(|parent| missing[parent.0] > 0);
            task = stuck.map_or(task, |parent| parent.0);
        }
        let cycle = &walked[walked.get_index_of(&task).unwrap_or(0)..];
        let mut names: Vec<&str> = [&task]
            .into_iter()
            .chain(cycle.iter().rev())
            .map(|&task| self.trace.name(JobId(task as u32)))
            .collect();
        if names.len() > CYCLE_NAMED {
            names.splice(CYCLE_NAMED - 1..names.len() - 1, ["…"]);
        }
        Error::input(format!("the tasks form a cycle: {}", names.join(" → ")))
    }
}
