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

    /// How far each job's two waits are apart.
    pub fn distances(&self, other: &Waits) -> Waits {
        Waits(self.0.iter().zip(&other.0).map(|(here, there)| (here - there).abs()).collect())
    }

    /// How many jobs make up half of the difference between the two means, if they are only a few.
    pub fn few_behind_difference(&self, other: &Waits) -> Option<usize> {
        few_making_half(self.paired(other).map(|(_, [here, there])| there - here).collect())
    }
}

/// How many of the amounts make up half of their sum, if that is at most ten, and at most one in fifty.
pub fn few_making_half(mut amounts: Vec<f64>) -> Option<usize> {
    let total: f64 = amounts.iter().sum();
    let (most, mut share) = (if total == 0.0 { 0 } else { (amounts.len() / 50).min(10) }, 0.0);
    (1..=most).find(|_| {
        let shares = amounts.iter().map(|amount| amount / total).enumerate();
        let (position, largest) = shares.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        amounts.swap_remove(position);
        share += largest;
        share >= 0.5
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_jobs_that_make_half_of_a_sum_are_counted() {
        let among = |count, large: &[f64]| few_making_half([&vec![1.0; count], large].concat());
        assert_eq!(among(600, &[400.0, 500.0, 100.0]), Some(2));
        assert_eq!(among(600, &[-900.0, 100.0]), Some(1));
        assert_eq!(among(600, &[50.0; 12]), None);
        assert_eq!(among(60, &[40.0, 50.0, 10.0]), None);
        assert_eq!(among(600, &[-600.0]), None);
    }
}
