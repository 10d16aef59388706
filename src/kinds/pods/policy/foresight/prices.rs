//! Cluster-wide prices for each size of share. A gap is worth little if the sizes that would fill
//! it are scarce, because every other gap wants them too.
//!
//! The prices are the dual of the linear programme that packs the pods still to come into the free
//! GPUs. It is smoothed by a temperature and solved by scaling, as in Sinkhorn's algorithm.

use super::{Kind, by_size};
use crate::model::{NodeState, WHOLE_GPU};

/// Sizes are counted in these many thousandths of a GPU.
const GRAIN: usize = 10;
const GRAINS: usize = WHOLE_GPU as usize / GRAIN;
/// In thousandths. Above 1.5, so that exp(1000 / temperature) fits a float.
const TEMPERATURE: f64 = 4.6;
/// The demand expected to come: the free GPU, and this share of the whole cluster more.
const EXCESS_DEMAND: f64 = 0.25;
const ROUNDS: usize = 100;

#[derive(Clone)]
struct Size {
    grains: usize,
    /// How many such shares arrive with each thousandth of demand.
    rate: f64,
    /// From 0 to the size itself, in thousandths.
    price: f64,
}

#[derive(Clone)]
pub struct Prices {
    sizes: Vec<Size>,
    worth: Vec<f64>,
}

impl Prices {
    pub fn new(kinds: &[Kind], mean_gpu_milli: f64) -> Prices {
        let mut sizes: Vec<Size> = Vec::new();
        for (milli, rate) in
            by_size(kinds, |(pod, share)| share * f64::from(pod.gpus) / mean_gpu_milli)
        {
            match sizes.last_mut().filter(|last| last.grains == milli.div_ceil(GRAIN)) {
                Some(same) => same.rate += rate,
                None => sizes.push(Size { grains: milli.div_ceil(GRAIN), rate, price: 0.0 }),
            }
        }
        Prices { sizes, worth: Vec::new() }
    }

    /// By a GPU's free thousandths: the most that filling it gains, after paying for the shares.
    pub fn worth(&self) -> &[f64] {
        &self.worth
    }

    /// Moves each price until the gaps would absorb as many of that size as are expected.
    pub fn revise(&mut self, nodes: &[NodeState]) {
        let (mut gaps, mut demand) = ([0.0; GRAINS + 1], 0.0);
        for gpu in nodes.iter().filter(|node| node.up).flat_map(|node| &node.gpus) {
            gaps[usize::from(gpu.free_milli) / GRAIN] += 1.0;
            demand += f64::from(gpu.free_milli) + EXCESS_DEMAND * f64::from(WHOLE_GPU);
        }
        for _ in 0..ROUNDS {
            for (absorbed, size) in self.absorbed(gaps).into_iter().zip(&mut self.sizes) {
                let surplus =
                    libm::log((absorbed + 1e-9) / (size.rate * demand + 1e-9)).clamp(-3.0, 3.0);
                size.price = (size.price + 0.5 * TEMPERATURE * surplus)
                    .clamp(0.0, (size.grains * GRAIN) as f64);
            }
        }
        let by_grains = self.patterns().1.map(|sum| TEMPERATURE * libm::log(sum));
        self.worth = (0..=usize::from(WHOLE_GPU)).map(|free| by_grains[free / GRAIN]).collect();
    }

    /// Each size's weight, and for each gap the summed weight of all the ways to fill it.
    fn patterns(&self) -> (Vec<f64>, [f64; GRAINS + 1]) {
        let gain =
            |size: &Size| libm::exp(((size.grains * GRAIN) as f64 - size.price) / TEMPERATURE);
        let weights: Vec<f64> = self.sizes.iter().map(gain).collect();
        let mut sums = [1.0; GRAINS + 1];
        for gap in 1..=GRAINS {
            let fitting =
                self.sizes.iter().zip(&weights).take_while(|(size, _)| size.grains <= gap);
            sums[gap] +=
                fitting.map(|(size, weight)| weight * sums[gap - size.grains]).sum::<f64>();
        }
        (weights, sums)
    }

    /// How many shares of each size the gaps take when each is filled in proportion to the weights.
    fn absorbed(&self, mut gaps: [f64; GRAINS + 1]) -> Vec<f64> {
        let (weights, sums) = self.patterns();
        let mut absorbed = vec![0.0; self.sizes.len()];
        for gap in (1..=GRAINS).rev() {
            let per_weight = gaps[gap] / sums[gap];
            for (index, size) in
                self.sizes.iter().enumerate().take_while(|(_, size)| size.grains <= gap)
            {
                let count = per_weight * weights[index] * sums[gap - size.grains];
                absorbed[index] += count;
                gaps[gap - size.grains] += count;
            }
        }
        absorbed
    }
}
