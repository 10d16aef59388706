//! Workflow planners. Each makes a whole `Plan` before anything starts; the one policy here then
//! carries it out on the kernel, with whatever luck the tasks have.

pub mod cpop;
pub mod grasp;
pub mod heft;
mod list;
mod slots;
pub mod waves;

use crate::kernel::{Pass, Policy, State, Stay, Trigger};
use crate::model::workflow::{Plan, PlannedRun, TaskIx, Timing, Workflow};
use crate::model::{
    Allocation, Annex, Cause, Decision, JobId, NodeIx, Param, ParamKind, Progress, Settings, Term,
    Time, Via, WHOLE_GPU, param,
};
use crate::parts::Setup;
use dyn_clone::DynClone;
use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

const ABOVE_ZERO: ParamKind = ParamKind::Number { min: 1e-6, max: 1e15 };
pub const TIME_WEIGHT: Param = param(
    "time_weight",
    "Weight of time",
    "1 cares only for the makespan, and 0 only for the cost.",
    ParamKind::Number { min: 0.0, max: 1.0 },
    "0.5",
);
pub const DEADLINE: Param = param(
    "deadline",
    "Deadline",
    "In seconds or slots. It scales the objective, and a later end is pointed out.",
    ABOVE_ZERO,
    "",
);
pub const BUDGET: Param = param(
    "budget",
    "Budget",
    "It scales the objective, and a higher cost is pointed out.",
    ABOVE_ZERO,
    "",
);
pub const GOALS: &[Param] = &[TIME_WEIGHT, DEADLINE, BUDGET];

trait Planner: DynClone {
    /// Works a little, counts it in `work`, and gives the plan once there is one.
    fn step(&mut self, timing: &Timing, work: &mut usize) -> Option<Plan>;

    fn progress(&self) -> Progress;

    /// See `Policy::take_best`.
    fn take_best(&mut self) -> Option<Settings> {
        None
    }

    /// The best plan, and then those that trade makespan against cost.
    fn found(&self) -> Arc<[Plan]> {
        Arc::default()
    }
}

dyn_clone::clone_trait_object!(Planner);

#[derive(Clone)]
struct Follower {
    timing: Arc<Timing>,
    planner: Box<dyn Planner>,
    plan: Option<Arc<Plan>>,
    /// By task. The planner never sees its luck.
    luck: Arc<[f64]>,
    /// By task: when the last data from its finished parents reaches its VM.
    arrivals: Vec<Time>,
    is_queued: Vec<bool>,
    /// By VM: the tasks still to start.
    queues: Vec<VecDeque<TaskIx>>,
    /// The VMs that run nothing.
    idle: BTreeSet<NodeIx>,
    /// By VM: the task that it started last, and the wake-up that it asked for last.
    latest: Vec<TaskIx>,
    alarms: Vec<Time>,
}

fn workflow(setup: &Setup) -> Workflow {
    setup.workload.workflow().cloned().unwrap_or_default()
}

fn follow<P: Planner + 'static>(setup: &Setup, planner: impl Fn(&Timing) -> P) -> Box<dyn Policy> {
    let workflow = &workflow(setup);
    let timing = Timing::new(workflow, setup.cluster);
    Box::new(Follower {
        planner: Box::new(planner(&timing)),
        plan: None,
        luck: workflow.luck(0).into(),
        arrivals: vec![Time::ZERO; timing.tasks()],
        is_queued: vec![false; timing.tasks()],
        queues: vec![VecDeque::new(); timing.vms.len()],
        idle: timing.machines().collect(),
        latest: vec![0; timing.vms.len()],
        alarms: vec![Time::ZERO; timing.vms.len()],
        timing: Arc::new(timing),
    })
}

impl Follower {
    /// `None` if the budget ran out first.
    fn planned(&mut self, state: &mut State) -> Option<Arc<Plan>> {
        while self.plan.is_none() && !state.is_out_of_budget() {
            let mut work = 1;
            if let Some(plan) = self.planner.step(&self.timing, &mut work) {
                plan.order.iter().for_each(|&task| self.queues[plan.vm[task]].push_back(task));
                self.plan = Some(Arc::new(plan));
            }
            state.spend(work);
        }
        self.plan.clone()
    }

