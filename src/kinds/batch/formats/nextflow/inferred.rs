//! The dependencies that a Nextflow trace suggests. It names none.
//!
//! Nextflow numbers a task when its inputs are there, so a task was ready no later than any with a
//! higher number was submitted. Only tasks that had ended by then can be its parents.

use crate::model::{JobId, Time};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

/// A task has at most so many parents, unless its process gathers from a larger one.
const MOST_PARENTS: usize = 16;

pub struct Task {
    pub job: JobId,
    pub number: u64,
    /// With the workflows that it is in.
    pub process: String,
    /// What stands in brackets after the process, usually a sample's name.
    pub tag: String,
    pub submit: Time,
    pub end: Time,
    pub failed: bool,
}

/// Positions among the tasks, in the order they ended.
#[derive(Default)]
struct Ended(SmallVec<[usize; 2]>);

impl Ended {
    /// Of the last `most` that had ended by then, those numbered before the child; the latest first.
    fn before(&self, tasks: &[Task], child: usize, ready: Time, most: usize) -> Vec<usize> {
        let count = self.0.partition_point(|&task| tasks[task].end <= ready);
        self.0[..count].iter().rev().take(most).copied().filter(|&task| task < child).collect()
    }
}

/// As (parent, child). A task waits for its own failed try; or else for the tasks of other processes
/// with its tag; or else for those of the process that ended last before its own process began.
pub fn dependencies(mut tasks: Vec<Task>) -> Vec<(JobId, JobId)> {
    tasks.sort_by_key(|task| (task.number, task.submit));
    let mut ready: Vec<Time> = tasks.iter().map(|task| task.submit).collect();
    for task in (1..ready.len()).rev() {
        ready[task - 1] = ready[task - 1].min(ready[task]);
    }
    let mut all = Ended((0..tasks.len()).collect());
    all.0.sort_by_key(|&task| tasks[task].end);
    let [mut by_tag, mut by_process] =
        [(); 2].map(|()| IndexMap::<&str, Ended, FxBuildHasher>::default());
    // By task: its position in `by_tag`, which may be as long as the trace.
    let mut tags = vec![0; tasks.len()];
    for &task in &all.0 {
        let entry = by_tag.entry(&tasks[task].tag);
        tags[task] = entry.index();
        entry.or_default().0.push(task);
        by_process.entry(&tasks[task].process).or_default().0.push(task);
    }
    let (mut feeders, mut edges) = (FxHashMap::<&str, Option<&str>>::default(), Vec::new());
    for (child, task) in tasks.iter().enumerate() {
        let before = |ended: &Ended, most| ended.before(&tasks, child, ready[child], most);
        let feeder = *feeders.entry(&task.process).or_insert_with(|| {
            before(&all, MOST_PARENTS).first().map(|&last| tasks[last].process.as_str())
        });
        let (own, mut parents): (Vec<usize>, Vec<usize>) =
            before(&by_tag[tags[child]], MOST_PARENTS)
                .into_iter()
                .partition(|&other| tasks[other].process == task.process);
        if let Some(&tried) = own.first().filter(|&&other| tasks[other].failed) {
            parents = vec![tried];
        } else if parents.is_empty() || task.tag.is_empty() {
            parents = feeder.map_or(Vec::new(), |feeder| {
                let share = by_process[feeder].0.len().div_ceil(by_process[&*task.process].0.len());
                before(&by_process[feeder], share.max(MOST_PARENTS))
            });
        }
        edges.extend(parents.into_iter().map(|parent| (tasks[parent].job, task.job)));
    }
    edges
}
