//! Who runs where and until when: where a job fits now, and when it will fit each node if running
//! jobs last until their limits. Answers are kept for each need, and follow the ledger's changes.

use super::Seconds;
use super::node_sets::{count_common, occupied};
use super::request::Need;
use super::sorted::Sorted;
use crate::kernel::State;
use crate::model::{Allocation, NodeIx, NodeState};
use crate::parts::nodes::NodeSet;

/// The most (need, node) answers kept, at 24 bytes each. Beyond that all are forgotten.
const KEPT_ANSWERS: usize = 1 << 21;

const STRIDE: usize = 32;

/// When a running attempt is expected to end, and which it is: its place in the order of release.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Due(i64);

impl Due {
    pub const ALREADY: Due = Due(i64::MIN);
    pub const NEVER: Due = Due(i64::MAX);

    pub fn new(end: Seconds, attempt: usize) -> Due {
        Due(end.clamp(i64::from(i32::MIN) + 1, i64::from(i32::MAX) - 1) << 32 | attempt as i64)
    }

    /// After every attempt that ends by then.
    pub fn by(end: Seconds) -> Due {
        Due::new(end, u32::MAX as usize)
    }

    pub fn end(self) -> Seconds {
        self.0 >> 32
    }

    pub fn attempt(self) -> usize {
        self.0 as u32 as usize
    }
}

#[derive(Clone, Copy)]
pub struct Tenant {
    pub due: Due,
    pub class: u32,
    pub holds: Allocation,
}

