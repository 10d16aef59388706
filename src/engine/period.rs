//! From `--since` and `--until`, or a brush, to the stretch of a log that figures cover.

use crate::kinds::Dataset;
use crate::model::{Error, Period, Result, Span};
use crate::read::values;

pub fn resolve(period: &Period, dataset: &Dataset) -> Result<Span> {
    if period.is_empty() {
        return Ok(Span::ALWAYS);
    }
    let Some(workload) = dataset
        .trace()
        .map(|trace| &trace.workload)
        .filter(|workload| workload.has_waits() && workload.has_times())
    else {
        return Err(Error::usage(
            "--since and --until need a log of jobs with submission times, and this input is none",
        ));
    };
    let end = |option, text: &Option<String>| {
        text.as_deref().map(|text| values::instant(option, text.trim(), workload.clock)).transpose()
    };
    let span = Span::new(
        end("--since", &period.since)?.unwrap_or(Span::ALWAYS.from),
        end("--until", &period.until)?.unwrap_or(Span::ALWAYS.to),
    );
    if span.to <= span.from {
        return Err(Error::usage("--until must be later than --since"));
    }
    match &workload.jobs[..] {
        [first, .., last] | [first @ last]
            if !workload.jobs.iter().any(|job| span.contains(job.submit)) =>
        {
            Err(Error::usage(format!(
                "no job was submitted in that period; the log's submissions run from {} to {}",
                workload.clock.instant(first.submit),
                workload.clock.instant(last.submit)
            )))
        }
        _ => Ok(span),
    }
}
