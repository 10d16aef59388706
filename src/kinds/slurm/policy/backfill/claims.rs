//! What the last whole plan says of a node now. Jobs book nodes in the order in which those come
//! free. So a node falls to the first job that was booked no sooner than the node has room for it,
//! whichever nodes that job had then.

use crate::kernel::State;
use crate::kinds::slurm::policy::calendar::Access;
use crate::kinds::slurm::policy::controller::Controller;
use crate::kinds::slurm::policy::queue::{Entry, Place, Turn};
use crate::kinds::slurm::policy::{Seconds, seconds};
use crate::model::NodeIx;
use crate::parts::nodes::NodeSet;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

#[derive(Clone, Copy)]
struct Claim {
    /// Its position among the plan's bookings.
    rank: usize,
    lane: usize,
    entry: Entry,
    start: Seconds,
}

#[derive(Clone, Default)]
pub struct Claims {
    /// By request: the bookings that start no sooner than those before them.
    bookings: IndexMap<usize, Vec<Claim>, FxBuildHasher>,
    count: usize,
    /// By node: each claim is sooner than the one before, and ranks behind it.
    by_node: Vec<SmallVec<[Claim; 2]>>,
    /// The nodes for which that is up to date.
    known: NodeSet,
    version: u64,
    /// Kept only to save allocating it.
    node: NodeSet,
}

impl Claims {
    pub fn clear(&mut self, nodes: usize) {
        self.bookings.clear();
        self.by_node.resize_with(nodes, SmallVec::new);
        self.known.clear();
        self.known.grow(nodes);
        self.node.grow(nodes);
        self.count = 0;
    }

    pub fn add(&mut self, turn: Turn, start: Seconds, books: &Controller) {
        let own = self.bookings.entry(books.queue.lanes[turn.lane].key.request).or_default();
        if own.last().is_none_or(|last| last.start <= start) {
            own.push(Claim { rank: self.count, lane: turn.lane, entry: turn.entry, start });
        }
        self.count += 1;
    }

    /// Before a cycle.
    pub fn follow_changes(&mut self, state: &State) {
        let since = std::mem::replace(&mut self.version, state.ledger().version());
        state.ledger().for_each_change(since, |node| self.known.remove(node));
    }

    /// From when a job ahead of this place has the node; `Seconds::MAX` if none does.
    pub fn first(
        &mut self,
        node: NodeIx,
        place: Place,
        books: &Controller,
        state: &State,
    ) -> Seconds {
        let queue = &books.queue;
        let waits = |claim: &Claim| queue.has(claim.lane, claim.entry);
        if !self.known.put(node) || !self.by_node[node].iter().all(waits) {
            self.by_node[node] = self.find(node, books, state);
        }
        let ahead = |claim: &&Claim| queue.place(&queue.lanes[claim.lane], &claim.entry) < place;
        let soonest = self.by_node[node].iter().rfind(ahead);
        soonest.map_or(Seconds::MAX, |claim| claim.start)
    }

    fn find(&mut self, node: NodeIx, books: &Controller, state: &State) -> SmallVec<[Claim; 2]> {
        let (site, now) = (&*books.site, seconds(state.now()));
        let (mut found, is_clear) = (SmallVec::<[Claim; 8]>::new(), site.calendar.is_clear(now));
        for (&position, bookings) in &self.bookings {
            let request = &site.requests[position];
            if !request.nodes[node] {
                continue;
            }
            let ready = books.machines.ready(node, &site.needs[request.need], state).end().max(now);
            let needs_no_other = request.needs_one_node();
            // Such a job is tried in its turn.
            if needs_no_other && ready == now {
                continue;
            }
            let later = &bookings[bookings.partition_point(|claim| claim.start < ready)..];
            let Some(&claim) = later.iter().find(|claim| books.queue.has(claim.lane, claim.entry))
            else {
                continue;
            };
            let is_open = |&start: &Seconds| {
                is_clear || {
                    self.node.clear();
                    self.node.insert(node);
                    let (pool, times) = (
                        &site.partitions[request.partition].nodes,
                        [now, start, claim.entry.limit],
                    );
                    let access = site.calendar.restrict(&mut self.node, request, pool, times);
                    matches!(access, Access::Unhindered | Access::Narrowed(_)) && self.node[node]
                }
            };
            let start =
                needs_no_other.then_some(ready).into_iter().chain([claim.start]).find(is_open);
            found.extend(start.map(|start| Claim { start, ..claim }));
        }
        found.sort_unstable_by_key(|claim| claim.rank);
        let mut booked_from = Seconds::MAX;
        found.retain(|claim| {
            let fits_before = claim.start + claim.entry.limit < booked_from;
            if fits_before {
                booked_from = claim.start;
            }
            fits_before
        });
        found.into_iter().collect()
    }
}
