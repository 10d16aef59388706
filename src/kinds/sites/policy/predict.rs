//! Guesses at how long a pilot will wait.

use super::params::{BIAS, NOISE, PREDICTOR};
use super::queue::{Order, Queue, pilot_waits};
use crate::model::{Result, Rng, RunData, Settings, Time};

/// The jobs that a history looks back on.
const HISTORY: usize = 50;
/// Nine in ten normal draws lie within this many standard deviations.
const NINETY_PERCENT: f64 = 1.645;

#[derive(Clone, Copy)]
pub enum Predictor {
    Median,
    Mean,
    Replay,
    Oracle,
    Noisy { bias: f64, sigma: f64 },
}

/// A wait, and an interval that is meant to hold the real one nine times in ten.
pub type Prediction = (Time, [Time; 2]);

impl Predictor {
    pub fn new(settings: &Settings) -> Predictor {
        match settings.text(&PREDICTOR) {
            "mean" => Predictor::Mean,
            "replay" => Predictor::Replay,
            "oracle" => Predictor::Oracle,
            "noisy" => {
                Predictor::Noisy { bias: settings.number(&BIAS), sigma: settings.number(&NOISE) }
            }
            _ => Predictor::Median,
        }
    }

    /// `simulated` is the site's run; without one, the history is drawn from the measured waits.
    pub fn predict(
        self,
        queue: &Queue,
        simulated: Option<&RunData>,
        order: Order,
        truth: Time,
        rng: &mut Rng,
    ) -> Result<Prediction> {
        Ok(match (self, simulated) {
            (Predictor::Oracle, _) => (truth, [truth; 2]),
            (Predictor::Noisy { bias, sigma }, _) => {
                let guess = truth.scaled(rng.lognormal(bias, sigma));
                (
                    guess,
                    [-1.0, 1.0].map(|side| guess.scaled(libm::exp(side * NINETY_PERCENT * sigma))),
                )
            }
            (Predictor::Replay, Some(replay)) => {
                let guess = pilot_waits(&queue.replayed(replay, order)?).min().unwrap_or_default();
                (guess, [Time::ZERO, guess])
            }
            (_, Some(replay)) => self.summarise(recent_waits(replay, queue.opening(), order.nodes)),
            (_, None) => {
                let measured = &queue.site.profile.waits;
                self.summarise((0..HISTORY).map(|_| measured[rng.below(measured.len())]).collect())
            }
        })
    }

    fn summarise(self, mut waits: Vec<Time>) -> Prediction {
        waits.sort_unstable();
        let at =
            |percent: usize| waits.get(waits.len() * percent / 100).copied().unwrap_or_default();
        let mean = Time(waits.iter().map(|wait| wait.0).sum::<i64>() / waits.len().max(1) as i64);
        (if matches!(self, Predictor::Mean) { mean } else { at(50) }, [at(5), at(95)])
    }
}

/// Of the jobs that started last before `now`, in the size nearest to the pilot's.
fn recent_waits(RunData { workload, run, .. }: &RunData, now: Time, nodes: i64) -> Vec<Time> {
    let size = |job| workload.shape(job).cpu_milli / 1000;
    let started = run.attempts.iter().rev().filter(|attempt| attempt.start < now);
    let nearest = started
        .clone()
        .map(|attempt| size(attempt.job))
        .min_by_key(|size| (size.abs_diff(nodes), -size));
    started
        .filter(|attempt| Some(size(attempt.job)) == nearest)
        .take(HISTORY)
        .map(|attempt| attempt.wait())
        .collect()
}
