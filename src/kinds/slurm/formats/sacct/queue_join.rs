//! Lays `squeue`'s rows over the log. Accounting lags behind the queue, and never hears of a job
//! before it is eligible; `squeue` in turn says less of each job.

use super::squeue::{COMMAND, CPUS, SUBMIT_TIME, TIME_LIMIT};
use crate::model::slurm::{Accounting, Queue};
use crate::model::units::counted;
use crate::model::{CompactSort, JobData, JobState, Note, Result, Shape, Time};
use crate::read::Part;
use crate::read::job_log::{self, Entry, JobLog, Record};
use crate::read::problems::Problems;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// By default `squeue` cuts names to this many characters.
const NAME_WIDTH: usize = 8;

pub struct Joined {
    /// The jobs that the log lacks.
    pub added: JobLog,
    pub note: Option<Note>,
    /// Why they cannot be simulated, if they cannot.
    pub obstacle: Option<String>,
    queue: Option<Queue>,
    /// No log came with the queue.
    is_alone: bool,
}

pub fn only_adds(log: &JobLog) -> bool {
    log.queue.as_ref().is_some_and(|queue| queue.only_adds)
}

/// The log's latest job of each kind, which fills in what a row of the queue leaves out.
#[derive(Default)]
struct Models<'a> {
    names: FxHashSet<&'a str>,
    by_array: FxHashMap<&'a str, Entry<'a>>,
    /// By user; by user and partition; and by those and the job's size.
    by_user: FxHashMap<(&'a str, &'a str, [i64; 2]), Entry<'a>>,
    is_placed: bool,
}

const ANY_SIZE: [i64; 2] = [0; 2];

/// Whole CPUs and GPUs over all its nodes.
fn size(shape: &Shape) -> [i64; 2] {
    [(i64::from(shape.nodes) * shape.cpu_milli + 500) / 1000, shape.total_gpu_milli() / 1000]
}

