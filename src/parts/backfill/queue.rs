//! One queue in arrival order, with or without backfilling around its head.

use super::backlog::Backlog;
use super::{Ends, Waiting, free_cpu_milli};
use crate::kernel::{Pass, Policy, State, Trigger};
use crate::model::{Cause, Cluster, JobId, Time, Via};
use crate::parts::nodes::NodeQueue;

/// Which jobs are offered the room that the blocked head cannot use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backfill {
    Never,
    InArrivalOrder,
    ShortestFirst,
}

impl Backfill {
    /// For the job at a position in the queue. `promised` gives the head's start.
    pub fn cause(
        self,
        position: usize,
        head: JobId,
        has_room: bool,
        promised: impl FnOnce() -> Option<Time>,
    ) -> Cause {
        match (position, self, has_room) {
            (1.., Backfill::Never, _) => Cause::Ahead(position, head),
            (_, _, false) => Cause::NoRoom,
            (1.., _, true) => Cause::Reservation(head, promised()),
            (0, _, true) => Cause::NextPass,
        }
    }

    pub fn policy(self, cluster: &Cluster) -> Box<dyn Policy> {
        if cluster.count_only {
            Box::new(QueuePolicy::new(self))
        } else {
            Box::new(NodeQueue::new(self, cluster.nodes.len()))
        }
    }
}

#[derive(Clone)]
struct QueuePolicy {
    backfill: Backfill,
    queue: Backlog,
    running: Ends,
}

impl QueuePolicy {
    fn new(backfill: Backfill) -> QueuePolicy {
        QueuePolicy { backfill, queue: Backlog::default(), running: Ends::default() }
    }

    fn start(&mut self, job: Waiting, state: &mut State, via: Via) {
        let attempt = job.start(state, via);
        if self.backfill != Backfill::Never {
            self.running.add(attempt, state);
        }
    }

    /// Room only shrinks during a pass, so a job that is passed over stays so.
    fn backfill(&mut self, head: Waiting, state: &mut State) {
        let (mut reservation, mut place) = (self.running.reserve(head.cpu_milli, state), (0, 0));
        loop {
            let free = free_cpu_milli(state);
            let suits = |job: &Waiting| {
                (job.cpu_milli <= free) & reservation.allows(job.cpu_milli, job.estimate)
            };
            state.spend(self.queue.work());
            let found = match self.backfill {
                Backfill::ShortestFirst => self.queue.shortest(suits),
                _ => self.queue.first(place, suits),
            };
            let Some(found) = found else { return };
            place = found;
            let job = self.queue.remove(place);
            reservation.take(job.cpu_milli, job.estimate);
            self.start(job, state, Via::Backfilled);
        }
    }
}

impl Policy for QueuePolicy {
    fn arrived(&mut self, job: JobId, state: &State) {
        self.queue.push(Waiting::new(job, state));
    }

    fn released(&mut self, attempt: usize, state: &State) {
        self.running.remove(attempt, state);
    }

    fn why_waiting(&self, job: JobId, state: &State) -> Cause {
        let position = self.queue.iter().position(|waiting| waiting.job == job).unwrap_or(0);
        let promised = || {
            Some(state.now() + self.running.reserve(self.queue.head()?.cpu_milli, state).time_left)
        };
        self.backfill.cause(
            position,
            self.queue.head().map_or(job, |head| head.job),
            state.has_room_for(job),
            promised,
        )
    }

    fn schedule(&mut self, trigger: Trigger, state: &mut State) -> Pass {
        let backfills = self.backfill != Backfill::Never;
        let skipped = match trigger {
            Trigger::Arrival(job) => {
                backfills && state.demand_of(job).cpu_milli > free_cpu_milli(state)
            }
            Trigger::Close => true,
            Trigger::Instant | Trigger::Completion => false,
        };
        if !skipped {
            while self.queue.head().is_some_and(|job| job.cpu_milli <= free_cpu_milli(state)) {
                let head = self.queue.remove((0, 0));
                self.start(head, state, Via::InOrder);
            }
            if backfills
                && free_cpu_milli(state) > 0
                && let Some(&head) = self.queue.head()
            {
                self.backfill(head, state);
            }
        }
        Pass::Done
    }
}
