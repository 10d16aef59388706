//! The futures of a Slurm site, from one moment of its log on.

mod arrivals;
mod dependencies;
mod future;
mod lengths;
mod proposal;
pub mod resume;
mod site;
mod snapshot;
mod words;

use crate::kinds::{Asked, Future, Hold, Outlook, Simulable, Variant, Waiting};
use crate::model::slurm::SlurmJobs;
use crate::model::units::{counted, duration};
use crate::model::{Cause, Cluster, Error, JobId, Note, Result, RunData, Span, Standing, Time};
use crate::report::forecast::NEW;
use arrivals::Rhythm;
use lengths::Lengths;
use proposal::Proposal;
use rustc_hash::FxHashMap;
use snapshot::{Snapshot, Status};
use std::sync::Arc;

/// A forecast may be made so long after the log's last event, as if nothing had happened since.
const LONGEST_SILENCE: Time = Time::seconds(3600);
/// With fewer finished jobs than this, run times are mostly guesses.
const FEW_JOBS: usize = 30;

pub struct SlurmOutlook {
    snapshot: Snapshot,
    lengths: Lengths,
    cluster: Arc<Cluster>,
    /// What every future begins with: its users, and its accounts, QOS and usage.
    users: Vec<String>,
    rules: SlurmJobs,
    unfinished: Vec<JobId>,
    waiting: Vec<Waiting>,
    proposal: Option<Proposal>,
    /// The log had no queue at its end, so an earlier moment was taken.
    is_moment_found: bool,
}

pub fn outlook(input: &Simulable, asked: &Asked) -> Result<Box<dyn Outlook>> {
    let log = snapshot::log_of(input);
    let has_history = input.trace.recorded.is_some() || log.workload.taken_at.is_some();
    let Some(jobs) = log.workload.slurm().filter(|_| has_history).cloned() else {
        return Err(Error::input("a forecast needs a real log or queue, from sacct or squeue"));
    };
    let (end, chosen, clock) =
        (snapshot::end_of(&log), log.workload.coverage.chosen, log.workload.clock);
    let at = asked.at.or(Some(chosen.to).filter(|&until| until < end));
    let is_over = log.workload.taken_at.is_none() && jobs.queue.is_none();
    let found = if at.is_none() && is_over { longest_queue(&log) } else { None };
    let (now, first) =
        (at.or(found).unwrap_or(end), log.workload.opening.unwrap_or(log.workload.jobs[0].submit));
    if now < first || now > end + LONGEST_SILENCE {
        return Err(Error::usage(format!(
            "the log runs from {} to {}, so it does not show the queue at {}",
            clock.instant(first),
            clock.instant(end),
            clock.instant(now)
        )));
    }
    let snapshot = Snapshot::new(log, jobs.clone(), chosen.from, now);
    let mut users = snapshot.workload().users.clone();
    let mut rules = SlurmJobs {
        accounts: jobs.accounts.clone(),
        qos: jobs.qos.clone(),
        opening_usage: site::usage(&snapshot),
        ..SlurmJobs::default()
    };
    let proposal = match asked.submit.trim() {
        "" => None,
        text => Some(Proposal::new(text, &snapshot, &mut users, &mut rules)?),
    };
    Ok(Box::new(SlurmOutlook {
        lengths: Lengths::new(&snapshot),
        cluster: Arc::new(site::cluster(&snapshot, &input.cluster)),
        unfinished: snapshot
            .all()
            .map(|(job, _)| job)
            .filter(|&job| snapshot.is_unfinished(job))
            .collect(),
        waiting: waiting(&snapshot),
        is_moment_found: found.is_some(),
        snapshot,
        users,
        rules,
        proposal,
    }))
}

