//! The backfill cycle. The plan is rebuilt from nothing in queue order: each job starts now, if
//! that disturbs no booking, or is booked at its earliest start.

use super::calendar::Access;
use super::controller::{Controller, Tried};
use super::hopes::Hopes;
use super::params::*;
use super::plan::Plan;
use super::queue::{Place, Turn, Walk};
use super::release::{Releases, Trial};
use super::site::Site;
use super::{Seconds, seconds};
use crate::kernel::State;
use crate::model::{NodeIx, Settings, Via};
use crate::parts::nodes::NodeSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Once a cycle has run into its caps, those of the next hour are taken to get no deeper than it did.
const REACH_HOLDS: Seconds = 3600;

#[derive(Clone, Default)]
pub struct Backfill {
    window: Seconds,
    resolution: Seconds,
    most_tests: usize,
    most_slices: usize,
    most_starts: usize,
    most_array_bookings: usize,
    most_partition_bookings: usize,
    /// For each user, association, partition, and user in a partition.
    most_each: [usize; 4],
    books_once: bool,
    /// From 24.11 a booking's end is rounded up, and a search goes on past the job's span.
    is_new: bool,
    /// How many entries the last cycle that ran into its caps met, and when.
    reach: Option<(usize, Seconds)>,
    releases: Releases,
    hopes: Hopes,
    // What follows lasts for one cycle, and is kept only to save allocating it.
    walk: Walk,
    /// By the position in `most_each`, and the user, association or partition.
    turns: FxHashMap<(usize, usize, usize), usize>,
    usable: NodeSet,
    ready: NodeSet,
    soon: NodeSet,
}

struct Cycle<'a> {
    site: &'a Site,
    now: Seconds,
    plan: Plan,
    tests: usize,
    via: Via,
    /// By partition.
    bookings: FxHashMap<usize, usize>,
    /// The slots that have a booking, if each may have only one.
    booked: Vec<u32>,
}

#[derive(PartialEq)]
enum Outcome {
    Started,
    Booked,
    Neither,
    /// The plan has no slices left.
    Full,
}

impl Backfill {
    pub fn new(settings: &Settings) -> Option<Backfill> {
        let most_tests = most(settings, &BF_MAX_TEST);
        (settings.text(&BACKFILL) == "on").then(|| Backfill {
            window: 60 * settings.number(&BF_WINDOW) as Seconds,
            resolution: settings.number(&BF_RESOLUTION) as Seconds,
            most_tests,
            most_slices: settings
                .optional(&BF_NODE_SPACE)
                .map_or(most_tests, |slices| slices as usize),
            most_starts: most(settings, &BF_MAX_START),
            most_array_bookings: settings.number(&BF_MAX_ARRAY) as usize,
            most_partition_bookings: most(settings, &BF_PARTITION_BOOKINGS),
            most_each: [BF_MAX_USER, BF_MAX_ASSOC, BF_MAX_PARTITION, BF_MAX_USER_PARTITION]
                .map(|param| most(settings, &param)),
            books_once: settings.text(&BF_ONE_BOOKING) == "on",
            is_new: Version::of(settings) >= Version::NEW_BACKFILL,
            releases: Releases::new(settings),
            ..Backfill::default()
        })
    }

