//! The queue of `custom`, and its passes.

use super::formulas::Compiled;
use crate::kernel::{Pass, Policy, State, Trigger};
use crate::model::units::{counted, number};
use crate::model::{
    Allocation, Cause, Cluster, Decision, JobId, NodeIx, RunData, Span, Term, Time, Via,
};
use crate::parts::backfill::{Ends, Plan, Profile};
use crate::parts::nodes::{Forecast, NodeBookings, NodeSet, best_nodes, decision, grant};
use std::cmp::Ordering;
use std::collections::VecDeque;
use std::rc::Rc;

/// Of the jobs ahead, and of the nodes that were scored.
const TOLD: usize = 3;

pub struct Rules {
    pub data: RunData,
    pub order: Option<Compiled>,
    pub score: Option<Compiled>,
    pub drops: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Backfill {
    None,
    Easy,
    Conservative,
    Any,
}

#[derive(Clone, Copy)]
struct Waiting {
    /// Infinite where the formula has no value.
    order: f64,
    turn: u64,
    job: JobId,
    cpu_milli: i64,
    estimate: Time,
}

impl Waiting {
    fn compare(&self, other: &Waiting) -> Ordering {
        self.order.total_cmp(&other.order).then(self.turn.cmp(&other.turn))
    }
}

#[derive(Clone)]
struct Custom<P> {
    rules: Rc<Rules>,
    backfill: Backfill,
    queue: VecDeque<Waiting>,
    arrivals: u64,
    /// The running jobs: on a pool, on nodes, and for conservative backfilling.
    ends: Ends,
    forecast: Option<Forecast>,
    plan: Option<P>,
}

pub fn policy(rules: Rc<Rules>, backfill: &str, cluster: &Cluster) -> Box<dyn Policy> {
    fn with_plan<P: Plan>(
        plan: P,
        rules: Rc<Rules>,
        word: &str,
        cluster: &Cluster,
    ) -> Box<dyn Policy> {
        let backfill = match word {
            _ if rules.drops => Backfill::Any,
            "none" => Backfill::None,
            "conservative" => Backfill::Conservative,
            "any" => Backfill::Any,
            _ => Backfill::Easy,
        };
        let forecast = (!cluster.count_only).then(|| Forecast::new(cluster.nodes.len()));
        let plan = (backfill == Backfill::Conservative).then_some(plan);
        Box::new(Custom {
            rules,
            backfill,
            queue: VecDeque::new(),
            arrivals: 0,
            ends: Ends::default(),
            forecast,
            plan,
        })
    }
    match cluster.count_only {
        true => with_plan(Profile::new(cluster.capacity()[0]), rules, backfill, cluster),
        false => with_plan(NodeBookings::new(cluster), rules, backfill, cluster),
    }
}

/// A job of no length still has to find its resources free.
fn planned(job: JobId, start: Time, state: &State) -> Span {
    Span::new(start, start + state.estimate(job).max(Time(1)))
}

impl<P: Plan> Custom<P> {
    fn order_of(&self, job: JobId, state: &State) -> f64 {
        let value = |order: &Compiled| order.value(&self.rules.data, state, job, 0);
        self.rules.order.as_ref().map_or(Some(0.0), value).unwrap_or(f64::INFINITY)
    }

    fn sort_by_clock(&mut self, state: &State) {
        if self.rules.order.as_ref().is_some_and(|order| order.reads_clock) {
            for position in 0..self.queue.len() {
                self.queue[position].order = self.order_of(self.queue[position].job, state);
            }
            self.queue.make_contiguous().sort_by(Waiting::compare);
        }
    }

    /// The nodes with room; `None` on a pool.
    fn usable(&mut self, job: JobId, state: &State) -> Option<NodeSet> {
        let mut nodes = self.forecast.as_mut()?.fitting(state.shape_of(job), state).clone();
        if self.rules.data.workload.takes_any_model {
            let demand = state.demand_of(job);
            (0..nodes.len()).for_each(|it| {
                nodes.set(it, nodes[it] && demand.wants_model_of(&state.nodes()[it]))
            });
        }
        Some(nodes)
    }

    fn fits(&mut self, one: &Waiting, state: &State) -> bool {
        match &mut self.forecast {
            None => one.cpu_milli <= state.nodes()[0].free_cpu_milli,
            Some(forecast) => {
                forecast.fitting(state.shape_of(one.job), state).count_ones(..)
                    >= state.demand_of(one.job).nodes
            }
        }
    }