/// The first moment at which the most jobs waited, if any did.
fn longest_queue(log: &RunData) -> Option<Time> {
    let waits = log.run.attempts.iter().filter(|attempt| attempt.start > attempt.queued);
    let mut changes: Vec<(Time, i64)> =
        waits.flat_map(|it| [(it.queued, 1), (it.start, -1)]).collect();
    changes.sort_unstable();
    let (mut length, mut longest, mut moment) = (0, 0, None);
    for (time, change) in changes {
        length += change;
        if length > longest && log.workload.opening.is_none_or(|opening| time >= opening) {
            (longest, moment) = (length, Some(time));
        }
    }
    moment
}

fn waiting(snapshot: &Snapshot) -> Vec<Waiting> {
    let later =
        snapshot.log.run.attempts.iter().rev().filter(|attempt| attempt.start > snapshot.now());
    let starts: FxHashMap<JobId, Time> =
        later.map(|attempt| (attempt.job, attempt.start)).collect();
    let one = |(job, status): (JobId, &Status)| {
        let Status::Waiting(wait) = status else { return None };
        let (promised, started) = (snapshot.listed_start(job), starts.get(&job).copied());
        Some(Waiting { job, is_held: wait.obstacle.is_some(), promised, started })
    };
    snapshot.all().filter_map(one).collect()
}

impl Outlook for SlurmOutlook {
    fn now(&self) -> Time {
        self.snapshot.now()
    }

    fn running(&self) -> usize {
        self.unfinished.len() - self.waiting.len()
    }

    fn waiting(&self) -> &[Waiting] {
        &self.waiting
    }

    fn variants(&self) -> &[Variant] {
        self.proposal.as_ref().map_or(&[], |proposal| &proposal.variants)
    }

    fn notes(&self) -> Vec<Note> {
        let (snapshot, ended) =
            (&self.snapshot, counted(self.lengths.ended as f64, "finished job"));
        let (rhythm, length) =
            (Rhythm::of(snapshot.past), duration(snapshot.past.length().as_seconds()));
        let away = self.cluster.accounting().calendar.downtimes.iter().map(|one| &one.host);
        let away = away.collect::<std::collections::BTreeSet<_>>().len();
        let notes = [
            (self.is_moment_found, "forecast-moment", "Nothing runs or waits at the end of this log, so this forecast is made for the moment of its longest queue. It uses nothing that came later.".into()),
            (self.lengths.ended >= FEW_JOBS, "forecast-basis", format!("Run times are drawn from {ended} of the {length} before, and new arrivals from {}.", rhythm.describe())),
            (self.lengths.ended < FEW_JOBS, "forecast-little-history", format!("With {ended} to learn from, run times are mostly guesses between now and each job's limit. Add some weeks of the log from sacct.")),
            (rhythm == Rhythm::Unknown, "forecast-short-log", "The log is shorter than a day, so it does not show how long jobs will keep coming. That widens the later forecasts.".into()),
            (!snapshot.is_cut && snapshot.jobs.queue.is_none(), "forecast-no-queue", "The log lacks the jobs that wait for a dependency or an array's throttle, so the others may start later than this. Add the output of squeue.".into()),
            (away > 0, "forecast-nodes-away", format!("Down or drained, and taken to stay so: {}.", counted(away as f64, "node"))),
        ];
        let own =
            notes.into_iter().filter(|note| note.0).map(|(_, code, text)| Note::new(code, text));
        own.chain(self.proposal.iter().flat_map(|proposal| proposal.notes.clone())).collect()
    }

    fn draw(&self, seed: u64, variant: usize, shown: Option<Span>) -> Future {
        future::draw(self, seed, variant, shown)
    }

    fn hold(&self, position: Option<usize>, seen: Option<&(Cause, Standing)>) -> Hold {
        let job = position.map(|position| self.waiting[position].job);
        let parents = match job {
            Some(job) => self.snapshot.parents.get(&job),
            None => self.proposal.as_ref().map(|proposal| &proposal.parents),
        };
        words::hold(&self.snapshot, job, parents.map_or(&[], Vec::as_slice), seen)
    }
}
