//! The objects of one file, before they are put together with the others'. Times are Unix times.

use super::{Amounts, Labels, Taint, Template};
use crate::model::Time;
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct Objects {
    pub nodes: Vec<ListedNode>,
    pub pods: Vec<ListedPod>,
    pub batches: Vec<Batch>,
    /// The small objects that set the rules: priority classes, Kueue's, and the two configurations.
    pub rules: Vec<Value>,
    pub latest: Option<Time>,
    /// By a noun and the words that follow it: how many ask for something that is not modelled.
    pub unmodelled: BTreeMap<(&'static str, String), u64>,
}

impl Objects {
    pub fn count_unmodelled(&mut self, count: u64, noun: &'static str, what: impl Into<String>) {
        *self.unmodelled.entry((noun, what.into())).or_default() += count;
    }
}

#[derive(Clone, Default)]
pub struct Meta {
    pub name: String,
    pub namespace: String,
    pub labels: Labels,
    /// The kind and the name of its controller.
    pub owner: Option<(String, String)>,
}

#[derive(Clone, Copy, Default)]
pub struct Times {
    pub created: Option<Time>,
    pub start: Option<Time>,
    pub end: Option<Time>,
    /// The longest that it may run.
    pub deadline: Option<Time>,
    pub failed: bool,
}

#[derive(Clone, Default)]
pub struct ListedNode {
    pub name: String,
    pub labels: Labels,
    pub taints: Vec<Taint>,
    pub allocatable: Amounts,
    pub is_cordoned: bool,
    pub cordoned_at: Option<Time>,
    /// Of its kubelet: 34 for v1.34.3.
    pub minor_version: Option<u32>,
}

#[derive(Clone, Default)]
pub struct ListedPod {
    pub meta: Meta,
    pub times: Times,
    pub template: Template,
    pub node: Option<String>,
    pub pin: Option<String>,
}

/// A Job, or Kueue's Workload.
#[derive(Clone, Default)]
pub struct Batch {
    pub meta: Meta,
    pub times: Times,
    pub is_workload: bool,
    /// Each with its count of pods.
    pub sets: Vec<(Template, i64)>,
    /// Its LocalQueue; empty for none.
    pub queue: String,
    pub priority: Option<i64>,
    pub is_inactive: bool,
    /// Its ClusterQueue, and for each set the flavor of each resource.
    pub admission: Option<(String, Vec<Labels>)>,
}
