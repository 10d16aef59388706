//! The first turns of a walk that leaves no lane. The main scheduler goes through them after every
//! arrival and end, so they are kept, and follow the queue's changes until priorities move.
//!
//! Priorities are whole numbers, so an older job can tie with a younger one that was submitted before
//! it. Their lane is then not in the order of places, and a change near them drops the front.

use super::{Place, Queue, Turn, Walk};
use std::collections::VecDeque;

/// Most passes end within the first of these lengths, and Slurm's default depth within the second.
const LENGTHS: [usize; 2] = [8, 128];

#[derive(Clone, Default)]
pub struct Front {
    turns: VecDeque<Turn>,
    /// By turn: `Queue::sole_gate`. A pass reads most of these, and few of the turns.
    gates: VecDeque<Option<u32>>,
    /// It grows no longer than this.
    most: usize,
    /// Kept only to save allocating it.
    walk: Walk,
    is_sorted: bool,
}

impl Front {
    pub fn clear(&mut self) {
        self.turns.clear();
        self.gates.clear();
        self.most = 0;
    }

    fn find(&self, key: (Place, usize)) -> Result<usize, usize> {
        self.turns.binary_search_by_key(&key, Turn::key)
    }

    /// `before` and `after` are the places of its neighbours in its lane, and `others` counts the rest of the queue.
    pub fn add(
        &mut self,
        (turn, gate): (Turn, Option<u32>),
        [before, after]: [Option<Place>; 2],
        others: usize,
    ) {
        if !self.is_sorted || after.is_some_and(|after| after <= turn.place) {
            return self.clear();
        }
        let is_behind = self.turns.back().is_none_or(|last| last.key() < turn.key());
        if is_behind && (self.turns.len() < others || self.turns.len() == self.most) {
            return;
        }
        let follows = |before| before < turn.place && self.find((before, turn.lane)).is_ok();
        if !before.is_none_or(follows) {
            return self.clear();
        }
        let (Ok(at) | Err(at)) = self.find(turn.key());
        self.turns.insert(at, turn);
        self.turns.truncate(self.most);
        self.gates.insert(at, gate);
        self.gates.truncate(self.most);
    }

    pub fn remove(&mut self, turn: Turn, after: Option<Place>) {
        if !self.is_sorted || after.is_some_and(|after| after <= turn.place) {
            return self.clear();
        }
        match self.find(turn.key()) {
            Ok(at) if self.turns[at].entry.slot == turn.entry.slot => {
                _ = (self.turns.remove(at), self.gates.remove(at))
            }
            _ => {}
        }
    }
}

impl Queue {
    /// What a walk would meet after so many others.
    #[inline]
    pub fn turn_at(&mut self, rank: usize) -> Option<Turn> {
        if rank >= self.front.turns.len() && rank < self.entries {
            self.fill_front(LENGTHS.into_iter().find(|&length| rank < length).unwrap_or(2 * rank));
        }
        self.front.turns.get(rank).copied()
    }

    /// How many single jobs behind closed gates stand in a row from this rank on, less the last.
    pub fn closed_from(&self, rank: usize, closed: &[bool]) -> usize {
        let Front { turns, gates, .. } = &self.front;
        let is_closed = |(gate, rank): &(&Option<u32>, usize)| match gate {
            Some(gate) => closed[*gate as usize],
            None => {
                let Turn { lane, entry, .. } = turns[*rank];
                let slot = &self.slots[entry.slot as usize];
                closed[self.lanes[lane].gate] && slot.array.is_none() && !slot.members.is_empty()
            }
        };
        gates.iter().skip(rank).zip(rank..).take_while(is_closed).count().saturating_sub(1)
    }

    /// Of a single job in one lane, which cannot have started before a pass comes to it.
    pub(super) fn sole_gate(&self, turn: Turn) -> Option<u32> {
        let slot = &self.slots[turn.entry.slot as usize];
        (slot.array.is_none() && slot.lanes.len() == 1).then(|| self.lanes[turn.lane].gate as u32)
    }

    fn fill_front(&mut self, length: usize) {
        let Front { mut turns, mut gates, mut walk, .. } = std::mem::take(&mut self.front);
        turns.clear();
        walk.restart();
        turns.extend(std::iter::from_fn(|| walk.next(self)).take(length));
        gates.clear();
        gates.extend(turns.iter().map(|&turn| self.sole_gate(turn)));
        let is_sorted = turns.iter().is_sorted_by(|a, b| a.key() < b.key());
        self.front = Front { turns, gates, most: length, walk, is_sorted };
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Formula, LaneKey, Member, Slot, Who};
    use super::*;
    use crate::model::Rng;

    #[test]
    fn it_holds_what_a_walk_would_meet() {
        let mut rng = Rng::new(1, "test");
        // With more `disorder`, jobs become eligible out of the order of submission, and share places.
        for disorder in [1, 2, 40] {
            let (mut queue, mut slots, mut kept) = (Queue::new(Formula::of_age(), 1), vec![], 0);
            for now in 0..6000 {
                if rng.below(10) < if now < 3000 { 6 } else { 4 } {
                    let mut lane = |class| {
                        let key = LaneKey { class, ..LaneKey::default() };
                        queue.lane(key, |lane, _| lane.base_priority = (class % 7) as f64)
                    };
                    let first = rng.below(30);
                    let lanes = (first..=first + rng.below(2)).map(&mut lane).collect();
                    let order = (now + rng.below(disorder)) as u32;
                    let slot = Slot { lanes, accrued: Some(now as i64), ..Slot::default() };
                    slots.push(queue.add(Member { order, who: Who::Withdrawn(now) }, slot));
                } else if !slots.is_empty() {
                    queue.remove(slots.swap_remove(rng.below(slots.len())));
                }
                if now % 100 == 0 {
                    queue.reprice(now as i64, |_| 0.0);
                }
                kept += queue.front.turns.len();
                let (mut walk, told) =
                    (Walk::default(), |turn: Turn| (turn.key(), turn.entry.slot));
                for rank in 0..rng.below(200) {
                    assert_eq!(queue.turn_at(rank).map(told), walk.next(&queue).map(told));
                }
            }
            assert!(kept > 6000, "with a disorder of {disorder}, the front was hardly ever kept");
        }
    }
}
