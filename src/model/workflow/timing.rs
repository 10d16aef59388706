//! How long things take under either model. The Wf-GPU one is that of Stockinger et al., Journal of
//! Grid Computing 20(4), 2022; the classic one that of Topcuoglu, Hariri and Wu, 2002.

use super::{Dag, File, Plan, TaskIx, Vm, Workflow};
use crate::model::{Cluster, NodeIx};
use std::sync::Arc;

#[derive(Clone)]
pub struct Timing {
    pub dag: Arc<Dag>,
    pub blocking: bool,
    /// By node.
    pub vms: Vec<Vm>,
    groups: Vec<usize>,
    /// By sending group and receiving node: size for each second.
    links: Vec<Vec<f64>>,
    /// Each bandwidth between two different nodes, with the number of ordered pairs that have it.
    link_counts: Vec<(f64, f64)>,
}

impl Timing {
    pub fn new(workflow: &Workflow, cluster: &Cluster) -> Timing {
        let kinds: Vec<Vm> =
            cluster.groups.iter().map(|group| group.vm().cloned().unwrap_or_default()).collect();
        let groups: Vec<usize> = cluster.nodes.iter().map(|node| node.group).collect();
        let unit = if workflow.dag.in_bytes { 1e6 } else { 1.0 } / workflow.size_scale;
        let row = |from: &Vm| -> Vec<f64> {
            groups.iter().map(|&to| unit * from.bandwidth_to(&kinds[to], to)).collect()
        };
        let links: Vec<Vec<f64>> = kinds.iter().map(row).collect();
        let mut between: Vec<f64> = Vec::new();
        for (from, &group) in groups.iter().enumerate() {
            between.extend((0..groups.len()).filter(|&to| to != from).map(|to| links[group][to]));
        }
        between.sort_by(f64::total_cmp);
        Timing {
            dag: workflow.dag.clone(),
            blocking: workflow.blocking,
            vms: groups.iter().map(|&group| kinds[group].clone()).collect(),
            link_counts: between.chunk_by(f64::eq).map(|l| (l[0], l.len() as f64)).collect(),
            groups,
            links,
        }
    }

    pub fn tasks(&self) -> usize {
        self.dag.tasks.len()
    }

    pub fn machines(&self) -> std::ops::Range<NodeIx> {
        0..self.vms.len()
    }

    /// The GPU is used whenever it can be.
    pub fn uses_gpu(&self, task: TaskIx, vm: NodeIx) -> bool {
        self.dag.tasks[task].gpu_time > 0.0 && self.vms[vm].gpu_slowdown > 0.0
    }

    pub fn compute(&self, task: TaskIx, vm: NodeIx) -> f64 {
        self.compute_with(task, vm, 1.0)
    }

    fn compute_with(&self, task: TaskIx, vm: NodeIx, luck: f64) -> f64 {
        let (times, machine) = (&self.dag.tasks[task], &self.vms[vm]);
        let tabled = machine.column.and_then(|column| times.times.get(column));
        let time = match self.uses_gpu(task, vm) {
            true => times.gpu_time * machine.gpu_slowdown,
            false => tabled.unwrap_or(&times.cpu_time) * machine.cpu_slowdown,
        };
        if self.blocking { (time * luck).ceil() } else { time * luck }
    }

    pub fn mean_compute(&self, task: TaskIx) -> f64 {
        self.machines().map(|vm| self.compute(task, vm)).sum::<f64>() / self.vms.len() as f64
    }

    /// Even a local file takes a slot.
    fn slots(&self, file: &File, from: NodeIx, to: NodeIx) -> f64 {
        if from == to { 1.0 } else { (file.size / self.links[self.groups[from]][to]).ceil() }
    }

    /// From the quickest holder of a file that is there from the start.
    fn static_slots(&self, file: &File, vm: NodeIx) -> f64 {
        let from = |&group: &usize| match group == self.groups[vm] {
            true => 1.0,
            false => (file.size / self.links[group][vm]).ceil(),
        };
        file.holders.iter().map(from).reduce(f64::min).unwrap_or(1.0)
    }

    /// Those that take a VM's time: none in the classic model.
    pub fn files<'a>(&'a self, positions: &'a [usize]) -> impl Iterator<Item = &'a File> {
        let moved = if self.blocking { positions } else { &[] };
        moved.iter().map(|&file| &self.dag.files[file])
    }

