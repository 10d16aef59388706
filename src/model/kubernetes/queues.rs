//! Kueue's flavors, ClusterQueues and cohorts.

use super::{Labels, Taint, Toleration};
use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Debug, Default)]
pub struct Queues {
    /// The objects that the rest was read from, to be printed and edited.
    pub objects: Vec<Value>,
    pub flavors: Vec<Flavor>,
    pub queues: Vec<Queue>,
    pub cohorts: Vec<Queue>,
    /// Of fair sharing, if Kueue's configuration lists any.
    pub strategies: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Flavor {
    #[serde(skip)]
    pub name: String,
    pub node_labels: Labels,
    pub node_taints: Vec<Taint>,
    pub tolerations: Vec<Toleration>,
}

/// A ClusterQueue or a cohort.
#[derive(Clone, Debug, Default)]
pub struct Queue {
    pub name: String,
    pub spec: QueueSpec,
    /// For each resource group, its flavors' quotas in the order that they are tried.
    pub groups: Vec<Vec<Quota>>,
}

#[derive(Clone, Debug, Default)]
pub struct QueueSpec {
    /// The cohort that it is in; empty for none.
    pub parent: String,
    pub is_strict: bool,
    pub is_stopped: bool,
    pub weight: f64,
    pub stops_at_borrowing: bool,
    pub stops_at_preemption: bool,
    pub prefers_preemption: bool,
    /// Kueue's words, such as `LowerPriority`; empty for never.
    pub preempts_within: String,
    pub reclaims: String,
    /// Up to which priority it evicts others in order to borrow, if it does.
    pub borrows_by_eviction: Option<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Quota {
    pub flavor: String,
    pub resource: String,
    pub nominal: i64,
    pub borrowing_limit: Option<i64>,
    pub lending_limit: Option<i64>,
}

/// So much of one resource of one flavor.
#[derive(Clone, Debug, PartialEq)]
pub struct Use {
    pub flavor: String,
    pub resource: String,
    pub amount: i64,
}

impl Queue {
    pub fn quotas(&self) -> impl Iterator<Item = &Quota> + Clone {
        self.groups.iter().flatten()
    }

    /// Over all its flavors.
    pub fn nominal(&self, resource: &str) -> i64 {
        let own = self.quotas().filter(|quota| quota.resource == resource);
        own.fold(0, |sum, quota| sum.saturating_add(quota.nominal))
    }
}
