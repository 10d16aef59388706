//! Builds a trace from `sacct`'s records, whichever form they came in.

use super::measured::Folding;
use crate::kinds::slurm::formats::config::syntax::{self, Tres};
use crate::model::slurm::{Incumbent, Restriction, SlurmJob, SlurmJobs};
use crate::model::{
    Allocation, Attempt, Error, Fate, JobData, JobId, MAX_NODES, Measured, NewJob, Outcome, Result,
    Shape, Span, Spelling, Time, TraceBuilder, Unstarted, Via,
};
use crate::read::budget::{Budget, JOB_BYTES};
use crate::read::problems::Problems;
use crate::read::{Contents, Part};
use crate::report::Tally;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

/// Slurm plans a job without a limit as if it ran for a year.
pub const UNLIMITED: Time = Time::seconds(365 * 86_400);
/// A dump cuts into a running cluster if this many jobs should have ended before its first end.
const MISSING_ENDS: f64 = 20.0;
/// The codes of the notes that say how jobs are simulated.
const ABOUT_REPLAYS: [&str; 3] = ["requeued-attempts", "left-out", "unfinished-replayed"];
const FAILURES: [&str; 7] =
    ["FAILED", "TIMEOUT", "OUT_OF_MEMORY", "DEADLINE", "BOOT_FAIL", "REVOKED", "SPECIAL_EXIT"];

pub struct Record<'a> {
    pub id: Cow<'a, str>,
    pub user: &'a str,
    pub account: &'a str,
    pub partition: &'a str,
    pub qos: &'a str,
    pub state: &'a str,
    pub node_list: &'a str,
    pub constraints: &'a str,
    pub backfilled: bool,
    pub submit: Option<Time>,
    pub eligible: Option<Time>,
    /// It has never been eligible.
    pub held: bool,
    pub start: Option<Time>,
    pub end: Option<Time>,
    pub limit: Option<Time>,
    pub asked: Tres,
    pub given: Tres,
    pub name: &'a str,
    pub measured: Measured,
}

impl Record<'_> {
    /// What it was given, or else asked for, spread evenly over its nodes.
    fn shape(&self, hosts: usize) -> Result<Shape> {
        let (asked, given) = (&self.asked, &self.given);
        let nodes = if hosts > 0 {
            hosts as f64
        } else {
            given.nodes.or(asked.nodes).unwrap_or(1.0).clamp(1.0, MAX_NODES as f64)
        };
        let each =
            |total: Option<f64>, scale: f64| total.map(|total| (total * scale / nodes) as i64);
        let cpu_milli = each(given.cpus.or(asked.cpus), 1000.0).unwrap_or(1000);
        let gpus = (given.gpus().or(asked.gpus()).unwrap_or(0.0) / nodes).ceil() as i64;
        let shape = Shape::cpu_only(
            cpu_milli,
            each(given.memory_mib.or(asked.memory_mib), 1.0).unwrap_or(0),
        )
        .with_gpu_milli(gpus * 1000)?;
        let restriction = Restriction {
            partitions: syntax::split_list(self.partition).map(String::from).collect(),
            features: self.constraints.to_owned(),
            exclusive: false,
            asked_cpu_milli: each(asked.cpus, 1000.0).filter(|&asked| asked < cpu_milli),
        };
        Ok(Shape {
            nodes: nodes as u32,
            models: asked.gpu_types.clone(),
            restriction: Some(Box::new(restriction)),
            ..shape
        })
    }

    /// One name, or those of the tasks in `123_[1-4%2]`.
    fn names(&self, budget: &mut Budget) -> Result<Vec<String>> {
        match self.id.split_once('%') {
            _ if !self.id.contains('[') || self.id.ends_with("[]") || !self.id.ends_with(']') => {
                Ok(vec![self.id.to_string()])
            }
            Some((range, _)) => syntax::host_list(&format!("{range}]"), budget),
            None => syntax::host_list(&self.id, budget),
        }
    }
}

pub struct Log {
    trace: TraceBuilder,
    pub slurm: SlurmJobs,
    pub knows_waits: bool,
    folding: Folding,
    /// Hashes of the records so far, to pass over repeats.
    seen: FxHashSet<u64>,
    /// Jobs that were put back in the queue, by name: their next record is another attempt.
    requeued: FxHashMap<String, JobId>,
    states: IndexMap<String, f64>,
    /// The latest time in the dump, which stands for when it was taken.
    last: Time,
}

impl Default for Log {
    fn default() -> Log {
        let (trace, slurm, seen, requeued, states) = Default::default();
        Log {
            trace,
            slurm,
            folding: Folding::default(),
            knows_waits: true,
            seen,
            requeued,
            states,
            last: Time::ZERO,
        }
    }
}

