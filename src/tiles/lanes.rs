//! Gives each job a stretch of a track to be drawn in. Runs say how much of a node a job held,
//! not which processors, so this is for the picture only.

use std::ops::Range;

/// The free stretches, in order. The last has no end, since a record may exceed the capacity.
pub struct Lanes {
    capacity: i64,
    free: Vec<Range<i64>>,
}

impl Lanes {
    pub fn new(capacity: i64) -> Lanes {
        Lanes { capacity, free: std::iter::once(0..i64::MAX).collect() }
    }

    /// In one piece where that is possible, otherwise in the lowest pieces.
    pub fn take(&mut self, mut size: i64, mut taken: impl FnMut(Range<i64>)) {
        let whole =
            self.free.iter().position(|free| free.start + size <= free.end.min(self.capacity));
        let position = whole.unwrap_or(0);
        while size > 0 {
            let free = &mut self.free[position];
            let piece = free.start..free.end.min(free.start + size);
            size -= piece.end - piece.start;
            free.start = piece.end;
            if free.is_empty() {
                self.free.remove(position);
            }
            taken(piece);
        }
    }

    pub fn give_back(&mut self, piece: Range<i64>) {
        let next = self.free.partition_point(|free| free.start < piece.start);
        let follows = next > 0 && self.free[next - 1].end == piece.start;
        match (follows, self.free[next].start == piece.end) {
            (true, true) => self.free[next - 1].end = self.free.remove(next).end,
            (true, false) => self.free[next - 1].end = piece.end,
            (false, true) => self.free[next].start = piece.start,
            (false, false) => self.free.insert(next, piece),
        }
    }
}
