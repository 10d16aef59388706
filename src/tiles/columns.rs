//! A chart's values: the exact mean of each line over each column of a window.

use super::index::{CHUNK, SpanIndex};
use crate::model::{InBatches, Run, Series, Span, Time};
use crate::report::Source;
use std::sync::Arc;

const RUNNING: usize = 3;
const WAITING: usize = 4;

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

    #[inline]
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

    fn has_in_one(&self, span: Span) -> bool {
        let column =
            |time: Time| ((time - self.window.from).0 as f64 * self.columns_per_micro).floor();
        column(span.from) == column(span.to)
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
    run: Arc<Run>,
    index: SpanIndex,
    /// By chunk of the index: each kind of `load`, summed over time.
    totals: Vec<[f64; 5]>,
}

/// Millicores, MiB, thousandths of a GPU, running and waiting: when an attempt adds to each, and how much.
fn load(run: &Run, index: usize, kind: usize) -> (Span, f64) {
    let attempt = &run.attempts[index];
    match kind {
        RUNNING => (attempt.span(), 1.0),
        WAITING => (Span::new(attempt.queued, attempt.start), 1.0),
        resource => (attempt.span(), run.amounts_of(index)[resource] as f64),
    }
}

impl Activity {
    pub fn new(run: Arc<Run>) -> Activity {
        let mut index = SpanIndex::default();
        let mut totals = vec![[0.0; 5]; run.attempts.len().div_ceil(CHUNK)];
        run.attempts.iter().enumerate().each_in_batches(|(position, attempt)| {
            index.push(Span::new(attempt.queued, attempt.end));
            let [ran, waited] =
                [attempt.span().length(), attempt.wait()].map(|time| time.0.max(0) as f64);
            let [cpu, memory, gpu] = run.amounts_of(position).map(|amount| amount as f64 * ran);
            let sums = totals[position / CHUNK].iter_mut();
            sums.zip([cpu, memory, gpu, ran, waited]).for_each(|(sum, part)| *sum += part);
        });
        Activity { run, index, totals }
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
        let (kind, scale, offset) = match *source {
            Source::Sampled(ref series) => {
                columns.add_series(series);
                return columns.means(0.0);
            }
            Source::Running => (RUNNING, 1.0, 0.0),
            Source::Waiting => (WAITING, 1.0, 0.0),
            Source::Held { resource, scale, offset } => (resource, scale, offset),
        };
        for (span, positions) in self.index.chunks_near(window) {
            // Zoomed out, most chunks lie within one column, and only their totals matter.
            if columns.has_in_one(span) {
                let total = self.totals[positions.start / CHUNK][kind];
                columns.add(span, scale * total / span.length().0.max(1) as f64);
                continue;
            }
            for (span, amount) in positions.map(|index| load(&self.run, index, kind)) {
                columns.add(span, scale * amount);
            }
        }
        if kind == WAITING {
            self.run.unstarted.iter().for_each(|left| columns.add(left.span, 1.0));
        }
        columns.means(offset)
    }
}