fn intern(names: &mut IndexSet<String>, name: &str) -> u32 {
    names.get_index_of(name).unwrap_or_else(|| names.insert_full(name.to_owned()).0) as u32
}

impl Log {
    pub fn add_step(&mut self, id: &str, step: Measured, line: u64, problems: &mut Problems) {
        self.folding.add_step(id, step, &mut self.trace.logged, line, problems);
    }

    pub fn add(&mut self, mut record: Record, line: u64, problems: &mut Problems) -> Result<()> {
        self.folding.begin(&record.id);
        let identity = xxhash_rust::xxh3::xxh3_64_with_seed(
            record.id.as_bytes(),
            FxBuildHasher.hash_one((record.submit, record.start, record.end)),
        );
        if !self.seen.insert(identity) {
            problems.count("repeated-row", "row", "skipped: repeats of an earlier one", line);
            return Ok(());
        }
        // Old versions give a job that never started a Start equal to its End.
        let nowhere = record.node_list.to_ascii_lowercase().starts_with("none")
            || record.node_list == "(null)";
        if nowhere || record.state.eq_ignore_ascii_case("pending") {
            (record.start, record.node_list) = (None, "");
        }
        if record.start.zip(record.end).is_some_and(|(start, end)| end < start) {
            return Err(Error::input(
                "it ends before it starts; export with TZ=UTC if the clocks changed",
            ));
        }
        if record.start.is_some() && record.start < record.submit {
            problems.count("start-before-submit", "job", "started before being submitted, as when the clocks change; taken not to have waited", line);
            record.submit = record.start;
        }
        self.last = [record.submit, record.start, record.end]
            .into_iter()
            .flatten()
            .fold(self.last, Time::max);
        problems.budget.add_row();
        let hosts = syntax::host_list(record.node_list, &mut problems.budget)?;
        let hosts: Vec<usize> = hosts.iter().map(|name| self.trace.host(name)).collect();
        let shape = record.shape(hosts.len())?;
        if let Some(model) = record.given.gpu_types.first() {
            hosts.iter().for_each(|&host| {
                _ = self.slurm.host_models.entry(host).or_insert_with(|| model.clone())
            });
        }
        let names = record.names(&mut problems.budget)?;
        problems.budget.spend(names.len(), JOB_BYTES)?;
        // Each task holds a part of each node. One host list has been paid for.
        let parts = names.len().saturating_mul(shape.nodes as usize);
        problems.budget.spend(parts.saturating_sub(hosts.len()), 0)?;
        names
            .iter()
            .try_for_each(|name| self.add_job(name, &record, &shape, &hosts, line, problems))
    }

    fn add_job(
        &mut self,
        name: &str,
        record: &Record,
        shape: &Shape,
        hosts: &[usize],
        line: u64,
        problems: &mut Problems,
    ) -> Result<()> {
        self.trace.check_room()?;
        let state = record.state.split_whitespace().next().unwrap_or_default().to_ascii_uppercase();
        let submit =
            record.submit.or(record.eligible).or(record.start).or(record.end).unwrap_or_default();
        let latest = record.start.or(record.end).unwrap_or(Time::NEVER).max(submit);
        let eligible = record.eligible.unwrap_or(submit).clamp(submit, latest);
        let ran = record.start.zip(record.end).map(|(start, end)| end - start);
        let limit = record.limit.filter(|&limit| limit < UNLIMITED);
        let runtime = ran.or(limit).unwrap_or_default();
        let new = NewJob {
            name,
            user: record.user,
            submit,
            runtime,
            estimate: record.limit.unwrap_or_default(),
        };
        let replayed =
            record.start.is_some() || (record.end.is_none() && !record.held && limit.is_some());
        let job = match self.requeued.remove(name) {
            Some(job) if record.start.is_none() => job,
            Some(job) => {
                problems.count(
                    "requeued-attempts",
                    "attempt",
                    "of requeued jobs; simulations run each job once, as it last ran",
                    line,
                );
                self.trace.revise(job, new, shape.clone());
                job
            }
            None => {
                let (account, qos) = (
                    intern(&mut self.slurm.accounts, record.account),
                    intern(&mut self.slurm.qos, record.qos),
                );
                self.slurm.jobs.push(SlurmJob { account, qos, limit: record.limit, replayed });
                self.trace.holds.push(eligible - submit);
                self.trace.push(new, shape.clone())
            }
        };
        let outcome = match state.as_str() {
            _ if record.end.is_none() => Outcome::Open,
            "REQUEUED" | "PREEMPTED" | "NODE_FAIL" | "RESIZING" => Outcome::Evicted,
            "CANCELLED" => Outcome::Cancelled,
            "COMPLETED" | "" => Outcome::Completed,
            _ => Outcome::Failed,
        };
        // Fixed widths cut a state short.
        if outcome == Outcome::Failed && !FAILURES.iter().any(|known| known.starts_with(&state)) {
            problems.count("unknown-state", "job", "in an unknown state; counted as failed", line);
        }
        self.trace.logged.names.set(job, record.name);
        self.trace.logged.states.set(job, &state);
        *self.states.entry(state).or_default() += 1.0;
        if outcome == Outcome::Evicted {
            self.requeued.insert(name.to_owned(), job);
        }
        if !replayed {
            problems.count(
                "left-out",
                "job",
                "without a start, and not waiting to run; left out of simulations",
                line,
            );
        } else if record.end.is_none() {
            problems.count(
                "unfinished-replayed",
                "job",
                "still pending or running; simulations run them to their time limits",
                line,
            );
        }
        let end = record.end.unwrap_or(Time::NEVER);
        let Some(start) = record.start else {
            self.trace.recorded.unstarted.push(Unstarted {
                job,
                span: Span::new(eligible, end.max(eligible)),
                fate: Fate::NeverStarted,
            });
            return Ok(());
        };
        self.folding.keep(job, record, shape.nodes, &mut self.trace.logged);
        let held = Allocation::new(Allocation::UNKNOWN_NODE, shape.cpu_milli, shape.memory_mib)
            .with_gpus(shape.gpus, shape.gpu_milli);
        let parts: Vec<_> = (0..shape.nodes as usize)
            .map(|member| hosts.get(member).map_or(held, |&host| held.on(host)))
            .collect();
        let via = if record.backfilled { Via::Backfilled } else { Via::Recorded };
        self.trace
            .recorded
            .push(Attempt::new(job, eligible, Span::new(start, end), outcome, via), &parts);
        Ok(())
    }

