//! How a pool's manager and factory were set up, as JSON.

use super::hardware;
use crate::model::pool::Worker;
use crate::model::{Cluster, NodeGroup, Note, Result, Settings};
use crate::read::json::Document;
use crate::read::{Contents, Format, Part, Reader, Role};
use indexmap::IndexMap;
use serde::Deserialize;

pub const FORMAT: Format = Format {
    name: "pool-settings",
    about: "A pool's system, worker selection, fast abort and factory",
    role: Role::One("settings"),
    readers: &[Reader::Json { matches, read }],
};

fn matches(head: &str) -> bool {
    head.contains("\"system\"")
        && ["\"work_queue\"", "\"taskvine\""].iter().any(|system| head.contains(system))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manager {
    system: String,
    version: String,
    algorithm: Option<String>,
    tune: IndexMap<String, f64>,
    fast_abort_by_category: IndexMap<String, f64>,
    fast_abort_queue_wide: Option<f64>,
    shared_input_bytes: Option<f64>,
    /// By the names of its command's options.
    factory: Option<IndexMap<String, f64>>,
}

fn read(document: Document) -> Result<Contents> {
    let manager: Manager = document.parse()?;
    let (mut defaults, mut problems) = (Settings::default(), Vec::new());
    let mut multipliers: Vec<String> = manager
        .fast_abort_by_category
        .iter()
        .map(|(name, times)| format!("{name}:{times}"))
        .collect();
    if let Some(times) = manager.fast_abort_queue_wide {
        multipliers.insert(0, format!("default:{times}"));
        problems.push(Note::new("inert-fast-abort", "a queue-wide fast abort does nothing for tasks in a named category; set it on the category"));
    }
    defaults.set("fast_abort", multipliers.join(","));
    if let Some(name) = manager.algorithm {
        defaults.set("selection", name.to_lowercase());
    }
    if manager.version.starts_with("7.1.") {
        defaults.set("version", "7.1");
    }
    let option = |name: &str| manager.factory.as_ref()?.get(name).copied();
    let numbers = [
        ("wait_for_workers", manager.tune.get("wait-for-workers").copied()),
        ("input_mb", manager.shared_input_bytes.map(|bytes| bytes / f64::from(1 << 20))),
        ("factory_min", option("min-workers")),
        ("factory_max", option("max-workers")),
        ("factory_per_cycle", option("workers-per-cycle")),
        ("tasks_per_worker", option("tasks-per-worker")),
        ("idle_timeout_s", option("timeout")),
    ];
    numbers
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
        .for_each(|(key, value)| defaults.set(key, value));
    if manager.factory.is_some() {
        defaults.set("factory", "on");
    }
    let workers = option("cores").map(|_| {
        let size = ["cores", "memory", "disk", "gpus"]
            .map(|name| option(name).unwrap_or(0.0).clamp(0.0, 1e9) as i64);
        let count = option("max-workers").unwrap_or(100.0).clamp(1.0, 100_000.0) as usize;
        let mut cluster =
            Cluster::of_groups([(count, NodeGroup { name: "factory".into(), ..hardware(size) })]);
        let disk_mb = if size[2] > 0 { size[2] } else { Worker::default().disk_mb };
        cluster.set_worker(cluster.nodes[0].name.clone(), Worker { disk_mb, ..Worker::default() });
        cluster
    });
    let policy = if manager.system == "taskvine" { "taskvine" } else { "work-queue" };
    Ok(Contents::new(Part::PoolSettings { policy, workers }, problems).with_defaults(defaults))
}
