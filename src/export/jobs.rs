//! A run's jobs as CSV or JSON.

use super::Export;
use crate::model::columns::{self, Values};
use crate::model::{JobColumn, Result, RunData};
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

/// These come first and in this order, since scripts may count columns.
const FIRST_KEYS: [&str; 11] = [
    "id", "submit_s", "start_s", "end_s", "nodes", "wait_s", "outcome", "attempts", "user", "cpus",
    "gpus",
];

/// Stops a spreadsheet from taking a name for a formula.
pub fn as_text(cell: &str) -> Cow<'_, str> {
    let is_formula =
        cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}").into() } else { cell.into() }
}

pub fn columns(replay: &RunData) -> Vec<JobColumn> {
    let mut columns = replay.workload.columns();
    columns.retain(|column| !matches!(column.values, Values::Summary { .. }));
    columns.sort_by_key(|column| {
        FIRST_KEYS.iter().position(|&key| key == column.key).unwrap_or(FIRST_KEYS.len())
    });
    columns
}

/// One row for each job, in order of submission. Dropped jobs have no times.
fn write(replay: &RunData, out: &mut dyn Write) -> Result<()> {
    let (columns, mut csv) = (columns(replay), csv::Writer::from_writer(out));
    csv.write_record(columns.iter().map(|column| column.key))?;
    for row in replay.rows() {
        for column in &columns {
            match column.text(row) {
                Some(text) => csv.write_field(&*as_text(&text))?,
                None => csv.write_field(
                    column.number(row).map(|number| number.to_string()).unwrap_or_default(),
                )?,
            }
        }
        csv.write_record(None::<&str>)?;
    }
    Ok(csv.flush()?)
}

fn write_json(replay: &RunData, out: &mut dyn Write) -> Result<()> {
    let columns = columns(replay);
    for (position, row) in replay.rows().enumerate() {
        let cell = |column: &JobColumn| match (column.text(row), column.number(row)) {
            (Some(text), _) => json!(text),
            (_, Some(count)) if column.key == columns::ATTEMPTS.key => json!(count as u64),
            (_, number) => json!(number),
        };
        let object = Value::from_iter(columns.iter().map(|column| (column.key, cell(column))));
        writeln!(out, "{}{object}", if position == 0 { '[' } else { ',' })?;
    }
    Ok(writeln!(out, "{}]", if replay.workload.jobs.is_empty() { "[" } else { "" })?)
}
