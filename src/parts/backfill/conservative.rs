//! Conservative backfilling (Mu'alem and Feitelson, 2001): every job is booked on arrival, and a
//! booking only ever moves earlier, unless a node goes down.

use super::profile::Profile;
use super::{Backlog, Waiting};
use crate::kernel::{Pass, Policy, State, Trigger};
use crate::model::{Allocation, Annex, Cause, JobId, Span, Time, Via};
use smallvec::SmallVec;

/// What is free over future time.
pub trait Plan: Clone + 'static {
    /// Where a booking is; the default holds nothing.
    type Place: Clone + Default;

    fn forget_before(&mut self, now: Time);

    /// Work for one call of `earlier`.
    fn search_cost(&self) -> usize;

    /// Gives back the job's resources over a span (`sign` is 1), or takes them (−1).
    fn add(&mut self, job: JobId, place: &Self::Place, span: Span, sign: i64, state: &State);

    /// The earliest booking, if that is before the one that the job holds.
    fn earlier(
        &mut self,
        job: JobId,
        length: Time,
        booked: (Time, &Self::Place),
        state: &State,
    ) -> Option<(Time, Self::Place)>;

    /// Where a job without a booking may start at once. It must also be found for any narrower and
    /// shorter job, so a plan that cannot promise that finds none.
    fn gap_for(&self, _job: &Waiting, _now: Time) -> Option<Self::Place> {
        None
    }

    fn place_of(allocations: &[Allocation]) -> Self::Place;

    fn allocations(job: JobId, place: &Self::Place, state: &State) -> Vec<Allocation>;
}

/// On a pool, a place is the millicores that it holds.
impl Plan for Profile {
    type Place = i64;

    fn forget_before(&mut self, now: Time) {
        Profile::forget_before(self, now);
    }

    fn search_cost(&self) -> usize {
        self.steps()
    }

    fn add(&mut self, _job: JobId, cpu_milli: &i64, span: Span, sign: i64, _state: &State) {
        Profile::add(self, span, sign * cpu_milli);
    }

    fn earlier(
        &mut self,
        job: JobId,
        length: Time,
        (booked, _): (Time, &i64),
        state: &State,
    ) -> Option<(Time, i64)> {
        let cpu_milli = state.demand_of(job).cpu_milli;
        Some((self.earliest(cpu_milli, length, state.now(), booked), cpu_milli))
            .filter(|earliest| earliest.0 < booked)
    }

    fn gap_for(&self, job: &Waiting, now: Time) -> Option<i64> {
        self.has_room(job.cpu_milli, Span::new(now, now + job.estimate)).then_some(job.cpu_milli)
    }

    fn place_of(allocations: &[Allocation]) -> i64 {
        allocations[0].cpu_milli
    }

    fn allocations(_job: JobId, &cpu_milli: &i64, _state: &State) -> Vec<Allocation> {
        vec![Allocation::new(0, cpu_milli, 0)]
    }
}

#[derive(Clone)]
struct Booking<Place> {
    job: JobId,
    /// `Time::NEVER` until it is first booked.
    span: Span,
    place: Place,
    /// Jobs due together start in the order their bookings last changed.
    changed: u64,
}

#[derive(Clone)]
pub struct Conservative<P: Plan> {
    plan: P,
    /// In arrival order; the first `booked` have been offered a start.
    bookings: Vec<Booking<P::Place>>,
    booked: usize,
    /// The most bookings at a time, and the jobs that wait for one, in arrival order.
    depth: usize,
    line: Backlog,
    has_had_line: bool,
    /// Where a paused sweep goes on.
    cursor: usize,
    changes: u64,
    /// Whether a job has ended since the last sweep.
    freed: bool,
    /// The earliest booking, and the last one that the kernel was told of.
    soonest: Time,
    alarm: Time,
}

/// A job of no length still has to find its resources free.
fn planned(job: JobId, start: Time, state: &State) -> Span {
    Span::new(start, start + state.estimate(job).max(Time(1)))
}

impl<P: Plan> Conservative<P> {
    pub fn boxed(plan: P, depth: usize) -> Box<dyn Policy> {
        Box::new(Conservative {
            plan,
            bookings: Vec::new(),
            booked: 0,
            depth,
            line: Backlog::default(),
            has_had_line: false,
            cursor: 0,
            changes: 0,
            freed: false,
            soonest: Time::NEVER,
            alarm: Time::NEVER,
        })
    }

    /// False if no job could be taken from the line.
    fn take_from_line(&mut self, state: &State) -> bool {
        let before = self.bookings.len();
        while self.bookings.len() < self.depth && self.line.head().is_some() {
            let job = self.line.remove((0, 0)).job;
            let span = planned(job, Time::NEVER, state);
            self.bookings.push(Booking { job, span, place: P::Place::default(), changed: 0 });
        }
        self.has_had_line |= self.line.head().is_some();
        self.bookings.len() > before
    }

