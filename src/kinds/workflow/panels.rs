//! What the page shows of a workflow: its graph, its critical path, and its tasks' columns.

use super::check::Schedule;
use super::{figures, graph};
use crate::analysis::{charts, panels};
use crate::model::columns::{self, Values};
use crate::model::units::Unit::Count;
use crate::model::{JobColumn, RunData, Time};
use crate::report::{Colouring, Panels};

/// A task asks for nothing but a VM, and takes a GPU wherever it finds one.
pub const COLUMNS: &[JobColumn] = &[
    columns::ASKS.present_if(|workload| workload.workflow().is_none()),
    JobColumn {
        values: Values::Number(Count, |row| {
            Some(
                row.tries.last.map_or(0, |attempt| row.data.run.amounts_of(attempt)[2]) as f64
                    / 1000.0,
            )
        }),
        ..columns::GPUS
    },
];

pub fn of(data: &RunData) -> Panels {
    let mut panels = panels::plain(data);
    // A schedule without its instance has no graph.
    if data.workload.workflow().is_none() {
        return panels;
    }
    let mut critical = vec![false; data.workload.jobs.len()];
    for attempt in Schedule::of(data).map(|schedule| schedule.critical_path()).unwrap_or_default() {
        critical[data.run.attempts[attempt].job.index()] = true;
    }
    // On VMs the count of running tasks only repeats the utilization.
    for chart in &mut panels.charts {
        chart.folded = chart.id == charts::QUEUE;
    }
    panels.colourings.insert(0, Colouring::Phase);
    let graph = graph::lay_out(&data.workload, |job| critical[job.index()]);
    Panels { cards: Vec::from_iter(figures::card(data)), graph, critical, ..panels }
}

pub fn facts(
    RunData { cluster, run, .. }: &RunData,
    attempt: usize,
) -> Vec<(&'static str, String)> {
    let moves_files =
        run.stagings.get(attempt).is_some_and(|&[read, write]| read + write > Time::ZERO);
    match run.annex.workflow().stores.get(run.attempts[attempt].job.index()) {
        Some(&vm) if moves_files => vec![("Outputs on", cluster.nodes[vm].name.clone())],
        _ => Vec::new(),
    }
}
