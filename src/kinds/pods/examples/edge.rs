//! A burst of short tasks on a mixed edge cluster, under the edge scheduler's model.

use crate::generate::Recipe;
use crate::model::{
    Cluster, JobData, NewJob, NodeGroup, Shape, Slowdown, Time, Trace, TraceBuilder, WHOLE_GPU,
};

const BASELINE: f64 = 0.25;
/// The mean run time, transfer included, that the arrival rate is worked out from.
const MEAN_SECONDS: f64 = 2.5;

pub fn generate(Recipe { jobs, size, offered_load, mut rng }: Recipe) -> (Trace, Cluster) {
    let node = |cpus: i64, gib: i64, gpus, model| {
        NodeGroup::new(cpus * 1000, gib * 1024, gpus, model).with_baseline(BASELINE)
    };
    let quarter = size / 4;
    let cluster = Cluster::of_groups([
        (size - 2 * quarter, node(64, 256, 2, "P100")),
        (quarter, node(96, 384, 4, "T4")),
        (quarter, node(128, 768, 8, "V100")),
    ]);
    // Weight, then cores, GiB and GPUs.
    let sizes = [(2.0, (8, 16, 0)), (4.0, (6, 24, 1)), (5.0, (12, 48, 1)), (1.0, (24, 96, 2))];
    let wishes = [(6.0, ""), (2.0, "T4"), (2.0, "V100")];
    let mean_gap = MEAN_SECONDS / (cluster.gpus() as f64 * offered_load);
    let (mut trace, mut transfers, mut now) = (TraceBuilder::default(), Vec::new(), 1.0);
    for number in 1..=jobs {
        now += rng.exponential(mean_gap);
        let (&(cpus, gib, gpus), &wish) = (rng.weighted(&sizes), rng.weighted(&wishes));
        let shape = Shape::cpu_only(cpus * 1000, gib * 1024).with_gpus(gpus, WHOLE_GPU);
        let models = (gpus > 0 && !wish.is_empty()).then(|| wish.to_owned()).into_iter().collect();
        let (compute, transfer) =
            (Time::from_seconds(rng.between(0.1, 3.0)), Time::from_seconds(rng.between(0.3, 1.6)));
        let job = NewJob {
            name: &format!("task-{number}"),
            submit: Time::from_seconds(now),
            runtime: compute + transfer,
            ..NewJob::default()
        };
        trace.push(job, Shape { models, ..shape });
        transfers.push(transfer);
    }
    trace.data = JobData::Edge(Slowdown::new(transfers.into()));
    (trace.finish(), cluster)
}
