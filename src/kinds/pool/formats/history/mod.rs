//! Follows the events of a transactions log, to give both what happened and a pool to simulate.

mod inferred;

use super::hardware;
use crate::model::pool::{Amounts, Departure, Life, PoolBuilder, PoolRun, Request, Worker};
use crate::model::units::counted;
use crate::model::{
    Allocation, Annex, Attempt, Clock, Cluster, Error, Fate, JobId, NewJob, NodeIx, Note, Outcome,
    Result, Run, Span, Time, Trace, Unstarted, Via, WHOLE_GPU,
};
use crate::read::hosts::choose_devices;
use crate::read::problems::Problems;
use crate::read::{Contents, Part};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::sync::Arc;

/// What a result says of its attempt.
pub struct Measured {
    /// Unix time at which the worker began to run it.
    pub began: Option<Time>,
    /// The manager's time on its files.
    pub served: Time,
    pub peak_mb: u32,
}

#[derive(Default)]
struct Task {
    request: Request,
    submit: Time,
    /// Since when it is in the queue, if it is.
    queued: Option<Time>,
    last_attempt: Option<usize>,
    /// When the worker said that it had ended.
    finished: Option<Time>,
    runtime: Option<Time>,
    peak_mb: u32,
}

struct Session {
    name: String,
    life: Life,
    size: Amounts,
    /// GPUs are not logged: the most that were allocated at once is the least that it has.
    gpus_in_use: i64,
    last_active: Time,
}

#[derive(Default)]
pub struct History {
    /// The policy, and its version; empty for a recent Work Queue.
    pub system: (&'static str, Option<&'static str>),
    /// The Unix start and the length of inputs sent since the last dispatch, which names their worker.
    pub sent: Vec<(Time, Time)>,
    origin: Option<Time>,
    now: Time,
    tasks: IndexMap<String, Task, FxBuildHasher>,
    sessions: Vec<Session>,
    /// By worker id, and by address.
    session_of: FxHashMap<String, NodeIx>,
    run: Run,
    transfers: Vec<(NodeIx, Span)>,
    /// By attempt: the manager's time on it.
    services: Vec<Time>,
}

impl History {
    /// Time never runs backwards, though the log's does here and there.
    pub fn advance(&mut self, unix: Time) {
        if unix > Time::ZERO {
            self.now = self.now.max(unix - *self.origin.get_or_insert(unix));
        }
    }

    pub fn unix_now(&self) -> Time {
        self.origin.unwrap_or_default() + self.now
    }

    pub fn connect(&mut self, id: &str, address: &str) {
        let node = self.sessions.len();
        self.session_of.extend([id, address].map(|name| (name.to_owned(), node)));
        let life = Life {
            node,
            queued: self.now,
            span: Span::new(self.now, Time::NEVER),
            departure: Departure::Open,
        };
        self.sessions.push(Session {
            name: format!("worker {}", node + 1),
            life,
            size: [0; 4],
            gpus_in_use: 0,
            last_active: self.now,
        });
    }

    fn session(&mut self, name: &str) -> Option<&mut Session> {
        self.sessions
            .get_mut(*self.session_of.get(name)?)
            .filter(|session| session.life.departure == Departure::Open)
    }

    pub fn disconnect(&mut self, id: &str, departure: Departure) {
        let now = self.now;
        if let Some(session) = self.session(id) {
            (session.life.span.to, session.life.departure) = (now, departure);
        }
    }

    pub fn resize(&mut self, id: &str, size: [Option<i64>; 4]) {
        let known = self.session(id).into_iter().flat_map(|session| &mut session.size);
        known.zip(size).for_each(|(known, stated)| *known = stated.unwrap_or(0).max(*known));
    }

    pub fn transfer(&mut self, worker: &str, unix_start: Time, length: Time) {
        let (from, now) = (unix_start - self.origin.unwrap_or_default(), self.now);
        if length > Time::ZERO
            && let Some(life) = self.session(worker).map(|session| session.life)
        {
            let from = from.clamp(life.span.from, now);
            self.transfers.push((life.node, Span::new(from, now.min(from + length))));
        }
    }