    fn choose(
        &self,
        job: JobId,
        usable: &NodeSet,
        state: &mut State,
    ) -> Option<(Vec<NodeIx>, Decision)> {
        let (count, is_watched) = (state.demand_of(job).nodes, state.is_watched(job));
        let Some(score) = &self.rules.score else {
            let told = if is_watched { decision(Vec::new()) } else { Decision::default() };
            return Some((best_nodes(job, usable, state)?, told));
        };
        let value = |node| {
            (score.value(&self.rules.data, state, job, node).unwrap_or(f64::NEG_INFINITY), node)
        };
        let mut scored: Vec<(f64, NodeIx)> = usable.ones().map(value).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        state.spend(10 * scored.len());
        let told = scored.iter().take(if is_watched { count.min(TOLD) + TOLD } else { 0 }).map(
            |&(score, node)| {
                let free = &state.nodes()[node];
                let terms =
                    [("free CPUs", free.free_cpu_milli), ("free GPUs", free.free_gpu_milli())];
                (
                    node,
                    score.max(f64::MIN),
                    terms.map(|(name, milli)| Term::new(name, milli as f64 / 1000.0)).into(),
                )
            },
        );
        let told = Decision {
            rule: "The highest score wins:".into(),
            scores: told.collect(),
            ..Decision::default()
        };
        let mut nodes: Vec<NodeIx> = scored.get(..count)?.iter().map(|best| best.1).collect();
        nodes.sort_unstable();
        Some((nodes, told))
    }

    /// Starts the job at this position, if it has room among the nodes.
    fn start(&mut self, position: usize, usable: Option<NodeSet>, state: &mut State) -> bool {
        let one = self.queue[position];
        let Some(usable) = usable else {
            self.begin(position, &[Allocation::new(0, one.cpu_milli, 0)], None, state);
            return true;
        };
        let Some((nodes, told)) = self.choose(one.job, &usable, state) else { return false };
        self.begin(position, &grant(state.shape_of(one.job), &nodes, state), Some(told), state);
        true
    }

    fn begin(
        &mut self,
        position: usize,
        parts: &[Allocation],
        told: Option<Decision>,
        state: &mut State,
    ) {
        let Some(one) = self.queue.remove(position) else { return };
        if state.is_watched(one.job) {
            let priority =
                Vec::from_iter(one.order.is_finite().then(|| Term::new("order", one.order)));
            state.note_decision(Decision { priority, ..told.unwrap_or_default() });
        }
        let attempt =
            state.start(one.job, parts, if position == 0 { Via::InOrder } else { Via::Backfilled });
        self.adopted(attempt, state);
    }

    fn try_start(&mut self, position: usize, state: &mut State) -> bool {
        let one = self.queue[position];
        self.fits(&one, state) && {
            let usable = self.usable(one.job, state);
            self.start(position, usable, state)
        }
    }

    /// Offers each job behind the first to `start`, which says whether it left the queue.
    fn behind_the_first(
        &mut self,
        state: &mut State,
        mut start: impl FnMut(&mut Self, usize, &mut State) -> bool,
    ) {
        let mut position = 1;
        state.spend(self.queue.len());
        while let Some(&one) = self.queue.get(position) {
            position += usize::from(!(self.fits(&one, state) && start(self, position, state)));
        }
    }

    fn easy(&mut self, head: Waiting, state: &mut State) {
        let (mut reservation, mut promise) = (None, None);
        self.behind_the_first(state, |own, position, state| {
            let Waiting { job, cpu_milli, estimate, .. } = own.queue[position];
            let mut usable = own.usable(job, state);
            if let Some((forecast, usable)) = own.forecast.as_mut().zip(usable.as_mut()) {
                if let Some(promise) =
                    promise.get_or_insert_with(|| forecast.promise(head.job, state))
                {
                    forecast.keep_clear(promise, job, usable, state);
                }
            } else if !reservation
                .get_or_insert_with(|| own.ends.reserve(head.cpu_milli, state))
                .take(cpu_milli, estimate)
            {
                return false;
            }
            own.start(position, usable, state)
        });
    }

