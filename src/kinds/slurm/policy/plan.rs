//! Backfill's plan: slices of future time, each with the nodes that no waiting job has booked. A
//! booking takes whole nodes, however small its job.

use super::Seconds;
use crate::model::NodeIx;
use crate::parts::nodes::NodeSet;

struct Slice {
    from: Seconds,
    free: NodeSet,
}

pub struct Plan {
    slices: Vec<Slice>,
    /// There are no slices from here on, and bookings are cut off.
    pub end: Seconds,
    /// Slurm's count of slices, which merging does not lower.
    pub made: usize,
    /// By node: when its first booking begins. Empty until there is one.
    first_booked: Vec<Seconds>,
}

impl Plan {
    pub fn new(from: Seconds, end: Seconds, free: NodeSet) -> Plan {
        Plan { slices: vec![Slice { from, free }], end, made: 1, first_booked: Vec::new() }
    }

    fn slice_at(&self, time: Seconds) -> usize {
        self.slices.partition_point(|slice| slice.from <= time).max(1) - 1
    }

    /// When the node's first booking begins; `Seconds::MAX` if it has none.
    pub fn first_booked(&self, node: NodeIx) -> Seconds {
        self.first_booked.get(node).copied().unwrap_or(Seconds::MAX)
    }

    /// Takes out of `nodes` those that are booked at any time from `from` to `to`, both included.
    /// It may stop early, with false, once fewer than `fewest` are left.
    pub fn restrict(&self, nodes: &mut NodeSet, from: Seconds, to: Seconds, fewest: usize) -> bool {
        /// Counting costs more than intersecting, so it is done after so many slices.
        const STRIDE: usize = 4;
        let has_enough = |nodes: &NodeSet| {
            if fewest == 1 { !nodes.is_clear() } else { nodes.count_ones(..) >= fewest }
        };
        if from >= self.end {
            return has_enough(nodes);
        }
        self.slices[self.slice_at(from)..=self.slice_at(to)].chunks(STRIDE).all(|slices| {
            for slice in slices {
                nodes.intersect_with(&slice.free);
            }
            has_enough(nodes)
        })
    }

    /// When a booking on one of these nodes next ends. Only the slices from `from` to `to`, and one
    /// more, are examined; if those show none, a search that `goes_on` skips two slices further.
    pub fn next_release(
        &self,
        nodes: &NodeSet,
        from: Seconds,
        to: Seconds,
        goes_on: bool,
    ) -> Option<Seconds> {
        for position in self.slice_at(from)..self.slices.len() - 1 {
            let (before, after) = (&self.slices[position], &self.slices[position + 1]);
            let words =
                before.free.as_slice().iter().zip(after.free.as_slice()).zip(nodes.as_slice());
            if words.fold(0, |freed, ((before, after), wanted)| freed | (!before & after & wanted))
                != 0
            {
                return Some(after.from);
            }
            if before.from > to {
                return self.slices.get(position + 2).filter(|_| goes_on).map(|slice| slice.from);
            }
        }
        None
    }

    /// From `from` until just before `to`.
    pub fn is_free(&self, nodes: &[NodeIx], from: Seconds, to: Seconds) -> bool {
        let slices = self.slices[self.slice_at(from)..].iter().take_while(|slice| slice.from < to);
        from >= self.end
            || slices.into_iter().all(|slice| nodes.iter().all(|&node| slice.free[node]))
    }

    pub fn book(&mut self, nodes: &[NodeIx], from: Seconds, to: Seconds) {
        if from >= self.end {
            return;
        }
        let (first, after) =
            (self.cut(from), if to < self.end { self.cut(to) } else { self.slices.len() });
        self.first_booked.resize(self.slices[0].free.len(), Seconds::MAX);
        for &node in nodes {
            self.first_booked[node] = self.first_booked[node].min(from);
        }
        for slice in &mut self.slices[first..after] {
            for &node in nodes {
                slice.free.remove(node);
            }
        }
        let is_needless = |&edge: &usize| {
            (1..self.slices.len()).contains(&edge)
                && self.slices[edge - 1].free == self.slices[edge].free
        };
        if let Some(edge) = [first, after].into_iter().find(is_needless) {
            self.slices.remove(edge);
        }
    }

    fn cut(&mut self, time: Seconds) -> usize {
        let position = self.slice_at(time);
        if self.slices[position].from >= time {
            return position;
        }
        self.made += 1;
        self.slices
            .insert(position + 1, Slice { from: time, free: self.slices[position].free.clone() });
        position + 1
    }
}
