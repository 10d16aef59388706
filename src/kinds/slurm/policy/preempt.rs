//! Makes room for a job by ending or suspending others of lower standing.

use super::classes::Class;
use super::controller::{Controller, Running};
use super::machines::Due;
use super::node_sets::common;
use super::params::*;
use super::queue::{Turn, Who};
use super::request::Offer;
use super::select::{Taken, choose};
use super::site::Site;
use super::suspension::{Suspended, place_over};
use super::{Seconds, seconds};
use crate::kernel::State;
use crate::model::slurm::PreemptMode;
use crate::model::{Allocation, CompactSort, JobId, NodeState, Settings};
use crate::parts::nodes::NodeSet;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// The default `MessageTimeout`. For that and `KillWait`, a job waits for its victims and takes no more.
const MESSAGE_TIMEOUT: Seconds = 10;

/// A running attempt that some class may preempt, in the order they are taken.
type Candidate = (i64, usize, JobId, usize);

#[derive(Clone, Default)]
pub struct Preemption {
    by_qos: bool,
    youngest_first: bool,
    strict_order: bool,
    reorder_count: usize,
    patience: Seconds,
    requeues: bool,
    candidates: BTreeSet<Candidate>,
    /// Attempts in their grace time, each with its end.
    doomed: BTreeSet<(Seconds, usize)>,
    /// When running jobs stop being exempt.
    exempt_until: BTreeSet<(Seconds, usize)>,
    /// Highest standing first.
    pub suspended: Vec<Suspended>,
    /// The jobs that were put back in the queue since this was last emptied.
    pub requeued: Vec<JobId>,
    /// How many attempts it has ended.
    pub ends: usize,
}

impl Preemption {
    pub fn new(settings: &Settings) -> Preemption {
        Preemption {
            by_qos: settings.text(&PREEMPT) == "qos",
            youngest_first: settings.text(&PREEMPT_ORDER) == "youngest",
            strict_order: settings.text(&PREEMPT_STRICT) == "on",
            reorder_count: settings.number(&PREEMPT_REORDER) as usize,
            patience: settings.number(&KILL_WAIT) as Seconds + MESSAGE_TIMEOUT,
            requeues: settings.text(&JOB_REQUEUE) == "on",
            ..Preemption::default()
        }
    }

    fn candidate(
        &self,
        attempt: usize,
        running: &Running,
        site: &Site,
        state: &State,
    ) -> Option<Candidate> {
        let (standing, job) =
            (site.classes[running.class].exposure?.standing, state.started(attempt).0);
        Some(match self.youngest_first {
            true => (-running.start, 0, job, attempt),
            false => (standing.into(), state.allocations(attempt).len(), job, attempt),
        })
    }

    pub fn enter(&mut self, attempt: usize, running: &Running, site: &Site, state: &State) {
        self.candidates.extend(self.candidate(attempt, running, site, state));
        if let Some(exposure) =
            site.classes[running.class].exposure.filter(|exposure| exposure.exempt > 0)
        {
            self.exempt_until.insert((running.start + exposure.exempt, attempt));
        }
    }

    pub fn leave(&mut self, attempt: usize, running: &Running, site: &Site, state: &State) {
        if let Some(candidate) = self.candidate(attempt, running, site, state) {
            self.candidates.remove(&candidate);
            self.doomed.remove(&(running.due.end(), attempt));
            let exempt = site.classes[running.class].exposure.map_or(0, |exposure| exposure.exempt);
            self.exempt_until.remove(&(running.start + exempt, attempt));
        }
    }

    pub fn has_victims_for(&self, class: &Class) -> bool {
        !(self.candidates.is_empty() && self.suspended.is_empty()) && class.preempts
    }

    pub fn is_suspended(&self, job: JobId) -> bool {
        self.suspended.iter().any(|suspended| suspended.job == job)
    }

