//! What is still to happen, soonest first.

use crate::model::{JobId, NodeIx, Time};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The order of the variants, and then of their contents, is their order within an instant.
#[derive(Clone, Copy)]
pub enum Event {
    End(usize),
    Up(NodeIx),
    Down(NodeIx),
    Eligible(JobId),
    Wake,
}

/// Each is one number, which compares without a branch: its time, its variant, its contents.
#[derive(Clone, Default)]
pub struct Events(BinaryHeap<Reverse<i128>>);

fn unpack(Reverse(key): Reverse<i128>) -> Event {
    let index = key as u32;
    match (key >> 32) as u32 {
        0 => Event::End(index as usize),
        1 => Event::Up(index as usize),
        2 => Event::Down(index as usize),
        3 => Event::Eligible(JobId(index)),
        _ => Event::Wake,
    }
}

impl Events {
    pub fn push(&mut self, time: Time, event: Event) {
        let (variant, index) = match event {
            Event::End(attempt) => (0, attempt),
            Event::Up(node) => (1, node),
            Event::Down(node) => (2, node),
            Event::Eligible(job) => (3, job.index()),
            Event::Wake => (4, 0),
        };
        self.0.push(Reverse(i128::from(time.0) << 64 | variant << 32 | index as i128));
    }

    pub fn next_time(&self) -> Option<Time> {
        self.0.peek().map(|key| Time((key.0 >> 64) as i64))
    }

    pub fn pop(&mut self) -> Option<Event> {
        self.0.pop().map(unpack)
    }

    /// The attempts whose ends are to come, in no order.
    pub fn ends(&self) -> impl Iterator<Item = usize> {
        self.0.iter().filter_map(|&key| match unpack(key) {
            Event::End(attempt) => Some(attempt),
            _ => None,
        })
    }
}
