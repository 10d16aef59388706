//! Attempts that do not run from a job's beginning to its end, and waits that begin again.

use super::State;
use crate::model::{Allocation, JobId, Outcome, Time, Via};

impl State {
    /// Starts a queued job, which is evicted after so long.
    pub fn start_to_lose(
        &mut self,
        job: JobId,
        allocations: &[Allocation],
        via: Via,
        length: Time,
    ) -> usize {
        let attempt = self.begin(job, allocations, via, length);
        self.doomed.insert(attempt, Outcome::Evicted);
        attempt
    }

    /// Ends a running attempt now. Its job arrives again, and its next attempt does only what is
    /// left. `Policy::released` is not called.
    pub fn suspend(&mut self, attempt: usize) {
        let (job, start) = self.started(attempt);
        let whole = self.cluster.time_on(self.allocations(attempt), self.workload[job].runtime);
        let done = (self.progress_of(job) + (self.now - start)).min(whole);
        self.progress.insert(job, done);
        self.release(attempt, Outcome::Suspended);
    }

    /// Changes what a suspended job keeps of its nodes, though it has no attempt there.
    pub(crate) fn keep_instead(&mut self, old: &[Allocation], new: &[Allocation]) {
        old.iter().for_each(|part| self.ledger.give_back(part));
        new.iter().for_each(|part| _ = self.ledger.take(part));
    }

    pub(super) fn progress_of(&self, job: JobId) -> Time {
        if self.progress.is_empty() {
            Time::ZERO
        } else {
            self.progress.get(&job).copied().unwrap_or_default()
        }
    }

    /// A queued job was not eligible until then, by a rule of the policy's own.
    pub fn count_wait_from(&mut self, job: JobId, time: Time) {
        self.queued_at[job.index()] = self.queued_at[job.index()].max(time.min(self.now));
    }
}