    pub fn cycle(&mut self, books: &mut Controller, state: &mut State) {
        let (site, now, starts) = (books.site.clone(), seconds(state.now()), books.starts);
        let [begin, end] =
            [now, now + self.window].map(|time| site.round_down(time, self.resolution));
        let plan = Plan::new(begin, end.max(now + 1), books.available.clone());
        state.spend(5 * books.queue.lanes.len());
        if !self.hopes.find_lanes(&plan, books, state) {
            return;
        }
        let horizon = self.horizon(now, books);
        self.hopes.list_entries(horizon, books);
        let (bookings, booked) = Default::default();
        let mut cycle =
            Cycle { site: &site, now, plan, tests: 0, via: Via::InOrder, bookings, booked };
        // An array that has had a task neither start nor book, with its partition.
        let (mut refused, mut met) = (None, 0);
        self.restart();
        while let Some(turn) = self.walk.next(&books.queue) {
            if !self.hopes.remain(turn.place, &cycle.plan, books, state) {
                return;
            }
            let task =
                books.slot(turn).array.map(|array| (array, books.request(turn.lane).partition));
            let (mut is_full, mut bookings, mut is_met) =
                (cycle.tests >= self.most_tests, 0, false);
            while !is_full && (task.is_none() || task != refused) && self.has_turn(turn, books) {
                met += usize::from(!std::mem::replace(&mut is_met, true));
                let outcome = self.try_job(turn, &mut cycle, books, state);
                if books.starts - starts >= self.most_starts {
                    return;
                }
                refused = if outcome == Outcome::Neither { task.or(refused) } else { None };
                if outcome != Outcome::Neither {
                    self.hopes.note_change();
                }
                if outcome == Outcome::Started {
                    continue;
                }
                (cycle.via, bookings, is_full) =
                    (Via::Backfilled, bookings + 1, outcome == Outcome::Full);
                if outcome != Outcome::Booked
                    || bookings >= self.most_array_bookings.min(books.slot(turn).members.len())
                {
                    break;
                }
            }
            if is_full {
                self.reach = Some((met.max(self.most_tests), now));
                return;
            }
        }
    }

    fn restart(&mut self) {
        self.walk.restart();
        self.turns.clear();
    }

    /// The place of the last entry that this cycle can be expected to test.
    fn horizon(&mut self, now: Seconds, books: &Controller) -> Place {
        let Some((mut left, _)) =
            self.reach.filter(|&(reach, at)| now - at < REACH_HOLDS && reach < books.queue.entries)
        else {
            return Place::MAX;
        };
        self.restart();
        while let Some(turn) = self.walk.next(&books.queue) {
            left -= usize::from(self.has_turn(turn, books));
            if left == 0 {
                return turn.place;
            }
        }
        Place::MAX
    }

    /// False for an entry that is skipped and is no test. If that would hold for the rest of its lane
    /// too, the walk leaves it.
    fn has_turn(&mut self, turn: Turn, books: &Controller) -> bool {
        let (class, shortest) = (books.class(turn.lane), books.queue.lanes[turn.lane].shortest);
        if books.is_absent(books.slot(turn)) {
            return false;
        }
        if books.job_limit(turn.lane, books.queue.entry(turn).limit).is_some() {
            if books.job_limit(turn.lane, shortest).is_some() {
                self.walk.leave_lane();
            }
            return false;
        }
        let is_capped = self.most_each != [usize::MAX; 4];
        if is_capped {
            let (user, partition) = (class.user as usize, class.partition);
            let keys =
                [(0, user, 0), (1, class.member, 0), (2, 0, partition), (3, user, partition)];
            if keys
                .iter()
                .any(|key| self.turns.get(key).is_some_and(|&turns| turns >= self.most_each[key.0]))
            {
                self.walk.leave_lane();
                return false;
            }
            for key in keys.into_iter().filter(|key| self.most_each[key.0] < usize::MAX) {
                *self.turns.entry(key).or_default() += 1;
            }
        }
        let lacks_licence = books.lacking_licence(turn.lane).is_some();
        if lacks_licence && !is_capped {
            self.walk.leave_lane();
        }
        !lacks_licence
    }