    /// Books the jobs in order, as far as the last that could start now.
    fn conservative(&mut self, mut plan: P, state: &mut State) {
        let last =
            (0..self.queue.len()).rfind(|&position| self.fits(&{ self.queue[position] }, state));
        let (mut position, now) = (0, state.now());
        for _ in 0..last.map_or(0, |last| last + 1) {
            let Waiting { job, estimate, .. } = self.queue[position];
            state.spend(plan.search_cost());
            let booking = plan.earlier(job, estimate, (Time::NEVER, &P::Place::default()), state);
            if let Some((start, place)) = &booking {
                plan.add(job, place, planned(job, *start, state), -1, state);
            }
            match booking.filter(|booking| booking.0 == now) {
                Some((_, place)) => {
                    self.begin(position, &P::allocations(job, &place, state), None, state)
                }
                None => position += 1,
            }
        }
    }

    /// `sign` is −1 to take what is left of an attempt's estimate, and 1 to give it back.
    fn book(&mut self, attempt: usize, sign: i64, state: &State) {
        if let Some(plan) = &mut self.plan {
            let (job, start) = state.started(attempt);
            let left = Span::new(state.now(), planned(job, start, state).to);
            plan.add(job, &P::place_of(state.allocations(attempt)), left, sign, state);
        }
    }
}

impl<P: Plan> Policy for Custom<P> {
    fn arrived(&mut self, job: JobId, state: &State) {
        self.arrivals += 1;
        let (cpu_milli, estimate) =
            (state.demand_of(job).cpu_milli, state.estimate(job).max(Time(1)));
        let one = Waiting {
            order: self.order_of(job, state),
            turn: self.arrivals,
            job,
            cpu_milli,
            estimate,
        };
        self.queue.insert(self.queue.partition_point(|other| other.compare(&one).is_lt()), one);
    }

    fn adopted(&mut self, attempt: usize, state: &State) {
        let (job, start) = state.started(attempt);
        match &mut self.forecast {
            Some(forecast) => forecast.add(attempt, start + state.estimate(job), state),
            None => self.ends.add(attempt, state),
        }
        self.book(attempt, -1, state);
    }

    fn released(&mut self, attempt: usize, state: &State) {
        match &mut self.forecast {
            Some(forecast) => forecast.remove(attempt, state),
            None => self.ends.remove(attempt, state),
        }
        self.book(attempt, 1, state);
    }

    fn schedule(&mut self, trigger: Trigger, state: &mut State) -> Pass {
        // As the textbook policies do, when each event has a pass of its own.
        let is_skipped = match trigger {
            Trigger::Arrival(job) => self.backfill == Backfill::Easy && !state.has_room_for(job),
            Trigger::Close => true,
            Trigger::Instant | Trigger::Completion => false,
        };
        if is_skipped && self.forecast.is_none() {
            return Pass::Done;
        }
        self.sort_by_clock(state);
        state.spend(self.queue.len());
        if let Some(plan) = &mut self.plan {
            plan.forget_before(state.now());
            let plan = plan.clone();
            self.conservative(plan, state);
            return Pass::Done;
        }
        while !self.queue.is_empty() && self.try_start(0, state) {}
        match (self.backfill, self.queue.front()) {
            (Backfill::Easy, Some(&head)) => self.easy(head, state),
            (Backfill::Any, Some(_)) => self.behind_the_first(state, Self::try_start),
            _ => {}
        }
        if self.rules.drops {
            self.queue.drain(..).for_each(|one| state.reject(one.job));
        }
        Pass::Done
    }

    fn why_waiting(&self, job: JobId, state: &State) -> Cause {
        let position = self.queue.iter().position(|one| one.job == job).unwrap_or(0);
        let value = |one: &Waiting| {
            if one.order.is_finite() { number(one.order) } else { "no value".into() }
        };
        let named =
            |one: &Waiting| format!("{} ({})", self.rules.data.workload.name(one.job), value(one));
        let ahead: Vec<String> = self.queue.iter().take(position.min(TOLD)).map(named).collect();
        let (what, because) = match (position, self.backfill, state.has_room_for(job)) {
            (1.., Backfill::None, _) => ("jobs ahead", "no job may pass another"),
            (1.., Backfill::Easy | Backfill::Conservative, true) => {
                ("a reservation", "there was room, but it could have delayed a job ahead")
            }
            _ if self.forecast.is_none() => ("free processors", "too few were free"),
            _ => ("free nodes", "too few that suit it had room"),
        };
        let place = match position {
            0 => "the lowest".into(),
            count => format!(
                "behind {}, of which the first: {}",
                counted(count as f64, "job"),
                ahead.join(", ")
            ),
        };
        Cause::Rule(
            what,
            format!(
                "{because}. Its order was {}, {place}",
                self.queue.get(position).map(value).unwrap_or_default()
            ),
        )
    }
}
