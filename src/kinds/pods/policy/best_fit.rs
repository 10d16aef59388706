//! Best fit, scored in whole points as in the FGD benchmark (Weng et al., USENIX ATC 2023).

use super::Largest;
use super::ranking::{self, Candidate};
use crate::model::Demand;
use crate::parts::Entry;

pub const ENTRY: Entry = Entry {
    name: "best-fit",
    about: "The node left with the least free CPU and GPU.",
    params: &[],
    shared_params: super::PARAMS,
    build: |setup| {
        let largest = Largest::of(setup.cluster);
        let score = move |node: &Candidate, job: &Demand| {
            let cpu_left = (node.free.free_cpu_milli - job.cpu_milli) as f64;
            let gpu_left = (node.free.free_gpu_milli() - job.gpu_total()) as f64;
            let left = 0.5 * cpu_left / largest.cpu_milli + 0.5 * gpu_left / largest.gpu_milli;
            (100.0 * (1.0 - left)).floor()
        };
        ranking::policy(score, setup)
    },
};