    /// Adds the nodes on which any job might be preempted.
    pub fn add_exposed_nodes(&self, nodes: &mut NodeSet, state: &State) {
        for candidate in &self.candidates {
            nodes.extend(state.allocations(candidate.3).iter().map(Allocation::node));
        }
        nodes.extend(self.suspended.iter().flat_map(|job| &job.kept).map(Allocation::node));
    }

    /// Whether a job of the class `by` may preempt this attempt of the class `victim` now.
    pub fn may_take(
        &self,
        by: &Class,
        victim: usize,
        attempt: usize,
        site: &Site,
        state: &State,
    ) -> bool {
        let victim = &site.classes[victim];
        let Some(exposure) = victim.exposure else { return false };
        let names = |one: &Class, other: &Class| {
            let (one, other) = (
                site.accounting.qos.get_index(one.qos?)?,
                site.accounting.qos.get_index(other.qos?)?,
            );
            Some(one.1.preempts.contains(other.0))
        };
        let outranks = match self.by_qos {
            true => names(by, victim) == Some(true) && names(victim, by) == Some(false),
            false => site.partitions[by.partition].stated.tier > exposure.standing,
        };
        outranks
            && (exposure.exempt == 0
                || seconds(state.now()) - seconds(state.started(attempt).1) >= exposure.exempt)
    }

    /// When a grace time or an exemption next runs out.
    pub fn next_alarm(&self) -> Option<Seconds> {
        self.doomed.first().into_iter().chain(self.exempt_until.first()).map(|first| first.0).min()
    }
}

impl Controller {
    /// Preempts what would let the entry's job start on the `allowed` nodes, and gives those nodes.
    /// The job itself starts in a later pass.
    pub fn preempt_for(
        &mut self,
        turn: Turn,
        allowed: &NodeSet,
        state: &mut State,
    ) -> Option<Taken> {
        let (taken, victims) = self.find_victims(turn.lane, allowed, state)?;
        let (slot, now) = (turn.entry.slot as usize, seconds(state.now()));
        let own = &mut self.queue.slots[slot];
        if let Who::Withdrawn(_) = own.members[0].who {
            self.dismiss(slot, 0);
            return None;
        }
        if own.preempted_at.is_none_or(|last| now - last >= self.preemption.patience) {
            own.preempted_at = Some(now);
            for attempt in victims {
                self.give_notice(attempt, state);
            }
        }
        Some(taken)
    }

