//! The manager's state, and its side of the contract with the kernel.

use super::abort::Watch;
use super::categories::{Mode, Peaks};
use super::factory::Factory;
use super::lanes::{Lane, Lanes};
use super::membership::Timer;
use super::params::*;
use super::select::Selection;
use super::workers::Slot;
use crate::kernel::{Pass, Policy, State, Trigger};
use crate::model::pool::{Departure, Life, PoolRun, PoolTasks, Rules};
use crate::model::{Annex, Cause, Fate, JobId, NodeIx, Outcome, Rng, Settings, Time};
use crate::parts::Setup;
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

/// A task that loses this many attempts is given up, or the run might never end.
const MOST_LOSSES: u32 = 100;

#[derive(Clone)]
pub struct Manager {
    pub(super) rules: Rules,
    pub(super) selection: Selection,
    pub(super) mode: Mode,
    pub(super) overhead: Time,
    pub(super) input_mb: f64,
    pub(super) input_time: Time,
    pub(super) idle_timeout: Option<Time>,
    /// The mean, in seconds.
    pub(super) lifetime: Option<f64>,
    pub(super) rejoin: Time,
    pub(super) tasks: Arc<PoolTasks>,
    /// By node.
    pub(super) slots: Vec<Slot>,
    pub(super) hash_order: Vec<NodeIx>,
    pub(super) place_of: Vec<usize>,
    pub(super) connected: usize,
    /// Workers that must still join before anything is dispatched.
    pub(super) awaited: usize,
    pub(super) maybe_idle: Vec<NodeIx>,
    /// Each with its node, and that node's life.
    pub(super) timers: BinaryHeap<Reverse<(Time, Timer, NodeIx, u32)>>,
    pub(super) lives: Vec<Life>,
    pub(super) lanes: Lanes,
    pub(super) watch: Watch,
    /// By category.
    pub(super) peaks: Vec<Peaks>,
    pub(super) factory: Option<Factory>,
    pub(super) busy_until: Time,
    pub(super) busy: Time,
    /// Tasks, and their seconds.
    pub(super) finished: (u32, f64),
    pub(super) losses: FxHashMap<JobId, u32>,
    pub(super) rng: Rng,
    pub(super) evictions: Rng,
    /// Some waiting tasks may have no worker left that could ever take them.
    pub(super) may_be_stuck: bool,
    outgrown: FxHashSet<JobId>,
    /// By shape: whether any worker is large enough.
    possible: Vec<bool>,
    refused: Vec<(JobId, Fate)>,
    unsettled: usize,
    alarm: Time,
    ended: Time,
}

impl Manager {
    /// With the cluster's nodes as its workers, which join as the input says or as the factory wants.
    pub fn new(setup: &Setup, rules: Rules, selection: &str) -> Manager {
        let mut manager = Manager::without_workers(setup, setup.settings, rules, selection);
        if manager.factory.is_some() {
            manager.set_timer(Time::ZERO, Timer::Factory, 0);
            return manager;
        }
        manager.awaited =
            (setup.settings.number(&WAIT_FOR_WORKERS) as usize).min(manager.slots.len());
        for node in 0..manager.slots.len() {
            manager.ask_for(node, manager.slots[node].plan.joins, manager.slots[node].plan.joins);
        }
        manager
    }

    /// One that costs no time, for workers that `add_pilot` brings.
    pub fn for_pilots(setup: &Setup) -> Manager {
        Manager::without_workers(
            setup,
            &Settings::of(&[(OVERHEAD.key, "0")]),
            Rules::WorkQueue7_16,
            "fcfs",
        )
    }

    fn without_workers(
        setup: &Setup,
        settings: &Settings,
        rules: Rules,
        selection: &str,
    ) -> Manager {
        let (tasks, mut rng) =
            (setup.workload.pool().cloned().unwrap_or_default(), Rng::new(setup.seed, "manager"));
        let workers = setup.cluster.workers_by_node().into_iter().enumerate();
        let slots: Vec<Slot> = workers
            .map(|(node, plan)| Slot::new(plan, setup.cluster.worker_size(node, &plan), 0))
            .collect();
        let (mut hash_order, mut place_of): (Vec<NodeIx>, _) =
            ((0..slots.len()).collect(), vec![0; slots.len()]);
        rng.shuffle(&mut hash_order);
        hash_order.iter().enumerate().for_each(|(place, &node)| place_of[node] = place);
        let categories: IndexSet<&str> =
            tasks.requests.iter().map(|request| request.category.as_str()).collect();
        let lanes = tasks.requests.iter().flat_map(|request| {
            let category = categories.get_index_of(request.category.as_str()).unwrap_or(0);
            [true, false].map(|is_first| Lane {
                asks: request.asks,
                category,
                rank: (is_first, -request.priority),
                ..Lane::default()
            })
        });
        let modes = [
            ("max", Mode::Max),
            ("min-waste", Mode::MinWaste),
            ("max-throughput", Mode::MaxThroughput),
        ];
        let mode = modes.into_iter().find(|mode| mode.0 == settings.text(&CATEGORY_MODE));
        Manager {
            rules,
            selection: Selection::new(selection, rules),
            mode: mode.map_or(Mode::Fixed, |mode| mode.1),
            overhead: Time::from_seconds(settings.number(&OVERHEAD) / 1000.0),
            input_mb: settings.number(&INPUT),
            input_time: Time::from_seconds(settings.number(&INPUT) / settings.number(&BANDWIDTH))
                .max(Time(1)),
            idle_timeout: settings.optional(&IDLE_TIMEOUT).map(Time::from_seconds),
            lifetime: settings.optional(&LIFETIME),
            rejoin: Time::from_seconds(settings.number(&REJOIN)),
            possible: tasks
                .requests
                .iter()
                .map(|request| slots.iter().any(|slot| slot.is_large_enough(&request.asks)))
                .collect(),
            lanes: Lanes { all: lanes.collect(), active: Vec::new(), waiting: 0 },
            watch: Watch::new(settings.text(&FAST_ABORT), categories.iter().copied()),
            peaks: vec![Peaks::default(); categories.len()],
            factory: Factory::new(settings),
            evictions: Rng::new(setup.seed, "evictions"),
            unsettled: setup.workload.jobs.len(),
            tasks: tasks.clone(),
            slots,
            hash_order,
            place_of,
            rng,
            connected: 0,
            awaited: 0,
            maybe_idle: Vec::new(),
            timers: BinaryHeap::new(),
            lives: Vec::new(),
            busy_until: Time::ZERO,
            busy: Time::ZERO,
            finished: (0, 0.0),
            losses: FxHashMap::default(),
            may_be_stuck: false,
            outgrown: FxHashSet::default(),
            refused: Vec::new(),
            alarm: Time::ZERO,
            ended: Time::ZERO,
        }
    }

