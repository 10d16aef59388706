//! What Kubernetes knows of its pods, nodes and queues beyond their size.

mod objects;
mod queues;
mod template;

pub use objects::{Batch, ListedNode, ListedPod, Meta, Objects, Times};
pub use queues::{Flavor, Queue, QueueSpec, Queues, Quota, Use};
pub use template::{PodTerm, Selector, Spread, Taint, Template, Toleration};

use super::pool::PoolRun;
use super::{Span, Time};
use std::collections::BTreeMap;
use std::sync::Arc;

pub type Labels = BTreeMap<String, String>;
/// By the resource's name. CPU is in millicores, and all else in its own unit, such as bytes.
pub type Amounts = BTreeMap<String, i64>;

pub const CPU: &str = "cpu";
pub const MEMORY: &str = "memory";
pub const PODS: &str = "pods";
pub const HOSTNAME: &str = "kubernetes.io/hostname";
/// The one field that a node selector may test. It is looked up like a label.
pub const NODE_NAME: &str = "metadata.name";

/// The pods of an input, and the rules that they are scheduled by.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// By row.
    pub pods: Arc<[Pod]>,
    pub templates: Arc<[Arc<Template>]>,
    pub workloads: Vec<QueuedWorkload>,
    pub queues: Queues,
    pub profile: Profile,
    /// By node name, where its label differs from that.
    pub hostnames: Labels,
    /// The last moment that the files mention.
    pub latest: Time,
    /// The nodes are Kubernetes's own, so labels other than the GPU model mean something.
    pub has_labels: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Pod {
    /// A position in `Snapshot::templates`.
    pub template: usize,
    /// The only node that it may use, as a DaemonSet's pods have.
    pub pin: Option<String>,
    /// The node that it really ran on.
    pub home: Option<String>,
    /// A position in `Snapshot::workloads`, and which of its pod sets.
    pub workload: Option<(usize, usize)>,
    /// Its end is not known.
    pub is_open: bool,
}

/// The pods that Kueue admits together.
#[derive(Clone, Debug, Default)]
pub struct QueuedWorkload {
    /// Its ClusterQueue, or else the LocalQueue that it names.
    pub queue: String,
    pub priority: i64,
    /// Each set's template and count, and what one of its pods asks for.
    pub sets: Vec<(usize, i64, Amounts)>,
    pub is_active: bool,
}

/// What a scheduler profile says beyond the settings of the policy `kube`.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// By the score plugin's name, where they are not the default. A disabled one has 0.
    pub weights: BTreeMap<String, i64>,
    /// The weights in the fit score of resources other than CPU, memory and GPUs.
    pub fit_resources: Vec<(String, i64)>,
    /// Empty for CPU and memory.
    pub balanced_resources: Vec<String>,
    /// 0 follows the size of the cluster.
    pub percent_scored: usize,
}

/// What the nodes of one group have in common.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodePool {
    pub labels: Labels,
    pub taints: Vec<Taint>,
    pub allocatable: Amounts,
    /// What each unit of a GPU resource is: its name, its device, and its thousandths of that.
    pub gpu_units: Vec<(String, u8, u16)>,
    pub cordoned_from: Option<Time>,
    /// Of one node for an hour.
    pub price: f64,
    pub scaling: Option<Scaling>,
}

impl NodePool {
    /// To follow the hardware.
    pub fn describe(&self) -> String {
        let mut text = String::new();
        if let Some(zone) = self.labels.get("topology.kubernetes.io/zone") {
            text += &format!("; in {zone}");
        }
        if !self.taints.is_empty() {
            let keys: Vec<&str> = self.taints.iter().map(|taint| taint.key.as_str()).collect();
            text += &format!("; tainted {}", keys.join(", "));
        }
        text + if self.cordoned_from.is_some() { "; cordoned" } else { "" }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaling {
    pub min: usize,
    pub max: usize,
    /// How many there are at first.
    pub initial: usize,
    pub startup: Time,
    pub idle: Time,
}

/// What a run holds besides its attempts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KubernetesRun {
    /// The nodes' lives, if any group scales.
    pub nodes: PoolRun,
    pub admissions: Vec<Admission>,
    /// Whether quotas applied.
    pub has_queues: bool,
}

/// One stretch in which a workload held quota.
#[derive(Clone, Debug, PartialEq)]
pub struct Admission {
    pub workload: usize,
    pub span: Span,
    pub uses: Vec<Use>,
}
