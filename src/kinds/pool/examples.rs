//! Made-up worker pools.

use crate::generate::{Example, Recipe};
use crate::model::pool::{PoolBuilder, Request, Worker};
use crate::model::{Cluster, ClusterData, NewJob, NodeGroup, Rng, Time, Trace};

pub const EXAMPLES: &[Example] = &[
    Example {
        name: "pool",
        question: "What do evictions cost my pool?",
        about: "Work Queue workers trickle in and are taken away, and their tasks start again from zero.",
        policy: "work-queue",
        baseline: Some("taskvine"),
        settings: &[("jobs", "900"), ("size", "12"), ("lifetime_s", "2400"), ("rejoin_s", "300")],
        generate: opportunistic,
    },
    Example {
        name: "memory",
        question: "Can the manager size my tasks?",
        about: "Every task asks for 8 GB. After 25 of them, the manager knows that few need it.",
        policy: "taskvine",
        baseline: None,
        settings: &[("jobs", "700"), ("size", "6"), ("category_mode", "max-throughput")],
        generate: cautious,
    },
];

/// A category: its share of the tasks, its name, median seconds, cores, memory asked, and median peak.
type Category = (f64, (&'static str, f64, i64, Option<i64>, f64));

fn tasks(jobs: usize, categories: &[Category], rng: &mut Rng) -> Trace {
    let mut pool = PoolBuilder::default();
    let request = |&(share, (name, seconds, cores, memory, peak)): &Category| {
        let asks = [Some(cores), memory, None, Some(0)];
        (
            share,
            (
                Request {
                    category: name.into(),
                    asks,
                    busy_cores: Some(cores),
                    ..Request::default()
                },
                seconds,
                peak,
            ),
        )
    };
    let requests: Vec<_> = categories.iter().map(request).collect();
    for number in 1..=jobs {
        let (request, seconds, peak) = rng.weighted(&requests);
        let runtime = Time::from_seconds(rng.lognormal(*seconds, 0.4).round().max(1.0));
        let peak = rng.lognormal(*peak, 0.6).min(request.asks[1].unwrap_or(0) as f64);
        pool.push(
            NewJob { name: &number.to_string(), runtime, ..NewJob::default() },
            request,
            peak as u32,
        );
    }
    pool.finish()
}

fn workers(count: usize, rng: &mut Rng) -> Cluster {
    let mut cluster = Cluster::of_groups([(
        count,
        NodeGroup { name: "worker".into(), ..NodeGroup::new(8000, 16_384, 0, "") },
    )]);
    let mut joins: Vec<Time> =
        (0..count).map(|_| Time::from_seconds(rng.exponential(120.0).round())).collect();
    joins.sort_unstable();
    let workers = cluster
        .nodes
        .iter()
        .zip(joins)
        .map(|(node, joins)| (node.name.clone(), Worker { joins, ..Worker::default() }));
    cluster.data = ClusterData::Pool(workers.collect());
    cluster
}

/// Tasks of three widths, on workers that trickle in.
fn opportunistic(Recipe { jobs, size, mut rng, .. }: Recipe) -> (Trace, Cluster) {
    let mix = [
        (6.0, ("simulate", 240.0, 1, Some(2000), 900.0)),
        (2.0, ("fit", 300.0, 3, Some(4000), 2000.0)),
        (1.0, ("merge", 120.0, 2, Some(6000), 3000.0)),
    ];
    (tasks(jobs, &mix, &mut rng), workers(size, &mut rng))
}

/// Tasks that all ask for the memory that only the largest need.
fn cautious(Recipe { jobs, size, mut rng, .. }: Recipe) -> (Trace, Cluster) {
    (
        tasks(jobs, &[(1.0, ("assemble", 200.0, 1, Some(8000), 1100.0))], &mut rng),
        workers(size, &mut rng),
    )
}
