//! Online placement: jobs are taken in arrival order, and a placer picks each one's nodes.
//!
//! Most placers only score a node for a job (`Scorer`); `ranking` finds the best one quickly.

pub mod best_fit;
pub mod bra;
pub mod custom;
pub mod dics;
pub mod dot_product;
pub mod fgd;
pub mod first_fit;
pub mod foresight;
pub mod gpu_clustering;
pub mod gpu_packing;
pub mod kube;
pub mod lrr;
pub mod pgcs4ei;
pub mod pwr;
pub mod random;

mod online;
mod ranking;

use crate::kernel::State;
use crate::model::{Cluster, Demand, NodeIx, NodeState, Param, ShapeId, Term};

pub use online::{TICK, UNPLACED};

pub const PARAMS: &[Param] = &[online::UNPLACED, online::TICK];
/// The settings of the packing test, where there is no time to wait in.
pub const DECIDE_AT_ONCE: &[(&str, &str)] =
    &[(online::UNPLACED.key, "drop"), (online::TICK.key, "0")];

/// A node, and the GPU in it if the placer cares; otherwise the fullest that fits is used.
type Slot = (NodeIx, Option<usize>);

trait Placer: Clone + 'static {
    /// A node that fits, other than those `taken` by the rest of the job's gang.
    fn choose(&mut self, shape: ShapeId, taken: &[NodeIx], state: &mut State) -> Option<Slot>;

    /// The nodes that it would choose among, in the order that breaks ties, with their scores and terms.
    fn assess(&mut self, _shape: ShapeId, _state: &mut State) -> Vec<(NodeIx, f64, Vec<Term>)> {
        Vec::new()
    }

    /// A job came to a node (`change` is 1) or left it (−1).
    fn count(&mut self, _node: NodeIx, _demand: &Demand, _change: i32) {}
}

/// The largest node's CPU and GPU, which published scores divide by.
#[derive(Clone, Copy)]
struct Largest {
    cpu_milli: f64,
    gpu_milli: f64,
}

impl Largest {
    fn of(cluster: &Cluster) -> Largest {
        let groups = || cluster.groups.iter();
        let cpu_milli = groups().map(|group| group.cpu_milli).fold(1, i64::max);
        let gpus = groups().map(|group| group.gpus).fold(1, u16::max);
        Largest { cpu_milli: cpu_milli as f64, gpu_milli: f64::from(gpus) * 1000.0 }
    }
}

/// `part / whole`, or 0 for a resource that the node does not have.
fn fraction(part: i64, whole: i64) -> f64 {
    if whole > 0 { part as f64 / whole as f64 } else { 0.0 }
}

/// The first of the items with the highest score.
fn first_best<T>(scored: impl Iterator<Item = (f64, T)>) -> Option<T> {
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|best| best.1)
}

/// The best score on a node that fits, with its GPU. A share is tried on each GPU that could take
/// it; any other job takes the fullest GPUs that fit.
fn best_gpu(
    node: &NodeState,
    job: &Demand,
    mut score: impl FnMut(Option<usize>) -> f64,
) -> (f64, Option<usize>) {
    let is_new = |&device: &usize| {
        job.shares()
            && node.can_host(&node.gpus[device], job)
            && !node.gpus[..device].contains(&node.gpus[device])
    };
    let scored =
        (0..node.gpus.len()).filter(is_new).map(|device| (score(Some(device)), Some(device)));
    first_best(scored.map(|choice| (choice.0, choice))).unwrap_or_else(|| (score(None), None))
}

/// A value of each node as it is, which every shape's score needs again.
#[derive(Clone)]
struct NodeValues<T>(Vec<Option<(NodeState, T)>>);

impl<T: Copy> NodeValues<T> {
    fn new(cluster: &Cluster) -> NodeValues<T> {
        NodeValues(vec![None; cluster.nodes.len()])
    }

    fn get(&mut self, node: &ranking::Candidate, value: impl FnOnce(&NodeState) -> T) -> T {
        match &mut self.0[node.index] {
            Some((state, known)) if state == node.free => *known,
            stale => stale.insert((node.free.clone(), value(node.free))).1,
        }
    }

    fn forget(&mut self) {
        self.0.fill(None);
    }
}
