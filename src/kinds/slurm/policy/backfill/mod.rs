//! The backfill cycle. The plan is rebuilt from nothing in queue order: each job starts now, if
//! that disturbs no booking, or is booked at its earliest start.

mod claims;
mod effort;
mod hopes;
mod search;
mod short;

use super::controller::Controller;
use super::params::*;
use super::plan::Plan;
use super::queue::{Place, Turn, Walk};
use super::release::Releases;
use super::site::Site;
use super::{Seconds, seconds};
use crate::kernel::State;
use crate::model::{Param, Settings, Via};
use crate::parts::nodes::NodeSet;
use claims::Claims;
use effort::{Depth, Effort};
use hopes::Hopes;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Once a cycle has run into its caps, those of the next hour are taken to get no deeper than it did.
const REACH_HOLDS: Seconds = 3600;

/// In the order of `Backfill::most_each`.
const CAPS_ON_EACH: [&Param; 4] =
    [&BF_MAX_USER, &BF_MAX_ASSOC, &BF_MAX_PARTITION, &BF_MAX_USER_PARTITION];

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
    heeds_throttles: bool,
    /// From 24.11 a booking's end is rounded up, and a search goes on past the job's span.
    is_new: bool,
    /// How many entries the last cycle that ran into its caps met, and when.
    reach: Option<(usize, Seconds)>,
    takes_shortcuts: bool,
    /// For short cycles: the `horizon`, and when the priorities that it rests on were worked out.
    known_horizon: Option<(Place, Seconds)>,
    effort: Effort,
    claims: Claims,
    releases: Releases,
    hopes: Hopes,
    /// Where the last cycle ran into its caps.
    stops: Vec<Stop>,
    // What follows lasts for one cycle, and is kept only to save allocating it.
    walk: Walk,
    /// By the position in `most_each`, and the user, association or partition.
    turns: FxHashMap<(usize, usize, usize), usize>,
    usable: NodeSet,
    soon: NodeSet,
    plan: Plan,
    /// By request: time limits, each with a time before which no job so long can be booked.
    frontiers: FxHashMap<usize, SmallVec<[(Seconds, Seconds); 4]>>,
}

/// From this place on, a cap hid the jobs of one lane or of all.
#[derive(Clone)]
struct Stop {
    cap: &'static Param,
    lane: Option<usize>,
    from: Place,
}

