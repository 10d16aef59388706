//! FCFS, EASY and SJBF on nodes: the head of the queue is promised particular nodes.

use super::{Forecast, NodeSet, choose_nodes, decision, grant};
use crate::kernel::{Pass, Policy, State, Trigger};
use crate::model::{Cause, JobId, NodeIx, ShapeId, Time, Via};
use crate::parts::backfill::Backfill;
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

#[derive(Clone)]
pub struct NodeQueue {
    backfill: Backfill,
    queue: VecDeque<JobId>,
    forecast: Forecast,
}

struct Promise {
    shape: ShapeId,
    time: Time,
    nodes: Vec<NodeIx>,
}

impl NodeQueue {
    pub fn new(backfill: Backfill, nodes: usize) -> NodeQueue {
        NodeQueue { backfill, queue: VecDeque::new(), forecast: Forecast::new(nodes) }
    }

    fn start_on(&mut self, job: JobId, usable: &NodeSet, via: Via, state: &mut State) -> bool {
        let shape = state.shape_of(job);
        let chosen = choose_nodes(usable, state.demand(shape).nodes, state, |node| {
            state.nodes()[node].free_cpu_milli
        });
        if state.is_watched(job) {
            state.note_decision(decision(Vec::new()));
        }
        let attempt = chosen.map(|nodes| state.start(job, &grant(shape, &nodes, state), via));
        attempt.inspect(|&attempt| self.adopted(attempt, state)).is_some()
    }

    /// `None` while the nodes that it needs are down.
    fn promise(&mut self, head: JobId, state: &State) -> Option<Promise> {
        let (shape, count) = (state.shape_of(head), state.demand_of(head).nodes);
        self.forecast.look_ahead(shape, state);
        let time = self.forecast.earliest(shape, count, 0..state.nodes().len())?;
        let free_then = |node| self.forecast.node_at(node, time, state).free_cpu_milli;
        Some(Promise {
            shape,
            time,
            nodes: choose_nodes(&self.forecast.ready_by(shape, time), count, state, free_then)?,
        })
    }

    /// Whether the head would still fit its node with this job there too.
    fn leaves_room(&self, promise: &Promise, node: NodeIx, job: JobId, state: &State) -> bool {
        let mut then = self.forecast.node_at(node, promise.time, state);
        grant(state.shape_of(job), &[node], state).iter().for_each(|part| _ = then.take(part));
        then.fits(state.demand(promise.shape))
    }

    fn backfill(&mut self, state: &mut State) {
        let promise = self.promise(self.queue[0], state);
        let mut candidates: Vec<JobId> = self.queue.iter().skip(1).copied().collect();
        if self.backfill == Backfill::ShortestFirst {
            candidates.sort_by_key(|&job| state.estimate(job));
        }
        state.spend(10 * candidates.len());
        // Room only shrinks during a pass: (shape, whether it outlasts the promise) fails for good.
        let mut failed = FxHashSet::default();
        for job in candidates {
            let in_the_way =
                promise.as_ref().filter(|promise| state.now() + state.estimate(job) > promise.time);
            let kind = (state.shape_of(job), in_the_way.is_some());
            if failed.contains(&kind) {
                continue;
            }
            let mut usable = self.forecast.fitting(kind.0, state).clone();
            for (promise, &node) in in_the_way
                .iter()
                .flat_map(|promise| promise.nodes.iter().map(move |node| (promise, node)))
            {
                usable.set(node, usable[node] && self.leaves_room(promise, node, job, state));
            }
            match self.start_on(job, &usable, Via::Backfilled, state) {
                true => self.queue.retain(|&other| other != job),
                false => _ = failed.insert(kind),
            }
        }
    }
}

impl Policy for NodeQueue {
    fn arrived(&mut self, job: JobId, _state: &State) {
        self.queue.push_back(job);
    }

    fn adopted(&mut self, attempt: usize, state: &State) {
        let (job, start) = state.started(attempt);
        self.forecast.add(attempt, start + state.estimate(job), state);
    }

    fn released(&mut self, attempt: usize, state: &State) {
        self.forecast.remove(attempt, state);
    }

    fn why_waiting(&self, job: JobId, state: &State) -> Cause {
        let (position, head) = (
            self.queue.iter().position(|&other| other == job).unwrap_or(0),
            self.queue.front().copied().unwrap_or(job),
        );
        let promised = || {
            NodeQueue { queue: VecDeque::new(), forecast: self.forecast.clone(), ..*self }
                .promise(head, state)
                .map(|promise| promise.time)
        };
        self.backfill.cause(position, head, state.has_room_for(job), promised)
    }

    fn schedule(&mut self, _trigger: Trigger, state: &mut State) -> Pass {
        while let Some(&head) = self.queue.front() {
            let usable = self.forecast.fitting(state.shape_of(head), state).clone();
            state.spend(usable.len());
            if !self.start_on(head, &usable, Via::InOrder, state) {
                break;
            }
            self.queue.pop_front();
        }
        if self.backfill != Backfill::Never && self.queue.len() > 1 {
            self.backfill(state);
        }
        Pass::Done
    }
}
