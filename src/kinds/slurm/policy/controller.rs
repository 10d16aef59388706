//! The controller's books: the queue in priority order, running jobs, usage and limits.

use super::classes::{Class, Classes};
use super::limits::{Limits, Use};
use super::params::*;
use super::priority::Formula;
use super::shares::ShareTree;
use crate::kernel::State;
use crate::model::{JobId, NodeIx, ShapeId, Term, Time, Via};
use crate::parts::Setup;
use crate::parts::nodes::{Forecast, NodeSet, choose_nodes, decision, grant};
use std::cmp::Reverse;

#[derive(Clone, Copy)]
pub struct Pending {
    pub job: JobId,
    pub shape: ShapeId,
    pub class: usize,
    pub limit: Time,
    pub since: Time,
    pub priority: u32,
    /// What comes before priority: the right to preempt, then the partition's tier.
    precedence: (u32, u32),
    fixed_priority: f64,
    /// It has started or been refused, and leaves the queue at the end of the pass.
    pub gone: bool,
}

impl Pending {
    fn order(&self) -> impl Ord + use<> {
        (Reverse((self.precedence, self.priority)), self.job)
    }
}

#[derive(Clone)]
pub struct Controller {
    pub queue: Vec<Pending>,
    pub classes: Classes,
    pub forecast: Forecast,
    pub running: usize,
    tree: ShareTree,
    limits: Limits,
    formula: Formula,
    least_loaded: bool,
    preempts_by_qos: bool,
    /// A job that reserves nothing: below this priority, or younger than this.
    least_to_reserve: (u32, Time),
}

fn use_of(shape: ShapeId, state: &State) -> Use {
    let (demand, nodes) = (state.demand(shape), state.demand(shape).nodes as i64);
    [1, nodes * demand.cpu_milli, nodes * demand.memory_mib, nodes * demand.gpu_total(), nodes]
}

impl Controller {
    pub fn new(setup: &Setup) -> Controller {
        let ((classes, tree), settings) = (Classes::new(setup), setup.settings);
        Controller {
            queue: Vec::new(),
            classes,
            forecast: Forecast::new(setup.cluster.nodes.len()),
            running: 0,
            tree,
            limits: Limits::new(settings),
            formula: Formula::new(setup),
            least_loaded: settings.text(&LEAST_LOADED) == "on",
            preempts_by_qos: settings.text(&PREEMPT) == "qos",
            least_to_reserve: (
                settings.number(&BF_MIN_PRIORITY) as u32,
                Time::from_seconds(settings.number(&BF_MIN_AGE)),
            ),
        }
    }

    pub fn class(&self, job: &Pending) -> &Class {
        &self.classes.list[job.class]
    }

    pub fn class_of(&mut self, job: JobId, state: &State) -> usize {
        self.classes.of(job, &self.tree, &mut self.limits, state)
    }

    /// False if the job is larger than a limit by itself.
    pub fn enqueue(&mut self, job: JobId, state: &State) -> bool {
        let (position, shape) = (self.class_of(job, state), state.shape_of(job));
        let (class, asked) = (&self.classes.list[position], use_of(shape, state));
        if !Limits::could_allow(&class.rules, asked) {
            return false;
        }
        let (partition, qos, since) =
            (&self.classes.partitions[class.partition], &class.qos.1, state.queued_at(job));
        let fixed_priority = self.formula.fixed(class, partition, asked);
        let priority = self
            .formula
            .priority(fixed_priority, state.now() - since, || self.tree.factor(class.member));
        let precedence = (
            if self.preempts_by_qos { qos.preempts.len() as u32 } else { 0 },
            partition.stated.tier,
        );
        let pending = Pending {
            job,
            shape,
            class: position,
            limit: self.classes.limit(job, state),
            since,
            priority,
            precedence,
            fixed_priority,
            gone: false,
        };
        self.queue
            .insert(self.queue.partition_point(|other| other.order() < pending.order()), pending);
        true
    }

    pub fn close_period(&mut self, time: Time, decay: f64) {
        self.tree.close_period(time, decay);
    }

