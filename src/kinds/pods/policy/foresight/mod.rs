//! Foresight, our own policy. A node is worth the GPU that future pods can still be expected to
//! fill on it, and a pod goes to the node and GPU whose worth falls least.
//!
//! It knows the cluster, the arriving pod and how common each kind of pod is, as FGD does. It never
//! looks ahead in the order, never refuses a pod that fits, and never moves one.

mod fill;
mod prices;
mod starvation;

use super::NodeValues;
use super::ranking::{self, Candidate, Scorer};
use crate::model::{Allocation, Demand, NodeState, WHOLE_GPU};
use crate::parts::{Entry, Setup};
use prices::Prices;
use starvation::Starvation;
use std::rc::Rc;

pub const ENTRY: Entry = Entry {
    name: "foresight",
    about: "The node and GPU that leave the most GPU for the pods likely to come. Strands the least.",
    params: &[],
    shared_params: super::PARAMS,
    build: |setup| ranking::policy(Foresight::new(setup), setup),
};

// One set of weights serves every workload; docs/placement.md says how they were found.
/// Of the expected fill, beside the priced one.
const FILL_WEIGHT: f64 = 0.33;
/// Of the fill that is lost when a node runs out of CPU, and of memory.
const CPU_WEIGHT: f64 = 0.3;
const MEMORY_WEIGHT: f64 = 0.076;
/// Of keeping room for pods that need several GPUs.
const WIDE_WEIGHT: f64 = 0.19;

/// Prices are revised after this share of the node count in pods, which keeps the cost of
/// rescoring the same for each pod on any size of cluster.
const NODES_PER_REVISION: usize = 8;
const LEAST_PODS_PER_REVISION: usize = 16;

/// A kind of pod, and its share of all pods.
type Kind = (Demand, f64);

/// What the pods that accept one GPU model imply for its nodes.
struct Outlook {
    /// By a GPU's free thousandths.
    fill: Vec<f64>,
    cpu: Starvation,
    memory: Starvation,
    /// The kinds that need several GPUs, each with the worth of still having room for it.
    wide: Vec<Kind>,
}

impl Outlook {
    /// `most` is the CPU, memory and GPU of the largest node.
    fn new(kinds: &[Kind], mean_gpu_milli: f64, most: [i64; 3]) -> Outlook {
        let (wide, narrow): (Vec<Kind>, Vec<Kind>) =
            kinds.iter().cloned().partition(|kind| kind.0.gpus > 1);
        let worth = |(pod, share): Kind| {
            let worth = WIDE_WEIGHT * share * pod.gpu_total() as f64 * 1000.0 / mean_gpu_milli;
            (pod, worth)
        };
        Outlook {
            fill: fill::table(&narrow),
            cpu: Starvation::new(&narrow, |pod| pod.cpu_milli, most[0], most[2]),
            memory: Starvation::new(&narrow, |pod| pod.memory_mib, most[1], most[2]),
            wide: wide.into_iter().map(worth).collect(),
        }
    }
}

#[derive(Clone)]
struct Appraiser {
    /// By node group.
    outlooks: Vec<Rc<Outlook>>,
    prices: Prices,
}

#[derive(Clone)]
struct Foresight {
    appraiser: Appraiser,
    present: NodeValues<f64>,
    pods_until_revision: usize,
    scratch: Vec<Allocation>,
}

impl Appraiser {
    /// In thousandths of a GPU.
    fn worth(&self, node: &NodeState) -> f64 {
        let outlook = &self.outlooks[node.group];
        // Summed as integers, so that the order of a node's GPUs cannot break a tie.
        let over_gpus = |table: &[f64]| {
            node.gpus
                .iter()
                .map(|gpu| (table[usize::from(gpu.free_milli)] * 1024.0) as i64)
                .sum::<i64>() as f64
                / 1024.0
        };
        let (fill, idle) = (over_gpus(&outlook.fill), node.idle_gpus());
        let has_room = |(pod, _): &&Kind| {
            pod.cpu_milli <= node.free_cpu_milli
                && pod.memory_mib <= node.free_memory_mib
                && if pod.gpu_milli == WHOLE_GPU {
                    usize::from(pod.gpus) <= idle
                } else {
                    node.has_gpus_for(pod)
                }
        };
        over_gpus(self.prices.worth()) + FILL_WEIGHT * fill
            - CPU_WEIGHT * outlook.cpu.loss(node.free_cpu_milli, fill)
            - MEMORY_WEIGHT * outlook.memory.loss(node.free_memory_mib, fill)
            + outlook.wide.iter().filter(has_room).map(|kind| kind.1).sum::<f64>()
    }
}

