//! What an option must not do on its way to the goal.

use super::{Brief, Trial, mean};
use crate::model::{Error, Result};
use crate::scenario::Goal;

/// A rise in a mean wait of up to this many seconds breaks no guard: 20% of nothing is nothing.
const HARMLESS_S: f64 = 60.0;
/// Preemption varies from run to run. An option may lose this many times the runs that are lost
/// now, and one for so many jobs.
const LOST_RUNS_FACTOR: f64 = 1.25;
const JOBS_PER_LOST_RUN: f64 = 200.0;

#[derive(Clone)]
pub enum Guard {
    /// No value of this job column sees its mean wait rise by more than so many percent.
    Longer {
        text: String,
        column: String,
        percent: f64,
    },
    Bound(Goal),
}

/// A goal with its guards.
#[derive(Clone)]
pub struct Terms {
    pub goal: Goal,
    pub guards: Vec<Guard>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Breach {
    /// It refuses jobs, or throws their runs away.
    Refusal,
    /// The guard at this position, and by what share of its bound.
    Guard(usize, f64),
}

impl Guard {
    /// `no account waits 20% longer`, or any goal.
    pub fn parse(text: &str) -> Result<Guard> {
        let lower = text.to_lowercase().replace("nobody", "no user").replace(" %", "%");
        let is_kept = |word: &&str| !["more", "than", "over"].contains(word);
        let words: Vec<&str> = lower.split_whitespace().filter(is_kept).collect();
        if let ["no", column, "waits", rise, "longer"] = words[..]
            && let Some(Ok(percent @ 0.0..1e9)) = rise.strip_suffix('%').map(str::parse::<f64>)
        {
            return Ok(Guard::Longer { text: text.trim().into(), column: column.into(), percent });
        }
        Goal::parse(text).map(Guard::Bound).map_err(|_| {
            Error::usage(format!(
                "\"{text}\" is not a guard such as \"no account waits 20% longer\" or \"longest wait under 2 d\""
            ))
        })
    }

    pub fn text(&self) -> &str {
        match self {
            Guard::Longer { text, .. } | Guard::Bound(Goal { text, .. }) => text,
        }
    }
}

impl Terms {
    pub fn parse(brief: &Brief) -> Result<Terms> {
        let mut parts = clauses(&brief.goal).into_iter();
        let goal = Goal::parse(parts.next().unwrap_or_default())?;
        let guards = parts.chain(brief.guards.iter().flat_map(|text| clauses(text)));
        Ok(Terms { goal, guards: guards.map(Guard::parse).collect::<Result<_>>()? })
    }

    /// How much worse a figure is than another, as a share of that one. Below zero it is better.
    pub fn shortfall(&self, value: f64, before: f64) -> f64 {
        let rise = (value - before) / if before == 0.0 { 1.0 } else { before.abs() };
        if self.goal.is_upper { rise } else { -rise }
    }

    /// The worst one. `before` are the trials of no change under the same seeds.
    pub fn breach(&self, before: &[Trial], after: &[Trial], jobs: usize) -> Option<Breach> {
        let both = |count: fn(&Trial) -> usize| {
            [before, after].map(|trials| mean(trials, |trial| count(trial) as f64))
        };
        let (refused, lost) = (both(|trial| trial.refused), both(|trial| trial.lost_runs));
        if refused[1] > refused[0]
            || lost[1] > LOST_RUNS_FACTOR * lost[0] + jobs as f64 / JOBS_PER_LOST_RUN
        {
            return Some(Breach::Refusal);
        }
        let excess = |(position, guard): (usize, &Guard)| {
            let [old, new] = [before, after].map(|trials| Trial::guarded_means(trials, position));
            let excess = match guard {
                Guard::Bound(goal) if goal.is_met_by(*new.first()?) => return None,
                Guard::Bound(goal) => (new[0] - goal.limit).abs() / goal.limit.abs().max(1.0),
                Guard::Longer { percent, .. } => {
                    let allowed =
                        old.iter().map(|old| old + (old * percent / 100.0).max(HARMLESS_S));
                    let over = allowed.zip(new).map(|(allowed, new)| new / allowed - 1.0);
                    over.filter(|&over| over > 0.0).reduce(f64::max)?
                }
            };
            Some((position, excess))
        };
        let worst =
            self.guards.iter().enumerate().filter_map(excess).max_by(|a, b| a.1.total_cmp(&b.1));
        worst.map(|(position, excess)| Breach::Guard(position, excess))
    }
}

impl Trial {
    /// The figures at this position of `guarded`, each as its mean over the trials.
    pub fn guarded_means(trials: &[Trial], position: usize) -> Vec<f64> {
        let figure = |trial: &Trial, at: usize| trial.guarded.get(position)?.get(at).copied();
        let count =
            trials.first().and_then(|trial| trial.guarded.get(position)).map_or(0, Vec::len);
        (0..count).map(|at| mean(trials, |trial| figure(trial, at).unwrap_or(0.0).into())).collect()
    }
}

/// Splits at "and", semicolons, line breaks and a comma before "no", outside the quotes of a formula.
fn clauses(text: &str) -> Vec<&str> {
    let (lower, mut parts) = (text.to_ascii_lowercase(), Vec::new());
    let (mut from, mut is_quoted) = (0, false);
    for (at, letter) in lower.char_indices() {
        is_quoted ^= letter == '"';
        let marks = [(" and ", 5), (";", 1), ("\n", 1), (", no ", 1)];
        if let Some((_, length)) = marks.iter().find(|mark| lower[at..].starts_with(mark.0))
            && !is_quoted
            && at >= from
        {
            parts.push(&text[from..at]);
            from = at + length;
        }
    }
    parts.push(&text[from..]);
    let trimmed = parts.into_iter().map(|part| part.trim().trim_end_matches([',', '.']));
    trimmed.filter(|part| !part.is_empty()).collect()
}