    /// Starts those of the line that delay no booking.
    fn fill_gaps(&mut self, state: &mut State) {
        let (now, mut from) = (state.now(), (0, 0));
        while self.line.head().is_some()
            && let Some(found) = self.line.first(from, |job| self.plan.gap_for(job, now).is_some())
            && let Some(place) = self.plan.gap_for(&self.line.at(found), now)
        {
            let job = self.line.remove(found).job;
            self.plan.add(job, &place, planned(job, now, state), -1, state);
            state.start(job, &P::allocations(job, &place, state), Via::Backfilled);
            from = found;
        }
        state.spend(self.line.work());
    }

    fn move_earlier(&mut self, position: usize, state: &State) {
        let Booking { job, span, ref place, .. } = self.bookings[position];
        if let Some((start, new_place)) =
            self.plan.earlier(job, span.length(), (span.from, place), state)
        {
            self.plan.add(job, place, span, 1, state);
            let span = planned(job, start, state);
            self.plan.add(job, &new_place, span, -1, state);
            (self.changes, self.soonest) = (self.changes + 1, self.soonest.min(start));
            self.bookings[position] =
                Booking { job, span, place: new_place, changed: self.changes };
        }
    }

    fn start_due_jobs(&mut self, state: &mut State) {
        let now = state.now();
        if self.soonest <= now {
            let mut due: SmallVec<[_; 4]> =
                self.bookings.extract_if(.., |booking| booking.span.from == now).collect();
            due.sort_unstable_by_key(|booking| booking.changed);
            due.iter().for_each(|due| {
                _ = state.start(due.job, &P::allocations(due.job, &due.place, state), Via::Planned)
            });
            self.booked = self.bookings.len();
            let starts = self.bookings.iter().map(|booking| booking.span.from);
            self.soonest = starts.min().unwrap_or(Time::NEVER);
            state.spend(self.booked);
        }
        if self.soonest != self.alarm && self.soonest < Time::NEVER {
            self.alarm = self.soonest;
            state.wake_at(self.alarm);
        }
    }

    /// Takes or gives back what is left of an attempt's estimate.
    fn book_remainder(&mut self, attempt: usize, sign: i64, state: &State) {
        let (job, start) = state.started(attempt);
        let left = Span::new(state.now(), planned(job, start, state).to);
        self.plan.add(job, &P::place_of(state.allocations(attempt)), left, sign, state);
    }
}

impl<P: Plan> Policy for Conservative<P> {
    fn arrived(&mut self, job: JobId, state: &State) {
        self.line.push(Waiting::new(job, state));
    }

    fn adopted(&mut self, attempt: usize, state: &State) {
        self.book_remainder(attempt, -1, state);
    }

    fn released(&mut self, attempt: usize, state: &State) {
        self.book_remainder(attempt, 1, state);
        self.freed = true;
    }

    fn capacity_changed(&mut self, state: &State) {
        for booking in &mut self.bookings {
            self.plan.add(booking.job, &std::mem::take(&mut booking.place), booking.span, 1, state);
            booking.span = planned(booking.job, Time::NEVER, state);
        }
        (self.booked, self.soonest) = (0, Time::NEVER);
    }

    fn why_waiting(&self, job: JobId, state: &State) -> Cause {
        if let Some((position, first)) =
            self.line.iter().position(|other| other.job == job).zip(self.bookings.first())
        {
            return Cause::Ahead(self.bookings.len() + position, first.job);
        }
        let booked = self
            .bookings
            .iter()
            .find(|booking| booking.job == job)
            .map(|booking| booking.span.from);
        booked
            .filter(|&time| time < Time::NEVER && state.has_room_for(job))
            .map_or(Cause::NoRoom, Cause::Booked)
    }

    fn schedule(&mut self, trigger: Trigger, state: &mut State) -> Pass {
        self.plan.forget_before(state.now());
        let sweeps = trigger == Trigger::Completion || (trigger == Trigger::Instant && self.freed);
        self.cursor = self.cursor.max(if sweeps { 0 } else { self.booked });
        self.take_from_line(state);
        loop {
            while self.cursor < self.bookings.len() {
                self.move_earlier(self.cursor, state);
                self.cursor += 1;
                state.spend(self.plan.search_cost());
                if state.is_out_of_budget() {
                    return Pass::Paused;
                }
            }
            (self.cursor, self.booked, self.freed) = (0, self.bookings.len(), false);
            let starts = matches!(trigger, Trigger::Instant | Trigger::Close);
            if starts {
                self.start_due_jobs(state);
            }
            if !self.take_from_line(state) {
                if starts {
                    self.fill_gaps(state);
                }
                return Pass::Done;
            }
            self.cursor = self.booked;
        }
    }

    fn conclude(&mut self, _state: &State) -> Annex {
        if self.has_had_line { Annex::FewBookings(self.depth) } else { Annex::Plain }
    }
}