    /// Ends what is still open at the time of the dump.
    fn close(&mut self) {
        for index in 0..self.trace.recorded.attempts.len() {
            let attempt = &mut self.trace.recorded.attempts[index];
            if attempt.outcome == Outcome::Open {
                attempt.end = self.last;
                let (job, so_far) = (attempt.job, attempt.span().length());
                self.trace.lengthen(job, so_far);
            }
        }
        self.trace
            .recorded
            .unstarted
            .iter_mut()
            .for_each(|left| left.span.to = left.span.to.min(self.last).max(left.span.from));
    }

    /// A dump of a window lacks the jobs that ended before it. That shows as a long time without
    /// any end, followed by a steady flow of ends and submissions.
    fn find_opening(&mut self) {
        let run = &self.trace.recorded;
        let ended = || run.attempts.iter().filter(|attempt| attempt.outcome != Outcome::Open);
        let (Some(opening), Some(first)) =
            (ended().map(|a| a.end).min(), run.attempts.iter().map(|a| a.start).min())
        else {
            return;
        };
        let expected = (opening - first).as_seconds() * ended().count() as f64
            / (self.last - opening).as_seconds();
        let later = run.attempts.iter().filter(|attempt| attempt.queued >= opening).count();
        if expected >= MISSING_ENDS && 2 * later >= run.attempts.len() {
            let running = run
                .attempts
                .iter()
                .enumerate()
                .filter(|(_, a)| a.start < opening && a.outcome != Outcome::Evicted);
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

    /// `obstacle` says why it cannot be replayed, if it cannot.
    pub fn finish(mut self, problems: Problems, obstacle: Option<String>) -> Result<Contents> {
        let mut problems = problems.finish(!self.trace.is_empty(), "jobs")?;
        problems.retain(|note| obstacle.is_none() || !ABOUT_REPLAYS.contains(&&*note.code));
        self.close();
        self.trace.rebase_unix_times();
        self.last = self.trace.recorded.span().to;
        self.find_opening();
        // An array's last task keeps the array's own number, so JSON lists it first.
        self.trace.break_ties(|id| {
            let mut numbers = id.split(['_', '+']).map(|part| part.parse::<u64>().ok());
            [numbers.next(), numbers.next()]
        });
        self.trace.logged.spelling = Spelling::Sbatch;
        self.trace.lacks_waits = !self.knows_waits;
        self.trace.data = JobData::Slurm(Arc::new(self.slurm));
        self.states.shift_remove("");
        self.states.sort_by(|_, a, _, b| b.total_cmp(a));
        let trace = self.trace.finish();
        let tally = Tally { title: "Jobs by state", counts: self.states.into_iter().collect() };
        let part = match obstacle {
            Some(obstacle) => Part::Log { trace, obstacle, tally },
            None => Part::Jobs { trace, policy: "slurm", cluster: None },
        };
        Ok(Contents::new(part, problems))
    }
}
