//! The backfill cycle. The plan is rebuilt from nothing in queue order: each job starts now, if
//! that disturbs no booking, or is booked at its earliest start.

use super::controller::{Controller, Pending};
use super::params::*;
use super::plan::Plan;
use super::preempt::Preemption;
use crate::kernel::State;
use crate::model::{NodeIx, Param, Settings, Span, Time, Via};
use crate::parts::nodes::{Forecast, NodeSet};
use rustc_hash::FxHashMap;

/// The first window in which running jobs are released together (see `bf_window_linear` in slurm.conf(5)).
const FIRST_WINDOW: Time = Time::seconds(30);

#[derive(Clone)]
pub struct Backfill {
    window: Time,
    resolution: Time,
    window_growth: Time,
    kill_wait: Time,
    max_tested: usize,
    max_started: usize,
    /// For each user, each partition, and each user in a partition.
    max_each: [usize; 3],
    /// Where the wall clock's round numbers fall.
    clock_origin: Time,
}

impl Backfill {
    pub fn new(settings: &Settings, clock_origin: Time) -> Option<Backfill> {
        let seconds = |param| Time::from_seconds(settings.number(param));
        let most = |param: &Param| {
            Some(settings.number(param) as usize).filter(|&most| most > 0).unwrap_or(usize::MAX)
        };
        (settings.text(&BACKFILL) == "on").then(|| Backfill {
            window: seconds(&BF_WINDOW).scaled(60.0),
            resolution: seconds(&BF_RESOLUTION),
            window_growth: seconds(&BF_WINDOW_LINEAR),
            kill_wait: seconds(&KILL_WAIT),
            max_tested: most(&BF_MAX_TEST),
            max_started: most(&BF_MAX_START),
            max_each: [BF_MAX_USER, BF_MAX_PARTITION, BF_MAX_USER_PARTITION].each_ref().map(most),
            clock_origin,
        })
    }

    fn round_up(&self, time: Time, step: Time) -> Time {
        (time - self.clock_origin).round_up(step) + self.clock_origin
    }

    /// The positions in the queue that a cycle looks at.
    fn tested(&self, books: &Controller, state: &State) -> Vec<usize> {
        let mut counts = FxHashMap::<_, usize>::default();
        let mut has_turn = |job: &Pending| {
            let class = books.class(job);
            let keys = [
                (Some(class.user), None),
                (None, Some(class.partition)),
                (Some(class.user), Some(class.partition)),
            ];
            let capped = || keys.into_iter().zip(self.max_each).filter(|cap| cap.1 < usize::MAX);
            let is_due =
                capped().all(|(key, most)| counts.get(&key).is_none_or(|&count| count < most));
            capped().filter(|_| is_due).for_each(|(key, _)| *counts.entry(key).or_default() += 1);
            is_due
        };
        let runnable = (0..books.queue.len())
            .filter(|&position| books.is_within_limits(&books.queue[position], state));
        runnable
            .filter(|&position| has_turn(&books.queue[position]))
            .take(self.max_tested)
            .collect()
    }

    pub fn cycle(
        &self,
        preemption: Option<&Preemption>,
        books: &mut Controller,
        state: &mut State,
    ) {
        let (tested, now) = (self.tested(books, state), state.now());
        let (mut plan, mut started) = (Plan::new(state.nodes().len()), 0);
        // Bookings matter only to later jobs that could start now. Room only shrinks in a cycle,
        // so the cycle can end as soon as no such job is left.
        let mut hopeful = tested.len();
        for (turn, &position) in tested.iter().enumerate() {
            while hopeful > turn
                && preemption.is_none()
                && !could_start(
                    &books.queue[tested[hopeful - 1]].clone(),
                    &plan,
                    &mut books.forecast,
                    state,
                )
            {
                hopeful -= 1;
            }
            let job = books.queue[position];
            if hopeful == turn || started >= self.max_started {
                break;
            }
            state.spend(state.nodes().len());
            if !books.is_within_limits(&job, state) {
                continue;
            }
            let mut allowed =
                books.classes.partitions[books.classes.partitions.len() - 1].nodes.clone();
            plan.restrict(&mut allowed, Span::new(now, now + job.limit));
            let via = if turn > started { Via::Backfilled } else { Via::InOrder };
            if books.try_start(position, &allowed, via, state)
                || preemption.is_some_and(|p| p.try_start(position, &allowed, books, state))
            {
                started += 1;
            } else if books.may_reserve(&job, now) {
                books.forecast.rank_nodes(job.shape, state);
                self.find_booking(&job, &plan, books, state)
                    .into_iter()
                    .for_each(|(nodes, span)| plan.book(&nodes, span));
            }
        }
    }

