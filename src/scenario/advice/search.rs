//! The course of a search: rounds of candidates under the search's seeds, and then the best few under
//! fresh ones. A round depends only on the results before it, so the number of cores changes nothing.

use super::moves::{Candidates, Score};
use super::{Breach, Brief, Choice, Findings, Space, Task, Terms, Trial, Trials, mean};
use crate::model::{Progress, Result};
use std::collections::BTreeMap;

pub const USUAL_TRIES: usize = 300;
/// These are shares of the goal's figure. Each further change must gain so much, and one that needs a
/// command besides the file that much more. The mean wait counts a little, to break ties.
const WORTH_A_CHANGE: f64 = 0.02;
const WORTH_A_COMMAND: f64 = 0.05;
const WEIGHT_OF_MEAN: f64 = 0.05;
/// After a stop, only so many are measured afresh.
const FINALISTS_AFTER_STOP: usize = 2;

pub struct Search {
    terms: Terms,
    candidates: Candidates,
    tries: usize,
    /// The candidates that need no results to be chosen.
    opening: Vec<Choice>,
    is_exhaustive: bool,
    /// `None` for a run that failed.
    trials: BTreeMap<Task, Option<Trial>>,
    finalists: Option<Vec<Choice>>,
    is_stopped: bool,
    fresh_runs: usize,
}

impl Search {
    pub fn new(brief: &Brief, space: Space) -> Result<Search> {
        let (terms, tries) = (Terms::parse(brief)?, brief.tries.unwrap_or(USUAL_TRIES).max(1));
        let candidates = Candidates { space, budget: brief.budget, scores: BTreeMap::new() };
        let all = candidates.all(tries);
        let is_exhaustive = all.is_some();
        let opening =
            all.unwrap_or_else(|| candidates.opening(tries, tries.saturating_sub(USUAL_TRIES)));
        let (trials, finalists, is_stopped, fresh_runs) = Default::default();
        Ok(Search {
            terms,
            candidates,
            tries,
            opening,
            is_exhaustive,
            trials,
            finalists,
            is_stopped,
            fresh_runs,
        })
    }

