//! A Nextflow trace: its tasks as they ran, and as jobs on a pool with the dependencies that it suggests.

mod inferred;

use super::nextflow_use::UseColumns;
use crate::kinds::batch::arrivals::{ARRIVALS, WHEN_READY};
use crate::model::{
    Allocation, Attempt, Cluster, JobState, NewJob, Note, Outcome, Provenance, Result, Settings,
    Shape, Span, Spelling, Time, TraceBuilder, Via, units,
};
use crate::read::problems::Problems;
use crate::read::table::{Column, Row, Table};
use crate::read::{Contents, Format, Part, Reader, Role, values};
use std::sync::Arc;

pub const FORMAT: Format = Format {
    name: "nextflow-trace",
    about: "A Nextflow execution trace",
    role: Role::Whole,
    readers: &[Reader::Table { columns: &["task_id", "submit", "realtime"], read }],
};

/// Durations above a minute are written in whole seconds.
const ROUNDING: Time = Time::SECOND;

fn stated<T>(
    row: &Row,
    column: Column,
    wanted: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>> {
    let text = row.text(column);
    (!["", "-"].contains(&&*text))
        .then(|| parse(&text).ok_or_else(|| row.refuse(column, wanted)))
        .transpose()
}

/// Raw mode writes milliseconds.
fn raw(text: &str) -> Option<Time> {
    Time::checked(text.parse::<f64>().ok()? / 1000.0).filter(|&time| time >= Time::ZERO)
}

/// `457ms`, `13.9s`, `1h 13m 1s`.
fn duration(text: &str) -> Option<Time> {
    raw(text).or_else(|| values::spelt_duration(text))
}

fn read(table: &mut Table) -> Result<Contents> {
    let [id, name, status, submit, start, complete, elapsed, realtime, cpus] = [
        "task_id", "name", "status", "submit", "start", "complete", "duration", "realtime", "cpus",
    ]
    .map(|name| table.column(name));
    let process = table.either(&["process", "name"]);
    let used = UseColumns::of(table);
    let (mut trace, mut problems, mut tasks) =
        (TraceBuilder::default(), Problems::default(), Vec::new());
    table.expect_raw_text_in(&["script", "env"]);
    table.each(&mut problems, |row, problems| {
        let date = |column| {
            stated(row, column, values::WANTED_DATE, |text| {
                raw(text).or_else(|| values::date(text))
            })
        };
        let length = |column| stated(row, column, "a duration such as 13m 1s", duration);
        let (submit, runtime, status) =
            (date(submit)?, length(realtime)?, row.text(status).to_lowercase());
        let (Some(submit), Some(runtime), false) = (submit, runtime, status == "cached") else {
            let why = if status == "cached" {
                "skipped: cached from an earlier run"
            } else {
                "skipped: no submission or run time"
            };
            problems.count("task-skipped", "task", why, row.line);
            return Ok(());
        };
        let end = date(complete)?.or(length(elapsed)?.map(|elapsed| submit + elapsed));
        let start = date(start)?.or(end.map(|end| end - runtime)).unwrap_or(submit);
        // Rounded durations can put an estimated start a little before the submission.
        let began = start.max(submit);
        // `realtime` is the command's alone. The task also holds its CPUs while its files are staged.
        let measured = used.read(row, runtime);
        let runtime = end.map_or(runtime, |end| runtime.max(end - start));
        let cpu_milli = stated(row, cpus, "a number of CPUs", |text| text.parse::<u16>().ok())?
            .map_or(1000, |cpus| 1000 * i64::from(cpus.max(1)));
        let (process, label) = (row.text(process), format!("{} {}", row.text(id), row.text(name)));
        let user =
            process.split(" (").next().and_then(|path| path.rsplit(':').next()).unwrap_or_default();
        let job = trace.push(
            NewJob { name: label.trim(), user, submit, runtime, ..NewJob::default() },
            Shape::cpu_only(cpu_milli, 0),
        );
        trace.logged.measure(job, measured);
        let outcome = match status.as_str() {
            "failed" => Outcome::Failed,
            "aborted" => Outcome::Cancelled,
            _ => Outcome::Completed,
        };
        let span = Span::new(began, began + runtime);
        trace.set_state(job, Some(JobState::of(outcome)));
        let full_name = row.text(name);
        tasks.push(inferred::Task {
            job,
            number: row.text(id).parse().unwrap_or(u64::MAX),
            process: process.split(" (").next().unwrap_or_default().to_owned(),
            tag: full_name.split_once(" (").map_or("", |(_, tag)| tag).to_owned(),
            submit,
            // Rounding must not put its end after the submission of what it led to.
            end: span.to.min(end.unwrap_or(span.to)) - ROUNDING.min(runtime.scaled(0.5)),
            failed: outcome == Outcome::Failed,
        });
        trace.recorded.push(
            Attempt::new(job, submit, span, outcome, Via::Recorded),
            &[Allocation::new(0, cpu_milli, 0)],
        );
        Ok(())
    })?;
    let mut problems = problems.finish(!trace.is_empty(), "tasks")?;
    let assumptions = [
        (!start.exists(), "the trace has no starts: each is taken as submit + duration − realtime"),
        (!cpus.exists(), "the trace has no CPU counts: each task is taken to use one"),
        (true, "a trace names no machines: a replay has as many processors as were busy at once"),
    ];
    problems.extend(
        assumptions
            .into_iter()
            .filter(|assumed| assumed.0)
            .map(|assumed| Note::new("assumed-from-trace", assumed.1)),
    );
    trace.dependencies = inferred::dependencies(tasks);
    problems.push(Note::new("inferred-dependencies", format!(
        "a trace names no dependencies, so {} inferred: a task waits for its own failed try, or for earlier tasks with its tag, \
         or for the process that ended last before its own began. They may be too many or too few, so a replay's makespan is an estimate",
        units::counted(trace.dependencies.len() as f64, "link") + if trace.dependencies.len() == 1 { " is" } else { " are" },
    )));
    trace.rebase_unix_times();
    trace.user_label = "Process";
    (trace.logged.spelling, trace.logged.lacks_cpus) = (Spelling::Nextflow, !cpus.exists());
    let cluster = Cluster {
        provenance: Provenance::Assumed,
        ..Cluster::pool((trace.recorded.peak()[0] / 1000).max(widest(&trace)))
    };
    Ok(Contents::new(
        Part::Jobs { trace: trace.finish(), policy: "easy", cluster: Some(Arc::new(cluster)) },
        problems,
    )
    .with_defaults(Settings::of(&[(ARRIVALS.key, WHEN_READY)])))
}

/// Tasks of no length are not in the peak.
fn widest(trace: &TraceBuilder) -> i64 {
    trace.recorded.allocations.iter().map(|part| part.cpu_milli / 1000).max().unwrap_or(1)
}
