//! Priority periods: how usage decays, and what it was when the log began.

use super::meter::{Charge, Period};
use super::params::*;
use super::shares::Shares;
use super::site::Site;
use super::{Seconds, seconds};
use crate::model::{Clock, Settings, Time};
use jiff::civil::Weekday;

#[derive(Clone)]
pub struct Periods {
    pub length: Time,
    /// When the current one ends.
    pub due: Time,
    /// The logarithm of what is left of usage after a second.
    fading: f64,
    /// Slurm charges a job for the period in which it ends only where it enforces limits.
    charges_ends: bool,
    /// `PriorityUsageResetPeriod`, with the Unix time of time zero.
    reset: Option<(&'static str, Time)>,
}

impl Periods {
    pub fn new(settings: &Settings, first_end: Time, clock: Clock) -> Periods {
        let reset = RESETS[1..].iter().find(|&&reset| reset == settings.text(&USAGE_RESET));
        Periods {
            length: Time::from_seconds(60.0 * settings.number(&CALC_PERIOD)),
            due: first_end,
            fading: fading(settings),
            charges_ends: settings.text(&LIMITS) != "off",
            reset: match (reset, clock) {
                (Some(&reset), Clock::Dated(origin)) => Some((reset, origin)),
                _ => None,
            },
        }
    }

    /// Longer periods than the site's would lose too much of each job's end, so they charge it.
    pub fn no_shorter_than(self, length: Time) -> Periods {
        if length > self.length { Periods { length, charges_ends: true, ..self } } else { self }
    }

    fn decayed(&self, length: Seconds) -> f64 {
        length as f64 * libm::exp(self.fading * length as f64)
    }

    /// A job that started at `start` starts now (`sign` is 1), or ends (−1).
    pub fn charge(&self, start: Seconds, sign: i64, now: Time) -> Charge {
        let began = seconds(self.due - self.length);
        let is_charged = sign < 0 && self.charges_ends;
        Charge {
            sign,
            to_come: (start > began).then(|| self.decayed(seconds(self.due) - start)),
            at_once: if is_charged { self.decayed(seconds(now) - start.max(began)) } else { 0.0 },
        }
    }

    /// How much of a job so long goes uncharged, on average over the periods' phases.
    pub fn uncharged(&self, length: Time) -> Time {
        let last = if self.charges_ends { Time::ZERO } else { length.min(self.length) };
        last.scaled(1.0 - 0.5 * last.as_seconds() / self.length.as_seconds())
    }

    /// Ends the current period, if it is over by now.
    pub fn close(&mut self, now: Time) -> Option<Period> {
        let end = Some(self.due).filter(|&end| end <= now)?;
        self.due += self.length;
        let is_reset = self.reset.is_some_and(|(reset, origin)| {
            era(reset, origin + end) != era(reset, origin + end - self.length)
        });
        let length = self.length.as_seconds();
        let decay = libm::exp(self.fading * length);
        Some(Period {
            end: seconds(end),
            decay: if is_reset { 0.0 } else { decay },
            whole: length * decay,
        })
    }
}

/// The logarithm of what is left of usage after a second. Slurm takes 0.693 for the logarithm of 2.
pub fn fading(settings: &Settings) -> f64 {
    match 60.0 * settings.number(&HALF_LIFE) {
        0.0 => 0.0,
        half_life => libm::log((1.0 - 0.693 / half_life).max(f64::MIN_POSITIVE)),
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

#[cfg(test)]
mod tests {
    use super::super::meter::Meter;
    use super::*;

    /// After a minute in which one job of 8 CPUs runs from the 10th second on, and one of 2 for 20 s.
    fn usage(limits: &str) -> f64 {
        let mut settings = Settings::default();
        for (param, value) in [(HALF_LIFE, "5"), (CALC_PERIOD, "1"), (LIMITS, limits)] {
            settings.set(param.key, value);
        }
        let mut periods = Periods::new(&settings, Time::seconds(60), Clock::default());
        let mut meter = Meter::default();
        for (rate, start, sign, now) in [(8000, 10, 1, 10), (2000, 15, 1, 15), (2000, 15, -1, 35)] {
            meter.charge(rate, &periods.charge(start, sign, Time::seconds(now)));
        }
        meter.close(&periods.close(Time::seconds(60)).unwrap());
        meter.total
    }

    /// The three numbers are from the log of a Slurm 22.05 with `DebugFlags=Priority`.
    #[test]
    fn usage_is_what_slurm_counts() {
        let (running, ended, decay) = (356.320_618, 38.191_998, 0.870_436_621);
        assert!((usage("off") - running).abs() < 1e-3, "{}", usage("off"));
        assert!((usage("on") - (running + ended * decay)).abs() < 1e-3, "{}", usage("on"));
    }
}
