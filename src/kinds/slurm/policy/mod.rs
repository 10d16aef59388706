//! A model of Slurm's controller. It is neither EASY nor conservative: a main scheduler works
//! strictly down the queue, and a backfill loop plans on a timer of its own.
//!
//! This file has the timers and the main scheduler. The seed sets the timers' phases.

mod backfill;
mod classes;
mod controller;
mod limits;
mod params;
mod plan;
mod preempt;
mod priority;
mod shares;

use crate::kernel::{Pass, Policy, State, Trigger};
use crate::model::{Cause, Fate, JobId, Rng, Time, Via};
use crate::parts::{Entry, Setup};
use backfill::Backfill;
use controller::Controller;
use params::*;
use preempt::Preemption;

pub const ENTRY: Entry = Entry {
    name: "slurm",
    about: "A model of Slurm: main scheduler, backfill, multifactor priority, limits and preemption.",
    params: params::ALL,
    shared_params: &[],
    build: |setup| Box::new(Slurm::new(setup)),
};

/// It fires at `phase` and every `period` after, but only if there is news.
#[derive(Clone, Copy)]
struct Timer {
    period: Time,
    phase: Time,
    /// `Time::NEVER` while there is no news.
    due: Time,
    last: Time,
}

impl Timer {
    fn new(seconds: f64, origin: Time, rng: &mut Rng) -> Timer {
        let phase = origin + Time::seconds(rng.below(seconds as usize) as i64);
        Timer {
            period: Time::from_seconds(seconds),
            phase,
            due: Time::NEVER,
            last: Time(i64::MIN / 2),
        }
    }

    fn arm(&mut self, now: Time) {
        self.due = (now.max(self.last + Time(1)) - self.phase).round_up(self.period) + self.phase;
    }

    fn fires(&mut self, now: Time) -> bool {
        let fires = self.due <= now;
        if fires {
            (self.last, self.due) = (now, Time::NEVER);
        }
        fires
    }
}

#[derive(Clone)]
struct Slurm {
    books: Controller,
    backfill: Option<Backfill>,
    preemption: Option<Preemption>,
    /// Jobs that arrived larger than a limit, to be refused in the next pass.
    refused: Vec<JobId>,
    backfill_timer: Timer,
    full_timer: Timer,
    /// Always armed.
    priority_timer: Timer,
    decay: f64,
    /// When the main scheduler runs next because of an event, and when it last ran.
    quick_due: Time,
    last_main: Time,
    sched_delay: Time,
    defers: bool,
    limit_stops: bool,
    queue_depth: usize,
    partition_depth: usize,
    alarm: Time,
}

impl Slurm {
    fn new(setup: &Setup) -> Slurm {
        let (settings, rng) = (setup.settings, &mut Rng::new(setup.seed, "slurm timers"));
        let origin = setup.workload.jobs.first().map(|job| job.submit).unwrap_or_default();
        let clock_origin = origin + Time::seconds(rng.below(3600) as i64);
        let period_minutes = settings.number(&CALC_PERIOD);
        let mut priority_timer = Timer::new(60.0 * period_minutes, origin, rng);
        priority_timer.arm(origin);
        let half_life = Some(settings.number(&HALF_LIFE)).filter(|&minutes| minutes > 0.0);
        Slurm {
            books: Controller::new(setup),
            backfill: Backfill::new(settings, clock_origin),
            preemption: Preemption::new(settings),
            refused: Vec::new(),
            backfill_timer: Timer::new(settings.number(&BF_INTERVAL), origin, rng),
            full_timer: Timer::new(settings.number(&SCHED_INTERVAL), origin, rng),
            priority_timer,
            decay: half_life.map_or(1.0, |minutes| libm::exp2(-period_minutes / minutes)),
            quick_due: Time::NEVER,
            last_main: Time(i64::MIN / 2),
            sched_delay: Time::from_seconds(settings.number(&SCHED_DELAY)),
            defers: settings.text(&DEFER) == "on",
            limit_stops: settings.text(&ASSOC_LIMIT_STOP) == "on",
            queue_depth: settings.number(&QUEUE_DEPTH) as usize,
            partition_depth: Some(settings.number(&PARTITION_DEPTH) as usize)
                .filter(|&depth| depth > 0)
                .unwrap_or(usize::MAX),
            alarm: Time::NEVER,
        }
    }

    /// Something changed that the periodic passes should see; with `prompt`, the main scheduler too.
    fn note_news(&mut self, now: Time, prompt: bool) {
        self.full_timer.arm(now);
        if self.backfill.is_some() {
            self.backfill_timer.arm(now);
        }
        if prompt {
            self.quick_due = now.max(self.last_main + self.sched_delay);
        }
    }

    /// Closes the priority periods that have ended. Nothing wakes for them while nothing waits.
    fn catch_up(&mut self, now: Time) {
        let mut last = None;
        while self.priority_timer.due <= now {
            self.books.close_period(self.priority_timer.due, self.decay);
            last = Some(self.priority_timer.due);
            self.priority_timer.due += self.priority_timer.period;
        }
        if let Some(time) = last.filter(|_| !self.books.queue.is_empty()) {
            self.books.reprioritise(time);
            self.note_news(now, false);
        }
    }