    /// Tries the nodes that are unbooked from now, then from each later end of a booking.
    fn find_booking(
        &self,
        job: &Pending,
        plan: &Plan,
        books: &Controller,
        state: &State,
    ) -> Option<(Vec<NodeIx>, Span)> {
        let (now, count, forecast) = (state.now(), state.demand(job.shape).nodes, &books.forecast);
        let mut readiness = forecast.readiness(job.shape);
        let (suitable, mut from) = (readiness.suitable, now);
        let (mut allowed, mut usable) = (suitable.clone(), suitable.clone());
        while from <= now + self.window {
            allowed.clone_from(suitable);
            plan.restrict(&mut allowed, Span::new(from, from + job.limit));
            let later = plan.next_release(suitable, from);
            usable.clone_from(readiness.by(later.unwrap_or(Time::NEVER)));
            usable.intersect_with(&allowed);
            let is_soon_enough = |start: &Time| later.is_none_or(|later| *start <= later);
            let needed = forecast.earliest(job.shape, count, usable.ones());
            let released = needed.map(|needed| self.release_time(needed, &allowed, forecast));
            let start = released.map(|end| {
                if end <= now { (end + self.kill_wait).max(now + Time::SECOND) } else { end }
                    .max(from)
            });
            let Some((released, start)) = released.zip(start.filter(is_soon_enough)) else {
                from = later?;
                continue;
            };
            let ready = forecast.ready(job.shape);
            allowed.clear();
            allowed.extend(usable.ones().filter(|&node| ready[node] <= released));
            let free_then = |node: NodeIx| {
                state.nodes()[node].free_cpu_milli
                    + forecast
                        .tenants(node)
                        .iter()
                        .take_while(|t| t.expected_end <= released)
                        .map(|t| t.holds.cpu_milli)
                        .sum::<i64>()
            };
            let nodes = books.choose(job, &allowed, state, free_then)?;
            let span = Span::new(
                self.round_up(start + Time(1), self.resolution) - self.resolution,
                self.round_up(start + job.limit.max(Time(1)), self.resolution),
            );
            if plan.is_free(&nodes, span) {
                return Some((nodes, span)).filter(|_| start <= now + self.window);
            }
            from = if start > from { start } else { later? };
        }
        None
    }

    /// Slurm does not try the job after each running job's end, but releases them in ever wider
    /// windows. This is the last end in the window that holds `needed`, so bookings land late.
    fn release_time(&self, needed: Time, nodes: &NodeSet, forecast: &Forecast) -> Time {
        let Some(first_end) = forecast.ends_on(nodes, needed).next() else { return needed };
        let (base, mut window) = (self.round_up(first_end + Time(1), FIRST_WINDOW), FIRST_WINDOW);
        if self.window_growth > Time::ZERO {
            window += (needed - base - window).max(Time::ZERO).round_up(self.window_growth);
        }
        while base + window < needed {
            window += window;
        }
        forecast.ends_on(nodes, base + window).next_back().map_or(needed, |last| last.max(needed))
    }
}

fn could_start(job: &Pending, plan: &Plan, forecast: &mut Forecast, state: &State) -> bool {
    let (fitting, count) = (forecast.fitting(job.shape, state), state.demand(job.shape).nodes);
    fitting.ones().nth(count - 1).is_some() && {
        let mut usable = fitting.clone();
        plan.restrict(&mut usable, Span::new(state.now(), state.now() + job.limit));
        usable.ones().nth(count - 1).is_some()
    }
}
