//! Which pods of lower priority make room for one that fits nowhere.

use super::books::{Books, Seeker, Tenant};
use crate::model::NodeIx;
use std::cmp::Reverse;

/// The search ends once so many nodes have proved possible, or a tenth of all if that is more.
const CANDIDATES: usize = 100;

impl Books {
    /// The most important first. The books are as before when it returns.
    pub fn victims_on(&mut self, seeker: &Seeker, node: NodeIx) -> Option<Vec<Tenant>> {
        let book = &self.nodes[node];
        if seeker.needs.template.never_preempts
            || !book.is_up
            || self.lasting_obstacle(seeker, node).is_some()
        {
            return None;
        }
        let is_lower = |tenant: &&Tenant| tenant.needs.priority < seeker.needs.priority;
        let mut lower: Vec<Tenant> = book.tenants.iter().filter(is_lower).cloned().collect();
        lower.first()?;
        lower.sort_by_key(|tenant| (Reverse(tenant.needs.priority), tenant.since, tenant.job));
        lower.iter().for_each(|tenant| _ = self.remove(node, tenant.job));
        let is_possible = self.fits(seeker, node);
        lower.retain(|tenant| {
            self.add(node, tenant.clone());
            is_possible && !self.fits(seeker, node) && self.remove(node, tenant.job).is_some()
        });
        lower.iter().for_each(|victim| self.add(node, victim.clone()));
        (!lower.is_empty()).then_some(lower)
    }

    /// The node whose victims matter least, looking from `first` on.
    pub fn cheapest_victims(
        &mut self,
        seeker: &Seeker,
        first: NodeIx,
    ) -> Option<(NodeIx, Vec<Tenant>)> {
        let count = self.nodes.len();
        let possible = (first..count)
            .chain(0..first)
            .filter_map(|node| Some((node, self.victims_on(seeker, node)?)));
        possible.take(CANDIDATES.max(count / 10)).min_by_key(|(_, victims)| {
            // Priorities are made positive, so that a further victim never lowers the sum.
            let sum: i64 = victims.iter().map(|victim| victim.needs.priority + (1 << 31)).sum();
            (victims[0].needs.priority, sum, victims.len(), Reverse(victims[0].since))
        })
    }
}
