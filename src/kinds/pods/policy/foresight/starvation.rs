//! How much of a node's expected GPU fill is lost because random pods use up its CPU, or its
//! memory, first. A table by dynamic programming, over what is free and what there is to fill.

use super::Kind;
use crate::model::Demand;
use std::collections::BTreeMap;

const RESOURCE_STEPS: usize = 192;
const FILL_STEPS: usize = 80;
/// How likely, beside its share, a GPU pod that lacks the resource is to end the filling.
const ENDING_WEIGHT: f64 = 0.074;
/// How likely, beside its share, a pod without GPUs is to land on the node.
const CPU_ONLY_WEIGHT: f64 = 0.53;

/// An expected fill is a little under the free GPU, so a pod that nearly fits it does fit.
const NEARLY: f64 = 0.95;

pub struct Starvation {
    steps_per_unit: f64,
    steps_per_milli: f64,
    /// In fill steps, by resource step and then fill step; a spare row and column close the edges.
    losses: Vec<[f64; FILL_STEPS + 2]>,
}

impl Starvation {
    pub fn new(
        kinds: &[Kind],
        need: fn(&Demand) -> i64,
        most: i64,
        most_gpu_milli: i64,
    ) -> Starvation {
        let mut table = Starvation {
            steps_per_unit: RESOURCE_STEPS as f64 / most as f64,
            steps_per_milli: FILL_STEPS as f64 / most_gpu_milli as f64,
            losses: vec![[0.0; FILL_STEPS + 2]; RESOURCE_STEPS + 2],
        };
        // Pods that differ by less than a step are one kind here. Each takes at least one, so that
        // a cell depends only on cells before it.
        let mut merged = BTreeMap::new();
        for (pod, share) in kinds {
            let needed = (need(pod) as f64 * table.steps_per_unit).round().max(1.0) as usize;
            *merged.entry((needed, pod.gpu_total())).or_insert(0.0) +=
                share * if pod.gpus == 0 { CPU_ONLY_WEIGHT } else { 1.0 };
        }
        let pods: Vec<_> = merged
            .into_iter()
            .map(|((needed, milli), weight)| (needed, milli as f64 * table.steps_per_milli, weight))
            .collect();
        for free in 0..=RESOURCE_STEPS {
            for fill in 1..=FILL_STEPS {
                table.losses[free][fill] = table.expected_loss(&pods, free, fill as f64);
            }
        }
        table
    }

    fn expected_loss(&self, pods: &[(usize, f64, f64)], free: usize, fill: f64) -> f64 {
        let (mut loss, mut weights) = (0.0, 0.0);
        for &(needed, gpu, weight) in pods.iter().filter(|pod| pod.1 * NEARLY <= fill) {
            let (weight, outcome) = match free.checked_sub(needed) {
                Some(left) => (weight, self.along_fill(left, (fill - gpu).max(0.0))),
                None if gpu > 0.0 => (weight * ENDING_WEIGHT, fill),
                None => continue,
            };
            (loss, weights) = (loss + weight * outcome, weights + weight);
        }
        if weights > 0.0 { loss / weights } else { fill }
    }

    fn along_fill(&self, free: usize, fill: f64) -> f64 {
        let (row, step) = (&self.losses[free], fill as usize);
        row[step] + (row[step + 1] - row[step]) * (fill - step as f64)
    }

    /// Thousandths of a GPU lost, out of `fill_milli`, with `free` of the resource left.
    pub fn loss(&self, free: i64, fill_milli: f64) -> f64 {
        let (free, fill) = (free as f64 * self.steps_per_unit, fill_milli * self.steps_per_milli);
        let (lower, upper) =
            (self.along_fill(free as usize, fill), self.along_fill(free as usize + 1, fill));
        (lower + (upper - lower) * (free - (free as usize) as f64)) / self.steps_per_milli
    }
}
