//! GPU packing, as the FGD benchmark scores it.

use super::ranking::{self, Candidate};
use crate::model::{Demand, WHOLE_GPU};
use crate::parts::Entry;

pub const ENTRY: Entry = Entry {
    name: "gpu-packing",
    about: "GPUs in use first, then free GPUs of nodes in use, and empty nodes last.",
    params: &[],
    shared_params: super::PARAMS,
    build: |setup| ranking::policy(score, setup),
};

fn score(Candidate { free: node, .. }: &Candidate, job: &Demand) -> f64 {
    let (Some(gpu), 1..) = (node.tightest_gpu(job, 0), job.gpus) else { return 0.0 };
    match node.gpus[gpu].free_milli {
        _ if node.idle_gpus() == node.gpus.len() => 33.0 - node.gpus.len() as f64,
        WHOLE_GPU => 50.0 - f64::from(job.gpus),
        free_milli => f64::from(100 - free_milli / 100),
    }
}
