//! GPU clustering, after Gandiva, as the FGD benchmark scores it.

use super::Largest;
use super::ranking::{self, Candidate, Scorer};
use crate::model::{Demand, NodeIx};
use crate::parts::Entry;

pub const ENTRY: Entry = Entry {
    name: "gpu-clustering",
    about: "Keeps pods of one GPU count together, and those that share a GPU apart from the rest.",
    params: &[],
    shared_params: super::PARAMS,
    build: |setup| {
        let classes = vec![Vec::new(); setup.node_order.len()];
        ranking::policy(Clustering { largest: Largest::of(setup.cluster), classes }, setup)
    },
};

#[derive(Clone)]
struct Clustering {
    largest: Largest,
    /// By node: the class of each GPU pod on it.
    classes: Vec<Vec<u16>>,
}

/// 0 for a share, else the number of GPUs.
fn class(job: &Demand) -> u16 {
    if job.shares() { 0 } else { job.gpus }
}

impl Scorer for Clustering {
    const COUNTS_JOBS: bool = true;

    fn score(&mut self, node: &Candidate, job: &Demand) -> f64 {
        if job.gpus == 0 {
            return 0.0;
        }
        let present = &self.classes[node.index];
        let company = match present.iter().filter(|&&other| other == class(job)).count() {
            _ if present.is_empty() => 25.0,
            0 => 0.0,
            alike if alike == present.len() => 75.0,
            _ => 50.0,
        };
        let most = self.largest.gpu_milli;
        (25.0 * (most - node.free.free_gpu_milli() as f64) / most).floor() + company
    }

    fn count(&mut self, node: NodeIx, job: &Demand, change: i32) {
        let present = &mut self.classes[node];
        match present.iter().position(|&other| other == class(job)) {
            _ if job.gpus == 0 => {}
            Some(position) if change < 0 => _ = present.swap_remove(position),
            _ => present.push(class(job)),
        }
    }
}
