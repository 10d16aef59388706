//! When the two schedulers run. Slurm repeats its passes while jobs wait; here a pass that follows no
//! news is left out, and only keeps its place on the clock. The seed sets the timers' phases.

use super::params::*;
use crate::model::{Rng, Settings, Time};

const LONG_AGO: Time = Time(i64::MIN / 4);

#[derive(Clone)]
pub struct Timers {
    /// The least time between the main scheduler's passes.
    delay: Time,
    full_interval: Time,
    full_phase: Time,
    /// `None` without backfill.
    cycle_interval: Option<Time>,
    last_pass: Time,
    last_full: Time,
    pub last_cycle: Time,
    /// Jobs were waiting after the last cycle. Then Slurm makes its own news, and cycles keep their phase.
    is_cycling: bool,
    /// Each is `Time::NEVER` while there is no news.
    pub short_due: Time,
    full_due: Time,
    pub cycle_due: Time,
}

impl Timers {
    pub fn new(settings: &Settings, origin: Time, rng: &mut Rng) -> Timers {
        let interval = |param| Time::from_seconds(settings.number(&param));
        let mut before_origin =
            |param| origin - Time::seconds(1 + rng.below(settings.number(&param) as usize) as i64);
        Timers {
            delay: interval(SCHED_DELAY),
            full_interval: interval(SCHED_INTERVAL),
            full_phase: before_origin(SCHED_INTERVAL),
            cycle_interval: (settings.text(&BACKFILL) == "on").then(|| interval(BF_INTERVAL)),
            last_pass: LONG_AGO,
            last_full: LONG_AGO,
            last_cycle: before_origin(BF_INTERVAL),
            is_cycling: false,
            short_due: Time::NEVER,
            full_due: Time::NEVER,
            cycle_due: Time::NEVER,
        }
    }

    /// A job came or went.
    pub fn request_pass(&mut self, now: Time) {
        self.short_due = self.short_due.min(now.max(self.last_pass + self.delay));
        self.note_news(now);
    }

    /// Something changed that the periodic passes should see.
    pub fn note_news(&mut self, now: Time) {
        if self.full_due == Time::NEVER {
            self.full_due = (now.max(self.last_full + Time(1)) - self.full_phase)
                .round_up(self.full_interval)
                + self.full_phase;
        }
        self.ask_for_cycle(now);
    }

    pub fn ask_for_cycle(&mut self, now: Time) {
        if let Some(interval) = self.cycle_interval.filter(|_| self.cycle_due == Time::NEVER) {
            let soonest = now.max(self.last_cycle + interval);
            self.cycle_due = if self.is_cycling {
                (soonest - self.last_cycle).round_up(interval) + self.last_cycle
            } else {
                soonest
            };
        }
    }

    /// Counts the passes that fell due before now, while the queue was empty and nothing woke for them.
    pub fn skip_idle(&mut self, now: Time) {
        if self.short_due < now {
            self.last_pass = std::mem::replace(&mut self.short_due, Time::NEVER);
        }
        if self.full_due < now {
            self.last_full = std::mem::replace(&mut self.full_due, Time::NEVER);
        }
        if self.cycle_due < now {
            (self.last_cycle, self.cycle_due, self.is_cycling) =
                (self.cycle_due, Time::NEVER, false);
        }
    }

    /// Whether a pass of the main scheduler is due, and if so whether it is a full one.
    pub fn take_pass(&mut self, now: Time) -> Option<bool> {
        let is_full = self.full_due <= now;
        if is_full {
            (self.last_full, self.full_due) = (now, Time::NEVER);
        } else if self.short_due > now {
            return None;
        }
        (self.last_pass, self.short_due) = (now, Time::NEVER);
        Some(is_full)
    }

    /// A short pass saw all that a full one would.
    pub fn drop_full_pass(&mut self) {
        self.full_due = Time::NEVER;
    }

    pub fn end_cycle(&mut self, now: Time, jobs_wait: bool) {
        (self.last_cycle, self.cycle_due, self.is_cycling) = (now, Time::NEVER, jobs_wait);
    }

    pub fn next_due(&self) -> Time {
        self.short_due.min(self.full_due).min(self.cycle_due)
    }
}
