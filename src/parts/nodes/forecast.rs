//! Where a job fits now, and when it will fit each node if running jobs last until their limits.

use crate::kernel::State;
use crate::model::{Allocation, Demand, NodeIx, NodeState, ShapeId, Time};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub type NodeSet = fixedbitset::FixedBitSet;

/// The most (shape, node) answers kept, at 8 bytes each. Beyond that all are forgotten.
const CACHED_ANSWERS: usize = 1 << 22;
const ALREADY: Time = Time(i64::MIN);

#[derive(Clone, Copy)]
pub struct Tenant {
    pub expected_end: Time,
    pub attempt: usize,
    pub holds: Allocation,
}

/// One shape's answers, each as of a version of the ledger.
#[derive(Clone, Default)]
struct Answers {
    fits: NodeSet,
    fits_version: u64,
    ready: Vec<Time>,
    ready_version: u64,
}

#[derive(Clone)]
pub struct Forecast {
    /// By node, in order of expected end.
    tenants: Vec<Vec<Tenant>>,
    answers: FxHashMap<ShapeId, Answers>,
}

impl Forecast {
    pub fn new(nodes: usize) -> Forecast {
        Forecast { tenants: vec![Vec::new(); nodes], answers: FxHashMap::default() }
    }

    pub fn add(&mut self, attempt: usize, expected_end: Time, state: &State) {
        for &holds in state.allocations(attempt) {
            let tenants = &mut self.tenants[holds.node()];
            let position = tenants.partition_point(|other| other.expected_end <= expected_end);
            tenants.insert(position, Tenant { expected_end, attempt, holds });
        }
    }

    pub fn remove(&mut self, attempt: usize, state: &State) {
        for part in state.allocations(attempt) {
            self.tenants[part.node()].retain(|tenant| tenant.attempt != attempt);
        }
    }

    /// The node once the jobs expected to end by `time` have.
    pub fn node_at(&self, node: NodeIx, time: Time, state: &State) -> NodeState {
        let mut free = state.nodes()[node].clone();
        self.tenants[node]
            .iter()
            .take_while(|tenant| tenant.expected_end <= time)
            .for_each(|tenant| free.give_back(&tenant.holds));
        free
    }

    fn make_room(&mut self, shape: ShapeId) {
        if self.answers.len() * self.tenants.len() > CACHED_ANSWERS
            && !self.answers.contains_key(&shape)
        {
            self.answers.clear();
        }
    }

    /// The nodes that have room for one of the job's parts now.
    pub fn fitting(&mut self, shape: ShapeId, state: &State) -> &NodeSet {
        self.make_room(shape);
        let (answers, demand) = (self.answers.entry(shape).or_default(), state.demand(shape));
        answers.fits.grow(self.tenants.len());
        let since = std::mem::replace(&mut answers.fits_version, state.ledger().version());
        state.ledger().for_each_changed(since, |node| {
            answers.fits.set(node, state.nodes()[node].fits(demand))
        });
        &answers.fits
    }

    /// Brings `ready` up to date for this shape.
    pub fn look_ahead(&mut self, shape: ShapeId, state: &State) {
        self.make_room(shape);
        let (answers, demand) = (self.answers.entry(shape).or_default(), state.demand(shape));
        answers.ready.resize(self.tenants.len(), Time::NEVER);
        let since = std::mem::replace(&mut answers.ready_version, state.ledger().version());
        state.ledger().for_each_changed(since, |node| {
            answers.ready[node] = ready_time(&state.nodes()[node], &self.tenants[node], demand)
        });
    }

    /// By node: when it will have room; in the past if it has, and `Time::NEVER` if it cannot.
    pub fn ready(&self, shape: ShapeId) -> &[Time] {
        self.answers.get(&shape).map_or(&[], |answers| &answers.ready)
    }

    /// When `count` of these nodes will have room, after `look_ahead`.
    pub fn earliest(
        &self,
        shape: ShapeId,
        count: usize,
        nodes: impl Iterator<Item = NodeIx>,
    ) -> Option<Time> {
        let ready = self.ready(shape);
        let mut soonest = SmallVec::<[Time; 16]>::new();
        let time = if count <= soonest.inline_size() {
            soonest.resize(count, Time::NEVER);
            for mut time in nodes.map(|node| ready[node]) {
                if time < soonest[count - 1] {
                    soonest
                        .iter_mut()
                        .for_each(|kept| (*kept, time) = (time.min(*kept), time.max(*kept)));
                }
            }
            soonest.pop()
        } else {
            soonest.extend(nodes.map(|node| ready[node]));
            (soonest.len() >= count).then(|| *soonest.select_nth_unstable(count - 1).1)
        };
        time.filter(|&time| time < Time::NEVER)
    }

    /// The nodes that will have room by `time`, after `look_ahead`.
    pub fn ready_by(&self, shape: ShapeId, time: Time) -> NodeSet {
        let mut nodes = NodeSet::with_capacity(self.tenants.len());
        nodes.extend(
            self.ready(shape)
                .iter()
                .enumerate()
                .filter(|(_, ready)| **ready <= time)
                .map(|(node, _)| node),
        );
        nodes
    }
}

fn ready_time(node: &NodeState, tenants: &[Tenant], demand: &Demand) -> Time {
    if node.fits(demand) {
        return ALREADY;
    }
    if !node.up || !demand.may_use(node) {
        return Time::NEVER;
    }
    let mut free = node.clone();
    let last_needed = tenants.iter().find(|tenant| {
        free.give_back(&tenant.holds);
        free.fits(demand)
    });
    last_needed.map_or(Time::NEVER, |tenant| tenant.expected_end)
}
