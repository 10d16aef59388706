//! Online placement: jobs are taken in arrival order, and a placer picks each one's nodes.
//!
//! Most placers only score a node for a job (`Scorer`); `ranking` finds the best one quickly.

pub mod best_fit;
pub mod first_fit;
pub mod lrr;
mod online;
mod ranking;

use crate::kernel::State;
use crate::model::{Cluster, Demand, NodeIx, Param, ShapeId};

pub const PARAMS: &[Param] = &[online::UNPLACED, online::TICK];
/// The settings of the packing test, where there is no time to wait in.
pub const DECIDE_AT_ONCE: &[(&str, &str)] =
    &[(online::UNPLACED.key, "drop"), (online::TICK.key, "0")];

/// A node, and the GPU in it if the placer cares; otherwise the fullest that fits is used.
type Slot = (NodeIx, Option<usize>);

trait Placer: Clone + 'static {
    /// A node that fits, other than those `taken` by the rest of the job's gang.
    fn choose(&mut self, shape: ShapeId, taken: &[NodeIx], state: &mut State) -> Option<Slot>;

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
