//! The machines. Nodes of one kind share a `NodeGroup`, which is what users edit.

use super::{Allocation, ClusterData, Error, Machine, Result, Span, Time, units};
use serde::{Deserialize, Serialize};

/// A position in `Cluster::nodes`.
pub type NodeIx = usize;

/// Allocations name their devices in a 64-bit mask.
pub const MAX_GPUS_PER_NODE: u16 = 64;
pub const MAX_NODES: usize = 1_000_000;

/// The hardware of a kind of node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeGroup {
    pub name: String,
    pub cpu_milli: i64,
    pub memory_mib: i64,
    pub gpus: u16,
    /// Several are joined by `|`.
    pub model: String,
    /// How many GPUs of each of those, in the order of the devices, if the input says.
    pub model_counts: Vec<u16>,
    /// Each GPU's memory in GB when it is cut into MIG instances: 40 or 80.
    pub mig_gb: Option<u8>,
    /// Load that is always there: it counts as allocated, and no job can have it.
    pub baseline_cpu_milli: i64,
    pub baseline_memory_mib: i64,
    pub partitions: Vec<String>,
    pub features: Vec<String>,
    /// Slurm uses the nodes of lowest weight first.
    pub weight: u32,
    /// Jobs run this many times as fast on it as in their log, if that is not 1.
    pub speed: Option<f64>,
    pub machine: Machine,
}

impl NodeGroup {
    /// One node's millicores, MiB and thousandths of a GPU.
    pub fn amounts(&self) -> [i64; 3] {
        [self.cpu_milli, self.memory_mib, i64::from(self.gpus) * 1000]
    }

    /// A group named after its hardware, such as `2xT4-104c-512g`.
    pub fn new(cpu_milli: i64, memory_mib: i64, gpus: u16, model: &str) -> NodeGroup {
        let label: String = model.chars().filter(|c| c.is_alphanumeric() || *c == '-').collect();
        let kind = match gpus {
            0 => "cpu".to_owned(),
            _ if label.is_empty() => format!("{gpus}xGPU"),
            _ => format!("{gpus}x{label}"),
        };
        let name = format!("{kind}-{}c-{}g", cpu_milli / 1000, memory_mib / 1024);
        let model = model.to_owned();
        NodeGroup { name, cpu_milli, memory_mib, gpus, model, weight: 1, ..NodeGroup::default() }
    }

    pub fn has_one_of(&self, models: &[String]) -> bool {
        self.model.split('|').any(|own| models.iter().any(|model| model.eq_ignore_ascii_case(own)))
    }

    /// A bit for each GPU of one of these models. Without counts, any GPU may be of any of its models.
    pub fn devices_of(&self, models: &[impl AsRef<str>]) -> u64 {
        let counts = self.model_counts.iter().copied().map(Some).chain(std::iter::repeat(None));
        let (mut devices, mut first) = (0, 0);
        for (own, count) in self.model.split('|').zip(counts) {
            if models.iter().any(|model| model.as_ref().eq_ignore_ascii_case(own)) {
                let ones = u64::MAX.checked_shr(64u32.saturating_sub(count.unwrap_or(64).into()));
                devices |= ones.and_then(|ones| ones.checked_shl(first)).unwrap_or(0);
            }
            first += u32::from(count.unwrap_or(0));
        }
        devices
    }

    /// With a share of its CPU and memory always taken.
    pub fn with_baseline(self, share: f64) -> NodeGroup {
        let part = |amount: i64| (amount as f64 * share).round() as i64;
        NodeGroup {
            baseline_cpu_milli: part(self.cpu_milli),
            baseline_memory_mib: part(self.memory_mib),
            ..self
        }
    }

    /// For people: "96 CPUs, 384 GiB, 8 × A100".
    pub fn describe(&self) -> String {
        match &self.machine {
            Machine::Vm(vm) => vm.describe(),
            Machine::Pilot(site) => site.describe(),
            Machine::Server => self.describe_server(),
            Machine::Kubernetes(pool) => self.describe_server() + &pool.describe(),
        }
    }

    fn describe_server(&self) -> String {
        let mut text = units::counted(self.cpu_milli as f64 / 1000.0, "CPU");
        if self.memory_mib > 0 {
            text += &format!(", {}", units::mebibytes(self.memory_mib as f64));
        }
        if self.gpus > 0 {
            let model = if self.model.is_empty() { "GPU" } else { &self.model };
            let mig = if self.mig_gb.is_some() { " with MIG" } else { "" };
            text += &format!(", {} × {model}{mig}", self.gpus);
        }
        if let Some(speed) = self.speed {
            text += &format!(", at {} times the speed", units::number(speed));
        }
        if self.partitions.is_empty() {
            text
        } else {
            format!("{text}; in {}", self.partitions.join(", "))
        }
    }

