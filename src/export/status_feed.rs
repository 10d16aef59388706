//! A run as a Slurm status feed.

use super::Export;
use crate::analysis::status;
use crate::model::{Clock, Error, PartitionStatus, Result, RunData, Series, Time};
use serde_json::{Map, Value};
use std::io::Write;

pub const EXPORT: Export = Export {
    name: "status-feed",
    about: "Each partition's jobs, users, nodes, cores and GPUs along a timed run on known nodes",
    extension: "json",
    applies: status::applies,
    write,
};

fn write(replay: &RunData, out: &mut dyn Write) -> Result<()> {
    let feed = status::whole_feed(replay);
    let origin = if let Clock::Dated(origin) = feed.clock { origin } else { Time::ZERO };
    let mut document = Map::new();
    for partition in &feed.partitions {
        // The newest sample comes first.
        let times: Value = partition
            .pending
            .points
            .iter()
            .rev()
            .map(|point| (origin + point.0).as_seconds())
            .collect();
        let mut add = |kind: &str, columns: Vec<(String, &Series)>| {
            let counts = |series: &Series| {
                let samples = partition.pending.points.iter().rev();
                samples.map(|sample| series.at(sample.0).round() as i64).collect::<Value>()
            };
            let table = columns
                .into_iter()
                .map(|(name, series)| (name, counts(series)))
                .chain([("time".into(), times.clone())]);
            document
                .insert(format!("{}-{kind}", partition.name), table.collect::<Map<_, _>>().into());
        };
        let jobs = [&partition.pending, &partition.running];
        add(
            "jobs",
            vec![
                ("total_jobs".into(), &Series::sum(jobs.into_iter())),
                ("pending_jobs".into(), jobs[0]),
                ("running_jobs".into(), jobs[1]),
            ],
        );
        for (kind, states) in PartitionStatus::RESOURCES.into_iter().zip(&partition.resources) {
            let total = Series::sum(states.iter());
            let columns = [("total", &total)]
                .into_iter()
                .chain(PartitionStatus::STATES.into_iter().zip(states));
            if kind != "gpus" || total.peak() > 0.0 {
                add(
                    kind,
                    columns.map(|(state, series)| (format!("{state}_{kind}"), series)).collect(),
                );
            }
        }
        for (kind, users) in [
            ("pending-users", &partition.pending_users),
            ("running-users", &partition.running_users),
        ] {
            add(kind, users.iter().map(|(user, jobs)| (user.clone(), jobs)).collect());
        }
    }
    serde_json::to_writer(out, &document).map_err(|error| Error::input(error.to_string()))
}
