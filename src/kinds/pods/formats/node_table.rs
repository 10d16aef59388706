//! A mapped table of nodes, or of kinds of node with a count.

use crate::model::{Cluster, Error, NodeGroup, Result};
use crate::read::mapper::fields::{CPUS, Field, GPUS, MEMORY_SIZE, MODEL, field};
use crate::read::mapper::{Bound, Schema};
use crate::read::problems::Problems;
use crate::read::table::Table;
use crate::read::{Contents, Format, Reader, Role};

const FIELDS: [Field; 6] = [
    field(
        "name",
        "Name",
        &[],
        &[
            "nodename", "node", "nodeid", "hostname", "host", "machine", "server", "sn",
            "nodetype", "name", "id",
        ],
    ),
    CPUS,
    MEMORY_SIZE,
    GPUS,
    MODEL,
    field("count", "How many of it", &[], &["count", "nodes", "nodecount", "quantity"]),
];

/// Columns that only a table of jobs has begin with one of these.
const JOB_WORDS: [&str; 12] = [
    "job", "pod", "task", "user", "submi", "arriv", "start", "end", "duration", "runtime",
    "run_time", "elapsed",
];

pub const FORMAT: Format = Format {
    name: "csv-nodes",
    about: "Any table of nodes, read through the column mapper",
    role: Role::One("nodes"),
    readers: &[Reader::Mapped(&SCHEMA)],
};

const SCHEMA: Schema = Schema { name: "nodes", fields: &FIELDS, refine: |_| (), is_likely, read };

fn is_likely(mapping: &Bound) -> bool {
    let is_of_jobs = mapping
        .0
        .header
        .iter()
        .any(|(name, _)| JOB_WORDS.iter().any(|word| name.starts_with(word)));
    mapping.has("cpus")
        && (mapping.has("name") || mapping.has("count"))
        && !is_of_jobs
        && !mapping.has_times()
}

fn read(table: &mut Table, mapping: &Bound) -> Result<Contents> {
    if !mapping.has("cpus") && !mapping.has("gpus") {
        return Err(Error::input(
            "no column says what the nodes have; map nodes.cpus or nodes.gpus",
        ));
    }
    let [name, cpus, memory, gpus, model, count] =
        FIELDS.each_ref().map(|field| mapping.column(table, field));
    let (mut cluster, mut problems) = (Cluster::default(), Problems::default());
    table.each(&mut problems, |row, problems| {
        let devices = (row.amount(gpus.column, gpus.scale)? / 1000).min(u16::MAX.into()) as u16;
        let hardware = NodeGroup::new(
            cpus.cpu_milli(row)?,
            memory.memory_mib(row)?,
            devices,
            &row.text(model.column),
        );
        let name = Some(row.text(name.column).into_owned())
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| format!("line {}", row.line));
        if !count.column.exists() {
            return cluster.add_node(name, hardware).map(drop);
        }
        let copies = row.count(count.column, u16::MAX)?;
        problems.budget.spend(copies.into(), name.len())?;
        (1..=copies).try_for_each(|copy| {
            cluster.add_node(format!("{name}-{copy}"), hardware.clone()).map(drop)
        })
    })?;
    problems.with_nodes(cluster)
}