impl Tenant {
    /// Free millicores and MiB, once it has left.
    fn add_to(&self, [cpu, memory]: [i64; 2]) -> [i64; 2] {
        [cpu + self.holds.cpu_milli, memory + i64::from(self.holds.memory_mib)]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct End {
    pub due: Due,
    pub class: u32,
    /// `SEVERAL` if it has more than one.
    node: u32,
}

const SEVERAL: u32 = u32::MAX;

impl End {
    fn new(due: Due, class: u32, parts: &[Allocation]) -> End {
        End { due, class, node: if let [only] = parts { only.node() as u32 } else { SEVERAL } }
    }

    pub fn touches(&self, nodes: &NodeSet, state: &State) -> bool {
        match self.node {
            SEVERAL => state.allocations(self.due.attempt()).iter().any(|part| nodes[part.node()]),
            node => nodes[node as usize],
        }
    }
}

#[derive(Clone, Default)]
struct Answers {
    fits: NodeSet,
    fits_version: u64,
    /// By node: the release that makes room.
    ready: Vec<Due>,
    /// The nodes that will ever have room, soonest first.
    order: Sorted<(Due, u32)>,
    ready_version: u64,
    /// The first `STRIDE` nodes of that order, the first twice as many, and so on as far as asked for.
    prefixes: Vec<NodeSet>,
    known_prefixes: usize,
    /// The part of that order that was asked for last, and its length. The next is mostly a little longer.
    latest: (NodeSet, usize),
}

#[derive(Clone)]
pub struct Machines {
    /// By node, in order of release.
    tenants: Vec<Vec<Tenant>>,
    /// Every running attempt, in order of release.
    ends: Sorted<End>,
    /// By need.
    answers: Vec<Option<Box<Answers>>>,
    answered: usize,
}

impl Machines {
    pub fn new(nodes: usize, needs: usize) -> Machines {
        Machines {
            tenants: vec![Vec::new(); nodes],
            ends: Sorted::default(),
            answers: vec![None; needs],
            answered: 0,
        }
    }

    pub fn add(&mut self, due: Due, class: u32, parts: &[Allocation]) {
        for &holds in parts {
            let tenants = &mut self.tenants[holds.node()];
            tenants.insert(
                tenants.partition_point(|other| other.due <= due),
                Tenant { due, class, holds },
            );
        }
        self.ends.insert(End::new(due, class, parts));
    }

    pub fn remove(&mut self, due: Due, class: u32, state: &State) {
        let parts = state.allocations(due.attempt());
        for part in parts {
            self.tenants[part.node()].retain(|tenant| tenant.due != due);
        }
        self.ends.remove(End::new(due, class, parts));
    }

    /// For when an expected end moves, which the ledger does not show.
    pub fn forget(&mut self) {
        self.answers.fill(None);
        self.answered = 0;
    }

    /// After `look_ahead`.
    pub fn ends(&self) -> &[End] {
        self.ends.items()
    }

    pub fn tenants(&self, node: NodeIx) -> &[Tenant] {
        &self.tenants[node]
    }

    /// The node once each tenant has given up what `frees` says.
    pub fn without(
        &self,
        node: NodeIx,
        state: &State,
        frees: impl Fn(&Tenant) -> Option<Allocation>,
    ) -> NodeState {
        let mut free = state.nodes()[node].clone();
        self.tenants[node].iter().filter_map(frees).for_each(|part| free.give_back(&part));
        free
    }

    fn make_room(&mut self, need: usize) {
        if self.answers[need].is_none() {
            if self.answered * self.tenants.len() > KEPT_ANSWERS {
                self.forget();
            }
            self.answered += 1;
        }
    }

    /// The nodes that have room for a need now.
    pub fn fitting(&mut self, position: usize, need: &Need, state: &State) -> &NodeSet {
        self.make_room(position);
        let answers = self.answers[position].get_or_insert_default();
        let since = std::mem::replace(&mut answers.fits_version, state.ledger().version());
        if since != answers.fits_version {
            answers.fits.grow(self.tenants.len());
            state.ledger().for_each_change(since, |node| {
                answers.fits.set(node, need.fits(&state.nodes()[node]))
            });
        }
        &answers.fits
    }

    /// Brings `ends` up to date, and `ready_by` for this need.
    pub fn look_ahead(&mut self, position: usize, need: &Need, state: &State) {
        self.ends.settle();
        self.make_room(position);
        let Answers { ready, order, ready_version, known_prefixes, latest, .. } =
            &mut **self.answers[position].get_or_insert_default();
        let since = std::mem::replace(ready_version, state.ledger().version());
        if since == *ready_version {
            return;
        }
        (*known_prefixes, latest.1) = (0, 0);
        latest.0.clear();
        latest.0.grow(self.tenants.len());
        ready.resize(self.tenants.len(), Due::NEVER);
        state.ledger().for_each_changed(since, |node| {
            let new = ready_at(&state.nodes()[node], &self.tenants[node], need);
            let old = std::mem::replace(&mut ready[node], new);
            if old != new && old != Due::NEVER {
                order.remove((old, node as u32));
            }
            if old != new && new != Due::NEVER {
                order.insert((new, node as u32));
            }
        });
        order.settle();
    }

    /// After `look_ahead`: makes `nodes` those that have room once this release has come.
    pub fn ready_by(&mut self, need: usize, released: Due, nodes: &mut NodeSet) {
        let Some(answers) = &mut self.answers[need] else { return nodes.clear() };
        let Answers { order, prefixes, known_prefixes, latest: (set, count), .. } = &mut **answers;
        let order = order.items();
        let has_come = |position: usize| order.get(position).is_some_and(|it| it.0 <= released);
        if *count > 0 && !has_come(*count - 1) || has_come(*count + STRIDE) {
            let ends = |strides: &usize| strides * STRIDE - 1;
            let strides = (1..=*known_prefixes).take_while(|it| has_come(ends(it))).count();
            match strides {
                0 => set.clear(),
                _ => set.as_mut_slice().copy_from_slice(prefixes[strides - 1].as_slice()),
            }
            *count = strides * STRIDE;
        }
        while has_come(*count) {
            let next_prefix = (*known_prefixes + 1) * STRIDE;
            let come = order[*count..next_prefix.min(order.len())].iter();
            let (words, mut reached) = (set.as_mut_slice(), *count);
            for &(_, node) in come.take_while(|ready| ready.0 <= released) {
                words[(node / usize::BITS) as usize] |= 1 << (node % usize::BITS);
                reached += 1;
            }
            *count = reached;
            if reached == next_prefix {
                prefixes.resize_with(prefixes.len().max(*known_prefixes + 1), NodeSet::new);
                prefixes[*known_prefixes].clone_from(set);
                *known_prefixes += 1;
            }
        }
        nodes.clone_from(set);
    }

    /// After `look_ahead`: the release that makes room on so many of these nodes.
    pub fn ready_on(&self, need: usize, nodes: &NodeSet, count: usize) -> Option<Due> {
        let Answers { order, prefixes, known_prefixes, .. } = self.answers[need].as_deref()?;
        let words = occupied(nodes.as_slice());
        let own = &nodes.as_slice()[words.clone()];
        let count_in =
            |prefix: &NodeSet| count_common(&prefix.as_slice()[words.start..], own, count);
        let strides = prefixes[..*known_prefixes].partition_point(|it| count_in(it) < count);
        let passed = prefixes[..strides].last().map_or(0, count_in);
        let mut rest =
            order.items()[strides * STRIDE..].iter().filter(|ready| nodes[ready.1 as usize]);
        rest.nth(count.checked_sub(passed + 1)?).map(|ready| ready.0)
    }

    /// The release that makes room for a need on one node.
    pub fn ready(&self, node: NodeIx, need: &Need, state: &State) -> Due {
        ready_at(&state.nodes()[node], &self.tenants[node], need)
    }

    /// The node's free millicores and MiB once this release has come.
    pub fn free_by(&self, node: NodeIx, released: Due, state: &State) -> [i64; 2] {
        let now = &state.nodes()[node];
        let gone = self.tenants[node].iter().take_while(|tenant| tenant.due <= released);
        gone.fold([now.free_cpu_milli, now.free_memory_mib], |free, tenant| tenant.add_to(free))
    }
}

fn ready_at(node: &NodeState, tenants: &[Tenant], need: &Need) -> Due {
    if need.fits(node) {
        return Due::ALREADY;
    }
    let last_needed = if need.has_gpus() {
        let mut free = node.clone();
        tenants.iter().find(|tenant| {
            free.give_back(&tenant.holds);
            need.fits(&free)
        })
    } else {
        let mut free = [node.free_cpu_milli, node.free_memory_mib];
        tenants.iter().find(|tenant| {
            free = tenant.add_to(free);
            need.is_covered(node, free)
        })
    };
    last_needed.map_or(Due::NEVER, |tenant| tenant.due)
}
