//! Instants and durations, in whole microseconds.

use serde::{Deserialize, Serialize};
use std::ops::{Add, AddAssign, Sub};

/// Microseconds: an instant counted from the trace's origin, or a duration.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Time(pub i64);

impl Time {
    pub const ZERO: Time = Time(0);
    pub const SECOND: Time = Time(1_000_000);
    /// Later than any event, with room left to add a duration.
    pub const NEVER: Time = Time(i64::MAX / 2);
    /// The largest time an input may hold, about 285 years: JavaScript numbers are exact up to here.
    const LIMIT_SECONDS: f64 = 9e9;

    pub const fn seconds(seconds: i64) -> Time {
        Time(seconds * Time::SECOND.0)
    }

    /// Rounds to a microsecond; `None` for NaN and for times beyond the limit.
    pub fn checked(seconds: f64) -> Option<Time> {
        (seconds.abs() <= Time::LIMIT_SECONDS).then(|| Time::from_seconds(seconds))
    }

    /// Rounds to a microsecond and clamps to the limit.
    pub fn from_seconds(seconds: f64) -> Time {
        let micros = seconds.clamp(-Time::LIMIT_SECONDS, Time::LIMIT_SECONDS) * 1e6;
        Time((micros + 0.5f64.copysign(micros)) as i64)
    }

    pub fn as_seconds(self) -> f64 {
        self.0 as f64 / 1e6
    }

    pub fn scaled(self, factor: f64) -> Time {
        Time::from_seconds(self.as_seconds() * factor)
    }

    /// The first multiple of `step` at or after this instant.
    pub fn round_up(self, step: Time) -> Time {
        Time(self.0 + (-self.0).rem_euclid(step.0))
    }
}

impl Add for Time {
    type Output = Time;
    fn add(self, other: Time) -> Time {
        Time(self.0 + other.0)
    }
}

impl AddAssign for Time {
    fn add_assign(&mut self, other: Time) {
        self.0 += other.0;
    }
}

impl Sub for Time {
    type Output = Time;
    fn sub(self, other: Time) -> Time {
        Time(self.0 - other.0)
    }
}

/// The half-open interval `[from, to)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub from: Time,
    pub to: Time,
}

impl Span {
    pub const ALWAYS: Span = Span { from: Time(-Time::NEVER.0), to: Time::NEVER };

    pub fn new(from: Time, to: Time) -> Span {
        Span { from, to }
    }

    pub fn length(self) -> Time {
        self.to - self.from
    }

    pub fn contains(self, time: Time) -> bool {
        self.from <= time && time < self.to
    }

    /// Whether the two meet, ends included, so that an empty span is found too.
    pub fn touches(self, other: Span) -> bool {
        self.from <= other.to && other.from <= self.to
    }

    pub fn overlap(self, other: Span) -> Time {
        (self.to.min(other.to) - self.from.max(other.from)).max(Time::ZERO)
    }

    pub fn union(self, other: Span) -> Span {
        Span::new(self.from.min(other.from), self.to.max(other.to))
    }
}

/// What the time axis means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Clock {
    /// Time since the start of the trace.
    #[default]
    Elapsed,
    /// Real dates; time zero is this Unix time.
    Dated(Time),
    /// Time slots without a unit, one to the second.
    Slots,
    /// The packing test: one second for each percent of the cluster's GPUs asked for so far.
    Load,
}

impl Clock {
    /// False for an axis of load, along which nothing waits or lasts.
    pub fn is_time(self) -> bool {
        self != Clock::Load
    }
}
