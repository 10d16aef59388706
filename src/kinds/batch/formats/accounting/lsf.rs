//! LSF's `lsb.acct`. A `JOB_FINISH` record has its fields between spaces, and two lists of hosts among them.

use super::{Job, moment, positive, words};
use crate::model::{Error, JobState, Measured, Result, Time};
use crate::read::problems::Problems;
use crate::read::{Format, Reader, Role};

pub const FORMAT: Format = Format {
    name: "lsf-acct",
    about: "The lsb.acct files of LSF",
    role: Role::Many("jobs"),
    readers: &[Reader::Lines {
        matches: |line| line.starts_with("\"JOB_FINISH\" "),
        read: |lines| super::read(lines, parse),
    }],
};

const END: usize = 2;
const NUMBER: usize = 3;
const PROCESSORS: usize = 6;
const SUBMIT: usize = 7;
const NOT_BEFORE: usize = 8;
const START: usize = 10;
const USER: usize = 11;
const QUEUE: usize = 12;
const REQUEST: usize = 13;
const DEPENDENCY: usize = 14;
const ASKED_HOSTS: usize = 22;
// These are counted from the end of the lists of hosts.
const STATUS: usize = 0;
const NAME: usize = 2;
const USER_TIME: usize = 4;
const SYSTEM_TIME: usize = 5;
const PROJECT: usize = 24;
const ARRAY_INDEX: usize = 29;
const PEAK_KIB: usize = 30;
const EXIT_INFO: usize = 38;
/// Lists of varying length follow. After them the run limit stands three fields before the request as it took effect.
const EXTENSIONS: usize = 53;
const LIMIT_BEFORE_REQUEST: usize = 3;
const DONE: &str = "64";

/// A list that begins with its length, and the fields after it.
fn list<'a, 'b>(fields: &'b [&'a str]) -> Option<(&'b [&'a str], &'b [&'a str])> {
    let (count, rest) = fields.split_first()?;
    rest.split_at_checked(count.parse().ok()?)
}

/// By the reasons that `bacct -l` prints as `TERM_…`.
fn state(status: &str, exit_info: &str) -> JobState {
    match exit_info {
        _ if status == DONE => JobState::Completed,
        "1" => JobState::Preempted,
        "5" => JobState::Timeout,
        "6" => JobState::Deadline,
        "8" | "9" | "14" | "15" | "23" => JobState::Cancelled,
        "10" | "11" => JobState::Requeued,
        "16" | "20" => JobState::OutOfMemory,
        _ => JobState::Failed,
    }
}

/// What `rusage[mem=6000,ngpus_physical=2/task]` reserves in all. An amount is for each host unless it says otherwise.
fn reserved(request: &str, key: &str, hosts: f64, slots: f64) -> Option<f64> {
    let usage = request.split_once("rusage[")?.1.split(']').next()?;
    let value = usage
        .split([',', ':'])
        .find_map(|item| item.trim().strip_prefix(key)?.strip_prefix('='))?;
    let (amount, each) = value.split_once('/').unwrap_or((value, "host"));
    let amount = positive(amount).or_else(|| crate::read::values::suffixed_mebibytes(amount))?;
    Some(
        amount
            * if each == "task" {
                slots
            } else if each == "job" {
                1.0
            } else {
                hosts
            },
    )
}

fn parse<'a>(line: &'a str, number: u64, problems: &mut Problems) -> Result<Option<Job<'a>>> {
    let fields: Vec<&str> = words(line).map(|word| word.trim_matches('"')).collect();
    match fields.first() {
        Some(&"JOB_FINISH") => {}
        _ if line.starts_with('"') && fields.len() > END => return Ok(None),
        _ => return Err(Error::input("it does not begin with the type of a record, in quotes")),
    }
    let lists = fields.get(ASKED_HOSTS..).and_then(list).and_then(|(_, rest)| list(rest));
    let is_whole =
        |(_, rest): &(_, &[&str])| rest.len() > PEAK_KIB && rest[STATUS].parse::<u32>().is_ok();
    let (slots, rest) =
        lists.filter(is_whole).ok_or_else(|| Error::input("the record lacks fields"))?;
    // With SHORT_EVENTFILE, eight slots on a host are written as 8*host.
    let slots = || slots.iter().map(|&slot| slot.split_once('*').unwrap_or(("1", slot)));
    let given = slots().filter_map(|slot| positive(slot.0)).reduce(|a, b| a + b);
    let cpus = given.or(positive(fields[PROCESSORS])).unwrap_or(1.0);
    let hosts: indexmap::IndexSet<&str> = slots().map(|slot| slot.1).collect();
    let in_effect = (EXTENSIONS..rest.len()).find(|&field| rest[field].contains("select["));
    let request = in_effect.map_or(fields[REQUEST], |field| rest[field]);
    let reserved = |key| reserved(request, key, hosts.len().max(1) as f64, cpus);
    let (gpus, given_mib) = (reserved("ngpus_physical").unwrap_or(0.0), reserved("mem"));
    if given_mib.is_some() {
        let what = "with rusage[mem], read as MiB for each host. The log does not say if LSF_UNIT_FOR_LIMITS or RESOURCE_RESERVE_PER_TASK made it otherwise, in which case their unused memory is wrong";
        problems.count("assumed-memory-unit", "job", what, number);
    }
    if !fields[DEPENDENCY].is_empty() {
        let what = "with a dependency, which the log does not date: the time until it was met counts as waiting";
        problems.count("undated-dependency", "job", what, number);
    }
    let start = if hosts.is_empty() { None } else { moment(fields[START])? };
    Ok(Some(Job {
        id: match positive(rest[ARRAY_INDEX]) {
            Some(index) => format!("{}[{index}]", fields[NUMBER]),
            None => fields[NUMBER].to_owned(),
        },
        name: rest[NAME].into(),
        user: fields[USER].into(),
        account: rest[PROJECT].into(),
        queue: fields[QUEUE].into(),
        hosts,
        cpus,
        gpus,
        submit: moment(fields[SUBMIT])?,
        eligible: moment(fields[NOT_BEFORE])?,
        start,
        end: moment(fields[END])?,
        limit: in_effect
            .and_then(|field| Time::checked(positive(rest[field - LIMIT_BEFORE_REQUEST])?)),
        state: Some(state(rest[STATUS], rest.get(EXIT_INFO).unwrap_or(&""))),
        measured: Measured {
            cpu_seconds: [USER_TIME, SYSTEM_TIME]
                .iter()
                .filter_map(|&field| positive(rest[field]))
                .reduce(|a, b| a + b),
            peak_mib: positive(rest[PEAK_KIB]).map(|kib| kib / 1024.0),
            given_mib,
            ..Measured::default()
        },
    }))
}