    /// Candidates are removed in order until the job fits. Then the list is put in a new order, with
    /// the last one first and next those on the chosen nodes, to spare those that were not needed.
    fn find_victims(
        &mut self,
        lane: usize,
        allowed: &NodeSet,
        state: &mut State,
    ) -> Option<(Taken, Vec<usize>)> {
        let (site, key) = (&*self.site, self.queue.lanes[lane].key);
        let (by, request) = (&site.classes[key.class], &site.requests[key.request]);
        let need = &site.needs[request.need];
        state.spend(5 * self.preemption.candidates.len());
        let state = &*state;
        let nodes_of = |attempt: usize| state.allocations(attempt).iter().map(Allocation::node);
        let mut candidates: Vec<usize> =
            self.preemption.candidates.iter().map(|candidate| candidate.3).collect();
        candidates.retain(|&attempt| {
            nodes_of(attempt).any(|node| allowed[node])
                && self.preemption.may_take(by, self.running[&attempt].class, attempt, site, state)
        });
        let fitting = common(self.machines.fitting(request.need, need, state), allowed);
        let free_now: Vec<Offer> =
            fitting.map(|node| request.offer(node, &state.nodes()[node], need)).collect();
        let is_suspendable = |attempt: &usize| {
            let exposure = site.classes[self.running[attempt].class].exposure;
            exposure.is_some_and(|exposure| exposure.mode == PreemptMode::Suspend)
        };
        if !self.preemption.by_qos && candidates.iter().any(is_suspendable) {
            let lower: Vec<usize> = candidates.iter().copied().filter(is_suspendable).collect();
            if let Some(found) = place_over(&lower, request, allowed, site, state) {
                return Some(found);
            }
        }
        for pass in 1.. {
            let (mut offers, mut cleared) =
                (free_now.clone(), FxHashMap::<usize, NodeState>::default());
            let (last, taken) =
                candidates.iter().enumerate().find_map(|(position, &attempt)| {
                    let victim = &site.classes[self.running[&attempt].class];
                    for part in
                        state.allocations(attempt).iter().filter(|part| allowed[part.node()])
                    {
                        let free = cleared
                            .entry(part.node())
                            .or_insert_with(|| state.nodes()[part.node()].clone());
                        free.give_back(&victim.yields(*part));
                        if need.fits(free) {
                            let offer = request.offer(part.node(), free, need);
                            match offers.binary_search_by_key(&offer.node, |offer| offer.node) {
                                Ok(known) => offers[known] = offer,
                                Err(new) => offers.insert(new, offer),
                            }
                        }
                    }
                    Some((position, choose(request, &mut offers.clone(), site)?))
                })?;
            let overlap = |&attempt: &usize| {
                nodes_of(attempt)
                    .filter(|&node| taken.iter().any(|offer| offer.node == node))
                    .count()
            };
            if pass > self.preemption.reorder_count + 1 || pass >= candidates.len() {
                let victims = candidates[..=last]
                    .iter()
                    .copied()
                    .filter(|attempt| overlap(attempt) > 0)
                    .collect();
                return Some((taken, victims));
            }
            if !self.preemption.strict_order {
                candidates[..last].sort_compactly_by_key(|attempt| Reverse(overlap(attempt)));
            }
            candidates[..=last].rotate_right(1);
        }
        None
    }

    fn give_notice(&mut self, attempt: usize, state: &mut State) {
        let (running, now) = (self.running[&attempt], seconds(state.now()));
        let Some(exposure) = self.site.classes[running.class].exposure else { return };
        if exposure.grace == 0 || exposure.mode == PreemptMode::Suspend {
            return self.take_away(attempt, state);
        }
        if !self.preemption.doomed.contains(&(running.due.end(), attempt)) {
            let due = Due::new(running.due.end().min(now + exposure.grace).max(now + 1), attempt);
            self.machines.remove(running.due, running.class as u32, state);
            self.machines.add(due, running.class as u32, state.allocations(attempt));
            self.machines.forget();
            self.running.entry(attempt).and_modify(|running| running.due = due);
            self.preemption.doomed.insert((due.end(), attempt));
        }
    }

    fn take_away(&mut self, attempt: usize, state: &mut State) {
        let (running, job) = (self.running[&attempt], state.started(attempt).0);
        let requeues = self
            .site
            .jobs
            .particulars(state.described(job).row)
            .requeues
            .unwrap_or(self.preemption.requeues);
        match self.site.classes[running.class].exposure.map(|exposure| exposure.mode) {
            Some(PreemptMode::Suspend) => self.suspend(attempt, state),
            Some(PreemptMode::Requeue) if requeues => {
                self.preemption.requeued.push(job);
                state.preempt(attempt, true);
            }
            _ => state.preempt(attempt, false),
        }
        self.preemption.ends += 1;
        self.end(attempt, state);
    }

    /// Ends the jobs whose grace time is over. True if that, or the end of an exemption, is news.
    pub fn sound_alarms(&mut self, state: &mut State) -> bool {
        let now = seconds(state.now());
        let is_news = self.preemption.next_alarm().is_some_and(|alarm| alarm <= now);
        while let Some(&(_, attempt)) =
            self.preemption.doomed.first().filter(|first| first.0 <= now)
        {
            self.take_away(attempt, state);
        }
        while self.preemption.exempt_until.first().is_some_and(|first| first.0 <= now) {
            self.preemption.exempt_until.pop_first();
        }
        is_news
    }
}
