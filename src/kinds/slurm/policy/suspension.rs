//! Suspended jobs. One keeps its memory, GPUs, licences and place under limits. It keeps its CPUs too,
//! and only lends them to the jobs that may preempt it.

use super::controller::{Controller, Running};
use super::node_sets::common;
use super::request::Request;
use super::select::{Taken, choose};
use super::site::Site;
use super::{Seconds, seconds};
use crate::kernel::State;
use crate::model::{Allocation, JobId, Via};
use crate::parts::nodes::NodeSet;
use rustc_hash::FxHashMap;

#[derive(Clone)]
pub struct Suspended {
    pub job: JobId,
    /// Its parts, less the CPUs that are lent.
    pub kept: Vec<Allocation>,
    running: Running,
    /// Of its time limit.
    left: Seconds,
}

/// Between partitions, Slurm chooses nodes as if the `lower` attempts held no CPUs. Gives those nodes,
/// and the attempts that are in the way there.
pub fn place_over(
    lower: &[usize],
    request: &Request,
    allowed: &NodeSet,
    site: &Site,
    state: &State,
) -> Option<(Taken, Vec<usize>)> {
    let need = &site.needs[request.need];
    let mut lendable = FxHashMap::<usize, i64>::default();
    for part in lower.iter().flat_map(|&attempt| state.allocations(attempt)) {
        *lendable.entry(part.node()).or_default() += part.cpu_milli;
    }
    let offers = common(allowed, &request.nodes).filter_map(|node| {
        let mut free = state.nodes()[node].clone();
        free.free_cpu_milli += lendable.get(&node).unwrap_or(&0);
        need.fits(&free).then(|| request.offer(node, &free, need))
    });
    let taken = choose(request, &mut offers.collect(), site)?;
    let mut lacking: FxHashMap<usize, i64> = request
        .grant(&taken, state.nodes(), need)
        .iter()
        .map(|part| (part.node(), part.cpu_milli - state.nodes()[part.node()].free_cpu_milli))
        .collect();
    let mut victims = lower.to_vec();
    victims.retain(|&attempt| {
        let parts = state.allocations(attempt);
        let is_in_the_way = parts.iter().any(|part| lacking.get(&part.node()) > Some(&0));
        for part in parts.iter().filter(|_| is_in_the_way) {
            lacking.entry(part.node()).and_modify(|cpu_milli| *cpu_milli -= part.cpu_milli);
        }
        is_in_the_way
    });
    Some((taken, victims))
}

impl Controller {
    pub fn suspend(&mut self, attempt: usize, state: &mut State) {
        let job = state.started(attempt).0;
        state.suspend(attempt);
        let Some(running) = self.stop(attempt, state) else { return };
        let left = (running.due.end() - seconds(state.now())).max(1);
        let standing = |class: usize| self.site.classes[class].exposure.map(|it| it.standing);
        let all = &mut self.preemption.suspended;
        // A job of middle standing must get its CPUs back before one that it suspended.
        let position =
            all.partition_point(|other| standing(other.running.class) >= standing(running.class));
        all.insert(position, Suspended { job, kept: Vec::new(), running, left });
        self.keep(position, false, state);
    }

    /// Frees the CPUs of those on the `allowed` nodes that the lane may preempt; false if there are none.
    pub fn lend_cpus(&mut self, lane: usize, allowed: &NodeSet, state: &mut State) -> bool {
        let mut has_lent = false;
        for position in 0..self.preemption.suspended.len() {
            let Suspended { kept, running, .. } = &self.preemption.suspended[position];
            let (by, attempt) = (self.class(lane), running.due.attempt());
            if kept.iter().any(|part| part.cpu_milli > 0 && allowed[part.node()])
                && self.preemption.may_take(by, running.class, attempt, &self.site, state)
            {
                self.keep(position, false, state);
                has_lent = true;
            }
        }
        has_lent
    }

    /// Each takes back as many of its CPUs as are free.
    pub fn reclaim_cpus(&mut self, state: &mut State) {
        for position in 0..self.preemption.suspended.len() {
            self.keep(position, true, state);
        }
    }

    /// Those that have all their CPUs back go on.
    pub fn resume_suspended(&mut self, state: &mut State) {
        self.reclaim_cpus(state);
        for suspended in std::mem::take(&mut self.preemption.suspended) {
            let Suspended { job, kept, running, left } = &suspended;
            let is_up = kept.iter().all(|part| state.nodes()[part.node()].up);
            if !is_up || kept != state.allocations(running.due.attempt()) || !state.is_queued(*job)
            {
                self.preemption.suspended.push(suspended);
                continue;
            }
            self.machines.remove(running.due, running.class as u32, state);
            self.count(running, -1, state);
            state.keep_instead(kept, &[]);
            let attempt = state.start(*job, kept, Via::InOrder);
            self.begin_with_limit(attempt, [running.class, running.request], *left, state);
        }
    }

    fn keep(&mut self, position: usize, wants_cpus: bool, state: &mut State) {
        let Suspended { kept, running, .. } = &mut self.preemption.suspended[position];
        let parts = state.allocations(running.due.attempt()).iter().enumerate();
        let parts = parts.map(|(index, &whole)| {
            let own = kept.get(index).map_or(0, |part| part.cpu_milli);
            let within_reach = own + state.nodes()[whole.node()].free_cpu_milli;
            whole.with_cpus(if wants_cpus { whole.cpu_milli.min(within_reach) } else { 0 })
        });
        let parts: Vec<Allocation> = parts.collect();
        if parts != *kept {
            if !kept.is_empty() {
                self.machines.remove(running.due, running.class as u32, state);
            }
            state.keep_instead(kept, &parts);
            self.machines.add(running.due, running.class as u32, &parts);
            *kept = parts;
        }
    }
}
