//! A quantity sampled over time.

use super::{Span, Time};

/// Each value holds until the next sample. Times are in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    pub points: Vec<(Time, f64)>,
}

impl Series {
    pub fn sorted(mut points: Vec<(Time, f64)>) -> Series {
        points.sort_by_key(|point| point.0);
        Series { points }
    }

    /// The sum of the amounts whose spans hold each moment.
    pub fn of_spans(spans: impl Iterator<Item = (Span, f64)>) -> Series {
        let changes = Series::sorted(
            spans.flat_map(|(span, amount)| [(span.from, amount), (span.to, -amount)]).collect(),
        );
        let before = changes.points.first().map(|first| (first.0 - Time(1), 0.0));
        let sums = changes.points.into_iter().scan(0.0, |sum, (time, change)| {
            *sum += change;
            Some((time, *sum))
        });
        Series { points: before.into_iter().chain(sums).collect() }
    }

    pub fn push(&mut self, time: Time, value: f64) {
        self.points.push((time, value));
    }

    /// The value in force at `time`; before the first sample, that sample's.
    pub fn at(&self, time: Time) -> f64 {
        let after = self.points.partition_point(|point| point.0 <= time);
        self.points.get(after.saturating_sub(1)).map_or(0.0, |point| point.1)
    }

    pub fn last(&self) -> f64 {
        self.points.last().map_or(0.0, |point| point.1)
    }

    pub fn peak(&self) -> f64 {
        self.points.iter().map(|point| point.1).fold(0.0, f64::max)
    }

    /// The sum of several series, sampled whenever any of them is.
    pub fn sum<'a>(parts: impl Iterator<Item = &'a Series> + Clone) -> Series {
        let mut times: Vec<Time> = parts.clone().flat_map(|s| &s.points).map(|p| p.0).collect();
        times.sort_unstable();
        times.dedup();
        let total = |time| (time, parts.clone().map(|series| series.at(time)).sum());
        Series { points: times.into_iter().map(total).collect() }
    }
}
