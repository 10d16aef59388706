//! Following one job through a replay. An ordinary run watches none, and pays one comparison a start.

use super::{State, Status};
use crate::model::{Allocation, Decision, JobId, Time};

#[derive(Clone)]
pub struct Watch {
    job: JobId,
    pub reasons: Decision,
    /// When it first started, and on what; or when it was dropped.
    pub decision: Option<(Time, Vec<Allocation>)>,
}

impl State {
    pub fn watch(&mut self, job: JobId) {
        self.watch = Some(Box::new(Watch { job, reasons: Decision::default(), decision: None }));
    }

    pub fn watched(&self) -> Option<&Watch> {
        self.watch.as_deref()
    }

    /// Until it is decided on.
    pub fn watched_job(&self) -> Option<JobId> {
        self.watched().filter(|watch| watch.decision.is_none()).map(|watch| watch.job)
    }

    pub fn is_watched(&self, job: JobId) -> bool {
        self.watched_job() == Some(job)
    }

    /// A policy tells how it decides on the watched job, just before it does.
    pub fn note_decision(&mut self, reasons: Decision) {
        if let Some(watch) = &mut self.watch {
            watch.reasons = reasons.clone();
        }
    }

    pub fn is_queued(&self, job: JobId) -> bool {
        self.status[job.index()] == Status::Queued
    }

    /// Whether enough nodes have room for the job now.
    pub fn has_room_for(&self, job: JobId) -> bool {
        let demand = self.demand_of(job);
        self.nodes()
            .iter()
            .filter(|node| node.fits(demand))
            .nth(demand.nodes.saturating_sub(1))
            .is_some()
    }

    #[cold]
    pub(super) fn witness(&mut self, job: JobId, allocations: &[Allocation]) {
        let refusals = self.nodes().iter().map(|node| node.refusal(self.demand_of(job))).collect();
        if let Some(watch) = &mut self.watch {
            (watch.reasons.refusals, watch.decision) =
                (refusals, Some((self.now, allocations.to_vec())));
        }
    }
}
