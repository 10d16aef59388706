//! Batsim's workloads, and the `jobs.csv` that it writes. Both run on a pool of resources.

use crate::model::{
    Allocation, Attempt, Cluster, Error, JobState, NewJob, Outcome, Provenance, Result, Shape,
    Span, Time, TraceBuilder, Via,
};
use crate::read::json::Document;
use crate::read::problems::Problems;
use crate::read::table::Table;
use crate::read::{Contents, Format, Part, Reader, Role};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::Arc;

pub const WORKLOAD: Format = Format {
    name: "batsim-workload",
    about: "A Batsim workload with delay profiles",
    role: Role::Whole,
    readers: &[Reader::Json {
        matches: |head| head.contains("\"subtime\"") || head.contains("\"nb_res\""),
        read: read_workload,
    }],
};

pub const JOBS: Format = Format {
    name: "batsim-jobs",
    about: "The jobs.csv of a Batsim simulation",
    role: Role::Whole,
    readers: &[Reader::Table {
        columns: &[
            "submission_time",
            "requested_time",
            "starting_time",
            "execution_time",
            "finish_time",
        ],
        read: read_jobs,
    }],
};

#[derive(Deserialize)]
struct Workload {
    nb_res: u32,
    jobs: Vec<Job>,
    profiles: BTreeMap<String, Profile>,
}

#[derive(Deserialize)]
struct Job {
    id: Value,
    subtime: f64,
    walltime: Option<f64>,
    res: u32,
    profile: String,
}

#[derive(Deserialize)]
struct Profile {
    #[serde(rename = "type")]
    kind: String,
    delay: Option<f64>,
}

fn dataset(trace: TraceBuilder, cluster: Cluster, problems: Problems) -> Result<Contents> {
    let problems = problems.finish(!trace.is_empty(), "jobs")?;
    Ok(Contents::new(
        Part::Jobs { trace: trace.finish(), policy: "easy", cluster: Some(Arc::new(cluster)) },
        problems,
    ))
}

fn read_workload(document: Document) -> Result<Contents> {
    let workload: Workload = document.parse()?;
    let (mut trace, mut problems) = (TraceBuilder::default(), Problems::default());
    for job in &workload.jobs {
        let is_delay = |profile: &&Profile| profile.kind.to_lowercase().starts_with("delay");
        let Some(delay) =
            workload.profiles.get(&job.profile).filter(is_delay).and_then(|profile| profile.delay)
        else {
            problems.count(
                "no-run-time",
                "job",
                "skipped: only delay profiles state a run time; the others need a platform model",
                0,
            );
            continue;
        };
        // Batsim kills a job at its walltime; a negative one means no limit.
        let limit = job.walltime.filter(|&limit| limit > 0.0).unwrap_or(delay);
        let [submit, runtime, estimate] =
            [job.subtime, delay.min(limit).max(0.0), limit].map(Time::from_seconds);
        let name = job.id.as_str().map_or_else(|| job.id.to_string(), String::from);
        let job = trace.push(
            NewJob { name: &name, user: "", submit, runtime, estimate },
            Shape::cpu_only(i64::from(job.res) * 1000, 0),
        );
        trace.set_state(job, (delay > limit).then_some(JobState::Timeout));
    }
    dataset(trace, Cluster::pool(workload.nb_res.max(1).into()), problems)
}

fn read_jobs(table: &mut Table) -> Result<Contents> {
    let (name, size) = (
        table.either(&["job_id", "jobid"]),
        table.either(&["requested_number_of_resources", "requested_number_of_processors"]),
    );
    let allocated = table.either(&["allocated_resources", "allocated_processors"]);
    let [submit, limit, start, end, success, final_state] = [
        "submission_time",
        "requested_time",
        "starting_time",
        "finish_time",
        "success",
        "final_state",
    ]
    .map(|name| table.column(name));
    let (mut trace, mut problems, mut resources) =
        (TraceBuilder::default(), Problems::default(), 1);
    table.each(&mut problems, |row, problems| {
        let (Some(submit), Some(start), Some(end)) =
            (row.seconds(submit)?, row.seconds(start)?, row.seconds(end)?)
        else {
            problems.count(
                "rejected-or-untimed",
                "job",
                "skipped: rejected, or without times",
                row.line,
            );
            return Ok(());
        };
        if start < submit || end < start {
            return Err(Error::input("its submission, start and end are out of order"));
        }
        let cpu_milli = row.amount(size, 1000.0)?;
        let highest =
            row.text(allocated).split([' ', '-']).filter_map(|id| id.parse::<u32>().ok()).max();
        resources = highest.map_or(0, |id| i64::from(id) + 1).max(cpu_milli / 1000).max(resources);
        let job = NewJob {
            name: &row.text(name),
            user: "",
            submit,
            runtime: end - start,
            estimate: row.seconds(limit)?.unwrap_or_default(),
        };
        let (job, outcome) = (
            trace.push(job, Shape::cpu_only(cpu_milli, 0)),
            match (&*row.text(success), &*row.text(final_state)) {
                (_, "COMPLETED_WALLTIME_REACHED") => Outcome::TimedOut,
                ("0", _) => Outcome::Failed,
                _ => Outcome::Completed,
            },
        );
        trace.set_state(job, Some(JobState::of(outcome)));
        trace.recorded.push(
            Attempt::new(job, submit, Span::new(start, end), outcome, Via::Recorded),
            &[Allocation::new(0, cpu_milli, 0)],
        );
        Ok(())
    })?;
    problems.count(
        "assumed-cluster",
        "machine",
        "assumed, as large as the highest resource that a job used",
        0,
    );
    dataset(
        trace,
        Cluster { provenance: Provenance::Assumed, ..Cluster::pool(resources) },
        problems,
    )
}
