//! Conservative backfilling (Mu'alem and Feitelson, 2001).

use crate::model::{Param, ParamKind, param};
use crate::parts::backfill::{Conservative, Profile, TIES};
use crate::parts::nodes::NodeBookings;
use crate::parts::{Entry, Setup};
use std::collections::VecDeque;

const BOOKINGS: Param = param(
    "bookings",
    "Most bookings",
    "How many waiting jobs hold a booking. Unless set, all do, or 200 if the work is so far beyond the machine that 20,000 would wait.",
    ParamKind::Integer { min: 1, max: 1_000_000_000 },
    "",
);

/// Every end can move every booking, so the time grows with the cube of the queue: hours, from here on.
const TOO_DEEP: usize = 20_000;
const BOOKINGS_WHEN_TOO_DEEP: usize = 200;

pub const ENTRY: Entry = Entry {
    name: "conservative",
    about: "Conservative backfilling: a job may jump the queue only if it delays nobody.",
    params: &[BOOKINGS],
    shared_params: &[TIES],
    build: |setup| {
        let depth = match setup.settings.optional(&BOOKINGS) {
            Some(depth) => depth as usize,
            None if is_too_deep(setup) => BOOKINGS_WHEN_TOO_DEEP,
            None => usize::MAX,
        };
        match setup.cluster.count_only {
            true => Conservative::boxed(Profile::new(setup.cluster.capacity()[0]), depth),
            false => Conservative::boxed(NodeBookings::new(setup.cluster), depth),
        }
    },
};

/// Whether so many jobs would wait even if the CPUs, or the GPUs, served them in order without a gap.
fn is_too_deep(Setup { workload, cluster, .. }: &Setup) -> bool {
    let [cpus, _, gpus] = cluster.capacity().map(|total| total as f64);
    [(false, cpus), (true, gpus)].into_iter().any(|(counts_gpus, capacity)| {
        let mut ends = VecDeque::new();
        workload.jobs.iter().any(|job| {
            let shape = &workload.shapes[job.shape.index()];
            let held = match counts_gpus {
                true => shape.total_gpu_milli(),
                false => shape.cpu_milli * i64::from(shape.nodes),
            } as f64;
            if held > 0.0 && held <= capacity {
                while ends.pop_front_if(|end| *end <= job.submit).is_some() {}
                let start = ends.back().copied().unwrap_or(job.submit);
                ends.push_back(start + job.runtime.scaled(held / capacity));
            }
            ends.len() > TOO_DEEP
        })
    })
}
