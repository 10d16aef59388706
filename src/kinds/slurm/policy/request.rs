//! What a job asks of one partition, worked out once for each shape.

use super::amounts::Amounts;
use crate::model::slurm::{Restriction, Spread};
use crate::model::{Allocation, Cluster, Demand, NodeIx, NodeState, Shape, ShapeId};
use crate::parts::nodes::NodeSet;
use std::sync::Arc;

/// The least that a node must have free to take any part of a job. Many requests share one.
pub struct Need {
    demand: Demand,
    /// By node group: its millicores and MiB, or `i64::MAX` where not even an empty node would do.
    amounts: Vec<[i64; 2]>,
    /// By node group: the devices of the models asked for, where some node has several models.
    devices: Option<Vec<u64>>,
}

impl Need {
    /// The key that needs are shared by.
    pub fn least_of(shape: &Shape) -> Shape {
        let exclusive = shape
            .is_exclusive()
            .then(|| Box::new(Restriction { exclusive: true, ..Restriction::default() }));
        let mut least = Shape { nodes: 1, restriction: exclusive, ..shape.clone() };
        if let Some((only, spread)) = shape.restriction.as_deref().zip(shape.spread()) {
            least.cpu_milli = only.task_cpu_milli.unwrap_or(1000);
            if only.memory_follows_cpus {
                least.memory_mib = spread.memory_for(least.cpu_milli);
            }
            if spread.gpus > 0 {
                least.gpus = 1;
            }
        }
        least
    }

    pub fn new(least: &Shape, cluster: &Cluster) -> Need {
        let is_choosy = least.gpus > 0
            && !least.models.is_empty()
            && cluster.groups.iter().any(|group| group.model_counts.len() > 1);
        let devices =
            || cluster.groups.iter().map(|group| group.devices_of(&least.models)).collect();
        let demand = Demand::new(least, cluster, false);
        let amounts = (0..cluster.groups.len()).map(|group| NodeState::empty(cluster, group));
        let amounts = amounts.map(|empty| match empty.fits(&demand) {
            true => [demand.cpu_milli_on(&empty), demand.memory_mib],
            false => [i64::MAX; 2],
        });
        Need { amounts: amounts.collect(), demand, devices: is_choosy.then(devices) }
    }

    pub fn has_gpus(&self) -> bool {
        self.demand.gpus > 0
    }

    /// Whether so many free millicores and MiB would do on this node, GPUs apart. It takes no short
    /// cuts, which the processor would mostly guess wrong.
    #[inline]
    pub fn is_covered(&self, node: &NodeState, [cpu_milli, memory_mib]: [i64; 2]) -> bool {
        let [least_cpu, least_memory] = self.amounts[node.group];
        node.up & (cpu_milli >= least_cpu) & (memory_mib >= least_memory)
    }

    #[inline]
    pub fn fits(&self, node: &NodeState) -> bool {
        let is_covered = self.is_covered(node, [node.free_cpu_milli, node.free_memory_mib]);
        if self.has_gpus() { is_covered && self.finds_gpus(node) } else { is_covered }
    }

    fn finds_gpus(&self, node: &NodeState) -> bool {
        node.has_gpus_for(&self.demand)
            && (self.devices.is_none()
                || self.free_devices(node).count() >= self.demand.gpus.into())
    }

    fn free_devices(&self, node: &NodeState) -> impl Iterator<Item = usize> {
        let wanted = self.devices.as_ref().map_or(u64::MAX, |devices| devices[node.group]);
        (0..node.gpus.len()).filter(move |&device| {
            wanted >> device & 1 == 1 && node.can_host(&node.gpus[device], &self.demand)
        })
    }
}

/// What a node could give a job, or what the job takes of it.
#[derive(Clone, Copy)]
pub struct Offer {
    pub node: NodeIx,
    pub cpu_milli: i64,
    /// Only counted for a job that wants a total.
    pub gpus: u32,
    /// All that it has free, of which the job may be able to use less.
    pub free_cpu_milli: u32,
}

