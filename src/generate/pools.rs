//! Worker pools and sites: the examples, and stand-ins for inputs that hold no tasks of their own.

use super::Recipe;
use crate::model::pool::{Amounts, PoolBuilder, RESOURCES, Request, Rules, Worker};
use crate::model::sites::{self, Site};
use crate::model::units::{counted, duration};
use crate::model::{
    Cluster, Dataset, NewJob, NodeGroup, Note, PoolRecord, Provenance, Record, Rng, SiteProfile,
    SizeClass, Time, Trace,
};
use std::rc::Rc;

const MOST_FITTED_TASKS: f64 = 1e6;
const MOST_FITTED_WORKERS: f64 = 1e4;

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
    cluster.workers = cluster
        .nodes
        .iter()
        .zip(joins)
        .map(|(node, joins)| (node.name.clone(), Worker { joins, ..Worker::default() }))
        .collect();
    cluster
}

/// Tasks of three widths, on workers that trickle in.
pub fn opportunistic(Recipe { jobs, size, mut rng, .. }: Recipe) -> (Trace, Cluster) {
    let mix = [
        (6.0, ("simulate", 240.0, 1, Some(2000), 900.0)),
        (2.0, ("fit", 300.0, 3, Some(4000), 2000.0)),
        (1.0, ("merge", 120.0, 2, Some(6000), 3000.0)),
    ];
    (tasks(jobs, &mix, &mut rng), workers(size, &mut rng))
}

/// Tasks that all ask for the memory that only the largest need.
pub fn cautious(Recipe { jobs, size, mut rng, .. }: Recipe) -> (Trace, Cluster) {
    (
        tasks(jobs, &[(1.0, ("assemble", 200.0, 1, Some(8000), 1100.0))], &mut rng),
        workers(size, &mut rng),
    )
}

fn default_bag() -> Trace {
    sites::bag(1, Time::SECOND)
}

/// Three made-up machines.
pub fn three_sites(_: Recipe) -> (Trace, Cluster) {
    let site = |name: &str, width: u32, nodes, load, hours: f64| {
        let size = |(count, share): (u32, f64)| SizeClass {
            cores: count * width,
            charged_cores: count * width,
            share,
            mean_hours: hours,
        };
        let sizes = [(1, 0.55), (2, 0.2), (4, 0.15), (8, 0.07), (16, 0.03)].map(size).into();
        Site {
            nodes,
            load,
            ..Site::new(SiteProfile { name: name.into(), sizes, ..SiteProfile::default() })
        }
    };
    (
        default_bag(),
        Site::cluster(vec![
            site("campus", 16, 48, 0.88, 3.0),
            site("regional", 24, 96, 0.93, 4.0),
            site("national", 48, 192, 0.96, 5.0),
        ]),
    )
}

/// Gives a record something to simulate.
pub fn complete(dataset: &mut Dataset) {
    let (trace, cluster, policy) = match &dataset.record {
        Some(Record::Sites(sites)) => (
            default_bag(),
            Site::cluster(sites.iter().cloned().map(Site::new).collect()),
            "late-binding",
        ),
        Some(Record::Pool(managers)) => {
            let busiest = managers
                .iter()
                .max_by_key(|manager| manager.number("tasks_done").unwrap_or(0.0) as u64);
            let Some((trace, cluster, rules, note)) = busiest.and_then(fit) else { return };
            dataset.caveat = Some(note);
            if rules == Rules::WorkQueue7_1 {
                dataset.defaults.set("version", "7.1");
            }
            busiest
                .and_then(overhead_ms)
                .into_iter()
                .for_each(|overhead| dataset.defaults.set("overhead_ms", overhead));
            (trace, cluster, if rules == Rules::TaskVine { "taskvine" } else { "work-queue" })
        }
        _ => return,
    };
    (dataset.trace, dataset.cluster, dataset.policy) =
        (Some(trace), Some(Rc::new(cluster)), Some(policy));
}

