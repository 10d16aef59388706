//! The beginning of a dump that cuts into a running cluster. Before its window opens the log lacks
//! most jobs, so nothing is scheduled: those known to have been running start as they really did,
//! and the rest wait.

use crate::kernel::{Pass, Policy, State, Trigger};
use crate::model::{Annex, Cause, JobId, NodeIx, Standing, Time, Via};
use crate::parts::Setup;
use crate::parts::nodes::grant;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

#[derive(Clone)]
struct WarmStart {
    inner: Box<dyn Policy>,
    /// `None` once the window is open.
    opens: Option<Time>,
    /// By row: the recorded start and nodes.
    incumbents: FxHashMap<usize, (Time, Vec<NodeIx>)>,
    /// Each job that has arrived, with when to look at it.
    waiting: BTreeSet<(Time, JobId)>,
}

/// The policy itself, if the workload has no such beginning.
pub fn around(inner: Box<dyn Policy>, setup: &Setup) -> Box<dyn Policy> {
    let Some(jobs) = setup.workload.slurm().filter(|_| setup.workload.opening.is_some()) else {
        return inner;
    };
    let nodes: FxHashMap<&str, NodeIx> =
        setup.cluster.nodes.iter().map(|node| node.name.as_str()).zip(0..).collect();
    let incumbents = jobs.incumbents.iter().map(|job| {
        (
            job.row as usize,
            (
                job.start,
                job.hosts.iter().filter_map(|host| nodes.get(host.as_str()).copied()).collect(),
            ),
        )
    });
    Box::new(WarmStart {
        inner,
        opens: setup.workload.opening,
        incumbents: incumbents.collect(),
        waiting: BTreeSet::new(),
    })
}

impl WarmStart {
    /// On its own nodes if they are known and have room, otherwise on the first that do.
    fn seat(&mut self, job: JobId, state: &mut State) -> bool {
        let (demand, own) = (
            state.demand_of(job),
            self.incumbents.remove(&state.identity(job).0).unwrap_or_default().1,
        );
        let others = (0..state.nodes().len()).filter(|node| !own.contains(node));
        let nodes: Vec<NodeIx> = own
            .iter()
            .copied()
            .chain(others)
            .filter(|&node| state.nodes()[node].fits(demand))
            .take(demand.nodes)
            .collect();
        let fits = nodes.len() == demand.nodes;
        if fits {
            let attempt =
                state.start(job, &grant(state.shape_of(job), &nodes, state), Via::Recorded);
            self.inner.adopted(attempt, state);
        }
        fits
    }
}

impl Policy for WarmStart {
    fn arrived(&mut self, job: JobId, state: &State) {
        match self.opens {
            None => self.inner.arrived(job, state),
            Some(opens) => {
                _ = self.waiting.insert((
                    self.incumbents.get(&state.identity(job).0).map_or(opens, |known| known.0),
                    job,
                ))
            }
        }
    }

    fn released(&mut self, attempt: usize, state: &State) {
        self.inner.released(attempt, state);
    }

    fn capacity_changed(&mut self, state: &State) {
        self.inner.capacity_changed(state);
    }

    fn why_waiting(&self, job: JobId, state: &State) -> Cause {
        if self.opens.is_some() { Cause::NextPass } else { self.inner.why_waiting(job, state) }
    }

    fn standing(&self, job: JobId, state: &State) -> Standing {
        if self.opens.is_some() { Standing::default() } else { self.inner.standing(job, state) }
    }

    fn sees_impossible_jobs(&self) -> bool {
        self.inner.sees_impossible_jobs()
    }

    fn conclude(&mut self, state: &State) -> Annex {
        self.inner.conclude(state)
    }

    fn schedule(&mut self, trigger: Trigger, state: &mut State) -> Pass {
        let Some(opens) = self.opens else { return self.inner.schedule(trigger, state) };
        if state.now() >= opens {
            self.opens = None;
            for (_, job) in std::mem::take(&mut self.waiting) {
                self.inner.arrived(job, state);
            }
            return self.inner.schedule(trigger, state);
        }
        while let Some((_, job)) =
            self.waiting.first().copied().filter(|first| first.0 <= state.now())
        {
            self.waiting.pop_first();
            if !self.seat(job, state) {
                self.waiting.insert((opens, job));
            }
        }
        if let Some(first) = self.waiting.first() {
            state.wake_at(first.0);
        }
        Pass::Done
    }
}
