//! Critical Path on a Processor (Topcuoglu, Hariri and Wu, 2002).

use super::follow;
use super::list::{List, mean_edges, rounded, upward_ranks};
use super::slots::Draft;
use crate::model::workflow::{TaskIx, Timing};
use crate::parts::Entry;
use std::cmp::Reverse;

pub const ENTRY: Entry = Entry {
    name: "cpop",
    about: "CPoP: the longest chain stays on the VM that is quickest for it, and the rest fits in around it.",
    params: &[],
    shared_params: super::GOALS,
    build: |setup| follow(setup, planner),
};

fn planner(timing: &Timing) -> List {
    let (up, mut down) = (upward_ranks(timing), vec![0.0; timing.tasks()]);
    // By task: the child with the longest way to go.
    let mut heaviest: Vec<Option<(i128, Reverse<TaskIx>)>> = vec![None; timing.tasks()];
    for &task in &timing.dag.order {
        for (parent, transfer) in mean_edges(timing, task) {
            down[task] =
                f64::max(down[task], down[parent] + timing.mean_compute(parent) + transfer);
            heaviest[parent] =
                heaviest[parent].max(Some((rounded(transfer + up[task]), Reverse(task))));
        }
    }
    let entry = Draft::entry_tasks(timing).max_by_key(|&task| (rounded(up[task]), Reverse(task)));
    let path: Vec<TaskIx> =
        std::iter::successors(entry, |&task| heaviest[task].map(|child| child.1.0)).collect();
    let total = |&vm: &usize| rounded(path.iter().map(|&task| timing.compute(task, vm)).sum());
    let quickest = timing.machines().min_by_key(total);
    let mut list = List::new(timing, up.iter().zip(down).map(|(up, down)| up + down));
    path.iter().for_each(|&task| list.pinned[task] = quickest);
    list
}
