//! One queue in arrival order, with or without backfilling around its head.

use super::backlog::Backlog;
use super::{Waiting, free_cpu_milli};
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
    /// (estimated end, attempt, millicores), sorted.
    running: Vec<(Time, usize, i64)>,
}

/// The promise made to the head of the queue.
struct Reservation {
    /// Until the shadow time, when the head will fit.
    time_left: Time,
    /// What will be free then beyond the head's need.
    extra_cpu_milli: i64,
}

impl Reservation {
    /// Without short cuts, which the processor would mostly guess wrong.
    fn allows(&self, job: &Waiting) -> bool {
        (job.estimate <= self.time_left) | (job.cpu_milli <= self.extra_cpu_milli)
    }
}

impl QueuePolicy {
    fn new(backfill: Backfill) -> QueuePolicy {
        QueuePolicy { backfill, queue: Backlog::default(), running: Vec::new() }
    }

    fn start(&mut self, job: Waiting, state: &mut State, via: Via) {
        let attempt = job.start(state, via);
        if self.backfill != Backfill::Never {
            let entry = (state.now() + job.estimate, attempt, job.cpu_milli);
            let position = self.running.partition_point(|other| other.0 <= entry.0);
            self.running.insert(position, entry);
        }
    }

    fn reserve(&self, head: &Waiting, state: &State) -> Reservation {
        let (mut free, mut shadow) = (free_cpu_milli(state), state.now());
        for &(end, _, cpu_milli) in &self.running {
            if free >= head.cpu_milli && end > shadow {
                break;
            }
            (free, shadow) = (free + cpu_milli, end);
        }
        Reservation { time_left: shadow - state.now(), extra_cpu_milli: free - head.cpu_milli }
    }

    /// Room only shrinks during a pass, so a job that is passed over stays so.
    fn backfill(&mut self, head: Waiting, state: &mut State) {
        let (mut reservation, mut place) = (self.reserve(&head, state), (0, 0));
        loop {
            let free = free_cpu_milli(state);
            let suits = |job: &Waiting| (job.cpu_milli <= free) & reservation.allows(job);
            state.spend(self.queue.work());
            let found = match self.backfill {
                Backfill::ShortestFirst => self.queue.shortest(suits),
                _ => self.queue.first(place, suits),
            };
            let Some(found) = found else { return };
            place = found;
            let job = self.queue.remove(place);
            if job.estimate > reservation.time_left {
                reservation.extra_cpu_milli -= job.cpu_milli;
            }
            self.start(job, state, Via::Backfilled);
        }
    }
}

impl Policy for QueuePolicy {
    fn arrived(&mut self, job: JobId, state: &State) {
        self.queue.push(Waiting::new(job, state));
    }

    fn released(&mut self, attempt: usize, state: &State) {
        let (job, start) = state.started(attempt);
        let end = start + Waiting::new(job, state).estimate;
        let first = self.running.partition_point(|entry| entry.0 < end);
        if let Some(later) = self.running[first..].iter().position(|entry| entry.1 == attempt) {
            self.running.remove(first + later);
        }
    }

    fn why_waiting(&self, job: JobId, state: &State) -> Cause {
        let position = self.queue.iter().position(|waiting| waiting.job == job).unwrap_or(0);
        let promised = || Some(state.now() + self.reserve(self.queue.head()?, state).time_left);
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
