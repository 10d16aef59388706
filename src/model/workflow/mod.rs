//! Workflows: a graph of tasks, the virtual machines that run it, and what a plan for it costs.
//!
//! All tasks are submitted at time zero, so a task's position here is its `JobId`. Planning counts
//! in floating-point seconds, as the published algorithms do; the kernel rounds to microseconds.

mod bounds;
mod dag;
mod timing;
mod vm;

pub use bounds::Objective;
pub use dag::{Dag, DagBuilder, File, Task};
pub use timing::Timing;
pub use vm::{MAX_VMS, Vm};

use super::{NodeIx, Rng};
use std::sync::Arc;

pub type TaskIx = usize;

#[derive(Clone, Debug, Default)]
pub struct Workflow {
    pub dag: Arc<Dag>,
    /// The Wf-GPU model: a VM stays busy while it reads and writes, and times are whole slots.
    /// Otherwise the classic one, in which transfers overlap with everything.
    pub blocking: bool,
    /// Multiplies every file's size.
    pub size_scale: f64,
    pub deadline: Option<f64>,
    pub budget: Option<f64>,
    pub time_weight: f64,
    /// The standard deviation of the logarithm of a task's luck.
    pub noise: f64,
    pub seed: u64,
}

impl Workflow {
    /// By task: how many times its expected time it computes. The run itself is draw 0.
    pub fn luck(&self, draw: usize) -> Vec<f64> {
        let mut rng = Rng::new(self.seed, &format!("noise {draw}"));
        let median = libm::exp(-self.noise * self.noise / 2.0);
        let luck = |_| if self.noise > 0.0 { rng.lognormal(median, self.noise) } else { 1.0 };
        self.dag.tasks.iter().map(luck).collect()
    }
}

/// Each VM runs its tasks in `order`, each as early as it can.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// Parents come before their children.
    pub order: Vec<TaskIx>,
    /// By task: where it runs, and where its outputs go.
    pub vm: Vec<NodeIx>,
    pub store: Vec<NodeIx>,
    pub makespan: f64,
    pub cost: f64,
}

impl Plan {
    /// With no task placed yet.
    pub fn empty(tasks: usize) -> Plan {
        Plan { vm: vec![0; tasks], store: vec![0; tasks], ..Plan::default() }
    }
}

/// A schedule as its text states it, before it meets its instance.
#[derive(Clone, Debug, Default)]
pub struct Locations {
    /// By node of the schedule: the VM's number in the instance.
    pub vm_numbers: Vec<usize>,
    /// A file's position, and the number of the VM that holds it.
    pub files: Vec<(usize, usize)>,
}

/// A task's name as a schedule's text can hold it.
pub fn name_in_schedule(name: &str) -> String {
    name.replace(|c: char| c.is_whitespace() || c.is_control() || "():,".contains(c), "_")
}

/// What a workflow's run holds besides its attempts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlannedRun {
    /// By task: the VM that keeps its outputs.
    pub stores: Vec<NodeIx>,
    pub stores_are_guessed: bool,
    pub plans: Arc<[Plan]>,
}
