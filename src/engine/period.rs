//! From `--since` and `--until`, or a brush, to the stretch of a log that figures cover.

use crate::kinds::Dataset;
use crate::model::{Clock, Error, Period, Result, Span, Time};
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
        text.as_deref().map(|text| instant(option, text.trim(), workload.clock)).transpose()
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

fn instant(option: &str, text: &str, clock: Clock) -> Result<Time> {
    let (time, wanted) = match clock {
        Clock::Dated(origin) => (values::date(text).map(|date| date - origin), values::WANTED_DATE),
        _ => (
            length(text),
            "a time from the log's start, such as 3600 or 36h, since the log has no dates",
        ),
    };
    time.ok_or_else(|| Error::usage(format!("{option} is \"{text}\", not {wanted}")))
}

fn length(text: &str) -> Option<Time> {
    let total = jiff::SpanTotal::from(jiff::Unit::Second).days_are_24_hours();
    Time::checked(text.parse().ok().or_else(|| text.parse::<jiff::Span>().ok()?.total(total).ok())?)
}