    /// The runs that can be made before any result is known, which is what shards divide.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn opening_tasks(&self) -> Vec<Task> {
        let choices = [vec![Choice::new()], self.opening.clone()].concat();
        self.missing(&choices, &self.candidates.space.search_seeds)
    }

    /// The runs to make next, side by side; none once the search is over.
    pub fn next(&mut self) -> Vec<Task> {
        if self.finalists.is_none() {
            let seeds = &self.candidates.space.search_seeds;
            for round in [&[Choice::new()][..], &self.opening] {
                let tasks = self.missing(round, seeds);
                if !tasks.is_empty() && !self.is_stopped {
                    return tasks;
                }
            }
            let left = self.tries.saturating_sub(self.candidates.scores.len());
            if left > 0 && !self.is_stopped && !self.is_exhaustive {
                let round: Vec<Choice> = self.candidates.round().into_iter().take(left).collect();
                if !round.is_empty() {
                    return self.missing(&round, seeds);
                }
            }
            let mut finalists = self.candidates.finalists();
            if self.is_stopped {
                finalists.truncate(FINALISTS_AFTER_STOP);
            }
            self.finalists = Some(finalists);
        }
        let choices = [vec![Choice::new()], self.finalists.clone().unwrap_or_default()].concat();
        self.missing(&choices, &self.candidates.space.fresh_seeds)
    }

    fn missing(&self, choices: &[Choice], seeds: &[u64]) -> Vec<Task> {
        let tasks = choices
            .iter()
            .flat_map(|choice| seeds.iter().map(|&seed| Task { choice: choice.clone(), seed }));
        tasks.filter(|task| !self.trials.contains_key(task)).collect()
    }

    /// The error of a run that changes nothing is the user's; any other only rules its candidate out.
    pub fn record(&mut self, task: Task, trial: Result<Trial>) -> Result<()> {
        let choice = task.choice.clone();
        self.trials.insert(task, if choice.is_empty() { Some(trial?) } else { trial.ok() });
        let seeds = self.candidates.space.search_seeds.clone();
        if self.finalists.is_some() {
            self.fresh_runs += 1;
        } else if self.missing(&[Choice::new()], &seeds).is_empty() {
            // Shards may have brought other runs before the last of no change.
            for choice in if choice.is_empty() { self.opening.clone() } else { vec![choice] } {
                if self.missing(std::slice::from_ref(&choice), &seeds).is_empty() {
                    let score = self.score(&choice);
                    self.candidates.scores.insert(choice, score);
                }
            }
        }
        Ok(())
    }

    fn trials_of(&self, choice: &Choice, seeds: &[u64]) -> Option<Trials> {
        let of = |&seed: &u64| self.trials.get(&Task { choice: choice.clone(), seed })?.clone();
        seeds.iter().map(of).collect()
    }

    fn score(&self, choice: &Choice) -> Option<Score> {
        let space = &self.candidates.space;
        let before = self.trials_of(&Choice::new(), &space.search_seeds)?;
        let after = self.trials_of(choice, &space.search_seeds)?;
        let [old, value] = [&before, &after].map(|trials| mean(trials, |trial| trial.seen));
        let [old_mean, new_mean] = [&before, &after].map(|all| mean(all, |trial| trial.seen_mean));
        let mut cost = self.terms.shortfall(value, old)
            + WEIGHT_OF_MEAN * (new_mean - old_mean) / old_mean.max(1.0);
        if !space.is_purchase {
            let commands = space.steps(choice).filter(|step| step.needs_command).count();
            cost += WORTH_A_CHANGE * choice.len() as f64 + WORTH_A_COMMAND * commands as f64;
        }
        let breach = self.terms.breach(&before, &after, space.jobs);
        Some(Score { cost, value, meets: self.terms.goal.is_met_by(value), breach })
    }

    /// Ends the search with its best so far, which is still measured afresh.
    pub fn stop(&mut self) {
        self.is_stopped |= self.finalists.is_none();
    }

    /// Whether the runs that `next` gave last are no longer needed.
    pub fn is_abandoned(&self) -> bool {
        self.is_stopped && self.finalists.is_none()
    }

    pub fn progress(&self) -> Progress {
        const SEARCHING: f64 = 0.85;
        let space = &self.candidates.space;
        if let Some(finalists) = &self.finalists {
            let runs = (finalists.len() + 1) * space.fresh_seeds.len();
            return (SEARCHING + (1.0 - SEARCHING) * self.fresh_runs as f64 / runs as f64).into();
        }
        let all = if self.is_exhaustive { self.opening.len() } else { self.tries };
        let best = self.candidates.best().map(|(choice, score)| {
            let sentences: Vec<&str> = space.steps(choice).map(|step| &*step.sentence).collect();
            format!("{}. {}", space.unit.format(score.value), sentences.join(" "))
        });
        Progress {
            done: SEARCHING * self.candidates.scores.len() as f64 / all.max(1) as f64,
            best: Some(best.unwrap_or("no change".into())),
        }
    }

    /// Once it is over.
    pub fn findings(&self) -> Findings {
        let (seeds, scores) = (&self.candidates.space.fresh_seeds, &self.candidates.scores);
        let measured = |choice: &Choice| Some((choice.clone(), self.trials_of(choice, seeds)?));
        let breaches = || scores.values().flatten().filter_map(|score| score.breach);
        let refusing = breaches().filter(|&breach| breach == Breach::Refusal).count();
        Findings {
            baseline: self.trials_of(&Choice::new(), seeds).unwrap_or_default(),
            finalists: self.finalists.iter().flatten().filter_map(measured).collect(),
            tried: scores.len(),
            refusing,
            breaching: breaches().count() - refusing,
            failed: scores.values().filter(|score| score.is_none()).count(),
            is_exhaustive: self.is_exhaustive && !self.is_stopped,
            was_stopped: self.is_stopped,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Rng;
    use crate::scenario::advice::Step;

    /// Each of three knobs has so many changes, and a change's price is its knob's times its number.
    fn finalists(prices: [f64; 3], brief: Brief, trial: impl Fn(&Choice) -> Trial) -> Findings {
        let step = |price| Step { sentence: String::new(), price, needs_command: false };
        let knobs =
            prices.map(|price| (1..=5).map(|count| step(price * f64::from(count))).collect());
        let (search_seeds, fresh_seeds, is_purchase) = (vec![1], vec![2], prices[0] > 0.0);
        let space = Space {
            knobs: knobs.into(),
            is_purchase,
            search_seeds,
            fresh_seeds,
            ..Space::default()
        };
        let brief = Brief { goal: "mean wait under 300 s".into(), ..brief };
        let mut search = Search::new(&brief, space).unwrap();
        while let tasks @ [_, ..] = &search.next()[..] {
            for task in tasks {
                search.record(task.clone(), Ok(trial(&task.choice))).unwrap();
            }
        }
        search.findings()
    }

    fn giving(seen: f64) -> Trial {
        Trial { seen, ..Trial::default() }
    }

    /// All 216 choices, listed without the search's help.
    fn every_choice() -> impl Iterator<Item = Choice> {
        let change = |at: usize, knob: u32| {
            Some((knob as usize, (at / 6usize.pow(knob) % 6).checked_sub(1)?))
        };
        (0..216).map(move |at| (0..3).filter_map(|knob| change(at, knob)).collect())
    }

    #[test]
    fn half_the_tries_find_what_an_exhaustive_search_finds() {
        for seed in 0..10 {
            let mut rng = Rng::new(seed, "landscape");
            let brief = Brief { tries: Some(108), ..Brief::default() };
            let factors = [(); 3].map(|()| [(); 5].map(|()| rng.between(0.5, 1.3)));
            let wait = |choice: &Choice| {
                choice.iter().fold(1000.0, |wait, own| wait * factors[own.0][own.1])
            };
            let cost =
                |choice: &Choice| wait(choice) / 1000.0 + WORTH_A_CHANGE * choice.len() as f64;
            let found = finalists([0.0; 3], brief.clone(), |choice| giving(wait(choice)));
            let best = every_choice().min_by(|a, b| cost(a).total_cmp(&cost(b)));
            assert!(!found.is_exhaustive);
            assert_eq!(Some(found.finalists[0].0.clone()), best, "configuration {seed}");

            let [prices, sizes] = [(); 2].map(|()| [(); 3].map(|()| rng.between(1.0, 3.0)));
            let sum = |choice: &Choice, each: [f64; 3]| {
                choice.iter().map(|own| each[own.0] * (own.1 + 1) as f64).sum::<f64>()
            };
            let wait = |choice: &Choice| 1000.0 / (1.0 + sum(choice, sizes) / 5.0);
            let found = finalists(prices, brief, |choice| giving(wait(choice)));
            let enough = every_choice().filter(|choice| wait(choice) < 300.0);
            let cheapest = enough.min_by(|a, b| sum(a, prices).total_cmp(&sum(b, prices)));
            assert_eq!(Some(found.finalists[0].0.clone()), cheapest, "purchase {seed}");
        }
    }

    #[test]
    fn no_option_wins_by_refusing_jobs_or_losing_runs() {
        let found = finalists([0.0; 3], Brief::default(), |choice| match choice.first() {
            Some((0, _)) => Trial { refused: 1, ..giving(1.0) },
            Some((1, _)) => Trial { lost_runs: 1, ..giving(1.0) },
            Some(_) => giving(900.0),
            None => giving(1000.0),
        });
        assert_eq!((found.finalists[0].0.clone(), found.finalists.len()), (vec![(2, 0)], 1));
        assert_eq!(found.refusing, 210);
    }
}
