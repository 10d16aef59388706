//! The nodes as the scheduler sees them, and each template resolved against them.

use super::super::formats::PORT;
use super::topology::{Ties, Topology};
use crate::model::kubernetes::{
    CPU, HOSTNAME, MEMORY, NODE_NAME, NodePool, PODS, Snapshot, Taint, Template,
};
use crate::model::{Cluster, NodeIx};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The positions of the first three of `Fleet::resources`.
pub const CPU_AT: usize = 0;
pub const MEMORY_AT: usize = 1;
pub const PODS_AT: usize = 2;

pub struct Fleet {
    pub snapshot: Arc<Snapshot>,
    /// All that some pod asks for, or that the scores count.
    pub resources: IndexSet<String>,
    /// These two are by group.
    pub pools: Vec<NodePool>,
    pub offered: Vec<Vec<i64>>,
    /// These two are by node.
    pub group_of: Vec<usize>,
    pub names: Vec<String>,
    index: FxHashMap<String, NodeIx>,
    pub topology: Topology,
}

/// What the pods of one template, with the flavors that they were given, ask of a node.
pub struct Needs {
    pub template: Arc<Template>,
    pub priority: i64,
    /// By position in `Fleet::resources`, with 1 of `pods`.
    pub requests: Vec<(usize, i64)>,
    /// By group.
    pub verdicts: Vec<Verdict>,
    /// It tests nodes' names, so the verdicts on its selector and preferences do not hold.
    pub tests_names: bool,
    pub tolerates_cordon: bool,
    pub ties: Ties,
}

#[derive(Clone, Copy)]
pub struct Verdict {
    /// The first of the pool's taints that keeps it out.
    pub taint: Option<usize>,
    pub is_selected: bool,
    pub soft_taints: i64,
    pub preference: i64,
}

impl Fleet {
    pub fn new(snapshot: &Arc<Snapshot>, cluster: &Cluster) -> Fleet {
        let asked = snapshot.templates.iter().flat_map(|template| template.requests.keys());
        let profile = &snapshot.profile;
        let scored =
            profile.fit_resources.iter().map(|it| &it.0).chain(&profile.balanced_resources);
        let resources: IndexSet<String> = [CPU, MEMORY, PODS]
            .map(String::from)
            .into_iter()
            .chain(asked.chain(scored).cloned())
            .collect();
        let pools: Vec<NodePool> = cluster.groups.iter().map(|it| it.node_pool().clone()).collect();
        let offer = |pool: &NodePool| {
            let amount = |name: &String| pool.allocatable.get(name).copied();
            resources
                .iter()
                .map(|name| amount(name).unwrap_or(name.starts_with(PORT).into()))
                .collect()
        };
        let names: Vec<String> = cluster.nodes.iter().map(|node| node.name.clone()).collect();
        let mut fleet = Fleet {
            snapshot: snapshot.clone(),
            offered: pools.iter().map(offer).collect(),
            resources,
            pools,
            group_of: cluster.nodes.iter().map(|node| node.group).collect(),
            index: names.iter().cloned().zip(0..).collect(),
            names,
            topology: Topology::default(),
        };
        fleet.topology = Topology::new(&fleet);
        fleet
    }

    pub fn find(&self, name: &str) -> Option<NodeIx> {
        self.index.get(name).copied()
    }

    pub fn pool(&self, node: NodeIx) -> &NodePool {
        &self.pools[self.group_of[node]]
    }

    pub fn label(&self, node: NodeIx, key: &str) -> Option<&str> {
        let name = &self.names[node];
        match key {
            NODE_NAME => Some(name),
            HOSTNAME => Some(self.snapshot.hostnames.get(name).unwrap_or(name)),
            key => self.pool(node).labels.get(key).map(String::as_str),
        }
    }

    /// `template` is the one at `position`, or that with a flavor's labels and tolerations.
    pub fn needs(&self, position: usize, template: Arc<Template>) -> Needs {
        let verdict = |pool: &NodePool| {
            let label = |key: &str| Some(pool.labels.get(key).map(String::as_str));
            let keeps_out = |taint: &Taint| !template.tolerates(taint);
            Verdict {
                taint: pool.taints.iter().position(|taint| taint.is_hard() && keeps_out(taint)),
                is_selected: template.selects(&label),
                soft_taints: pool.taints.iter().filter(|it| !it.is_hard() && keeps_out(it)).count()
                    as i64,
                preference: preference(&template, &label),
            }
        };
        let known =
            |(name, &amount): (&String, &i64)| Some((self.resources.get_index_of(name)?, amount));
        let cordon = Taint {
            key: "node.kubernetes.io/unschedulable".into(),
            value: String::new(),
            effect: "NoSchedule".into(),
        };
        let tests_names = template.selected_keys().any(|key| key == HOSTNAME || key == NODE_NAME);
        Needs {
            priority: template.priority.unwrap_or(0),
            requests: [(PODS_AT, 1)]
                .into_iter()
                .chain(template.requests.iter().filter_map(known))
                .collect(),
            verdicts: self.pools.iter().map(verdict).collect(),
            tests_names,
            tolerates_cordon: template.tolerates(&cordon),
            ties: self.topology.ties[position].clone(),
            template,
        }
    }

    pub fn is_selected(&self, needs: &Needs, node: NodeIx) -> bool {
        match needs.tests_names {
            true => needs.template.selects(&|key| Some(self.label(node, key))),
            false => needs.verdicts[self.group_of[node]].is_selected,
        }
    }

    pub fn preference(&self, needs: &Needs, node: NodeIx) -> i64 {
        match needs.tests_names {
            true => preference(&needs.template, &|key| Some(self.label(node, key))),
            false => needs.verdicts[self.group_of[node]].preference,
        }
    }
}

fn preference<'a>(template: &Template, label: &impl Fn(&str) -> Option<Option<&'a str>>) -> i64 {
    template.preferred.iter().filter(|term| term.1.admits(label)).map(|term| term.0).sum()
}

impl Needs {
    pub fn request(&self, resource: usize) -> i64 {
        self.requests.iter().find(|request| request.0 == resource).map_or(0, |request| request.1)
    }
}
