//! What is free on a node, and what a request would take from it.

use super::mig::{MigRequest, Profile, SLICE_MILLI};
use super::{Allocation, Cluster, NodeGroup, NodeIx, Shape, WHOLE_GPU, Workload};
use smallvec::SmallVec;
use std::rc::Rc;

/// One node's part of a shape, resolved against a cluster.
#[derive(Clone, Debug)]
pub struct Demand {
    pub nodes: usize,
    pub cpu_milli: i64,
    pub memory_mib: i64,
    pub gpus: u16,
    pub gpu_milli: u16,
    pub mig: Option<MigRequest>,
    /// By node group: whether its GPU model is one that the job asked for.
    wanted_model: Rc<[bool]>,
    /// By node group: why its partitions or features keep the job out, if they do.
    barred: Rc<[Option<Refusal>]>,
    /// By node group: the CPU it takes, if it is exclusive and so takes all.
    whole_cpu_milli: Option<Rc<[i64]>>,
    /// The edge model: other GPU models do too, slowly.
    any_model: bool,
}

impl Demand {
    pub fn new(shape: &Shape, cluster: &Cluster, any_model: bool) -> Demand {
        let unconstrained = shape.gpus == 0 || shape.models.is_empty();
        let barred = |group: &NodeGroup| match &shape.restriction {
            Some(only) if !only.admits_partition(group) => Some(Refusal::Partition),
            Some(only) if !only.admits_features(group) => Some(Refusal::Feature),
            _ => None,
        };
        let whole =
            |group: &NodeGroup| (group.cpu_milli - group.baseline_cpu_milli).max(shape.cpu_milli);
        Demand {
            nodes: shape.nodes as usize,
            cpu_milli: shape.cpu_milli,
            memory_mib: shape.memory_mib,
            gpus: shape.gpus,
            gpu_milli: shape.gpu_milli,
            mig: shape.mig,
            wanted_model: cluster
                .groups
                .iter()
                .map(|group| unconstrained || group.has_one_of(&shape.models))
                .collect(),
            barred: cluster.groups.iter().map(barred).collect(),
            whole_cpu_milli: shape
                .is_exclusive()
                .then(|| cluster.groups.iter().map(whole).collect()),
            any_model,
        }
    }

    /// One for each of the workload's shapes.
    pub fn all(workload: &Workload, cluster: &Cluster) -> Vec<Demand> {
        let any_model = workload.takes_any_model;
        workload.shapes.iter().map(|shape| Demand::new(shape, cluster, any_model)).collect()
    }

    /// Thousandths of a GPU on one node.
    pub fn gpu_total(&self) -> i64 {
        i64::from(self.gpus) * i64::from(self.gpu_milli)
    }

    /// Whether it takes a part of one GPU.
    pub fn shares(&self) -> bool {
        self.gpus == 1 && self.gpu_milli < WHOLE_GPU
    }

    pub fn cpu_milli_on(&self, node: &NodeState) -> i64 {
        self.whole_cpu_milli.as_ref().map_or(self.cpu_milli, |whole| whole[node.group])
    }

    /// Whether the node's partitions and features allow the job.
    pub fn may_use(&self, node: &NodeState) -> bool {
        self.barred[node.group].is_none()
    }

    pub fn wants_model_of(&self, node: &NodeState) -> bool {
        self.wanted_model[node.group]
    }
}

