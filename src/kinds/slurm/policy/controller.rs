//! The controller's books: the queue, running jobs, usage, limits and licences; and starting a job.

use super::admission::Admission;
use super::amounts::{BILLING, NODE};
use super::classes::Class;
use super::limits::{Holding, Limits};
use super::machines::{Due, Machines};
use super::node_sets::have_in_common;
use super::params::*;
use super::preempt::Preemption;
use super::priority::Formula;
use super::queue::{Queue, Slot, Turn, Who};
use super::request::{Offer, Request};
use super::rules::Rule;
use super::select::{Taken, choose_among};
use super::shares::Shares;
use super::site::Site;
use super::usage::Periods;
use super::{Seconds, seconds};
use crate::kernel::State;
use crate::model::{Cluster, JobId, NodeIx, Settings, Term, Time, Via};
use crate::parts::nodes::{NodeSet, decision};
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Clone, Copy)]
pub struct Running {
    pub class: usize,
    pub request: usize,
    pub start: Seconds,
    pub limit: Seconds,
    pub due: Due,
    array: Option<usize>,
    /// With its QOS's usage factor.
    billing: i64,
}

#[derive(Clone, Copy, Default)]
struct Array {
    running: u32,
    /// When it last came back from its throttle, which Slurm records as its tasks' eligible time.
    returned: Option<Time>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tried {
    Started,
    Busy,
    /// There are nodes, but a limit does not allow all that it would get of them.
    OverLimit,
}

#[derive(Clone)]
pub struct Controller {
    pub site: Rc<Site>,
    pub queue: Queue,
    pub admission: Admission,
    pub machines: Machines,
    pub limits: Limits,
    pub shares: Shares,
    pub periods: Periods,
    pub preemption: Preemption,
    /// By attempt.
    pub running: FxHashMap<usize, Running>,
    /// The nodes that are neither down nor drained.
    pub available: NodeSet,
    /// By node: the drains in force.
    drains: Vec<i32>,
    arrays: Vec<Array>,
    licences_used: Vec<i64>,
    false_starts_made: FxHashMap<JobId, usize>,
    /// A job that has waited less closes no partition and books no nodes.
    least_age_to_book: Seconds,
    /// How many jobs have left the queue by starting.
    pub starts: usize,
    offers: Vec<Offer>,
}

impl Controller {
    pub fn new(
        site: Rc<Site>,
        periods: Periods,
        cluster: &Cluster,
        settings: &Settings,
    ) -> Controller {
        let nodes = cluster.nodes.len();
        let mut admission = Admission::default();
        admission.accrues_always = has_flag(settings, "accrue_always");
        Controller {
            queue: Queue::new(
                Formula::new(&site, cluster, settings),
                site.partitions.len() + site.calendar.names.len(),
            ),
            admission,
            machines: Machines::new(nodes, site.needs.len()),
            limits: Limits::new(site.clone(), settings.text(&LIMITS) == "safe"),
            shares: super::usage::opening_shares(&site, settings),
            periods,
            preemption: Preemption::new(settings),
            running: FxHashMap::default(),
            available: site.partitions[site.partitions.len() - 1].nodes.clone(),
            drains: vec![0; nodes],
            arrays: vec![Array::default(); site.throttles.len()],
            licences_used: vec![0; site.accounting.licences.len()],
            least_age_to_book: settings.number(&BF_MIN_AGE) as Seconds,
            starts: 0,
            false_starts_made: FxHashMap::default(),
            offers: Vec::new(),
            site,
        }
    }

    pub fn class(&self, lane: usize) -> &Class {
        &self.site.classes[self.queue.lanes[lane].key.class]
    }

    pub fn request(&self, lane: usize) -> &Request {
        &self.site.requests[self.queue.lanes[lane].key.request]
    }

    pub fn slot(&self, turn: Turn) -> &Slot {
        &self.queue.slots[turn.entry.slot as usize]
    }

    /// A node is drained (1) or resumed (−1); with 0, it may have gone down or come back.
    pub fn review_node(&mut self, node: NodeIx, drains: i32, state: &State) {
        self.drains[node] += drains;
        self.available.set(node, self.drains[node] == 0 && state.nodes()[node].up);
    }

    pub fn reprice(&mut self, at: Seconds) {
        self.queue.reprice(at, |class| self.shares.factor(self.site.classes[class].member));
    }

    /// It is empty, or its array has as many tasks running as it may. Either way no pass sees it.
    pub fn is_absent(&self, slot: &Slot) -> bool {
        slot.members.is_empty() || self.throttle_left(slot) == 0
    }

    /// How many more tasks of its array may run.
    pub fn throttle_left(&self, slot: &Slot) -> usize {
        let left =
            |array: usize| self.site.throttles[array].saturating_sub(self.arrays[array].running);
        slot.array.map_or(usize::MAX, |array| left(array) as usize)
    }

