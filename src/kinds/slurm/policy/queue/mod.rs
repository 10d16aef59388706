//! The queue, in Slurm's order. Jobs of one class and request differ only in age, and keep their
//! order when priorities change. So they wait in a lane, and the queue is a merge of the lanes that
//! goes only as deep as a pass looks.

mod front;
mod walk;

pub use walk::Walk;

use super::Seconds;
use super::priority::Formula;
use crate::model::JobId;
use front::Front;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::VecDeque;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Who {
    Job(JobId),
    /// A position in `SlurmJobs::withdrawn`.
    Withdrawn(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    /// Its place in the order of submission.
    pub order: u32,
    pub who: Who,
}

/// One job, or the waiting tasks of an array. It has an entry for each of its partitions.
#[derive(Clone, Default)]
pub struct Slot {
    pub members: VecDeque<Member>,
    pub lanes: SmallVec<[usize; 1]>,
    pub limit: Seconds,
    pub eligible: Seconds,
    /// When it began to gain age; `None` while a limit on accrual keeps it from that.
    pub accrued: Option<Seconds>,
    pub array: Option<usize>,
    /// When it last had jobs preempted.
    pub preempted_at: Option<Seconds>,
    pub order: u32,
}

#[derive(Clone, Copy)]
pub struct Entry {
    accrued: Seconds,
    order: u32,
    pub slot: u32,
    pub limit: Seconds,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct LaneKey {
    pub class: usize,
    pub request: usize,
    pub nice: i32,
    /// Only where priority depends on it.
    pub limit: Seconds,
}

#[derive(Clone, Default)]
pub struct Lane {
    pub key: LaneKey,
    /// What comes before priority: the right to preempt, a reservation, then the partition's tier.
    pub precedence: u32,
    pub partition: usize,
    /// What a blocked job of the lane closes: its partition, or its reservation.
    pub gate: usize,
    pub fixed_priority: f64,
    /// That, with the term for fair share.
    pub base_priority: f64,
    pub entries: VecDeque<Entry>,
    /// No entry has a shorter limit.
    pub shortest: Seconds,
    /// No entry became eligible later.
    pub latest_arrival: Seconds,
    /// The place of its first entry.
    head: Place,
}

/// Where an entry stands: the lowest goes first.
pub type Place = u128;

/// An entry, as a pass meets it.
#[derive(Clone, Copy)]
pub struct Turn {
    pub place: Place,
    pub lane: usize,
    pub entry: Entry,
}

impl Turn {
    fn key(&self) -> (Place, usize) {
        (self.place, self.lane)
    }

    pub fn priority(&self) -> u32 {
        !((self.place >> 32) as u32)
    }
}

#[derive(Clone)]
pub struct Queue {
    pub formula: Formula,
    pub slots: Vec<Slot>,
    pub lanes: Vec<Lane>,
    spare_slots: Vec<usize>,
    spare_lanes: Vec<usize>,
    lane_of: FxHashMap<LaneKey, usize>,
    /// The lanes in use, in the order of their first entries.
    heads: Vec<(Place, usize)>,
    front: Front,
    /// By gate: how many lanes it has.
    pub lanes_by_gate: Vec<u32>,
    /// Gates that have any.
    pub gates: usize,
    pub entries: usize,
    /// When priorities were last worked out.
    pub priced_at: Seconds,
}

impl Queue {
    pub fn new(formula: Formula, gates: usize) -> Queue {
        let (slots, lanes, spare_slots, spare_lanes, lane_of, heads) = Default::default();
        let lanes_by_gate = vec![0; gates];
        Queue {
            formula,
            slots,
            lanes,
            spare_slots,
            spare_lanes,
            lane_of,
            heads,
            front: Front::default(),
            lanes_by_gate,
            gates: 0,
            entries: 0,
            priced_at: i32::MIN.into(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries == 0
    }

    pub fn lanes_in_use(&self) -> impl Iterator<Item = (Place, usize)> {
        self.heads.iter().copied()
    }

    /// Whether an entry that an earlier pass met still waits in that lane.
    pub fn has(&self, lane: usize, entry: Entry) -> bool {
        let slot = &self.slots[entry.slot as usize];
        slot.order == entry.order && !slot.members.is_empty() && slot.lanes.contains(&lane)
    }

    #[inline]
    pub fn place(&self, lane: &Lane, entry: &Entry) -> Place {
        let priority = self.formula.priority(lane.base_priority, self.priced_at - entry.accrued);
        Place::from(!lane.precedence) << 64
            | Place::from(!priority) << 32
            | Place::from(entry.order)
    }

    /// Of the entry at this position in a lane, if there is one.
    fn place_at(&self, lane: usize, position: usize) -> Option<Place> {
        let lane = &self.lanes[lane];
        Some(self.place(lane, lane.entries.get(position)?))
    }

    fn turn_of(&self, lane: usize, entry: Entry) -> Turn {
        Turn { place: self.place(&self.lanes[lane], &entry), lane, entry }
    }

    /// In its first lane.
    pub fn place_of(&self, slot: usize) -> Place {
        self.place(&self.lanes[self.slots[slot].lanes[0]], &self.entry_of(slot))
    }

    pub fn slot_of(&self, job: JobId) -> Option<usize> {
        let has_it = |slot: &Slot| slot.members.iter().any(|member| member.who == Who::Job(job));
        self.slots.iter().position(has_it)
    }

    /// `describe` fills in a new one. An entry must be added to it before the next pass.
    pub fn lane(&mut self, key: LaneKey, describe: impl FnOnce(&mut Lane, &Formula)) -> usize {
        *self.lane_of.entry(key).or_insert_with(|| {
            let position = self.spare_lanes.pop().unwrap_or(self.lanes.len());
            self.lanes.resize_with(self.lanes.len().max(position + 1), Lane::default);
            let lane = &mut self.lanes[position];
            (lane.key, lane.shortest, lane.latest_arrival) = (key, Seconds::MAX, Seconds::MIN);
            describe(lane, &self.formula);
            self.gates += usize::from(self.lanes_by_gate[lane.gate] == 0);
            self.lanes_by_gate[lane.gate] += 1;
            position
        })
    }

    fn entry_of(&self, slot: usize) -> Entry {
        let own = &self.slots[slot];
        let accrued =
            if self.formula.counts_age() { own.accrued.unwrap_or(i32::MAX.into()) } else { 0 };
        Entry { accrued, order: own.order, slot: slot as u32, limit: own.limit }
    }

    /// Opens a slot for a member. `slot` itself has none yet.
    pub fn add(&mut self, member: Member, slot: Slot) -> usize {
        let position = self.spare_slots.pop().unwrap_or(self.slots.len());
        self.slots.resize_with(self.slots.len().max(position + 1), Slot::default);
        let members = std::mem::take(&mut self.slots[position].members);
        self.slots[position] = Slot { members, order: member.order, ..slot };
        self.slots[position].members.push_back(member);
        let entry = self.entry_of(position);
        for index in 0..self.slots[position].lanes.len() {
            let lane = self.slots[position].lanes[index];
            let Lane { entries, shortest, latest_arrival, .. } = &mut self.lanes[lane];
            *latest_arrival = self.slots[position].eligible.max(*latest_arrival);
            let goes_before =
                |other: &Entry| (other.accrued, other.order) <= (entry.accrued, entry.order);
            let at = if entries.back().is_none_or(goes_before) {
                entries.len()
            } else {
                entries.partition_point(goes_before)
            };
            entries.insert(at, entry);
            *shortest = entry.limit.min(*shortest);
            let before = at.checked_sub(1).and_then(|before| self.place_at(lane, before));
            let after = self.place_at(lane, at + 1);
            let turn = self.turn_of(lane, entry);
            self.front.add((turn, self.sole_gate(turn)), [before, after], self.entries);
            self.entries += 1;
            if at == 0 {
                self.move_head(lane, after.is_some());
            }
        }
        position
    }

    /// Closes an empty slot. No pass may be under way.
    pub fn remove(&mut self, slot: usize) {
        let entry = self.entry_of(slot);
        for lane in std::mem::take(&mut self.slots[slot].lanes) {
            let entries = &mut self.lanes[lane].entries;
            let first = entries.partition_point(|other| {
                (other.accrued, other.order) < (entry.accrued, entry.order)
            });
            let at = (first..entries.len())
                .find(|&at| entries[at].slot == entry.slot)
                .expect("a slot is in its lanes");
            entries.remove(at);
            self.front.remove(self.turn_of(lane, entry), self.place_at(lane, at));
            self.entries -= 1;
            if at == 0 {
                self.move_head(lane, true);
            }
        }
        self.spare_slots.push(slot);
    }

    fn move_head(&mut self, position: usize, was_listed: bool) {
        let lane = &self.lanes[position];
        let old =
            was_listed.then(|| self.heads.partition_point(|&other| other < (lane.head, position)));
        let Some(first) = lane.entries.front() else {
            self.heads.remove(old.expect("a lane in use is listed"));
            self.lane_of.remove(&lane.key);
            self.lanes_by_gate[lane.gate] -= 1;
            self.gates -= usize::from(self.lanes_by_gate[lane.gate] == 0);
            return self.spare_lanes.push(position);
        };
        let head = (self.place(lane, first), position);
        let new = self.heads.partition_point(|&other| other < head);
        self.lanes[position].head = head.0;
        match old {
            None => self.heads.insert(new, head),
            Some(old) if old < new => {
                self.heads.copy_within(old + 1..new, old);
                self.heads[new - 1] = head;
            }
            Some(old) => {
                self.heads.copy_within(new..old, new + 1);
                self.heads[new] = head;
            }
        }
    }

    /// Works out the priorities again, given each class's fair-share factor.
    pub fn reprice(&mut self, at: Seconds, mut fairshare: impl FnMut(usize) -> f64) {
        self.priced_at = at;
        self.front.clear();
        for head in 0..self.heads.len() {
            let position = self.heads[head].1;
            if self.formula.fairshare > 0.0 {
                let lane = &mut self.lanes[position];
                lane.base_priority =
                    lane.fixed_priority + self.formula.fairshare * fairshare(lane.key.class);
            }
            let place = self.place(&self.lanes[position], &self.lanes[position].entries[0]);
            (self.lanes[position].head, self.heads[head].0) = (place, place);
        }
        // The stable sort is quick on what is nearly in order.
        self.heads.sort();
    }
}
