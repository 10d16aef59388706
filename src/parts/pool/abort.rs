//! Fast abort: a task that takes much longer than the others of its category is started again.

use super::manager::Manager;
use crate::kernel::State;
use crate::model::pool::{Departure, Rules};
use crate::model::{JobId, Time};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// A category's mean counts once it has this many finished tasks.
const LEAST_FINISHED: u32 = 10;

/// `3`, or `sim:3,fit:2`; an empty name stands for every category.
pub fn multipliers(text: &str) -> Option<Vec<(&str, f64)>> {
    let items = text.split(',').map(str::trim).filter(|item| !item.is_empty());
    let pairs = items.map(|item| item.rsplit_once(':').unwrap_or(("", item)));
    pairs
        .map(|(name, times)| {
            Some((
                name.trim(),
                times.trim().parse().ok().filter(|times| (1.0..1e6).contains(times))?,
            ))
        })
        .collect()
}

#[derive(Clone, Default)]
struct Category {
    multiplier: Option<f64>,
    finished: u32,
    seconds: f64,
    /// By the task's earlier aborts: the running attempts, oldest first.
    running: Vec<BTreeSet<(Time, usize)>>,
}

#[derive(Clone, Default)]
pub struct Watch {
    /// Empty if no category has a multiplier.
    categories: Vec<Category>,
    aborts: FxHashMap<JobId, usize>,
}

impl Watch {
    pub fn new<'a>(setting: &str, names: impl Iterator<Item = &'a str>) -> Watch {
        let given = multipliers(setting).unwrap_or_default();
        let multiplier = |name: &str| {
            given.iter().rfind(|given| ["", name].contains(&given.0)).map(|given| given.1)
        };
        let categories = names
            .filter(|_| !given.is_empty())
            .map(|name| Category { multiplier: multiplier(name), ..Category::default() });
        Watch { categories: categories.collect(), aborts: FxHashMap::default() }
    }

    fn running(&mut self, category: usize, job: JobId) -> Option<&mut BTreeSet<(Time, usize)>> {
        let running = &mut self.categories.get_mut(category)?.running;
        let aborts = self.aborts.get(&job).copied().unwrap_or(0);
        running.resize(running.len().max(aborts + 1), BTreeSet::new());
        Some(&mut running[aborts])
    }

    pub fn started(&mut self, category: usize, attempt: usize, (job, start): (JobId, Time)) {
        self.running(category, job).map(|running| running.insert((start, attempt)));
    }

    pub fn ended(&mut self, category: usize, attempt: usize, (job, start): (JobId, Time)) {
        self.running(category, job).map(|running| running.remove(&(start, attempt)));
    }

    pub fn finished(&mut self, category: usize, seconds: f64) {
        if let Some(category) = self.categories.get_mut(category) {
            (category.finished, category.seconds) =
                (category.finished + 1, category.seconds + seconds);
        }
    }

    /// The attempt that becomes too old first, and when.
    pub fn next(&self) -> Option<(Time, usize)> {
        let watched = self
            .categories
            .iter()
            .filter(|category| category.finished >= LEAST_FINISHED && category.seconds > 0.0);
        let due = watched.flat_map(|category| {
            category.running.iter().enumerate().filter_map(move |(aborts, running)| {
                let (&(start, attempt), mean) =
                    (running.first()?, category.seconds / f64::from(category.finished));
                Some((
                    start
                        + Time::from_seconds((category.multiplier? + aborts as f64) * mean)
                            .max(Time(1)),
                    attempt,
                ))
            })
        });
        due.min()
    }
}

impl Manager {
    /// Version 7.1 removes the worker. Later ones restart only the task, and allow it one mean more
    /// each time; they remove a worker on which two tasks in a row meet their first abort.
    pub(super) fn abort_slow_tasks(&mut self, state: &mut State) {
        while let Some((_, attempt)) = self.watch.next().filter(|next| next.0 <= state.now()) {
            let (job, node) = (state.started(attempt).0, state.allocations(attempt)[0].node());
            self.evict(attempt, state);
            let mut is_removed = self.rules == Rules::WorkQueue7_1;
            if !is_removed {
                let aborts = self.watch.aborts.entry(job).or_insert(0);
                *aborts += 1;
                is_removed = *aborts == 1 && std::mem::replace(&mut self.slots[node].suspect, true);
            }
            if is_removed {
                self.disconnect(node, Departure::Aborted, state);
            }
        }
    }
}