    pub fn reprioritise(&mut self, time: Time) {
        for job in &mut self.queue {
            job.priority = self.formula.priority(job.fixed_priority, time - job.since, || {
                self.tree.factor(self.classes.list[job.class].member)
            });
        }
        self.queue.sort_by_key(Pending::order);
    }

    pub fn is_within_limits(&self, job: &Pending, state: &State) -> bool {
        self.limits.allows(&self.class(job).rules, use_of(job.shape, state))
    }

    pub fn limit_reached(&self, job: &Pending, state: &State) -> Option<String> {
        self.limits.first_reached(&self.class(job).rules, use_of(job.shape, state))
    }

    fn priority_terms(&self, job: &Pending, now: Time) -> Vec<Term> {
        let fairshare = self.tree.clone().factor(self.class(job).member);
        self.formula.terms(job.fixed_priority, self.class(job).standing, now - job.since, fairshare)
    }

    pub fn may_reserve(&self, job: &Pending, now: Time) -> bool {
        job.priority >= self.least_to_reserve.0 && now - job.since >= self.least_to_reserve.1
    }

    /// The nodes that the job gets from among `usable`, judged by their free CPU.
    pub fn choose(
        &self,
        job: &Pending,
        usable: &NodeSet,
        state: &State,
        free_cpu: impl Fn(NodeIx) -> i64,
    ) -> Option<Vec<NodeIx>> {
        let count = state.demand(job.shape).nodes;
        if !self.least_loaded
            && !self.classes.partitions[self.class(job).partition].stated.least_loaded
        {
            return choose_nodes(usable, count, state, free_cpu);
        }
        let mut nodes: Vec<NodeIx> = usable.ones().collect();
        nodes.sort_by_cached_key(|&node| {
            (state.cluster().hardware(node).weight, Reverse(free_cpu(node)))
        });
        nodes.get(..count).map(<[NodeIx]>::to_vec)
    }

    /// Starts the job at this position of the queue, if enough of the `allowed` nodes have room.
    pub fn try_start(
        &mut self,
        position: usize,
        allowed: &NodeSet,
        via: Via,
        state: &mut State,
    ) -> bool {
        let job = self.queue[position];
        let fitting = self.forecast.fitting(job.shape, state);
        if fitting.intersection_count(allowed) < state.demand(job.shape).nodes {
            return false;
        }
        let usable = fitting & allowed;
        let Some(nodes) =
            self.choose(&job, &usable, state, |node| state.nodes()[node].free_cpu_milli)
        else {
            return false;
        };
        if state.is_watched(job.job) {
            state.note_decision(decision(self.priority_terms(&job, state.now())));
        }
        let attempt = state.start(job.job, &grant(job.shape, &nodes, state), via);
        self.queue[position].gone = true;
        self.account(attempt, 1, state);
        state.spend(usable.len());
        true
    }

    /// An attempt has started (`sign` is 1) or ended (−1).
    pub fn account(&mut self, attempt: usize, sign: i64, state: &State) {
        let (job, start) = state.started(attempt);
        let position = self.class_of(job, state);
        let class = &self.classes.list[position];
        match sign {
            1 => self.forecast.add(attempt, start + self.classes.limit(job, state), state),
            _ => self.forecast.remove(attempt, state),
        }
        self.running = self.running.saturating_add_signed(sign as isize);
        self.limits.add(&class.rules, use_of(state.shape_of(job), state), sign);
        let weights =
            self.classes.partitions[class.partition].stated.billing.unwrap_or([1.0, 0.0, 0.0]);
        let billed = state.allocations(attempt).iter().map(|part| {
            let [cpu, memory, gpu] = part.amounts().map(|amount| amount as f64);
            weights[0] * cpu / 1000.0 + weights[1] * memory + weights[2] * gpu / 1000.0
        });
        self.tree.change_rate(
            class.member,
            sign as f64 * billed.sum::<f64>() * class.qos.1.usage_factor,
            state.now(),
        );
    }
}
