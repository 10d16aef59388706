//! The jobs still to come are stretches of the recent past, played again.

use super::snapshot::Snapshot;
use crate::model::{Rng, Span, Time};
use std::ops::Range;

const HOUR: Time = Time::seconds(3600);
const DAY: Time = Time::seconds(86_400);
const WEEK: Time = Time::seconds(7 * 86_400);
/// A future has at most as many arrivals as the log has jobs, or this many.
const ALWAYS_ALLOWED: usize = 5000;

/// The jobs at these positions come again, so much later.
pub struct Block {
    pub jobs: Range<usize>,
    pub shift: Time,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rhythm {
    /// The log is too short to show one.
    Unknown,
    Daily,
    Weekly,
}

impl Rhythm {
    pub fn of(past: Span) -> Rhythm {
        match past.length() {
            length if length >= WEEK + WEEK => Rhythm::Weekly,
            length if length >= DAY => Rhythm::Daily,
            _ => Rhythm::Unknown,
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Rhythm::Weekly => "the same hours and weekday in the last weeks",
            Rhythm::Daily => "the same hours of the last days",
            Rhythm::Unknown => "any hour of the log",
        }
    }
}

/// With the time from which arrivals are missing only because no more were drawn.
pub fn draw(snapshot: &Snapshot, rng: &mut Rng) -> (Vec<Block>, Time) {
    let (past, now, known) = (snapshot.past, snapshot.now(), snapshot.status.len());
    let (length, rhythm) = (past.length(), Rhythm::of(past));
    let (step, reach) = match rhythm {
        Rhythm::Unknown => (HOUR.min(length), DAY),
        _ => (Time(DAY.0 / 4), WEEK.min(length)),
    };
    // A flow seen for less than a day may be a burst. This moment is as likely to lie in any part of it.
    let part = rng.between(0.0, 1.0);
    let lasts =
        if rhythm == Rhythm::Unknown { length.scaled(part / (1.0 - part)) } else { Time::NEVER };
    let position = |time: Time| snapshot.workload().jobs.partition_point(|job| job.submit <= time);
    let (mut blocks, mut ahead, mut count) = (Vec::new(), Time::ZERO, 0);
    while ahead < lasts {
        if ahead >= reach || count >= known.max(ALWAYS_ALLOWED) {
            return (blocks, now + ahead);
        }
        // Back by whole periods, to one of the last few that the log has.
        let mut periods_back = |period: Time, most: i64| {
            let back = 1 + rng.below((length.0 / period.0).min(most) as usize) as i64;
            now + Time(ahead.0 % period.0 - back * period.0)
        };
        let from = match rhythm {
            Rhythm::Weekly => periods_back(WEEK, 4),
            Rhythm::Daily => periods_back(DAY, 7),
            Rhythm::Unknown => {
                past.from
                    + Time::seconds(rng.below(1 + (length - step).as_seconds() as usize) as i64)
            }
        };
        let jobs = position(from)..position(from + step.min(lasts - ahead));
        count += jobs.len();
        blocks.push(Block { jobs, shift: now + ahead - from });
        ahead += step.max(Time::SECOND);
    }
    (blocks, Time::NEVER)
}
