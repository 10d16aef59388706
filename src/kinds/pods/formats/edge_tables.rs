//! The node and task tables of the ScheduleSimPy edge scheduler. They select its model: one
//! decision each millisecond, no queueing, and GPU models as a preference.

use crate::model::{
    Cluster, JobData, MAX_GPUS_PER_NODE, NewJob, NodeGroup, Result, Settings, Shape, Slowdown,
    Time, TraceBuilder, WHOLE_GPU,
};
use crate::read::problems::Problems;
use crate::read::table::Table;
use crate::read::{Contents, Format, Reader, Role};
use std::sync::Arc;

pub const NODES: Format = Format {
    name: "edge-nodes",
    about: "The edge scheduler's nodes, with their baseline load",
    role: Role::One("nodes"),
    readers: &[Reader::Table {
        columns: &["id", "cpu", "memory_mib", "gpu", "free_cpu", "free_memory_mib"],
        read: read_nodes,
    }],
};

pub const TASKS: Format = Format {
    name: "edge-tasks",
    about: "The edge scheduler's tasks",
    role: Role::One("jobs"),
    readers: &[Reader::Table {
        columns: &["id", "submit_s", "duration_s", "transmit_s", "cpu", "memory_mib", "num_gpu"],
        read: read_tasks,
    }],
};

fn read_nodes(table: &mut Table) -> Result<Contents> {
    let [name, cpu, memory, gpus, model, free_cpu, free_memory] =
        ["id", "cpu", "memory_mib", "gpu", "model", "free_cpu", "free_memory_mib"]
            .map(|name| table.column(name));
    let (mut cluster, mut problems) = (Cluster::default(), Problems::default());
    table.each(&mut problems, |row, _| {
        let mut hardware = NodeGroup::new(
            row.amount(cpu, 1000.0)?,
            row.amount(memory, 1.0)?,
            row.count(gpus, MAX_GPUS_PER_NODE)?,
            &row.text(model),
        );
        hardware.baseline_cpu_milli = (hardware.cpu_milli - row.amount(free_cpu, 1000.0)?).max(0);
        hardware.baseline_memory_mib = (hardware.memory_mib - row.amount(free_memory, 1.0)?).max(0);
        cluster.add_node(row.text(name).into(), hardware).map(drop)
    })?;
    problems.with_nodes(cluster)
}

fn read_tasks(table: &mut Table) -> Result<Contents> {
    let [name, submit, duration, transfer, cpu, memory, gpus, models] =
        ["id", "submit_s", "duration_s", "transmit_s", "cpu", "memory_mib", "num_gpu", "gpu_spec"]
            .map(|name| table.column(name));
    let (mut trace, mut transfers, mut problems) =
        (TraceBuilder::default(), Vec::new(), Problems::default());
    table.each(&mut problems, |row, _| {
        let time = |column| {
            row.seconds(column)?
                .filter(|&time| time >= Time::ZERO)
                .ok_or_else(|| row.refuse(column, "a time in seconds"))
        };
        let shape = Shape::cpu_only(row.amount(cpu, 1000.0)?, row.amount(memory, 1.0)?)
            .with_gpus(row.count(gpus, MAX_GPUS_PER_NODE)?, WHOLE_GPU);
        let (name, transfer) = (row.text(name), time(transfer)?);
        let job = NewJob {
            name: &name,
            submit: time(submit)?,
            runtime: time(duration)? + transfer,
            ..NewJob::default()
        };
        trace.push(job, Shape { models: row.list(models), ..shape });
        transfers.push(transfer);
        Ok(())
    })?;
    trace.data = JobData::Edge(Slowdown::new(Arc::from(transfers)));
    Ok(super::pod_list::contents(trace, problems, "lrr")?
        .with_defaults(Settings::of(Slowdown::EDGE_SETTINGS)))
}