    pub fn job_limit(&self, lane: usize, limit: Seconds) -> Option<&Rule> {
        self.limits.first_reached(
            &self.class(lane).rules.jobs,
            &self.request(lane).asked,
            limit,
            None,
        )
    }

    pub fn resource_limit(&self, lane: usize, limit: Seconds) -> Option<&Rule> {
        self.limits.first_reached(
            &self.class(lane).rules.resources,
            &self.request(lane).asked,
            limit,
            None,
        )
    }

    /// The limit on distinct nodes that these would break.
    pub fn node_limit(&self, lane: usize, limit: Seconds, nodes: &[NodeIx]) -> Option<&Rule> {
        self.limits.first_reached(
            &self.class(lane).rules.resources,
            &self.request(lane).asked,
            limit,
            Some(nodes),
        )
    }

    pub fn lacking_licence(&self, lane: usize) -> Option<usize> {
        let lacks = |&&(licence, count): &&(usize, i64)| {
            self.licences_used[licence] + count > self.site.accounting.licences[licence]
        };
        self.request(lane).licences.iter().find(lacks).map(|lacking| lacking.0)
    }

    /// Whether a limit or a licence keeps the lane's jobs waiting, if their limit is this long or longer.
    pub fn is_held(&self, lane: usize, limit: Seconds) -> bool {
        self.job_limit(lane, limit).is_some()
            || self.lacking_licence(lane).is_some()
            || self.resource_limit(lane, limit).is_some()
    }

    /// Whether a job that cannot start keeps nodes from those behind it.
    pub fn may_reserve(&self, turn: Turn, now: Seconds) -> bool {
        turn.priority() >= self.class(turn.lane).least_priority_to_book
            && (self.least_age_to_book == 0
                || now - self.slot(turn).eligible >= self.least_age_to_book)
    }

    pub fn priority_terms(&self, lane: usize, slot: &Slot) -> Vec<Term> {
        let (own, formula) = (&self.queue.lanes[lane], &self.queue.formula);
        let fixed = formula.fixed(self.class(lane), self.request(lane), own.key.nice, slot.limit);
        let fairshare = (own.base_priority - own.fixed_priority) / formula.fairshare.max(1.0);
        formula.terms(
            fixed,
            slot.accrued.map_or(0, |accrued| self.queue.priced_at - accrued),
            fairshare,
        )
    }

    /// A job that is still busy may have had others preempted, to get these nodes in a later pass.
    pub fn start_or_preempt(
        &mut self,
        turn: Turn,
        allowed: &NodeSet,
        via: Via,
        state: &mut State,
    ) -> (Tried, Option<Taken>) {
        let (mut tried, mut cleared) = (self.try_start(turn, allowed, via, state), None);
        if tried != Tried::Busy || !self.preemption.has_victims_for(self.class(turn.lane)) {
            return (tried, None);
        }
        if self.lend_cpus(turn.lane, allowed, state) {
            tried = self.try_start(turn, allowed, via, state);
        }
        if tried == Tried::Busy {
            let suspensions = self.preemption.suspended.len();
            cleared = self.preempt_for(turn, allowed, state);
            // A job that has others suspended starts at once.
            if self.preemption.suspended.len() > suspensions {
                tried = self.try_start(turn, allowed, via, state);
            }
        }
        self.reclaim_cpus(state);
        (tried, cleared)
    }

    /// Starts the entry's first job, if enough of the `allowed` nodes have room. A job that was
    /// withdrawn in the log has no known length, so it leaves the queue now.
    fn try_start(&mut self, turn: Turn, allowed: &NodeSet, via: Via, state: &mut State) -> Tried {
        let (site, key, entry) = (&*self.site, self.queue.lanes[turn.lane].key, turn.entry);
        let request = &site.requests[key.request];
        let need = &site.needs[request.need];
        let fitting = self.machines.fitting(request.need, need, state);
        if !have_in_common(fitting, allowed, request.fewest_nodes) {
            return Tried::Busy;
        }
        let offer = |node| request.offer(node, &state.nodes()[node], need);
        let taken = choose_among(request, [fitting, allowed], offer, &mut self.offers, site);
        state.spend(fitting.as_slice().len() + self.offers.len());
        let Some(taken) = taken else { return Tried::Busy };
        let parts = request.grant(&taken, state.nodes(), need);
        let rules = &site.classes[key.class].rules.resources;
        if !rules.is_empty() {
            let (shape, weights) =
                (&site.shapes[request.shape.index()], &site.partitions[request.partition].billing);
            // Slurm holds only a job that names a GPU model to that model's limits.
            let mut amounts = request.asked.clone();
            amounts[..=BILLING].copy_from_slice(
                &site.tres.held(shape, &parts, state.cluster(), weights)[..=BILLING],
            );
            amounts[NODE] = request.asked[NODE];
            let nodes: Vec<NodeIx> = taken.iter().map(|offer| offer.node).collect();
            if self.limits.first_reached(rules, &amounts, entry.limit, Some(&nodes)).is_some() {
                return Tried::OverLimit;
            }
        }
        let slot = &self.queue.slots[entry.slot as usize];
        if let Who::Job(job) = slot.members[0].who {
            if state.is_watched(job) {
                state.note_decision(decision(self.priority_terms(turn.lane, slot)));
            }
            if let Some(returned) = slot.array.and_then(|array| self.arrays[array].returned) {
                state.count_wait_from(job, returned);
            }
            let attempt = match self.next_false_start(job, state) {
                Some(length) => state.start_to_lose(job, &parts, via, length),
                None => state.start(job, &parts, via),
            };
            self.begin(attempt, [key.class, key.request], state);
        }
        self.starts += 1;
        self.dismiss(entry.slot as usize, 0);
        Tried::Started
    }

