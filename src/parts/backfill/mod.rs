//! First come, first served, and the textbook ways of backfilling.
//! The code here counts processors in a pool; `nodes` has the counterparts for real nodes.

mod backlog;
mod conservative;
mod ends;
mod profile;
mod queue;

pub use backlog::{Backlog, Place};
pub use conservative::{Conservative, Plan};
pub use ends::Ends;
pub use profile::Profile;
pub use queue::Backfill;

use crate::kernel::State;
use crate::model::{Allocation, JobId, Param, ParamKind, Time, Via};

pub const TIES: Param = Param {
    key: "ties",
    label: "Simultaneous events",
    help: "One scheduling pass for all events at an instant, or one after each event as pyss does.",
    kind: ParamKind::Choice(&["instant", "per-event"]),
    default: "instant",
};

/// A queued job, with the two numbers that a pass reads, so that passes stay in the cache.
#[derive(Clone, Copy)]
pub struct Waiting {
    pub job: JobId,
    /// Its place in the order of arrival, for a policy with several backlogs.
    pub turn: u32,
    pub cpu_milli: i64,
    pub estimate: Time,
}

impl Waiting {
    fn new(job: JobId, state: &State) -> Waiting {
        // A job of no length still has to find its processors free.
        let estimate = state.estimate(job).max(Time(1));
        Waiting { job, turn: 0, cpu_milli: state.demand_of(job).cpu_milli, estimate }
    }

    fn start(self, state: &mut State, via: Via) -> usize {
        state.start(self.job, &[Allocation::new(0, self.cpu_milli, 0)], via)
    }
}

fn free_cpu_milli(state: &State) -> i64 {
    state.nodes()[0].free_cpu_milli
}
