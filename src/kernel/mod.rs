//! The event kernel. It owns the clock, each job's life cycle and the ledger of free resources,
//! and leaves every choice to a `Policy`. It never asks what kind of system it is simulating.
//!
//! At one instant come completions, then capacity changes, then arrivals, then scheduling.

mod breach;
mod checkpoint;
mod events;
mod ledger;
mod policy;
mod state;

pub use checkpoint::Checkpoints;
pub use ledger::Ledger;
pub use policy::{Pass, Policy, Trigger};
pub use state::{State, Stay};

use crate::model::{
    Cluster, Error, JobId, Outcome, Progress, Result, Run, Settings, Time, Workload,
};
use breach::Breach;
use events::Event;
use std::collections::VecDeque;
use std::sync::Arc;

/// How events at one instant are shown to the policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ties {
    /// All of them, then one pass.
    Instant,
    /// Arrivals and then completions, with a pass after each. Jobs that reach their estimate are
    /// gone beforehand. This is the convention of the pyss simulator.
    PerEvent,
}

#[derive(Clone, Copy)]
enum Step {
    Arrive(JobId),
    End(usize),
    Schedule(Trigger),
}

/// A run in progress. A clone continues exactly as the original does.
#[derive(Clone)]
pub struct Simulation {
    state: State,
    policy: Box<dyn Policy>,
    ties: Ties,
    /// What is left to do at the current instant.
    agenda: VecDeque<Step>,
    submitted: usize,
}

impl Simulation {
    pub fn new(
        workload: Arc<Workload>,
        cluster: Arc<Cluster>,
        policy: Box<dyn Policy>,
        ties: Ties,
    ) -> Simulation {
        let mut state = State::new(workload, cluster);
        if let Some(time) = policy.begins_at() {
            state.begin_at(time);
        }
        Simulation { state, policy, ties, agenda: VecDeque::new(), submitted: 0 }
    }

    /// Does about `work` elementary steps (some nanoseconds each); true once the run is over.
    pub fn advance(&mut self, work: i64) -> bool {
        self.advance_while(work, |_, _| true)
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// For a policy outside the library, which acts while a pass is paused.
    #[cfg(not(any(target_arch = "wasm32", fuzzing)))]
    pub fn state_mut(&mut self) -> &mut State {
        &mut self.state
    }

    /// The run as far as it has come. An attempt that is still open already shows its true end.
    pub fn so_far(&self) -> &Run {
        &self.state.run
    }

    /// What ended it early, if anything did.
    pub fn fault(&self) -> Option<Error> {
        self.state.fault.clone()
    }

    pub fn watch(&mut self, job: JobId) {
        self.state.watch(job);
    }

    /// `goes_on` sees the end of each instant, and may call the run over.
    pub fn advance_while(
        &mut self,
        work: i64,
        mut goes_on: impl FnMut(&State, &dyn Policy) -> bool,
    ) -> bool {
        self.state.budget = work;
        while !self.state.is_out_of_budget() {
            match self.agenda.pop_front() {
                _ if self.state.fault.is_some() => return true,
                Some(step) => self.perform(step),
                None if (self.state.has_due_events() || goes_on(&self.state, &*self.policy))
                    && self.open_instant() => {}
                None => return true,
            }
            self.state.spend(20);
        }
        false
    }

    pub fn progress(&self) -> Progress {
        let run = &self.state.run;
        let settled = run.attempts.len() + run.unstarted.len();
        let done = (settled as f64 / self.state.workload().jobs.len().max(1) as f64).min(1.0);
        self.policy.progress().unwrap_or(done.into())
    }

    /// See `Policy::take_best`.
    pub fn take_best(&mut self) -> Option<Settings> {
        self.policy.take_best()
    }

    pub fn finish(mut self) -> Result<Run> {
        if self.state.fault.is_none()
            && let Some(job) = breach::forgotten_job(&self.state, &*self.policy)
        {
            self.state.fail(job, Breach::NeverStarted);
        }
        if let Some(fault) = self.state.fault {
            return Err(fault);
        }
        self.state.give_up_on_waiting_jobs();
        self.state.run.annex = self.policy.conclude(&self.state);
        Ok(self.state.run)
    }

    fn next_submission(&self) -> Option<Time> {
        self.state.workload().jobs.get(self.submitted).map(|job| job.submit)
    }

    /// Moves the clock to the next instant and draws up its agenda; false if there is none.
    fn open_instant(&mut self) -> bool {
        let now = match (self.next_submission(), self.state.next_event_time()) {
            (Some(submission), Some(event)) => submission.min(event),
            (Some(time), None) | (None, Some(time)) => time,
            (None, None) => return false,
        };
        self.state.now = now;
        let mut late_ends = Vec::new();
        while let Some(event) = self.state.pop_due_event() {
            match event {
                Event::End(attempt) if self.ties == Ties::PerEvent => {
                    let (job, start) = self.state.started(attempt);
                    if start + self.state.estimate(job) == now {
                        self.end(attempt, Outcome::Completed);
                    }
                    late_ends.push(attempt);
                }
                Event::End(attempt) => self.end(attempt, Outcome::Completed),
                Event::Up(node) => self.change_capacity(node, true),
                Event::Down(node) => self.change_capacity(node, false),
                Event::Eligible(job) => self.plan_arrival(job),
                Event::Wake => {}
            }
        }
        while self.next_submission() == Some(now) {
            let job = JobId(self.submitted as u32);
            self.submitted += 1;
            if self.state.submit(job) {
                self.plan_arrival(job);
            }
        }
        for attempt in late_ends {
            self.agenda.extend([Step::End(attempt), Step::Schedule(Trigger::Completion)]);
        }
        self.agenda.push_back(Step::Schedule(match self.ties {
            Ties::Instant => Trigger::Instant,
            Ties::PerEvent => Trigger::Close,
        }));
        true
    }

    fn plan_arrival(&mut self, job: JobId) {
        self.state.enqueue(job);
        if !self.state.can_ever_run(job) && !self.policy.sees_impossible_jobs() {
            return self.state.reject(job);
        }
        self.agenda.push_back(Step::Arrive(job));
        if self.ties == Ties::PerEvent {
            self.agenda.push_back(Step::Schedule(Trigger::Arrival(job)));
        }
    }

    fn perform(&mut self, step: Step) {
        match step {
            Step::Arrive(job) => self.policy.arrived(job, &self.state),
            Step::End(attempt) => self.end(attempt, Outcome::Completed),
            Step::Schedule(trigger) => {
                if self.policy.schedule(trigger, &mut self.state) == Pass::Paused {
                    self.agenda.push_front(step);
                }
            }
        }
    }

    fn end(&mut self, attempt: usize, outcome: Outcome) {
        if self.state.release(attempt, outcome) {
            self.policy.released(attempt, &self.state);
        }
    }

    fn change_capacity(&mut self, node: usize, up: bool) {
        if !up {
            for attempt in self.state.running_on(node) {
                self.end(attempt, Outcome::Evicted);
            }
        }
        self.state.ledger.set_up(node, up);
        self.policy.capacity_changed(&self.state);
    }
}
