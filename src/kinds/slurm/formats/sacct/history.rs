//! Builds a trace from the records of `sacct`: the jobs to simulate, and what really happened to them.

use super::log::UNLIMITED;
use super::requests::SEVERAL_QOS;
use crate::model::slurm::{Accounting, Incumbent, SlurmJob, SlurmJobs};
use crate::model::{
    Allocation, Attempt, CompactSort, Fate, JobData, JobId, JobState, NewJob, NodeIx, Outcome,
    Result, Shape, ShapeId, Span, Spelling, Time, TraceBuilder, Unstarted, Via,
};
use crate::read::Part;
use crate::read::job_log::{Entry, JobLog, Record};
use crate::read::problems::Problems;
use crate::report::Tally;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::sync::Arc;

/// A dump cuts into a running cluster if this many jobs should have ended before its first end.
const MISSING_ENDS: f64 = 20.0;
/// A job has run away once it is this much further past its limit than any that ended.
const RUNAWAY_AFTER: Time = Time::seconds(3600);
const NOTHING_TO_REPLAY: &str = "no job of the log can be replayed: none of them started, and none \
    is waiting to run with a known time limit. Export a longer period, with -a for all users";

struct History<'a> {
    trace: TraceBuilder,
    slurm: SlurmJobs,
    accounting: &'a Accounting,
    /// Jobs that were put back in the queue, by name: their next record is another attempt.
    requeued: FxHashMap<&'a str, JobId>,
    /// By its address in its file's table, where each stands once.
    shapes: FxHashMap<*const Shape, ShapeId>,
    states: IndexMap<&'static str, f64, FxBuildHasher>,
    /// When the dump was taken.
    last: Time,
    /// The most that a job that ended ran past its limit.
    overrun: Time,
    /// Every start on every host, sorted. Empty unless a job was suspended.
    starts: Vec<(&'a str, Time)>,
    is_replayable: bool,
    problems: &'a mut Problems,
}

/// `obstacle` says why the log cannot be replayed, if that is known already.
pub fn build(
    logs: &[&JobLog],
    entries: &[Entry],
    accounting: &Accounting,
    obstacle: Option<String>,
    problems: &mut Problems,
) -> Result<Part> {
    let records = || entries.iter().map(|entry| entry.record());
    let (mut overrun, mut any_suspended, mut starts) = (Time::ZERO, false, Vec::new());
    let mut parts = 0;
    for record in records() {
        parts += record.start.map_or(0, |_| record.shape.nodes as usize);
        any_suspended |= record.suspended > Time::ZERO;
        if let Some((ran, limit)) = ran(&record).zip(record.limit) {
            overrun = overrun.max(ran - limit);
        }
    }
    if any_suspended {
        for record in records() {
            starts.extend(record.hosts.iter().filter_map(|&host| Some((host, record.start?))));
        }
        starts.sort_unstable();
    }
    let mut history = History {
        trace: TraceBuilder::default(),
        slurm: SlurmJobs {
            gpus_lost: logs.iter().any(|log| log.gpus_lost),
            ..SlurmJobs::default()
        },
        accounting,
        requeued: FxHashMap::default(),
        shapes: FxHashMap::default(),
        states: IndexMap::default(),
        last: logs.iter().map(|log| log.last).max().unwrap_or_default(),
        overrun,
        starts,
        is_replayable: obstacle.is_none(),
        problems,
    };
    history.trace.reserve(entries.len(), parts);
    history.slurm.jobs.reserve_exact(entries.len());
    history.trace.lacks_waits = logs.iter().any(|log| log.lacks_waits);
    history.trace.logged.lacks_cpus = logs.iter().any(|log| log.logged.lacks_cpus);
    for record in records() {
        history.add(record)?;
    }
    Ok(history.finish(obstacle))
}

/// Of a job that has ended.
fn ran(record: &Record) -> Option<Time> {
    Some((record.end? - record.start? - record.suspended).max(Time::ZERO))
}

impl<'a> History<'a> {
    /// Says how a job is simulated, unless none is.
    fn tell(&mut self, code: &'static str, noun: &'static str, what: &'static str, line: u64) {
        if self.is_replayable {
            self.problems.count(code, noun, what, line);
        }
    }

    /// Its own limit, or else its partition's.
    fn finite_limit(&self, record: &Record) -> Option<Time> {
        let of_partition =
            || self.accounting.partitions.get(record.shape.partition()?)?.default_limit;
        record.limit.filter(|&limit| limit < UNLIMITED).or_else(of_partition)
    }

