//! The entries that a backfill cycle might start. Bookings matter only to those, and room only
//! shrinks within a cycle, so it can end as soon as none of them is left.
//!
//! In a short cycle, a job that has had its try is no hope on a node that earlier cycles booked and
//! that has not changed since.

use crate::kernel::State;
use crate::kinds::slurm::policy::controller::{Controller, common};
use crate::kinds::slurm::policy::plan::Plan;
use crate::kinds::slurm::policy::queue::{Lane, Place};
use crate::kinds::slurm::policy::{Seconds, seconds};
use crate::parts::nodes::NodeSet;
use std::cmp::Reverse;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hope {
    place: Place,
    lane: usize,
    limit: Seconds,
    is_tried: bool,
}

#[derive(Clone, Default)]
pub struct Hopes {
    /// In the queue's order.
    entries: Vec<Hope>,
    lanes: Vec<usize>,
    /// By request, preemption, and whether the job has had its try: the time by which it must end to
    /// start now, and the `moment` at which that was so.
    deadlines: Vec<[[(u64, Seconds); 2]; 2]>,
    /// By node: the first booking that earlier cycles made, as of this version of the ledger.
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

    /// Once a cycle is over.
    pub fn remember(&mut self, plan: &Plan, state: &State) {
        for (known, &booked) in self.remembered.iter_mut().zip(&plan.first_booked) {
            *known = booked.min(*known);
        }
        (self.version, self.tried_until) = (state.ledger().version(), Some(seconds(state.now())));
    }

    fn forget(&mut self, all: bool, state: &State) {
        let now = seconds(state.now());
        self.remembered.resize(state.nodes().len(), Seconds::MAX);
        for known in &mut self.remembered {
            *known = if all || *known <= now { Seconds::MAX } else { *known };
        }
        state.ledger().for_each_changed(self.version, |node| self.remembered[node] = Seconds::MAX);
        self.tried_until.take_if(|_| all);
    }

    fn is_tried(&self, eligible: Seconds) -> bool {
        self.tried_until.is_some_and(|until| eligible < until)
    }

    /// Finds the lanes whose jobs have room now and are within their limits; false if there are none.
    pub fn find_lanes(
        &mut self,
        is_short: bool,
        plan: &Plan,
        books: &mut Controller,
        state: &State,
    ) -> bool {
        self.note_change();
        self.forget(!is_short, state);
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
        self.entries.clear();
        for &position in &self.lanes {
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
                    self.entries.push(Hope {
                        place: queue.place(lane, entry),
                        lane: position,
                        limit,
                        is_tried: self.is_tried(queue.slots[entry.slot as usize].eligible),
                    });
                    shortest = limit;
                }
                if shortest <= lane.shortest {
                    break;
                }
            }
        }
        self.entries.sort_unstable();
    }

    /// Whether some entry from this place on could still start.
    pub fn remain(
        &mut self,
        place: Place,
        plan: &Plan,
        books: &mut Controller,
        state: &State,
    ) -> bool {
        while let Some(&last) = self.entries.last().filter(|last| last.place >= place) {
            if seconds(state.now()) + last.limit
                < self.deadline(last.lane, last.is_tried, plan, books, state)
                && !books.is_held(last.lane, last.limit)
            {
                return true;
            }
            self.entries.pop();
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
        let need = &books.site.needs[request.need];
        self.roomy.clone_from(books.machines.fitting(request.need, need, state));
        if preempts {
            books.preemption.add_exposed_nodes(&mut self.roomy, state);
        }
        self.roomy.intersect_with(&books.available);
        let (nodes, total) =
            (common(&self.roomy, &request.nodes), request.spread.filter(|_| !preempts));
        let booked = |node: usize| match is_tried {
            true => plan.first_booked[node].min(self.remembered[node]),
            false => plan.first_booked[node],
        };
        let deadline = if request.fewest_nodes == 1 && total.is_none() {
            nodes.map(booked).max()
        } else {
            self.offers.clear();
            self.offers.extend(
                nodes.map(|node| (Reverse(booked(node)), state.nodes()[node].free_cpu_milli)),
            );
            self.offers.sort_unstable();
            let mut wanted = total.map_or(0, |all| all.cpu_milli);
            let enough = self.offers.iter().enumerate().find(|(count, offer)| {
                wanted -= offer.1;
                wanted <= 0 && count + 1 >= request.fewest_nodes
            });
            enough.map(|(_, offer)| offer.0.0)
        };
        *known = (self.moment, deadline.unwrap_or(Seconds::MIN));
        known.1
    }
}
