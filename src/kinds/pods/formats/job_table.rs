//! A mapped table of jobs.

use super::pod_list::{Pod, Pods};
use crate::model::mig::MigRequest;
use crate::model::{Error, Mapping, Note, Result, Shape, Time};
use crate::read::mapper::fields::{CPUS, Field, GPUS, MEMORY_SIZE, MODEL, TIME, Unit, field};
use crate::read::mapper::{Bound, Schema, is_moment};
use crate::read::problems::Problems;
use crate::read::table::Table;
use crate::read::{Contents, Format, Reader, Role};

/// A job that names no node count is spread over nodes of this many GPUs.
const USUAL_GPU_MILLI: u64 = 8000;

/// Spreadsheets count days from 1900; these are the years 2000 to 2050.
const SPREADSHEET_DAYS: std::ops::Range<f64> = 36_526.0..55_153.0;

/// Whether CPUs, memory and GPUs are given for the whole job (scale 0) or for each node.
const SPREAD: &[Unit] = &[
    Unit { name: "totals", scale: 0.0, words: &[] },
    Unit { name: "per-node", scale: 1.0, words: &["worker", "workers", "replicas"] },
];

const FIELDS: [Field; 13] = [
    field("name", "Name", &[], &["id", "jobid", "name", "jobname", "job", "pod", "task", "uid"]),
    field(
        "user",
        "User",
        &[],
        &["user", "username", "userid", "owner", "namespace", "organization", "team", "account"],
    ),
    field(
        "submit",
        "Submitted",
        TIME,
        &[
            "submit",
            "submittime",
            "submitted",
            "submittedtime",
            "submission",
            "submissiontime",
            "arrival",
            "arrivaltime",
            "created",
            "creationtime",
            "queued",
            "queuedtime",
            "enqueued",
            "enqueuetime",
            "arrived",
        ],
    ),
    field(
        "start",
        "Started",
        TIME,
        &["start", "starttime", "started", "startingtime", "scheduledtime", "begin"],
    ),
    field(
        "end",
        "Ended",
        TIME,
        &[
            "end",
            "endtime",
            "ended",
            "finish",
            "finishtime",
            "finished",
            "completed",
            "deletiontime",
        ],
    ),
    field(
        "runtime",
        "Run time",
        TIME,
        &[
            "runtime",
            "duration",
            "elapsed",
            "executiontime",
            "run",
            "length",
            "elapsedtime",
            "wallclock",
            "wall",
            "took",
        ],
    ),
    field(
        "limit",
        "Time limit",
        TIME,
        &["timelimit", "limit", "walltime", "estimate", "requestedtime"],
    ),
    CPUS,
    MEMORY_SIZE,
    GPUS,
    MODEL,
    field("mig", "MIG profile", &[], &["mig", "migprofile", "profile"]),
    field(
        "nodes",
        "Nodes (a gang)",
        SPREAD,
        &[
            "nodes",
            "nodenum",
            "nodecount",
            "nnodes",
            "numnodes",
            "workernum",
            "workers",
            "replicas",
            "gang",
            "gangsize",
        ],
    ),
];

pub const FORMAT: Format = Format {
    name: "csv-jobs",
    about: "Any table of jobs, read through the column mapper",
    role: Role::One("jobs"),
    readers: &[Reader::Mapped(&SCHEMA)],
};

const SCHEMA: Schema = Schema {
    name: "jobs",
    fields: &FIELDS,
    refine,
    is_likely: |mapping| {
        asks_for_something(mapping)
            && (is_timed(mapping)
                || mapping.has("submit")
                || (mapping.has("name") && mapping.has("gpus")))
    },
    read,
};

/// Of a column that is only called "model", which may as well be the one that the job trains.
fn is_gpu_model(cell: &str) -> bool {
    const MAKES: [&str; 9] =
        ["nvidia", "tesla", "quadro", "geforce", "rtx", "gtx", "radeon", "instinct", "gaudi"];
    const SERIES: [&str; 11] = ["a", "b", "g", "gb", "gh", "h", "k", "l", "mi", "p", "v"];
    let first = cell.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let series = first.find(|c: char| c.is_ascii_digit()).map(|digits| &first[..digits]);
    first == "t4"
        || series.is_some_and(|it| SERIES.contains(&it))
        || MAKES.iter().any(|make| cell.contains(make))
}

