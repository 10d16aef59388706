//! A chart's values: the exact mean of each line over each column of a window.

use super::index::SpanIndex;
use crate::model::{Run, Series, Source, Span, Time};
use std::rc::Rc;

/// A difference array over columns, so that an interval of any length costs the same.
struct Columns {
    window: Span,
    columns_per_micro: f64,
    changes: Vec<f64>,
}

impl Columns {
    fn new(window: Span, count: usize) -> Columns {
        let columns_per_micro = count as f64 / window.length().0.max(1) as f64;
        Columns { window, columns_per_micro, changes: vec![0.0; count + 2] }
    }

    fn add(&mut self, span: Span, value: f64) {
        if span.overlap(self.window) == Time::ZERO {
            return;
        }
        for (time, change) in [(span.from, value), (span.to, -value)] {
            let x = (time.clamp(self.window.from, self.window.to) - self.window.from).0 as f64
                * self.columns_per_micro;
            let (column, part) = (x as usize, x - (x as usize) as f64);
            self.changes[column] += change * (1.0 - part);
            self.changes[column + 1] += change * part;
        }
    }

    fn add_series(&mut self, series: &Series) {
        let first =
            series.points.partition_point(|point| point.0 <= self.window.from).saturating_sub(1);
        for (index, &(time, value)) in series.points.iter().enumerate().skip(first) {
            let from = if index == 0 { time.min(self.window.from) } else { time };
            if from >= self.window.to {
                break;
            }
            self.add(
                Span::new(from, series.points.get(index + 1).map_or(Time::NEVER, |next| next.0)),
                value,
            );
        }
    }

    fn means(self, offset: f64) -> Vec<f32> {
        let running = self.changes[..self.changes.len() - 2].iter().scan(offset, |sum, change| {
            *sum += change;
            Some(sum.max(0.0) as f32)
        });
        running.collect()
    }
}

/// The mean sum of the amounts in each of so many columns.
pub fn occupancy(
    amounts: impl Iterator<Item = (Span, f64)>,
    window: Span,
    count: usize,
) -> Vec<f32> {
    let mut columns = Columns::new(window, count);
    amounts.for_each(|(span, amount)| columns.add(span, amount));
    columns.means(0.0)
}

/// A run's attempts, indexed by time.
#[derive(Default)]
pub struct Activity {
    run: Rc<Run>,
    index: SpanIndex,
}

impl Activity {
    pub fn new(run: Rc<Run>) -> Activity {
        let mut index = SpanIndex::default();
        run.attempts.iter().for_each(|attempt| index.push(Span::new(attempt.queued, attempt.end)));
        Activity { run, index }
    }

    /// Attempts that may wait or run at this time; no other does.
    pub fn near(&self, time: Time) -> impl Iterator<Item = usize> {
        self.index.near(Span::new(time, time))
    }

    pub fn running_at(&self, time: Time) -> impl Iterator<Item = usize> {
        self.near(time).filter(move |&index| self.run.attempts[index].span().contains(time))
    }

    pub fn means(&self, source: &Source, window: Span, count: usize) -> Vec<f32> {
        let mut columns = Columns::new(window, count);
        let attempts = self.index.near(window).map(|index| (index, &self.run.attempts[index]));
        match *source {
            Source::Sampled(ref series) => columns.add_series(series),
            Source::Running => attempts.for_each(|(_, attempt)| columns.add(attempt.span(), 1.0)),
            Source::Waiting => {
                attempts.for_each(|(_, attempt)| {
                    columns.add(Span::new(attempt.queued, attempt.start), 1.0)
                });
                self.run.unstarted.iter().for_each(|left| columns.add(left.span, 1.0));
            }
            Source::Held { resource, scale, offset } => {
                attempts.for_each(|(index, a)| {
                    columns.add(a.span(), scale * self.run.amounts_of(index)[resource] as f64)
                });
                return columns.means(offset);
            }
        }
        columns.means(0.0)
    }
}
