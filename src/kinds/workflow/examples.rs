//! Workflows of three usual shapes, on a mix of cheap, fast and GPU virtual machines.

use crate::generate::{self, Example, Recipe};
use crate::model::workflow::{DagBuilder, File, MAX_VMS, Task, TaskIx, Vm};
use crate::model::{Clock, Cluster, Param, ParamKind, Rng, Trace};

pub const EXAMPLES: &[Example] = &[
    Example {
        name: "pipelines",
        question: "Faster or cheaper?",
        about: "Twelve samples go through one pipeline on CPU and GPU VMs. Pick a plan from the front.",
        policy: "grasp",
        baseline: Some("heft"),
        settings: &[("jobs", "49"), ("size", "6")],
        generate: pipelines,
    },
    Example {
        name: "fork-join",
        question: "What holds a workflow back?",
        about: "Every round waits for its slowest task. Follow the critical path, then add noise.",
        policy: "heft",
        baseline: Some("min-min"),
        settings: &[("jobs", "64"), ("size", "6")],
        generate: fork_join,
    },
    Example {
        name: "layered",
        question: "How close to the bound is a big plan?",
        about: "5,000 tasks in layers on eight VMs, with the graph grouped by task type.",
        policy: "heft",
        baseline: Some("cpop"),
        settings: &[("jobs", "5000"), ("size", "8")],
        generate: layered,
    },
];

/// A type of task: its name, its median seconds on a CPU, how many times faster it is on a GPU
/// (0 if it cannot use one), and the median size of its output in MB.
type Kind = (&'static str, f64, f64, f64);

const MOST_TASKS: i64 = 1_000_000;
pub const PARAMS: &[Param] = &[
    Param { kind: ParamKind::Integer { min: 1, max: MOST_TASKS }, ..generate::JOBS },
    Param { kind: ParamKind::Integer { min: 4, max: MAX_VMS as i64 }, ..generate::SIZE },
    generate::WORKLOAD_SEED,
];

struct Maker {
    builder: DagBuilder,
    rng: Rng,
}

impl Maker {
    fn new(rng: Rng) -> Maker {
        let mut builder = DagBuilder::default();
        builder.dag.in_bytes = true;
        // The one input, on the first VM.
        builder.dag.files.push(File { size: 2e8, writer: None, holders: vec![0] });
        Maker { builder, rng }
    }

    fn count(&self) -> usize {
        self.builder.dag.tasks.len()
    }

    fn add(&mut self, (kind, seconds, speedup, megabytes): Kind, parents: &[TaskIx]) -> TaskIx {
        let (cpu_time, task) = (self.rng.lognormal(seconds, 0.4).round(), self.count());
        let gpu_time =
            if speedup > 0.0 { (cpu_time / self.rng.lognormal(speedup, 0.2)).ceil() } else { 0.0 };
        // Task n writes file n + 1.
        let inputs = if parents.is_empty() {
            vec![0]
        } else {
            parents.iter().map(|parent| parent + 1).collect()
        };
        // The name is new, so this cannot fail.
        _ = self.builder.add_task(
            &format!("{kind}-{}", task + 1),
            kind,
            Task { cpu_time, gpu_time, inputs, ..Task::default() },
        );
        self.builder.add_output(task, (1e6 * self.rng.lognormal(megabytes, 0.5)).round());
        self.builder.edges.extend(parents.iter().map(|&parent| (parent, task)));
        task
    }

    fn finish(self, vms: usize, blocking: bool) -> (Trace, Cluster) {
        // CPU speed, GPU speed and price.
        let kinds = [(1.0, 0.0, 1.0), (2.0, 0.0, 3.0), (1.0, 1.0, 5.0), (1.5, 2.5, 14.0)];
        let vm = |(speed, gpu_speed, price): (f64, f64, f64)| Vm {
            gpu_slowdown: if gpu_speed > 0.0 { 1.0 / gpu_speed } else { 0.0 },
            price,
            ..Vm::of_speed(speed, 25.0)
        };
        let cluster = Vm::cluster(kinds.into_iter().cycle().take(vms).map(vm));
        // Edges only lead to later tasks, so there is no cycle.
        (self.builder.finish(Clock::Elapsed, blocking).unwrap_or_default(), cluster)
    }
}

/// Rounds of a split, many workers and a merge.
fn fork_join(Recipe { jobs, size, rng, .. }: Recipe) -> (Trace, Cluster) {
    let (mut maker, jobs) = (Maker::new(rng), jobs);
    let mut fork = maker.add(("split", 60.0, 0.0, 150.0), &[]);
    while maker.count() < jobs {
        let width = (jobs / 3).max(2).min(jobs - maker.count() - 1);
        let kinds = [("train", 600.0, 8.0, 100.0), ("score", 200.0, 0.0, 40.0)];
        let workers: Vec<TaskIx> =
            (0..width).map(|number| maker.add(kinds[number % 2], &[fork])).collect();
        fork = maker.add(
            ("merge", 90.0, 0.0, 200.0),
            if workers.is_empty() { std::slice::from_ref(&fork) } else { &workers },
        );
    }
    maker.finish(size, false)
}

/// Each task reads up to three tasks of the layer before.
fn layered(Recipe { jobs, size, rng, .. }: Recipe) -> (Trace, Cluster) {
    const KINDS: [Kind; 6] = [
        ("project", 120.0, 0.0, 200.0),
        ("difference", 60.0, 4.0, 80.0),
        ("fit", 400.0, 10.0, 20.0),
        ("correct", 90.0, 0.0, 200.0),
        ("stack", 240.0, 5.0, 300.0),
        ("render", 150.0, 6.0, 30.0),
    ];
    let (mut maker, jobs) = (Maker::new(rng), jobs);
    let width = (2 * jobs.isqrt()).min(jobs.div_ceil(KINDS.len()));
    for task in 0..jobs {
        let layer = task / width;
        let count = if layer == 0 { 0 } else { 1 + maker.rng.below(3) };
        let near = |_| (layer - 1) * width + (task % width + maker.rng.below(5)) % width;
        let mut parents: Vec<TaskIx> = (0..count).map(near).collect();
        parents.sort_unstable();
        parents.dedup();
        maker.add(KINDS[layer * KINDS.len() / jobs.div_ceil(width)], &parents);
    }
    maker.finish(size, false)
}

/// The same steps for each sample, and one report on all of them.
fn pipelines(Recipe { jobs, size, rng, .. }: Recipe) -> (Trace, Cluster) {
    const STEPS: [Kind; 4] = [
        ("trim", 120.0, 0.0, 500.0),
        ("align", 900.0, 7.0, 700.0),
        ("sort", 150.0, 0.0, 400.0),
        ("call", 500.0, 4.0, 20.0),
    ];
    let (mut maker, mut ends) = (Maker::new(rng), Vec::new());
    for number in 0..jobs - 1 {
        let before = ends.pop_if(|_| number % STEPS.len() != 0);
        ends.push(maker.add(STEPS[number % STEPS.len()], before.as_slice()));
    }
    maker.add(("report", 100.0, 0.0, 5.0), &ends);
    maker.finish(size, true)
}
