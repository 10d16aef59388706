//! A plan under construction: when each VM is free.

use crate::model::NodeIx;
use crate::model::workflow::{Plan, TaskIx, Timing};
use std::collections::BTreeSet;

#[derive(Clone)]
struct Machine {
    /// Idle stretches in order; the last has no end.
    gaps: Vec<(f64, f64)>,
    /// The ends of its tasks, where one of no length fits too. Times are not negative, so their
    /// bits sort as they do.
    joints: BTreeSet<u64>,
}

/// A place for a task.
#[derive(Clone, Copy)]
pub struct Slot {
    pub vm: NodeIx,
    pub start: f64,
    pub end: f64,
}

#[derive(Clone)]
pub struct Draft {
    plan: Plan,
    /// By task.
    starts: Vec<f64>,
    ends: Vec<f64>,
    missing_parents: Vec<usize>,
    machines: Vec<Machine>,
}

impl Draft {
    pub fn new(timing: &Timing) -> Draft {
        let machine = Machine { gaps: vec![(0.0, f64::INFINITY)], joints: BTreeSet::new() };
        Draft {
            plan: Plan::empty(timing.tasks()),
            starts: vec![0.0; timing.tasks()],
            ends: vec![0.0; timing.tasks()],
            missing_parents: timing.dag.parents.iter().map(Vec::len).collect(),
            machines: vec![machine; timing.vms.len()],
        }
    }

    pub fn entry_tasks(timing: &Timing) -> impl Iterator<Item = TaskIx> {
        (0..timing.tasks()).filter(|&task| timing.dag.parents[task].is_empty())
    }

    /// From 0 to 1.
    pub fn done(&self) -> f64 {
        self.plan.order.len() as f64 / self.ends.len() as f64
    }

    /// When a ready task's data reaches a VM, and how long it takes there.
    pub fn needs(&self, task: TaskIx, vm: NodeIx, timing: &Timing) -> (f64, f64) {
        (
            timing.ready(task, vm, &self.plan.vm, &self.ends),
            timing.local_duration(task, vm, &self.plan.store),
        )
    }

    /// When the last task that a VM has so far ends.
    pub fn free_from(&self, vm: NodeIx) -> f64 {
        self.machines[vm].gaps.last().map_or(0.0, |gap| gap.0)
    }

    /// After everything that the VM has so far.
    pub fn appended(&self, vm: NodeIx, (ready, duration): (f64, f64)) -> Slot {
        let start = ready.max(self.free_from(vm));
        Slot { vm, start, end: start + duration }
    }

    /// In the first gap that fits.
    pub fn inserted(&self, vm: NodeIx, (ready, duration): (f64, f64), work: &mut usize) -> Slot {
        let Machine { gaps, joints } = &self.machines[vm];
        let later = &gaps[gaps.partition_point(|gap| gap.1 < ready)..];
        let fitting =
            later.iter().position(|gap| gap.0.max(ready) + duration <= gap.1).unwrap_or(0);
        *work += 20 + fitting;
        let mut start = later[fitting].0.max(ready);
        if duration == 0.0 {
            start = joints
                .range(ready.to_bits()..)
                .next()
                .map_or(start, |&joint| start.min(f64::from_bits(joint)));
        }
        Slot { vm, start, end: start + duration }
    }

    /// Places a task, with its outputs on its own VM, and reports the children that become ready.
    pub fn commit(
        &mut self,
        task: TaskIx,
        slot: Slot,
        timing: &Timing,
        mut ready: impl FnMut(TaskIx),
    ) {
        let Machine { gaps, joints } = &mut self.machines[slot.vm];
        let position = gaps.partition_point(|gap| gap.1 < slot.end);
        let (from, to) = gaps[position];
        if from <= slot.start {
            let rest = [(from, slot.start), (slot.end, to)];
            gaps.splice(position..=position, rest.into_iter().filter(|gap| gap.0 < gap.1));
        }
        joints.extend([slot.start.to_bits(), slot.end.to_bits()]);
        (self.starts[task], self.ends[task]) = (slot.start, slot.end);
        (self.plan.vm[task], self.plan.store[task]) = (slot.vm, slot.vm);
        self.plan.order.push(task);
        for &(child, _) in &timing.dag.children[task] {
            self.missing_parents[child] -= 1;
            if self.missing_parents[child] == 0 {
                ready(child);
            }
        }
    }

    /// The sort is stable, so tasks of no length stay after their parents.
    pub fn to_plan(&self, timing: &Timing) -> Plan {
        let mut plan = self.plan.clone();
        plan.order.sort_by_key(|&task| (self.starts[task].to_bits(), self.ends[task].to_bits()));
        timing.rated(plan, |_| 1.0)
    }
}

/// The first of those that end earliest.
pub fn earliest(slots: impl Iterator<Item = Slot>) -> Option<Slot> {
    slots.reduce(|best, slot| if slot.end < best.end { slot } else { best })
}
