//! The tables of jobs and of attempts that Schedarium exports. They hold a run without its machines.

use super::pod_list;
use crate::model::{
    Allocation, Attempt, Error, Fate, JobId, JobState, Logged, MAX_GPUS_PER_NODE, Measured, NewJob,
    Outcome, Result, Shape, Span, Time, TraceBuilder, Unstarted, Via,
};
use crate::read::json::Document;
use crate::read::problems::Problems;
use crate::read::table::{Column, Row, Table};
use crate::read::{Contents, Format, Reader, Role};
use rustc_hash::FxHashMap;
use serde::Deserialize;

pub const JOBS: Format = Format {
    name: "exported-jobs",
    about: "The jobs of a run, as Schedarium exports them in CSV or JSON",
    role: Role::One("jobs"),
    readers: &[
        Reader::Table {
            columns: &[
                "id", "submit_s", "start_s", "end_s", "nodes", "wait_s", "outcome", "attempts",
            ],
            read: read_jobs,
        },
        Reader::Json {
            matches: |head| {
                ["\"submit_s\"", "\"wait_s\"", "\"outcome\""].iter().all(|key| head.contains(key))
            },
            read: read_json,
        },
    ],
};

pub const ATTEMPTS: Format = Format {
    name: "exported-attempts",
    about: "The attempts of a run, as Schedarium exports them",
    role: Role::One("jobs"),
    readers: &[Reader::Table {
        columns: &["id", "node", "outcome", "start_s", "end_s", "cpus", "memory_mib", "disk_mib"],
        read: read_attempts,
    }],
};

const POLICY: &str = "best-fit";
const OUT_OF_ORDER: &str = "its submission, start and end are out of order";

/// Amounts are for the whole job.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Job {
    id: String,
    user: String,
    name: String,
    account: String,
    partition: String,
    nodes: String,
    outcome: String,
    state: String,
    submit_s: f64,
    start_s: Option<f64>,
    end_s: Option<f64>,
    wait_s: Option<f64>,
    run_s: Option<f64>,
    limit_s: Option<f64>,
    attempts: f64,
    cpus: f64,
    gpus: f64,
    memory_mib: f64,
    cpu_time_s: Option<f64>,
    peak_memory_mib: Option<f64>,
    billing: Option<f64>,
}

impl Job {
    fn label(&self, id: JobId, logged: &mut Logged) {
        logged.names.set(id, &self.name);
        logged.accounts.set(id, &self.account);
        logged.partitions.set(id, &self.partition);
        let measured = Measured {
            cpu_seconds: self.cpu_time_s,
            peak_mib: self.peak_memory_mib,
            billing: self.billing,
            ..Measured::default()
        };
        logged.measure(id, measured);
    }
}

/// Without the apostrophe that keeps a spreadsheet from taking it for a formula.
fn name(row: &Row, column: Column) -> String {
    let text = row.text(column);
    let guarded = text.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@']));
    guarded.unwrap_or(&text).to_owned()
}

fn outcome(text: &str) -> Result<Outcome> {
    let known = Outcome::ALL.into_iter().find(|known| known.describe().eq_ignore_ascii_case(text));
    known.ok_or_else(|| Error::input(format!("outcome is \"{text}\", not one that an export has")))
}

fn time(seconds: f64) -> Result<Time> {
    Time::checked(seconds)
        .ok_or_else(|| Error::input(format!("{seconds} is not a time in seconds")))
}

/// From CPUs, MiB and GPUs in all.
fn spread(totals: [f64; 3], nodes: usize) -> Result<Shape> {
    if !totals.iter().all(|amount| (0.0..1e9).contains(amount)) {
        return Err(Error::input("it holds an amount that no machine could have"));
    }
    let nodes = nodes.max((totals[2] / f64::from(MAX_GPUS_PER_NODE)).ceil() as usize).max(1);
    let each =
        |resource: usize, scale: f64| (totals[resource] * scale / nodes as f64).round() as i64;
    let shape = Shape::cpu_only(each(0, 1000.0), each(1, 1.0)).with_gpu_milli(each(2, 1000.0))?;
    Ok(Shape { nodes: nodes as u32, ..shape })
}

fn held(shape: &Shape, node: Option<&str>, trace: &mut TraceBuilder) -> Allocation {
    let node = node.map_or(Allocation::UNKNOWN_NODE, |name| trace.host(name));
    Allocation::new(node, shape.cpu_milli, shape.memory_mib).with_gpus(shape.gpus, shape.gpu_milli)
}

