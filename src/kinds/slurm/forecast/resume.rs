//! The beginning of a future: the jobs that had started take their real nodes at their real times,
//! and then the scheduler takes over, with the usage of that moment.

use crate::kernel::{Pass, Policy, State, Trigger};
use crate::model::slurm::Resumed;
use crate::model::{Allocation, Cause, JobId, NodeIx, Outcome, Standing, Time, Via, Workload};
use crate::parts::nodes::grant;
use crate::parts::{Entry, Setup};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone)]
struct Resume {
    inner: Box<dyn Policy>,
    resumed: Arc<Resumed>,
    /// By a node of `Resumed::on`: the same node here.
    nodes: Rc<[Option<NodeIx>]>,
    has_begun: bool,
    /// The jobs that have arrived and have a seat, by when they take it.
    due: BTreeSet<(Time, JobId)>,
    seated: Vec<usize>,
    waiting: Vec<JobId>,
    /// Those that were seated on a node that is down.
    evicted: Vec<JobId>,
}

/// `None` for a workload that is no future.
pub fn policy(entry: &Entry, setup: &Setup) -> Option<Box<dyn Policy>> {
    let resumed = setup.workload.slurm()?.resumed.clone()?;
    // The controller's clock, and with it the decay of usage, begins with its first job.
    let mut workload = Workload::clone(setup.workload);
    workload.jobs.first_mut()?.submit = resumed.now;
    let inner = (entry.build)(&Setup {
        workload: &Arc::new(workload),
        known_plans: Arc::default(),
        ..*setup
    });
    let by_name: FxHashMap<&str, NodeIx> =
        setup.cluster.nodes.iter().map(|node| node.name.as_str()).zip(0..).collect();
    let nodes = resumed.on.nodes.iter().map(|node| by_name.get(&*node.name).copied()).collect();
    let (has_begun, due, seated, waiting, evicted) = Default::default();
    Some(Box::new(Resume { inner, resumed, nodes, has_begun, due, seated, waiting, evicted }))
}

/// A log gives a job's parts only roughly, so each gets what is left of it on the node.
fn fitted(part: Allocation, node: NodeIx, state: &State) -> Allocation {
    let free = &state.nodes()[node];
    let devices =
        (0..free.gpus.len()).filter(|&device| free.gpus[device].free_milli >= part.gpu_milli);
    let mut fitted = part.on(node);
    fitted.cpu_milli = part.cpu_milli.min(free.free_cpu_milli);
    fitted.memory_mib = i64::from(part.memory_mib).min(free.free_memory_mib) as u32;
    fitted.devices =
        devices.take(part.devices.count_ones() as usize).fold(0, |all, device| all | 1 << device);
    fitted
}

impl Resume {
    /// On its own nodes, or where they are unknown, on the first with room. Empty if there is none.
    fn place(&self, job: JobId, own: &[Allocation], state: &State) -> Vec<Allocation> {
        let here = |&part: &Allocation| Some(fitted(part, (*self.nodes.get(part.node())?)?, state));
        let mut parts: Vec<Allocation> = own.iter().filter_map(here).collect();
        parts.sort_by_key(Allocation::node);
        parts.dedup_by_key(|part| part.node());
        let demand = state.demand_of(job);
        if parts.is_empty() {
            let fitting = (0..state.nodes().len()).filter(|&node| state.nodes()[node].fits(demand));
            let nodes: Vec<NodeIx> = fitting.take(demand.nodes).collect();
            parts = grant(state.shape_of(job), &nodes, state);
        }
        parts
    }

    fn seat_those_due(&mut self, state: &mut State) {
        while let Some(&(_, job)) = self.due.first().filter(|first| first.0 <= state.now()) {
            self.due.pop_first();
            let parts = self.place(job, &self.resumed.seats[&state.described(job).row].1, state);
            match parts.is_empty() {
                true => self.waiting.push(job),
                false => self.seated.push(state.start(job, &parts, Via::Recorded)),
            }
        }
    }
}

impl Policy for Resume {
    fn begins_at(&self) -> Option<Time> {
        Some(self.resumed.now)
    }

    fn arrived(&mut self, job: JobId, state: &State) {
        match self.resumed.seats.get(&state.described(job).row) {
            _ if self.has_begun => self.inner.arrived(job, state),
            Some(&(start, _)) if !self.evicted.contains(&job) => _ = self.due.insert((start, job)),
            _ => self.waiting.push(job),
        }
    }

    fn released(&mut self, attempt: usize, state: &State) {
        if self.has_begun {
            self.inner.released(attempt, state);
        } else if state.outcome(attempt) == Outcome::Evicted {
            self.evicted.push(state.started(attempt).0);
        }
    }

    fn capacity_changed(&mut self, state: &State) {
        self.inner.capacity_changed(state);
    }

    fn why_waiting(&self, job: JobId, state: &State) -> Cause {
        if self.has_begun { self.inner.why_waiting(job, state) } else { Cause::NextPass }
    }

    fn standing(&self, job: JobId, state: &State) -> Standing {
        if self.has_begun { self.inner.standing(job, state) } else { Standing::default() }
    }

    fn sees_impossible_jobs(&self) -> bool {
        true
    }

    fn schedule(&mut self, trigger: Trigger, state: &mut State) -> Pass {
        if !self.has_begun {
            self.seat_those_due(state);
            if state.now() < self.resumed.now {
                if let Some(&(start, _)) = self.due.first() {
                    state.wake_at(start);
                }
                return Pass::Done;
            }
            self.has_begun = true;
            for attempt in std::mem::take(&mut self.seated) {
                if state.outcome(attempt) == Outcome::Open {
                    self.inner.adopted(attempt, state);
                }
            }
            self.waiting.sort_unstable();
            for job in std::mem::take(&mut self.waiting) {
                self.inner.arrived(job, state);
            }
        }
        self.inner.schedule(trigger, state)
    }
}
