//! The main scheduler. It goes down the queue and starts each job that fits now, without a look at
//! backfill's bookings. A blocked job closes its partition, and that partition's nodes to all others.

use super::calendar::Access;
use super::controller::{Controller, Tried};
use super::node_sets::{have_in_common, set_to_common};
use super::params::*;
use super::queue::{Lane, Turn, Walk};
use super::seconds;
use super::site::Site;
use crate::kernel::State;
use crate::model::{Settings, Via};
use crate::parts::nodes::NodeSet;

#[derive(Clone, Default)]
pub struct MainPass {
    queue_depth: usize,
    partition_depth: usize,
    most_starts: usize,
    limit_stops: bool,
    // What follows lasts for one pass, and is kept only to save allocating it.
    walk: Walk,
    open: NodeSet,
    allowed: NodeSet,
    /// By gate: whether it is closed; by partition, the entries met.
    closed: Vec<bool>,
    met: Vec<usize>,
}

/// What becomes of an entry.
enum Step {
    Started,
    /// It is passed over, and so would be any job of its lane with as long a limit.
    Passed,
    Blocked,
}

impl MainPass {
    pub fn new(settings: &Settings) -> MainPass {
        MainPass {
            queue_depth: settings.number(&QUEUE_DEPTH) as usize,
            partition_depth: most(settings, &PARTITION_DEPTH),
            most_starts: most(settings, &SCHED_MAX_START),
            limit_stops: settings.text(&ASSOC_LIMIT_STOP) == "on",
            ..MainPass::default()
        }
    }

    /// False if it stopped short of entries that a full pass might start.
    pub fn run(&mut self, is_full: bool, books: &mut Controller, state: &mut State) -> bool {
        let (site, starts) = (books.site.clone(), books.starts);
        self.walk.restart();
        self.open.clone_from(&books.available);
        self.closed.clear();
        self.closed.resize(books.queue.lanes_by_gate.len(), false);
        self.met.clear();
        self.met.resize(site.partitions.len(), 0);
        // A short pass counts every entry, those of closed partitions too, so it cannot leave a lane.
        let is_counted = !is_full;
        let may_leave_lanes = !is_counted && self.partition_depth == usize::MAX;
        let mut rank = (is_counted && self.partition_depth == usize::MAX).then_some(0);
        let (mut open_gates, mut depth, mut via) = (books.queue.gates, 0, Via::InOrder);
        // An array that has had a task passed over, with its partition.
        let mut refused = None;
        while open_gates > 0
            && let Some(turn) = match &mut rank {
                Some(rank) => {
                    let passed = books.queue.closed_from(*rank, &self.closed);
                    (*rank, depth) = (*rank + passed + 1, depth + passed);
                    books.queue.turn_at(*rank - 1)
                }
                None => self.walk.next(&books.queue),
            }
        {
            let (Lane { gate, partition, shortest, .. }, entry) =
                (&books.queue.lanes[turn.lane], turn.entry);
            let (gate, partition, slot) = (*gate, *partition, entry.slot as usize);
            let is_shortest = entry.limit <= *shortest;
            let task = books.queue.slots[slot].array.map(|array| (array, partition));
            state.spend(10);
            while !books.is_absent(&books.queue.slots[slot]) && (task.is_none() || task != refused)
            {
                refused = task.or(refused);
                self.met[partition] += 1;
                if self.met[partition] > self.partition_depth {
                    self.walk.leave_lane();
                    break;
                }
                depth += 1;
                if (is_counted && depth > self.queue_depth + 1)
                    || books.starts - starts >= self.most_starts
                {
                    return false;
                }
                let step = if self.closed[gate] {
                    Step::Blocked
                } else {
                    self.step(turn, via, &site, books, state)
                };
                match step {
                    Step::Started => {
                        refused = None;
                        continue;
                    }
                    Step::Passed => via = Via::Backfilled,
                    Step::Blocked if self.closed[gate] => {}
                    Step::Blocked => {
                        (self.closed[gate], open_gates) = (true, open_gates - 1);
                        if gate == partition {
                            self.open.difference_with(&site.partitions[partition].nodes);
                        }
                    }
                }
                if may_leave_lanes
                    && (self.closed[gate] || (is_shortest && books.is_held(turn.lane, entry.limit)))
                {
                    self.walk.leave_lane();
                }
                break;
            }
        }
        true
    }

    fn step(
        &mut self,
        turn: Turn,
        via: Via,
        site: &Site,
        books: &mut Controller,
        state: &mut State,
    ) -> Step {
        let (now, limit) = (seconds(state.now()), turn.entry.limit);
        let request = &site.requests[books.queue.lanes[turn.lane].key.request];
        let pool = &site.partitions[request.partition].nodes;
        let blocked = |books: &Controller| {
            if books.may_reserve(turn, now) { Step::Blocked } else { Step::Passed }
        };
        let limited =
            |books: &Controller| if self.limit_stops { blocked(books) } else { Step::Passed };
        if books.job_limit(turn.lane, limit).is_some() {
            return limited(books);
        }
        if request.reservation.is_none() && !have_in_common(&self.open, pool, request.fewest_nodes)
        {
            return Step::Blocked;
        }
        if books.lacking_licence(turn.lane).is_some() {
            return Step::Passed;
        }
        if books.resource_limit(turn.lane, limit).is_some() {
            return limited(books);
        }
        set_to_common(&mut self.allowed, &self.open, &request.nodes);
        if let Access::Closed(_) | Access::Early(_) =
            site.calendar.restrict(&mut self.allowed, request, pool, [now, now, limit])
        {
            return Step::Passed;
        }
        match books.start_or_preempt(turn, &self.allowed, via, state).0 {
            Tried::Started => return Step::Started,
            Tried::OverLimit => return limited(books),
            Tried::Busy => {}
        }
        if request.is_pinned {
            self.open.difference_with(&request.nodes);
            return Step::Passed;
        }
        // A job that the open nodes could not hold even if they were empty is not waiting for them.
        let could_run = have_in_common(&self.allowed, &request.nodes, request.fewest_nodes)
            && request.spread.is_none_or(|all| {
                self.allowed.ones().map(|node| site.cpu_milli[node]).sum::<i64>() >= all.cpu_milli
            });
        if could_run && !books.slot(turn).members.is_empty() {
            blocked(books)
        } else {
            Step::Passed
        }
    }
}
