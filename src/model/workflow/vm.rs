//! A virtual machine: it runs one task at a time, on its CPU or its GPU.

use crate::model::units::number;
use crate::model::{Cluster, Machine, NodeGroup, Provenance};

/// Planners weigh every task on every VM.
pub const MAX_VMS: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vm {
    /// Factors on a task's times; 0 for the GPU means that there is none.
    pub cpu_slowdown: f64,
    pub gpu_slowdown: f64,
    /// For each second, or slot, that it is busy.
    pub price: f64,
    pub storage: Option<f64>,
    /// The bandwidth to each node group, as the input states it.
    pub links: Vec<f64>,
    /// Replaces that of all its links.
    pub bandwidth: Option<f64>,
    /// Its column in a table of task times.
    pub column: Option<usize>,
}

impl Vm {
    pub fn of_speed(speed: f64, bandwidth: f64) -> Vm {
        Vm { cpu_slowdown: 1.0 / speed, links: vec![bandwidth], ..Vm::default() }
    }

    /// For workflows that bring no machines: speeds 1, 1.5, 2 and 3, joined at 100 Mbit/s.
    pub fn reference_platform() -> Cluster {
        let vms = [1.0, 1.5, 2.0, 3.0].map(|speed| Vm::of_speed(speed, 12.5));
        Cluster { provenance: Provenance::Assumed, ..Vm::cluster(vms) }
    }

    /// Each is a group of its own, so that it can be edited and copied.
    pub fn cluster(vms: impl IntoIterator<Item = Vm>) -> Cluster {
        let groups =
            vms.into_iter().enumerate().map(|(n, vm)| (1, vm.into_group(format!("vm{n}"))));
        let mut cluster = Cluster::of_groups(groups);
        cluster.nodes.iter_mut().for_each(|node| node.name = format!("VM {}", node.group));
        cluster
    }

    pub fn into_group(self, name: String) -> NodeGroup {
        let gpus = u16::from(self.gpu_slowdown > 0.0);
        NodeGroup { name, machine: Machine::Vm(self), ..NodeGroup::new(1000, 0, gpus, "") }
    }

    pub fn best_link(&self) -> f64 {
        self.links.iter().copied().fold(0.0, f64::max)
    }

    /// A link that the input does not state, such as that to its own copy, is as good as its best.
    pub fn bandwidth_to(&self, other: &Vm, group: usize) -> f64 {
        let stated = self.links.get(group).copied().filter(|&bandwidth| bandwidth > 0.0);
        let edited = [self.bandwidth, other.bandwidth].into_iter().flatten().reduce(f64::min);
        edited.or(stated).unwrap_or_else(|| self.best_link())
    }

    pub fn describe(&self) -> String {
        let mut text = format!("speed {}", number(1.0 / self.cpu_slowdown));
        if self.gpu_slowdown > 0.0 {
            text += &format!(", GPU speed {}", number(1.0 / self.gpu_slowdown));
        }
        if self.price > 0.0 { format!("{text}, price {}", number(self.price)) } else { text }
    }
}
