//! The tree of ClusterQueues and cohorts, and what each may still use.
//!
//! A cell is one resource of one flavor. A member keeps what its lending limit lets it keep, and
//! puts the rest in its parent's pool.

use crate::model::kubernetes::{Queue, Queues, Use};
use indexmap::IndexSet;
use std::collections::BTreeMap;
use std::rc::Rc;

/// (cell, amount).
pub type Usage = Vec<(usize, i64)>;

struct Member {
    parent: Option<usize>,
    weight: f64,
    /// These are by cell. The first has what its children lend too.
    quota: Vec<i64>,
    kept: Vec<i64>,
    borrowing_limit: Vec<Option<i64>>,
}

#[derive(Clone)]
pub struct Tree {
    /// (flavor, resource).
    pub cells: Rc<IndexSet<(String, String)>>,
    /// The ClusterQueues in their order, and then the cohorts.
    members: Rc<[Member]>,
    /// By member and cell. A cohort's is what its children use beyond what they keep.
    used: Vec<Vec<i64>>,
}

impl Tree {
    pub fn new(Queues { queues, cohorts, .. }: &Queues) -> Tree {
        let stated = || queues.iter().chain(cohorts);
        let cells: IndexSet<_> = stated()
            .flat_map(Queue::quotas)
            .map(|it| (it.flavor.clone(), it.resource.clone()))
            .collect();
        let parents = stated().map(|own| &own.spec.parent).filter(|name| !name.is_empty());
        let names: IndexSet<&String> =
            cohorts.iter().map(|cohort| &cohort.name).chain(parents).collect();
        let mut lending = vec![vec![None; cells.len()]; queues.len() + names.len()];
        let member = |(own, lending): (Option<&Queue>, &mut Vec<Option<i64>>)| {
            let mut member = Member {
                parent: own
                    .and_then(|own| Some(queues.len() + names.get_index_of(&own.spec.parent)?)),
                weight: own.map_or(1.0, |own| own.spec.weight),
                quota: vec![0; cells.len()],
                kept: vec![0; cells.len()],
                borrowing_limit: vec![None; cells.len()],
            };
            for quota in own.iter().flat_map(|own| own.quotas()) {
                let cell = cells
                    .get_index_of(&(quota.flavor.clone(), quota.resource.clone()))
                    .unwrap_or(0);
                (member.quota[cell], member.borrowing_limit[cell], lending[cell]) =
                    (quota.nominal, quota.borrowing_limit, quota.lending_limit);
            }
            member
        };
        let all = stated().map(Some).chain(std::iter::repeat(None));
        let mut members: Vec<Member> = all.zip(&mut lending).map(member).collect();
        let mut deepest_first: Vec<usize> = (0..members.len()).collect();
        deepest_first.sort_by_key(|&own| {
            std::cmp::Reverse(std::iter::successors(Some(own), |&it| members[it].parent).count())
        });
        for own in deepest_first {
            for (cell, limit) in lending[own].iter().enumerate() {
                let quota = members[own].quota[cell];
                let kept = limit.map_or(0, |limit| (quota - limit).max(0));
                members[own].kept[cell] = kept;
                if let Some(parent) = members[own].parent {
                    members[parent].quota[cell] =
                        members[parent].quota[cell].saturating_add(quota - kept).min(1 << 61);
                }
            }
        }
        Tree {
            used: vec![vec![0; cells.len()]; members.len()],
            cells: Rc::new(cells),
            members: members.into(),
        }
    }

    pub fn usage_of(&self, uses: &[Use]) -> Usage {
        let cell = |one: &Use| self.cells.get_index_of(&(one.flavor.clone(), one.resource.clone()));
        uses.iter().filter_map(|one| Some((cell(one)?, one.amount))).collect()
    }

    pub fn uses_of(&self, usage: &Usage) -> Vec<Use> {
        let named = |&(cell, amount): &(usize, i64)| {
            let (flavor, resource) = self.cells[cell].clone();
            Use { flavor, resource, amount }
        };
        usage.iter().map(named).collect()
    }