fn add_job(job: &Job, trace: &mut TraceBuilder, line: u64, problems: &mut Problems) -> Result<()> {
    let hosts: Vec<&str> = job.nodes.split_whitespace().collect();
    let shape = spread([job.cpus, job.memory_mib, job.gpus], hosts.len())?;
    problems.budget.spend(shape.nodes as usize, 0)?;
    let [start, end, wait, ran, limit] =
        [job.start_s, job.end_s, job.wait_s, job.run_s, job.limit_s]
            .map(|it| it.map(time).transpose());
    let (submit, limit) = (time(job.submit_s)?, limit?.unwrap_or_default().max(Time::ZERO));
    let state = JobState::parse(&job.state);
    let new = NewJob { name: &job.id, user: &job.user, submit, runtime: limit, estimate: limit };
    let Some(span) = start?.zip(end?).map(|(start, end)| Span::new(start, end)) else {
        let what = "never started, so the export has no run time; simulations take the time limit, if there is one";
        problems.count("never-started-replayed", "job", what, line);
        let id = trace.push(new, shape);
        trace.set_state(id, state);
        job.label(id, &mut trace.logged);
        let fate =
            if state == Some(JobState::Cancelled) { Fate::Withdrawn } else { Fate::NeverStarted };
        trace.recorded.unstarted.push(Unstarted { job: id, span: Span::new(submit, submit), fate });
        return Ok(());
    };
    if span.from < submit || span.to < span.from {
        return Err(Error::input(OUT_OF_ORDER));
    }
    if job.attempts > 1.0 {
        let what =
            "with several attempts, of which this export has the last; that of attempts has all";
        problems.count("last-attempt-only", "job", what, line);
    }
    let queued = wait?.map_or(submit, |wait| (span.from - wait).clamp(submit, span.from));
    let runtime = ran?.unwrap_or(span.length()).clamp(Time::ZERO, span.length());
    let outcome = outcome(&job.outcome)?;
    let parts: Vec<_> = (0..shape.nodes as usize)
        .map(|member| held(&shape, hosts.get(member).copied(), trace))
        .collect();
    let id = trace.push(NewJob { runtime, ..new }, shape);
    trace.hold_until(id, queued);
    job.label(id, &mut trace.logged);
    trace.set_state(id, state.or(Some(JobState::of(outcome))));
    trace.recorded.push(Attempt::new(id, queued, span, outcome, Via::Recorded), &parts);
    Ok(())
}

fn finish(mut trace: TraceBuilder, count: usize, problems: Problems) -> Result<Contents> {
    trace.holds.resize(count, Time::ZERO);
    pod_list::contents(trace, problems, POLICY)
}

fn read_jobs(table: &mut Table) -> Result<Contents> {
    let texts = ["id", "user", "nodes", "outcome", "state"].map(|name| table.column(name));
    let times = ["start_s", "end_s", "wait_s", "run_s", "limit_s"].map(|name| table.column(name));
    let amounts =
        ["submit_s", "attempts", "cpus", "gpus", "memory_mib"].map(|name| table.column(name));
    let labels = ["name", "account", "partition"].map(|name| table.column(name));
    let measured = ["cpu_time_s", "peak_memory_mib", "billing"].map(|name| table.column(name));
    let (mut trace, mut problems, mut count) = (TraceBuilder::default(), Problems::default(), 0);
    table.each(&mut problems, |row, problems| {
        let [id, user, nodes, outcome, state] = texts.map(|column| name(row, column));
        let [start_s, end_s, wait_s, run_s, limit_s] = times.map(|column| row.number(column));
        let [submit_s, attempts, cpus, gpus, memory_mib] =
            amounts.map(|column| row.number(column).map(Option::unwrap_or_default));
        let [name, account, partition] = labels.map(|column| name(row, column));
        let [cpu_time_s, peak_memory_mib, billing] = measured.map(|column| row.number(column));
        let job = Job {
            id,
            user,
            name,
            account,
            partition,
            nodes,
            outcome,
            state,
            submit_s: submit_s?,
            start_s: start_s?,
            end_s: end_s?,
            wait_s: wait_s?,
            run_s: run_s?,
            limit_s: limit_s?,
            attempts: attempts?,
            cpus: cpus?,
            gpus: gpus?,
            memory_mib: memory_mib?,
            cpu_time_s: cpu_time_s?,
            peak_memory_mib: peak_memory_mib?,
            billing: billing?,
        };
        add_job(&job, &mut trace, row.line, problems).map(|()| count += 1)
    })?;
    finish(trace, count, problems)
}

