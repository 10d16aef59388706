//! Free resources by node, with a short history of changes so that policies can cache scores.

use crate::model::{Allocation, Cluster, NodeIx, NodeState};

#[derive(Clone)]
pub struct Ledger {
    nodes: Vec<NodeState>,
    /// By node: outages in force, since they may overlap.
    outages: Vec<u32>,
    /// How many changes there have been.
    version: u64,
    /// A ring of the nodes changed last; its length is a power of two.
    recent: Vec<NodeIx>,
    /// By node: the version just after its latest change.
    changed_at: Vec<u64>,
}

impl Ledger {
    pub fn new(cluster: &Cluster) -> Ledger {
        let count = cluster.nodes.len();
        Ledger {
            nodes: NodeState::all_empty(cluster),
            outages: vec![0; count],
            version: 1,
            recent: vec![0; count.next_power_of_two()],
            changed_at: vec![1; count],
        }
    }

    pub fn nodes(&self) -> &[NodeState] {
        &self.nodes
    }

    pub fn version(&self) -> u64 {
        self.version
    }

    /// Visits, once each, the nodes changed since `version`; every node for version 0.
    pub fn for_each_changed(&self, version: u64, mut visit: impl FnMut(NodeIx)) {
        if version == 0 || self.version - version > self.recent.len() as u64 {
            return (0..self.nodes.len()).filter(|&n| self.changed_at[n] > version).for_each(visit);
        }
        for change in version + 1..=self.version {
            let node = self.recent[self.slot(change)];
            if self.changed_at[node] == change {
                visit(node);
            }
        }
    }

    /// The same, but perhaps more than once. That is quicker where a visit costs little.
    pub fn for_each_change(&self, version: u64, mut visit: impl FnMut(NodeIx)) {
        if version == 0 || self.version - version > self.recent.len() as u64 {
            return self.for_each_changed(version, visit);
        }
        (version..self.version).for_each(|before| visit(self.recent[self.slot(before + 1)]));
    }

    pub(super) fn take(&mut self, part: &Allocation) -> bool {
        part.node() < self.nodes.len() && self.change(part.node()).take(part)
    }

    pub(super) fn give_back(&mut self, part: &Allocation) {
        self.change(part.node()).give_back(part);
    }

    pub(super) fn set_up(&mut self, node: NodeIx, up: bool) {
        self.outages[node] = if up { self.outages[node] - 1 } else { self.outages[node] + 1 };
        self.change(node).up = self.outages[node] == 0;
    }

    fn slot(&self, version: u64) -> usize {
        version as usize & (self.recent.len() - 1)
    }

    fn change(&mut self, node: NodeIx) -> &mut NodeState {
        self.version += 1;
        let slot = self.slot(self.version);
        self.recent[slot] = node;
        self.changed_at[node] = self.version;
        &mut self.nodes[node]
    }
}
