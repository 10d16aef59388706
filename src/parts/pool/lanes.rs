//! The queue. Tasks with one request share a lane, which knows the workers that have room for them.
//! So a pass costs nothing for the tasks that cannot start, however many there are.

use crate::model::JobId;
use fixedbitset::FixedBitSet;
use std::collections::VecDeque;

/// Empty lanes stay up to date until there are more lanes than this.
const KEPT: usize = 16;

#[derive(Clone, Default)]
pub struct Lane {
    pub asks: [Option<i64>; 4],
    pub category: usize,
    /// Lower goes first; then the earlier task.
    pub rank: (bool, i64),
    /// In order.
    pub tasks: VecDeque<JobId>,
    /// By the worker's place in the hash order; empty while the lane is not kept up to date.
    pub fitting: FixedBitSet,
    pub fitting_count: usize,
}

impl Lane {
    pub fn mark(&mut self, place: usize, fits: bool) {
        self.fitting_count =
            self.fitting_count + usize::from(fits) - usize::from(self.fitting[place]);
        self.fitting.set(place, fits);
    }
}

#[derive(Clone)]
pub struct Lanes {
    /// Two for each request: its first attempts, then those that outgrew their allocation.
    pub all: Vec<Lane>,
    /// Those that are kept up to date.
    pub active: Vec<usize>,
    pub waiting: usize,
}

impl Lanes {
    /// True if the lane has to be brought up to date.
    pub fn push(&mut self, lane: usize, job: JobId, workers: usize) -> bool {
        let tasks = &mut self.all[lane].tasks;
        let position = if tasks.back() < Some(&job) {
            tasks.len()
        } else {
            tasks.partition_point(|&other| other < job)
        };
        tasks.insert(position, job);
        self.waiting += 1;
        let is_new = self.all[lane].fitting.is_empty();
        if is_new {
            (self.all[lane].fitting, self.all[lane].fitting_count) =
                (FixedBitSet::with_capacity(workers), 0);
            self.active.push(lane);
        }
        is_new
    }

    /// The first task that some worker has room for, with its lane. The others are skipped.
    pub fn next(&self) -> Option<(usize, JobId)> {
        let startable = self.active.iter().filter(|&&lane| self.all[lane].fitting_count > 0);
        let heads = startable
            .filter_map(|&lane| Some((self.all[lane].rank, *self.all[lane].tasks.front()?, lane)));
        heads.min().map(|(_, job, lane)| (lane, job))
    }

    pub fn pop(&mut self, lane: usize) {
        self.all[lane].tasks.pop_front();
        self.waiting -= 1;
        if self.all[lane].tasks.is_empty() && self.active.len() > KEPT {
            self.all[lane].fitting = FixedBitSet::new();
            self.active.retain(|&other| other != lane);
        }
    }
}
