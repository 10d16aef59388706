//! The records of a scheduler's accounting log, held until all its files are there. A job may stand
//! in several of them, and further along in each.

use super::problems::Problems;
use crate::model::slurm::Queue;
use crate::model::{
    CompactSort, Error, JobId, JobState, Logged, MAX_JOBS, Measured, NO_NAME, Names, Outcome,
    Result, Shape, Time, intern, room_for_rest,
};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

/// One attempt of a job, or its stay in the queue.
#[derive(Clone)]
pub struct Record<'a> {
    /// Its number, and the name that its user gave it.
    pub name: &'a str,
    pub title: &'a str,
    /// Those of its submission that its shape does not hold, as a command line. Few jobs have any.
    pub options: &'a str,
    pub cluster: &'a str,
    pub user: &'a str,
    pub account: &'a str,
    pub qos: &'a str,
    /// Of the GPUs that it was given.
    pub gpu_model: &'a str,
    pub shape: &'a Shape,
    pub hosts: SmallVec<[&'a str; 2]>,
    pub state: Option<JobState>,
    pub backfilled: bool,
    /// It has never been eligible.
    pub held: bool,
    pub submit: Time,
    pub eligible: Option<Time>,
    pub start: Option<Time>,
    pub end: Option<Time>,
    pub limit: Option<Time>,
    /// How much of the time since its start it did not run.
    pub suspended: Time,
    pub measured: Measured,
    pub line: u64,
}

/// A record in a fraction of the room. `Time::NEVER` stands for none.
#[derive(Clone)]
struct Packed {
    /// Each is one more than a position in `JobLog::words`, or 0 for an empty one.
    words: [u32; 6],
    shape: u32,
    /// Where its part of `JobLog::hosts` ends.
    hosts_end: u32,
    line: u32,
    state: Option<JobState>,
    backfilled: bool,
    held: bool,
    submit: Time,
    eligible: Time,
    start: Time,
    end: Time,
    limit: Time,
    suspended: Time,
}

/// One file.
#[derive(Clone, Default)]
pub struct JobLog {
    records: Vec<Packed>,
    names: Names,
    words: IndexSet<String, FxBuildHasher>,
    shapes: IndexSet<Shape, FxBuildHasher>,
    hosts: Vec<u32>,
    /// By record.
    pub logged: Logged,
    /// The latest time in it, which stands for when it was taken.
    pub last: Time,
    /// Why it cannot be replayed, if it cannot.
    pub obstacle: Option<String>,
    pub lacks_waits: bool,
    /// Its cells were cut short, so GPU counts are unknown.
    pub gpus_lost: bool,
    /// If it lists a queue: what that says beyond the records.
    pub queue: Option<Queue>,
}

impl JobLog {
    /// Gives its key in `logged`.
    pub fn push(&mut self, record: &Record) -> Result<JobId> {
        if self.records.len() >= MAX_JOBS {
            return Err(Error::input("a log may hold fifty million records at most"));
        }
        let times = [Some(record.submit), record.start, record.end];
        self.last = times.into_iter().flatten().fold(self.last, Time::max);
        let mut intern = |word: &str| match word {
            "" => 0,
            _ => 1 + intern(&mut self.words, word) as u32,
        };
        let words = [
            record.cluster,
            record.user,
            record.account,
            record.qos,
            record.gpu_model,
            record.options,
        ]
        .map(&mut intern);
        self.hosts.extend(record.hosts.iter().map(|host| intern(host)));
        let known = self.shapes.get_index_of(record.shape);
        let [eligible, start, end, limit] =
            [record.eligible, record.start, record.end, record.limit]
                .map(|time| time.unwrap_or(Time::NEVER));
        let key = JobId(self.names.push(record.name));
        self.logged.names.set(key, record.title);
        self.logged.measure(key, record.measured);
        self.records.push(Packed {
            words,
            shape: known.unwrap_or_else(|| self.shapes.insert_full(record.shape.clone()).0) as u32,
            hosts_end: self.hosts.len() as u32,
            line: record.line as u32,
            state: record.state,
            backfilled: record.backfilled,
            held: record.held,
            submit: record.submit,
            eligible,
            start,
            end,
            limit,
            suspended: record.suspended,
        });
        Ok(key)
    }

