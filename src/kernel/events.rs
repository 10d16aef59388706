//! What is still to happen, soonest first.

use crate::model::{JobId, NodeIx, Time};
use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};

/// The order of the variants, and then of their contents, is their order within an instant.
#[derive(Clone, Copy)]
pub enum Event {
    End(usize),
    Up(NodeIx),
    Down(NodeIx),
    Eligible(JobId),
    Wake,
}

#[derive(Clone, Default)]
pub struct Events {
    /// Each is one number, which compares without a branch: its time, its variant, its contents.
    changes: BinaryHeap<Reverse<i128>>,
    /// These are few at a time and soon due, so among the others each would pass through the whole heap twice.
    wakes: BinaryHeap<Reverse<Time>>,
}

fn unpack(Reverse(key): Reverse<i128>) -> Event {
    let index = key as u32;
    match (key >> 32) as u32 {
        0 => Event::End(index as usize),
        1 => Event::Up(index as usize),
        2 => Event::Down(index as usize),
        _ => Event::Eligible(JobId(index)),
    }
}

impl Events {
    pub fn push(&mut self, time: Time, event: Event) {
        let (variant, index) = match event {
            Event::End(attempt) => (0, attempt),
            Event::Up(node) => (1, node),
            Event::Down(node) => (2, node),
            Event::Eligible(job) => (3, job.index()),
            Event::Wake => return self.wakes.push(Reverse(time)),
        };
        self.changes.push(Reverse(i128::from(time.0) << 64 | variant << 32 | index as i128));
    }

    fn next_change(&self) -> Option<Time> {
        self.changes.peek().map(|key| Time((key.0 >> 64) as i64))
    }

    pub fn next_time(&self) -> Option<Time> {
        match self.wakes.peek() {
            Some(&Reverse(wake)) => Some(self.next_change().map_or(wake, |time| time.min(wake))),
            None => self.next_change(),
        }
    }

    /// The next event, if it is due at this time. None may be due earlier.
    pub fn pop_at(&mut self, time: Time) -> Option<Event> {
        if self.next_change() == Some(time) {
            return self.changes.pop().map(unpack);
        }
        let due = self.wakes.peek_mut().filter(|wake| wake.0 == time);
        due.map(PeekMut::pop).map(|_| Event::Wake)
    }

    /// The attempts whose ends are to come, in no order.
    pub fn ends(&self) -> impl Iterator<Item = usize> {
        self.changes.iter().filter_map(|&key| match unpack(key) {
            Event::End(attempt) => Some(attempt),
            _ => None,
        })
    }
}
