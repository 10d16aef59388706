//! A Slurm status feed as ACCRE publishes it: `<partition>-<kind>` keys, each a table of series.

use crate::model::{Clock, Error, Note, PartitionStatus, Result, Series, StatusFeed, Time};
use crate::read::json::Document;
use crate::read::{Contents, Format, Part, Reader, Role};
use indexmap::IndexMap;
use std::sync::Arc;

pub const FORMAT: Format = Format {
    name: "status-feed",
    about: "A Slurm cluster's jobs, nodes, cores and GPUs by partition over time",
    role: Role::Whole,
    readers: &[Reader::Json { matches, read }],
};

const KINDS: [&str; 6] = ["pending-users", "running-users", "jobs", "nodes", "cores", "gpus"];

/// Series by name, and `time` in Unix seconds.
type Columns = IndexMap<String, Vec<Option<f64>>>;

fn matches(head: &str) -> bool {
    let has_kind = KINDS.iter().any(|kind| head.contains(&format!("-{kind}\"")));
    has_kind
        && ["\"time\"", "\"total_jobs\"", "\"total_nodes\""].iter().any(|key| head.contains(key))
}

fn read(document: Document) -> Result<Contents> {
    let tables: IndexMap<String, Columns> = document.parse()?;
    let times = tables.values().filter_map(|table| table.get("time")).flatten().flatten();
    let origin =
        times.copied().reduce(f64::min).ok_or_else(|| Error::input("it has no samples"))?;
    let mut partitions: IndexMap<&str, PartitionStatus> = IndexMap::new();
    let mut problems = Vec::new();
    for (key, table) in &tables {
        let split = |kind: &&'static str| Some((key.strip_suffix(kind)?.strip_suffix('-')?, *kind));
        let Some((name, kind)) = KINDS.iter().find_map(split) else {
            problems.push(Note::new(
                "unknown-series",
                format!("skipped \"{key}\": not a partition's jobs, users or resources"),
            ));
            continue;
        };
        let partition = partitions.entry(name).or_default();
        partition.name = name.to_owned();
        fill(partition, kind, series(key, table, origin)?);
    }
    let clock = Clock::Dated(Time::from_seconds(origin));
    let feed = StatusFeed { clock, partitions: partitions.into_values().collect() };
    Ok(Contents::new(Part::Record(Arc::new(feed)), problems))
}

fn series(key: &str, table: &Columns, origin: f64) -> Result<IndexMap<String, Series>> {
    let times =
        table.get("time").ok_or_else(|| Error::input(format!("\"{key}\" has no \"time\"")))?;
    let columns = table.iter().filter(|(name, _)| *name != "time").map(|(name, values)| {
        if values.len() != times.len() {
            let counts = format!("{} values for {} times", values.len(), times.len());
            return Err(Error::input(format!("\"{name}\" of \"{key}\" has {counts}")));
        }
        let samples = times.iter().zip(values);
        let points =
            samples.filter_map(|(&t, &value)| Some((Time::from_seconds(t? - origin), value?)));
        Ok((name.clone(), Series::sorted(points.collect())))
    });
    columns.collect()
}

fn fill(partition: &mut PartitionStatus, kind: &str, mut series: IndexMap<String, Series>) {
    let mut take = |name: &str| series.shift_remove(name).unwrap_or_default();
    if let Some(resource) = PartitionStatus::RESOURCES.iter().position(|name| *name == kind) {
        partition.resources[resource] =
            PartitionStatus::STATES.map(|state| take(&format!("{state}_{kind}")));
    } else if kind == "jobs" {
        (partition.pending, partition.running) = (take("pending_jobs"), take("running_jobs"));
    } else {
        // A table without users holds one placeholder, all zeros.
        series.retain(|_, jobs| jobs.peak() > 0.0);
        match kind {
            "pending-users" => partition.pending_users = series,
            _ => partition.running_users = series,
        }
    }
}