fn overhead_ms(manager: &PoolRecord) -> Option<f64> {
    let micros = manager.number("time_send")? + manager.number("time_receive")?;
    Some(
        (micros / manager.number("tasks_dispatched").filter(|&count| count > 0.0)? / 10.0).round()
            / 100.0,
    )
}

/// As many tasks as were submitted, with the record's mean run time, and workers enough to run as
/// many at once as it did on average.
fn fit(manager: &PoolRecord) -> Option<(Trace, Cluster, Rules, Note)> {
    let positive = |key: &str| manager.number(key).filter(|&value| value > 0.0 && value < 1e18);
    let (seconds, text) = (positive("time_workers_execute")? / 1e6, |key: &str| {
        manager.fields.get(key).map_or("", String::as_str)
    });
    let (mean, count) = (
        seconds / positive("tasks_done")?,
        positive("tasks_submitted")?.clamp(1.0, MOST_FITTED_TASKS) as usize,
    );
    let rules = match text("version") {
        _ if text("type").eq_ignore_ascii_case("vine_manager") => Rules::TaskVine,
        version if version.starts_with("7.1.") => Rules::WorkQueue7_1,
        _ => Rules::WorkQueue7_16,
    };
    let categories = manager.categories();
    let main = categories
        .iter()
        .max_by_key(|category| category.number("tasks_done").unwrap_or(0.0) as u64);
    let asks = RESOURCES.map(|resource| {
        let usual = || {
            Some(positive(&format!("capacity_{resource}"))? / positive("capacity_tasks")?)
                .filter(|&amount| resource != "gpus" || amount >= 0.5)
        };
        main.and_then(|category| category.number(&format!("max_{resource}")))
            .or_else(usual)
            .map(|amount| amount.clamp(0.0, 1e9).round() as i64)
    });
    let size: Amounts = std::array::from_fn(|resource| {
        let name = RESOURCES[resource];
        let stated = positive(&format!("{name}_largest"))
            .or_else(|| Some(positive(&format!("{name}_total"))? / positive("workers_connected")?));
        let least = asks[resource].unwrap_or(i64::from(resource < 3));
        stated.map_or(4 * least, |amount| (amount as i64).max(least)).min(if resource == 3 {
            64
        } else {
            1 << 30
        })
    });
    let given = rules.allocation(&asks, &size, 0);
    let each = (0..4)
        .filter(|&resource| given[resource] > 0)
        .map(|resource| size[resource] / given[resource])
        .min()
        .unwrap_or(1)
        .max(1);
    let age = manager.age().unwrap_or(seconds);
    let worker_count =
        (seconds / age / each as f64).round().clamp(1.0, MOST_FITTED_WORKERS) as usize;
    let hardware = NodeGroup {
        name: "worker".into(),
        ..NodeGroup::new(size[0] * 1000, size[1], size[3] as u16, "")
    };
    let mut cluster = Cluster {
        provenance: Provenance::Assumed,
        ..Cluster::of_groups([(worker_count, hardware)])
    };
    cluster
        .workers
        .insert(cluster.nodes[0].name.clone(), Worker { disk_mb: size[2], ..Worker::default() });

    let (mut rng, mut pool) = (Rng::new(0, "fitted"), PoolBuilder::default());
    let draws: Vec<f64> = (0..count).map(|_| rng.lognormal(1.0, 0.4)).collect();
    let scale = mean * count as f64 / draws.iter().sum::<f64>();
    let category =
        main.and_then(|category| category.fields.get("category").cloned()).unwrap_or_default();
    let request = Request { category, asks, busy_cores: asks[0], ..Request::default() };
    for (draw, number) in draws.into_iter().zip(1..) {
        pool.push(
            NewJob {
                name: &format!("generated-{number}"),
                runtime: Time::from_seconds(draw * scale),
                ..NewJob::default()
            },
            &request,
            0,
        );
    }
    let note = Note::new(format!(
        "A record lists no tasks, so this runs generated ones that fit its means: {} of {} on {}.",
        counted(count as f64, "task"),
        duration(mean),
        counted(worker_count as f64, "worker")
    ));
    Some((pool.finish(), cluster, rules, note))
}
