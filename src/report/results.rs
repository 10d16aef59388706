//! The runs of a sweep, or of one shard of it. As JSON, this is what `sweep` prints and `merge` reads.

use super::{Cell, Change, Figure, Report, Table};
use crate::model::{Error, Result, Settings};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::borrow::Borrow;

/// Student's t for a 95% interval, by degrees of freedom from 1.
const T_95: [f64; 15] =
    [12.71, 4.3, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23, 2.2, 2.18, 2.16, 2.14, 2.13];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// A hash of the inputs and of every run's settings: shards merge only if theirs are equal.
    pub id: String,
    /// Each key with its values. The last varies fastest, and the seed faster still.
    pub vary: Vec<(String, Vec<String>)>,
    pub seeds: usize,
}

impl Grid {
    pub fn cells(&self) -> usize {
        self.vary.iter().fold(1, |cells, axis| cells.saturating_mul(axis.1.len()))
    }

    pub fn runs(&self) -> usize {
        self.cells().saturating_mul(self.seeds)
    }

    /// By key: the position of a cell's value.
    pub fn positions(&self, mut cell: usize) -> Vec<usize> {
        let mut positions = vec![0; self.vary.len()];
        for (position, (_, values)) in positions.iter_mut().zip(&self.vary).rev() {
            (*position, cell) = (cell % values.len(), cell / values.len());
        }
        positions
    }

    pub fn values(&self, cell: usize) -> impl Iterator<Item = (&str, &str)> {
        self.vary
            .iter()
            .zip(self.positions(cell))
            .map(|((key, values), position)| (key.as_str(), values[position].as_str()))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    #[serde(rename = "schedarium_sweep")]
    pub grid: Grid,
    /// What the runs' keys mean; the values here are 0.
    pub metrics: Vec<Figure>,
    /// Each is `run`'s JSON with its `index`, `set` and `seed`; in order.
    pub runs: Vec<Value>,
}

fn index(run: &Value) -> usize {
    run["index"].as_u64().map_or(usize::MAX, |index| index as usize)
}

pub fn mean<T: Borrow<f64>>(values: impl IntoIterator<Item = T>) -> f64 {
    let add = |(sum, count), value: T| (sum + value.borrow(), count + 1.0);
    let (sum, count): (f64, f64) = values.into_iter().fold((0.0, 0.0), add);
    sum / count
}

/// Half the width of the 95% interval of the mean.
fn margin(values: &[f64]) -> f64 {
    let (count, mean) = (values.len() as f64, mean(values));
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    T_95.get(values.len().wrapping_sub(2)).unwrap_or(&2.1) * (variance / count).sqrt()
}

/// The 95% interval of the mean, for two values or more.
pub fn interval_of(values: &[f64]) -> Option<[f64; 2]> {
    (values.len() > 1).then(|| [-1.0, 1.0].map(|side| mean(values) + side * margin(values)))
}

impl Results {
    pub fn new(grid: Grid) -> Results {
        Results { grid, ..Results::default() }
    }

    pub fn add(&mut self, position: usize, set: &Settings, seed: u64, report: &Report) {
        let mut run = report.to_json_with(set, seed);
        run["index"] = json!(position);
        self.absorb([run], &report.figures);
    }

    fn absorb(&mut self, runs: impl IntoIterator<Item = Value>, metrics: &[Figure]) {
        for run in runs {
            if let Err(position) = self.runs.binary_search_by_key(&index(&run), index) {
                self.runs.insert(position, run);
            }
        }
        for figure in metrics {
            match self.metrics.iter_mut().find(|known| known.key == figure.key) {
                Some(known) => known.headline |= figure.headline,
                None => self.metrics.push(Figure { value: 0.0, ..figure.clone() }),
            }
        }
    }

    /// Checks a shard that was read from a file, and adds it.
    pub fn merge(mut self, other: Results) -> Result<Results> {
        if other.grid != self.grid {
            return Err(Error::input("these results are of different sweeps"));
        }
        if !(1..=MAX_SWEEP_RUNS).contains(&self.grid.runs())
            || other.runs.iter().any(|run| index(run) >= self.grid.runs())
        {
            return Err(Error::input("the runs do not fit the sweep's grid"));
        }
        self.absorb(other.runs, &other.metrics);
        Ok(self)
    }

