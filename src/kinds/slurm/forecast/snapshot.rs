//! How things stood at one moment of the log. All that a future is made of comes through here, and
//! nothing that happened later does.

use crate::kinds::Simulable;
use crate::model::slurm::{Listed, SlurmJobs};
use crate::model::{
    Allocation, Attempt, Clock, Cluster, Fate, JobId, JobState, Outcome, Run, RunData, Span, Time,
    Unstarted, Workload,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Slurm plans a job without a limit as if it ran for a year.
pub const NO_LIMIT: Time = Time::seconds(365 * 86_400);

/// A job that has started, with what it holds or held.
#[derive(Clone)]
pub struct Stay {
    pub queued: Time,
    pub start: Time,
    /// `None` while it runs.
    pub end: Option<Time>,
    /// Empty if no file says.
    pub parts: Vec<Allocation>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Obstacle {
    Held,
    /// Of a kind that is not modelled, or on a job that has an obstacle itself.
    Dependency,
}

#[derive(Clone)]
pub struct Wait {
    /// Since when it gains age, or from when it may start. Its parents come on top.
    pub eligible: Time,
    pub is_requeued: bool,
    pub obstacle: Option<Obstacle>,
}

#[derive(Clone)]
pub enum Status {
    /// It left without running, or was submitted later.
    Absent,
    Started(Stay),
    Waiting(Wait),
}

pub struct Snapshot {
    pub log: RunData,
    pub jobs: Arc<SlurmJobs>,
    /// From when the log is complete, until the moment.
    pub past: Span,
    /// The log goes on after the moment.
    pub is_cut: bool,
    /// By job, for those submitted by then.
    pub status: Vec<Status>,
    /// Of the jobs that have any, finished or not.
    pub parents: BTreeMap<JobId, Vec<JobId>>,
    /// By an array's number.
    pub throttles: FxHashMap<String, u32>,
}

/// The recorded run, which is empty if no job has started.
pub fn log_of(input: &Simulable) -> RunData {
    let trace = &input.trace;
    let cluster: &Arc<Cluster> = trace.recorded_on.as_ref().unwrap_or(&input.cluster);
    let run: Arc<Run> = trace.recorded.clone().unwrap_or_default();
    RunData { workload: trace.workload.clone(), cluster: cluster.clone(), run }
}

/// The latest time in it.
pub fn end_of(log: &RunData) -> Time {
    let ends = log.run.attempts.iter().map(|attempt| attempt.end);
    let submitted = log.workload.jobs.last().map(|job| job.submit);
    log.workload.taken_at.or(ends.chain(submitted).max()).unwrap_or_default()
}

impl Snapshot {
    pub fn new(log: RunData, jobs: Arc<SlurmJobs>, since: Time, now: Time) -> Snapshot {
        let (workload, run) = (log.workload.clone(), log.run.clone());
        let known = workload.jobs.partition_point(|job| job.submit <= now);
        let first = workload.jobs.first().map_or(now, |job| job.submit);
        let from = workload.opening.unwrap_or(first).max(since).min(now);
        let mut snapshot = Snapshot {
            is_cut: now < end_of(&log),
            past: Span::new(from, now),
            status: Vec::with_capacity(known),
            parents: BTreeMap::new(),
            throttles: jobs.throttles.clone(),
            log,
            jobs,
        };
        // By job: its last attempt by then, its first one after, and its last wait in vain.
        let mut tries = vec![(None, None, None); workload.jobs.len()];
        for (index, attempt) in run.attempts.iter().enumerate() {
            let (before, after, _) = &mut tries[attempt.job.index()];
            match attempt.start <= now {
                true => *before = Some(index),
                false => _ = after.get_or_insert(attempt),
            }
        }
        for left in &run.unstarted {
            tries[left.job.index()].2 = Some(left);
        }
        for (job, (before, after, left)) in workload.ids().take(known).zip(tries) {
            let status = snapshot.status_in_log(job, before, after, left);
            snapshot.status.push(snapshot.as_listed(job, status));
        }
        snapshot.find_parents();
        snapshot.find_throttles();
        snapshot
    }

    pub fn now(&self) -> Time {
        self.past.to
    }

    pub fn workload(&self) -> &Workload {
        &self.log.workload
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = (JobId, &Status)> {
        self.status.iter().enumerate().map(|(job, status)| (JobId(job as u32), status))
    }

    pub fn is_unfinished(&self, job: JobId) -> bool {
        matches!(
            self.status.get(job.index()),
            Some(Status::Waiting(_) | Status::Started(Stay { end: None, .. }))
        )
    }

    /// Its own, or its partition's. `Job::estimate` would give away the run time.
    pub fn limit(&self, job: JobId) -> Time {
        let partitions = &self.log.cluster.accounting().partitions;
        let default = || partitions.get(self.workload().shape(job).partition()?)?.default_limit;
        let own = self.jobs.jobs[self.workload()[job].row as usize].limit;
        own.or_else(default).unwrap_or(NO_LIMIT).clamp(Time::SECOND, NO_LIMIT)
    }

    pub fn array(&self, job: JobId) -> Option<&str> {
        self.workload().name(job).split_once('_').map(|(array, _)| array)
    }

    /// What `squeue` says of it. That holds only at the log's end.
    pub fn listed(&self, job: JobId) -> Option<&Listed> {
        if self.is_cut { None } else { self.jobs.queue.as_ref()?.get(self.workload().name(job)) }
    }

    /// The start that `squeue` gives, on the log's clock.
    pub fn listed_start(&self, job: JobId) -> Option<Time> {
        let Clock::Dated(origin) = self.workload().clock else { return None };
        Some(self.listed(job)?.start? - origin)
    }

    fn status_in_log(
        &self,
        job: JobId,
        before: Option<usize>,
        after: Option<&Attempt>,
        left: Option<&Unstarted>,
    ) -> Status {
        let (now, workload) = (self.now(), self.workload());
        let is_pending = workload.state(job) == Some(JobState::Pending);
        let left =
            left.filter(|left| left.span.to > now || left.fate != Fate::Withdrawn && is_pending);
        let eligible = after.map(|next| next.queued).or(left.map(|left| left.span.from));
        if let Some(index) = before {
            let attempt = &self.log.run.attempts[index];
            let end =
                Some(attempt.end).filter(|&end| end <= now && attempt.outcome != Outcome::Open);
            if end.is_none() || eligible.is_none() {
                let parts = self.log.run.allocations_of(index).to_vec();
                return Status::Started(Stay {
                    queued: attempt.queued,
                    start: attempt.start,
                    end,
                    parts,
                });
            }
        }
        let Some(mut eligible) = eligible.or(is_pending.then(|| workload.eligible(job))) else {
            return Status::Absent;
        };
        let (row, is_requeued) = (workload[job].row, before.is_some());
        let is_throttled = self.array(job).is_some_and(|array| self.throttles.contains_key(array));
        let mut is_known =
            !self.jobs.particulars(row).never_eligible && (eligible <= now || !self.is_cut);
        if is_requeued {
            (eligible, is_known) = (eligible.min(now), true);
        } else if is_throttled {
            let own = self.jobs.own_holds.get(&row).copied().unwrap_or_default();
            (eligible, is_known) = ((workload[job].submit + own).min(now), true);
        }
        Status::Waiting(Wait {
            eligible: if is_known { eligible } else { now },
            is_requeued,
            obstacle: (!is_known).then_some(Obstacle::Held),
        })
    }

    /// The queue is ahead of the log.
    fn as_listed(&self, job: JobId, status: Status) -> Status {
        let (now, name) = (self.now(), self.workload().name(job));
        let is_gone =
            !self.is_cut && self.jobs.queue.as_ref().is_some_and(|queue| queue.gone.contains(name));
        match (status, self.listed(job)) {
            (Status::Started(stay), _) if is_gone => {
                Status::Started(Stay { end: Some(now), ..stay })
            }
            (_, _) if is_gone => Status::Absent,
            (Status::Waiting(wait), Some(listed)) if listed.is_running => {
                let by_elapsed = listed.elapsed.map(|elapsed| now - elapsed);
                let start = self.listed_start(job).or(by_elapsed).unwrap_or(now).min(now);
                let shape = self.workload().shape(job);
                let part = |host: &String| {
                    let node = self.log.cluster.nodes.iter().position(|node| node.name == *host)?;
                    let part = Allocation::new(node, shape.cpu_milli, shape.memory_mib);
                    Some(part.with_gpus(shape.gpus, shape.gpu_milli))
                };
                let hosts =
                    listed.hosts.iter().filter(|_| listed.hosts.len() == shape.nodes as usize);
                Status::Started(Stay {
                    queued: wait.eligible.min(start),
                    start,
                    end: None,
                    parts: hosts.filter_map(part).collect(),
                })
            }
            (Status::Waiting(wait), Some(listed)) if !listed.reason.is_empty() => {
                let begins = self.listed_start(job).filter(|_| listed.reason == "BeginTime");
                let eligible = wait.eligible.max(begins.unwrap_or(wait.eligible));
                let obstacle = match listed.reason.as_str() {
                    "BeginTime" if eligible <= now && !wait.is_requeued => Some(Obstacle::Held),
                    reason if reason.starts_with("Dependency") => Some(Obstacle::Dependency),
                    reason if reason.to_lowercase().contains("held") => Some(Obstacle::Held),
                    _ => None,
                };
                Status::Waiting(Wait { eligible, obstacle, ..wait })
            }
            (status, _) => status,
        }
    }

    /// An array at its throttle shows it, where no file states it.
    fn find_throttles(&mut self) {
        let mut shown = BTreeMap::<String, (bool, u32)>::new();
        for (job, status) in self.all().filter(|&(job, _)| self.is_unfinished(job)) {
            let Some(array) = self.array(job) else { continue };
            let (is_full, running) = shown.entry(array.to_owned()).or_default();
            *is_full |= self.listed(job).is_some_and(|listed| listed.reason == "JobArrayTaskLimit");
            *running += u32::from(matches!(status, Status::Started(_)));
        }
        for (array, (_, running)) in shown.into_iter().filter(|(_, shown)| shown.0) {
            self.throttles.entry(array).or_insert(running.max(1));
        }
    }
}
