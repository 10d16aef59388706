//! Checks a schedule against its instance, whether it was imported or simulated.

use crate::model::workflow::Timing;
use crate::model::{Attempt, JobId, NodeIx, RunData, Time};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    NotOnce,
    Overlap,
    Precedence,
    Device,
    Duration,
    /// It lasts longer than it must, and where its files were is not known.
    Unconfirmed,
}

impl Fault {
    /// Said of one task.
    pub fn describe(self) -> &'static str {
        match self {
            Fault::NotOnce => "is missing, or listed twice",
            Fault::Overlap => "starts while its VM is busy",
            Fault::Precedence => "starts before a parent's data is there",
            Fault::Device => "is on the GPU where the instance puts it on the CPU, or the reverse",
            Fault::Duration => "does not last as long as the instance says",
            Fault::Unconfirmed => {
                "lasts a time that cannot be confirmed without the files' locations"
            }
        }
    }
}

/// A run's attempts by task.
pub struct Schedule<'a> {
    pub replay: &'a RunData,
    pub timing: Timing,
    attempts: Vec<Option<usize>>,
}

impl<'a> Schedule<'a> {
    /// `None` unless it is a run of a workflow.
    pub fn of(replay: &'a RunData) -> Option<Schedule<'a>> {
        if replay.run.attempts.is_empty() {
            return None;
        }
        let workflow = replay.workload.workflow()?;
        let mut attempts = vec![None; replay.workload.jobs.len()];
        replay
            .run
            .attempts
            .iter()
            .enumerate()
            .for_each(|(index, a)| attempts[a.job.index()] = Some(index));
        Some(Schedule { replay, timing: Timing::new(workflow, &replay.cluster), attempts })
    }

    pub fn at(&self, index: usize) -> (&'a Attempt, NodeIx) {
        (&self.replay.run.attempts[index], self.replay.run.allocations_of(index)[0].node())
    }

    /// The attempts of a task's parents, each with when its data reaches the task's VM.
    pub fn arrivals(&self, index: usize) -> impl Iterator<Item = (usize, Time)> {
        let (attempt, vm) = self.at(index);
        self.timing.dag.parents[attempt.job.index()].iter().filter_map(move |&(parent, size)| {
            let (before, from) = self.at(self.attempts[parent]?);
            Some((
                self.attempts[parent]?,
                before.end + Time::from_seconds(self.timing.delay(size, from, vm)),
            ))
        })
    }

    /// By attempt: the one before it on its VM.
    pub fn predecessors(&self) -> Vec<Option<usize>> {
        let mut before = vec![None; self.replay.run.attempts.len()];
        let mut last: Vec<Option<usize>> = vec![None; self.timing.vms.len()];
        for index in self.in_order() {
            let (attempt, vm) = self.at(index);
            before[index] = last[vm];
            last[vm] = last[vm].filter(|&other| self.at(other).0.end > attempt.end).or(Some(index));
        }
        before
    }

    /// The attempts as they start.
    pub fn in_order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.replay.run.attempts.len()).collect();
        order.sort_by_key(|&index| (self.at(index).0.start, self.at(index).0.end));
        order
    }

    /// A schedule's text holds whole slots, so an imported one may be a slot off in the classic model.
    pub fn faults(&self, simulated: bool) -> Vec<(Fault, JobId, Time)> {
        let RunData { workload, run, .. } = self.replay;
        let slack = if simulated || self.timing.blocking { Time::ZERO } else { Time::SECOND };
        let luck = workload.workflow().map(|workflow| workflow.luck(0)).unwrap_or_default();
        let missing = workload.ids().filter(|job| self.attempts[job.index()].is_none());
        let mut faults: Vec<_> = missing.map(|job| (Fault::NotOnce, job, Time::ZERO)).collect();
        for (index, before) in self.predecessors().into_iter().enumerate() {
            let ((attempt, vm), stores) = (self.at(index), &run.annex.workflow().stores);
            let (task, length) = (attempt.job.index(), attempt.span().length());
            let phases = self.timing.phases(task, vm, stores[task], stores, luck[task]);
            let expected: i64 = phases.map(|phase| Time::from_seconds(phase).0).iter().sum();
            let is_off = expected.abs_diff(length.0) > slack.0 as u64;
            let is_possible = run.annex.workflow().stores_are_guessed
                && length.as_seconds() >= self.timing.least_duration(task, vm);
            let found = [
                (Fault::NotOnce, self.attempts[task] != Some(index)),
                (Fault::Overlap, before.is_some_and(|other| self.at(other).0.end > attempt.start)),
                (
                    Fault::Precedence,
                    self.arrivals(index).any(|(_, time)| time > attempt.start + slack),
                ),
                (Fault::Device, self.timing.uses_gpu(task, vm) != (run.amounts_of(index)[2] > 0)),
                (if is_possible { Fault::Unconfirmed } else { Fault::Duration }, is_off),
            ];
            faults.extend(
                found
                    .into_iter()
                    .filter(|found| found.1)
                    .map(|found| (found.0, attempt.job, attempt.start)),
            );
        }
        faults
    }

    /// The chain of attempts that sets the makespan, in order: each waited for the one before,
    /// for its data or for its VM.
    pub fn critical_path(&self) -> Vec<usize> {
        let (before, mut seen) = (self.predecessors(), vec![false; self.replay.run.attempts.len()]);
        let last = (0..before.len()).max_by_key(|&index| self.at(index).0.end);
        let cause = |&index: &usize| {
            seen[index] = true;
            let on_vm = before[index].map(|other| (other, self.at(other).0.end));
            let causes = on_vm.into_iter().chain(self.arrivals(index));
            causes.filter(|cause| !seen[cause.0]).max_by_key(|cause| cause.1).map(|cause| cause.0)
        };
        let mut path: Vec<usize> = std::iter::successors(last, cause).collect();
        path.reverse();
        path
    }
}