struct Cycle<'a> {
    site: &'a Site,
    now: Seconds,
    tests: usize,
    trials: usize,
    depth: Depth,
    via: Via,
    /// By partition.
    bookings: FxHashMap<usize, usize>,
    /// The same, for the jobs that did not start.
    passed: SmallVec<[usize; 16]>,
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
    pub fn new(settings: &Settings, is_future: bool, jobs: usize) -> Option<Backfill> {
        let takes_shortcuts = settings.text(&SHORTCUTS) == "on";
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
            most_each: CAPS_ON_EACH.map(|cap| most(settings, cap)),
            books_once: settings.text(&BF_ONE_BOOKING) == "on",
            heeds_throttles: Version::of(settings) >= Version::THROTTLED_BOOKINGS,
            is_new: Version::of(settings) >= Version::NEW_BACKFILL,
            takes_shortcuts,
            effort: Effort::new(takes_shortcuts, is_future, jobs),
            releases: Releases::new(settings),
            ..Backfill::default()
        })
    }

    /// From when its cycles were no longer exact.
    pub fn thinned_since(&self) -> Option<Seconds> {
        self.effort.used_up_at
    }

    /// The name of the cap that kept the last cycle from this entry, if one did.
    pub fn cap_before(&self, lane: usize, place: Place) -> Option<&'static str> {
        let hides = |stop: &&Stop| stop.from <= place && stop.lane.is_none_or(|own| own == lane);
        self.stops.iter().filter(hides).min_by_key(|stop| stop.from).map(|stop| stop.cap.key)
    }

    pub fn cycle(&mut self, books: &mut Controller, state: &mut State) {
        self.stops.clear();
        let (site, now) = (books.site.clone(), seconds(state.now()));
        let [begin, end] =
            [now, now + self.window].map(|time| site.round_down(time, self.resolution));
        self.plan.restart(begin, end.max(now + 1), &books.available);
        state.spend(5 * books.queue.lanes.len());
        let (depth, (bookings, booked)) = (self.effort.depth(now, books), Default::default());
        let mut cycle = Cycle {
            site: &site,
            now,
            tests: 0,
            trials: 0,
            depth,
            via: Via::InOrder,
            bookings,
            passed: SmallVec::from_elem(0, site.partitions.len()),
            booked,
        };
        if self.hopes.find_lanes(depth, &self.plan, books, state) {
            self.walk_queue(&mut cycle, books, state);
            self.effort.spend(depth, cycle.trials, now, books);
        }
        if depth != Depth::Exact {
            self.hopes.remember(&self.plan, state);
        }
    }

    fn walk_queue(&mut self, cycle: &mut Cycle, books: &mut Controller, state: &mut State) {
        let (now, starts, priced_at) = (cycle.now, books.starts, books.queue.priced_at);
        let horizon = match (cycle.depth, self.known_horizon) {
            (Depth::Exact, _) => self.horizon(now, books),
            (Depth::Short, Some((horizon, at))) if at == priced_at => horizon,
            (Depth::Short, _) => {
                let horizon = self.horizon(now, books);
                self.known_horizon = (horizon < Place::MAX).then_some((horizon, priced_at));
                horizon
            }
            (Depth::Whole, _) => {
                self.claims.clear(state.nodes().len());
                (self.reach, self.known_horizon) = (None, None);
                Place::MAX
            }
        };
        if cycle.depth != Depth::Whole {
            self.hopes.list_entries(horizon, books);
        }
        if cycle.depth == Depth::Short {
            self.claims.follow_changes(state);
        }
        self.frontiers.clear();
        // An array that has had a task neither start nor book, with its partition.
        let (mut refused, mut met) = (None, 0);
        self.restart();
        self.stops.extend(horizon.checked_add(1).map(|from| Stop {
            cap: &BF_MAX_TEST,
            lane: None,
            from,
        }));
        while let Some(turn) = self.walk.next(&books.queue) {
            if cycle.depth != Depth::Whole && !self.hopes.remain(turn, &self.plan, books, state) {
                if self.hopes.are_gone() {
                    return;
                }
                self.walk.leave_lane();
                continue;
            }
            let task =
                books.slot(turn).array.map(|array| (array, books.request(turn.lane).partition));
            let (mut is_full, mut bookings, mut is_met) =
                (cycle.tests >= self.most_tests, 0, false);
            while !is_full && (task.is_none() || task != refused) && self.has_turn(turn, books) {
                met += usize::from(!std::mem::replace(&mut is_met, true));
                let outcome = match cycle.depth {
                    Depth::Short if !self.is_first(turn, cycle, books) => {
                        self.try_start(turn, cycle, books, state)
                    }
                    _ => self.try_job(turn, cycle, books, state),
                };
                if books.starts - starts >= self.most_starts {
                    return self.stops.push(Stop {
                        cap: &BF_MAX_START,
                        lane: None,
                        from: turn.place,
                    });
                }
                refused = if outcome == Outcome::Neither { task.or(refused) } else { None };
                if outcome != Outcome::Neither {
                    self.hopes.note_change();
                }
                if outcome == Outcome::Started {
                    continue;
                }
                cycle.passed[books.request(turn.lane).partition] += 1;
                (cycle.via, bookings, is_full) =
                    (Via::Backfilled, bookings + 1, outcome == Outcome::Full);
                if outcome != Outcome::Booked || bookings >= self.most_bookings(turn, books) {
                    break;
                }
            }
            if is_full {
                if self.takes_shortcuts && cycle.depth != Depth::Short {
                    self.reach = Some((met.max(self.most_tests), now));
                }
                let cap =
                    if cycle.tests >= self.most_tests { &BF_MAX_TEST } else { &BF_NODE_SPACE };
                return self.stops.push(Stop { cap, lane: None, from: turn.place });
            }
        }
    }

    /// For the tasks of one entry, in one cycle.
    fn most_bookings(&self, turn: Turn, books: &Controller) -> usize {
        let slot = books.slot(turn);
        let unthrottled = if self.heeds_throttles { books.throttle_left(slot) } else { usize::MAX };
        self.most_array_bookings.min(slot.members.len()).min(unthrottled)
    }

    /// Whether turns are counted for each user, association or partition, so that none may be skipped.
    fn is_capped(&self) -> bool {
        self.most_each != [usize::MAX; 4]
    }

    fn restart(&mut self) {
        self.walk.restart();
        self.turns.clear();
        self.stops.clear();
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
        if books.job_limit(turn.lane, turn.entry.limit).is_some() {
            if books.job_limit(turn.lane, shortest).is_some() {
                self.walk.leave_lane();
            }
            return false;
        }
        let is_capped = self.is_capped();
        if is_capped {
            let (user, partition) = (class.user as usize, class.partition);
            let keys =
                [(0, user, 0), (1, class.member, 0), (2, 0, partition), (3, user, partition)];
            let is_used_up = |key: &&(usize, usize, usize)| {
                self.turns.get(key).is_some_and(|&turns| turns >= self.most_each[key.0])
            };
            if let Some(key) = keys.iter().find(is_used_up) {
                let (cap, lane) = (CAPS_ON_EACH[key.0], Some(turn.lane));
                self.stops.push(Stop { cap, lane, from: turn.place });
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
}
