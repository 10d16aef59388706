//! Priority periods: how usage decays, and what it was when the log began.

use super::params::*;
use super::shares::Shares;
use super::site::Site;
use crate::model::{Clock, Settings, Time};
use jiff::civil::Weekday;

#[derive(Clone)]
pub struct Periods {
    pub length: Time,
    /// When the current one ends.
    pub due: Time,
    decay: f64,
    /// `PriorityUsageResetPeriod`, with the Unix time of time zero.
    reset: Option<(&'static str, Time)>,
}

impl Periods {
    pub fn new(settings: &Settings, first_end: Time, clock: Clock) -> Periods {
        let length = Time::from_seconds(60.0 * settings.number(&CALC_PERIOD));
        let reset = RESETS[1..].iter().find(|&&reset| reset == settings.text(&USAGE_RESET));
        let reset = match (reset, clock) {
            (Some(&reset), Clock::Dated(origin)) => Some((reset, origin)),
            _ => None,
        };
        Periods { length, due: first_end, decay: decay_over(length, settings), reset }
    }

    pub fn no_shorter_than(self, length: Time, settings: &Settings) -> Periods {
        let length = length.max(self.length);
        Periods { length, decay: decay_over(length, settings), ..self }
    }

    /// Ends the current period, if it is over by now. Gives its end, and what usage is multiplied by.
    pub fn close(&mut self, now: Time) -> Option<(Time, f64)> {
        let end = Some(self.due).filter(|&end| end <= now)?;
        self.due += self.length;
        let is_reset = self.reset.is_some_and(|(reset, origin)| {
            era(reset, origin + end) != era(reset, origin + end - self.length)
        });
        Some((end, if is_reset { 0.0 } else { self.decay }))
    }
}

/// Slurm takes 0.693 for the logarithm of 2.
pub fn decay_over(length: Time, settings: &Settings) -> f64 {
    match 60.0 * settings.number(&HALF_LIFE) {
        0.0 => 1.0,
        half_life => libm::pow((1.0 - 0.693 / half_life).max(0.0), length.as_seconds()),
    }
}

/// A number that changes at each reset.
fn era(reset: &str, unix: Time) -> Option<i64> {
    let date =
        jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::from_microsecond(unix.0).ok()?).date();
    let (day, month) = (
        unix.0.div_euclid(Time::seconds(86_400).0),
        12 * i64::from(date.year()) + i64::from(date.month()) - 1,
    );
    Some(match reset {
        "daily" => day,
        "weekly" => day - i64::from(date.weekday().since(Weekday::Sunday)),
        "monthly" => month,
        "quarterly" => month / 3,
        _ => month / 12,
    })
}

pub fn opening_shares(site: &Site, settings: &Settings) -> Shares {
    let mut opening = vec![0.0; site.tree.members.len()];
    if settings.text(&PAST_USAGE) == "on" {
        for (name, usage) in &site.jobs.opening_usage {
            opening[site.tree.find(name.each_ref().map(String::as_str))] += usage;
        }
    }
    let dampening = (settings.text(&FAIRSHARE) == "classic").then(|| settings.number(&DAMPENING));
    Shares::new(site.tree.clone(), &opening, dampening)
}
