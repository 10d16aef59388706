//! The entries that a backfill cycle might start. Bookings matter only to those, and room only
//! shrinks within a cycle, so it can end as soon as none of them is left.
//!
//! In a short cycle, a job that has had its try is no hope on a node that earlier cycles booked and
//! that has not changed since. And each island of partitions is given up as soon as it has no hope.

use super::effort::Depth;
use crate::kernel::State;
use crate::kinds::slurm::policy::controller::Controller;
use crate::kinds::slurm::policy::node_sets::{common, have_in_common};
use crate::kinds::slurm::policy::plan::Plan;
use crate::kinds::slurm::policy::queue::{Lane, Place, Turn};
use crate::kinds::slurm::policy::{Seconds, seconds};
use crate::model::slurm::Spread;
use crate::parts::nodes::NodeSet;
use std::cmp::Reverse;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hope {
    place: Place,
    lane: usize,
    limit: Seconds,
    eligible: Seconds,
}

#[derive(Clone, Default)]
pub struct Hopes {
    /// By `island`, in the queue's order.
    entries: Vec<Vec<Hope>>,
    /// How many islands have any.
    hopeful: usize,
    lanes: Vec<usize>,
    /// By request, preemption, and whether the job has had its try: the time by which it must end to
    /// start now, and the `moment` at which that was so.
    deadlines: Vec<[[(u64, Seconds); 2]; 2]>,
    /// By node: the first booking that earlier cycles made, as of this version of the ledger. One that
    /// has begun no longer counts.
    remembered: Vec<Seconds>,
    version: u64,
    /// When the last cycle was; `None` unless this is a short one.
    tried_until: Option<Seconds>,
    moment: u64,
    /// Kept only to save allocating them.
    roomy: NodeSet,
    offers: Vec<(Reverse<Seconds>, i64)>,
}

impl Hopes {
    /// A job has started, or has booked nodes.
    pub fn note_change(&mut self) {
        self.moment += 1;
    }

    /// Once a cycle is over that a short one may follow.
    pub fn remember(&mut self, plan: &Plan, state: &State) {
        let now = seconds(state.now());
        for &node in plan.booked_nodes() {
            self.remembered[node] = first_booking(plan, node, self.remembered[node], now);
        }
        (self.version, self.tried_until) = (state.ledger().version(), Some(now));
    }

    fn forget(&mut self, depth: Depth, state: &State) {
        match depth {
            Depth::Exact => {}
            Depth::Whole => {
                (self.remembered, self.tried_until) =
                    (vec![Seconds::MAX; state.nodes().len()], None)
            }
            Depth::Short => state
                .ledger()
                .for_each_changed(self.version, |node| self.remembered[node] = Seconds::MAX),
        }
    }

    /// Only a short cycle tells islands apart: in others, their jobs count towards the same caps.
    fn island(&self, lane: usize, books: &Controller) -> usize {
        match self.tried_until {
            Some(_) => books.site.partitions[books.request(lane).partition].island,
            None => 0,
        }
    }

    fn is_tried(&self, eligible: Seconds) -> bool {
        self.tried_until.is_some_and(|until| eligible < until)
    }

    /// Finds the lanes whose jobs have room now and are within their limits; false if there are none.
    pub fn find_lanes(
        &mut self,
        depth: Depth,
        plan: &Plan,
        books: &mut Controller,
        state: &State,
    ) -> bool {
        self.note_change();
        self.forget(depth, state);
        self.deadlines.resize(books.site.requests.len(), Default::default());
        let mut lanes = std::mem::take(&mut self.lanes);
        lanes.clear();
        lanes.extend(books.queue.lanes_in_use().map(|head| head.1));
        lanes.retain(|&lane| {
            let Lane { shortest, latest_arrival, .. } = books.queue.lanes[lane];
            self.might_start(lane, [shortest, latest_arrival], plan, books, state)
                && !books.is_held(lane, shortest)
        });
        self.lanes = lanes;
        !self.lanes.is_empty()
    }

    /// Lists those lanes' entries up to a place in the queue. One is left out if a later one of its
    /// lane is no longer, and a long lane is summed up in one.
    pub fn list_entries(&mut self, horizon: Place, books: &Controller) {
        const LONG_LANE: usize = 64;
        self.entries.resize_with(books.site.partitions.len(), Vec::new);
        self.entries.iter_mut().for_each(Vec::clear);
        for &position in &self.lanes {
            let island = self.island(position, books);
            let (queue, mut shortest) = (&books.queue, Seconds::MAX);
            let lane = &queue.lanes[position];
            let count = match horizon {
                Place::MAX => lane.entries.len(),
                _ => lane
                    .entries
                    .iter()
                    .take_while(|entry| queue.place(lane, entry) <= horizon)
                    .count(),
            };
            for (met, entry) in lane.entries.range(..count).rev().enumerate() {
                let limit = if met == LONG_LANE { lane.shortest } else { entry.limit };
                if limit < shortest
                    && (met == LONG_LANE || !books.is_absent(&queue.slots[entry.slot as usize]))
                {
                    self.entries[island].push(Hope {
                        place: queue.place(lane, entry),
                        lane: position,
                        limit,
                        eligible: queue.slots[entry.slot as usize].eligible,
                    });
                    shortest = limit;
                }
                if shortest <= lane.shortest {
                    break;
                }
            }
        }
        self.entries.iter_mut().for_each(|own| own.sort_unstable());
        self.hopeful = self.entries.iter().filter(|own| !own.is_empty()).count();
    }