    /// From 24.11 a waiting job may have a list. Slurm tries the one of highest priority first.
    fn best_qos(&mut self, listed: &'a str) -> &'a str {
        if !listed.contains(',') {
            return listed;
        }
        self.slurm.unmodelled.insert(SEVERAL_QOS.into());
        let priority = |name: &&str| self.accounting.qos.get(*name).map(|qos| qos.priority);
        listed.rsplit(',').max_by_key(priority).unwrap_or(listed)
    }

    /// A job whose end the database never heard of is RUNNING for ever.
    fn end_runaway(&mut self, record: &mut Record) {
        let (Some(start), None, Some(limit)) = (record.start, record.end, record.limit) else {
            return;
        };
        let due = start + record.suspended + limit;
        if record.state == Some(JobState::Running)
            && limit < UNLIMITED
            && due + self.overrun + RUNAWAY_AFTER < self.last
        {
            (record.end, record.state) = (Some(due), Some(JobState::Runaway));
            let what = "RUNNING long past the time limit, and taken to have ended there. \
                        See: sacctmgr show runawayjobs";
            self.problems.count("runaway-jobs", "runaway job", what, record.line);
        }
    }

    fn add(&mut self, mut record: Record<'a>) -> Result<()> {
        self.trace.check_room()?;
        self.end_runaway(&mut record);
        let Record { name, submit, start, end, line, .. } = record;
        let is_pending = start.is_none() && end.is_none();
        if is_pending && record.state.and_then(JobState::ending).is_none() {
            record.state = Some(JobState::Pending);
        }
        let latest = start.or(end).unwrap_or(Time::NEVER).max(submit);
        let eligible = record.eligible.unwrap_or(submit).clamp(submit, latest);
        let limit = self.finite_limit(&record);
        let so_far = start.map(|start| self.last - start - record.suspended);
        let runtime = ran(&record).or(limit.max(so_far)).unwrap_or_default().max(Time::ZERO);
        let estimate = record.limit.unwrap_or_default();
        let new = NewJob { name, user: record.user, submit, runtime, estimate };
        let replayed = start.is_some() || (is_pending && !record.held && limit.is_some());
        let job = match self.requeued.remove(name) {
            Some(job) if !replayed => job,
            Some(job) => {
                let what = "of requeued jobs; simulations lose the earlier ones again, unless they model the preemption or failure itself";
                self.tell("requeued-attempts", "attempt", what, line);
                self.trace.revise(job, new, record.shape.clone());
                if is_pending {
                    self.trace.hold_until(job, eligible);
                }
                job
            }
            None => {
                let account = crate::model::intern(&mut self.slurm.accounts, record.account) as u32;
                let qos = self.best_qos(record.qos);
                let qos = crate::model::intern(&mut self.slurm.qos, qos) as u32;
                self.slurm.jobs.push(SlurmJob { account, qos, limit: record.limit, replayed });
                self.trace.holds.push(eligible - submit);
                let known = self.shapes.entry(record.shape);
                let shape = *known.or_insert_with(|| self.trace.shape(record.shape.clone()));
                self.trace.push_shaped(new, shape)
            }
        };
        super::requests::note(&mut self.slurm, job.0, &record);
        self.trace.set_state(job, record.state);
        self.trace.logged.names.set(job, record.title);
        if start.is_some() {
            self.trace.logged.measure(job, record.measured);
        }
        if let Some(state) = record.state {
            *self.states.entry(state.word()).or_default() += 1.0;
        }
        let outcome = match end {
            Some(_) => record.state.map_or(Outcome::Completed, JobState::outcome),
            None => Outcome::Open,
        };
        if outcome == Outcome::Evicted {
            self.requeued.insert(name, job);
        }
        if end.is_none() {
            self.trace.taken_at = Some(self.last);
        }
        if replayed && end.is_none() {
            let what = "still pending or running; simulations run them to their time limits";
            self.tell("unfinished-replayed", "job", what, line);
        } else if !replayed && is_pending && !record.held {
            let what = "pending without a time limit of its own or of its partition; left out of simulations";
            self.tell("left-out", "job", what, line);
        } else if !replayed {
            let what = "without a start, and not waiting to run; left out of simulations";
            self.tell("left-out", "job", what, line);
        }
        let until = end.unwrap_or(self.last);
        let Some(start) = start else {
            let is_withdrawn = end.is_some() && outcome != Outcome::Completed;
            let fate = if is_withdrawn { Fate::Withdrawn } else { Fate::NeverStarted };
            let span = Span::new(eligible, until.max(eligible));
            self.trace.recorded.unstarted.push(Unstarted { job, span, fate });
            return Ok(());
        };
        let via = if record.backfilled { Via::Backfilled } else { Via::Recorded };
        self.record(Attempt::new(job, eligible, Span::new(start, until), outcome, via), &record);
        Ok(())
    }

    fn record(&mut self, mut attempt: Attempt, record: &Record) {
        let hosts: SmallVec<[NodeIx; 2]> =
            record.hosts.iter().map(|name| self.trace.host(name)).collect();
        if !record.gpu_model.is_empty() {
            for &host in &hosts {
                self.slurm.host_models.entry(host).or_insert_with(|| record.gpu_model.to_owned());
            }
        }
        let shape = record.shape;
        let held = Allocation::new(Allocation::UNKNOWN_NODE, shape.cpu_milli, shape.memory_mib)
            .with_gpus(shape.gpus, shape.gpu_milli);
        let parts: SmallVec<[_; 2]> = (0..shape.nodes as usize)
            .map(|member| hosts.get(member).map_or(held, |&host| held.on(host)))
            .collect();
        if let Some(pause) = self.suspension(attempt.span(), record) {
            let what = "suspended for a while, which is not counted as run time. The log does not say when: \
                        it is drawn from when another job came to the same nodes";
            self.problems.count("suspended-jobs", "job", what, record.line);
            let first = Span::new(attempt.start, pause.from);
            let first =
                Attempt::new(attempt.job, attempt.queued, first, Outcome::Suspended, attempt.via);
            self.trace.recorded.push(first, &parts);
            (attempt.queued, attempt.start) = (pause.to, pause.to);
        }
        self.trace.recorded.push(attempt, &parts);
    }

    /// It begins when the next job starts on one of its hosts; failing that, half way.
    fn suspension(&self, span: Span, record: &Record) -> Option<Span> {
        let length = record.suspended.min(span.length());
        if length == Time::ZERO {
            return None;
        }
        let next_start = |&host: &&str| {
            let after = self.starts.partition_point(|&start| start <= (host, span.from));
            self.starts.get(after).filter(|next| next.0 == host).map(|next| next.1)
        };
        let latest = span.to - length;
        let next = record.hosts.iter().filter_map(next_start).min().filter(|&next| next <= latest);
        let from = next.unwrap_or(span.from + (latest - span.from).scaled(0.5));
        Some(Span::new(from, from + length))
    }

    /// A dump of a window lacks the jobs that ended before it. That shows as a long time without
    /// any end, followed by a steady flow of ends and submissions.
    fn find_opening(&mut self) {
        let run = &self.trace.recorded;
        let is_real_end = |attempt: &&Attempt| {
            ![Outcome::Open, Outcome::Suspended].contains(&attempt.outcome)
                && self.trace.state_of(attempt.job) != Some(JobState::Runaway)
        };
        let ended = || run.attempts.iter().filter(is_real_end);
        let (Some(opening), Some(first)) =
            (ended().map(|a| a.end).min(), run.attempts.iter().map(|a| a.start).min())
        else {
            return;
        };
        let expected = (opening - first).as_seconds() * ended().count() as f64
            / (run.span().to - opening).as_seconds();
        let later = run.attempts.iter().filter(|attempt| attempt.queued >= opening).count();
        if expected >= MISSING_ENDS && 2 * later >= run.attempts.len() {
            let is_resumed =
                |index: usize| index > 0 && run.attempts[index - 1].outcome == Outcome::Suspended;
            let running = run.attempts.iter().enumerate().filter(|&(index, a)| {
                a.start < opening && a.outcome != Outcome::Evicted && !is_resumed(index)
            });
            let hosts = |index| {
                run.allocations_of(index)
                    .iter()
                    .filter_map(|part| self.trace.host_name(part.node()))
                    .collect()
            };
            self.slurm.incumbents = running
                .map(|(index, a)| Incumbent { row: a.job.0, start: a.start, hosts: hosts(index) })
                .collect();
            self.trace.opening = Some(opening);
        }
    }

    fn finish(mut self, obstacle: Option<String>) -> Part {
        let is_empty = !self.slurm.jobs.iter().any(|job| job.replayed);
        self.trace.rebase_unix_times();
        self.find_opening();
        // An array's last task keeps the array's own number, so JSON lists it first.
        self.trace.break_ties(|id| {
            let mut numbers = id.split(['_', '+']).map(|part| part.parse::<u64>().ok());
            [numbers.next(), numbers.next()]
        });
        self.trace.logged.spelling = Spelling::Sbatch;
        self.trace.data = JobData::Slurm(Arc::new(self.slurm));
        let mut counts: Vec<_> =
            self.states.into_iter().map(|(word, count)| (word.to_owned(), count)).collect();
        counts.sort_compactly_by(|a, b| b.1.total_cmp(&a.1));
        let (trace, tally) = (self.trace.finish(), Tally { title: "Jobs by state", counts });
        match obstacle.or(is_empty.then(|| NOTHING_TO_REPLAY.to_owned())) {
            Some(obstacle) => Part::Log { trace, obstacle, tally },
            None => Part::Jobs { trace, policy: "slurm", cluster: None },
        }
    }
}
