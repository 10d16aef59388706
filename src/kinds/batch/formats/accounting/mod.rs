//! The accounting logs of PBS, Grid Engine and LSF. Each has a line for an attempt, and comes in
//! many files, which `history` joins.

pub mod grid_engine;
pub mod grid_engine_json;
mod history;
pub mod lsf;
pub mod pbs;

pub use history::join;

use crate::model::slurm::Restriction;
use crate::model::{Error, JobState, Measured, Result, Shape, Time};
use crate::read::job_log::{JobLog, Record};
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::{Contents, Part, cut_off};
use indexmap::IndexSet;
use std::borrow::Cow;
use std::sync::Arc;

const MAX_CPUS: f64 = 1e8;

/// What a line says. Amounts are for the whole job.
#[derive(Default)]
struct Job<'a> {
    id: String,
    name: Cow<'a, str>,
    user: Cow<'a, str>,
    account: Cow<'a, str>,
    queue: Cow<'a, str>,
    /// Empty unless the log names them all.
    hosts: IndexSet<&'a str>,
    cpus: f64,
    gpus: f64,
    submit: Option<Time>,
    eligible: Option<Time>,
    start: Option<Time>,
    end: Option<Time>,
    limit: Option<Time>,
    state: Option<JobState>,
    measured: Measured,
}

impl Job<'_> {
    /// These schedulers report a job that they stop at its limit much as one that was killed.
    fn has_run_out(&self) -> bool {
        let ran = self.start.zip(self.end).map(|(start, end)| end - start);
        ran.zip(self.limit).is_some_and(|(ran, limit)| ran >= limit)
    }

    fn add_to(self, log: &mut JobLog, line: u64) -> Result<()> {
        let submit =
            self.submit.or(self.start).ok_or_else(|| Error::input("it has no submission time"))?;
        if self.start.zip(self.end).is_some_and(|(start, end)| end < start) {
            return Err(Error::input("it ends before it starts"));
        }
        if !(0.0..MAX_CPUS).contains(&self.cpus) || !(0.0..MAX_CPUS).contains(&self.gpus) {
            return Err(Error::input("it has more CPUs or GPUs than any machine"));
        }
        let (cpus, nodes) = (self.cpus.max(1.0), self.hosts.len().max(1) as f64);
        let partitions = Vec::from_iter((!self.queue.is_empty()).then(|| self.queue.to_string()));
        let shape = Shape {
            nodes: nodes as u32,
            restriction: Some(Box::new(Restriction { partitions, ..Restriction::default() })),
            ..Shape::cpu_only((cpus * 1000.0 / nodes) as i64, 0)
        };
        // Without hosts it is not known how its GPUs were spread.
        let gpus_each =
            (self.gpus / nodes).ceil().min(if self.hosts.is_empty() { 64.0 } else { f64::MAX });
        let uneven = |total: f64| (total % nodes != 0.0).then_some(total);
        let record = Record {
            name: &self.id,
            title: &self.name,
            options: "",
            cluster: "",
            user: &self.user,
            account: &self.account,
            qos: "",
            gpu_model: "",
            shape: &shape.with_gpu_milli(gpus_each as i64 * 1000)?,
            hosts: self.hosts.into_iter().collect(),
            state: self.state,
            backfilled: false,
            held: false,
            submit: submit.min(self.start.unwrap_or(submit)),
            eligible: self.eligible,
            start: self.start,
            end: self.end,
            limit: self.limit,
            suspended: Time::ZERO,
            measured: Measured {
                uneven_cpus: uneven(cpus),
                uneven_gpus: uneven(self.gpus),
                given_gpus: (self.gpus > 0.0).then_some(self.gpus),
                ..self.measured
            },
            line,
        };
        log.push(&record).map(drop)
    }
}

/// `parse` gives `None` for a line that tells of no attempt.
fn read(
    lines: &mut Lines,
    mut parse: impl for<'a> FnMut(&'a str, u64, &mut Problems) -> Result<Option<Job<'a>>>,
) -> Result<Contents> {
    let (mut log, mut problems, mut refused) = (JobLog::default(), Problems::default(), None);
    let mut has_records = false;
    lines.each(&mut problems, |line, number, problems| {
        if line.starts_with('#') {
            return Ok(());
        }
        let added = parse(line, number, problems)
            .and_then(|job| job.map_or(Ok(()), |job| job.add_to(&mut log, number)));
        let is_prompt = line.ends_with(['$', '#', '>']);
        refused = (added.is_err() && !is_prompt).then_some(number);
        has_records |= added.is_ok();
        added
    })?;
    // On a quiet day a file has no job, and that is no fault among the files of a month.
    let mut problems = problems.finish(has_records, "jobs")?;
    problems.extend(cut_off::of_log(lines, refused.filter(|&line| lines.unended == Some(line))));
    Ok(Contents::new(Part::JobLog(Arc::new(log)), problems))
}

/// Splits at the spaces that are outside double quotes.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let is_gap = move |c: char| {
        is_quoted ^= c == '"';
        c == ' ' && !is_quoted
    };
    line.split(is_gap).filter(|word| !word.is_empty())
}

fn moment(text: &str) -> Result<Option<Time>> {
    unix_time(text.parse().map_err(|_| Error::input(format!("\"{text}\" is not a Unix time")))?)
}

/// From seconds, milliseconds or microseconds. 0 and less mean never.
fn unix_time(count: f64) -> Result<Option<Time>> {
    let per_second = match count {
        ..=0.0 => return Ok(None),
        1e14.. => 1e6,
        1e11.. => 1e3,
        _ => 1.0,
    };
    let time = Time::checked(count / per_second);
    time.map(Some).ok_or_else(|| Error::input(format!("{count} is not a Unix time")))
}

/// Schedulers write 0 or -1 for what they did not measure.
fn positive(text: &str) -> Option<f64> {
    text.parse().ok().filter(|&amount| amount > 0.0)
}

/// Seconds, or `HH:MM:SS`.
fn length(text: &str) -> Option<Time> {
    let time =
        text.parse().map_or_else(|_| crate::read::values::clock_duration(text), Time::checked);
    time.filter(|&time| time > Time::ZERO)
}
