//! The panels that most runs have. A kind of scheduling starts from one of these.

use super::{charts, status, waste};
use crate::model::{RunData, TypicalPods};
use crate::report::{Chart, Colouring, Panels};

/// Of any run on a fixed cluster.
pub fn plain(replay: &RunData) -> Panels {
    let workload = &replay.workload;
    let mut colourings = Vec::from_iter(workload.uses_gpus().then_some(Colouring::Gpu));
    colourings.extend((workload.users.len() > 1).then_some(Colouring::User));
    colourings.extend([Colouring::Job, Colouring::State]);
    colourings.extend(workload.has_waits().then_some(Colouring::Wait));
    Panels { charts: charts::of_run(replay), colourings, ..Panels::default() }
}

/// Of a queue in front of nodes or processors, with its partitions and its stranded GPUs.
pub fn of_queue(replay: &RunData) -> Panels {
    let mut panels = Panels { shows_partitions: status::applies(replay), ..plain(replay) };
    if waste::applies(replay) {
        panels.typical = Some(TypicalPods::new(&replay.workload, &replay.cluster));
        panels.charts.push(Chart { folded: true, ..charts::fragmentation(replay) });
    }
    panels
}
