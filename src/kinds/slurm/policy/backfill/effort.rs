//! How much of the plan a backfill cycle builds. Slurm builds all of it in every cycle, and so does
//! a run until it has used its allowance of work. After that the work follows the number of jobs,
//! and not the number of cycles times the depth of the queue.

use crate::kinds::slurm::policy::Seconds;
use crate::kinds::slurm::policy::controller::Controller;

/// A trial is one job on the nodes that are unbooked from one time on. A million take about a second.
#[derive(Clone, Copy)]
struct Allowance {
    trials: f64,
    /// A run whose pace would take so many times that is thinned for most of its length either way. So
    /// it stops being exact once it has used that part of it.
    far_beyond: f64,
    /// From then on, each job that arrives or starts pays for so many trials of a whole plan.
    trials_per_change: f64,
}

const FOR_A_RUN: Allowance = Allowance { trials: 1e6, far_beyond: 4.0, trials_per_change: 0.5 };
/// A forecast's futures are many. But they tell single jobs' starts, which old plans move more than means.
const FOR_A_FUTURE: Allowance = Allowance { trials: 2e5, far_beyond: 1.0, trials_per_change: 3.0 };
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
    allowance: Option<Allowance>,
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
        let allowance = if is_future { FOR_A_FUTURE } else { FOR_A_RUN };
        Effort { allowance: takes_shortcuts.then_some(allowance), jobs, ..Effort::default() }
    }

    pub fn depth(&self, now: Seconds, books: &Controller) -> Depth {
        match self.whole_due {
            _ if !self.is_used_up => Depth::Exact,
            Some((due, time)) if turnover(books) < due && now < time => Depth::Short,
            _ => Depth::Whole,
        }
    }

    pub fn spend(&mut self, depth: Depth, trials: usize, now: Seconds, books: &Controller) {
        let Some(allowed) = self.allowance else { return };
        self.trials = self.trials.saturating_add(trials);
        let share_done = turnover(books) as f64 / (2 * self.jobs.max(1)) as f64;
        let by_now = (allowed.far_beyond * share_done).clamp(1.0 / allowed.far_beyond, 1.0);
        self.is_used_up |= self.trials as f64 >= by_now * allowed.trials;
        if depth == Depth::Whole {
            self.used_up_at.get_or_insert(now);
            let changes = (trials as f64 / allowed.trials_per_change) as usize;
            self.whole_due = Some((turnover(books) + changes, now + PLAN_HOLDS));
        }
    }
}

/// Arrivals and starts so far.
fn turnover(books: &Controller) -> usize {
    2 * books.starts + books.queue.entries
}