    fn decision(&self, task: TaskIx, plan: &Plan) -> Decision {
        let on = |vm: NodeIx| {
            let phases = self.timing.phases(
                task,
                vm,
                if vm == plan.vm[task] { plan.store[task] } else { vm },
                &plan.store,
                1.0,
            );
            let (duration, named) = (
                phases.iter().sum::<f64>(),
                ["reading", "computing", "writing"].into_iter().zip(phases),
            );
            let terms = named
                .chain([("cost", duration * self.timing.vms[vm].price)])
                .filter(|term| term.1 > 0.0);
            (vm, duration, terms.map(|(name, value)| Term::new(name, value)).collect())
        };
        let mut scores: Vec<_> = self.timing.machines().map(on).collect();
        scores.sort_by(|a, b| {
            (a.0 != plan.vm[task]).cmp(&(b.0 != plan.vm[task])).then(a.1.total_cmp(&b.1))
        });
        scores.truncate(4);
        let rule = "The planner weighs how long it takes on each VM against when that VM is free. It would take:";
        Decision { rule: rule.into(), scores, ..Decision::default() }
    }

    /// Starts the VM's next task if its data is there.
    fn try_to_start(&mut self, vm: NodeIx, plan: &Plan, state: &mut State) -> bool {
        let Some(&task) = self.queues[vm].front().filter(|&&task| self.is_queued[task]) else {
            return false;
        };
        if self.arrivals[task] > state.now() {
            if std::mem::replace(&mut self.alarms[vm], self.arrivals[task]) != self.arrivals[task] {
                state.wake_at(self.arrivals[task]);
            }
            return false;
        }
        let [read, compute, write] =
            self.timing.planned_phases(task, plan, self.luck[task]).map(Time::from_seconds);
        let mut held = Allocation::new(vm, 1000, 0);
        if self.timing.uses_gpu(task, vm) {
            held = held.with_gpus(1, WHOLE_GPU);
        }
        if state.is_watched(JobId(task as u32)) {
            state.note_decision(self.decision(task, plan));
        }
        self.latest[vm] = task;
        let stay = Stay { read, compute, write, ..Stay::default() };
        state.start_for(JobId(task as u32), &[held], Via::Planned, |_| stay);
        self.queues[vm].pop_front();
        true
    }
}

impl Policy for Follower {
    fn arrived(&mut self, job: JobId, _: &State) {
        self.is_queued[job.index()] = true;
    }

    fn released(&mut self, attempt: usize, state: &State) {
        let Some(plan) = &self.plan else { return };
        let task = state.started(attempt).0.index();
        self.idle.insert(plan.vm[task]);
        for &(child, size) in &self.timing.dag.children[task] {
            let delay = Time::from_seconds(self.timing.delay(size, plan.vm[task], plan.vm[child]));
            self.arrivals[child] = self.arrivals[child].max(state.now() + delay);
        }
    }

    fn why_waiting(&self, job: JobId, state: &State) -> Cause {
        let vm = self.plan.as_ref().map_or(0, |plan| plan.vm[job.index()]);
        let first =
            if self.idle.contains(&vm) { self.queues[vm].front() } else { Some(&self.latest[vm]) };
        match first.filter(|&&task| task != job.index()) {
            Some(&task) => Cause::PlannedAfter(JobId(task as u32)),
            None => Cause::Transfer(self.arrivals[job.index()].max(state.now())),
        }
    }

    fn schedule(&mut self, _: Trigger, state: &mut State) -> Pass {
        let Some(plan) = self.planned(state) else { return Pass::Paused };
        let mut idle = std::mem::take(&mut self.idle);
        state.spend(idle.len());
        idle.retain(|&vm| !self.try_to_start(vm, &plan, state));
        self.idle = idle;
        Pass::Done
    }

    fn progress(&self) -> Option<Progress> {
        Some(self.planner.progress())
    }

    fn take_best(&mut self) -> Option<Settings> {
        self.planner.take_best()
    }

    fn conclude(&mut self, _: &State) -> Annex {
        let stores = self.plan.iter().flat_map(|plan| plan.store.iter().copied()).collect();
        Annex::Workflow(PlannedRun {
            stores,
            stores_are_guessed: false,
            plans: self.planner.found(),
        })
    }
}
