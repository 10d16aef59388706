//! What a policy sees of a simulation, and the actions it may take. Policies are shown estimates,
//! never true run times.

mod interruptions;
mod past;
mod watch;

pub use past::Saved;

use super::Ledger;
use super::breach::Breach;
use super::events::{Event, Events};
use crate::model::{
    Allocation, Attempt, Cluster, Demand, Error, Fate, Job, JobId, NodeIx, NodeState, Outcome, Run,
    ShapeId, Span, Time, Unstarted, Via, Workload,
};
use past::Past;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use watch::Watch;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Unsubmitted,
    /// Submitted, and waiting for its parents.
    Held,
    Queued,
    /// Started or rejected.
    Decided,
}

/// How long an attempt lasts, where that depends on its node.
#[derive(Clone, Copy, Default)]
pub struct Stay {
    pub read: Time,
    pub compute: Time,
    pub write: Time,
    /// If nothing ends it earlier.
    pub outcome: Outcome,
}

#[derive(Clone)]
pub struct State {
    workload: Arc<Workload>,
    cluster: Arc<Cluster>,
    /// By shape.
    demands: Arc<[Demand]>,
    possible: Arc<[bool]>,
    has_speeds: bool,
    /// By job.
    status: Vec<Status>,
    queued_at: Vec<Time>,
    /// By job; empty when the workload has no dependencies.
    unfinished_parents: Vec<u32>,
    events: Events,
    /// By attempt: those that will end badly.
    doomed: FxHashMap<usize, Outcome>,
    /// By job: how long it has run, for those that were suspended.
    progress: FxHashMap<JobId, Time>,
    /// No job before this one waits.
    first_waiting: usize,
    past: Past,
    watch: Option<Box<Watch>>,
    pub(super) now: Time,
    pub(super) ledger: Ledger,
    pub(super) run: Run,
    pub(super) budget: i64,
    /// Set by an action that breaks the rules; it ends the run.
    pub(super) fault: Option<Error>,
}

