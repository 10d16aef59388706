//! Backfill's plan: slices of future time, each with the nodes that no waiting job has booked. A
//! booking takes whole nodes, however small its job.

use super::Seconds;
use super::node_sets::{WORD, count_common, occupied};
use crate::model::NodeIx;
use crate::parts::nodes::NodeSet;
use smallvec::SmallVec;
use std::cell::Cell;

#[derive(Clone, Copy)]
struct Slice {
    from: Seconds,
    /// Its row of `Plan::free` and of `Plan::released`.
    row: usize,
}

#[derive(Clone, Default)]
pub struct Plan {
    slices: Vec<Slice>,
    /// A row has so many words, with a bit for each unbooked node.
    words: usize,
    free: Vec<usize>,
    /// By row: the nodes whose bookings end where it begins.
    released: Vec<SmallVec<[u32; 4]>>,
    /// There are no slices from here on, and bookings are cut off.
    pub end: Seconds,
    /// By node: when its first booking begins; `Seconds::MAX` if it has none.
    first_booked: Vec<Seconds>,
    /// The nodes that have one.
    booked: Vec<NodeIx>,
    /// The slice that was looked up last. A trial asks for the same one several times.
    latest: Cell<usize>,
}

impl Plan {
    pub fn restart(&mut self, from: Seconds, end: Seconds, free: &NodeSet) {
        (self.end, self.words) = (end, free.as_slice().len());
        self.slices.clear();
        self.slices.push(Slice { from, row: 0 });
        self.free.clear();
        self.free.extend_from_slice(free.as_slice());
        self.released.clear();
        self.released.push(SmallVec::new());
        self.first_booked.resize(free.len(), Seconds::MAX);
        self.booked.drain(..).for_each(|node| self.first_booked[node] = Seconds::MAX);
    }

    pub fn first_booked(&self, node: NodeIx) -> Seconds {
        self.first_booked[node]
    }

    pub fn booked_nodes(&self) -> &[NodeIx] {
        &self.booked
    }

    /// Only for `first_booked`: the slices do not show it.
    pub fn note_booking(&mut self, node: NodeIx, from: Seconds) {
        let first = &mut self.first_booked[node];
        if *first == Seconds::MAX && from < Seconds::MAX {
            self.booked.push(node);
        }
        *first = from.min(*first);
    }

    /// Slurm's count of slices, which merging does not lower.
    pub fn made(&self) -> usize {
        self.released.len()
    }

    fn slice_at(&self, time: Seconds) -> usize {
        let has_begun = |slice: &Slice| slice.from <= time;
        let is_past = |position: usize| self.slices.get(position).is_some_and(has_begun);
        if !is_past(self.latest.get()) || is_past(self.latest.get() + 1) {
            self.latest.set(self.slices.partition_point(has_begun).max(1) - 1);
        }
        self.latest.get()
    }

    fn free_in(&self, slice: Slice) -> &[usize] {
        &self.free[slice.row * self.words..][..self.words]
    }

    fn has(&self, slice: Slice, node: NodeIx) -> bool {
        self.free[slice.row * self.words + node / WORD] >> (node % WORD) & 1 == 1
    }

    /// Takes out of `nodes` those that are booked at any time from `from` to `to`, both included.
    /// False if fewer than `fewest` are left.
    pub fn restrict(&self, nodes: &mut NodeSet, from: Seconds, to: Seconds, fewest: usize) -> bool {
        let first = if from < self.end { self.slice_at(from) } else { self.slices.len() };
        let slices = || self.slices[first..].iter().take_while(|slice| slice.from <= to);
        let span = occupied(nodes.as_slice());
        let (skipped, words) = (span.start, &mut nodes.as_mut_slice()[span]);
        // Many nodes are quickest a whole row at a time, and few by giving up on each word once it is empty.
        if words.iter().filter(|&&bits| bits != 0).nth(2).is_some() {
            for &slice in slices() {
                let free = &self.free_in(slice)[skipped..];
                words.iter_mut().zip(free).for_each(|(bits, free)| *bits &= free);
            }
        } else {
            for (word, bits) in (skipped..).zip(&mut *words) {
                for slice in slices() {
                    if *bits == 0 {
                        break;
                    }
                    *bits &= self.free[slice.row * self.words + word];
                }
            }
        }
        count_common(words, words, fewest) == fewest
    }

    /// The first time from `from` on at which a search finds no booking on these nodes to end by
    /// `until`, with the next end that it finds.
    ///
    /// Each step examines only the slices within `limit`, and one more; if those show no end, a
    /// search that `goes_on` skips two slices further.
    pub fn next_release(
        &self,
        nodes: &NodeSet,
        [mut from, limit, until]: [Seconds; 3],
        goes_on: bool,
    ) -> (Seconds, Option<Seconds>) {
        let mut position = self.slice_at(from);
        while let Some(after) = self.slices.get(position + 1) {
            position += if self.released[after.row].iter().any(|&node| nodes[node as usize]) {
                1
            } else if self.slices[position].from <= from + limit {
                position += 1;
                continue;
            } else if goes_on && position + 2 < self.slices.len() {
                2
            } else {
                break;
            };
            match self.slices[position].from {
                later if later > until => return (from, Some(later)),
                later => from = later,
            }
        }
        (from, None)
    }

    /// From `from` until just before `to`.
    pub fn is_free(&self, nodes: &[NodeIx], from: Seconds, to: Seconds) -> bool {
        let slices = self.slices[self.slice_at(from)..].iter().take_while(|slice| slice.from < to);
        from >= self.end
            || slices.into_iter().all(|&slice| nodes.iter().all(|&node| self.has(slice, node)))
    }

    pub fn book(&mut self, nodes: &[NodeIx], from: Seconds, to: Seconds) {
        if from >= self.end {
            return;
        }
        let (first, after) =
            (self.cut(from), if to < self.end { self.cut(to) } else { self.slices.len() });
        for &node in nodes {
            self.note_booking(node, from);
            let (word, bit) = (node / WORD, 1 << (node % WORD));
            let mut was_free = first == 0 || self.has(self.slices[first - 1], node);
            for slice in &self.slices[first..after] {
                let bits = &mut self.free[slice.row * self.words + word];
                if !was_free {
                    self.released[slice.row].retain(|other| *other as usize != node);
                }
                (was_free, *bits) = (*bits & bit != 0, *bits & !bit);
            }
            if let Some(&next) = self.slices.get(after)
                && was_free
                && first < after
                && self.has(next, node)
            {
                self.released[next.row].push(node as u32);
            }
        }
        let is_needless = |&edge: &usize| {
            (1..self.slices.len()).contains(&edge)
                && self.free_in(self.slices[edge - 1]) == self.free_in(self.slices[edge])
        };
        if let Some(edge) = [first, after].into_iter().find(is_needless) {
            self.slices.remove(edge);
        }
    }

    fn cut(&mut self, time: Seconds) -> usize {
        let position = self.slice_at(time);
        let Slice { from, row } = self.slices[position];
        if from >= time {
            return position;
        }
        self.slices.insert(position + 1, Slice { from: time, row: self.made() });
        self.free.extend_from_within(row * self.words..(row + 1) * self.words);
        self.released.push(SmallVec::new());
        position + 1
    }
}