impl<'a> Models<'a> {
    fn new(entries: &[Entry<'a>]) -> Models<'a> {
        let mut models = Models::default();
        for &entry in entries {
            let Record { name, user, shape, hosts, .. } = entry.record();
            models.names.insert(name);
            models.is_placed |= !hosts.is_empty();
            models.by_array.extend(name.split_once('_').map(|(array, _)| (array, entry)));
            let (user, partition) = (cut(user), cut(shape.partition().unwrap_or_default()));
            for key in
                [(user, "", ANY_SIZE), (user, partition, ANY_SIZE), (user, partition, size(shape))]
            {
                models.by_user.insert(key, entry);
            }
        }
        models
    }

    /// Gives whether its size is a guess.
    fn complete(&self, row: &mut Record<'a>, lacks: &[&str]) -> bool {
        let partition = row.shape.partition().unwrap_or_default();
        let find = |partition, size| {
            let found = self.by_user.get(&(cut(row.user), cut(partition), size));
            found.map(|entry| entry.record()).filter(|other| other.user.starts_with(row.user))
        };
        let sibling = row.name.split_once('_').and_then(|(array, _)| self.by_array.get(array));
        let sibling = sibling.map(|entry| entry.record());
        let alike =
            find(partition, size(row.shape)).filter(|other| is_alike(row.shape, other.shape));
        let (near, any) = (find(partition, ANY_SIZE), find("", ANY_SIZE));
        if let Some(other) = sibling.as_ref().or(near.as_ref()).or(any.as_ref()) {
            let or_its = |own: &'a str, other: &'a str| if own.is_empty() { other } else { own };
            (row.account, row.qos) =
                (or_its(row.account, other.account), or_its(row.qos, other.qos));
            if row.user.len() == NAME_WIDTH && lacks.contains(&CPUS) {
                row.user = other.user;
            }
            if lacks.contains(&TIME_LIMIT) {
                row.limit = other.limit;
            }
        }
        match (&sibling, alike, near) {
            (Some(task), ..) => {
                (row.shape, row.title) = (task.shape, task.title);
                row.options = if task.options.is_empty() { row.options } else { task.options };
                if lacks.contains(&SUBMIT_TIME) {
                    row.submit = task.submit;
                }
            }
            (None, _, Some(other)) if lacks.contains(&CPUS) => row.shape = other.shape,
            (None, Some(other), _) => row.shape = other.shape,
            _ => {}
        }
        sibling.is_none() && !lacks.is_empty()
    }
}

fn cut(name: &str) -> &str {
    &name[..name.floor_char_boundary(NAME_WIDTH)]
}

/// Whether a logged job of the same size asked for the same, with memory for each node or each CPU.
fn is_alike(row: &Shape, logged: &Shape) -> bool {
    let per_cpu = logged.memory_mib * 1000 / logged.cpu_milli.max(1);
    let wishes = |shape: &Shape| {
        let only = shape.restriction.as_deref().cloned().unwrap_or_default();
        (only.partitions, only.features, only.reservation, only.hosts, shape.models.clone())
    };
    (logged.memory_mib == row.memory_mib || (per_cpu - row.memory_mib).abs() <= per_cpu / 200)
        && (logged.nodes == row.nodes || logged.spread().is_some())
        && wishes(row) == wishes(logged)
}

/// `squeue` does not say whether its memory is for each node or each CPU. The site's default is for each CPU.
fn with_default_memory(shape: &Shape, accounting: &Accounting) -> Option<Shape> {
    let default = accounting.partitions.get(shape.partition()?)?.default_cpu_memory_mib?;
    let mut shape = (shape.memory_mib == default).then(|| shape.clone())?;
    shape.memory_mib = default.saturating_mul(shape.cpu_milli) / 1000;
    if let Some(all) = shape.restriction.as_mut().and_then(|only| only.spread.as_mut()) {
        all.memory_mib = default.saturating_mul(all.cpu_milli) / 1000;
    }
    Some(shape)
}

/// `entries` are those of the logs that do more than add.
pub fn join(logs: &[&JobLog], entries: &[Entry], accounting: &Accounting) -> Result<Joined> {
    let is_alone = logs.iter().all(|log| log.queue.is_some());
    let mut joined =
        Joined { added: JobLog::default(), note: None, obstacle: None, queue: None, is_alone };
    let mut listings: Vec<&JobLog> =
        logs.iter().copied().filter(|log| log.queue.is_some()).collect();
    listings.sort_compactly_by_key(|log| log.last);
    let Some(latest) = listings.last() else { return Ok(joined) };
    let queue = joined.queue.insert(Queue::default());
    for listing in listings.iter().flat_map(|log| &log.queue) {
        queue.absorb(listing);
    }
    let rows = job_log::merge(&listings, None, &mut Problems::default());
    let last = logs.iter().map(|log| log.last).max().unwrap_or_default();
    // The default columns have no dates, so such a listing is taken to be as new as the log.
    let taken = if latest.last == Time::ZERO { last } else { latest.last };
    queue.gone = gone(entries, &rows, queue, taken);
    let lacks = latest.queue.as_ref().map_or(&[][..], |queue| &queue.lacks);
    let has_totals = latest.queue.as_ref().is_some_and(|queue| queue.has_totals);
    let (models, mut guessed) = (Models::new(entries), 0);
    for mut row in
        rows.iter().map(|row| row.record()).filter(|row| !models.names.contains(row.name))
    {
        if row.submit == Time::ZERO {
            row.submit = last;
        }
        let own = row.shape;
        guessed += usize::from(models.complete(&mut row, lacks));
        let by_cpu = with_default_memory(own, accounting)
            .filter(|_| !has_totals && std::ptr::eq(own, row.shape));
        let (shape, hosts) = (by_cpu.as_ref().unwrap_or(row.shape), row.hosts[..].into());
        let mut row = Record { shape, hosts, ..row };
        // One start without nodes would take the whole log off its nodes.
        if models.is_placed && row.hosts.len() != row.shape.nodes as usize {
            (row.start, row.hosts, row.state) = (None, Default::default(), Some(JobState::Pending));
        }
        joined.added.push(&row)?;
    }
    let missing = format!("squeue has no column {}", lacks.join(", "));
    let advice = format!("Export it with: {COMMAND}");
    if entries.is_empty() && guessed > 0 {
        let message = format!(
            "{missing}, so it does not describe its jobs. Add the log from sacct. {advice}"
        );
        let is_vital = |name: &&str| [SUBMIT_TIME, "START_TIME", TIME_LIMIT, CPUS].contains(name);
        joined.obstacle = lacks.iter().any(is_vital).then(|| message.clone());
        joined.note = Some(Note::new("incomplete-queue", message));
    } else if guessed > 0 {
        let jobs = counted(guessed as f64, "job");
        let message = format!(
            "{missing}. For the {jobs} that the log lacks, those are guessed from the user's latest job. {advice}"
        );
        joined.note = Some(Note::new("incomplete-queue", message));
    }
    Ok(joined)
}

/// A job's absence counts only where the listing was not filtered against its user, partition or state.
fn gone(entries: &[Entry], rows: &[Entry], queue: &Queue, taken: Time) -> FxHashSet<String> {
    let (mut names, mut users, mut partitions, mut states) =
        <(FxHashSet<_>, FxHashSet<_>, FxHashSet<_>, FxHashSet<_>)>::default();
    for row in rows.iter().map(|row| row.record()) {
        names.insert(row.name);
        users.insert(row.user);
        partitions.insert(row.shape.partition());
        states.insert(queue.get(row.name).is_some_and(|listed| listed.is_running));
    }
    let is_gone = |job: &Record| {
        job.end.is_none()
            && job.submit <= taken
            && !names.contains(job.name)
            && (users.len() > 1 || users.contains(job.user))
            && partitions.contains(&job.shape.partition())
            && states.contains(&true)
            && (job.start.is_some() || states.contains(&false))
    };
    entries.iter().map(|entry| entry.record()).filter(is_gone).map(|job| job.name.into()).collect()
}

impl Joined {
    /// Gives the jobs what the queue says of them.
    pub fn attach(&self, jobs: &mut Part) {
        if let (Some(queue), Part::Jobs { trace, .. }) = (&self.queue, jobs)
            && let JobData::Slurm(own) = &mut Arc::make_mut(&mut trace.workload).data
        {
            Arc::make_mut(own).queue = Some(Arc::new(queue.clone()));
            Arc::make_mut(&mut trace.workload).lacks_ended_jobs = self.is_alone;
        }
    }
}
