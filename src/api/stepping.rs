//! A simulation whose decisions are made outside the library.

use super::{Error, Input, Result, Run, Scenario};
use crate::engine::Running;
use crate::kernel::{self, Pass, State, Trigger};
use crate::model::{self, Allocation, Cause, JobId, NodeIx, Time, Via, Workload};
use crate::parts::custom;
use crate::parts::nodes::{NodeSet, best_nodes, grant};
use crate::scenario::{self, RunSpec};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

/// A scheduler of your own, for batch jobs or pods.
pub trait Policy {
    /// Called whenever jobs have come or gone, and some waiting job fits.
    fn schedule(&mut self, simulation: &mut Simulation) -> Result<()>;
}

/// What a scheduler may know of a job. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Job {
    /// Its position in order of submission, and in the run's columns.
    pub index: usize,
    /// When it was submitted.
    pub submit_s: f64,
    /// It runs no longer than this.
    pub limit_s: f64,
    /// Over all its nodes.
    pub cpus: f64,
    /// Over all its nodes.
    pub gpus: f64,
    /// How many nodes it needs.
    pub node_count: usize,
    /// When it started; `None` while it waits.
    pub start_s: Option<f64>,
}

#[derive(Default)]
struct Lists {
    waiting: Vec<Job>,
    running: Vec<Job>,
    /// The kernel has stopped in a pass, for the caller to decide.
    is_open: bool,
}

/// What the kernel takes for the policy.
#[derive(Clone)]
struct Relay(Rc<RefCell<Lists>>);

fn id(job: &Job) -> JobId {
    JobId(job.index as u32)
}

/// In the edge model, a job would also fit another GPU model. Here it does not.
fn has_room(job: JobId, node: NodeIx, state: &State) -> bool {
    let (demand, free) = (state.demand_of(job), state.nodes().get(node));
    free.is_some_and(|free| free.fits(demand) && demand.wants_model_of(free))
}

fn fits(job: &Job, state: &State) -> bool {
    (0..state.nodes().len())
        .filter(|&node| has_room(id(job), node, state))
        .nth(job.node_count - 1)
        .is_some()
}

impl kernel::Policy for Relay {
    fn arrived(&mut self, job: JobId, state: &State) {
        let (own, demand) = (state.described(job), state.demand_of(job));
        let whole = |milli: i64| (milli * demand.nodes as i64) as f64 / 1000.0;
        self.0.borrow_mut().waiting.push(Job {
            index: job.index(),
            submit_s: own.submit.as_seconds(),
            limit_s: own.estimate.as_seconds(),
            cpus: whole(demand.cpu_milli),
            gpus: whole(demand.gpu_total()),
            node_count: demand.nodes.max(1),
            start_s: None,
        });
    }

    fn released(&mut self, attempt: usize, state: &State) {
        let job = state.started(attempt).0;
        self.0.borrow_mut().running.retain(|other| id(other) != job);
    }

    fn schedule(&mut self, _trigger: Trigger, state: &mut State) -> Pass {
        let mut lists = self.0.borrow_mut();
        lists.is_open = !lists.is_open && lists.waiting.iter().any(|job| fits(job, state));
        if !lists.is_open {
            return Pass::Done;
        }
        state.spend(i32::MAX as usize);
        Pass::Paused
    }

    fn why_waiting(&self, job: JobId, state: &State) -> Cause {
        match self.0.borrow().waiting.iter().any(|own| id(own) == job && fits(own, state)) {
            true => Cause::Declined,
            false => Cause::Rule("free nodes", "none that suits it had room".into()),
        }
    }
}

/// A run in progress, stopped where a scheduler has something to decide.
pub struct Simulation {
    input: Input,
    workload: Arc<Workload>,
    running: Running,
    lists: Rc<RefCell<Lists>>,
}

impl Simulation {
    pub(super) fn new(
        input: &Input,
        Scenario { spec, .. }: &Scenario,
    ) -> model::Result<Simulation> {
        if spec.policy.is_some() {
            return Err(model::Error::usage(
                "a policy of your own takes the place of a built-in one, so name none",
            ));
        }
        let (session, lists) = (&input.0.session, Rc::<RefCell<Lists>>::default());
        if scenario::fitting_policies(&session.dataset)?
            .iter()
            .all(|entry| entry.name != custom::NAME)
        {
            return Err(model::Error::usage(
                "a policy of your own can run batch jobs and pods only",
            ));
        }
        let spec = RunSpec { policy: Some(custom::NAME.into()), ..spec.clone() };
        let running = session.start(&spec)?.under(Box::new(Relay(lists.clone())));
        Ok(Simulation {
            input: input.clone(),
            workload: running.workload().clone(),
            running,
            lists,
        })
    }

