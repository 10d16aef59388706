//! Finds the items that touch a window, in a list that is roughly in time order.

use crate::model::Span;
use std::ops::Range;

pub const CHUNK: usize = 128;

/// The time that each chunk of the list covers.
#[derive(Default)]
pub struct SpanIndex {
    chunks: Vec<Span>,
    items: usize,
}

impl SpanIndex {
    pub fn push(&mut self, span: Span) {
        match self.chunks.last_mut() {
            Some(chunk) if !self.items.is_multiple_of(CHUNK) => *chunk = chunk.union(span),
            _ => self.chunks.push(span),
        }
        self.items += 1;
    }

    /// Positions that may touch the window; no other does.
    pub fn near(&self, window: Span) -> impl Iterator<Item = usize> {
        self.chunks_near(window).flat_map(|(_, positions)| positions)
    }

    /// The same by chunks, each with the time that it covers.
    pub fn chunks_near(&self, window: Span) -> impl Iterator<Item = (Span, Range<usize>)> {
        let chunks = self.chunks.iter().enumerate().filter(move |(_, span)| span.touches(window));
        chunks.map(|(chunk, &span)| (span, chunk * CHUNK..self.items.min((chunk + 1) * CHUNK)))
    }
}
