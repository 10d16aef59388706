//! The task and machine tables of Alibaba's 2020 PAI trace, with or without a header.
//! CPU and GPU are in percent, memory in GB.

use super::pod_list::{Pod, Pods};
use crate::model::{Cluster, MAX_GPUS_PER_NODE, NodeGroup, Note, Result, Shape};
use crate::read::Contents;
use crate::read::budget::JOB_BYTES;
use crate::read::problems::Problems;
use crate::read::table::Table;
use crate::read::{Format, Reader, Role};

const TASK_COLUMNS: &[&str] = &[
    "job_name",
    "task_name",
    "inst_num",
    "status",
    "start_time",
    "end_time",
    "plan_cpu",
    "plan_mem",
    "plan_gpu",
    "gpu_type",
];
const MACHINE_COLUMNS: &[&str] = &["machine", "gpu_type", "cap_cpu", "cap_mem", "cap_gpu"];
const STATUSES: [&str; 4] = ["terminated", "failed", "running", "waiting"];
const MACHINE_TYPES: [&str; 6] = ["cpu", "misc", "t4", "p100", "v100", "v100m32"];

pub const TASKS: Format = Format {
    name: "alibaba-2020-tasks",
    about: "The task table of the Alibaba 2020 GPU trace",
    role: Role::One("jobs"),
    readers: &[
        Reader::Table {
            columns: &["job_name", "start_time", "end_time", "plan_cpu", "plan_mem", "plan_gpu"],
            read: read_tasks,
        },
        Reader::Headerless {
            columns: TASK_COLUMNS,
            matches: |cells| STATUSES.contains(&&*cells[3]) && is_number(&cells[2]),
            read: read_tasks,
        },
    ],
};

pub const MACHINES: Format = Format {
    name: "alibaba-2020-machines",
    about: "The machine table of the Alibaba 2020 GPU trace",
    role: Role::One("nodes"),
    readers: &[
        Reader::Table { columns: MACHINE_COLUMNS, read: read_machines },
        Reader::Headerless {
            columns: MACHINE_COLUMNS,
            matches: |cells| {
                cells[0].len() == 24
                    && MACHINE_TYPES.contains(&&*cells[1])
                    && cells[2..].iter().all(|cell| is_number(cell))
            },
            read: read_machines,
        },
    ],
};

fn is_number(cell: &str) -> bool {
    cell.parse::<f64>().is_ok()
}

fn read_tasks(table: &mut Table) -> Result<Contents> {
    let [job, task, instances, status, start, end, cpu, memory, gpu, model] =
        std::array::from_fn(|index| table.column(TASK_COLUMNS[index]));
    let (mut pods, mut problems) = (Pods::new(false), Problems::default());
    table.each(&mut problems, |row, problems| {
        let Some(start) = row.seconds(start)? else {
            problems.count("never-launched", "task", "skipped: never launched", row.line);
            return Ok(());
        };
        let shape = Shape::cpu_only(row.amount(cpu, 10.0)?, row.amount(memory, 1024.0)?)
            .with_gpu_milli(row.amount(gpu, 10.0)?)?;
        let (shape, end) = (Shape { models: row.list(model), ..shape }, row.seconds(end)?);
        let (name, instances) = (
            format!("{}/{}", row.text(job), row.text(task)),
            row.count(instances, u16::MAX)?.max(1),
        );
        problems.budget.spend(instances.into(), JOB_BYTES + name.len())?;
        (0..instances).try_for_each(|instance| {
            let name = if instances > 1 { format!("{name}/{instance}") } else { name.clone() };
            let failed = row.text(status).eq_ignore_ascii_case("failed");
            pods.add(
                Pod { end, failed, ..Pod::new(name, shape.clone(), start) },
                row.line,
                problems,
            )
        })
    })?;
    let mut contents = pods.finish(problems)?;
    contents.problems.push(Note::new(
        "no-submit-times",
        "the table has no submission times, so each task arrives when it was launched",
    ));
    Ok(contents)
}

fn read_machines(table: &mut Table) -> Result<Contents> {
    let [name, model, cpu, memory, gpus] =
        std::array::from_fn(|index| table.column(MACHINE_COLUMNS[index]));
    let (mut cluster, mut problems) = (Cluster::default(), Problems::default());
    table.each(&mut problems, |row, _| {
        let hardware = NodeGroup::new(
            row.amount(cpu, 1000.0)?,
            row.amount(memory, 1024.0)?,
            row.count(gpus, MAX_GPUS_PER_NODE)?,
            &row.text(model),
        );
        cluster.add_node(row.text(name).into(), hardware).map(drop)
    })?;
    problems.with_nodes(cluster)
}
