//! When jobs that depend on others arrive. A workflow manager submits a task when it is ready and
//! there is room for it, so the recorded time says more about the old machine than about the task.

use crate::model::{Param, ParamKind};
use crate::what_if::Draft;
use std::sync::Arc;

pub const WHEN_READY: &str = "when-ready";

pub const ARRIVALS: Param = Param {
    key: "arrivals",
    label: "Tasks arrive",
    help: "As soon as what they depend on has ended, or also no earlier than the log submitted them.",
    kind: ParamKind::Choice(&["recorded", WHEN_READY]),
    default: "recorded",
};

pub fn prepare(run: &mut Draft) {
    if run.settings.text(&ARRIVALS) == WHEN_READY {
        let start = run.start();
        for job in &mut Arc::make_mut(&mut run.workload).jobs {
            job.submit = start;
        }
    }
}
