//! Which candidates to try next, and which to measure afresh at the end.
//!
//! A configuration is improved one change at a time, in several families at once: those that owe most
//! to the same knob. A purchase is improved along the front of price against result.

use super::{Breach, Choice, Space};
use crate::model::{CompactSort, Rng};
use std::collections::{BTreeMap, BTreeSet};

const PARENTS: usize = 3;
const CHILDREN: usize = 8;
const MOST_CHANGES: usize = 4;
const FAMILIES_MEASURED: usize = 5;
const PURCHASES_MEASURED: usize = 12;

#[derive(Clone, Copy)]
pub struct Score {
    /// Below zero, it is better than no change.
    pub cost: f64,
    pub value: f64,
    pub meets: bool,
    pub breach: Option<Breach>,
}

impl Score {
    /// One that breaks a guard comes after the others, but a further change may mend it.
    fn rank(&self) -> f64 {
        match self.breach {
            None => self.cost,
            Some(Breach::Guard(_, excess)) => self.cost.max(0.0) + excess,
            Some(Breach::Refusal) => f64::INFINITY,
        }
    }

    fn is_gain(&self) -> bool {
        self.breach.is_none() && self.cost < 0.0
    }
}

pub struct Candidates {
    pub space: Space,
    pub budget: Option<f64>,
    /// `None` for a candidate that cannot be run.
    pub scores: BTreeMap<Choice, Option<Score>>,
}

type Scored<'a> = (&'a Choice, Score);

/// The same choice with one knob changed otherwise, or not at all.
fn with(choice: &Choice, knob: usize, change: Option<usize>) -> Choice {
    let others = choice.iter().copied().filter(|own| own.0 != knob);
    let mut choice: Choice = others.chain(change.map(|change| (knob, change))).collect();
    choice.sort_compactly_by(Ord::cmp);
    choice
}

fn change_of(choice: &Choice, knob: usize) -> Option<usize> {
    choice.iter().find(|own| own.0 == knob).map(|own| own.1)
}

/// The first of each, in order.
fn distinct(choices: impl IntoIterator<Item = Choice>) -> impl Iterator<Item = Choice> {
    let mut seen = BTreeSet::from([Choice::new()]);
    choices.into_iter().filter(move |choice| seen.insert(choice.clone()))
}

impl Candidates {
    fn is_affordable(&self, choice: &Choice) -> bool {
        self.budget.is_none_or(|budget| self.space.price(choice) <= budget * (1.0 + 1e-12))
    }

    fn changes(&self) -> impl Iterator<Item = (usize, usize)> {
        let knobs = self.space.knobs.iter().enumerate();
        knobs.flat_map(|(knob, steps)| (0..steps.len()).map(move |change| (knob, change)))
    }

    /// Every candidate, the simplest first, unless there are more than so many.
    pub fn all(&self, most: usize) -> Option<Vec<Choice>> {
        let mut all = vec![Choice::new()];
        for (knob, change) in self.changes() {
            let free = all.iter().filter(|choice| change_of(choice, knob).is_none());
            let more = free.map(|choice| with(choice, knob, Some(change)));
            let more: Vec<Choice> = more.filter(|choice| self.is_affordable(choice)).collect();
            all.extend(more);
            if all.len() - 1 > most {
                return None;
            }
        }
        all.sort_compactly_by_key(Vec::len);
        Some(all.split_off(1))
    }

    /// Single changes, at most so many, and then so many mixtures drawn at random.
    pub fn opening(&self, most: usize, drawn: usize) -> Vec<Choice> {
        let knobs = &self.space.knobs;
        let is_tried = |&(knob, change): &(usize, usize)| {
            !self.space.is_purchase
                || (change + 1).is_power_of_two()
                || change + 1 == knobs[knob].len()
        };
        let mut singles: Vec<(usize, usize)> = self.changes().filter(is_tried).collect();
        singles.sort_compactly_by_key(|&(knob, change)| (change, knob));
        let mut rng = Rng::new(0, "advice");
        let draw = |_| {
            (0..2 + rng.below(MOST_CHANGES - 1)).fold(Choice::new(), |choice, _| {
                let knob = rng.below(knobs.len());
                with(&choice, knob, Some(rng.below(knobs[knob].len())))
            })
        };
        // Most draws may be too dear, or drawn before.
        let mixtures = (0..100 * drawn).map(draw).filter(|choice| self.is_affordable(choice));
        let count = singles.len().min(most) + drawn;
        distinct(singles.into_iter().map(|one| vec![one]).chain(mixtures)).take(count).collect()
    }

