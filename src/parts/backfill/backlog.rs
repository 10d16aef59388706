//! A queue in arrival order that finds small or short jobs without reading all of it.
//!
//! The jobs stand in blocks, the blocks in groups, and those in larger groups. Each has a front: the
//! jobs than which no other is both narrower and shorter. If none of those suits, none of its jobs does.

use super::Waiting;
use crate::model::Time;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::ops::Range;

const BLOCK: usize = 64;
/// A group has two to this power of blocks, or of smaller groups.
const GROUP_BITS: u32 = 3;

/// A block, counted from the head's, and a position in it.
pub type Place = (usize, usize);

/// A level, which is 0 for a block, and a number that counts the blocks that have been dropped too.
type Group = (u32, usize);

#[derive(Clone, Default)]
pub struct Backlog {
    /// The first is empty only if it is also the last. The last still grows, and so is in no group.
    blocks: VecDeque<Vec<Waiting>>,
    dropped: usize,
    /// As far as they are known.
    fronts: FxHashMap<Group, Vec<Waiting>>,
}

impl Backlog {
    pub fn push(&mut self, job: Waiting) {
        match self.blocks.back_mut() {
            Some(last) if last.len() < BLOCK => last.push(job),
            _ => {
                self.blocks.push_back(vec![job]);
                self.forget_fronts(self.blocks.len().saturating_sub(2), |_| true);
            }
        }
    }

    pub fn head(&self) -> Option<&Waiting> {
        self.blocks.front()?.first()
    }