    /// Reading, computing and writing. `store` says where each parent's outputs are.
    pub fn phases(
        &self,
        task: TaskIx,
        vm: NodeIx,
        to: NodeIx,
        store: &[NodeIx],
        luck: f64,
    ) -> [f64; 3] {
        let read = |file: &File| match file.writer {
            Some(writer) => self.slots(file, store[writer], vm),
            None => self.static_slots(file, vm),
        };
        let files = &self.dag.tasks[task];
        [
            self.files(&files.inputs).map(read).sum(),
            self.compute_with(task, vm, luck),
            self.files(&files.outputs).map(|file| self.slots(file, vm, to)).sum(),
        ]
    }

    /// With its outputs kept on the same VM.
    pub fn local_duration(&self, task: TaskIx, vm: NodeIx, store: &[NodeIx]) -> f64 {
        self.phases(task, vm, vm, store, 1.0).iter().sum()
    }

    pub fn planned_phases(&self, task: TaskIx, plan: &Plan, luck: f64) -> [f64; 3] {
        self.phases(task, plan.vm[task], plan.store[task], &plan.store, luck)
    }

    /// The least that the task could take on this VM, wherever the files are.
    pub fn least_duration(&self, task: TaskIx, vm: NodeIx) -> f64 {
        let least = |file: &File| f64::from(u8::from(file.size > 0.0 || self.vms.len() == 1));
        let read =
            |file: &File| file.writer.map_or_else(|| self.static_slots(file, vm), |_| least(file));
        let files = &self.dag.tasks[task];
        self.files(&files.inputs).map(read).sum::<f64>()
            + self.compute(task, vm)
            + self.files(&files.outputs).map(least).sum::<f64>()
    }

    /// How long after its parent's end an edge's data arrives, in the classic model.
    pub fn delay(&self, size: f64, from: NodeIx, to: NodeIx) -> f64 {
        if self.blocking || from == to { 0.0 } else { size / self.links[self.groups[from]][to] }
    }

    /// What an edge costs before anything is placed: the mean over pairs of VMs. The Wf-GPU model
    /// counts a VM with itself as a pair, and the classic one does not.
    pub fn mean_transfer(&self, size: f64) -> f64 {
        let count = self.vms.len() as f64;
        let links = self.link_counts.iter();
        match self.blocking {
            true => {
                let remote: f64 = links.map(|(link, pairs)| (size / link).ceil() * pairs).sum();
                (remote + count) / (count * count)
            }
            false => {
                links.map(|(link, pairs)| size / link * (pairs / (count * (count - 1.0)))).sum()
            }
        }
    }

    /// When all of a task's data has reached a VM. `vm_of` and `ends` are by task.
    pub fn ready(&self, task: TaskIx, vm: NodeIx, vm_of: &[NodeIx], ends: &[f64]) -> f64 {
        let arrival =
            |&(parent, size): &(TaskIx, f64)| ends[parent] + self.delay(size, vm_of[parent], vm);
        self.dag.parents[task].iter().map(arrival).fold(0.0, |a, b| if b > a { b } else { a })
    }

    /// Sets a plan's makespan and cost. `ends`, by task, and `free`, by VM, are filled on the way.
    pub fn follow(&self, plan: &mut Plan, durations: &[f64], ends: &mut [f64], free: &mut [f64]) {
        free.fill(0.0);
        let mut cost = 0.0;
        for &task in &plan.order {
            let (vm, duration) = (plan.vm[task], durations[task]);
            let ready = self.ready(task, vm, &plan.vm, ends);
            ends[task] = if ready > free[vm] { ready } else { free[vm] } + duration;
            free[vm] = ends[task];
            cost += duration * self.vms[vm].price;
        }
        (plan.makespan, plan.cost) = (free.iter().copied().fold(0.0, f64::max), cost);
    }

    /// The plan with its makespan and cost, for these tasks' luck.
    pub fn rated(&self, mut plan: Plan, luck: impl Fn(TaskIx) -> f64) -> Plan {
        let duration = |task| self.planned_phases(task, &plan, luck(task)).iter().sum();
        let durations: Vec<f64> = (0..self.tasks()).map(duration).collect();
        let (mut ends, mut free) = (vec![0.0; self.tasks()], vec![0.0; self.vms.len()]);
        self.follow(&mut plan, &durations, &mut ends, &mut free);
        plan
    }
}
