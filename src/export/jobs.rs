//! A run's jobs as CSV or JSON.

use super::Export;
use crate::model::{Allocation, Replay, Result, Time};
use serde_json::{Value, json};
use std::borrow::Cow;
use std::io::Write;

pub const EXPORT: Export = Export {
    name: "jobs",
    about: "Each job's times and nodes",
    extension: "csv",
    applies: |replay| !replay.workload.jobs.is_empty(),
    write,
};

pub const JSON: Export =
    Export { name: "jobs-json", extension: "json", write: write_json, ..EXPORT };

const HEADER: [&str; 11] = [
    "id", "submit_s", "start_s", "end_s", "nodes", "wait_s", "outcome", "attempts", "user", "cpus",
    "gpus",
];

/// Stops a spreadsheet from taking a name for a formula.
pub fn as_text(cell: &str) -> Cow<'_, str> {
    let is_formula =
        cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}").into() } else { cell.into() }
}

/// One row for each job, in order of submission, with its last attempt. Dropped jobs have no times.
fn rows(replay: &Replay) -> impl Iterator<Item = [Value; HEADER.len()]> {
    let Replay { workload, cluster, run } = replay;
    workload.ids().zip(replay.tries()).map(|(job, tries)| {
        let seconds = |time: Option<Time>| json!(time.map(Time::as_seconds));
        let (span, shape) =
            (tries.last.map(|index| run.attempts[index].span()), workload.shape(job));
        let mut nodes: Vec<_> = tries
            .last
            .into_iter()
            .flat_map(|index| run.allocations_of(index))
            .map(Allocation::node)
            .collect();
        nodes.dedup();
        let names: Vec<&str> =
            nodes.iter().filter_map(|&node| Some(cluster.nodes.get(node)?.name.as_str())).collect();
        // A workflow's task takes a GPU wherever it finds one.
        let taken = tries
            .last
            .filter(|_| workload.workflow.is_some())
            .map(|index| run.amounts_of(index)[2]);
        [
            json!(workload.name(job)),
            seconds(Some(workload[job].submit)),
            seconds(span.map(|span| span.from)),
            seconds(span.map(|span| span.to)),
            json!(names.join(" ")),
            seconds(tries.wait),
            json!(tries.outcome(run)),
            json!(tries.count),
            json!(workload.user(job)),
            json!(shape.cpu_milli as f64 * f64::from(shape.nodes) / 1000.0),
            json!(taken.unwrap_or(shape.total_gpu_milli()) as f64 / 1000.0),
        ]
    })
}

fn write(replay: &Replay, out: &mut dyn Write) -> Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(HEADER)?;
    let text = |cell: Value| {
        cell.as_str()
            .map(|text| as_text(text).into())
            .or(cell.as_f64().map(|number| number.to_string()))
            .unwrap_or_default()
    };
    rows(replay).try_for_each(|row| csv.write_record(row.map(text)))?;
    Ok(csv.flush()?)
}

fn write_json(replay: &Replay, out: &mut dyn Write) -> Result<()> {
    for (position, row) in rows(replay).enumerate() {
        writeln!(
            out,
            "{}{}",
            if position == 0 { '[' } else { ',' },
            Value::from_iter(HEADER.into_iter().zip(row))
        )?;
    }
    Ok(writeln!(out, "]")?)
}
