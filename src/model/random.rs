//! Random numbers that are the same on every platform: a PCG stream, and `libm` for the
//! functions whose standard versions differ between native code and WebAssembly.

use rand_core::RngCore;
use rand_pcg::Pcg64;
use xxhash_rust::xxh3::xxh3_128_with_seed;

#[derive(Clone, Debug)]
pub struct Rng(Pcg64);

impl Rng {
    /// Each `purpose` gets its own stream, so that one use of a seed never disturbs another.
    pub fn new(seed: u64, purpose: &str) -> Rng {
        Rng(Pcg64::new(xxh3_128_with_seed(purpose.as_bytes(), seed), 0))
    }

    /// A new stream, independent of what this one gives from now on.
    pub fn fork(&mut self) -> Rng {
        Rng::new(self.0.next_u64(), "fork")
    }

    /// Uniform in `0..bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }

    /// Uniform in `[low, high)`.
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * ((self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64)
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.between(0.0, 1.0) < probability
    }

    pub fn exponential(&mut self, mean: f64) -> f64 {
        -mean * libm::log(1.0 - self.between(0.0, 1.0))
    }

    /// `sigma` is the standard deviation of the logarithm.
    pub fn lognormal(&mut self, median: f64, sigma: f64) -> f64 {
        let radius = self.exponential(2.0).sqrt();
        let normal = radius * libm::cos(self.between(0.0, std::f64::consts::TAU));
        median * libm::exp(sigma * normal)
    }

    /// One of the items, which must not be empty, in proportion to its weight.
    pub fn weighted<'a, T>(&mut self, items: &'a [(f64, T)]) -> &'a T {
        let mut left = self.between(0.0, items.iter().map(|item| item.0).sum());
        let drawn = items.iter().find(|item| {
            left -= item.0;
            left < 0.0
        });
        &drawn.unwrap_or(&items[items.len() - 1]).1
    }

    /// One of the items, each as likely as the next.
    pub fn pick<T>(&mut self, items: impl Iterator<Item = T>) -> Option<T> {
        let mut items: Vec<T> = items.collect();
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
