//! FCFS, EASY and SJBF on nodes: the head of the queue is promised particular nodes.

use super::{Forecast, NodeSet, best_nodes, decision, grant};
use crate::kernel::{Pass, Policy, State, Trigger};
use crate::model::{Cause, JobId, ShapeId, Time, Via};
use crate::parts::backfill::{Backfill, Backlog, Place, Waiting};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

#[derive(Clone)]
pub struct NodeQueue {
    backfill: Backfill,
    /// In arrival order, from the head, whose turn is `first_turn`. A backfilled job leaves a gap.
    queue: VecDeque<Option<JobId>>,
    first_turn: u32,
    /// The same jobs by shape, so that a pass reads only those that could start. Empty without backfilling.
    lanes: BTreeMap<ShapeId, Backlog>,
    forecast: Forecast,
}

/// A job that a pass will try. The lowest goes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    rank: (Time, u32),
    shape: ShapeId,
    place: Place,
    /// No longer job of its shape can start in this pass.
    longest: Time,
}

impl NodeQueue {
    pub fn new(backfill: Backfill, nodes: usize) -> NodeQueue {
        let (queue, lanes) = Default::default();
        NodeQueue { backfill, queue, first_turn: 0, lanes, forecast: Forecast::new(nodes) }
    }

    fn head(&self) -> Option<JobId> {
        *self.queue.front()?
    }

    fn leave(&mut self, turn: u32, shape: ShapeId, place: Place) {
        self.queue[(turn - self.first_turn) as usize] = None;
        while self.queue.pop_front_if(|job| job.is_none()).is_some() {
            self.first_turn += 1;
        }
        if let Some(lane) = self.lanes.get_mut(&shape) {
            lane.remove(place);
            if lane.head().is_none() {
                self.lanes.remove(&shape);
            }
        }
    }

    fn start_on(&mut self, job: JobId, usable: &NodeSet, via: Via, state: &mut State) -> bool {
        let shape = state.shape_of(job);
        let chosen = best_nodes(job, usable, state);
        if state.is_watched(job) {
            state.note_decision(decision(Vec::new()));
        }
        let attempt = chosen.map(|nodes| state.start(job, &grant(shape, &nodes, state), via));
        attempt.inspect(|&attempt| self.adopted(attempt, state)).is_some()
    }

    /// The lane's next job with an estimate up to `longest`, unless its shape has no room.
    fn candidate(&mut self, shape: ShapeId, longest: Time, state: &mut State) -> Option<Candidate> {
        state.spend(10);
        if self.forecast.fitting(shape, state).count_ones(..) < state.demand(shape).nodes {
            return None;
        }
        let (lane, suits) = (self.lanes.get_mut(&shape)?, |job: &Waiting| job.estimate <= longest);
        let is_by_length = self.backfill == Backfill::ShortestFirst;
        let place = if is_by_length { lane.shortest(suits) } else { lane.first((0, 0), suits) }?;
        let job = lane.at(place);
        let rank = (if is_by_length { job.estimate } else { Time::ZERO }, job.turn);
        state.spend(lane.work());
        Some(Candidate { rank, shape, place, longest })
    }

    /// Room only shrinks during a pass. So once a job is in the head's way, only those of its shape
    /// that end in time are left, and once one of those fails, none.
    fn backfill(&mut self, head: JobId, state: &mut State) {
        let shapes: Vec<ShapeId> = self.lanes.keys().copied().collect();
        let mut candidates: BinaryHeap<_> = shapes
            .into_iter()
            .filter_map(|shape| self.candidate(shape, Time::NEVER, state).map(Reverse))
            .collect();
        let promise = if candidates.is_empty() { None } else { self.forecast.promise(head, state) };
        let time_left = promise.as_ref().map_or(Time::NEVER, |promise| promise.time - state.now());
        while let Some(Reverse(Candidate { shape, place, mut longest, .. })) = candidates.pop() {
            let Waiting { job, turn, estimate, .. } = self.lanes[&shape].at(place);
            let mut usable = self.forecast.fitting(shape, state).clone();
            if let Some(promise) = &promise {
                self.forecast.keep_clear(promise, job, &mut usable, state);
            }
            if self.start_on(job, &usable, Via::Backfilled, state) {
                self.leave(turn, shape, place);
            } else if estimate > time_left {
                longest = time_left;
            } else {
                continue;
            }
            candidates.extend(self.candidate(shape, longest, state).map(Reverse));
        }
    }
}

impl Policy for NodeQueue {
    fn arrived(&mut self, job: JobId, state: &State) {
        if self.backfill != Backfill::Never {
            let turn = self.first_turn + self.queue.len() as u32;
            let waiting = Waiting { job, turn, cpu_milli: 0, estimate: state.estimate(job) };
            self.lanes.entry(state.shape_of(job)).or_default().push(waiting);
        }
        self.queue.push_back(Some(job));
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
            self.queue.iter().flatten().position(|&other| other == job).unwrap_or(0),
            self.head().unwrap_or(job),
        );
        let promised = || self.forecast.clone().promise(head, state).map(|promise| promise.time);
        self.backfill.cause(position, head, state.has_room_for(job), promised)
    }

    fn schedule(&mut self, _trigger: Trigger, state: &mut State) -> Pass {
        while let Some(head) = self.head() {
            let usable = self.forecast.fitting(state.shape_of(head), state).clone();
            state.spend(usable.len());
            if !self.start_on(head, &usable, Via::InOrder, state) {
                self.backfill(head, state);
                break;
            }
            self.leave(self.first_turn, state.shape_of(head), (0, 0));
        }
        Pass::Done
    }
}