fn refine(mapping: &mut Mapping) {
    let moment = mapping.free_columns().find(|column| is_moment(&column.1)).cloned();
    let has_start = Bound(mapping).has("start");
    if let (Some(submit), Some(moment)) = (mapping.column_mut("submit"), moment)
        && submit.is_empty()
        && !has_start
    {
        *submit = moment.0;
    }
    let is_foreign = |(name, cell): &(String, String)| {
        name == "model" && !cell.is_empty() && !is_gpu_model(cell)
    };
    if mapping.header.iter().any(is_foreign)
        && let Some(model) = mapping.column_mut("model").filter(|column| *column == "model")
    {
        model.clear();
    }
}

fn asks_for_something(mapping: &Bound) -> bool {
    ["cpus", "gpus", "mig"].into_iter().any(|key| mapping.has(key))
}

fn is_timed(mapping: &Bound) -> bool {
    mapping.has("runtime") || mapping.has("end")
}

fn read(table: &mut Table, mapping: &Bound) -> Result<Contents> {
    if !asks_for_something(mapping) {
        return Err(Error::input(
            "no column says what the jobs ask for; map jobs.cpus or jobs.gpus",
        ));
    }
    if !is_timed(mapping) && (mapping.has("submit") || mapping.has("start")) {
        return Err(Error::input(
            "no column says how long the jobs run; map jobs.runtime or jobs.end",
        ));
    }
    let [name, user, submit, start, end, runtime, limit, cpus, memory, gpus, model, mig, nodes] =
        FIELDS.each_ref().map(|field| mapping.column(table, field));
    let (mut pods, mut problems) =
        (Pods::new(mapping.has("start") && mapping.has("submit")), Problems::default());
    let (mut all_like_days, mut any_fraction) = (submit.scale == 1.0, false);
    table.each(&mut problems, |row, problems| {
        let gpu_milli = row.amount(gpus.column, gpus.scale)? as u64;
        let stated = u64::from(row.count(nodes.column, u16::MAX)?);
        let count = if stated > 0 {
            stated
        } else {
            gpu_milli.div_ceil(USUAL_GPU_MILLI).clamp(1, u16::MAX.into())
        };
        let each = |total: u64| {
            total.div_ceil(if stated > 0 && nodes.scale > 0.0 { 1 } else { count }) as i64
        };
        let shape = Shape::cpu_only(
            each(cpus.cpu_milli(row)? as u64),
            each(memory.memory_mib(row)? as u64),
        );
        let shape = match &*row.text(mig.column) {
            "" => shape.with_gpu_milli(each(gpu_milli))?,
            profile => {
                let request = MigRequest::parse(profile)
                    .ok_or_else(|| row.refuse(mig.column, "a MIG profile such as 1g.10gb"))?;
                shape.with_mig((each(gpu_milli) / 1000).clamp(1, 64) as u16, request)
            }
        };
        let (submitted, started) = (submit.instant(row)?, start.instant(row)?);
        if let Some(seconds) = submitted.map(Time::as_seconds) {
            all_like_days &= SPREADSHEET_DAYS.contains(&seconds);
            any_fraction |= seconds.fract() != 0.0;
        }
        let Some(submit) = submitted
            .or(started)
            .or((!mapping.has("submit") && !mapping.has("start")).then_some(Time::ZERO))
        else {
            return Err(Error::input("it has neither a submission nor a start time"));
        };
        // A recorded end is trusted before a stated run time, which some traces count from submission.
        let by_runtime = runtime.duration(row)?.map(|runtime| started.unwrap_or(submit) + runtime);
        let ended = end.instant(row)?;
        let end = if started.is_some() { ended.or(by_runtime) } else { by_runtime.or(ended) };
        let name = Some(row.text(name.column))
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| format!("line {}", row.line).into());
        let pod = Pod::new(
            name,
            Shape { nodes: count as u32, models: row.list(model.column), ..shape },
            submit,
        );
        let (user, limit) =
            (row.text(user.column).into(), limit.duration(row).ok().flatten().unwrap_or_default());
        let (start, end) = (
            if mapping.has("submit") { started } else { None },
            end.or((!is_timed(mapping)).then_some(submit)),
        );
        pods.add(Pod { user, limit, start, end, ..pod }, row.line, problems)
    })?;
    let mut contents = pods.finish(problems)?;
    contents.problems.extend((all_like_days && any_fraction).then(|| {
        Note::new("day-numbers", 
            "the submit times are read as seconds, but look like a spreadsheet's day numbers. If they are, save them as dates, or give their unit as d",
        )
    }));
    Ok(contents)
}
