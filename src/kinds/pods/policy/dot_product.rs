//! The dot product of Tetris (Grandl et al., 2014), as the FGD benchmark scores it.

use super::Largest;
use super::ranking::{self, Candidate};
use crate::model::Demand;
use crate::parts::Entry;

pub const ENTRY: Entry = Entry {
    name: "dot-product",
    about: "The node with the smallest dot product of what is free and what is asked for.",
    params: &[],
    shared_params: super::PARAMS,
    build: |setup| {
        let Largest { cpu_milli, gpu_milli } = Largest::of(setup.cluster);
        let score = move |node: &Candidate, job: &Demand| {
            let cpu =
                (node.free.free_cpu_milli as f64 / cpu_milli) * (job.cpu_milli as f64 / cpu_milli);
            let gpu = (node.free.free_gpu_milli() as f64 / gpu_milli)
                * (job.gpu_total() as f64 / gpu_milli);
            (100.0 * (1.0 - (cpu + gpu) / 2.0)).floor()
        };
        ranking::policy(score, setup)
    },
};