    /// A task that is queued again has lost its attempt; the log has no event for that.
    pub fn queue(&mut self, name: &str, request: Request) {
        self.close(name, Outcome::Evicted);
        let task = self.tasks.entry(name.to_owned()).or_insert(Task {
            request,
            submit: self.now,
            ..Task::default()
        });
        task.queued.get_or_insert(self.now);
    }

    /// `sending` is the manager's time on its inputs, where the log states it this early.
    pub fn dispatch(
        &mut self,
        name: &str,
        worker: &str,
        amounts: Amounts,
        sending: Time,
    ) -> Result<()> {
        self.close(name, Outcome::Evicted);
        for (start, length) in std::mem::take(&mut self.sent) {
            self.transfer(worker, start, length);
        }
        let session = self.session(worker).ok_or_else(|| {
            Error::input(format!("task {name} runs on {worker}, which is not connected"))
        })?;
        session.gpus_in_use += amounts[3].min(64);
        session.size = std::array::from_fn(|r| {
            session.size[r].max(if r == 3 { session.gpus_in_use } else { amounts[r] })
        });
        let held = Allocation::new(session.life.node, amounts[0] * 1000, amounts[1])
            .with_disk(amounts[2])
            .with_gpus(amounts[3].min(64) as u16, WHOLE_GPU);
        let entry = self.tasks.entry(name.to_owned());
        let job = JobId(entry.index() as u32);
        let library = || Request {
            category: "library".into(),
            asks: amounts.map(Some),
            is_library: true,
            ..Request::default()
        };
        let task = entry.or_insert_with(|| Task {
            request: library(),
            submit: self.now,
            ..Task::default()
        });
        let attempt = Attempt::new(
            job,
            task.queued.take().unwrap_or(self.now),
            Span::new(self.now, self.now),
            Outcome::Open,
            Via::Recorded,
        );
        (task.last_attempt, task.finished) = (Some(self.run.push(attempt, &[held])), None);
        self.run.stagings.push(Default::default());
        self.services.push(sending);
        Ok(())
    }

    pub fn finish(&mut self, name: &str) {
        if let Some(task) = self.tasks.get_mut(name) {
            task.finished = Some(self.now);
        }
    }

    /// Ends the task's open attempt, if it has one.
    fn close(&mut self, name: &str, outcome: Outcome) -> Option<usize> {
        let index = self
            .tasks
            .get(name)?
            .last_attempt
            .filter(|&index| self.run.attempts[index].outcome == Outcome::Open)?;
        let held = self.run.allocations_of(index)[0];
        let session = &mut self.sessions[held.node()];
        session.gpus_in_use -= i64::from(held.devices.count_ones());
        session.last_active = self.now.min(session.life.span.to);
        (self.run.attempts[index].end, self.run.attempts[index].outcome) =
            (session.last_active, outcome);
        Some(index)
    }

    pub fn retrieve(&mut self, name: &str, outcome: Outcome, measured: Measured) {
        let Some((index, task)) = self.close(name, outcome).zip(self.tasks.get_mut(name)) else {
            return;
        };
        let Attempt { start, end, .. } = self.run.attempts[index];
        let finished = task.finished.unwrap_or(end).min(end);
        let began = measured
            .began
            .map_or(start, |unix| (unix - self.origin.unwrap_or_default()).clamp(start, finished));
        self.run.stagings[index] = [began - start, end - finished];
        (task.runtime, task.peak_mb) = (Some(finished - start), task.peak_mb.max(measured.peak_mb));
        self.services[index] += measured.served;
    }

    /// The application gets the task back; `outcome` is for one that had not ended yet.
    pub fn hand_back(&mut self, name: &str, outcome: Outcome) {
        self.close(name, outcome);
        let Some((row, _, task)) = self.tasks.get_full_mut(name) else { return };
        let last = task.last_attempt.map(|index| &mut self.run.attempts[index].outcome);
        match task.queued.take() {
            Some(since) => self.run.unstarted.push(Unstarted {
                job: JobId(row as u32),
                span: Span::new(since, self.now),
                fate: Fate::Withdrawn,
            }),
            None => last
                .filter(|last| **last == Outcome::Exhausted)
                .into_iter()
                .for_each(|last| *last = Outcome::Failed),
        }
    }

