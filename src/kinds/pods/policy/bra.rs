//! Kubernetes' old BalancedResourceAllocation, scored for each node as later ScheduleSimPy does.

use super::fraction;
use super::ranking::{self, Candidate};
use crate::model::Demand;
use crate::parts::Entry;

pub const ENTRY: Entry = Entry {
    name: "bra",
    about: "Balanced: the node whose CPU and memory would be most evenly used.",
    params: &[],
    shared_params: super::PARAMS,
    build: |setup| ranking::policy(score, setup),
};

fn score(node: &Candidate, job: &Demand) -> f64 {
    let cpu = fraction(node.free.free_cpu_milli - job.cpu_milli, node.hardware.cpu_milli);
    let memory = fraction(node.free.free_memory_mib - job.memory_mib, node.hardware.memory_mib);
    10.0 * (1.0 - (cpu - memory).abs())
}
