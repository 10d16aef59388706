//! Kubernetes' old LeastRequestedPriority, as the ScheduleSimPy edge scheduler uses it.

use super::fraction;
use super::ranking::{self, Candidate};
use crate::model::Demand;
use crate::parts::Entry;

pub const ENTRY: Entry = Entry {
    name: "lrr",
    about: "Least requested: the node with the largest share of CPU and memory free. Ignores GPUs.",
    params: &[],
    shared_params: super::PARAMS,
    build: |setup| ranking::policy(score, setup),
};

fn score(node: &Candidate, _job: &Demand) -> f64 {
    let cpu = fraction(node.free.free_cpu_milli, node.hardware.cpu_milli);
    let memory = fraction(node.free.free_memory_mib, node.hardware.memory_mib);
    5.0 * (cpu + memory)
}