    /// Down the queue in order. A blocked job closes its partition, and that partition's nodes to all others.
    fn main_pass(&mut self, depth: usize, state: &mut State) {
        let partitions = self.books.classes.partitions.clone();
        let mut open = partitions[partitions.len() - 1].nodes.clone();
        // By partition: how many more jobs may be tried.
        let mut turns = vec![self.partition_depth; partitions.len()];
        let (mut tried, mut overtakes) = (0, false);
        for position in 0..self.books.queue.len() {
            let job = self.books.queue[position];
            let partition = self.books.class(&job).partition;
            if tried >= depth || open.is_clear() {
                break;
            }
            if turns[partition] == 0 {
                continue;
            }
            (tried, turns[partition]) = (tried + 1, turns[partition] - 1);
            if !self.books.is_within_limits(&job, state) {
                turns[partition] *= usize::from(!self.limit_stops);
                continue;
            }
            let via = if overtakes { Via::Backfilled } else { Via::InOrder };
            let started = self.books.try_start(position, &open, via, state)
                || self.preemption.as_ref().is_some_and(|preemption| {
                    preemption.try_start(position, &open, &mut self.books, state)
                });
            if !started && self.books.may_reserve(&job, state.now()) {
                turns[partition] = 0;
                open.difference_with(&partitions[partition].nodes);
            }
            overtakes |= !started && turns[partition] > 0;
        }
        state.spend(self.books.queue.len());
    }

    /// Clears the started jobs from the queue. A start is news for the next periodic passes.
    fn end_pass(&mut self, now: Time) {
        let before = self.books.queue.len();
        self.books.queue.retain(|job| !job.gone);
        if self.books.queue.len() < before {
            self.note_news(now, false);
        }
    }
}

impl Policy for Slurm {
    fn arrived(&mut self, job: JobId, state: &State) {
        self.catch_up(state.now());
        if !self.books.enqueue(job, state) {
            self.refused.push(job);
        }
        self.note_news(state.now(), !self.defers);
    }

    fn adopted(&mut self, attempt: usize, state: &State) {
        self.catch_up(state.now());
        self.books.account(attempt, 1, state);
    }

    fn released(&mut self, attempt: usize, state: &State) {
        self.catch_up(state.now());
        self.books.account(attempt, -1, state);
        self.note_news(state.now(), true);
    }

    fn capacity_changed(&mut self, state: &State) {
        self.note_news(state.now(), true);
    }

    fn why_waiting(&self, job: JobId, state: &State) -> Cause {
        let Some(position) = self.books.queue.iter().position(|pending| pending.job == job) else {
            return Cause::NextPass;
        };
        let own = &self.books.queue[position];
        if let Some(limit) = self.books.limit_reached(own, state) {
            return Cause::Limit(limit);
        }
        let nodes = |job| &self.books.classes.partitions[self.books.class(job).partition].nodes;
        let mut rivals = self.books.queue[..position].iter().filter(|other| {
            !nodes(other).is_disjoint(nodes(own)) && self.books.is_within_limits(other, state)
        });
        let is_untried = self.quick_due < Time::NEVER || self.backfill_timer.last < own.since;
        match (state.has_room_for(job), rivals.next()) {
            (_, Some(first)) if self.backfill.is_none() => {
                Cause::Ahead(1 + rivals.count(), first.job)
            }
            (false, _) => Cause::NoRoom,
            (true, Some(first)) if !is_untried && self.backfill_timer.due == Time::NEVER => {
                Cause::Reservation(first.job, None)
            }
            (true, _) => Cause::NextPass,
        }
    }

    fn schedule(&mut self, _trigger: Trigger, state: &mut State) -> Pass {
        let now = state.now();
        self.catch_up(now);
        self.refused.drain(..).for_each(|job| state.reject_as(job, Fate::OverLimit));
        let is_full = self.full_timer.fires(now);
        if is_full || self.quick_due <= now {
            (self.quick_due, self.last_main) = (Time::NEVER, now);
            self.main_pass(if is_full { usize::MAX } else { self.queue_depth }, state);
            self.end_pass(now);
        }
        if let Some(backfill) = self.backfill.as_ref().filter(|_| self.backfill_timer.fires(now)) {
            backfill.cycle(self.preemption.as_ref(), &mut self.books, state);
            self.end_pass(now);
        }
        // With nothing running, new priorities cannot make room, and waking for them would never end.
        let reprioritises =
            if self.books.running > 0 { self.priority_timer.due } else { Time::NEVER };
        let next =
            self.quick_due.min(self.full_timer.due).min(self.backfill_timer.due).min(reprioritises);
        let wanted = if self.books.queue.is_empty() { self.quick_due } else { next };
        if wanted < Time::NEVER && std::mem::replace(&mut self.alarm, wanted) != wanted {
            state.wake_at(wanted);
        }
        Pass::Done
    }
}
