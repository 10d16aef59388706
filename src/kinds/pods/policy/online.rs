//! The queue in front of a placer. A job that fits nowhere does not hold up those behind it.

use super::Placer;
use crate::kernel::{Pass, Policy, State, Trigger};
use crate::model::{
    Allocation, Cause, Decision, JobId, NodeIx, Param, ParamKind, ShapeId, Slowdown, Term, Time,
    Via,
};
use crate::parts::Setup;
use std::collections::{BTreeSet, VecDeque};

const SCORES_TOLD: usize = 4;

pub const UNPLACED: Param = Param {
    key: "unplaced",
    label: "A job that fits nowhere",
    help: "It waits until there is room, or is dropped at once. It is counted either way.",
    kind: ParamKind::Choice(&["queue", "drop"]),
    default: "queue",
};

pub const TICK: Param = Param {
    key: "tick_ms",
    label: "Decision tick (ms)",
    help: "The scheduler decides on one job at each tick; 0 means that decisions take no time.",
    kind: ParamKind::Number { min: 0.0, max: 3_600_000.0 },
    default: "0",
};

/// Jobs of one shape all fit or all fail, so each shape has a queue and only its head is tried.
#[derive(Clone)]
struct Online<P> {
    placer: P,
    drops: bool,
    slowdown: Option<Slowdown>,
    tick: Time,
    next_tick: Time,
    alarm: Time,
    arrivals: u64,
    /// By shape: (arrival number, job).
    queues: Vec<VecDeque<(u64, JobId)>>,
    /// (its head's arrival number, shape), for the shapes that are worth trying.
    hopeful: BTreeSet<(u64, ShapeId)>,
    /// The same, for those that did not fit and have seen nothing freed since.
    blocked: BTreeSet<(u64, ShapeId)>,
    taken: Vec<NodeIx>,
    allocations: Vec<Allocation>,
}

pub fn policy(placer: impl Placer, setup: &Setup) -> Box<dyn Policy> {
    Box::new(Online {
        placer,
        drops: setup.settings.text(&UNPLACED) == "drop",
        slowdown: setup.workload.edge().cloned(),
        tick: Time::from_seconds(setup.settings.number(&TICK) / 1000.0),
        next_tick: Time(i64::MIN),
        alarm: Time::NEVER,
        arrivals: 0,
        queues: Vec::new(),
        hopeful: BTreeSet::new(),
        blocked: BTreeSet::new(),
        taken: Vec::new(),
        allocations: Vec::new(),
    })
}

impl<P: Placer> Online<P> {
    /// Fills `taken` and `allocations` for the whole gang; false if any member has no room.
    fn find_room(&mut self, shape: ShapeId, state: &mut State) -> bool {
        self.taken.clear();
        self.allocations.clear();
        while self.taken.len() < state.demand(shape).nodes {
            let Some((node, gpu)) = self.placer.choose(shape, &self.taken, state) else {
                return false;
            };
            state.nodes()[node].grant(node, state.demand(shape), gpu, &mut self.allocations);
            self.taken.push(node);
        }
        true
    }

    /// A copy of the placer is asked, so that the decision itself is not disturbed.
    fn note_decision(&self, shape: ShapeId, state: &mut State) {
        let mut scores = self.placer.clone().assess(shape, state);
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        scores.truncate(SCORES_TOLD);
        for (node, _, terms) in &mut scores {
            let after = state.nodes()[*node].after(state.demand(shape), None, &mut Vec::new());
            let left = [
                ("CPUs left", after.free_cpu_milli as f64 / 1000.0),
                ("GiB left", after.free_memory_mib as f64 / 1024.0),
                ("GPUs left", after.free_gpu_milli() as f64 / 1000.0),
            ];
            terms.extend(left.map(|(name, value)| Term::new(name, value)));
        }
        let rule = if scores.is_empty() {
            "It got one of the nodes with room, at random."
        } else {
            "The highest score wins, and the first node on a tie:"
        };
        state.note_decision(Decision { rule: rule.into(), scores, ..Decision::default() });
    }

