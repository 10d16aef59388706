//! Ticks at round values, on the time axis and on the charts' own.

use crate::model::units::{self, Unit, date};
use crate::model::{Clock, Span, Time};

const MINUTE: i64 = 60;
const HOUR: i64 = 3600;
const DAY: i64 = 86_400;
const CLOCK_STEPS: [i64; 20] = [
    1,
    2,
    5,
    10,
    15,
    30,
    MINUTE,
    2 * MINUTE,
    5 * MINUTE,
    10 * MINUTE,
    15 * MINUTE,
    30 * MINUTE,
    HOUR,
    2 * HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    2 * DAY,
    7 * DAY,
];

/// The least of 1, 2 or 5 times a power of ten that is not below `value`.
pub fn round_up(value: f64) -> f64 {
    let power = libm::pow(10.0, libm::log10(value.max(1e-9)).floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|step| step * power)
        .find(|&step| step >= value * 0.999_99)
        .unwrap_or(10.0 * power)
}

/// The top of a chart whose largest value is `peak`; half of it is a round number too.
fn chart_top(peak: f64) -> f64 {
    let step = round_up(peak / 10.0).max(1.0) * 2.0;
    (peak * 0.999_99 / step).ceil().max(1.0) * step
}

pub fn top_for(unit: Unit, peak: f64) -> f64 {
    if unit == Unit::Percent && (20.0..100.5).contains(&peak) { 100.0 } else { chart_top(peak) }
}

/// At most about `most` labelled ticks.
pub fn ticks(clock: Clock, window: Span, most: usize) -> Vec<(Time, String)> {
    let least = window.length().as_seconds() / most.max(1) as f64;
    let origin = match clock {
        Clock::Dated(origin) if least > 14.0 * DAY as f64 => return months(origin, window, least),
        Clock::Dated(origin) => origin,
        _ => Time::ZERO,
    };
    let seconds = match clock {
        Clock::Slots => round_up(least.max(1.0)),
        Clock::Load => round_up(least),
        _ if least < 1.0 => round_up(least),
        _ => CLOCK_STEPS
            .into_iter()
            .map(|step| step as f64)
            .find(|&step| step >= least)
            .unwrap_or(round_up(least / DAY as f64) * DAY as f64),
    };
    let step = Time::from_seconds(seconds).max(Time(1));
    let times =
        std::iter::successors(Some((origin + window.from).round_up(step) - origin), |&time| {
            Some(time + step)
        });
    times
        .take_while(|&time| time <= window.to)
        .map(|time| (time, label(clock, time, step)))
        .collect()
}

fn label(clock: Clock, time: Time, step: Time) -> String {
    let is_multiple = |time: Time, seconds| time.0 % Time::seconds(seconds).0 == 0;
    let below = |seconds| step < Time::seconds(seconds);
    match clock {
        Clock::Slots => units::number(time.as_seconds()),
        Clock::Load => format!("{}%", units::decimals(time.as_seconds(), 4)),
        Clock::Dated(origin) if is_multiple(origin + time, DAY) => date(origin + time, "%-d %b"),
        Clock::Dated(origin) if below(1) => date(origin + time, "%M:%S%.f"),
        Clock::Dated(origin) => {
            date(origin + time, if below(MINUTE) { "%H:%M:%S" } else { "%H:%M" })
        }
        Clock::Elapsed if time < Time::seconds(MINUTE) => {
            format!("{} s", units::decimals(time.as_seconds(), 4))
        }
        // Two units are enough when the step is no finer than the second of them.
        Clock::Elapsed
            if !below(HOUR)
                || (!below(MINUTE) && time < Time::seconds(DAY))
                || (!below(1) && time < Time::seconds(HOUR)) =>
        {
            units::duration(time.as_seconds())
        }
        Clock::Elapsed => {
            let clock_time = date(time, if below(MINUTE) { "%H:%M:%S%.f" } else { "%H:%M" });
            match time.0 / Time::seconds(DAY).0 {
                0 => clock_time,
                days => format!("{days} d {clock_time}"),
            }
        }
    }
}

fn months(origin: Time, window: Span, least_seconds: f64) -> Vec<(Time, String)> {
    let least = least_seconds / (30.0 * DAY as f64);
    let step = [1, 2, 3, 6]
        .into_iter()
        .find(|&step| f64::from(step) >= least)
        .unwrap_or(round_up(least / 12.0).max(1.0) as i32 * 12);
    let year: i32 = date(origin + window.from, "%Y").parse().unwrap_or(1970);
    let starts = (year * 12 / step..).map_while(|count| {
        let first =
            jiff::civil::Date::new((count * step / 12) as i16, (count * step % 12) as i8 + 1, 1)
                .ok()?;
        Some(Time(jiff::tz::Offset::UTC.to_timestamp(first.into()).ok()?.as_microsecond()) - origin)
    });
    let shown = starts.skip_while(|&time| time < window.from).take_while(|&time| time <= window.to);
    shown.map(|time| (time, date(origin + time, if step < 12 { "%b %Y" } else { "%Y" }))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(clock: Clock, from: i64, to: i64) -> Vec<String> {
        let window = Span::new(Time::seconds(from), Time::seconds(to));
        ticks(clock, window, 4).into_iter().map(|tick| tick.1).collect()
    }

    #[test]
    fn dated_ticks_fall_on_the_calendar() {
        let clock = Clock::Dated(Time::seconds(843_480_031));
        assert_eq!(labels(clock, 0, 340 * DAY), ["Oct 1996", "Jan 1997", "Apr 1997", "Jul 1997"]);
        assert_eq!(labels(clock, 0, DAY), ["18:00", "24 Sep", "06:00", "12:00"]);
    }

    #[test]
    fn close_ticks_late_in_a_trace_still_differ() {
        assert_eq!(
            labels(Clock::Elapsed, 2 * DAY, 2 * DAY + 15)[..2],
            ["2 d 00:00:00", "2 d 00:00:05"]
        );
    }

    #[test]
    fn a_chart_is_a_little_taller_than_its_peak() {
        assert_eq!([0.0, 7.0, 100.0, 1226.0].map(chart_top), [2.0, 8.0, 100.0, 1600.0]);
    }
}
