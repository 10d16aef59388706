//! A pass down the queue, by merging its lanes.

use super::{Place, Queue, Turn};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cursor {
    place: Place,
    lane: usize,
    position: usize,
}

/// It meets slots that have been emptied since it began.
#[derive(Clone, Default)]
pub struct Walk {
    heads_met: usize,
    /// The next entry of each lane that has been met.
    followers: BinaryHeap<Reverse<Cursor>>,
    last: Option<Cursor>,
}

impl Walk {
    pub fn restart(&mut self) {
        self.followers.clear();
        (self.heads_met, self.last) = (0, None);
    }

    /// Passes over the rest of the last entry's lane.
    pub fn leave_lane(&mut self) {
        self.last = None;
    }

    pub fn next(&mut self, queue: &Queue) -> Option<Turn> {
        let successor = self.last.and_then(|last| {
            let (lane, position) = (&queue.lanes[last.lane], last.position + 1);
            Some(Cursor { place: queue.place(lane, lane.entries.get(position)?), position, ..last })
        });
        let head = queue.heads.get(self.heads_met);
        let head = head.map(|&(place, lane)| Cursor { place, lane, position: 0 });
        let is_first = |head: &Cursor| {
            successor.is_none_or(|successor| *head < successor)
                && self.followers.peek().is_none_or(|follower| *head < follower.0)
        };
        self.last = match (head.filter(is_first), successor) {
            (Some(head), _) => {
                successor.into_iter().for_each(|later| self.followers.push(Reverse(later)));
                self.heads_met += 1;
                Some(head)
            }
            (None, Some(successor)) => Some(match self.followers.peek_mut() {
                Some(mut first) if first.0 < successor => {
                    std::mem::replace(&mut first.0, successor)
                }
                _ => successor,
            }),
            (None, None) => self.followers.pop().map(|follower| follower.0),
        };
        let Cursor { place, lane, position } = self.last?;
        Some(Turn { place, lane, entry: queue.lanes[lane].entries[position] })
    }
}
