//! What-ifs on a pool's tasks: other requests.

use crate::model::{
    MAX_GPUS_PER_NODE, Param, ParamKind, Result, Settings, Workload, param, unknown_name,
};
use std::sync::Arc;

const AMOUNT: ParamKind = ParamKind::Integer { min: 0, max: 1_000_000_000 };

/// In the order of `Amounts`.
#[rustfmt::skip]
const ASKS: [Param; 4] = [
    param("task_cores", "Cores asked", "Replaces what the tasks ask for; 0 leaves it unstated.", AMOUNT, ""),
    param("task_memory_mb", "Memory asked (MB)", "Replaces what the tasks ask for; 0 leaves it unstated.", AMOUNT, ""),
    param("task_disk_mb", "Disk asked (MB)", "Replaces what the tasks ask for; 0 leaves it unstated.", AMOUNT, ""),
    param("task_gpus", "GPUs asked", "Replaces what the tasks ask for.", ParamKind::Integer { min: 0, max: MAX_GPUS_PER_NODE as i64 }, ""),
];
const CATEGORY: Param = param(
    "task_category",
    "Only for category",
    "The requests above change only its tasks.",
    ParamKind::Text,
    "",
);
pub const PARAMS: &[Param] = &[ASKS[0], ASKS[1], ASKS[2], ASKS[3], CATEGORY];

pub fn adjust(workload: &mut Arc<Workload>, settings: &Settings) -> Result<()> {
    let Some(tasks) = workload.pool().cloned() else { return Ok(()) };
    let (category, mut requests) = (settings.text(&CATEGORY), tasks.requests.clone());
    if !category.is_empty() && requests.iter().all(|request| request.category != category) {
        return Err(unknown_name(
            "category",
            category,
            requests.iter().map(|request| request.category.as_str()),
        ));
    }
    for request in
        requests.iter_mut().filter(|request| category.is_empty() || request.category == category)
    {
        for (resource, amount) in ASKS
            .iter()
            .enumerate()
            .filter_map(|(resource, param)| Some((resource, settings.optional(param)?)))
        {
            request.asks[resource] =
                Some(amount as i64).filter(|&amount| amount > 0 || resource == 3);
        }
    }
    if requests != tasks.requests || requests.iter().any(|request| request.is_library) {
        let workload = Arc::make_mut(workload);
        workload.jobs.retain(|job| !requests[job.shape.index()].is_library);
        workload.set_requests(requests, tasks.peaks.clone());
    }
    Ok(())
}
