//! Every attempt of a run, with what it held, as CSV.

use super::Export;
use super::jobs::as_text;
use crate::model::{Result, RunData};
use std::io::Write;

pub const EXPORT: Export = Export {
    name: "attempts",
    about: "Each attempt on each node, with what it held",
    extension: "csv",
    applies: |replay| !replay.run.attempts.is_empty(),
    write,
};

fn write(RunData { workload, cluster, run }: &RunData, out: &mut dyn Write) -> Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record([
        "id",
        "node",
        "outcome",
        "start_s",
        "end_s",
        "cpus",
        "memory_mib",
        "disk_mib",
        "gpus",
        "submit_s",
        "queued_s",
        "user",
    ])?;
    for (index, attempt) in run.attempts.iter().enumerate() {
        for part in run.allocations_of(index) {
            let node = cluster.nodes.get(part.node()).map_or("", |node| &node.name);
            let texts = [workload.name(attempt.job), node, attempt.outcome.describe()]
                .map(|text| as_text(text).into_owned());
            let [cpu_milli, memory, gpu_milli] = part.amounts().map(|amount| amount as f64);
            let numbers = [
                attempt.start.as_seconds(),
                attempt.end.as_seconds(),
                cpu_milli / 1000.0,
                memory,
                part.disk_mib.into(),
                gpu_milli / 1000.0,
                workload[attempt.job].submit.as_seconds(),
                attempt.queued.as_seconds(),
            ];
            let user = as_text(workload.user(attempt.job)).into_owned();
            csv.write_record(
                texts.into_iter().chain(numbers.map(|number| number.to_string())).chain([user]),
            )?;
        }
    }
    Ok(csv.flush()?)
}