    /// Drops the tasks that were refused, and those whose only large enough workers have left for good.
    fn give_up(&mut self, state: &mut State) {
        let doubted = std::mem::take(&mut self.may_be_stuck) && self.factory.is_none();
        let is_stuck = |&&lane: &&usize| {
            let Lane { tasks, asks, fitting_count, .. } = &self.lanes.all[lane];
            !tasks.is_empty()
                && *fitting_count == 0
                && !self
                    .slots
                    .iter()
                    .any(|slot| slot.arrival.is_some() && slot.is_large_enough(asks))
        };
        for lane in self
            .lanes
            .active
            .iter()
            .take_while(|_| doubted)
            .filter(is_stuck)
            .copied()
            .collect::<Vec<_>>()
        {
            while let Some(&job) = self.lanes.all[lane].tasks.front() {
                self.refused.push((job, Fate::Stuck));
                self.lanes.pop(lane);
            }
        }
        for (job, fate) in self.refused.drain(..) {
            state.reject_as(job, fate);
            (self.unsettled, self.ended) = (self.unsettled - 1, state.now());
        }
    }
}

impl Policy for Manager {
    fn begins_at(&self) -> Option<Time> {
        Some(Time::ZERO)
    }

    fn arrived(&mut self, job: JobId, state: &State) {
        let shape = state.shape_of(job).index();
        let lane = 2 * shape + usize::from(self.outgrown.contains(&job));
        if !self.possible[shape] {
            self.refused.push((job, Fate::Impossible));
        } else if self.losses.get(&job).is_some_and(|&losses| losses >= MOST_LOSSES) {
            self.refused.push((job, Fate::Stuck));
        } else if self.lanes.push(lane, job, self.slots.len()) {
            self.rescan(lane);
        }
        self.may_be_stuck |= self.lanes.all[lane].tasks.len() == 1;
    }

    fn released(&mut self, attempt: usize, state: &State) {
        self.take_back(attempt, state);
        match state.outcome(attempt) {
            Outcome::Exhausted => {
                self.outgrown.insert(state.started(attempt).0);
                return;
            }
            Outcome::Completed => self.learn(attempt, state),
            _ => {}
        }
        (self.unsettled, self.ended) = (self.unsettled - 1, state.now());
    }

    fn schedule(&mut self, _: Trigger, state: &mut State) -> Pass {
        self.give_up(state);
        if self.unsettled == 0 {
            return Pass::Done;
        }
        self.run_timers(state);
        self.abort_slow_tasks(state);
        // Tasks that were just taken back arrive at this same instant, and go first.
        if state.has_due_events() {
            return Pass::Done;
        }
        if self.dispatch(state) == Pass::Paused {
            return Pass::Paused;
        }
        self.watch_idle_workers(state);
        self.give_up(state);
        let due = [self.timers.peek().map(|next| next.0.0), self.watch.next().map(|next| next.0)];
        if let Some(next) = due
            .into_iter()
            .flatten()
            .min()
            .filter(|&next| next < self.alarm || self.alarm <= state.now())
        {
            self.alarm = next;
            state.wake_at(next);
        }
        Pass::Done
    }

    fn why_waiting(&self, _: JobId, _: &State) -> Cause {
        if self.awaited > 0 {
            Cause::AwaitedWorkers(self.awaited)
        } else {
            Cause::Workers(self.connected)
        }
    }

    fn sees_impossible_jobs(&self) -> bool {
        true
    }

    fn conclude(&mut self, state: &State) -> Annex {
        Annex::Pool(self.close(state))
    }
}

impl Manager {
    /// Lets the workers go, once the run is over.
    pub fn close(&mut self, state: &State) -> PoolRun {
        let end = if self.unsettled == 0 { self.ended } else { state.now() };
        (0..self.slots.len()).for_each(|node| self.close_life(node, Departure::Released, end));
        PoolRun {
            lives: std::mem::take(&mut self.lives),
            manager_busy: self.busy,
            transfers: Vec::new(),
        }
    }
}
