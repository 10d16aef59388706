//! Where a job fits now, and when it will fit each node if running jobs last until their limits.

use crate::kernel::State;
use crate::model::{Allocation, Demand, NodeIx, NodeState, ShapeId, Time};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub type NodeSet = fixedbitset::FixedBitSet;

/// The most (shape, node) answers kept, at 12 bytes each. Beyond that all are forgotten.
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
    /// The nodes that will ever have room, soonest first, and the same as a set.
    order: Vec<u32>,
    suitable: NodeSet,
    order_version: u64,
}

#[derive(Clone)]
pub struct Forecast {
    /// By node, in order of expected end.
    tenants: Vec<Vec<Tenant>>,
    /// Every tenant's expected end and node, sorted.
    ends: Vec<(Time, u32)>,
    answers: FxHashMap<ShapeId, Answers>,
}

impl Forecast {
    pub fn new(nodes: usize) -> Forecast {
        Forecast {
            tenants: vec![Vec::new(); nodes],
            ends: Vec::new(),
            answers: FxHashMap::default(),
        }
    }

    pub fn add(&mut self, attempt: usize, expected_end: Time, state: &State) {
        for &holds in state.allocations(attempt) {
            let tenants = &mut self.tenants[holds.node()];
            let position = tenants.partition_point(|other| other.expected_end <= expected_end);
            tenants.insert(position, Tenant { expected_end, attempt, holds });
            let end = (expected_end, holds.node() as u32);
            self.ends.insert(self.ends.partition_point(|other| *other < end), end);
        }
    }

    pub fn remove(&mut self, attempt: usize, state: &State) {
        for part in state.allocations(attempt) {
            for gone in self.tenants[part.node()].extract_if(.., |tenant| tenant.attempt == attempt)
            {
                let end = (gone.expected_end, part.node() as u32);
                self.ends.remove(self.ends.partition_point(|other| *other < end));
            }
        }
    }

    pub fn tenants(&self, node: NodeIx) -> &[Tenant] {
        &self.tenants[node]
    }

    /// The expected ends on these nodes up to a time, in order.
    pub fn ends_on(&self, nodes: &NodeSet, until: Time) -> impl DoubleEndedIterator<Item = Time> {
        let ends = &self.ends[..self.ends.partition_point(|end| end.0 <= until)];
        ends.iter().filter(|end| nodes.contains(end.1 as usize)).map(|end| end.0)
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

    /// `look_ahead`, and the same for `readiness`.
    pub fn rank_nodes(&mut self, shape: ShapeId, state: &State) {
        self.look_ahead(shape, state);
        let Answers { ready, order, suitable, order_version, .. } =
            self.answers.entry(shape).or_default();
        let since = std::mem::replace(order_version, state.ledger().version());
        let mut changed = Vec::new();
        state.ledger().for_each_changed(since, |node| changed.push(node as u32));
        if changed.is_empty() {
            return;
        }
        suitable.grow(ready.len());
        changed.iter().for_each(|&node| suitable.remove(node as usize));
        order.retain(|&node| suitable[node as usize]);
        changed.retain(|&node| ready[node as usize] < Time::NEVER);
        changed.sort_unstable_by_key(|&node| ready[node as usize]);
        suitable.extend(changed.iter().map(|&node| node as usize));
        order.extend(changed);
        // The stable sort only has to merge the two parts.
        order.sort_by_key(|&node| ready[node as usize]);
    }

    /// After `rank_nodes`.
    pub fn readiness(&self, shape: ShapeId) -> Readiness<'_> {
        let Answers { ready, order, suitable, .. } = &self.answers[&shape];
        Readiness { ready, to_come: order, suitable, nodes: NodeSet::with_capacity(ready.len()) }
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

/// The nodes that have room for a shape, as time goes on.
pub struct Readiness<'a> {
    /// Those that ever will.
    pub suitable: &'a NodeSet,
    ready: &'a [Time],
    to_come: &'a [u32],
    nodes: NodeSet,
}

impl Readiness<'_> {
    /// `time` may not go back.
    pub fn by(&mut self, time: Time) -> &NodeSet {
        let count = self.to_come.partition_point(|&node| self.ready[node as usize] <= time);
        let (due, to_come) = self.to_come.split_at(count);
        due.iter().for_each(|&node| self.nodes.insert(node as usize));
        self.to_come = to_come;
        &self.nodes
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
