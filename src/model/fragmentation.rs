//! How much free GPU the usual pods cannot use, after Weng et al. (USENIX ATC 2023).

use super::mig::MigRequest;
use super::{Cluster, CompactSort, Demand, NodeState, Refusal, Shape, Workload};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The typical pods are the commonest kinds that together make this share of all pods, in percent.
const COVERAGE: u64 = 95;
/// Free GPU is called stranded when fewer than one in so many typical GPU pods could use it.
const STRANDED_BELOW: i64 = 10;

/// Why a pod cannot use a node's free GPU, in the order of `TypicalPods::by_cause`.
pub const CAUSES: [&str; 5] =
    ["lacks GPU", "lacks CPU", "lacks both", "wrong model", "CPU-only job"];

#[derive(Clone)]
pub struct TypicalPods {
    /// With their counts. Kinds that ask the same of one GPU are neighbours.
    kinds: Vec<(Demand, i64)>,
    total: i64,
    /// A GPU is not stranded for want of pods that may use its node at all.
    counts_only_admitted: bool,
}

impl TypicalPods {
    pub fn new(workload: &Workload, cluster: &Cluster) -> TypicalPods {
        type Key = (i64, u16, u16, String, Option<MigRequest>);
        let mut counted = BTreeMap::<Key, (&Shape, u64)>::new();
        for (shape, count) in workload.shapes.iter().zip(workload.shape_counts()) {
            let key =
                (shape.cpu_milli, shape.gpu_milli, shape.gpus, shape.models.join("|"), shape.mig);
            counted.entry(key).or_insert((shape, 0)).1 += count * u64::from(shape.nodes);
        }
        let mut by_count: Vec<(&Shape, u64)> = counted.into_values().rev().collect();
        by_count.sort_compactly_by_key(|kind| Reverse(kind.1));
        let (all, mut total) = (by_count.iter().map(|kind| kind.1).sum::<u64>(), 0);
        let mut kinds = Vec::new();
        for (shape, count) in by_count {
            if total * 100 < all * COVERAGE {
                total += count;
                kinds.push((Demand::new(shape, cluster, false), count as i64));
            }
        }
        kinds.sort_compactly_by_key(|(demand, _)| (demand.gpu_milli, demand.mig));
        TypicalPods { kinds, total: total.max(1) as i64, counts_only_admitted: false }
    }

    /// For a real cluster, where a few pods that ask for other models say little of a free GPU.
    pub fn among_those_admitted(self) -> TypicalPods {
        TypicalPods { counts_only_admitted: true, ..self }
    }

    /// Visits each kind's unusable thousandths, times its count, with their cause.
    fn terms(&self, node: &NodeState, mut visit: impl FnMut(usize, i64)) {
        let free = node.free_gpu_milli();
        if free == 0 {
            return;
        }
        let (mut asked, mut hosts, mut slivers) = (None, 0, 0);
        for (pod, count) in &self.kinds {
            if asked.replace((pod.gpu_milli, pod.mig)) != asked {
                (hosts, slivers) = (0, 0);
                for gpu in &node.gpus {
                    let can_host = node.can_host(gpu, pod);
                    hosts += u16::from(can_host);
                    slivers += i64::from(!can_host) * i64::from(gpu.free_milli);
                }
            }
            let (cause, unusable) = match (node.free_cpu_milli < pod.cpu_milli, hosts < pod.gpus) {
                _ if pod.gpus == 0 => (4, free),
                _ if !pod.wants_model_of(node) => (3, free),
                (true, true) => (2, free),
                (true, false) => (1, free),
                (false, true) => (0, free),
                (false, false) => (0, slivers),
            };
            visit(cause, unusable * count);
        }
    }

    /// The node's fragmentation in units that `thousandths` converts; exact, so equal nodes tie.
    pub fn weighted(&self, node: &NodeState) -> i64 {
        let mut sum = 0;
        self.terms(node, |_, amount| sum += amount);
        sum
    }

    pub fn thousandths(&self, weighted: i64) -> f64 {
        weighted as f64 / self.total as f64
    }

    /// `weighted`, split by `CAUSES`.
    pub fn by_cause(&self, node: &NodeState) -> [i64; CAUSES.len()] {
        let mut sums = [0; CAUSES.len()];
        self.terms(node, |cause, amount| sums[cause] += amount);
        sums
    }

    /// The commonest reason why the free part of a device is stranded, if it is.
    pub fn stranding(&self, node: &NodeState, device: usize) -> Option<&'static str> {
        let gpu = node.gpus.get(device).filter(|gpu| gpu.free_milli > 0 && node.up)?;
        let (mut usable, mut all) = (0, 0);
        let mut reasons = [
            ("jobs ask for other GPU models or nodes", 0),
            ("the free part is too small", 0),
            ("too few GPUs are free on the node", 0),
            ("the node is out of CPU", 0),
            ("the node is out of memory", 0),
        ];
        for (pod, count) in self.kinds.iter().filter(|(pod, _)| pod.gpus > 0) {
            if self.counts_only_admitted && !(pod.may_use(node) && pod.wants_model_of(node)) {
                continue;
            }
            all += count;
            match node.refusal(pod) {
                Some(Refusal::Model | Refusal::Partition | Refusal::Feature) => {
                    reasons[0].1 += count
                }
                _ if !node.can_host(gpu, pod) => reasons[1].1 += count,
                Some(Refusal::Gpu | Refusal::Down) => reasons[2].1 += count,
                Some(Refusal::Cpu) => reasons[3].1 += count,
                Some(Refusal::Memory) => reasons[4].1 += count,
                None => usable += count,
            }
        }
        let commonest = reasons.into_iter().max_by_key(|reason| reason.1)?;
        (usable * STRANDED_BELOW < all).then_some(commonest.0)
    }
}
