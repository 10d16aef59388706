//! Tasks and workers that fit a catalog record, which lists none of its own.

use crate::kinds::Simulable;
use crate::model::pool::{Amounts, PoolBuilder, RESOURCES, Request, Rules, Worker};
use crate::model::units::{counted, duration};
use crate::model::{
    Cluster, NewJob, NodeGroup, Note, PoolRecord, Provenance, Rng, Settings, Time, Trace,
};
use std::sync::Arc;

const MOST_FITTED_TASKS: f64 = 1e6;
const MOST_FITTED_WORKERS: f64 = 1e4;

/// For the busiest of the managers. Its version and overhead go into `defaults`.
pub fn of(managers: &[PoolRecord], defaults: &mut Settings) -> Option<Simulable> {
    let busiest =
        managers.iter().max_by_key(|manager| manager.number("tasks_done").unwrap_or(0.0) as u64)?;
    let (trace, cluster, rules, note) = fit(busiest)?;
    if rules == Rules::WorkQueue7_1 {
        defaults.set("version", "7.1");
    }
    if let Some(overhead) = overhead_ms(busiest) {
        defaults.set("overhead_ms", overhead);
    }
    let policy = if rules == Rules::TaskVine { "taskvine" } else { "work-queue" };
    Some(Simulable { trace, cluster: Arc::new(cluster), policy, caveat: Some(note) })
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
    cluster.set_worker(
        cluster.nodes[0].name.clone(),
        Worker { disk_mb: size[2], ..Worker::default() },
    );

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
    let note = Note::new(
        "generated-tasks",
        format!(
            "A record lists no tasks, so this runs generated ones that fit its means: {} of {} on {}.",
            counted(count as f64, "task"),
            duration(mean),
            counted(worker_count as f64, "worker")
        ),
    );
    Some((pool.finish(), cluster, rules, note))
}
