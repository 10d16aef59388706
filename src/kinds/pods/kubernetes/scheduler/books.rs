//! Which pods are on which node, and what they hold there.

use super::fleet::{Fleet, Needs, PODS_AT};
use super::topology::{Census, NO_DOMAIN};
use crate::model::{JobId, NodeIx, Time};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

#[derive(Clone)]
pub struct Books {
    pub fleet: Rc<Fleet>,
    pub nodes: Vec<NodeBook>,
    /// By crowd, and then by node: how many of its pods are there. Only sums are taken of it.
    crowds: Vec<FxHashMap<NodeIx, i32>>,
}

#[derive(Clone, Default)]
pub struct NodeBook {
    pub is_up: bool,
    /// CPU, memory and pods; and the other resources, by position.
    used: [i64; PODS_AT + 1],
    others: SmallVec<[(usize, i64); 1]>,
    /// As `Template::scored`.
    pub scored: [i64; 2],
    pub tenants: Vec<Tenant>,
}

#[derive(Clone)]
pub struct Tenant {
    pub job: JobId,
    pub needs: Rc<Needs>,
    pub since: Time,
    /// `None` for a pod that is only nominated for the node, and keeps room there.
    pub attempt: Option<usize>,
    pub is_pinned: bool,
    /// Positions in `NodePool::gpu_units`.
    pub units: SmallVec<[u16; 8]>,
}

/// A pod that looks for a node.
#[derive(Clone)]
pub struct Seeker {
    pub job: JobId,
    pub needs: Rc<Needs>,
    /// The only node that it may use, which may be none of the cluster's.
    pub pin: Option<NodeIx>,
    pub now: Time,
}

impl Seeker {
    pub fn as_tenant(&self) -> Tenant {
        let (needs, is_pinned) = (self.needs.clone(), self.pin.is_some());
        Tenant {
            job: self.job,
            needs,
            since: self.now,
            attempt: None,
            is_pinned,
            units: SmallVec::new(),
        }
    }
}

impl NodeBook {
    pub fn used(&self, resource: usize) -> i64 {
        let other = || self.others.iter().find(|it| it.0 == resource).map_or(0, |it| it.1);
        self.used.get(resource).copied().unwrap_or_else(other)
    }
}

impl Books {
    pub fn new(fleet: Rc<Fleet>) -> Books {
        Books {
            nodes: vec![NodeBook { is_up: true, ..NodeBook::default() }; fleet.names.len()],
            crowds: vec![FxHashMap::default(); fleet.topology.crowds],
            fleet,
        }
    }

    fn count(&mut self, node: NodeIx, needs: &Needs, sign: i64) {
        let book = &mut self.nodes[node];
        for &(resource, amount) in &needs.requests {
            let other = book.others.iter_mut().find(|it| it.0 == resource).map(|it| &mut it.1);
            match book.used.get_mut(resource).or(other) {
                Some(used) => *used = used.wrapping_add(sign * amount),
                None => book.others.push((resource, amount)),
            }
        }
        for (sum, amount) in book.scored.iter_mut().zip(needs.template.scored) {
            *sum = sum.wrapping_add(sign * amount);
        }
        for &crowd in &needs.ties.joins {
            let count = self.crowds[crowd].entry(node).or_default();
            *count += sign as i32;
            if *count == 0 {
                self.crowds[crowd].remove(&node);
            }
        }
    }

    pub fn add(&mut self, node: NodeIx, tenant: Tenant) {
        self.count(node, &tenant.needs, 1);
        self.nodes[node].tenants.push(tenant);
    }

    pub fn remove(&mut self, node: NodeIx, job: JobId) -> Option<Tenant> {
        let tenants = &mut self.nodes[node].tenants;
        let tenant = tenants.swap_remove(tenants.iter().position(|tenant| tenant.job == job)?);
        self.count(node, &tenant.needs, -1);
        Some(tenant)
    }

    pub fn free(&self, node: NodeIx, resource: usize) -> i64 {
        self.fleet.offered[self.fleet.group_of[node]][resource]
            .saturating_sub(self.nodes[node].used(resource))
    }

    /// The resources that the node lacks for the pod, and how much of each.
    pub fn shortfalls<'a>(
        &'a self,
        node: NodeIx,
        needs: &'a Needs,
    ) -> impl Iterator<Item = (usize, i64)> + 'a {
        let short = move |&(resource, amount): &(usize, i64)| {
            (resource, amount.saturating_sub(self.free(node, resource)))
        };
        needs.requests.iter().map(short).filter(|short| short.1 > 0)
    }

    /// By domain: the crowd's pods on the nodes that `counts` accepts.
    pub fn take(
        &self,
        Census { crowd, layer }: Census,
        counts: impl Fn(NodeIx) -> bool,
    ) -> Vec<i32> {
        let layer = &self.fleet.topology.layers[layer];
        let mut sums = vec![0; layer.domains];
        for (&node, count) in &self.crowds[crowd] {
            if layer.domain_of[node] != NO_DOMAIN && counts(node) {
                sums[layer.domain_of[node] as usize] += count;
            }
        }
        sums
    }

    pub fn is_empty(&self, crowd: usize) -> bool {
        self.crowds[crowd].is_empty()
    }

    pub fn domain(&self, census: Census, node: NodeIx) -> Option<usize> {
        let domain = self.fleet.topology.layers[census.layer].domain_of[node];
        (domain != NO_DOMAIN).then_some(domain as usize)
    }

    /// The first units of each GPU resource that no pod on the node has.
    pub fn free_units(&self, node: NodeIx, needs: &Needs) -> SmallVec<[u16; 8]> {
        let (all, mut chosen) = (&self.fleet.pool(node).gpu_units, SmallVec::new());
        let is_taken =
            |unit: u16| self.nodes[node].tenants.iter().any(|it| it.units.contains(&unit));
        for (name, &count) in &needs.template.requests {
            let free = (0..all.len() as u16)
                .filter(|&unit| all[usize::from(unit)].0 == *name && !is_taken(unit));
            chosen.extend(free.take(usize::try_from(count).unwrap_or(usize::MAX)));
        }
        chosen
    }
}
