//! Alibaba's 2025 trace of inference instances for recommendation models.

use super::pod_list::{Pod, Pods};
use crate::model::{Note, Result, Shape};
use crate::read::Contents;
use crate::read::problems::Problems;
use crate::read::table::Table;
use crate::read::{Format, Reader, Role};

const COLUMNS: [&str; 8] = [
    "instance_sn",
    "app_name",
    "cpu_request",
    "gpu_request",
    "memory_request",
    "creation_time",
    "scheduled_time",
    "deletion_time",
];

pub const FORMAT: Format = Format {
    name: "alibaba-2025",
    about: "The inference instances of the Alibaba 2025 GPU trace",
    role: Role::One("jobs"),
    readers: &[Reader::Table { columns: &COLUMNS, read }],
};

fn read(table: &mut Table) -> Result<Contents> {
    let [name, app, cpu, gpu, memory, created, scheduled, deleted] =
        COLUMNS.map(|name| table.column(name));
    let (mut pods, mut problems) = (Pods::new(true), Problems::default());
    table.each(&mut problems, |row, problems| {
        let shape = Shape::cpu_only(row.amount(cpu, 1000.0)?, row.amount(memory, 1024.0)?)
            .with_gpu_milli(row.amount(gpu, 1000.0)?)?;
        let (created, scheduled) = (row.seconds(created)?, row.seconds(scheduled)?);
        if created.is_none() {
            problems.count(
                "running-at-start",
                "job",
                "already ran when the trace began; they start at time 0",
                row.line,
            );
        }
        let submit = created.or(scheduled).unwrap_or_default();
        let start = scheduled.or(created.is_none().then_some(submit));
        let pod = Pod {
            user: row.text(app).into(),
            start,
            end: row.seconds(deleted)?,
            ..Pod::new(row.text(name), shape, submit)
        };
        pods.add(pod, row.line, problems)
    })?;
    let mut contents = pods.finish(problems)?;
    contents.problems.push(Note::new(
        "not-modelled",
        "RDMA, disk and the limit on instances for each node are not simulated",
    ));
    Ok(contents)
}
