//! One job's search for nodes: it starts now, or books its earliest start.

use super::effort::Depth;
use super::{Backfill, Cycle, Outcome};
use crate::kernel::State;
use crate::kinds::slurm::policy::Seconds;
use crate::kinds::slurm::policy::calendar::Access;
use crate::kinds::slurm::policy::controller::{Controller, Tried};
use crate::kinds::slurm::policy::machines::Due;
use crate::kinds::slurm::policy::node_sets::{have_in_common, set_to_common};
use crate::kinds::slurm::policy::queue::Turn;
use crate::kinds::slurm::policy::release::Trial;
use crate::kinds::slurm::policy::site::Site;
use crate::model::NodeIx;
use smallvec::SmallVec;

impl Backfill {
    /// Tries the nodes that are unbooked from now, then from each later end of a booking.
    pub(super) fn try_job(
        &mut self,
        turn: Turn,
        cycle: &mut Cycle,
        books: &mut Controller,
        state: &mut State,
    ) -> Outcome {
        let (site, now, entry) = (cycle.site, cycle.now, turn.entry);
        let position = books.queue.lanes[turn.lane].key.request;
        let (limit, request) = (entry.limit, &site.requests[position]);
        let (pool, fewest) = (&site.partitions[request.partition].nodes, request.fewest_nodes);
        if books.resource_limit(turn.lane, limit).is_some() {
            cycle.tests += 1;
            return Outcome::Neither;
        }
        let leans_on_claims = cycle.depth == Depth::Short && !self.is_first(turn, cycle, books);
        let may_book = !leans_on_claims
            && books.may_reserve(turn, now)
            && !books.class(turn.lane).never_books
            && cycle
                .bookings
                .get(&request.partition)
                .is_none_or(|&count| count < self.most_partition_bookings)
            && !cycle.booked.contains(&entry.slot);
        let preempts = books.preemption.has_victims_for(books.class(turn.lane));
        // The plan only fills, so trials that lacked nodes for a like job, no longer, lack them again.
        let mut is_lacking = may_book && !preempts && site.calendar.is_clear(now);
        let known = self.frontiers.get(&position).into_iter().flatten();
        let known = known.filter(|known| is_lacking && known.0 <= limit).map(|known| known.1).max();
        let (mut from, mut is_tested, mut has_looked_ahead) = (now, false, false);
        while from <= now + self.window {
            state.spend(50);
            cycle.trials += 1;
            set_to_common(&mut self.usable, pool, &books.available);
            let access =
                site.calendar.restrict(&mut self.usable, request, pool, [now, from, limit]);
            match access {
                Access::Closed(maintenance) if may_book => {
                    from = maintenance.to;
                    continue;
                }
                Access::Closed(_) | Access::Early(_) => break,
                _ => {}
            }
            let mut later;
            (from, later) = self.plan.next_release(
                &self.usable,
                [from, limit, known.unwrap_or(from)],
                self.is_new,
            );
            if let Access::Narrowed(_) = access {
                let end = site
                    .calendar
                    .next_end(from, now)
                    .map(|end| site.round_down(end + self.resolution - 1, self.resolution) + 1);
                later = later.into_iter().chain(end.filter(|&end| end < self.plan.end)).min();
            }
            let latest = later.unwrap_or(now + self.window);
            self.usable.intersect_with(&request.nodes);
            // Most trials of a long search fail for want of nodes that are both unbooked and ready in time.
            let is_hopeless = has_looked_ahead && {
                books.machines.ready_by(request.need, Due::by(latest), &mut self.soon);
                self.soon.intersect_with(&self.usable);
                !self.plan.restrict(&mut self.soon, from, from + limit, fewest)
            };
            if !is_hopeless && self.plan.restrict(&mut self.usable, from, from + limit, fewest) {
                cycle.tests += usize::from(!std::mem::replace(&mut is_tested, true));
                if from == now {
                    if leans_on_claims {
                        self.heed_claims(turn, now + limit, books, state);
                    }
                    match books.start_or_preempt(turn, &self.usable, cycle.via, state) {
                        (Tried::Started, _) => return Outcome::Started,
                        (Tried::Busy, Some(cleared)) if may_book => {
                            let nodes: SmallVec<[NodeIx; 4]> =
                                cleared.iter().map(|offer| offer.node).collect();
                            return self.book(turn, &nodes, now, cycle, books);
                        }
                        (Tried::Busy, None) if may_book && !books.slot(turn).members.is_empty() => {
                        }
                        _ => break,
                    }
                }
                books.machines.look_ahead(request.need, &site.needs[request.need], state);
                has_looked_ahead = !preempts;
                books.machines.ready_by(request.need, Due::by(latest), &mut self.soon);
                if has_looked_ahead && !have_in_common(&self.soon, &self.usable, fewest) {
                    let Some(later) = later else { break };
                    from = later;
                    continue;
                }
                if std::mem::take(&mut is_lacking) {
                    self.note_frontier(position, limit, from);
                }
                let trial = Trial { lane: turn.lane, usable: &self.usable, from, later, latest };
                if let Some((start, taken)) = self.releases.first_fit(&trial, books, state) {
                    let nodes: SmallVec<[NodeIx; 4]> =
                        taken.iter().map(|offer| offer.node).collect();
                    let (begin, end) = self.booked_span(start, limit, site);
                    if self.plan.is_free(&nodes, begin, end) {
                        return self.book(turn, &nodes, start, cycle, books);
                    }
                    if start > from {
                        from = start;
                        continue;
                    }
                }
            }
            let Some(later) = later.filter(|_| may_book) else { break };
            from = later;
        }
        if is_lacking {
            self.note_frontier(position, limit, from);
        }
        Outcome::Neither
    }

    fn note_frontier(&mut self, request: usize, limit: Seconds, time: Seconds) {
        let known = self.frontiers.entry(request).or_default();
        known.retain(|known| known.0 < limit || known.1 > time);
        known.push((limit, time));
    }

    fn booked_span(&self, start: Seconds, limit: Seconds, site: &Site) -> (Seconds, Seconds) {
        let end = start + limit + if self.is_new { self.resolution - 1 } else { 0 };
        (site.round_down(start, self.resolution), site.round_down(end, self.resolution))
    }

    fn book(
        &mut self,
        turn: Turn,
        nodes: &[NodeIx],
        start: Seconds,
        cycle: &mut Cycle,
        books: &Controller,
    ) -> Outcome {
        let entry = turn.entry;
        if books.node_limit(turn.lane, entry.limit, nodes).is_some() {
            return Outcome::Neither;
        }
        if self.plan.made() >= self.most_slices {
            return Outcome::Full;
        }
        let (begin, end) = self.booked_span(start, entry.limit, cycle.site);
        self.plan.book(nodes, begin, end.max(begin + self.resolution));
        if cycle.depth == Depth::Whole && !self.is_first(turn, cycle, books) {
            self.claims.add(turn, start, books);
        }
        if self.most_partition_bookings < usize::MAX {
            *cycle.bookings.entry(books.request(turn.lane).partition).or_default() += 1;
        }
        if self.books_once && books.slot(turn).lanes.len() > 1 {
            cycle.booked.push(entry.slot);
        }
        Outcome::Booked
    }
}
