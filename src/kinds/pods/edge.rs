//! The edge model: a task's GPU model is a preference, and on any other it computes more slowly.

use crate::model::units::counted;
use crate::model::{JobData, JobId, Note, Param, ParamKind, RunData, Slowdown, Time, Workload};
use crate::what_if::Draft;
use std::sync::Arc;

pub const SLOWDOWN: Param = Param {
    key: "slowdown",
    label: "Wrong-GPU slowdown",
    help: "A task on a GPU model that it did not ask for holds no GPU, and computes this many times slower.",
    kind: ParamKind::Number { min: 1.0, max: 1000.0 },
    default: "1",
};

pub fn prepare(run: &mut Draft) {
    if let Some(slowdown) = run.workload.edge() {
        let slowdown = Slowdown { factor: run.settings.number(&SLOWDOWN), ..slowdown.clone() };
        Arc::make_mut(&mut run.workload).data = JobData::Edge(slowdown);
    }
}

pub fn runtime(workload: &Workload, job: JobId, lacks_gpu: bool) -> Time {
    let job = &workload[job];
    match workload.edge() {
        Some(slowdown) if lacks_gpu => slowdown.mismatched(job.row as usize, job.runtime),
        _ => job.runtime,
    }
}

pub fn mismatched(RunData { workload, run, .. }: &RunData) -> Option<Note> {
    let factor = workload.edge()?.factor;
    let is_slowed = |&index: &usize| {
        workload.shape(run.attempts[index].job).gpus > 0 && run.amounts_of(index)[2] == 0
    };
    let count = (0..run.attempts.len()).filter(is_slowed).count() as f64;
    let tasks = counted(count, "task");
    (count > 0.0).then(|| {
        Note::new(
            "wrong-gpu-model",
            format!("{tasks} landed on the wrong GPU model, and computed {factor} times slower."),
        )
    })
}
