//! The rules that a policy can break. Each ends the run with an error that names it.

use super::{Policy, State};
use crate::model::{Cause, Error, JobId};

/// Of the jobs that are left waiting: looking at one may take a pass over all nodes and the queue.
const LEFTOVERS_ASKED: usize = 100;

#[derive(Clone, Copy)]
pub enum Breach {
    OverCommit,
    NotQueued,
    NeverStarted,
}

impl Breach {
    pub fn by(self, job: &str) -> Error {
        let (name, what) = match self {
            Breach::OverCommit => ("over-commit", "was given resources that are not free"),
            Breach::NotQueued => {
                ("not-queued", "was started or dropped twice, or before it arrived")
            }
            Breach::NeverStarted => {
                ("never-started", "was left waiting with room for it and nothing to wait for")
            }
        };
        Error::input(format!("the policy broke a rule ({name}): job {job} {what}"))
    }
}

/// Once nothing more can happen: a job with room, for whose wait the policy has no lasting reason.
pub fn forgotten_job(state: &State, policy: &dyn Policy) -> Option<JobId> {
    let waiting = state.workload().ids().filter(|&job| state.is_queued(job));
    waiting.take(LEFTOVERS_ASKED).find(|&job| {
        state.has_room_for(job)
            && match policy.why_waiting(job, state) {
                Cause::Ahead(_, other)
                | Cause::Reservation(other, _)
                | Cause::PlannedAfter(other) => other == job || state.is_decided(other),
                Cause::NoRoom | Cause::NextPass | Cause::Declined | Cause::Transfer(_) => true,
                Cause::Booked(time) => time <= state.now(),
                _ => false,
            }
    })
}