    /// Goes on to the next moment at which jobs have come or gone and a waiting job fits; false at the end.
    pub fn advance(&mut self) -> bool {
        while !self.running.advance() {
            if self.lists.borrow().is_open {
                return true;
            }
        }
        false
    }

    /// Audits and measures the run. It is an error to have left a job waiting that had room.
    pub fn finish(mut self) -> Result<Run> {
        while self.advance() {}
        let mut run = self.input.run_of(self.running.finish())?;
        (run.is_own, run.report.policy) = (true, Some("own".into()));
        Ok(run)
    }

    /// The clock, in seconds.
    pub fn now_s(&self) -> f64 {
        self.running.state().now().as_seconds()
    }

    /// In order of arrival.
    pub fn waiting(&self) -> Vec<Job> {
        self.lists.borrow().waiting.clone()
    }

    /// In the order they started.
    pub fn running(&self) -> Vec<Job> {
        self.lists.borrow().running.clone()
    }

    /// Its user; empty if the input names none.
    pub fn user(&self, job: &Job) -> &str {
        self.workload.jobs.get(job.index).map_or("", |_| self.workload.user(id(job)))
    }

    /// By node: its free CPUs and GPUs. A log that only counts processors has one node.
    pub fn free(&self) -> Vec<[f64; 2]> {
        let nodes = self.running.state().nodes().iter();
        nodes
            .map(|it| {
                [it.free_cpu_milli, it.free_gpu_milli()]
                    .map(|milli| f64::from(it.up) * milli as f64 / 1000.0)
            })
            .collect()
    }

    /// The nodes that have room for one part of it now.
    pub fn nodes_for(&self, job: &Job) -> Vec<usize> {
        let state = self.running.state();
        let is_known = job.index < self.workload.jobs.len();
        (0..state.nodes().len())
            .filter(|&node| is_known && has_room(id(job), node, state))
            .collect()
    }

    /// Whether it could start now.
    pub fn fits(&self, job: &Job) -> bool {
        job.index < self.workload.jobs.len() && fits(job, self.running.state())
    }

    /// Starts a waiting job, on the nodes that the built-in batch policies would choose.
    pub fn start(&mut self, job: &Job) -> Result<()> {
        let mut usable = NodeSet::with_capacity(self.running.state().nodes().len());
        usable.extend(self.nodes_for(job));
        let nodes = self.fits(job).then(|| best_nodes(id(job), &usable, self.running.state()));
        self.start_on(job, &nodes.flatten().unwrap_or_default())
    }

    /// Starts a waiting job on these nodes.
    pub fn start_on(&mut self, job: &Job, nodes: &[usize]) -> Result<()> {
        let (mut lists, state) = (self.lists.borrow_mut(), self.running.state_mut());
        let refuse = |cause: &str| {
            Error(model::Error::usage(format!("the job at index {} {cause}", job.index)))
        };
        let position =
            lists.waiting.iter().position(|own| own.index == job.index).filter(|_| lists.is_open);
        let position = position.ok_or_else(|| refuse("is not waiting"))?;
        let distinct = std::collections::BTreeSet::from_iter(nodes.iter().copied());
        let is_sound = [nodes.len(), distinct.len()] == [lists.waiting[position].node_count; 2];
        if !is_sound || !nodes.iter().all(|&node| has_room(id(job), node, state)) {
            return Err(refuse("has no room, or not on those nodes"));
        }
        let parts = match state.cluster().count_only {
            true => vec![Allocation::new(0, state.demand_of(id(job)).cpu_milli, 0)],
            false => grant(state.shape_of(id(job)), &Vec::from_iter(distinct), state),
        };
        state.start(id(job), &parts, if position == 0 { Via::InOrder } else { Via::Backfilled });
        let started =
            Job { start_s: Some(state.now().as_seconds()), ..lists.waiting.remove(position) };
        lists.running.push(started);
        Ok(())
    }

    /// Asks for another turn at this time, even if no job comes or goes then.
    pub fn wake_at(&mut self, time_s: f64) {
        if let Some(time) = Time::checked(time_s) {
            self.running.state_mut().wake_at(time);
        }
    }
}
