//! List scheduling: the ready task of highest priority goes where it finishes first.

use super::Planner;
use super::slots::{Draft, earliest};
use crate::model::workflow::{Plan, TaskIx, Timing};
use crate::model::{NodeIx, Progress};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone)]
pub struct List {
    draft: Draft,
    /// By task, in billionths: rounded so that equal priorities are equal. Ties go to the earlier task.
    priorities: Vec<i128>,
    /// By task: the only VM that it may use.
    pub pinned: Vec<Option<NodeIx>>,
    ready: BinaryHeap<(i128, Reverse<TaskIx>)>,
}

pub fn rounded(priority: f64) -> i128 {
    (priority * 1e9).round() as i128
}

impl List {
    pub fn new(timing: &Timing, priorities: impl Iterator<Item = f64>) -> List {
        let priorities: Vec<i128> = priorities.map(rounded).collect();
        let ready =
            Draft::entry_tasks(timing).map(|task| (priorities[task], Reverse(task))).collect();
        List { draft: Draft::new(timing), pinned: vec![None; timing.tasks()], priorities, ready }
    }

    pub fn next_task(&self) -> Option<TaskIx> {
        self.ready.peek().map(|next| next.1.0)
    }

    pub fn draft(&self) -> &Draft {
        &self.draft
    }
}

impl Planner for List {
    fn step(&mut self, timing: &Timing, work: &mut usize) -> Option<Plan> {
        let Some((_, Reverse(task))) = self.ready.pop() else {
            return Some(self.draft.to_plan(timing));
        };
        let vms = self.pinned[task].map_or(timing.machines(), |vm| vm..vm + 1);
        let slot = earliest(
            vms.map(|vm| self.draft.inserted(vm, self.draft.needs(task, vm, timing), work)),
        )?;
        self.draft.commit(task, slot, timing, |child| {
            self.ready.push((self.priorities[child], Reverse(child)))
        });
        None
    }

    fn progress(&self) -> Progress {
        self.draft.done().into()
    }
}

/// By task: its parents, each with the mean time that their data takes.
pub fn mean_edges(timing: &Timing, task: TaskIx) -> Vec<(TaskIx, f64)> {
    let dag = &timing.dag;
    let whole = |size| if timing.blocking { 0.0 } else { timing.mean_transfer(size) };
    let mut edges: Vec<_> =
        dag.parents[task].iter().map(|&(parent, size)| (parent, whole(size))).collect();
    // The Wf-GPU model rounds each file by itself.
    for file in timing.files(&dag.tasks[task].inputs) {
        if let Ok(edge) = edges.binary_search_by_key(&file.writer, |edge| Some(edge.0)) {
            edges[edge].1 += timing.mean_transfer(file.size);
        }
    }
    edges
}

/// By task: the longest way from its start to the end of the workflow, at mean times.
pub fn upward_ranks(timing: &Timing) -> Vec<f64> {
    let mut ranks = vec![0.0; timing.tasks()];
    for &task in timing.dag.order.iter().rev() {
        ranks[task] += timing.mean_compute(task);
        for (parent, transfer) in mean_edges(timing, task) {
            ranks[parent] = f64::max(ranks[parent], transfer + ranks[task]);
        }
    }
    ranks
}