/// The first reason why a node cannot take a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    Down,
    Partition,
    Feature,
    Model,
    Gpu,
    Cpu,
    Memory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gpu {
    pub free_milli: u16,
    /// The MIG memory slices in use.
    pub slices: u8,
    media_taken: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NodeState {
    pub group: usize,
    pub up: bool,
    pub free_cpu_milli: i64,
    pub free_memory_mib: i64,
    pub gpus: SmallVec<[Gpu; 8]>,
    pub mig_gb: Option<u8>,
}

impl NodeState {
    pub fn empty(cluster: &Cluster, group: usize) -> NodeState {
        let hardware = &cluster.groups[group];
        let gpu = Gpu { free_milli: WHOLE_GPU, slices: 0, media_taken: false };
        NodeState {
            group,
            up: true,
            free_cpu_milli: hardware.cpu_milli - hardware.baseline_cpu_milli,
            free_memory_mib: hardware.memory_mib - hardware.baseline_memory_mib,
            gpus: SmallVec::from_elem(gpu, hardware.gpus.into()),
            mig_gb: hardware.mig_gb,
        }
    }

    pub fn all_empty(cluster: &Cluster) -> Vec<NodeState> {
        cluster.nodes.iter().map(|node| NodeState::empty(cluster, node.group)).collect()
    }

    pub fn free_gpu_milli(&self) -> i64 {
        self.gpus.iter().map(|gpu| i64::from(gpu.free_milli)).sum()
    }

    pub fn idle_gpus(&self) -> usize {
        self.gpus.iter().filter(|gpu| gpu.free_milli == WHOLE_GPU).count()
    }

    pub fn fits(&self, demand: &Demand) -> bool {
        self.free_cpu_milli >= demand.cpu_milli
            && self.free_memory_mib >= demand.memory_mib
            && self.refusal(demand).is_none()
    }

    pub fn refusal(&self, demand: &Demand) -> Option<Refusal> {
        if !self.up {
            Some(Refusal::Down)
        } else if !demand.may_use(self) {
            demand.barred[self.group]
        } else if !self.gpus.is_empty() && !demand.any_model && !demand.wants_model_of(self) {
            Some(Refusal::Model)
        } else if !self.has_gpus_for(demand) {
            Some(Refusal::Gpu)
        } else if self.free_cpu_milli < demand.cpu_milli_on(self) {
            Some(Refusal::Cpu)
        } else if self.free_memory_mib < demand.memory_mib {
            Some(Refusal::Memory)
        } else {
            None
        }
    }

    pub fn has_gpus_for(&self, demand: &Demand) -> bool {
        let needed = usize::from(demand.gpus);
        match demand.mig {
            _ if needed == 0 => true,
            Some(_) if needed > 1 => self.profile_for(demand).is_some_and(|profile| {
                let nothing_else = Allocation::new(0, 0, 0);
                self.grant_instances(nothing_else, demand, profile, None, &mut Vec::new())
            }),
            _ => self.gpus.iter().filter(|gpu| self.can_host(gpu, demand)).count() >= needed,
        }
    }

    /// Whether this device of the node can take one of the job's GPUs, shares or instances.
    #[inline]
    pub fn can_host(&self, gpu: &Gpu, demand: &Demand) -> bool {
        match self.mig_gb {
            None => demand.mig.is_none() && gpu.free_milli >= demand.gpu_milli,
            Some(_) => self.can_host_instance(gpu, demand),
        }
    }

    fn can_host_instance(&self, gpu: &Gpu, demand: &Demand) -> bool {
        let lacks_media = gpu.media_taken && demand.mig.is_some_and(|request| request.media);
        !lacks_media
            && self
                .profile_for(demand)
                .is_some_and(|profile| profile.placements(gpu.slices).next().is_some())
    }

    /// On a MIG node every request is an instance: a share gets the smallest that covers it.
    fn profile_for(&self, demand: &Demand) -> Option<&'static Profile> {
        let gpu_gb = self.mig_gb?;
        match demand.mig {
            Some(request) => request.profile(gpu_gb),
            None => Some(Profile::covering(demand.gpu_milli)),
        }
    }

    /// The fullest device, outside the mask `except`, that can host the job; the lowest on a tie.
    pub fn tightest_gpu(&self, demand: &Demand, except: u64) -> Option<usize> {
        let usable =
            |&index: &usize| except >> index & 1 == 0 && self.can_host(&self.gpus[index], demand);
        (0..self.gpus.len()).filter(usable).min_by_key(|&index| self.gpus[index].free_milli)
    }

    /// Appends what the job would take here, on device `gpu` if one is named; false if GPUs run out.
    pub fn grant(
        &self,
        node: NodeIx,
        demand: &Demand,
        gpu: Option<usize>,
        out: &mut Vec<Allocation>,
    ) -> bool {
        let mut base = Allocation::new(node, demand.cpu_milli_on(self), demand.memory_mib);
        if demand.gpus == 0 || !demand.wants_model_of(self) {
            out.push(base);
            return true;
        }
        if let Some(profile) = self.profile_for(demand) {
            return self.grant_instances(base, demand, profile, gpu, out);
        }
        base.gpu_milli = demand.gpu_milli;
        for index in 0..demand.gpus {
            let named = if index == 0 { gpu } else { None };
            let Some(device) = named.or_else(|| self.tightest_gpu(demand, base.devices)) else {
                return false;
            };
            base.devices |= 1 << device;
        }
        out.push(base);
        demand.mig.is_none()
    }

    /// One allocation for each instance; the first carries the CPU and memory.
    fn grant_instances(
        &self,
        mut part: Allocation,
        demand: &Demand,
        profile: &Profile,
        mut gpu: Option<usize>,
        out: &mut Vec<Allocation>,
    ) -> bool {
        let mut left = self.clone();
        part.gpu_milli = u16::from(profile.memory_slices) * SLICE_MILLI;
        part.media = demand.mig.is_some_and(|request| request.media);
        for _ in 0..demand.gpus {
            let Some(device) = gpu.take().or_else(|| left.tightest_gpu(demand, 0)) else {
                return false;
            };
            part.devices = 1 << device;
            part.slices = profile.best_placement(left.gpus[device].slices).unwrap_or(u8::MAX);
            if !left.take(&part) {
                return false;
            }
            out.push(part);
            (part.cpu_milli, part.memory_mib) = (0, 0);
        }
        true
    }

    /// Books an allocation, and says whether it was free.
    pub fn take(&mut self, part: &Allocation) -> bool {
        self.free_cpu_milli -= part.cpu_milli;
        self.free_memory_mib -= i64::from(part.memory_mib);
        let mut was_free = self.up && self.free_cpu_milli >= 0 && self.free_memory_mib >= 0;
        for device in part.device_list() {
            let Some(gpu) = self.gpus.get_mut(device) else { return false };
            was_free &= gpu.free_milli >= part.gpu_milli
                && gpu.slices & part.slices == 0
                && !(gpu.media_taken && part.media);
            gpu.free_milli = gpu.free_milli.saturating_sub(part.gpu_milli);
            gpu.slices |= part.slices;
            gpu.media_taken |= part.media;
        }
        was_free
    }

    pub fn give_back(&mut self, part: &Allocation) {
        self.free_cpu_milli += part.cpu_milli;
        self.free_memory_mib += i64::from(part.memory_mib);
        for device in part.device_list() {
            if let Some(gpu) = self.gpus.get_mut(device) {
                gpu.free_milli = (gpu.free_milli + part.gpu_milli).min(WHOLE_GPU);
                gpu.slices &= !part.slices;
                gpu.media_taken &= !part.media;
            }
        }
    }

    /// The node as it would be with the job on it.
    pub fn after(
        &self,
        demand: &Demand,
        gpu: Option<usize>,
        scratch: &mut Vec<Allocation>,
    ) -> NodeState {
        let mut after = self.clone();
        scratch.clear();
        self.grant(0, demand, gpu, scratch);
        scratch.iter().for_each(|part| _ = after.take(part));
        after
    }
}