    /// Tries the nodes that are unbooked from now, then from each later end of a booking.
    fn try_job(
        &mut self,
        turn: Turn,
        cycle: &mut Cycle,
        books: &mut Controller,
        state: &mut State,
    ) -> Outcome {
        let (site, now, entry) = (cycle.site, cycle.now, books.queue.entry(turn));
        let (limit, request) =
            (entry.limit, &site.requests[books.queue.lanes[turn.lane].key.request]);
        let (pool, fewest) = (&site.partitions[request.partition].nodes, request.fewest_nodes);
        if books.resource_limit(turn.lane, limit).is_some() {
            cycle.tests += 1;
            return Outcome::Neither;
        }
        let may_book = books.may_reserve(turn, now)
            && !books.class(turn.lane).never_books
            && cycle
                .bookings
                .get(&request.partition)
                .is_none_or(|&count| count < self.most_partition_bookings)
            && !cycle.booked.contains(&entry.slot);
        let preempts = books.preemption.has_victims_for(books.class(turn.lane));
        // `ready` has the nodes with room by the end of the trial; so many of the soonest are in it.
        let (mut from, mut is_tested, mut ready_count) = (now, false, None);
        while from <= now + self.window {
            state.spend(50);
            self.usable.clone_from(pool);
            self.usable.intersect_with(&books.available);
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
            let mut later = cycle.plan.next_release(&self.usable, from, from + limit, self.is_new);
            if let Access::Narrowed(_) = access {
                let end = site
                    .calendar
                    .next_end(from, now)
                    .map(|end| site.round_down(end + self.resolution - 1, self.resolution) + 1);
                later = later.into_iter().chain(end.filter(|&end| end < cycle.plan.end)).min();
            }
            let latest = later.unwrap_or(now + self.window);
            self.usable.intersect_with(&request.nodes);
            // Most trials of a long search fail for want of nodes that are both unbooked and ready in time.
            let is_hopeless = ready_count.as_mut().is_some_and(|count: &mut usize| {
                let soonest = &books.machines.soonest(request.need)[*count..];
                let more = soonest
                    .iter()
                    .take_while(|ready| ready.0.end() <= latest)
                    .map(|ready| ready.1 as usize);
                self.ready.extend(more.inspect(|_| *count += 1));
                self.soon.clone_from(&self.ready);
                self.soon.intersect_with(&self.usable);
                !cycle.plan.restrict(&mut self.soon, from, from + limit, fewest)
            });
            if !is_hopeless && cycle.plan.restrict(&mut self.usable, from, from + limit, fewest) {
                cycle.tests += usize::from(!std::mem::replace(&mut is_tested, true));
                if from == now {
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
                if !preempts && ready_count.is_none() {
                    self.ready.clear();
                    self.ready.grow(pool.len());
                    ready_count = Some(0);
                }
                let trial = Trial { lane: turn.lane, usable: &self.usable, from, latest };
                if let Some((start, taken)) = self.releases.first_fit(&trial, books, state) {
                    let nodes: SmallVec<[NodeIx; 4]> =
                        taken.iter().map(|offer| offer.node).collect();
                    let (begin, end) = self.booked_span(start, limit, site);
                    if cycle.plan.is_free(&nodes, begin, end) {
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
        Outcome::Neither
    }

    fn booked_span(&self, start: Seconds, limit: Seconds, site: &Site) -> (Seconds, Seconds) {
        let end = start + limit + if self.is_new { self.resolution - 1 } else { 0 };
        (site.round_down(start, self.resolution), site.round_down(end, self.resolution))
    }

    fn book(
        &self,
        turn: Turn,
        nodes: &[NodeIx],
        start: Seconds,
        cycle: &mut Cycle,
        books: &Controller,
    ) -> Outcome {
        let entry = books.queue.entry(turn);
        if books.node_limit(turn.lane, entry.limit, nodes).is_some() {
            return Outcome::Neither;
        }
        if cycle.plan.made >= self.most_slices {
            return Outcome::Full;
        }
        let (begin, end) = self.booked_span(start, entry.limit, cycle.site);
        cycle.plan.book(nodes, begin, end.max(begin + self.resolution));
        if self.most_partition_bookings < usize::MAX {
            *cycle.bookings.entry(books.request(turn.lane).partition).or_default() += 1;
        }
        if self.books_once && books.slot(turn).lanes.len() > 1 {
            cycle.booked.push(entry.slot);
        }
        Outcome::Booked
    }
}
