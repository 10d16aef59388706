//! A table of each task's time on each machine, with what each edge costs between two machines.

use super::{INSTANCE, instance, time};
use crate::model::workflow::{DagBuilder, MAX_VMS, Task, Vm};
use crate::model::{Clock, Error, Result};
use crate::read::Contents;
use crate::read::json::Document;
use crate::read::problems::Problems;
use crate::read::table::{Column, Table};
use crate::read::{Format, Reader};
use serde::Deserialize;
use serde_json::Value;

pub const FORMAT: Format = Format {
    name: "task-costs",
    about: "Each task's time on each machine, and the cost of each edge, as JSON or CSV",
    role: INSTANCE,
    readers: &[
        Reader::Json {
            matches: |head| head.contains("\"tasks\"") && head.contains("\"times\""),
            read: read_json,
        },
        Reader::Table { columns: &["task", "parents"], read: read_table },
    ],
};

#[derive(Default, Deserialize)]
struct Costs {
    tasks: Vec<Timed>,
    #[serde(default)]
    edges: Vec<Edge>,
}

/// A task's name, which JSON may give as a number.
#[derive(Deserialize)]
#[serde(from = "Value")]
struct Name(Box<str>);

impl From<Value> for Name {
    fn from(id: Value) -> Name {
        Name(id.as_str().map_or_else(|| id.to_string().into(), Box::from))
    }
}

#[derive(Deserialize)]
struct Timed {
    id: Name,
    times: Vec<f64>,
}

#[derive(Deserialize)]
struct Edge {
    from: Name,
    to: Name,
    #[serde(default)]
    comm: f64,
}

fn read_json(document: Document) -> Result<Contents> {
    workflow(document.parse()?, Problems::default())
}

/// `parents` reads `a:18 b:9`; every other column is a machine.
fn read_table(table: &mut Table) -> Result<Contents> {
    let (task, parents) = (table.column("task"), table.column("parents"));
    let others =
        table.header().iter().filter(|name| !["", "task", "parents"].contains(&name.as_str()));
    let machines: Vec<Column> = others.map(|name| table.column(name)).collect();
    let (mut costs, mut problems) = (Costs::default(), Problems::default());
    table.each(&mut problems, |row, _| {
        let stated = |&machine| row.number(machine)?.ok_or_else(|| row.refuse(machine, "a time"));
        let (id, times) = (row.text(task), machines.iter().map(stated).collect::<Result<_>>()?);
        let edge = |parent: &str| {
            let (from, comm) = parent.rsplit_once(':').unwrap_or((parent, "0"));
            let comm = comm
                .replace(',', ".")
                .parse()
                .map_err(|_| row.refuse(parents, "a list such as \"a:18 b:9\""))?;
            Ok(Edge { from: Name(from.into()), to: Name((*id).into()), comm })
        };
        costs
            .edges
            .extend(row.text(parents).split_whitespace().map(edge).collect::<Result<Vec<_>>>()?);
        costs.tasks.push(Timed { id: Name(id.into()), times });
        Ok(())
    })?;
    workflow(costs, problems)
}

fn workflow(costs: Costs, mut problems: Problems) -> Result<Contents> {
    let Some(machines) = costs.tasks.first().map(|task| task.times.len()) else {
        return Err(Error::input("no usable tasks in it"));
    };
    if !(1..=MAX_VMS).contains(&machines) {
        return Err(Error::input(format!(
            "a task needs a time on each of 1 to {MAX_VMS} machines"
        )));
    }
    let mut builder = DagBuilder::for_tasks(costs.tasks.len());
    for Timed { id: Name(name), mut times } in costs.tasks {
        if times.len() != machines {
            let count = times.len();
            return Err(Error::input(format!(
                "task {name} has {count} times, and the first task {machines}"
            )));
        }
        for stated in &mut times {
            *stated = time(*stated, &mut problems)?;
        }
        let cpu_time = times.iter().sum::<f64>() / machines as f64;
        builder.add_task(&name, "", Task { cpu_time, times, ..Task::default() })?;
    }
    builder.dag.files.reserve_exact(costs.edges.len());
    for edge in costs.edges {
        // A file of that size, on links of bandwidth 1.
        let (parent, child) = builder.link(&edge.from.0, &edge.to.0)?;
        let file = builder.add_output(parent, time(edge.comm, &mut problems)?);
        builder.dag.tasks[child].inputs.push(file);
    }
    let vms = (0..machines).map(|column| Vm { column: Some(column), ..Vm::of_speed(1.0, 1.0) });
    instance(builder, Clock::Elapsed, Some(Vm::cluster(vms)), problems)
}
