//! Conservative backfilling (Mu'alem and Feitelson, 2001): every job is booked on arrival, and a
//! booking only ever moves earlier.

use super::Waiting;
use super::profile::Profile;
use crate::kernel::{Pass, Policy, State, Trigger};
use crate::model::{Family, JobId, Span, Time, Via};
use crate::policy::Entry;

pub const ENTRY: Entry = Entry {
    name: "conservative",
    about: "Conservative backfilling: a job may jump the queue only if it delays nobody.",
    family: Family::Batch,
    params: &[],
    build: |setup| {
        Box::new(Conservative {
            profile: Profile::new(setup.cluster.total(|group| group.cpu_milli)),
            bookings: Vec::new(),
            cursor: 0,
            booked: 0,
            changes: 0,
            freed: false,
            alarm: Time::NEVER,
        })
    },
};

#[derive(Clone, Copy)]
struct Booking {
    job: Waiting,
    /// `Time::NEVER` until it is first booked.
    start: Time,
    /// Jobs due together start in the order their bookings last changed.
    changed: u64,
}

#[derive(Clone)]
struct Conservative {
    profile: Profile,
    /// In arrival order; the first `booked` have a start.
    bookings: Vec<Booking>,
    booked: usize,
    /// Where a paused sweep goes on.
    cursor: usize,
    changes: u64,
    /// Whether a job has ended since the last sweep.
    freed: bool,
    alarm: Time,
}

impl Conservative {
    fn move_earlier(&mut self, position: usize) {
        let Booking { job, start, .. } = self.bookings[position];
        let earliest = self.profile.earliest(job.cpu_milli, job.estimate, start);
        if earliest < start {
            if start < Time::NEVER {
                self.profile.add(Span::new(start, start + job.estimate), job.cpu_milli);
            }
            self.profile.add(Span::new(earliest, earliest + job.estimate), -job.cpu_milli);
            self.changes += 1;
            self.bookings[position] = Booking { job, start: earliest, changed: self.changes };
        }
    }

    fn start_due_jobs(&mut self, state: &mut State) {
        let now = state.now();
        let mut due: Vec<_> =
            self.bookings.extract_if(.., |booking| booking.start == now).collect();
        due.sort_unstable_by_key(|booking| booking.changed);
        due.iter().for_each(|booking| _ = booking.job.start(state, Via::Planned));
        self.booked = self.bookings.len();
        let next = self.bookings.iter().map(|booking| booking.start).min();
        if let Some(next) = next.filter(|&next| next != self.alarm) {
            self.alarm = next;
            state.wake_at(next);
        }
        state.spend(self.booked);
    }
}

impl Policy for Conservative {
    fn arrived(&mut self, job: JobId, state: &State) {
        self.bookings.push(Booking {
            job: Waiting::new(job, state),
            start: Time::NEVER,
            changed: 0,
        });
    }

    fn released(&mut self, attempt: usize, state: &State) {
        let (job, start) = state.started(attempt);
        let job = Waiting::new(job, state);
        self.profile.add(Span::new(state.now(), start + job.estimate), job.cpu_milli);
        self.freed = true;
    }

    fn schedule(&mut self, trigger: Trigger, state: &mut State) -> Pass {
        self.profile.forget_before(state.now());
        let sweeps = trigger == Trigger::Completion || (trigger == Trigger::Instant && self.freed);
        self.cursor = self.cursor.max(if sweeps { 0 } else { self.booked });
        while self.cursor < self.bookings.len() {
            self.move_earlier(self.cursor);
            self.cursor += 1;
            state.spend(self.profile.steps());
            if state.is_out_of_budget() {
                return Pass::Paused;
            }
        }
        (self.cursor, self.booked, self.freed) = (0, self.bookings.len(), false);
        if matches!(trigger, Trigger::Instant | Trigger::Close) {
            self.start_due_jobs(state);
        }
        Pass::Done
    }
}
