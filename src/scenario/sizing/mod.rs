//! The fewest nodes that meet a goal. More nodes do not always shorten waits, so the search goes
//! on below the first size that passes. That size may owe its place to luck, so it is then run under
//! further seeds.

mod answer;

use super::{Delays, Goal, RunSpec};
use crate::model::{Error, Result};
use crate::report::metric::{DROPPED, FINISHED};
use crate::report::{Figure, Report};
use crate::what_if::hardware::PROCESSORS;
use std::collections::BTreeMap;

/// So many sizes in a row must fail below the answer.
const CHECKED_BELOW: u64 = 6;
/// The search gives up at this many times the size that it began with.
const MOST_GROWTH: u64 = 64;
const FURTHER_SEEDS: u64 = 8;

#[derive(Clone)]
pub struct Sizing {
    pub goal: Goal,
    base: RunSpec,
    /// The setting that is searched, and what it counts.
    pub key: String,
    pub noun: String,
    start: u64,
    /// The run at that size changes nothing, so it can be held against the log.
    starts_as_logged: bool,
    /// `None` for a size that cannot be run at all.
    pub tried: BTreeMap<u64, Option<Report>>,
    /// Of arrivals under the further seeds, in seconds.
    delay: Option<f64>,
    /// The goal's figure under each of those seeds.
    repeats: Vec<f64>,
}

/// How the least size fares under further seeds.
pub struct Repeats {
    pub seeds: usize,
    pub met: usize,
    /// Of the goal's figure.
    pub range: [f64; 2],
}

impl Sizing {
    /// `sizes` are the settings that could be searched, with their present values; `group` picks one.
    /// Without it, the largest is taken.
    pub fn new(
        goal: Goal,
        base: &RunSpec,
        sizes: &[(String, u64)],
        group: Option<&str>,
        delays: &Delays,
    ) -> Result<Sizing> {
        let found = match group {
            Some(group) => sizes
                .iter()
                .find(|size| group_of(&size.0) == group)
                .cloned()
                .or(Some((format!("group.{group}.count"), 1))),
            None => sizes.iter().rev().max_by_key(|size| size.1).cloned(),
        };
        let (key, size) =
            found.ok_or_else(|| Error::usage("this input has no machines to size"))?;
        let start = base.set.0.get(&key).and_then(|size| size.parse().ok()).unwrap_or(size).max(1);
        let starts_as_logged =
            base.set.is_empty() && base.proposed.is_empty() && sizes.iter().any(|it| it.0 == key);
        let noun = if key == PROCESSORS.key {
            "processor".into()
        } else {
            format!("{} node", group_of(&key))
        };
        Ok(Sizing {
            goal,
            base: RunSpec { digest: None, ..base.clone() },
            key,
            noun,
            start,
            starts_as_logged,
            tried: BTreeMap::new(),
            delay: delays.against_ties(base).or(delays.usual),
            repeats: Vec::new(),
        })
    }

    pub fn spec(&self, size: u64) -> RunSpec {
        let mut spec = self.base.clone();
        spec.set.set(&self.key, size);
        spec
    }

    /// The first run's error is the user's; a later one only rules its size out.
    pub fn record(&mut self, size: u64, outcome: Result<Report>) -> Result<()> {
        if size == self.start {
            self.goal.figure(outcome.as_ref().map_err(Error::clone)?)?;
        }
        self.tried.insert(size, outcome.ok());
        Ok(())
    }

    /// A cluster that is too small for some jobs drops them, and so seems to do well. It does not
    /// count, unless the goal is the number of jobs that finish.
    fn counts(&self, size: u64) -> bool {
        let dropped = |size| self.tried.get(&size)?.as_ref()?.of(DROPPED);
        dropped(size) <= dropped(self.start)
            || self.figure(size).is_some_and(|figure| figure.key == FINISHED.key)
    }

    pub fn meets(&self, size: u64) -> bool {
        let value =
            self.tried.get(&size).and_then(|report| self.goal.figure(report.as_ref()?).ok());
        value.is_some_and(|figure| self.goal.is_met_by(figure.value)) && self.counts(size)
    }

    pub fn best(&self) -> Option<u64> {
        self.tried.keys().copied().find(|&size| self.meets(size))
    }

    /// The sizes to try next, which may run side by side; none once the search is over.
    pub fn next(&self) -> Vec<u64> {
        let Some(&largest) = self.tried.keys().last() else { return vec![self.start] };
        let Some(best) = self.best() else {
            // Doubling, and failing that, each size around the first.
            let near = (self.start.saturating_sub(CHECKED_BELOW)..=self.start + CHECKED_BELOW)
                .filter(|size| !self.tried.contains_key(size));
            return if largest < MOST_GROWTH * self.start {
                vec![2 * largest]
            } else {
                near.collect()
            };
        };
        let below = self.tried.range(..best).next_back().map_or(0, |(&size, _)| size);
        match best - below > CHECKED_BELOW {
            true => vec![below + (best - below) / 3, below + 2 * (best - below) / 3],
            false => (best.saturating_sub(CHECKED_BELOW)..best)
                .filter(|size| !self.tried.contains_key(size))
                .collect(),
        }
    }

    /// Once the search is over: the least size under further seeds.
    pub fn repeat_specs(&self) -> Vec<RunSpec> {
        let Some(best) = self.best() else { return Vec::new() };
        let seeded = |step| RunSpec { seed: self.base.seed.wrapping_add(step), ..self.spec(best) };
        (1..=FURTHER_SEEDS).map(|step| seeded(step).jittered(self.delay)).collect()
    }

    /// A run that fails, or lacks the figure, is a miss.
    pub fn record_repeat(&mut self, outcome: Result<Report>) {
        let figure = outcome.and_then(|report| Ok(self.goal.figure(&report)?.value));
        self.repeats.push(figure.unwrap_or(f64::NAN));
    }

    /// `None` where the seeds had nothing to change, and so say nothing about chance.
    pub fn repeats(&self) -> Option<Repeats> {
        let (values, own) = (self.repeats.iter().copied(), self.figure(self.best()?)?.value);
        let range = [values.clone().reduce(f64::min)?, values.clone().reduce(f64::max)?];
        let met = values.filter(|&value| self.goal.is_met_by(value)).count();
        (self.delay.is_some() || range != [own; 2]).then_some(Repeats {
            seeds: self.repeats.len(),
            met,
            range,
        })
    }

    pub fn figure(&self, size: u64) -> Option<&Figure> {
        self.goal.figure(self.tried.get(&size)?.as_ref()?).ok()
    }
}

/// `gpu` for `group.gpu.count`.
pub fn group_of(key: &str) -> &str {
    key.strip_prefix("group.").and_then(|rest| rest.strip_suffix(".count")).unwrap_or(key)
}
