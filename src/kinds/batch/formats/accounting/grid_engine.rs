//! Grid Engine's `accounting` file, with the fields of `accounting(5)` between colons. It names only
//! the first host of a parallel job.

use super::{Job, length, positive, unix_time};
use crate::model::{Error, JobState, Measured, Result};
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::sizes::{BYTES_PER_MIB, measured_mebibytes};
use crate::read::{Contents, Format, Reader, Role};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::borrow::Cow;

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
const MEMORY_REQUESTS: [&str; 5] = ["m_mem_free", "h_rss", "h_vmem", "mem_free", "virtual_free"];

fn matches(line: &str) -> bool {
    let fields: Vec<&str> = line.split(':').collect();
    let is_number = |&field: &usize| fields[field].parse::<u64>().is_ok();
    fields.len() >= LEAST_FIELDS && [NUMBER, SUBMIT, START, END, SLOTS].iter().all(is_number)
}

fn read(lines: &mut Lines) -> Result<Contents> {
    let mut tasks = Tasks::default();
    super::read(lines, |line, number, problems| parse(line)?.job(&mut tasks, number, problems))
}

/// The tasks of a parallel job may have lines of their own, above the job's. This holds their CPU
/// seconds and MiB until that comes.
pub(super) type Tasks = FxHashMap<String, [f64; 2]>;

/// What a line says in either form of the file, under the manual's names.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Entry<'a> {
    job_number: u64,
    task_number: f64,
    #[serde(borrow)]
    job_name: Cow<'a, str>,
    #[serde(borrow)]
    owner: Cow<'a, str>,
    #[serde(borrow)]
    qname: Cow<'a, str>,
    project: Cow<'a, str>,
    account: Cow<'a, str>,
    group: Cow<'a, str>,
    submission_time: f64,
    start_time: f64,
    end_time: f64,
    slots: f64,
    failed: f64,
    exit_status: f64,
    category: String,
    #[serde(alias = "pe_task_id")]
    pe_taskid: Cow<'a, str>,
    /// `user@host`, where the daemons count as users.
    deleted_by: String,
    usage: Usages,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usages {
    /// It was `usage` until 9.0.5.
    #[serde(alias = "usage")]
    eusage: Usage,
}

/// Seconds and bytes.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    cpu: f64,
    maxrss: f64,
    maxvmem: f64,
}

fn parse(line: &str) -> Result<Entry<'_>> {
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
    let later = |field| fields.get(after + field).copied().unwrap_or("");
    let amount = |text| positive(text).unwrap_or(0.0);
    let refuse = |field: usize| Error::input(format!("\"{}\" is not a number", fields[field]));
    let number = |field: usize| fields[field].parse().map_err(|_| refuse(field));
    let eusage = Usage {
        cpu: amount(fields[CPU]),
        maxrss: amount(later(MAX_RSS)),
        maxvmem: amount(later(MAX_VMEM)),
    };
    Ok(Entry {
        job_number: fields[NUMBER].parse().map_err(|_| refuse(NUMBER))?,
        task_number: amount(fields[ARRAY_TASK]),
        job_name: fields[NAME].into(),
        owner: fields[OWNER].into(),
        qname: fields[QUEUE].into(),
        project: fields[PROJECT].into(),
        account: fields[ACCOUNT].into(),
        group: fields[GROUP].into(),
        submission_time: number(SUBMIT)?,
        start_time: number(START)?,
        end_time: number(END)?,
        slots: amount(fields[SLOTS]),
        failed: number(FAILED)?,
        exit_status: number(EXIT_STATUS)?,
        category: fields[CATEGORY..after].join(":"),
        pe_taskid: later(PARALLEL_TASK).into(),
        deleted_by: String::new(),
        usage: Usages { eusage },
    })
}

impl<'a> Entry<'a> {
    fn state(&self, job: &Job) -> JobState {
        let deleter = self.deleted_by.split('@').next().unwrap_or_default();
        match (self.failed as i64, self.exit_status as i64) {
            // Migrated, or rescheduled.
            (24 | 25, _) => JobState::Requeued,
            (0, 0) => JobState::Completed,
            _ if job.has_run_out() => JobState::Timeout,
            _ if ["execd", "qmaster"].contains(&deleter) => JobState::Failed,
            _ if !deleter.is_empty() => JobState::Cancelled,
            // Killed by a signal, as `qdel` does it.
            (100, 137) => JobState::Cancelled,
            _ => JobState::Failed,
        }
    }

    /// The value of the first of these resources that it asked for.
    fn asked(&self, keys: &[&str]) -> &str {
        let pairs = || self.category.split([' ', ',']).filter_map(|item| item.split_once('='));
        keys.iter().find_map(|key| pairs().find(|pair| pair.0 == *key)).map_or("", |pair| pair.1)
    }

    pub(super) fn job(
        self,
        tasks: &mut Tasks,
        line: u64,
        problems: &mut Problems,
    ) -> Result<Option<Job<'a>>> {
        let id = match self.task_number {
            1.0.. => format!("{}.{}", self.job_number, self.task_number),
            _ => self.job_number.to_string(),
        };
        let Usage { cpu, maxrss, maxvmem } = self.usage.eusage;
        let own = [cpu, if maxrss > 0.0 { maxrss } else { maxvmem } / BYTES_PER_MIB];
        let of_tasks = tasks.remove(&id).unwrap_or_default();
        let used = [0, 1].map(|resource| own[resource] + of_tasks[resource]);
        if !["NONE", ""].contains(&&*self.pe_taskid) {
            tasks.insert(id, used);
            return Ok(None);
        }
        let (submit, start) = (unix_time(self.submission_time)?, unix_time(self.start_time)?);
        if submit.or(start).is_none() {
            let what = "skipped: without any time, as when a start fails or a job is rescheduled";
            problems.count("undated-row", "row", what, line);
            return Ok(None);
        }
        let cpus = self.slots.max(1.0);
        let [cpu_seconds, peak_mib] = used.map(|amount| (amount > 0.0).then_some(amount));
        let for_each_slot = measured_mebibytes(self.asked(&MEMORY_REQUESTS));
        let accounts = [&self.project, &self.account, &self.group];
        let account = accounts.into_iter().find(|name| !["NONE", "sge", ""].contains(&&***name));
        let mut job = Job {
            id,
            account: account.cloned().unwrap_or_default(),
            cpus,
            gpus: positive(self.asked(&["gpu", "gpus", "ngpus"])).unwrap_or(0.0),
            submit,
            start,
            // A job that failed to start has no times but its submission.
            end: unix_time(self.end_time)?.or(start).or(submit),
            limit: length(self.asked(&["h_rt", "s_rt"])),
            measured: Measured {
                cpu_seconds,
                peak_mib,
                given_mib: for_each_slot.map(|mib| mib * cpus),
                ..Measured::default()
            },
            ..Job::default()
        };
        job.state = Some(self.state(&job));
        Ok(Some(Job { name: self.job_name, user: self.owner, queue: self.qname, ..job }))
    }
}
