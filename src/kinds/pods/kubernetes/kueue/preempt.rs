//! Which admitted workloads are evicted to give another its quota.

use super::Kueue;
use super::quota::Usage;
use std::cmp::Reverse;

const FINAL_SHARE: &str = "LessThanOrEqualToFinalShare";
const INITIAL_SHARE: &str = "LessThanInitialShare";

/// A workload that wants quota, and the cells in which there is too little.
struct Claim<'a> {
    workload: usize,
    queue: usize,
    usage: &'a Usage,
    short: Vec<usize>,
}

impl Kueue {
    /// `None` if no evictions that its queue may make are enough. The tree is as before when it returns.
    pub(super) fn victims(
        &mut self,
        workload: usize,
        queue: usize,
        usage: &Usage,
    ) -> Option<Vec<usize>> {
        // Two workloads could otherwise evict each other without end.
        if self.entries[workload].evicted_at == Some(self.now) {
            return None;
        }
        let short =
            usage.iter().filter(|it| it.1 > self.tree.available(queue, it.0)).map(|it| it.0);
        let claim = Claim { workload, queue, usage, short: short.collect() };
        let candidates = self.candidates(&claim);
        if self.is_fair {
            return self.fairly(&claim, candidates);
        }
        let spec = &self.snapshot.queues.queues[queue].spec;
        let has_others = candidates.first().is_some_and(|&first| self.queue_of(first) != queue);
        let is_under = claim.short.iter().all(|&cell| self.tree.excess(queue, cell) < 0);
        let tries: &[bool] = match spec.borrows_by_eviction {
            _ if !has_others => &[true],
            None if !is_under => &[true],
            None => &[false, true],
            Some(_) => &[true, false],
        };
        tries.iter().find_map(|&may_borrow| self.in_order(&claim, &candidates, may_borrow))
    }

    fn queue_of(&self, workload: usize) -> usize {
        self.entries[workload].queue.unwrap_or(0)
    }

    fn priority(&self, workload: usize) -> i64 {
        self.snapshot.workloads[workload].priority
    }

    fn is_borrowing(&self, queue: usize, claim: &Claim) -> bool {
        claim.short.iter().any(|&cell| self.tree.excess(queue, cell) > 0)
    }

    /// Those of other queues first, then the lowest priority, then the latest admitted.
    fn candidates(&self, claim: &Claim) -> Vec<usize> {
        let (spec, own) =
            (&self.snapshot.queues.queues[claim.queue].spec, self.priority(claim.workload));
        let mut all = Vec::new();
        for (queue, line) in self.lines.iter().enumerate() {
            let policy = match queue == claim.queue {
                true => &spec.preempts_within,
                false
                    if self.tree.root(queue) == self.tree.root(claim.queue)
                        && self.is_borrowing(queue, claim) =>
                {
                    &spec.reclaims
                }
                false => continue,
            };
            let is_newer =
                |other: usize| self.entries[other].created > self.entries[claim.workload].created;
            let may_evict = |&other: &usize| match policy.as_str() {
                "Any" => true,
                "LowerOrNewerEqualPriority" if self.priority(other) == own => is_newer(other),
                _ => self.priority(other) < own,
            };
            let helps = |&other: &usize| {
                self.entries[other].usage.iter().any(|it| claim.short.contains(&it.0))
            };
            if !policy.is_empty() {
                all.extend(line.admitted.iter().copied().filter(may_evict).filter(helps));
            }
        }
        all.sort_by_key(|&it| {
            (
                self.queue_of(it) == claim.queue,
                self.priority(it),
                Reverse(self.entries[it].admission),
            )
        });
        all
    }

    fn in_order(
        &mut self,
        claim: &Claim,
        candidates: &[usize],
        may_borrow: bool,
    ) -> Option<Vec<usize>> {
        let threshold = self.snapshot.queues.queues[claim.queue].spec.borrows_by_eviction;
        let mut victims = Vec::new();
        for &other in candidates {
            let (queue, priority) = (self.queue_of(other), self.priority(other));
            let yields_to_borrower =
                Some(priority) <= threshold && priority < self.priority(claim.workload);
            if queue == claim.queue
                || self.is_borrowing(queue, claim) && (!may_borrow || yields_to_borrower)
            {
                self.count(other, -1);
                victims.push(other);
                if self.tree.fits(claim.queue, claim.usage, may_borrow) {
                    break;
                }
            }
        }
        self.fewest(claim, victims, may_borrow)
    }

    /// From the queue with the highest share on, as far as each strategy allows.
    fn fairly(&mut self, claim: &Claim, mut candidates: Vec<usize>) -> Option<Vec<usize>> {
        let snapshot = self.snapshot.clone();
        let listed: Vec<&str> = snapshot.queues.strategies.iter().map(String::as_str).collect();
        let mut victims = Vec::new();
        for &strategy in if listed.is_empty() { &[FINAL_SHARE, INITIAL_SHARE] } else { &listed[..] }
        {
            let mut spared = Vec::new();
            while !self.tree.fits(claim.queue, claim.usage, true) {
                self.tree.add(claim.queue, claim.usage, 1);
                let next = self.next_victim(claim, &mut candidates).map(|other| {
                    let queue = self.queue_of(other);
                    let [own, before] = self.tree.rival_shares(claim.queue, queue);
                    self.count(other, -1);
                    let after = self.tree.rival_shares(claim.queue, queue)[1];
                    let is_fair = if strategy == FINAL_SHARE { own <= after } else { own < before };
                    (
                        other,
                        queue == claim.queue || is_fair || !self.is_borrowing(claim.queue, claim),
                    )
                });
                self.tree.add(claim.queue, claim.usage, -1);
                match next {
                    Some((other, true)) => victims.push(other),
                    Some((other, false)) => {
                        self.count(other, 1);
                        spared.push(other);
                    }
                    None => break,
                }
            }
            candidates = spared;
        }
        self.fewest(claim, victims, true)
    }

    fn next_victim(&self, claim: &Claim, candidates: &mut Vec<usize>) -> Option<usize> {
        let mut best: Option<(f64, usize)> = None;
        let mut is_seen = vec![false; self.lines.len()];
        for (position, queue) in candidates.iter().map(|&other| self.queue_of(other)).enumerate() {
            if !std::mem::replace(&mut is_seen[queue], true)
                && (queue == claim.queue || self.is_borrowing(queue, claim))
            {
                let share = self.tree.rival_shares(claim.queue, queue)[1];
                best = best.filter(|best| best.0 >= share).or(Some((share, position)));
            }
        }
        Some(candidates.remove(best?.1))
    }

    /// `victims` have been taken out of the tree. It spares those that are not needed, and puts all back.
    fn fewest(
        &mut self,
        claim: &Claim,
        victims: Vec<usize>,
        may_borrow: bool,
    ) -> Option<Vec<usize>> {
        let (is_enough, mut needed) =
            (self.tree.fits(claim.queue, claim.usage, may_borrow), Vec::new());
        for other in victims.into_iter().rev() {
            self.count(other, 1);
            if is_enough && !self.tree.fits(claim.queue, claim.usage, may_borrow) {
                self.count(other, -1);
                needed.push(other);
            }
        }
        needed.iter().for_each(|&other| self.count(other, 1));
        (!needed.is_empty()).then_some(needed)
    }
}