    /// The best first.
    fn ranked(&self) -> Vec<Scored<'_>> {
        let mut all: Vec<Scored> =
            self.scores.iter().filter_map(|(choice, score)| Some((choice, (*score)?))).collect();
        all.retain(|own| own.1.rank().is_finite());
        all.sort_compactly_by(|a, b| a.1.rank().total_cmp(&b.1.rank()));
        all
    }

    /// Of purchases that meet the goal, it is the cheapest.
    pub fn best(&self) -> Option<Scored<'_>> {
        let gains = self.scores.iter().filter_map(|(choice, score)| Some((choice, (*score)?)));
        let order = |(choice, score): &Scored| {
            let (price, suffices) =
                (self.space.price(choice), self.space.is_purchase && score.meets);
            if suffices { [0.0, price, score.cost] } else { [1.0, score.cost, price] }
        };
        let gains = gains.filter(|own| own.1.is_gain());
        gains.min_by(|a, b| order(a).partial_cmp(&order(b)).unwrap_or(std::cmp::Ordering::Equal))
    }

    /// What a change does alone.
    fn alone(&self, change: (usize, usize)) -> f64 {
        self.scores.get(&vec![change]).copied().flatten().map_or(0.0, |score| score.rank().min(1.0))
    }

    /// The first candidate of each family.
    fn leaders<'a>(
        &self,
        ranked: impl Iterator<Item = &'a Choice>,
    ) -> impl Iterator<Item = &'a Choice> {
        let mut families = BTreeSet::new();
        ranked.filter(move |choice| {
            let main = choice.iter().min_by(|&&a, &&b| self.alone(a).total_cmp(&self.alone(b)));
            families.insert(main.map(|change| change.0))
        })
    }

    /// The purchases that no cheaper one beats, those nearest in price to the best first.
    fn front(&self) -> Vec<&Choice> {
        let price = |choice: &Choice| self.space.price(choice);
        let mut all = self.ranked();
        all.sort_compactly_by(|a, b| price(a.0).total_cmp(&price(b.0)));
        let mut lowest = 0.0;
        all.retain(|(_, score)| {
            let is_better = score.is_gain() && score.cost < lowest;
            lowest = if is_better { score.cost } else { lowest };
            is_better
        });
        let aim = self.best().map_or(0.0, |best| price(best.0));
        all.sort_compactly_by(|a, b| (price(a.0) - aim).abs().total_cmp(&(price(b.0) - aim).abs()));
        all.into_iter().map(|own| own.0).collect()
    }

    /// Those that are still to be tried, the most promising first.
    fn neighbours(&self, choice: &Choice) -> Vec<Choice> {
        let mut all = if self.space.is_purchase { self.trades(choice) } else { self.edits(choice) };
        all.retain(|own| {
            !own.is_empty() && self.is_affordable(own) && !self.scores.contains_key(own)
        });
        all
    }

    /// With one change fewer, and then with one more or another.
    fn edits(&self, choice: &Choice) -> Vec<Choice> {
        let mut changes: Vec<(usize, usize)> = self.changes().collect();
        changes.sort_compactly_by(|&a, &b| self.alone(a).total_cmp(&self.alone(b)));
        let fewer = choice.iter().map(|own| with(choice, own.0, None));
        let more = changes.into_iter().map(|(knob, change)| with(choice, knob, Some(change)));
        fewer.chain(more).filter(|own| own.len() <= MOST_CHANGES).collect()
    }

    /// With a step less or more of one node, and then with less of one and the money spent on another.
    fn trades(&self, choice: &Choice) -> Vec<Choice> {
        let less = choice.iter().map(|&(knob, change)| with(choice, knob, change.checked_sub(1)));
        let mut all: Vec<Choice> = less.clone().chain(self.larger(choice)).collect();
        for rest in less {
            let knobs = 0..self.space.knobs.len();
            all.extend(knobs.filter_map(|knob| self.filled(&rest, knob, self.space.price(choice))));
            all.extend(self.larger(&rest));
        }
        all
    }

    fn larger<'a>(&'a self, choice: &'a Choice) -> impl Iterator<Item = Choice> + Clone + 'a {
        self.space.knobs.iter().enumerate().filter_map(|(knob, steps)| {
            let next = change_of(choice, knob).map_or(0, |change| change + 1);
            (next < steps.len()).then(|| with(choice, knob, Some(next)))
        })
    }

    /// With as many of one node as this sum pays for.
    fn filled(&self, choice: &Choice, knob: usize, sum: f64) -> Option<Choice> {
        let changes = (0..self.space.knobs[knob].len()).rev();
        changes
            .map(|change| with(choice, knob, Some(change)))
            .find(|own| self.space.price(own) <= sum)
    }

    pub fn round(&self) -> Vec<Choice> {
        let ranked = self.ranked().into_iter().map(|own| own.0);
        let is_open = |choice: &&Choice| !self.neighbours(choice).is_empty();
        let parents: Vec<&Choice> = match self.space.is_purchase {
            true => self.front().into_iter().chain(ranked).filter(is_open).take(PARENTS).collect(),
            false => self.leaders(ranked.filter(is_open)).take(PARENTS).collect(),
        };
        let children = |parent| distinct(self.neighbours(parent)).take(CHILDREN);
        distinct(parents.into_iter().flat_map(children)).collect()
    }

    /// The most promising first.
    pub fn finalists(&self) -> Vec<Choice> {
        let gains: Vec<&Choice> =
            self.ranked().into_iter().filter(|own| own.1.is_gain()).map(|own| own.0).collect();
        if !self.space.is_purchase {
            let simplest = gains.iter().copied().find(|choice| choice.len() == 1);
            let leaders = self.leaders(gains.iter().copied()).take(FAMILIES_MEASURED);
            return distinct(leaders.chain(simplest).cloned()).collect();
        }
        // The other jobs may need more than those that the search saw, so larger purchases go too.
        let best = self.best().map(|best| best.0.clone()).unwrap_or_default();
        let sum = self.budget.unwrap_or(2.0 * self.space.price(&best));
        let fullest = best.iter().filter_map(|own| self.filled(&best, own.0, sum));
        let front = self.front().into_iter().cloned();
        let mut rest: Vec<Choice> = self.ranked().into_iter().map(|own| own.0.clone()).collect();
        rest.sort_compactly_by(|a, b| self.space.price(a).total_cmp(&self.space.price(b)));
        let all = (front.clone().take(PURCHASES_MEASURED / 2))
            .chain(fullest)
            .chain(gains.first().copied().cloned())
            .chain(self.larger(&best).filter(|choice| self.is_affordable(choice)))
            .chain(front)
            .chain(rest);
        distinct(all).take(PURCHASES_MEASURED).collect()
    }
}
