//! Grids of runs, in an order that depends on nothing but the grid, so that shards always agree.

use super::{Delays, Input, RunSpec};
use crate::model::{CompactSort, Error, Result};
use crate::report::{Grid, MAX_SWEEP_RUNS};
use xxhash_rust::xxh3::xxh3_64;

pub const POLICY_KEY: &str = "policy";

#[derive(Clone)]
pub struct Sweep {
    pub grid: Grid,
    pub runs: Vec<RunSpec>,
}

fn wrong_size() -> Error {
    Error::usage("a sweep may have from 1 to 100,000 runs")
}

/// `A,B,C`, where an item may be a range `FROM..TO` or `FROM..TO:STEP`.
pub fn values(text: &str) -> Result<Vec<String>> {
    let mut values = Vec::new();
    let mut depth = 0;
    // A comma within a formula's brackets parts nothing.
    let parts = move |mark: char| {
        depth += i32::from(mark == '(') - i32::from(mark == ')');
        mark == ',' && depth <= 0
    };
    for item in text.split(parts).map(str::trim).filter(|item| !item.is_empty()) {
        let Some((from, rest)) = item.split_once("..") else {
            values.push(item.to_owned());
            continue;
        };
        let (to, step) = rest.split_once(':').unwrap_or((rest, "1"));
        let [from, to, step] =
            [from, to, step].map(|number| number.trim().parse().unwrap_or(f64::NAN));
        let steps = (to - from) / step + 1e-9;
        if !(0.0..MAX_SWEEP_RUNS as f64).contains(&steps) {
            return Err(Error::usage(format!(
                "\"{item}\" is not a range such as 100..200:25, of up to 100,000 values"
            )));
        }
        if values.len() + steps as usize >= MAX_SWEEP_RUNS {
            return Err(wrong_size());
        }
        values.extend(
            (0..=steps as usize)
                .map(|count| (((from + step * count as f64) * 1e9).round() / 1e9).to_string()),
        );
    }
    Ok(values)
}

impl Sweep {
    /// `under` puts a run under another policy; the page does that without holding any policy's code.
    pub fn new(
        inputs: &[Input],
        base: &RunSpec,
        vary: Vec<(String, Vec<String>)>,
        seeds: usize,
        delays: &Delays,
        under: impl Fn(&RunSpec, &str) -> Option<RunSpec>,
    ) -> Result<Sweep> {
        for (position, (key, values)) in vary.iter().enumerate() {
            if values.is_empty() || vary[..position].iter().any(|other| other.0 == *key) {
                return Err(Error::usage(format!(
                    "{key} must be varied once, over at least one value"
                )));
            }
        }
        Sweep::of_cells(inputs, Grid { id: String::new(), vary, seeds }, |grid, cell| {
            let mut spec = base.clone();
            grid.values(cell)
                .filter(|(key, _)| *key != POLICY_KEY)
                .for_each(|(key, value)| spec.set.set(key, value));
            if let Some((_, policy)) = grid.values(cell).find(|(key, _)| *key == POLICY_KEY) {
                spec = under(&spec, policy)
                    .unwrap_or(RunSpec { policy: Some(policy.to_owned()), ..spec });
            }
            let delay = delays.against_ties(&spec).filter(|_| seeds > 1);
            spec.jittered(delay)
        })
    }

    /// The same runs on each of several traces, which become its first key.
    pub fn on_each(self, traces: Vec<String>, inputs: &[Input]) -> Result<Sweep> {
        let (cells, seeds, mut grid) = (self.grid.cells(), self.grid.seeds, self.grid);
        grid.vary.insert(0, ("trace".into(), traces));
        Sweep::of_cells(inputs, grid, |_, cell| self.runs[cell % cells * seeds].clone())
    }

    /// Each run under so many seeds, with its arrivals delayed by up to `jitter` seconds.
    pub fn repeats(runs: &[RunSpec], seeds: usize, jitter: Option<f64>) -> Result<Sweep> {
        let vary = vec![("Run".to_owned(), runs.iter().map(RunSpec::label).collect())];
        Sweep::of_cells(&[], Grid { id: String::new(), vary, seeds }, |_, cell| {
            runs[cell].clone().jittered(jitter)
        })
    }

    fn of_cells(
        inputs: &[Input],
        grid: Grid,
        cell: impl Fn(&Grid, usize) -> RunSpec,
    ) -> Result<Sweep> {
        if !(1..=MAX_SWEEP_RUNS).contains(&grid.runs()) {
            return Err(wrong_size());
        }
        let run = |run: usize| {
            let spec = cell(&grid, run / grid.seeds);
            RunSpec {
                seed: spec.seed.wrapping_add((run % grid.seeds) as u64),
                digest: None,
                ..spec
            }
        };
        let runs: Vec<RunSpec> = (0..grid.runs()).map(run).collect();
        let mut sources: Vec<String> = inputs.iter().map(Input::identity).collect();
        sources.sort_compactly_by(Ord::cmp);
        let id =
            format!("{:016x}", xxh3_64(serde_json::json!([sources, runs]).to_string().as_bytes()));
        Ok(Sweep { grid: Grid { id, ..grid }, runs })
    }
}