    /// A figure of a cell, for each of its seeds that is there.
    pub fn values(&self, cell: usize, key: &str) -> Vec<f64> {
        let [first, after] = [cell, cell + 1]
            .map(|cell| self.runs.partition_point(|run| index(run) < cell * self.grid.seeds));
        self.runs[first..after]
            .iter()
            .filter_map(|run| key.split('.').fold(run, |parent, key| &parent[key]).as_f64())
            .collect()
    }

    /// Those worth comparing.
    pub fn main_metrics(&self) -> impl Iterator<Item = &Figure> + Clone {
        self.metrics
            .iter()
            .filter(|figure| figure.headline && figure.better != super::Better::Neither)
    }

    /// For a sweep in which some cell's seeds all gave the same figures.
    pub fn same_seeds_note(&self) -> Option<String> {
        let is_steady = |cell: usize| {
            let mut all = self.main_metrics().map(|figure| self.values(cell, &figure.key));
            all.clone().any(|values| values.len() > 1) && all.all(|values| are_alike(&values))
        };
        (0..self.grid.cells()).any(is_steady).then(|| "Rows without ± gave the same figures under every seed, so they say nothing about chance. Set jitter_s, say to 60, to delay arrivals at random.".into())
    }

    /// A row for each cell: the means, with their 95% intervals if there are several seeds.
    pub fn table(&self) -> Table {
        let row = |cell: usize| {
            let figures =
                self.main_metrics().map(|figure| interval(figure, &self.values(cell, &figure.key)));
            self.grid.values(cell).map(|(_, value)| Cell::from(value)).chain(figures).collect()
        };
        let header = self
            .grid
            .vary
            .iter()
            .map(|axis| axis.0.clone())
            .chain(self.main_metrics().map(|figure| figure.label.clone()));
        Table {
            title: self.same_seeds_note().unwrap_or_default(),
            header: header.collect(),
            rows: (0..self.grid.cells()).map(row).collect(),
        }
    }

    /// Whether the interval of a cell's differences from the baseline's, seed by seed, holds zero.
    pub fn is_within_noise(&self, cell: usize, baseline: usize, key: &str) -> Option<bool> {
        let (own, other) = (self.values(cell, key), self.values(baseline, key));
        let differences: Vec<f64> =
            own.iter().zip(&other).map(|(own, other)| own - other).collect();
        (differences.len() > 1 && cell != baseline)
            .then(|| mean(&differences).abs() <= margin(&differences))
    }

    /// For repeats of several runs, one to a cell.
    pub fn noise_table(&self, baseline: usize) -> Table {
        let cell = |figure: &Figure, cell: usize| {
            let values = self.values(cell, &figure.key);
            let change =
                self.is_within_noise(cell, baseline, &figure.key).and_then(
                    |is_noise| match is_noise {
                        true => Some(Change { text: "within the noise".into(), is_better: None }),
                        false => Figure { value: mean(&values), ..figure.clone() }
                            .change_from(mean(self.values(baseline, &figure.key))),
                    },
                );
            Cell { change, ..interval(figure, &values) }
        };
        let row = |run: usize| {
            self.grid
                .values(run)
                .map(|(_, label)| Cell::from(label))
                .chain(self.main_metrics().map(|figure| cell(figure, run)))
                .collect()
        };
        Table {
            title: format!("Means of {} repeats, with 95% intervals", self.grid.seeds),
            rows: (0..self.grid.cells()).map(row).collect(),
            ..self.table()
        }
    }
}

pub const MAX_SWEEP_RUNS: usize = 100_000;

/// Within a ten-thousandth, which no printed figure shows.
fn are_alike(values: &[f64]) -> bool {
    values.iter().all(|value| (value - values[0]).abs() <= 1e-4 * values[0].abs())
}

fn interval(figure: &Figure, values: &[f64]) -> Cell {
    match values.len() {
        0 => Cell::default(),
        // Runs without any chance in them have no interval to give.
        _ if are_alike(values) => figure.unit.format(mean(values)).into(),
        _ => {
            format!("{} ± {}", figure.unit.format(mean(values)), figure.unit.format(margin(values)))
                .into()
        }
    }
}