    /// Open attempts end with the log, or with their worker.
    fn close_log(&mut self) {
        for index in (0..self.run.attempts.len())
            .filter(|&index| self.run.attempts[index].outcome == Outcome::Open)
            .collect::<Vec<_>>()
        {
            let life = self.sessions[self.run.allocations_of(index)[0].node()].life;
            let outcome =
                if life.departure == Departure::Open { Outcome::Open } else { Outcome::Evicted };
            (self.run.attempts[index].end, self.run.attempts[index].outcome) =
                (life.span.to.min(self.now), outcome);
        }
        for (row, since) in
            self.tasks.values().enumerate().filter_map(|(row, task)| Some((row, task.queued?)))
        {
            self.run.unstarted.push(Unstarted {
                job: JobId(row as u32),
                span: Span::new(since, self.now),
                fate: Fate::NeverStarted,
            });
        }
        self.sessions
            .iter_mut()
            .for_each(|session| session.life.span.to = session.life.span.to.min(self.now));
        let busy = Time(self.services.iter().fold(0, |sum, time| time.0.saturating_add(sum)));
        self.run.annex = Annex::Pool(PoolRun {
            lives: self.sessions.iter().map(|session| session.life).collect(),
            transfers: std::mem::take(&mut self.transfers),
            manager_busy: busy.min(self.now),
        });
    }

    /// Only failures and aborts are replayed. Idle-outs and releases follow from the model.
    fn workers(&self) -> Result<Cluster> {
        let mut cluster = Cluster::default();
        for (Session { name, life, size, .. }, slowdown) in
            self.sessions.iter().zip(self.slowdowns())
        {
            let leaves = matches!(life.departure, Departure::Lost | Departure::Aborted)
                .then_some((life.span.to, life.departure));
            cluster.set_worker(
                name.clone(),
                Worker {
                    joins: life.span.from,
                    leaves,
                    disk_mb: size[2],
                    slowdown,
                    ..Worker::default()
                },
            );
            cluster.add_node(name.clone(), hardware(*size))?;
        }
        Ok(cluster)
    }

    pub fn into_contents(mut self, mut problems: Problems) -> Result<Contents> {
        self.close_log();
        let (cluster, (defaults, inferred), mut pool) =
            (Arc::new(self.workers()?), self.settings(), PoolBuilder::default());
        let mut means = FxHashMap::<&str, (f64, f64)>::default();
        for (task, runtime) in self.tasks.values().filter_map(|task| Some((task, task.runtime?))) {
            let (count, seconds) = means.entry(&task.request.category).or_default();
            (*count, *seconds) = (*count + 1.0, *seconds + runtime.as_seconds());
        }
        for (name, task) in &self.tasks {
            let runtime = task.runtime.unwrap_or_else(|| {
                if !task.request.is_library {
                    problems.count("no-result", "task", "without a result: a replay takes its category's mean run time, or how long it had run", 0);
                }
                let mean = means.get(task.request.category.as_str()).map_or(1.0, |(count, seconds)| seconds / count);
                Time::from_seconds(mean).max(task.last_attempt.map(|index| self.run.attempts[index].span().length()).unwrap_or_default())
            });
            pool.push(
                NewJob { name, submit: task.submit, runtime, ..NewJob::default() },
                &task.request,
                task.peak_mb,
            );
        }
        let mut problems = problems.finish(!pool.trace.is_empty(), "tasks")?;
        problems.extend(inferred);
        let with_gpus = self.sessions.iter().filter(|session| session.size[3] > 0).count();
        problems.extend((with_gpus > 0).then(|| {
            Note::new("inferred-gpus", format!("GPUs are not logged: those of {} are inferred from the most in use at once. Correct them under Cluster", counted(with_gpus as f64, "worker")))
        }));
        choose_devices(&mut self.run, &cluster);
        (pool.trace.recorded, pool.trace.clock) =
            (self.run, self.origin.map(Clock::Dated).unwrap_or_default());
        let trace = Trace { recorded_on: Some(cluster.clone()), ..pool.finish() };
        let cluster = Some(cluster).filter(|cluster| !cluster.nodes.is_empty());
        let policy = if self.system.0 == "taskvine" { "taskvine" } else { "work-queue" };
        Ok(Contents::new(Part::Jobs { trace, policy, cluster }, problems).with_defaults(defaults))
    }
}
