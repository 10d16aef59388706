//! When the jobs that run on a pool are expected to end, and what that promises the head of the queue.

use super::free_cpu_milli;
use crate::kernel::State;
use crate::model::Time;

/// (estimated end, attempt, millicores), sorted.
#[derive(Clone, Default)]
pub struct Ends(Vec<(Time, usize, i64)>);

pub struct Reservation {
    /// Until the shadow time, when the head will fit.
    pub time_left: Time,
    /// What will be free then beyond the head's need.
    extra_cpu_milli: i64,
}

fn expected_end(attempt: usize, state: &State) -> Time {
    let (job, start) = state.started(attempt);
    start + state.estimate(job).max(Time(1))
}

impl Ends {
    pub fn add(&mut self, attempt: usize, state: &State) {
        let (end, job) = (expected_end(attempt, state), state.started(attempt).0);
        let position = self.0.partition_point(|other| other.0 <= end);
        self.0.insert(position, (end, attempt, state.demand_of(job).cpu_milli));
    }

    pub fn remove(&mut self, attempt: usize, state: &State) {
        let end = expected_end(attempt, state);
        let first = self.0.partition_point(|entry| entry.0 < end);
        if let Some(later) = self.0[first..].iter().position(|entry| entry.1 == attempt) {
            self.0.remove(first + later);
        }
    }

    /// For a head that needs so many millicores.
    pub fn reserve(&self, needed: i64, state: &State) -> Reservation {
        let (mut free, mut shadow) = (free_cpu_milli(state), state.now());
        for &(end, _, cpu_milli) in &self.0 {
            if free >= needed && end > shadow {
                break;
            }
            (free, shadow) = (free + cpu_milli, end);
        }
        Reservation { time_left: shadow - state.now(), extra_cpu_milli: free - needed }
    }
}

impl Reservation {
    /// Without short cuts, which the processor would mostly guess wrong.
    pub fn allows(&self, cpu_milli: i64, estimate: Time) -> bool {
        (estimate <= self.time_left) | (cpu_milli <= self.extra_cpu_milli)
    }

    /// Counts a job that starts now, if it allows that.
    pub fn take(&mut self, cpu_milli: i64, estimate: Time) -> bool {
        let is_allowed = self.allows(cpu_milli, estimate);
        if is_allowed && estimate > self.time_left {
            self.extra_cpu_milli -= cpu_milli;
        }
        is_allowed
    }
}