    pub fn are_gone(&self) -> bool {
        self.hopeful == 0
    }

    /// Whether some entry from this one on, and on its island, could still start.
    pub fn remain(
        &mut self,
        turn: Turn,
        plan: &Plan,
        books: &mut Controller,
        state: &State,
    ) -> bool {
        let island = self.island(turn.lane, books);
        while let Some(&Hope { place, lane, limit, eligible }) = self.entries[island].last() {
            if place >= turn.place
                && self.might_start(lane, [limit, eligible], plan, books, state)
                && !books.is_held(lane, limit)
            {
                return true;
            }
            self.entries[island].pop();
            self.hopeful -= usize::from(self.entries[island].is_empty());
        }
        false
    }

    /// Whether a job of the lane might start now, if its limit is this long and it became eligible then.
    pub fn might_start(
        &mut self,
        lane: usize,
        [limit, eligible]: [Seconds; 2],
        plan: &Plan,
        books: &mut Controller,
        state: &State,
    ) -> bool {
        seconds(state.now()) + limit
            < self.deadline(lane, self.is_tried(eligible), plan, books, state)
    }

    /// `Seconds::MIN` if there is no room at all.
    fn deadline(
        &mut self,
        lane: usize,
        is_tried: bool,
        plan: &Plan,
        books: &mut Controller,
        state: &State,
    ) -> Seconds {
        let (position, preempts) = (
            books.queue.lanes[lane].key.request,
            books.preemption.has_victims_for(books.class(lane)),
        );
        let known = &mut self.deadlines[position][usize::from(preempts)][usize::from(is_tried)];
        if known.0 == self.moment {
            return known.1;
        }
        let request = &books.site.requests[position];
        let fitting = books.machines.fitting(request.need, &books.site.needs[request.need], state);
        if !preempts && !have_in_common(fitting, &request.nodes, request.fewest_nodes) {
            *known = (self.moment, Seconds::MIN);
            return known.1;
        }
        find_room(lane, &mut self.roomy, books, state);
        let (request, now) = (&books.site.requests[position], seconds(state.now()));
        self.roomy.intersect_with(&books.available);
        let (nodes, total) =
            (common(&self.roomy, &request.nodes), request.spread.filter(|_| !preempts));
        let booked = |node: usize| match is_tried {
            true => first_booking(plan, node, self.remembered[node], now),
            false => plan.first_booked(node),
        };
        let deadline = if request.fewest_nodes == 1 && total.is_none() {
            nodes.map(booked).max()
        } else if !have_in_common(&self.roomy, &request.nodes, request.fewest_nodes) {
            None
        } else {
            self.offers.clear();
            self.offers.extend(
                nodes.map(|node| (Reverse(booked(node)), state.nodes()[node].free_cpu_milli)),
            );
            latest_that_suffices(&mut self.offers, request.fewest_nodes, total)
        };
        *known = (self.moment, deadline.unwrap_or(Seconds::MIN));
        known.1
    }
}

/// `offers` are at least `fewest` nodes, each with its first booking and its free millicores.
fn latest_that_suffices(
    offers: &mut [(Reverse<Seconds>, i64)],
    fewest: usize,
    total: Option<Spread>,
) -> Option<Seconds> {
    let Some(Spread { mut cpu_milli, .. }) = total else {
        return Some(offers.select_nth_unstable_by_key(fewest - 1, |offer| offer.0).1.0.0);
    };
    offers.sort_unstable();
    let enough = offers.iter().enumerate().find(|(count, offer)| {
        cpu_milli -= offer.1;
        cpu_milli <= 0 && count + 1 >= fewest
    });
    enough.map(|(_, offer)| offer.0.0)
}

/// Of those in the plan and the remembered one.
fn first_booking(plan: &Plan, node: usize, remembered: Seconds, now: Seconds) -> Seconds {
    plan.first_booked(node).min(if remembered > now { remembered } else { Seconds::MAX })
}

/// Makes `nodes` those that have room for a job of the lane, or may have once it preempts.
pub fn find_room(lane: usize, nodes: &mut NodeSet, books: &mut Controller, state: &State) {
    let need = books.request(lane).need;
    nodes.clone_from(books.machines.fitting(need, &books.site.needs[need], state));
    if books.preemption.has_victims_for(books.class(lane)) {
        books.preemption.add_exposed_nodes(nodes, state);
    }
}