    /// How long the job's next attempt lasts, if the log says that it was lost.
    fn next_false_start(&mut self, job: JobId, state: &State) -> Option<Time> {
        let all = self.site.jobs.false_starts.get(&state.described(job).row)?;
        let made = self.false_starts_made.entry(job).or_default();
        *made += 1;
        all.get(*made - 1).map(|false_start| false_start.length)
    }

    /// When the job was eligible again in the log, after the false start that it made last.
    pub fn recorded_return(&self, job: JobId, state: &State) -> Time {
        let last = || {
            self.site
                .jobs
                .false_starts
                .get(&state.described(job).row)?
                .get(self.false_starts_made.get(&job)? - 1)
        };
        last().map_or(Time::ZERO, |false_start| false_start.returned)
    }

    /// Enters an attempt that has started.
    pub fn begin(&mut self, attempt: usize, class_and_request: [usize; 2], state: &State) {
        let limit = self.site.limit(&state.described(state.started(attempt).0));
        self.begin_with_limit(attempt, class_and_request, limit, state);
    }

    pub fn begin_with_limit(
        &mut self,
        attempt: usize,
        [class, request]: [usize; 2],
        limit: Seconds,
        state: &State,
    ) {
        let (job, start) = state.started(attempt);
        let (start, array) = (seconds(start), self.site.array_of(&state.described(job)));
        let due = Due::new(start + limit, attempt);
        let mut running = Running { class, request, start, limit, due, array, billing: 0 };
        running.billing = self.count(&running, 1, state);
        self.bill(&running, 1, state);
        self.machines.add(due, class as u32, state.allocations(attempt));
        self.running.insert(attempt, running);
        self.preemption.enter(attempt, &running, &self.site, state);
    }

    pub fn end(&mut self, attempt: usize, state: &State) {
        if let Some(running) = self.stop(attempt, state) {
            self.count(&running, -1, state);
        }
    }

    /// The attempt no longer runs, but still counts towards limits.
    pub fn stop(&mut self, attempt: usize, state: &State) -> Option<Running> {
        let running = self.running.remove(&attempt)?;
        self.machines.remove(running.due, running.class as u32, state);
        self.preemption.leave(attempt, &running, &self.site, state);
        self.bill(&running, -1, state);
        Some(running)
    }

    /// An attempt has started (`sign` is 1) or stopped (−1).
    fn bill(&mut self, running: &Running, sign: i64, state: &State) {
        let charge = self.periods.charge(running.start, sign, state.now());
        self.shares.charge(self.site.classes[running.class].member, running.billing, &charge);
    }

    /// The same for limits, licences and its array's throttle. Gives its billing.
    pub fn count(&mut self, running: &Running, sign: i64, state: &State) -> i64 {
        let (site, parts) = (&*self.site, state.allocations(running.due.attempt()));
        let (class, request) = (&site.classes[running.class], &site.requests[running.request]);
        let (shape, weights) =
            (&site.shapes[request.shape.index()], &site.partitions[request.partition].billing);
        let amounts = site.tres.held(shape, parts, state.cluster(), weights);
        let holding = Holding {
            amounts: &amounts,
            parts,
            start: running.start,
            limit: running.limit,
            usage_factor: class.usage_factor,
        };
        let charge = self.periods.charge(running.start, sign, state.now());
        self.limits.count(&class.rules, &holding, &charge);
        for &(licence, count) in &request.licences {
            self.licences_used[licence] += sign * count;
        }
        if let Some(position) = running.array {
            let array = &mut self.arrays[position];
            if sign < 0 && array.running == site.throttles[position] {
                array.returned = Some(state.now());
            }
            array.running = array.running.saturating_add_signed(sign as i32);
        }
        (amounts[BILLING] as f64 * class.usage_factor) as i64
    }
}
