//! The contract between the kernel and a scheduler.

use super::State;
use crate::model::{Annex, Cause, JobId, Progress, Settings, Standing, Time};
use dyn_clone::DynClone;

/// Why the policy is asked to schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// Everything at this instant has happened. The only trigger under `Ties::Instant`.
    Instant,
    Arrival(JobId),
    Completion,
    /// The last call of an instant whose events each had a pass of their own.
    Close,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Done,
    /// The budget ran out. The kernel calls again, with the same trigger, before anything else.
    Paused,
}

/// A scheduler. It acts through `State::start`, `preempt`, `reject` and `wake_at`, which take effect at once.
/// It must be cloneable, so that a simulation can be checkpointed.
pub trait Policy: DynClone {
    /// When it wants its first pass, if it has things to do before any job arrives.
    fn begins_at(&self) -> Option<Time> {
        None
    }

    /// A job became eligible, or came back after an eviction.
    fn arrived(&mut self, job: JobId, state: &State);

    /// An attempt ended, and what it held is free.
    fn released(&mut self, attempt: usize, state: &State);

    /// An attempt was started by someone else, before the policy took over.
    fn adopted(&mut self, _attempt: usize, _state: &State) {}

    /// A node came or went.
    fn capacity_changed(&mut self, _state: &State) {}

    fn schedule(&mut self, trigger: Trigger, state: &mut State) -> Pass;

    /// Whether jobs that no node could ever hold reach it; otherwise the kernel rejects them.
    fn sees_impossible_jobs(&self) -> bool {
        false
    }

    /// Asked of a queued job at the end of an instant, in a replay and once a run is over.
    fn why_waiting(&self, job: JobId, state: &State) -> Cause;

    /// Asked likewise.
    fn standing(&self, _job: JobId, _state: &State) -> Standing {
        Standing::default()
    }

    /// For a policy whose own work takes longer than the jobs' events.
    fn progress(&self) -> Option<Progress> {
        None
    }

    /// Ends a search early, with the best so far. Gives the settings that would have led to the same.
    fn take_best(&mut self) -> Option<Settings> {
        None
    }

    /// What it adds to the run, once that is over.
    fn conclude(&mut self, _state: &State) -> Annex {
        Annex::default()
    }
}

dyn_clone::clone_trait_object!(Policy);