    pub fn reserve_for_rest(&mut self, share_read: f64) {
        let Some(more) = room_for_rest(&self.records, share_read) else { return };
        self.records.reserve_exact(more);
        self.names.reserve(more);
    }

    fn word(&self, number: u32) -> &str {
        number.checked_sub(1).map_or(NO_NAME, |position| &self.words[position as usize])
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// Those that its records name.
    pub fn clusters(&self) -> impl Iterator<Item = &str> {
        let used: IndexSet<u32, FxBuildHasher> =
            self.records.iter().map(|it| it.words[0]).collect();
        used.into_iter().map(|word| self.word(word)).filter(|it| !it.is_empty())
    }
}

/// A record among those of several files.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    log: &'a JobLog,
    index: u32,
    /// The record has no end, and a later one shows the job back in the queue at this time.
    requeued_at: Time,
}

impl<'a> Entry<'a> {
    fn packed(self) -> &'a Packed {
        &self.log.records[self.index as usize]
    }

    fn job(self) -> (&'a str, &'a str) {
        (self.log.names.get(self.index), self.log.word(self.packed().words[0]))
    }

    pub fn has_inferred_end(self) -> bool {
        self.requeued_at != Time::NEVER
    }

    pub fn record(self) -> Record<'a> {
        let (log, packed) = (self.log, self.packed());
        let word = |&number: &u32| log.word(number);
        let known = |time: Time| (time != Time::NEVER).then_some(time);
        let [cluster, user, account, qos, gpu_model, options] = packed.words.each_ref().map(word);
        let before = (self.index as usize).checked_sub(1);
        let hosts_from = before.map_or(0, |before| log.records[before].hosts_end);
        Record {
            name: log.names.get(self.index),
            title: log.logged.names.get(self.index as usize),
            measured: log.logged.measured(self.index as usize),
            cluster,
            user,
            account,
            qos,
            gpu_model,
            options,
            shape: &log.shapes[packed.shape as usize],
            hosts: log.hosts[hosts_from as usize..packed.hosts_end as usize]
                .iter()
                .map(word)
                .collect(),
            state: known(self.requeued_at).map_or(packed.state, |_| Some(JobState::Requeued)),
            backfilled: packed.backfilled,
            held: packed.held,
            submit: packed.submit,
            eligible: known(packed.eligible),
            start: known(packed.start),
            end: known(packed.end.min(self.requeued_at)),
            limit: known(packed.limit),
            suspended: packed.suspended,
            line: packed.line.into(),
        }
    }
}

impl Packed {
    fn has_started(&self) -> bool {
        self.start != Time::NEVER
    }

    fn has_ended(&self) -> bool {
        self.end != Time::NEVER
    }

    /// The last moment at which it is known to have been in the queue.
    fn last_queued(&self) -> Time {
        let times = [self.eligible, self.start.min(self.end)];
        times.into_iter().filter(|&time| time != Time::NEVER).fold(self.submit, Time::max)
    }

    /// Whether `next`, of the same job and sorted after it, tells of the same attempt. A requeued
    /// job gets a new submission time, or at least a new start.
    fn is_restated_by(&self, next: &Packed) -> bool {
        let is_requeued = self.state.is_some_and(|state| state.outcome() == Outcome::Evicted);
        let waits_again = is_requeued && next.last_queued() >= self.end;
        let is_outdated_wait = !next.has_started() && !waits_again;
        self.submit == next.submit && (self.start == next.start || is_outdated_wait)
    }
}

