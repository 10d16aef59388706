//! Joins the files of an accounting log into one trace, and works out a machine for it.

use crate::kinds::assembly::Assembly;
use crate::model::units::counted;
use crate::model::{
    Allocation, Attempt, Cluster, Error, Fate, JobId, JobState, NewJob, NodeGroup, Note, Outcome,
    Provenance, Result, Shape, Span, Time, Trace, TraceBuilder, Unstarted, Via,
};
use crate::read::job_log::{self, JobLog, Record};
use crate::read::problems::Problems;
use crate::read::{Part, hosts};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Replaces the logs among the parts with their jobs.
pub fn join(files: &mut Assembly) -> Result<()> {
    let named = files.take_job_logs();
    if named.is_empty() { Ok(()) } else { join_logs(named, files) }
}

#[inline(never)]
fn join_logs(named: Vec<(String, Arc<JobLog>)>, files: &mut Assembly) -> Result<()> {
    let (logs, mut problems): (Vec<&JobLog>, _) =
        (named.iter().map(|log| &*log.1).collect(), Problems::default());
    let last = logs.iter().map(|log| log.last).max().unwrap_or_default();
    let entries = job_log::merge(&logs, None, &mut Problems::default());
    let records =
        || entries.iter().filter(|entry| !entry.has_inferred_end()).map(|entry| entry.record());
    let ends: FxHashMap<&str, Time> =
        records().filter_map(|record| Some((record.name, record.end?))).collect();
    let started = || records().filter(|record| record.start.is_some());
    let on_pool = started().any(|record| record.hosts.is_empty());
    let mut history =
        History { trace: TraceBuilder::default(), requeued: FxHashMap::default(), last, on_pool };
    for record in records() {
        // A record of its start need not give quite the time that the record of its end does.
        if record.end.is_some() || ends.get(record.name).copied() <= record.start {
            history.add(record, &mut problems);
        }
    }
    if history.trace.recorded.attempts.is_empty() {
        return Err(Error::input("no job starts or ends in this log").in_file(&named[0].0));
    }
    history.trace.rebase_unix_times();
    let trace = history.trace.finish();
    let (cluster, how) = if on_pool { pool(&trace) } else { nodes(&trace)? };
    files.note_of_logs(&named, problems)?;
    files.problems.push(Note::new(
        "assumed-cluster",
        format!("the log describes no machine: {how}. Memory is not counted"),
    ));
    let cluster = Some(Arc::new(Cluster { provenance: Provenance::Assumed, ..cluster }));
    files.parts.push((named[0].0.clone(), Part::Jobs { trace, policy: "easy", cluster }));
    Ok(())
}

struct History<'a> {
    trace: TraceBuilder,
    /// By name, the jobs whose next record is another attempt, and when they queued again.
    requeued: FxHashMap<&'a str, (JobId, Time)>,
    last: Time,
    /// The log does not name every job's hosts.
    on_pool: bool,
}

