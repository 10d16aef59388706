//! How much of the plan a backfill cycle builds. Slurm builds all of it in every cycle, and so does
//! a run until it has used its allowance of work. After that the work follows the number of jobs,
//! and not the number of cycles times the depth of the queue.

use crate::kinds::slurm::policy::Seconds;
use crate::kinds::slurm::policy::controller::Controller;

/// A trial is one job on the nodes that are unbooked from one time on. These take about a second.
const ALLOWED_TRIALS: usize = 1_000_000;
/// A forecast's futures are many, and their run times are guesses, so each gets this part of that.
const PART_FOR_A_FUTURE: usize = 5;
/// A run whose pace would take so many times its allowance is thinned for most of its length either
/// way. So it stops being exact once it has used that part of it.
const FAR_BEYOND: usize = 4;
/// After that, each trial of a whole plan is paid for by so many jobs that arrive or start.
const CHANGES_PER_TRIAL: usize = 2;
/// The plan is built whole at least so often. Short cycles count no tests, and keep within Slurm's
/// caps only while the reach of the last whole plan holds.
const PLAN_HOLDS: Seconds = super::REACH_HOLDS;
/// Of each partition, so many waiting jobs are booked afresh even in a short cycle.
pub const FIRST_JOBS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// As far as some job might start.
    Exact,
    /// To the end of the queue, so that short cycles can lean on it.
    Whole,
    /// For the first jobs of each partition. The others keep the claims of the last whole plan.
    Short,
}

#[derive(Clone, Default)]
pub struct Effort {
    /// `None`: any number of trials.
    allowed: Option<usize>,
    trials: usize,
    jobs: usize,
    is_used_up: bool,
    /// The next whole plan is due at this turnover or this time.
    whole_due: Option<(usize, Seconds)>,
    /// When the allowance ran out.
    pub used_up_at: Option<Seconds>,
}

impl Effort {
    pub fn new(takes_shortcuts: bool, is_future: bool, jobs: usize) -> Effort {
        let allowed = ALLOWED_TRIALS / if is_future { PART_FOR_A_FUTURE } else { 1 };
        Effort { allowed: takes_shortcuts.then_some(allowed), jobs, ..Effort::default() }
    }

    pub fn depth(&self, now: Seconds, books: &Controller) -> Depth {
        match self.whole_due {
            _ if !self.is_used_up => Depth::Exact,
            Some((due, time)) if turnover(books) < due && now < time => Depth::Short,
            _ => Depth::Whole,
        }
    }

    pub fn spend(&mut self, depth: Depth, trials: usize, now: Seconds, books: &Controller) {
        self.trials = self.trials.saturating_add(trials);
        self.is_used_up |= self.allowed.is_some_and(|allowed| {
            let share_done = turnover(books) as f64 / (2 * self.jobs.max(1)) as f64;
            let by_now = (FAR_BEYOND as f64 * share_done).clamp(1.0 / FAR_BEYOND as f64, 1.0);
            self.trials as f64 >= by_now * allowed as f64
        });
        if depth == Depth::Whole {
            self.used_up_at.get_or_insert(now);
            self.whole_due = Some((turnover(books) + trials * CHANGES_PER_TRIAL, now + PLAN_HOLDS));
        }
    }
}

/// Arrivals and starts so far.
fn turnover(books: &Controller) -> usize {
    2 * books.starts + books.queue.entries
}
