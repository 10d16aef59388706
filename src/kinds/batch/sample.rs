//! One stretch of a log as a log of its own, as papers cut theirs.

use crate::model::{Coverage, Error, Param, ParamKind, Result, Time, param};
use crate::what_if::Draft;
use std::sync::Arc;

pub const SAMPLE_DAYS: Param = param(
    "sample_days",
    "Only a stretch of (days)",
    "The log is cut into stretches of this length, and the seed picks one. It starts at time zero, on an empty machine.",
    ParamKind::Number { min: 0.001, max: 1e5 },
    "",
);

pub fn prepare(run: &mut Draft) -> Result<()> {
    let Some(days) = run.settings.optional(&SAMPLE_DAYS) else { return Ok(()) };
    let (first, length) = (run.start(), Time::from_seconds(days * 86_400.0));
    let workload = Arc::make_mut(&mut run.workload);
    let stretch = |submit: Time| (submit - first).0 / length.0;
    let mut whole: Vec<i64> = workload.jobs.iter().map(|job| stretch(job.submit)).collect();
    whole.dedup();
    // The last is cut short by the log's end.
    whole.pop();
    let chosen = run.seed.checked_rem(whole.len() as u64).map(|position| whole[position as usize]);
    let chosen = chosen.ok_or_else(|| Error::usage("the log is shorter than sample_days"))?;
    workload.jobs.retain(|job| stretch(job.submit) == chosen);
    let start = workload.jobs[0].submit;
    workload.jobs.iter_mut().for_each(|job| job.submit = job.submit - start);
    workload.coverage =
        Coverage { pending: workload.coverage.pending.clone(), ..Coverage::default() };
    if let crate::model::Clock::Dated(origin) = &mut workload.clock {
        *origin += start;
    }
    (workload.opening, workload.taken_at) = (None, None);
    Ok(())
}