    /// From the member itself up to the root.
    pub fn lineage(&self, member: usize) -> impl Iterator<Item = usize> + Clone + '_ {
        std::iter::successors(Some(member), |&own| self.members[own].parent)
    }

    pub fn root(&self, member: usize) -> usize {
        self.lineage(member).last().unwrap_or(member)
    }

    /// `sign` is 1 to take it, and −1 to give it back.
    pub fn add(&mut self, queue: usize, usage: &Usage, sign: i64) {
        for &(cell, amount) in usage {
            let (mut member, mut change) = (Some(queue), sign * amount);
            while let Some(own) = member {
                let (before, kept) = (self.used[own][cell], self.members[own].kept[cell]);
                self.used[own][cell] += change;
                change = (before + change - kept).max(0) - (before - kept).max(0);
                member = self.members[own].parent;
            }
        }
    }

    pub fn nominal(&self, member: usize, cell: usize) -> i64 {
        self.members[member].quota[cell]
    }

    /// What it uses beyond its nominal quota; negative if it has some left.
    pub fn excess(&self, member: usize, cell: usize) -> i64 {
        self.used[member][cell] - self.nominal(member, cell)
    }

    /// Of its unused quota: the part that others may borrow.
    pub fn spare(&self, member: usize, cell: usize) -> i64 {
        (self.nominal(member, cell) - self.used[member][cell].max(self.members[member].kept[cell]))
            .max(0)
    }

    fn room(&self, member: usize, cell: usize, counts_use: bool) -> i64 {
        let (own, used) =
            (&self.members[member], if counts_use { self.used[member][cell] } else { 0 });
        let Some(parent) = own.parent else { return own.quota[cell] - used };
        let room = (own.kept[cell] - used).max(0) + self.room(parent, cell, counts_use);
        own.borrowing_limit[cell].map_or(room, |limit| room.min(own.quota[cell] + limit - used))
    }

    pub fn available(&self, member: usize, cell: usize) -> i64 {
        self.room(member, cell, true)
    }

    /// If nobody used anything.
    pub fn most(&self, member: usize, cell: usize) -> i64 {
        self.room(member, cell, false)
    }

    pub fn fits(&self, queue: usize, usage: &Usage, may_borrow: bool) -> bool {
        usage.iter().all(|&(cell, amount)| {
            amount <= self.available(queue, cell)
                && (may_borrow || self.excess(queue, cell) + amount <= 0)
        })
    }

    /// The largest share of any resource that it borrows, in thousandths of what could be lent, over its weight.
    pub fn share(&self, member: usize) -> f64 {
        let Some(parent) = self.members[member].parent else { return 0.0 };
        let mut by_resource = BTreeMap::<&str, [f64; 2]>::new();
        for (cell, (_, resource)) in self.cells.iter().enumerate() {
            let [borrowed, lendable] = by_resource.entry(resource).or_default();
            *borrowed += self.excess(member, cell).max(0) as f64;
            *lendable += self.most(parent, cell) as f64;
        }
        let borrowing = by_resource.values().filter(|it| it[0] > 0.0 && it[1] > 0.0);
        borrowing.map(|it| it[0] * 1000.0 / it[1] / self.members[member].weight).fold(0.0, f64::max)
    }

    /// The shares that two queues are compared by: those of their ancestors just below where they meet.
    pub fn rival_shares(&self, one: usize, other: usize) -> [f64; 2] {
        let below = |own: usize, other: usize| {
            let apart =
                self.lineage(own).take_while(|&it| self.lineage(other).all(|above| above != it));
            self.share(apart.last().unwrap_or(own))
        };
        [below(one, other), below(other, one)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::kubernetes::{QueueSpec, Quota};

    /// Two queues in one cohort, each with its quotas of two resources, and limits on the first.
    fn cohort(quotas: [[i64; 2]; 2], borrows: Option<i64>, lends: Option<i64>) -> Tree {
        let queue = |own: usize| {
            let quota = |resource: usize| Quota {
                flavor: "f".into(),
                resource: resource.to_string(),
                nominal: quotas[own][resource],
                borrowing_limit: borrows.filter(|_| own == 0),
                lending_limit: lends.filter(|_| own == 1),
            };
            let spec = QueueSpec { parent: "all".into(), weight: 1.0, ..QueueSpec::default() };
            Queue { name: own.to_string(), spec, groups: vec![vec![quota(0), quota(1)]] }
        };
        Tree::new(&Queues { queues: vec![queue(0), queue(1)], ..Queues::default() })
    }

    #[test]
    fn limits_bound_what_a_queue_may_use() {
        for (borrows, lends, most) in
            [(None, None, [21, 21]), (Some(1), None, [10, 21]), (None, Some(1), [10, 21])]
        {
            let tree = cohort([[9, 36], [12, 48]], borrows, lends);
            assert_eq!([0, 1].map(|queue| tree.available(queue, 0)), most);
        }
        assert_eq!(cohort([[9, 36], [12, 48]], None, None).available(0, 1), 84);
    }

    #[test]
    fn the_share_is_of_the_resource_that_is_borrowed_most() {
        for (quotas, used, share) in [
            ([[2, 5], [8, 5]], [1, 2], 0.0),
            ([[2, 5], [8, 5]], [3, 3], 100.0),
            ([[2, 5], [8, 5]], [3, 7], 200.0),
            ([[0, 500], [0, 1000]], [0, 501], 1.0),
        ] {
            let mut tree = cohort(quotas, None, None);
            tree.add(0, &vec![(0, used[0]), (1, used[1])], 1);
            assert_eq!(tree.share(0).ceil(), share);
        }
    }
}
