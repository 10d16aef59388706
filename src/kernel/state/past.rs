//! Saving a state without its history, and going on from it with the history of the finished run.

use super::{State, Status};
use crate::model::{Allocation, Attempt, JobId, Outcome, Run, Time};
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// The attempts that began before a replay did.
#[derive(Clone, Default)]
pub struct Past {
    run: Arc<Run>,
    pub count: usize,
    /// Those that are still running.
    pub open: FxHashSet<usize>,
}

pub struct Saved {
    pub attempts: usize,
    pub dropped: usize,
    /// A generous guess at what the checkpoint takes, the policy's caches included.
    pub bytes: usize,
    open: FxHashSet<usize>,
    waiting: Vec<(JobId, Status, Time)>,
}

pub struct Tables(Run, Vec<Status>, Vec<Time>);

impl State {
    pub(super) fn attempt(&self, attempt: usize) -> &Attempt {
        attempt
            .checked_sub(self.past.count)
            .map_or_else(|| &self.past.run.attempts[attempt], |own| &self.run.attempts[own])
    }

    pub fn allocations(&self, attempt: usize) -> &[Allocation] {
        self.past.allocations(&self.run, attempt)
    }

    pub fn outcome(&self, attempt: usize) -> Outcome {
        if attempt < self.past.count && self.past.open.contains(&attempt) {
            Outcome::Open
        } else {
            self.attempt(attempt).outcome
        }
    }

    /// `ending` are attempts whose end is on the agenda.
    pub fn save(&mut self, submitted: usize, ending: impl Iterator<Item = usize>) -> Saved {
        self.first_waiting += self.status[self.first_waiting..submitted]
            .iter()
            .take_while(|status| **status == Status::Decided)
            .count();
        let waiting =
            (self.first_waiting..submitted).filter(|&job| self.status[job] != Status::Decided);
        let waiting: Vec<_> =
            waiting.map(|job| (JobId(job as u32), self.status[job], self.queued_at[job])).collect();
        let ends = self.events.ends();
        let open: FxHashSet<usize> =
            ends.chain(ending).filter(|&attempt| self.outcome(attempt) == Outcome::Open).collect();
        let by_node = self.cluster.nodes.len() * (200 + 16 * self.demands.len());
        let bytes =
            1 + by_node + 100 * (waiting.len() + open.len()) + 4 * self.unfinished_parents.len();
        Saved {
            attempts: self.run.attempts.len(),
            dropped: self.run.unstarted.len(),
            bytes,
            open,
            waiting,
        }
    }

    pub fn take_tables(&mut self) -> Tables {
        Tables(
            std::mem::take(&mut self.run),
            std::mem::take(&mut self.status),
            std::mem::take(&mut self.queued_at),
        )
    }

    pub fn put_tables(&mut self, tables: Tables) {
        Tables(self.run, self.status, self.queued_at) = tables;
    }

    pub fn restore(&mut self, saved: &Saved, submitted: usize, run: Arc<Run>) {
        self.status = vec![Status::Decided; submitted];
        self.status.resize(self.workload.jobs.len(), Status::Unsubmitted);
        self.queued_at = vec![Time::ZERO; self.workload.jobs.len()];
        saved.waiting.iter().for_each(|&(job, status, since)| {
            (self.status[job.index()], self.queued_at[job.index()]) = (status, since)
        });
        self.past = Past { run, count: saved.attempts, open: saved.open.clone() };
    }
}

impl Past {
    /// `own` is what has happened since.
    pub fn allocations<'a>(&'a self, own: &'a Run, attempt: usize) -> &'a [Allocation] {
        attempt
            .checked_sub(self.count)
            .map_or_else(|| self.run.allocations_of(attempt), |attempt| own.allocations_of(attempt))
    }
}