    pub fn at(&self, (block, position): Place) -> Waiting {
        self.blocks[block][position]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Waiting> {
        self.blocks.iter().flatten()
    }

    /// About what one search costs.
    pub fn work(&self) -> usize {
        8 * self.blocks.len().min(64)
    }

    /// The place then means the job that followed.
    pub fn remove(&mut self, (block, position): Place) -> Waiting {
        let removed = self.blocks[block].remove(position);
        if block + 1 < self.blocks.len() {
            self.forget_fronts(block, |front| front.iter().any(|job| job.job == removed.job));
            while self.blocks.len() > 1 && self.blocks[0].is_empty() {
                self.forget_fronts(0, <[_]>::is_empty);
                self.blocks.pop_front();
                self.dropped += 1;
            }
        }
        removed
    }

    /// The first job from a place on that `suits`, which must also hold for any narrower and shorter job.
    pub fn first(&mut self, from: Place, suits: impl Fn(&Waiting) -> bool) -> Option<Place> {
        let last = self.blocks.len().checked_sub(1)?;
        let grouped = self.largest_groups().find_map(|group| self.first_in(group, from, &suits));
        grouped.or_else(|| self.first_in_block(last, from, &suits))
    }

    /// The same for the shortest such job, and of equals the first.
    pub fn shortest(&mut self, suits: impl Fn(&Waiting) -> bool) -> Option<Place> {
        let least =
            |jobs: &[Waiting]| jobs.iter().filter(|job| suits(job)).map(|job| job.estimate).min();
        let in_last = least(self.blocks.back()?);
        let grouped = self.largest_groups().filter_map(|group| least(self.front(group)));
        let estimate = grouped.chain(in_last).min()?;
        self.first((0, 0), |job| job.estimate <= estimate && suits(job))
    }

    fn first_in(
        &mut self,
        group: Group,
        from: Place,
        suits: &impl Fn(&Waiting) -> bool,
    ) -> Option<Place> {
        let (level, number) = group;
        let is_past = (number + 1) << (GROUP_BITS * level) <= self.dropped + from.0;
        if is_past || !self.front(group).iter().any(suits) {
            return None;
        }
        match level {
            0 => self.first_in_block(number - self.dropped, from, suits),
            _ => self.members(group).find_map(|member| self.first_in(member, from, suits)),
        }
    }

    fn first_in_block(
        &self,
        block: usize,
        from: Place,
        suits: &impl Fn(&Waiting) -> bool,
    ) -> Option<Place> {
        let skipped = if block == from.0 { from.1 } else { 0 };
        Some((block, skipped + self.blocks[block][skipped..].iter().position(suits)?))
    }

    fn front(&mut self, group: Group) -> &[Waiting] {
        if !self.fronts.contains_key(&group) {
            let mut jobs = Vec::new();
            match group {
                (0, number) => jobs.clone_from(&self.blocks[number - self.dropped]),
                _ => self.members(group).for_each(|member| jobs.extend(self.front(member))),
            }
            jobs.sort_unstable_by_key(|job| (job.cpu_milli, job.estimate));
            let mut shortest = Time(i64::MAX);
            jobs.retain(|job| {
                let is_shorter = job.estimate < shortest;
                shortest = shortest.min(job.estimate);
                is_shorter
            });
            jobs.shrink_to_fit();
            self.fronts.insert(group, jobs);
        }
        &self.fronts[&group]
    }

    /// Of the groups that a block is in.
    fn forget_fronts(&mut self, block: usize, is_stale: impl Fn(&[Waiting]) -> bool) {
        for level in 0..=self.top_level() {
            let group = (level, (self.dropped + block) >> (GROUP_BITS * level));
            if self.fronts.get(&group).is_some_and(|front| is_stale(front)) {
                self.fronts.remove(&group);
            }
        }
    }

    /// It never falls, so no known front is above it.
    fn top_level(&self) -> u32 {
        (self.dropped + self.blocks.len()).max(1).ilog2() / GROUP_BITS
    }

    /// The numbers of a level's groups.
    fn numbers(&self, level: u32) -> Range<usize> {
        let (size, end) = (1 << (GROUP_BITS * level), self.dropped + self.blocks.len() - 1);
        if end == self.dropped { 0..0 } else { self.dropped / size..end.div_ceil(size) }
    }

    fn largest_groups(&self) -> impl Iterator<Item = Group> + use<> {
        let level = self.blocks.len().ilog2() / GROUP_BITS;
        self.numbers(level).map(move |number| (level, number))
    }

    fn members(&self, (level, number): Group) -> impl Iterator<Item = Group> + use<> {
        let all = self.numbers(level - 1);
        let own = all.start.max(number << GROUP_BITS)..all.end.min((number + 1) << GROUP_BITS);
        own.map(move |number| (level - 1, number))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{JobId, Rng};

    #[test]
    fn it_finds_what_reading_the_whole_queue_would() {
        let (mut rng, mut backlog, mut plain) = (Rng::new(1, "test"), Backlog::default(), vec![]);
        let mut draw = |most| rng.below(most) as i64;
        for round in 0..12_000 {
            // It grows to many blocks, and then drains.
            for job in (2 * round..2 * round + 2).filter(|_| round < 2000).map(JobId) {
                plain.push(Waiting {
                    job,
                    turn: 0,
                    cpu_milli: draw(64),
                    estimate: Time(draw(200)),
                });
                backlog.push(plain[plain.len() - 1]);
            }
            let (free, extra, time) = (draw(70), draw(8), Time(draw(220)));
            let suits = |job: &Waiting| {
                job.cpu_milli <= free && (job.estimate <= time || job.cpu_milli <= extra)
            };
            let mut suited = (0..plain.len()).filter(|&position| suits(&plain[position]));
            let (found, expected) = match round % 2 {
                0 => (backlog.first((0, 0), suits), suited.next()),
                _ => (backlog.shortest(suits), suited.min_by_key(|&at| plain[at].estimate)),
            };
            assert_eq!(
                found.map(|place| backlog.remove(place).job),
                expected.map(|position| plain.remove(position).job)
            );
            assert_eq!(backlog.head().map(|head| head.job), plain.first().map(|head| head.job));
        }
        assert!(plain.len() < 10);
    }
}
