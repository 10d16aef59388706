//! The job columns that Kubernetes adds.

use super::describe_amount;
use super::formats::PORT;
use crate::model::columns::Values::{Category, Number, Summary};
use crate::model::columns::{ASKS, column};
use crate::model::kubernetes::{CPU, MEMORY, Pod, Snapshot};
use crate::model::units::Unit::Count;
use crate::model::{JobColumn, JobData, JobRow, Workload};
use indexmap::IndexSet;
use std::sync::Arc;

pub const COLUMNS: &[JobColumn] = &[
    column("queue", "queue", Category(queue))
        .listed()
        .present_if(|workload| workload.kubernetes().is_some_and(|it| !it.workloads.is_empty()))
        .anonymised_by(number_queues),
    column("priority", "priority", Number(Count, priority))
        .present_if(|it| it.kubernetes().is_some()),
    JobColumn { values: Summary { text: asks, rank: size }, ..ASKS },
];

fn pod(row: JobRow<'_>) -> Option<(&Snapshot, &Pod)> {
    let snapshot = row.data.workload.kubernetes()?;
    Some((snapshot, &snapshot.pods[row.source_row()]))
}

fn queue(row: JobRow<'_>) -> &str {
    let name = pod(row).and_then(|(all, pod)| Some(&*all.workloads[pod.workload?.0].queue));
    name.unwrap_or_default()
}

/// Its workload's, if it is in a queue.
fn priority(row: JobRow) -> Option<f64> {
    let (all, pod) = pod(row)?;
    let own = all.templates[pod.template].priority.unwrap_or(0);
    Some(pod.workload.map_or(own, |workload| all.workloads[workload.0].priority) as f64)
}

fn size(row: JobRow) -> [i64; 2] {
    [row.shape().total_gpu_milli(), row.shape().cpu_milli]
}

fn asks(row: JobRow) -> String {
    let requests =
        pod(row).into_iter().flat_map(|(all, pod)| &all.templates[pod.template].requests);
    let is_plain =
        |name: &str| [CPU, MEMORY, "nvidia.com/gpu"].contains(&name) || name.starts_with(PORT);
    let others = requests.filter(|it| !is_plain(it.0)).map(|(name, &it)| describe_amount(name, it));
    let others = others.collect::<Vec<_>>().join(", ");
    row.shape().describe() + &if others.is_empty() { others } else { format!("; {others}") }
}

fn number_queues(workload: &mut Workload) {
    let JobData::Kubernetes(snapshot) = &mut workload.data else { return };
    let (Snapshot { workloads, queues, .. }, mut seen) = (Arc::make_mut(snapshot), IndexSet::new());
    let names = queues.queues.iter_mut().map(|queue| &mut queue.name);
    for name in names.chain(workloads.iter_mut().map(|workload| &mut workload.queue)) {
        *name = format!("queue{}", seen.insert_full(name.clone()).0 + 1);
    }
}
