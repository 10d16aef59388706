//! Each job's wait in one run, kept by its row in the source, so that runs of one log can be paired.

use super::figures::first_attempts;
use crate::model::{InBatches, RunData};

/// Seconds; NaN for a job that never started, or whose wait does not count.
#[derive(Clone, Debug)]
pub struct Waits(pub Vec<f64>);

impl Waits {
    pub fn of(RunData { workload, run, .. }: &RunData) -> Waits {
        let mut waits = vec![f64::NAN; workload.names.len()];
        first_attempts(workload, run).each_in_batches(|attempt| {
            waits[workload[attempt.job].row as usize] = attempt.wait().as_seconds();
        });
        Waits(waits)
    }

    /// Job by job, over the runs in which it started. There must be at least one run.
    pub fn mean_of(runs: &[&Waits]) -> Waits {
        let mean = |row| {
            let known = runs.iter().filter_map(|run| run.get(row));
            known.clone().sum::<f64>() / known.count() as f64
        };
        Waits((0..runs[0].0.len()).map(mean).collect())
    }

    pub fn get(&self, row: usize) -> Option<f64> {
        self.0.get(row).copied().filter(|wait| !wait.is_nan())
    }

    /// The rows of the jobs that started in both, with their waits here and there.
    pub fn paired<'a>(&'a self, other: &'a Waits) -> impl Iterator<Item = (usize, [f64; 2])> + 'a {
        (0..self.0.len()).filter_map(|row| Some((row, [self.get(row)?, other.get(row)?])))
    }

    /// The mean wait here and there, over the jobs that started in both.
    pub fn paired_means(&self, other: &Waits) -> [f64; 2] {
        let (count, sums) = self.paired(other).fold((0.0, [0.0; 2]), |(count, sums), (_, pair)| {
            (count + 1.0, [sums[0] + pair[0], sums[1] + pair[1]])
        });
        sums.map(|sum| sum / count)
    }
}
