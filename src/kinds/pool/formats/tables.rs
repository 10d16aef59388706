//! A pool to simulate, as one table of tasks and one of workers. An empty cell asks for nothing.

use super::hardware;
use crate::model::pool::{Departure, PoolBuilder, Request, Worker};
use crate::model::{Cluster, Error, MAX_GPUS_PER_NODE, NewJob, Result, Time};
use crate::read::problems::Problems;
use crate::read::table::{Column, Row, Table};
use crate::read::{Contents, Format, Part, Reader, Role};

pub const TASKS: Format = Format {
    name: "pool-tasks",
    about: "A pool's tasks, with their categories and requests",
    role: Role::One("tasks"),
    readers: &[
        Reader::Table {
            columns: &["task_id", "submit_s", "category", "sleep_ms"],
            read: read_tasks,
        },
        Reader::Table {
            columns: &["task_id", "submit_s", "category", "runtime_s"],
            read: read_tasks,
        },
    ],
};

pub const WORKERS: Format = Format {
    name: "pool-workers",
    about: "A pool's workers, with when they join and are lost",
    role: Role::One("workers"),
    readers: &[Reader::Table {
        columns: &["host", "start_s", "cores", "memory_mb", "idle_timeout_s"],
        read: read_workers,
    }],
};

const RESOURCES: [&str; 4] = ["cores", "memory_mb", "disk_mb", "gpus"];

fn length(row: &Row, column: Column) -> Result<Option<Time>> {
    match row.seconds(column)? {
        Some(time) if time < Time::ZERO => Err(row.refuse(column, "a time from 0 up")),
        time => Ok(time),
    }
}

fn amounts(row: &Row, columns: [Column; 4]) -> Result<[Option<i64>; 4]> {
    let amount = |column| row.number(column)?.map(|_| row.amount(column, 1.0)).transpose();
    row.count(columns[3], MAX_GPUS_PER_NODE)?;
    Ok([amount(columns[0])?, amount(columns[1])?, amount(columns[2])?, amount(columns[3])?])
}

fn read_tasks(table: &mut Table) -> Result<Contents> {
    let [id, submit, category, millis, seconds, priority, peak] =
        ["task_id", "submit_s", "category", "sleep_ms", "runtime_s", "priority", "peak_memory_mb"]
            .map(|name| table.column(name));
    let resources = RESOURCES.map(|name| table.column(name));
    let (mut pool, mut problems) = (PoolBuilder::default(), Problems::default());
    table.each(&mut problems, |row, _| {
        let runtime = length(row, seconds)?.or(length(row, millis)?.map(|time| time.scaled(0.001)));
        let runtime = runtime.ok_or_else(|| Error::input("the task has no run time"))?;
        let (asks, priority) = (
            amounts(row, resources)?,
            row.number(priority)?.unwrap_or(0.0).clamp(-1e15, 1e15) as i64,
        );
        let request = Request {
            category: row.text(category).into(),
            asks,
            priority,
            busy_cores: asks[0],
            is_library: false,
        };
        let job = NewJob {
            name: &row.text(id),
            submit: length(row, submit)?.unwrap_or_default(),
            runtime,
            ..NewJob::default()
        };
        pool.push(job, &request, row.amount(peak, 1.0)?.min(u32::MAX.into()) as u32);
        Ok(())
    })?;
    let problems = problems.finish(!pool.trace.is_empty(), "tasks")?;
    Ok(Contents::new(
        Part::Jobs { trace: pool.finish(), policy: "work-queue", cluster: None },
        problems,
    ))
}

/// It may have no rows, when a factory starts the workers.
fn read_workers(table: &mut Table) -> Result<Contents> {
    let [host, start, timeout, slowdown, kill] =
        ["host", "start_s", "idle_timeout_s", "slowdown", "kill_s"].map(|name| table.column(name));
    let resources = RESOURCES.map(|name| table.column(name));
    let (mut cluster, mut problems, mut rows) = (Cluster::default(), Problems::default(), 0);
    table.each(&mut problems, |row, _| {
        rows += 1;
        let (size, name) = (amounts(row, resources)?, row.text(host).into_owned());
        let factor = Some(row.number(slowdown)?.unwrap_or(1.0))
            .filter(|factor| (1e-6..1e6).contains(factor));
        let worker = Worker {
            joins: length(row, start)?.unwrap_or_default(),
            leaves: length(row, kill)?.map(|time| (time, Departure::Lost)),
            disk_mb: size[2].unwrap_or(Worker::default().disk_mb),
            slowdown: factor.ok_or_else(|| row.refuse(slowdown, "a factor above 0"))?,
            idle_timeout: length(row, timeout)?,
        };
        if cluster.worker(&name).is_some() {
            return Err(Error::input(format!("two workers are named {name}")));
        }
        cluster.set_worker(name.clone(), worker);
        cluster.add_node(name, hardware(size.map(Option::unwrap_or_default))).map(drop)
    })?;
    if rows == 0 {
        Ok(Contents::new(Part::Nodes(cluster), Vec::new()))
    } else {
        problems.with_nodes(cluster)
    }
}