impl<'a> History<'a> {
    fn add(&mut self, record: Record<'a>, problems: &mut Problems) {
        let Record { name, user, submit, start, end, line, .. } = record;
        let mut shape = record.shape.clone();
        if self.on_pool {
            if shape.gpus > 0 {
                problems.count(
                    "gpus-left-out",
                    "job",
                    "with GPUs, which count in usage, but which a pool of processors does not simulate",
                    line,
                );
            }
            let cpus = (shape.cpu_milli as u64 * u64::from(shape.nodes)).next_multiple_of(1000);
            shape = Shape { restriction: shape.restriction, ..Shape::cpu_only(cpus as i64, 0) };
        }
        let estimate = record.limit.unwrap_or_default();
        // Without the file that has its end, a job would seem to run for ever.
        let due = start.zip(record.limit).map_or(self.last, |(start, limit)| start + limit);
        let until = end.unwrap_or(due.min(self.last));
        let runtime = start.map_or(Time::ZERO, |start| end.unwrap_or(due) - start);
        let new = NewJob { name, user, submit, runtime, estimate };
        let eligible =
            record.eligible.unwrap_or(submit).clamp(submit, start.unwrap_or(until).max(submit));
        let (job, queued) = match self.requeued.remove(name) {
            Some((job, since)) => {
                if start.is_some() {
                    self.trace.revise(job, new, shape.clone());
                }
                (job, since.max(eligible).min(start.unwrap_or(until)))
            }
            None => {
                let job = self.trace.push(new, shape.clone());
                self.trace.hold_until(job, eligible);
                self.trace.left_out.extend(start.is_none().then_some(job.0));
                (job, eligible)
            }
        };
        self.trace.set_state(job, record.state);
        self.trace.logged.names.set(job, record.title);
        self.trace.logged.accounts.set(job, record.account);
        let outcome = record.state.map_or(Outcome::Completed, JobState::outcome);
        if outcome == Outcome::Evicted {
            self.requeued.insert(name, (job, until));
        }
        let Some(start) = start else {
            problems.count("left-out", "job", "without a start; left out of simulations", line);
            let span = Span::new(queued, until.max(queued));
            return self.trace.recorded.unstarted.push(Unstarted {
                job,
                span,
                fate: Fate::Withdrawn,
            });
        };
        if end.is_none() {
            let what = "without an end in these files; simulations run them to their time limits";
            problems.count("unfinished-replayed", "job", what, line);
            self.trace.taken_at = Some(self.last);
        }
        self.trace.logged.measure(job, record.measured);
        let attempt = Attempt::new(job, queued, Span::new(start, until), outcome, Via::Recorded);
        if self.on_pool {
            self.trace.recorded.push_count_only(attempt, shape.cpu_milli);
            return;
        }
        let held = Allocation::new(0, shape.cpu_milli, 0).with_gpus(shape.gpus, shape.gpu_milli);
        let parts: Vec<_> =
            record.hosts.iter().map(|host| held.on(self.trace.host(host))).collect();
        self.trace.recorded.push(attempt, &parts);
    }
}

fn pool(trace: &Trace) -> (Cluster, String) {
    let shapes = &trace.workload.shapes;
    let peak = trace.recorded.as_ref().map_or(0, |run| run.peak()[0]);
    let size = shapes.iter().map(|shape| shape.cpu_milli).fold(peak, i64::max) / 1000;
    let mut cluster = Cluster::pool(size);
    let queues: BTreeSet<&str> = shapes.iter().filter_map(Shape::partition).collect();
    cluster.groups[0].partitions = queues.into_iter().map(String::from).collect();
    let how = format!(
        "assumed {} for all queues, the most in use at once. Set \"processors\" to change it",
        counted(size as f64, "processor")
    );
    (cluster, how)
}

fn nodes(trace: &Trace) -> Result<(Cluster, String)> {
    let run = trace.recorded.clone().unwrap_or_default();
    let mut queues = vec![BTreeSet::new(); trace.hosts.len()];
    for (index, attempt) in run.attempts.iter().enumerate() {
        for part in run.allocations_of(index) {
            queues[part.node()].extend(trace.workload.shape(attempt.job).partition());
        }
    }
    let peaks = hosts::peaks(&run, trace.hosts.len());
    let mut by_name: Vec<usize> = (0..trace.hosts.len()).collect();
    by_name.sort_by_key(|&host| &trace.hosts[host]);
    let mut cluster = Cluster::default();
    for host in by_name {
        let [cpus, _, gpus] = peaks[host].map(|milli| (milli as u64).div_ceil(1000));
        let partitions = queues[host].iter().map(|&queue| queue.to_owned()).collect();
        let hardware = NodeGroup {
            partitions,
            ..NodeGroup::new(cpus as i64 * 1000, 0, gpus.min(64) as u16, "")
        };
        cluster.add_node(trace.hosts[host].clone(), hardware)?;
    }
    let how = format!(
        "inferred {}, each in the queues that used it and as large as the most that ran on it at once, which is a lower bound",
        counted(cluster.nodes.len() as f64, "node")
    );
    Ok((cluster, how))
}