impl Foresight {
    fn new(Setup { workload, cluster, .. }: &Setup) -> Foresight {
        let counts = workload.shape_counts();
        let members = || {
            workload
                .shapes
                .iter()
                .zip(&counts)
                .map(|(shape, &count)| (shape, count as f64 * f64::from(shape.nodes)))
        };
        let all: f64 = members().map(|kind| kind.1).sum();
        let kinds: Vec<Kind> = members()
            .map(|(shape, count)| (Demand::new(shape, cluster, false), count / all))
            .collect();
        let mean_gpu_milli =
            kinds.iter().map(|(pod, share)| share * pod.gpu_total() as f64).sum::<f64>().max(1.0);
        let amounts = cluster.groups.iter().map(|group| group.amounts());
        let most = amounts.fold([1; 3], |most, amounts| [0, 1, 2].map(|r| most[r].max(amounts[r])));
        // Groups that suit the same pods share an outlook.
        let mut known: Vec<(Vec<bool>, Rc<Outlook>)> = Vec::new();
        let outlook = |group| {
            let node = NodeState::empty(cluster, group);
            let suits: Vec<bool> = kinds.iter().map(|kind| kind.0.wants_model_of(&node)).collect();
            let position = known.iter().position(|other| other.0 == suits).unwrap_or_else(|| {
                let suited: Vec<Kind> =
                    kinds.iter().filter(|kind| kind.0.wants_model_of(&node)).cloned().collect();
                known.push((suits, Rc::new(Outlook::new(&suited, mean_gpu_milli, most))));
                known.len() - 1
            });
            known[position].1.clone()
        };
        let outlooks = (0..cluster.groups.len()).map(outlook).collect();
        let appraiser = Appraiser { outlooks, prices: Prices::new(&kinds, mean_gpu_milli) };
        Foresight {
            appraiser,
            present: NodeValues::new(cluster),
            pods_until_revision: 0,
            scratch: Vec::new(),
        }
    }

    fn best(&mut self, candidate: &Candidate, job: &Demand) -> (f64, Option<usize>) {
        let (node, before) =
            (candidate.free, self.present.get(candidate, |node| self.appraiser.worth(node)));
        super::best_gpu(node, job, |gpu| {
            let after = node.after(job, gpu, &mut self.scratch);
            // Rounded, so that nodes which differ only by rounding error tie and fill in order.
            ((self.appraiser.worth(&after) - before) * 1024.0).round()
        })
    }
}

impl Scorer for Foresight {
    fn revise(&mut self, nodes: &[NodeState]) -> bool {
        let is_due = self.pods_until_revision == 0;
        if is_due {
            self.pods_until_revision =
                (nodes.len() / NODES_PER_REVISION).max(LEAST_PODS_PER_REVISION);
            self.appraiser.prices.revise(nodes);
            self.present.forget();
        }
        is_due
    }

    fn score(&mut self, node: &Candidate, job: &Demand) -> f64 {
        self.best(node, job).0
    }

    fn gpu(&mut self, node: &Candidate, job: &Demand) -> Option<usize> {
        self.best(node, job).1
    }

    fn count(&mut self, _node: usize, _job: &Demand, change: i32) {
        self.pods_until_revision = self.pods_until_revision.saturating_sub((change > 0).into());
    }
}

/// The pods' shares, added up by what they ask of one GPU.
fn by_size(kinds: &[Kind], weight: impl Fn(&Kind) -> f64) -> Vec<(usize, f64)> {
    let mut sizes = std::collections::BTreeMap::new();
    for kind in kinds.iter().filter(|kind| kind.0.gpus > 0 && kind.1 > 0.0) {
        *sizes.entry(usize::from(kind.0.gpu_milli)).or_insert(0.0) += weight(kind);
    }
    sizes.into_iter().collect()
}