/// Every attempt once, as its latest record has it. They keep the order of the files, the oldest
/// file first, and a job's attempts follow in time. `cluster` leaves out those of other clusters.
pub fn merge<'a>(
    logs: &[&'a JobLog],
    cluster: Option<&str>,
    problems: &mut Problems,
) -> Vec<Entry<'a>> {
    let mut logs = logs.to_vec();
    logs.sort_compactly_by_key(|log| (log.last, log.records.len()));
    let of_log = |log: &'a JobLog| {
        (0..log.records.len() as u32).map(move |index| Entry {
            log,
            index,
            requeued_at: Time::NEVER,
        })
    };
    let is_wanted = |entry: &Entry| cluster.is_none_or(|name| [name, ""].contains(&entry.job().1));
    let mut all: Vec<Entry> = logs.into_iter().flat_map(of_log).filter(is_wanted).collect();
    // A file without a Cluster column is of the same cluster as one with.
    let named = all.iter().map(|entry| entry.job().1).filter(|name| !name.is_empty());
    let has_several = named.clone().zip(named.skip(1)).any(|(one, next)| one != next);
    let identity = |entry: Entry<'a>| if has_several { entry.job() } else { (entry.job().0, "") };
    // Sorting by a hash brings a job's records together at the speed of numbers.
    let hashes = all.iter().map(|entry| xxh3_64(entry.job().0.as_bytes()));
    let mut by_job: Vec<(u64, usize)> = hashes.zip(0..).collect();
    by_job.sort_unstable_by(|a, b| {
        let rest = |position: usize| (identity(all[position]), position);
        a.0.cmp(&b.0).then_with(|| rest(a.1).cmp(&rest(b.1)))
    });
    let is_same_job =
        |a: &(u64, usize), b: &(u64, usize)| a.0 == b.0 && identity(all[a.1]) == identity(all[b.1]);
    let repeated: Vec<_> = by_job.chunk_by(is_same_job).filter(|places| places.len() > 1).collect();
    let mut is_kept = vec![true; all.len()];
    for places in repeated {
        let mut kept =
            latest(places.iter().map(|place| all[place.1]).collect(), problems).into_iter();
        for &(_, position) in places {
            match kept.next() {
                Some(entry) => all[position] = entry,
                None => is_kept[position] = false,
            }
        }
    }
    let mut is_kept = is_kept.into_iter();
    all.retain(|_| is_kept.next() == Some(true));
    all
}

/// Of one job's records, those that no other outdates, in order of time.
fn latest<'a>(mut entries: Vec<Entry<'a>>, problems: &mut Problems) -> Vec<Entry<'a>> {
    entries.sort_compactly_by_key(|entry| (entry.packed().submit, entry.packed().start));
    let mut kept: Vec<Entry> = Vec::new();
    let mut outdate = |old: &Packed| {
        let what = "skipped: a later record of the same job takes its place";
        problems.count("outdated-row", "row", what, old.line.into());
    };
    let mut repeats = Vec::new();
    for entry in entries {
        let Some(before) = kept.last_mut() else {
            kept.push(entry);
            continue;
        };
        let (old, new) = (before.packed(), entry.packed());
        let progress = |record: &Packed| (record.has_started(), record.has_ended());
        if (old.submit, old.start, old.end) == (new.submit, new.start, new.end) {
            repeats.push(new.line);
            *before = entry;
        } else if old.is_restated_by(new) && progress(new) < progress(old) {
            outdate(new);
        } else if old.is_restated_by(new) || progress(old) == (false, false) {
            outdate(old);
            *before = entry;
        } else {
            if !old.has_ended() {
                let back = if new.submit > old.start { new.submit } else { new.last_queued() };
                before.requeued_at = back.max(old.start);
            }
            kept.push(entry);
        }
    }
    for line in repeats {
        problems.count("repeated-row", "row", "skipped: repeats of an earlier one", line.into());
    }
    kept
}
