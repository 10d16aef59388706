//! Grid Engine's `accounting` file, with the fields of `accounting(5)` between colons. It names only
//! the first host of a parallel job.

use super::{Job, length, moment, positive};
use crate::model::{Error, JobState, Measured, Result};
use crate::read::lines::Lines;
use crate::read::sizes::{BYTES_PER_MIB, measured_mebibytes};
use crate::read::{Contents, Format, Reader, Role};
use rustc_hash::FxHashMap;

pub const FORMAT: Format = Format {
    name: "grid-engine-accounting",
    about: "The accounting file of Grid Engine",
    role: Role::Many("jobs"),
    readers: &[Reader::Lines { matches, read }],
};

const QUEUE: usize = 0;
const GROUP: usize = 2;
const OWNER: usize = 3;
const NAME: usize = 4;
const NUMBER: usize = 5;
const ACCOUNT: usize = 6;
const SUBMIT: usize = 8;
const START: usize = 9;
const END: usize = 10;
const FAILED: usize = 11;
const EXIT_STATUS: usize = 12;
const PROJECT: usize = 31;
const SLOTS: usize = 34;
const ARRAY_TASK: usize = 35;
const CPU: usize = 36;
/// The job's `qsub` options. It may hold colons, so the fields after it are counted from the next.
const CATEGORY: usize = 39;
const PARALLEL_TASK: usize = 1;
const MAX_VMEM: usize = 2;
/// Only Univa's and Altair's versions have it.
const MAX_RSS: usize = 7;
const LEAST_FIELDS: usize = CATEGORY + 2 + MAX_VMEM;

fn matches(line: &str) -> bool {
    let fields: Vec<&str> = line.split(':').collect();
    let is_number = |&field: &usize| fields[field].parse::<u64>().is_ok();
    fields.len() >= LEAST_FIELDS && [NUMBER, SUBMIT, START, END, SLOTS].iter().all(is_number)
}

fn read(lines: &mut Lines) -> Result<Contents> {
    let mut tasks = FxHashMap::default();
    super::read(lines, |line, _, _| parse(line, &mut tasks))
}

fn state(job: &Job, failed: &str, exit_status: &str) -> JobState {
    match (failed, exit_status) {
        // Migrated, or rescheduled.
        ("24" | "25", _) => JobState::Requeued,
        ("0", "0") => JobState::Completed,
        _ if job.has_run_out() => JobState::Timeout,
        // Killed by a signal, as `qdel` does it.
        ("100", "137") => JobState::Cancelled,
        _ => JobState::Failed,
    }
}

/// The tasks of a parallel job may have lines of their own, above the job's. `tasks` holds their
/// CPU seconds and MiB until that comes.
fn parse<'a>(line: &'a str, tasks: &mut FxHashMap<String, [f64; 2]>) -> Result<Option<Job<'a>>> {
    let fields: Vec<&str> = line.split(':').collect();
    if fields.len() < LEAST_FIELDS {
        return Err(Error::input(format!(
            "{} fields where a job has {LEAST_FIELDS} or more",
            fields.len()
        )));
    }
    let is_decimal = |field: &&str| field.contains('.') && field.parse::<f64>().is_ok();
    let after =
        CATEGORY + 1 + fields[CATEGORY + 1..].iter().take(16).position(is_decimal).unwrap_or(0);
    let (category, later) = (fields[CATEGORY..after].join(":"), |field| {
        fields.get(after + field).copied().unwrap_or("")
    });
    let asked = |keys: &[&str]| {
        let pairs = || category.split([' ', ',']).filter_map(|item| item.split_once('='));
        keys.iter().find_map(|key| pairs().find(|pair| pair.0 == *key)).map_or("", |pair| pair.1)
    };
    let id = match positive(fields[ARRAY_TASK]) {
        Some(task) => format!("{}.{task}", fields[NUMBER]),
        None => fields[NUMBER].to_owned(),
    };
    let bytes = positive(later(MAX_RSS)).or(positive(later(MAX_VMEM)));
    let own = [positive(fields[CPU]).unwrap_or(0.0), bytes.unwrap_or(0.0) / BYTES_PER_MIB];
    let of_tasks = tasks.remove(&id).unwrap_or_default();
    let used = [0, 1].map(|resource| own[resource] + of_tasks[resource]);
    if !["NONE", ""].contains(&later(PARALLEL_TASK)) {
        tasks.insert(id, used);
        return Ok(None);
    }
    let cpus = positive(fields[SLOTS]).unwrap_or(1.0);
    let [cpu_seconds, peak_mib] = used.map(|amount| (amount > 0.0).then_some(amount));
    let for_each_slot =
        measured_mebibytes(asked(&["m_mem_free", "h_rss", "h_vmem", "mem_free", "virtual_free"]));
    let accounts = [PROJECT, ACCOUNT, GROUP].map(|field| fields[field]);
    let mut job = Job {
        id,
        name: fields[NAME],
        user: fields[OWNER],
        account: accounts
            .into_iter()
            .find(|name| !["NONE", "sge", ""].contains(name))
            .unwrap_or_default(),
        queue: fields[QUEUE],
        cpus,
        gpus: positive(asked(&["gpu", "gpus", "ngpus"])).unwrap_or(0.0),
        submit: moment(fields[SUBMIT])?,
        start: moment(fields[START])?,
        end: moment(fields[END])?,
        limit: length(asked(&["h_rt", "s_rt"])),
        measured: Measured {
            cpu_seconds,
            peak_mib,
            given_mib: for_each_slot.map(|mib| mib * cpus),
            ..Measured::default()
        },
        ..Job::default()
    };
    // A job that failed to start has no times but its submission.
    job.end = job.end.or(job.start).or(job.submit);
    job.state = Some(state(&job, fields[FAILED], fields[EXIT_STATUS]));
    Ok(Some(job))
}
