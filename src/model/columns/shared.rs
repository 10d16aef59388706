//! The columns that every kind of scheduling has. Times and nodes are those of a job's last attempt.

use super::Values::{Category, Instant, Length, Number, Summary, Text};
use super::{JobColumn, JobRow, column};
use crate::model::units::Unit::{Count, Mebibytes};
use crate::model::workload::Names;
use crate::model::{RunData, Workload};
use std::borrow::Cow;
use std::sync::Arc;

pub const ID: JobColumn = column("id", "job", Text(|row| row.data.workload.name(row.job).into()))
    .listed()
    .anonymised_by(number_jobs);
pub const USER: JobColumn = column("user", "user", Category(|row| row.data.workload.user(row.job)))
    .listed()
    .anonymised_by(number_users);
pub const ASKS: JobColumn =
    column("asks", "asks for", Summary { text: |row| row.shape().describe(), rank: size }).listed();
pub const SUBMIT: JobColumn =
    column("submit_s", "submitted", Instant(|row| Some(row.data.workload[row.job].submit)))
        .listed();
pub const OUTCOME: JobColumn =
    column("outcome", "outcome", Category(|row| row.tries.outcome(&row.data.run))).listed();
pub const STATE: JobColumn = column("state", "state", Category(|row| row.state().word()));
pub const ATTEMPTS: JobColumn =
    column("attempts", "attempts", Number(Count, |row| Some(row.tries.count.into())));
/// It comes last of all, since scripts may count columns.
pub const STARTED_HOW: JobColumn = column(
    "started_how",
    "way of starting",
    Category(|row| row.last_attempt().map_or("", |attempt| attempt.via.describe())),
);
pub const GPUS: JobColumn = column("gpus", "GPUs", Number(Count, |row| Some(row.asked()[1])));

/// In the order of the Jobs table.
pub const COLUMNS: &[JobColumn] = &[
    ID,
    USER,
    column("partition", "partition", Category(partition)).listed().present_if(|workload| {
        !workload.logged.partitions.is_empty()
            || workload.shapes.iter().any(|shape| shape.partition().is_some())
    }),
    ASKS,
    SUBMIT,
    column("start_s", "started", Instant(|row| row.start())),
    column("end_s", "ended", Instant(|row| Some(row.last_attempt()?.end))),
    column("wait_s", "waited", Length(|row| row.tries.wait)).listed(),
    column("run_s", "ran", Length(|row| row.run_time())).listed(),
    column("limit_s", "time limit", Length(|row| Some(row.data.workload[row.job].estimate)))
        .present_if(|workload| workload.jobs.iter().any(|job| job.estimate > job.runtime)),
    column("nodes", "nodes", Text(node_names)).listed(),
    OUTCOME,
    ATTEMPTS,
    column("cpus", "CPUs", Number(Count, |row| Some(row.asked()[0]))),
    GPUS,
    column(
        "memory_mib",
        "memory",
        Number(Mebibytes, |row| Some(row.shape().memory_mib as f64 * f64::from(row.shape().nodes))),
    )
    .present_if(|workload| workload.shapes.iter().any(|shape| shape.memory_mib > 0)),
    STATE,
];

fn partition(row: JobRow<'_>) -> &str {
    let logged = || row.data.workload.logged.partitions.get(row.source_row());
    row.shape().partition().unwrap_or_else(logged)
}

/// Thousandths of a GPU and millicores, over all its nodes.
fn size(row: JobRow) -> [i64; 2] {
    [row.shape().total_gpu_milli(), row.shape().cpu_milli * i64::from(row.shape().nodes)]
}

fn node_names(row: JobRow<'_>) -> Cow<'_, str> {
    let RunData { cluster, run, .. } = row.data;
    let parts = row.tries.last.map_or(&[][..], |attempt| run.allocations_of(attempt));
    let by_node = parts.chunk_by(|a, b| a.node() == b.node());
    let mut names =
        by_node.filter_map(|parts| Some(cluster.nodes.get(parts[0].node())?.name.as_str()));
    let first = Cow::from(names.next().unwrap_or_default());
    names.fold(first, |all, name| all + " " + name)
}

/// Numbers follow the order of the input, so two runs of it agree.
fn number_jobs(workload: &mut Workload) {
    let mut names = Names::default();
    for number in 1..=workload.names.len() {
        names.push(&format!("job{number}"));
    }
    workload.names = Arc::new(names);
}

fn number_users(workload: &mut Workload) {
    for (number, user) in workload.users.iter_mut().enumerate().skip(1) {
        *user = format!("user{number}");
    }
}