    /// Tries the head of a shape's queue; false if it has to go on waiting.
    fn decide(&mut self, arrival: u64, shape: ShapeId, state: &mut State) -> bool {
        let job = self.queues[shape.index()][0].1;
        if state.is_watched(job) {
            self.note_decision(shape, state);
        }
        if self.find_room(shape, state) {
            let overtakes = self.blocked.first().is_some_and(|first| first.0 < arrival);
            let via = if overtakes { Via::Backfilled } else { Via::InOrder };
            let lacks_gpu = state.demand(shape).gpus > 0
                && self.allocations.iter().any(|part| part.devices == 0);
            let row = state.identity(job).0;
            state.start_lasting(job, &self.allocations, via, |runtime| match &self.slowdown {
                Some(slowdown) if lacks_gpu => slowdown.mismatched(row, runtime),
                _ => runtime,
            });
            self.taken.iter().for_each(|&node| self.placer.count(node, state.demand(shape), 1));
        } else if self.drops {
            state.reject(job);
        } else {
            self.blocked.insert((arrival, shape));
            return false;
        }
        let queue = &mut self.queues[shape.index()];
        queue.pop_front();
        self.hopeful.extend(queue.front().map(|next| (next.0, shape)));
        true
    }

    /// Whether a decision may be made now; if not, asks to be woken when one may.
    fn is_on_tick(&mut self, state: &mut State) -> bool {
        if self.tick == Time::ZERO {
            return true;
        }
        let due = state.now().round_up(self.tick).max(self.next_tick);
        if std::mem::replace(&mut self.alarm, due) != due {
            state.wake_at(due);
        }
        due == state.now()
    }
}

impl<P: Placer> Policy for Online<P> {
    fn arrived(&mut self, job: JobId, state: &State) {
        let shape = state.shape_of(job);
        if self.queues.len() <= shape.index() {
            self.queues.resize(shape.index() + 1, VecDeque::new());
        }
        self.arrivals += 1;
        if self.queues[shape.index()].is_empty() {
            self.hopeful.insert((self.arrivals, shape));
        }
        self.queues[shape.index()].push_back((self.arrivals, job));
    }

    fn released(&mut self, attempt: usize, state: &State) {
        let demand = state.demand_of(state.started(attempt).0);
        for parts in state.allocations(attempt).chunk_by(|a, b| a.node() == b.node()) {
            self.placer.count(parts[0].node(), demand, -1);
        }
        self.capacity_changed(state);
    }

    fn capacity_changed(&mut self, _state: &State) {
        self.hopeful.append(&mut self.blocked);
    }

    fn why_waiting(&self, job: JobId, state: &State) -> Cause {
        match (
            state.has_room_for(job),
            self.hopeful.first().map(|first| self.queues[first.1.index()][0].1),
        ) {
            (true, Some(first)) if first != job => {
                let own = self.queues[state.shape_of(job).index()]
                    .iter()
                    .find(|entry| entry.1 == job)
                    .map_or(0, |entry| entry.0);
                let earlier = self.hopeful.iter().map(|(_, shape)| {
                    self.queues[shape.index()].partition_point(|entry| entry.0 < own)
                });
                Cause::Ahead(earlier.sum(), first)
            }
            (true, Some(_)) => Cause::NextPass,
            (true, None) => Cause::Declined,
            (false, _) => Cause::NoRoom,
        }
    }

    fn schedule(&mut self, _trigger: Trigger, state: &mut State) -> Pass {
        while !self.hopeful.is_empty() && self.is_on_tick(state) {
            let Some((arrival, shape)) = self.hopeful.pop_first() else { break };
            if self.decide(arrival, shape, state) {
                self.next_tick = state.now() + self.tick;
            }
            state.spend(20);
            if state.is_out_of_budget() {
                return Pass::Paused;
            }
        }
        Pass::Done
    }

    /// With a tick, refusing such a job takes a decision like any other.
    fn sees_impossible_jobs(&self) -> bool {
        self.drops
    }
}