    fn same_but_for_name(&self, other: &NodeGroup) -> bool {
        self.cpu_milli == other.cpu_milli
            && self.memory_mib == other.memory_mib
            && self.features == other.features
            && *self == NodeGroup { name: self.name.clone(), ..other.clone() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: String,
    /// A position in `Cluster::groups`.
    pub group: usize,
}

/// A stretch of time in which a node is away. Its jobs are evicted and queue again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outage {
    pub node: NodeIx,
    pub span: Span,
}

/// Whether the input states the machines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Provenance {
    #[default]
    Stated,
    /// Worked out from the jobs, for want of a description.
    Assumed,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cluster {
    pub groups: Vec<NodeGroup>,
    pub nodes: Vec<Node>,
    pub outages: Vec<Outage>,
    /// One node stands for a pool of interchangeable processors, as in SWF.
    pub count_only: bool,
    /// How many real nodes a pool stands for, if known.
    pub pool_nodes: Option<i64>,
    pub provenance: Provenance,
    pub data: ClusterData,
    /// The names of the nodes that were taken away. What is known of those must not pass to a new one.
    pub retired: Vec<String>,
}

impl Cluster {
    pub fn pool(processors: i64) -> Cluster {
        let group =
            NodeGroup { name: "pool".into(), ..NodeGroup::new(processors * 1000, 0, 0, "") };
        let nodes = vec![Node { name: "pool".into(), group: 0 }];
        Cluster { groups: vec![group], nodes, count_only: true, ..Cluster::default() }
    }

    /// Adds a node, to an existing group if one has the same hardware.
    pub fn add_node(&mut self, name: String, hardware: NodeGroup) -> Result<NodeIx> {
        if hardware.gpus > MAX_GPUS_PER_NODE {
            let cause = format!("node {name} has more than {MAX_GPUS_PER_NODE} GPUs, the limit");
            return Err(Error::input(cause));
        }
        if self.nodes.len() >= MAX_NODES {
            return Err(Error::input("a cluster may have a million nodes at most"));
        }
        let known = self.groups.iter().position(|group| group.same_but_for_name(&hardware));
        let group = known.unwrap_or_else(|| self.add_group(hardware));
        self.nodes.push(Node { name, group });
        Ok(self.nodes.len() - 1)
    }

    /// Adds a group without nodes, numbering its name if that is taken.
    pub fn add_group(&mut self, mut group: NodeGroup) -> usize {
        let (base, mut copy) = (group.name.clone(), 1);
        while self.groups.iter().any(|other| other.name == group.name) {
            copy += 1;
            group.name = format!("{base}-{copy}");
        }
        self.groups.push(group);
        self.groups.len() - 1
    }

    /// Gives a group `count` nodes, adding them at the end or removing its last ones.
    pub fn resize_group(&mut self, group: usize, count: usize) {
        let mut seen = 0;
        let is_spare = |node: &mut Node| {
            seen += usize::from(node.group == group);
            node.group == group && seen > count
        };
        self.retired.extend(self.nodes.extract_if(.., is_spare).map(|node| node.name));
        if seen < count {
            let names: Vec<String> = self.further_names(group, seen).take(count - seen).collect();
            self.nodes.extend(names.into_iter().map(|name| Node { name, group }));
        }
    }

    /// A cluster of so many nodes of each group.
    pub fn of_groups(groups: impl IntoIterator<Item = (usize, NodeGroup)>) -> Cluster {
        let mut cluster = Cluster::default();
        for (count, group) in groups {
            let group = cluster.add_group(group);
            cluster.resize_group(group, count);
        }
        cluster
    }

    pub fn hardware(&self, node: NodeIx) -> &NodeGroup {
        &self.groups[self.nodes[node].group]
    }

    /// How long work of this length takes on these nodes: the slowest of them sets the pace.
    pub fn time_on(&self, parts: &[Allocation], length: Time) -> Time {
        let speeds = parts.iter().filter_map(|part| self.nodes.get(part.node()));
        let speeds = speeds.map(|node| self.groups[node.group].speed.unwrap_or(1.0));
        match speeds.reduce(f64::min) {
            Some(speed) if speed != 1.0 => length.scaled(1.0 / speed),
            _ => length,
        }
    }

    pub fn has_speeds(&self) -> bool {
        self.groups.iter().any(|group| group.speed.is_some())
    }

    pub fn group_sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.groups.len()];
        self.nodes.iter().for_each(|node| sizes[node.group] += 1);
        sizes
    }

    /// A quantity summed over all nodes.
    pub fn total(&self, amount: impl Fn(&NodeGroup) -> i64) -> i64 {
        self.nodes.iter().map(|node| amount(&self.groups[node.group])).sum()
    }

    /// Millicores, MiB and thousandths of a GPU over all nodes.
    pub fn capacity(&self) -> [i64; 3] {
        [
            self.total(|group| group.cpu_milli),
            self.total(|group| group.memory_mib),
            self.gpus() * 1000,
        ]
    }

    /// The part of `capacity` that is always taken.
    pub fn baseline(&self) -> [i64; 3] {
        [
            self.total(|group| group.baseline_cpu_milli),
            self.total(|group| group.baseline_memory_mib),
            0,
        ]
    }

    pub fn gpus(&self) -> i64 {
        self.total(|group| group.gpus.into())
    }
}
