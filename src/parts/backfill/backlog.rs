//! A queue in arrival order that finds small or short jobs without reading all of it.

use super::Waiting;
use crate::model::Time;
use std::collections::VecDeque;

const BLOCK: usize = 256;
/// Below this, reading a block is as quick as keeping its front.
const WORTH_A_FRONT: usize = 24;

/// A block, and a position in it.
pub type Place = (usize, usize);

#[derive(Clone, Default)]
struct Block {
    jobs: Vec<Waiting>,
    /// The jobs than which no other is both narrower and shorter. Empty if it is not known.
    front: Vec<Waiting>,
}

impl Block {
    fn witnesses(&mut self, is_last: bool) -> &[Waiting] {
        if is_last || self.jobs.len() < WORTH_A_FRONT {
            return &self.jobs;
        }
        if self.front.is_empty() {
            let (mut jobs, mut shortest) = (self.jobs.clone(), Time(i64::MAX));
            jobs.sort_unstable_by_key(|job| (job.cpu_milli, job.estimate));
            for job in jobs {
                if job.estimate < shortest {
                    shortest = job.estimate;
                    self.front.push(job);
                }
            }
        }
        &self.front
    }
}

/// No block but the last is empty.
#[derive(Clone, Default)]
pub struct Backlog(VecDeque<Block>);

impl Backlog {
    pub fn push(&mut self, job: Waiting) {
        match self.0.back_mut().filter(|last| last.jobs.len() < BLOCK) {
            Some(last) => last.jobs.push(job),
            None => self.0.push_back(Block { jobs: vec![job], front: Vec::new() }),
        }
    }

    pub fn head(&self) -> Option<&Waiting> {
        self.0.front()?.jobs.first()
    }

    pub fn at(&self, (block, position): Place) -> Waiting {
        self.0[block].jobs[position]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Waiting> {
        self.0.iter().flat_map(|block| &block.jobs)
    }

    /// About what one search costs.
    pub fn work(&self) -> usize {
        8 * self.0.len()
    }

    /// The place then means the job that followed.
    pub fn remove(&mut self, (block, position): Place) -> Waiting {
        let is_last = block + 1 == self.0.len();
        let Block { jobs, front } = &mut self.0[block];
        let removed = jobs.remove(position);
        if front.iter().any(|job| job.job == removed.job) {
            front.clear();
        }
        if jobs.is_empty() && !is_last {
            self.0.remove(block);
        }
        removed
    }

    /// The first job from a place on that `suits`, which must also hold for any narrower and shorter job.
    pub fn first(&mut self, from: Place, suits: impl Fn(&Waiting) -> bool) -> Option<Place> {
        let count = self.0.len();
        (from.0..count).find_map(|index| {
            let (block, skipped) = (&mut self.0[index], if index == from.0 { from.1 } else { 0 });
            if index + 1 < count && !block.witnesses(false).iter().any(&suits) {
                return None;
            }
            Some((index, skipped + block.jobs[skipped..].iter().position(&suits)?))
        })
    }

    /// The same for the shortest such job, and of equals the first.
    pub fn shortest(&mut self, suits: impl Fn(&Waiting) -> bool) -> Option<Place> {
        let count = self.0.len();
        let best_of_each = self.0.iter_mut().enumerate().filter_map(|(index, block)| {
            let suited = block.witnesses(index + 1 == count).iter().filter(|job| suits(job));
            Some((suited.map(|job| job.estimate).min()?, index))
        });
        let (estimate, index) = best_of_each.min()?;
        let mut jobs = self.0[index].jobs.iter();
        Some((index, jobs.position(|job| job.estimate == estimate && suits(job))?))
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
