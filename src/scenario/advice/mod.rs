//! Advice: a search for the changes that best meet a goal. This part keeps the books and holds no
//! jobs, so the page can run it; `engine::advice` makes the runs.

mod answer;
mod guard;
mod moves;
mod search;

pub use answer::{Advice, AdvisedOption, GoalFigure};
pub use guard::{Breach, Guard, Terms};
pub use search::Search;

use super::RunSpec;
use crate::model::units::Unit;
use serde::{Deserialize, Serialize};

/// What was asked, as links hold it. The same question always gives the same advice.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Brief {
    pub base: RunSpec,
    /// Guards may follow it, after "and" or a semicolon.
    pub goal: String,
    pub guards: Vec<String>,
    /// The text of the offer list; empty to search the configuration.
    pub offers: String,
    pub budget: Option<f64>,
    /// The topics or keys that may be changed; empty for all.
    pub only: Vec<String>,
    /// How many candidates the search may try.
    pub tries: Option<usize>,
    /// How many fresh seeds its results are measured with.
    pub seeds: Option<usize>,
}

/// All that a search needs to know of the input.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Space {
    /// By knob and change.
    pub knobs: Vec<Vec<Step>>,
    pub is_purchase: bool,
    pub unit: Unit,
    pub search_seeds: Vec<u64>,
    pub fresh_seeds: Vec<u64>,
    /// How many jobs the goal and the guards could count.
    pub jobs: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub sentence: String,
    pub price: f64,
    /// It takes more than an edit of the configuration file.
    pub needs_command: bool,
}

/// Pairs of a knob and one of its changes, in the order of the knobs. Empty for no change.
pub type Choice = Vec<(usize, usize)>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Task {
    pub choice: Choice,
    pub seed: u64,
}

/// What is kept of one run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trial {
    /// The goal's figure over the jobs that the search sees, over the others, and over both.
    pub seen: f64,
    pub unseen: f64,
    pub whole: f64,
    /// The mean wait of the first, which tells apart candidates whose figures are equal.
    pub seen_mean: f64,
    /// Of all jobs, whether or not the goal counts them.
    pub mean_wait: f64,
    /// Jobs that start when nothing is changed, and not here.
    pub refused: usize,
    /// Runs that were cut short, by preemption or a node's failure.
    pub lost_runs: usize,
    /// By guard: its figure, or the mean wait of each of its groups. Last comes that of each account or user.
    pub guarded: Vec<Vec<f32>>,
}

/// A choice's trials, one for each seed.
pub type Trials = Vec<Trial>;

impl Space {
    pub fn steps<'a>(&'a self, choice: &'a Choice) -> impl Iterator<Item = &'a Step> {
        choice.iter().map(|&(knob, change)| &self.knobs[knob][change])
    }

    pub fn price(&self, choice: &Choice) -> f64 {
        self.steps(choice).fold(0.0, |sum, step| sum + step.price)
    }
}

pub fn mean(trials: &[Trial], figure: impl Fn(&Trial) -> f64) -> f64 {
    trials.iter().map(figure).sum::<f64>() / trials.len() as f64
}

/// What a search leaves for the report.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    /// Under the fresh seeds.
    pub baseline: Trials,
    pub finalists: Vec<(Choice, Trials)>,
    pub tried: usize,
    /// Those of them that refuse jobs or throw runs away, that break a guard, and that cannot be run.
    pub refusing: usize,
    pub breaching: usize,
    pub failed: usize,
    pub is_exhaustive: bool,
    pub was_stopped: bool,
}