impl State {
    pub(super) fn new(workload: Arc<Workload>, cluster: Arc<Cluster>) -> State {
        let jobs = workload.jobs.len();
        let demands = Demand::all(&workload, &cluster);
        let empty: Vec<_> =
            (0..cluster.groups.len()).map(|g| NodeState::empty(&cluster, g)).collect();
        let sizes = cluster.group_sizes();
        let possible = |demand: &Demand| {
            let hosts = empty.iter().filter(|node| node.fits(demand));
            hosts.map(|node| sizes[node.group]).sum::<usize>() >= demand.nodes
        };
        let mut unfinished_parents =
            vec![0; if workload.dependencies.is_empty() { 0 } else { jobs }];
        workload.dependencies.iter().for_each(|(_, child)| unfinished_parents[child.index()] += 1);
        let outages = cluster.outages.iter().filter(|outage| outage.span.length() > Time::ZERO);
        let mut events = Events::default();
        outages
            .flat_map(|o| [(o.span.from, Event::Down(o.node)), (o.span.to, Event::Up(o.node))])
            .filter(|(time, _)| *time < Time::NEVER)
            .for_each(|(time, event)| events.push(time, event));
        // A job may ask for more nodes than it will ever get.
        let parts = workload.jobs.iter().map(|job| demands[job.shape.index()].nodes.min(4));
        let parts = if cluster.count_only { 0 } else { parts.sum() };
        State {
            possible: demands.iter().map(possible).collect(),
            demands: demands.into(),
            has_speeds: cluster.has_speeds(),
            status: vec![Status::Unsubmitted; jobs],
            queued_at: vec![Time::ZERO; jobs],
            unfinished_parents,
            events,
            doomed: FxHashMap::default(),
            progress: FxHashMap::default(),
            first_waiting: 0,
            past: Past::default(),
            watch: None,
            now: Time::ZERO,
            ledger: Ledger::new(&cluster),
            run: Run::with_capacity(jobs, parts),
            budget: 0,
            fault: None,
            workload,
            cluster,
        }
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub fn nodes(&self) -> &[NodeState] {
        self.ledger.nodes()
    }

    pub fn shape_of(&self, job: JobId) -> ShapeId {
        self.workload[job].shape
    }

    pub fn demand(&self, shape: ShapeId) -> &Demand {
        &self.demands[shape.index()]
    }

    pub fn demand_of(&self, job: JobId) -> &Demand {
        self.demand(self.shape_of(job))
    }

    /// The job's position in its source, and its user: the keys of side tables.
    pub fn identity(&self, job: JobId) -> (usize, u32) {
        (self.workload[job].row as usize, self.workload[job].user)
    }

    /// All that a scheduler knows of it: its run time is its estimate.
    pub fn described(&self, job: JobId) -> Job {
        Job { runtime: self.workload[job].estimate, ..self.workload[job] }
    }

    /// How many jobs have been submitted by now.
    pub fn submissions(&self) -> usize {
        self.workload.jobs.partition_point(|job| job.submit <= self.now)
    }

    /// When it last became eligible.
    pub fn queued_at(&self, job: JobId) -> Time {
        self.queued_at[job.index()]
    }

    pub fn estimate(&self, job: JobId) -> Time {
        self.workload[job].estimate
    }

    /// The job of an attempt, and when it started.
    pub fn started(&self, attempt: usize) -> (JobId, Time) {
        let attempt = self.attempt(attempt);
        (attempt.job, attempt.start)
    }

    /// Whether this instant has more to come, and with it another pass.
    pub fn has_due_events(&self) -> bool {
        self.next_event_time() == Some(self.now)
    }

    pub fn can_ever_run(&self, job: JobId) -> bool {
        self.possible[self.shape_of(job).index()]
    }

    /// Counts work towards the budget of the current slice of simulation.
    pub fn spend(&mut self, work: usize) {
        self.budget -= work as i64;
    }

    pub fn is_out_of_budget(&self) -> bool {
        self.budget <= 0
    }

    /// Starts a queued job now, and returns its attempt.
    pub fn start(&mut self, job: JobId, allocations: &[Allocation], via: Via) -> usize {
        self.start_lasting(job, allocations, via, |runtime| runtime)
    }

    /// The same, for as long as `length` makes of the job's true run time.
    pub fn start_lasting(
        &mut self,
        job: JobId,
        allocations: &[Allocation],
        via: Via,
        length: impl FnOnce(Time) -> Time,
    ) -> usize {
        let mut length = length(self.workload[job].runtime);
        if self.has_speeds {
            length = self.cluster.time_on(allocations, length);
        }
        self.begin(job, allocations, via, length - self.progress_of(job))
    }

    /// The same, with transfers before and after, and perhaps a bad end.
    pub fn start_for(
        &mut self,
        job: JobId,
        allocations: &[Allocation],
        via: Via,
        stay: impl FnOnce(Time) -> Stay,
    ) -> usize {
        let Stay { read, compute, write, outcome } = stay(self.workload[job].runtime);
        if outcome != Outcome::Completed {
            self.doomed.insert(self.past.count + self.run.attempts.len(), outcome);
        }
        self.run.stagings.resize(self.run.attempts.len(), Default::default());
        self.run.stagings.push([read, write]);
        self.begin(job, allocations, via, read + compute + write)
    }

    fn begin(&mut self, job: JobId, allocations: &[Allocation], via: Via, runtime: Time) -> usize {
        self.leave_queue(job, allocations);
        if !allocations.iter().all(|part| self.ledger.take(part)) {
            self.fail(job, Breach::OverCommit);
        }
        let span = Span::new(self.now, self.now + runtime);
        if span.to >= Time::NEVER {
            self.abort(Error::input("the simulation ran past the end of its clock, 146,000 years"));
        }
        let attempt = Attempt::new(job, self.queued_at[job.index()], span, Outcome::Open, via);
        let attempt = self.past.count
            + match *allocations {
                [part]
                    if self.cluster.count_only && part == Allocation::new(0, part.cpu_milli, 0) =>
                {
                    self.run.push_count_only(attempt, part.cpu_milli)
                }
                _ => self.run.push(attempt, allocations),
            };
        self.events.push(span.to, Event::End(attempt));
        attempt
    }

    /// Drops a queued job for good.
    pub fn reject(&mut self, job: JobId) {
        self.reject_as(job, if self.can_ever_run(job) { Fate::NoRoom } else { Fate::Impossible });
    }

    pub fn reject_as(&mut self, job: JobId, fate: Fate) {
        self.leave_queue(job, &[]);
        let span = Span::new(self.queued_at[job.index()], self.now);
        self.run.unstarted.push(Unstarted { job, span, fate });
    }

    /// Ends a running attempt now; with `requeue` its job arrives again. `Policy::released` is not called.
    pub fn preempt(&mut self, attempt: usize, requeue: bool) {
        self.release(attempt, if requeue { Outcome::Evicted } else { Outcome::Cancelled });
    }

    /// Asks for a scheduling pass at a later time.
    pub fn wake_at(&mut self, time: Time) {
        if time > self.now {
            self.events.push(time, Event::Wake);
        }
    }

    pub(super) fn begin_at(&mut self, time: Time) {
        self.events.push(time, Event::Wake);
    }

    fn leave_queue(&mut self, job: JobId, allocations: &[Allocation]) {
        if self.is_watched(job) {
            self.witness(job, allocations);
        }
        if std::mem::replace(&mut self.status[job.index()], Status::Decided) != Status::Queued {
            self.fail(job, Breach::NotQueued);
        }
    }

    /// Ends the run with this error, unless an earlier one has.
    pub fn abort(&mut self, error: Error) {
        self.fault.get_or_insert(error);
    }

    #[cold]
    pub(super) fn fail(&mut self, job: JobId, breach: Breach) {
        self.abort(breach.by(self.workload.name(job)));
    }

    pub(super) fn is_decided(&self, job: JobId) -> bool {
        self.status[job.index()] == Status::Decided
    }

    pub(super) fn workload(&self) -> &Workload {
        &self.workload
    }

    pub(super) fn next_event_time(&self) -> Option<Time> {
        self.events.next_time()
    }

    pub(super) fn pop_due_event(&mut self) -> Option<Event> {
        self.events.pop_at(self.now)
    }

    /// Notes a submission, and says whether the job is eligible at once.
    pub(super) fn submit(&mut self, job: JobId) -> bool {
        self.status[job.index()] = Status::Held;
        self.queued_at[job.index()] = self.now;
        let (is_free, eligible) = (
            self.unfinished_parents.get(job.index()).is_none_or(|&count| count == 0),
            self.workload.eligible(job).max(self.workload.pending_until(job).unwrap_or(self.now)),
        );
        if is_free && eligible > self.now {
            self.events.push(eligible, Event::Eligible(job));
        }
        is_free && eligible == self.now
    }

    pub(super) fn enqueue(&mut self, job: JobId) {
        let was = std::mem::replace(&mut self.status[job.index()], Status::Queued);
        self.first_waiting = self.first_waiting.min(job.index());
        // One that a log shows pending has been waiting since it became eligible.
        let has_waited = was == Status::Held && self.workload.pending_until(job).is_some();
        self.queued_at[job.index()] =
            if has_waited { self.workload.eligible(job) } else { self.now };
    }

    /// Ends an attempt; false if it had ended already.
    pub(super) fn release(&mut self, attempt: usize, outcome: Outcome) -> bool {
        if self.outcome(attempt) != Outcome::Open {
            return false;
        }
        let doom = if self.doomed.is_empty() { None } else { self.doomed.remove(&attempt) };
        let job = self.attempt(attempt).job;
        let outcome = match outcome {
            Outcome::Completed => doom.unwrap_or_else(|| self.workload.ending(job)),
            cut_short => cut_short,
        };
        match attempt.checked_sub(self.past.count).map(|own| &mut self.run.attempts[own]) {
            Some(ending) => (ending.end, ending.outcome) = (self.now, outcome),
            None => _ = self.past.open.remove(&attempt),
        }
        self.past
            .allocations(&self.run, attempt)
            .iter()
            .for_each(|part| self.ledger.give_back(part));
        if !self.progress.is_empty() && outcome != Outcome::Suspended {
            self.progress.remove(&job);
        }
        if outcome.is_repeated() || outcome == Outcome::Suspended {
            self.events.push(self.now, Event::Eligible(job));
            return true;
        }
        for child in self.workload.children(job) {
            self.unfinished_parents[child.index()] -= 1;
            let held = self.status[child.index()] == Status::Held;
            if held && self.unfinished_parents[child.index()] == 0 {
                self.events
                    .push(self.now.max(self.workload.eligible(child)), Event::Eligible(child));
            }
        }
        true
    }

    /// The attempts on a node, in the order they started.
    pub(super) fn running_on(&self, node: NodeIx) -> Vec<usize> {
        let here =
            |attempt: usize| self.allocations(attempt).iter().any(|part| part.node() == node);
        let mut attempts: Vec<usize> =
            self.events.ends().filter(|&attempt| here(attempt)).collect();
        attempts.sort_unstable();
        attempts
    }

    pub(super) fn give_up_on_waiting_jobs(&mut self) {
        for job in self.workload.ids().filter(|job| self.status[job.index()] != Status::Decided) {
            let span = Span::new(self.queued_at[job.index()], self.now);
            self.run.unstarted.push(Unstarted { job, span, fate: Fate::Stuck });
        }
    }
}