pub struct Request {
    pub shape: ShapeId,
    pub partition: usize,
    /// The position of its reservation's name in the calendar.
    pub reservation: Option<usize>,
    /// Those of the partition that have its features and are large enough.
    pub nodes: Arc<NodeSet>,
    /// It names all its nodes.
    pub is_pinned: bool,
    /// On one node, it takes the first of the lowest weight.
    pub takes_first: bool,
    pub need: usize,
    pub fewest_nodes: usize,
    /// How its CPUs divide, where its parts may differ in size.
    pub spread: Option<Spread>,
    pub task_cpu_milli: i64,
    /// Slurm counts only the CPUs that its tasks could fill: at most so many. `None` where its version
    /// counts all, or the log does not tell its tasks.
    pub most_cpu_milli: Option<i64>,
    /// So many MiB for so many millicores, where its memory follows its CPUs.
    pub memory_rate: Option<(i64, i64)>,
    /// None of its nodes has a lower weight, and none that has room offers fewer millicores.
    pub least_weight: u32,
    pub least_cpu_milli: i64,
    pub asked: Amounts,
    /// By position among the site's licences.
    pub licences: Vec<(usize, i64)>,
}

impl Request {
    /// `free` must fit its need.
    #[inline]
    pub fn offer(&self, node: NodeIx, free: &NodeState, need: &Need) -> Offer {
        let gpus = if self.counts_gpus() { need.free_devices(free).count() as u32 } else { 0 };
        Offer { gpus, ..self.cpu_offer(node, [free.free_cpu_milli, free.free_memory_mib]) }
    }

    /// `free` is millicores and MiB.
    #[inline]
    pub fn cpu_offer(&self, node: NodeIx, free: [i64; 2]) -> Offer {
        Offer { node, cpu_milli: self.usable_cpu(free), gpus: 0, free_cpu_milli: free[0] as u32 }
    }

    /// What a node offers that has only just room.
    pub fn least_offer(&self, need: &Need) -> i64 {
        let offers = need.amounts.iter().map(|&least| self.usable_cpu(least).min(least[0]));
        offers.min().filter(|&least| least < i64::MAX / 2).unwrap_or(0)
    }

    /// Whether any one node that has room serves it in full.
    pub fn needs_one_node(&self) -> bool {
        self.fewest_nodes == 1 && self.spread.is_none()
    }

    /// Whether it wants a total of GPUs.
    pub fn counts_gpus(&self) -> bool {
        self.spread.is_some_and(|spread| spread.gpus > 0)
    }

    /// Of so many free millicores, beside so many free MiB.
    #[inline]
    fn usable_cpu(&self, [mut cpu_milli, memory_mib]: [i64; 2]) -> i64 {
        if let Some((mib, milli)) = self.memory_rate {
            let affordable = i128::from(memory_mib) * i128::from(milli);
            if affordable < i128::from(cpu_milli) * i128::from(mib) {
                cpu_milli = ((affordable / i128::from(mib)) as i64).max(self.task_cpu_milli);
            }
        }
        if self.memory_rate.is_some() || self.spread.is_some() || self.most_cpu_milli.is_some() {
            cpu_milli -= cpu_milli % self.task_cpu_milli;
        }
        cpu_milli.min(self.most_cpu_milli.unwrap_or(i64::MAX))
    }

    /// What the job holds, once its nodes are chosen.
    pub fn grant(&self, taken: &[Offer], nodes: &[NodeState], need: &Need) -> Vec<Allocation> {
        let mut parts = Vec::with_capacity(taken.len());
        for offer in taken {
            let (free, first) = (&nodes[offer.node], parts.len());
            free.grant(offer.node, &need.demand, None, &mut parts);
            let Some(part) = parts.get_mut(first) else { continue };
            if let Some(spread) = self.spread {
                part.cpu_milli = offer.cpu_milli;
                if self.memory_rate.is_some() {
                    part.memory_mib =
                        spread.memory_for(offer.cpu_milli).min(free.free_memory_mib) as u32;
                }
            }
            if (need.devices.is_some() || offer.gpus > 0) && free.mig_gb.is_none() {
                let count = offer.gpus.max(need.demand.gpus.into()) as usize;
                part.devices = need
                    .free_devices(free)
                    .take(count)
                    .fold(0, |devices, device| devices | 1 << device);
            }
        }
        parts
    }
}
