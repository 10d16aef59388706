//! A campus Slurm cluster: a CPU partition, a GPU partition, and twelve users in three accounts.

use crate::generate::{Example, Recipe, daily_arrivals, draw_user, presets, round_limit};
use crate::model::slurm::{Accounting, Partition, Restriction, SlurmJob, SlurmJobs};
use crate::model::{
    Cluster, ClusterData, JobData, NewJob, NodeGroup, Shape, Time, Trace, TraceBuilder, WHOLE_GPU,
};
use std::sync::Arc;

pub const EXAMPLES: &[Example] = &[Example {
    name: "slurm",
    question: "Would another GPU node help?",
    about: "A campus Slurm cluster with fair share and backfill. Add a node, and watch the GPU queue.",
    policy: "slurm",
    baseline: None,
    settings: &[
        ("jobs", "1500"),
        ("size", "12"),
        ("offered_load", "0.8"),
        ("weight_fairshare", "10000"),
        ("weight_age", "5000"),
        ("weight_job_size", "1000"),
    ],
    generate,
}];

/// A job's weight in the mix, then its nodes, and the CPUs and GPUs on each.
const KINDS: [(f64, (u32, i64, u16)); 8] = [
    (30.0, (1, 2, 0)),
    (24.0, (1, 8, 0)),
    (10.0, (1, 32, 0)),
    (3.0, (2, 64, 0)),
    (1.0, (3, 64, 0)),
    (9.0, (1, 8, 1)),
    (3.0, (1, 16, 2)),
    (1.3, (1, 48, 4)),
];

fn generate(Recipe { jobs: count, size, offered_load, mut rng }: Recipe) -> (Trace, Cluster) {
    let group = |name: &str, preset| NodeGroup {
        name: name.into(),
        partitions: vec![name.into()],
        ..presets::server(preset)
    };
    let partitions = ["cpu", "gpu"].map(|name| (name.to_owned(), Partition::default())).into();
    let nodes = Cluster::of_groups([
        (size - size / 4, group("cpu", "cpu64")),
        (size / 4, group("gpu", "4xa100")),
    ]);
    let cluster = Cluster {
        data: ClusterData::Slurm(Arc::new(Accounting { partitions, ..Accounting::default() })),
        ..nodes
    };

    let jobs: Vec<_> = (0..count)
        .map(|_| (*rng.weighted(&KINDS), rng.lognormal(3000.0, 1.0).clamp(30.0, 86_400.0).round()))
        .collect();
    let gpu_seconds: f64 =
        jobs.iter().map(|((_, _, gpus), seconds)| f64::from(*gpus) * seconds).sum();
    let mean_gap = gpu_seconds.max(1.0) / (cluster.gpus() as f64 * offered_load * count as f64);
    let mut trace = TraceBuilder::default();
    let mut slurm = SlurmJobs {
        accounts: ["physics", "biology", "chemistry"].map(String::from).into(),
        qos: ["normal".into()].into(),
        ..SlurmJobs::default()
    };
    for (number, (((nodes, cpus, gpus), seconds), submit)) in
        (1..).zip(jobs.into_iter().zip(daily_arrivals(rng.fork(), mean_gap)))
    {
        let (user, estimate) = (draw_user(&mut rng), round_limit(seconds * rng.between(1.0, 4.0)));
        let restriction = Restriction {
            partitions: vec![if gpus > 0 { "gpu" } else { "cpu" }.into()],
            ..Restriction::default()
        };
        let shape = Shape {
            nodes,
            restriction: Some(Box::new(restriction)),
            ..Shape::cpu_only(cpus * 1000, cpus * 3072).with_gpus(gpus, WHOLE_GPU)
        };
        let account = user.bytes().last().map_or(0, |digit| u32::from(digit) % 3);
        slurm.jobs.push(SlurmJob { account, qos: 0, limit: Some(estimate), replayed: true });
        trace.push(
            NewJob {
                name: &format!("{number}"),
                user: &user,
                submit,
                runtime: Time::from_seconds(seconds),
                estimate,
            },
            shape,
        );
    }
    trace.data = JobData::Slurm(Arc::new(slurm));
    (trace.finish(), cluster)
}
