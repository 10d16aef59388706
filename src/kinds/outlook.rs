//! What a kind of scheduling must offer for a forecast: how things stand at one moment, and any
//! number of futures that could follow. The engine simulates those, and counts.

use super::Simulable;
use crate::model::{Cause, JobId, Note, Span, Standing, Time};

/// What a forecast is asked for.
pub struct Asked<'a> {
    /// `None`: the end of the log.
    pub at: Option<Time>,
    /// A job that has not been submitted, in the scheduler's own words; empty for none.
    pub submit: &'a str,
}

/// A job of the log that is waiting at that moment.
pub struct Waiting {
    pub job: JobId,
    /// Something keeps it out of the queue for a time that cannot be foreseen.
    pub is_held: bool,
    /// When the scheduler itself expects it to start.
    pub promised: Option<Time>,
    /// Where the log goes on: when it did start. No future may depend on this.
    pub started: Option<Time>,
}

/// One way to submit the new job. The first is as it was asked for.
pub struct Variant {
    /// The options that differ, and what must be true of the job for that to work.
    pub change: String,
    pub condition: String,
    pub request: String,
}

/// What holds a job.
#[derive(Clone, Default, PartialEq)]
pub struct Hold {
    /// In the scheduler's own word.
    pub reason: String,
    /// As in "it will wait for free nodes".
    pub waits_for: String,
    /// The scheduler names a rule that the model does not see.
    pub is_unmodelled: bool,
}

pub struct Future {
    pub input: Simulable,
    /// By position among the waiting: its row in `input`, unless it is held.
    pub rows: Vec<Option<u32>>,
    /// The new job's row, and how much of its run time its limit cuts off.
    pub new: Option<(u32, Time)>,
    /// When arrivals stop only because no more were drawn.
    pub horizon: Time,
}

pub trait Outlook: Send + Sync {
    fn now(&self) -> Time;

    fn running(&self) -> usize;

    fn waiting(&self) -> &[Waiting];

    /// Empty unless a new job was asked for.
    fn variants(&self) -> &[Variant];

    /// What the futures rest on.
    fn notes(&self) -> Vec<Note>;

    /// The same seed gives the same luck to every variant. A future that is to be `shown` also has
    /// the jobs that ran in that stretch, and no arrivals after it.
    fn draw(&self, seed: u64, variant: usize, shown: Option<Span>) -> Future;

    /// Of the waiting job at a position, or of the new one. `seen` is what the policy says of it now.
    fn hold(&self, position: Option<usize>, seen: Option<&(Cause, Standing)>) -> Hold;
}