fn read_json(document: Document) -> Result<Contents> {
    let (mut trace, mut problems, mut count) = (TraceBuilder::default(), Problems::default(), 0);
    for job in document.parse::<Vec<Job>>()? {
        problems.budget.add_row();
        match add_job(&job, &mut trace, 0, &mut problems) {
            Ok(()) => count += 1,
            Err(error) => {
                problems.unreadable(Error::input(format!("job {}: {}", job.id, error.cause())), 0)
            }
        }
    }
    finish(trace, count, problems)
}

/// The rows of one attempt, which follow each other.
struct Stay {
    id: String,
    user: String,
    submit: Time,
    attempt: Attempt,
    nodes: usize,
    totals: [f64; 3],
    parts: Vec<Allocation>,
}

#[derive(Default)]
struct Stays {
    trace: TraceBuilder,
    count: usize,
    /// By name, the jobs whose last attempt was not their end.
    unfinished: FxHashMap<String, JobId>,
}

impl Stays {
    fn add(&mut self, stay: Stay) -> Result<()> {
        let (shape, attempt) = (spread(stay.totals, stay.nodes)?, stay.attempt);
        let runtime = attempt.span().length();
        let new = NewJob {
            name: &stay.id,
            user: &stay.user,
            submit: stay.submit,
            runtime,
            ..NewJob::default()
        };
        let was_suspended = self
            .trace
            .recorded
            .attempts
            .last()
            .is_some_and(|last| last.outcome == Outcome::Suspended);
        let job = match self.unfinished.remove(&stay.id) {
            Some(job) if was_suspended => {
                self.trace.lengthen(job, runtime);
                job
            }
            Some(job) => {
                self.trace.revise(job, new, shape);
                job
            }
            None => {
                let job = self.trace.push(new, shape);
                self.trace.hold_until(job, attempt.queued);
                self.count += 1;
                job
            }
        };
        self.trace.set_state(job, Some(JobState::of(attempt.outcome)));
        let Attempt { queued, outcome, via, .. } = attempt;
        self.trace
            .recorded
            .push(Attempt::new(job, queued, attempt.span(), outcome, via), &stay.parts);
        if !outcome.is_final() {
            self.unfinished.insert(stay.id, job);
        }
        Ok(())
    }
}

fn read_attempts(table: &mut Table) -> Result<Contents> {
    let [id, user, node, ended, submit, queued, start, end] =
        ["id", "user", "node", "outcome", "submit_s", "queued_s", "start_s", "end_s"]
            .map(|name| table.column(name));
    let amounts = ["cpus", "memory_mib", "gpus"].map(|name| table.column(name));
    let (mut stays, mut open, mut problems) = (Stays::default(), None::<Stay>, Problems::default());
    stays.trace.lacks_waits = !queued.exists();
    table.each(&mut problems, |row, _| {
        let stated =
            |column| row.seconds(column)?.ok_or_else(|| row.refuse(column, "a time in seconds"));
        let span = Span::new(stated(start)?, stated(end)?);
        let queued = row.seconds(queued)?.unwrap_or(span.from);
        let submit = row.seconds(submit)?.unwrap_or(queued);
        if ![submit, queued, span.from, span.to].is_sorted() {
            return Err(Error::input(OUT_OF_ORDER));
        }
        let [cpus, memory, gpus] =
            amounts.map(|column| row.number(column).map(Option::unwrap_or_default));
        let (amounts, id, node) = ([cpus?, memory?, gpus?], name(row, id), name(row, node));
        let part =
            held(&spread(amounts, 1)?, (!node.is_empty()).then_some(&node), &mut stays.trace);
        let attempt =
            Attempt::new(JobId(0), queued, span, outcome(&row.text(ended))?, Via::Recorded);
        let before = open.take_if(|stay| stay.id != id || stay.attempt != attempt);
        let stay = open.get_or_insert_with(|| Stay {
            id,
            user: name(row, user),
            submit,
            attempt,
            nodes: 0,
            totals: [0.0; 3],
            parts: Vec::new(),
        });
        let is_same_node =
            !node.is_empty() && stay.parts.last().is_some_and(|last| last.node() == part.node());
        stay.nodes += usize::from(!is_same_node);
        stay.totals = [0, 1, 2].map(|resource| stay.totals[resource] + amounts[resource]);
        stay.parts.push(part);
        before.map_or(Ok(()), |stay| stays.add(stay))
    })?;
    open.map_or(Ok(()), |stay| stays.add(stay))?;
    finish(stays.trace, stays.count, problems)
}
