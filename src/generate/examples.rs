//! The cards on the first screen.

use super::pods::{self, Kind, kind};
use super::presets::server;
use super::{Example, Recipe, batch, campus, edge, pools, workflows};
use crate::model::mig::MigRequest;
use crate::model::{Cluster, NodeGroup, Trace};

pub const EXAMPLES: &[Example] = &[
    Example {
        name: "backfill",
        question: "Does backfilling help?",
        about: "A week on 128 processors. Small jobs slip into the gaps that big ones leave.",
        policy: "easy",
        baseline: Some("fcfs"),
        settings: &[("jobs", "600"), ("size", "128"), ("offered_load", "0.9")],
        generate: |recipe| batch::generate(recipe, 0.5),
    },
    Example {
        name: "slurm",
        question: "Would another GPU node help?",
        about: "A campus Slurm cluster with fair share and backfill. Add a node, and watch the GPU queue.",
        policy: "slurm",
        baseline: None,
        settings: &[
            ("jobs", "1500"),
            ("size", "12"),
            ("offered_load", "0.8"),
            ("weight_fairshare", "10000"),
            ("weight_age", "5000"),
            ("weight_job_size", "1000"),
        ],
        generate: campus::generate,
    },
    Example {
        name: "gpus",
        question: "Where did my GPUs go?",
        about: "Notebooks, inference and training share eight GPU nodes. Spreading them strands GPUs.",
        policy: "best-fit",
        baseline: Some("lrr"),
        settings: &[("jobs", "900"), ("size", "8"), ("offered_load", "0.8")],
        generate: shared_gpus,
    },
    Example {
        name: "packing",
        question: "Which policy strands the fewest GPUs?",
        about: "The packing test: pods pile onto 160 GPU nodes until they ask for 130% of the GPUs.",
        policy: "foresight",
        baseline: Some("best-fit"),
        settings: &[("jobs", "1500"), ("size", "160"), ("offered_load", "1"), ("fill", "1.3")],
        generate: packing,
    },
    Example {
        name: "mig",
        question: "How do MIG slices fit together?",
        about: "Small jobs on A100s that are cut into instances, each of which has its allowed slots.",
        policy: "best-fit",
        baseline: Some("random"),
        settings: &[("jobs", "700"), ("size", "4"), ("offered_load", "0.8")],
        generate: mig_instances,
    },
    Example {
        name: "gangs",
        question: "Why do big training jobs starve?",
        about: "Gangs need several whole nodes at once, while single GPUs keep being handed out.",
        policy: "best-fit",
        baseline: Some("kube"),
        settings: &[("jobs", "700"), ("size", "12"), ("offered_load", "0.75")],
        generate: gangs,
    },
    Example {
        name: "edge",
        question: "Busy, but where did half the tasks go?",
        about: "An edge scheduler looks 90% used while it throws away whatever does not fit.",
        policy: "lrr",
        baseline: None,
        settings: &[
            ("jobs", "6000"),
            ("size", "16"),
            ("offered_load", "3"),
            ("unplaced", "drop"),
            ("tick_ms", "1"),
            ("slowdown", "3.6"),
        ],
        generate: edge::generate,
    },
    Example {
        name: "wide-jobs",
        question: "Who pays for a shorter queue?",
        about: "Some jobs need the whole machine. A booking for everyone, against shortest first.",
        policy: "conservative",
        baseline: Some("sjbf"),
        settings: &[("jobs", "500"), ("size", "64"), ("offered_load", "0.85")],
        generate: |recipe| batch::generate(recipe, 1.0),
    },
    Example {
        name: "year",
        question: "What does a whole year look like?",
        about: "200,000 jobs on 4,096 processors. Zoom from the year down to one job.",
        policy: "easy",
        baseline: None,
        settings: &[("jobs", "200000"), ("size", "4096"), ("offered_load", "0.93")],
        generate: |recipe| batch::generate(recipe, 0.125),
    },
    Example {
        name: "pipelines",
        question: "Faster or cheaper?",
        about: "Twelve samples go through one pipeline on CPU and GPU VMs. Pick a plan from the front.",
        policy: "grasp",
        baseline: Some("heft"),
        settings: &[("jobs", "49"), ("size", "6")],
        generate: workflows::pipelines,
    },
    Example {
        name: "fork-join",
        question: "What holds a workflow back?",
        about: "Every round waits for its slowest task. Follow the critical path, then add noise.",
        policy: "heft",
        baseline: Some("min-min"),
        settings: &[("jobs", "64"), ("size", "6")],
        generate: workflows::fork_join,
    },
    Example {
        name: "layered",
        question: "How close to the bound is a big plan?",
        about: "5,000 tasks in layers on eight VMs, with the graph grouped by task type.",
        policy: "heft",
        baseline: Some("cpop"),
        settings: &[("jobs", "5000"), ("size", "8")],
        generate: workflows::layered,
    },
    Example {
        name: "pool",
        question: "What do evictions cost my pool?",
        about: "Work Queue workers trickle in and are taken away, and their tasks start again from zero.",
        policy: "work-queue",
        baseline: Some("taskvine"),
        settings: &[("jobs", "900"), ("size", "12"), ("lifetime_s", "2400"), ("rejoin_s", "300")],
        generate: pools::opportunistic,
    },
    Example {
        name: "memory",
        question: "Can the manager size my tasks?",
        about: "Every task asks for 8 GB. After 25 of them, the manager knows that few need it.",
        policy: "taskvine",
        baseline: None,
        settings: &[("jobs", "700"), ("size", "6"), ("category_mode", "max-throughput")],
        generate: pools::cautious,
    },
    Example {
        name: "sites",
        question: "Where should I submit?",
        about: "A bag of 1,024 tasks and three busy machines. Pick one, or send a pilot to each.",
        policy: "late-binding",
        baseline: Some("random-site"),
        settings: &[],
        generate: pools::three_sites,
    },
];

fn only_on((weight, mut kind): (f64, Kind), model: &str) -> (f64, Kind) {
    kind.shape.models = vec![model.to_owned()];
    (weight, kind)
}

fn shared_gpus(recipe: Recipe) -> (Trace, Cluster) {
    let small = recipe.size / 4;
    let cluster =
        Cluster::of_groups([(recipe.size - small, server("8xv100")), (small, server("4xt4"))]);
    let mix = [
        kind(18.0, "notebook", 2, 16, 0.25, 150.0),
        kind(14.0, "inference", 4, 16, 0.45, 120.0),
        kind(10.0, "inference", 6, 24, 0.7, 120.0),
        kind(25.0, "tune", 8, 48, 1.0, 120.0),
        kind(9.0, "train", 16, 96, 2.0, 150.0),
        only_on(kind(6.0, "train", 32, 192, 4.0, 150.0), "V100"),
        only_on(kind(3.0, "pretrain", 64, 384, 8.0, 120.0), "V100"),
        kind(10.0, "etl", 16, 64, 0.0, 60.0),
    ];
    pods::generate(recipe, &mix, cluster)
}

fn packing(recipe: Recipe) -> (Trace, Cluster) {
    let quarter = recipe.size / 4;
    let cluster = Cluster::of_groups([
        (recipe.size - 2 * quarter, server("8xv100")),
        (quarter, server("4xt4")),
        (quarter, server("4xa100")),
    ]);
    let mix = [
        kind(4.0, "notebook", 1, 4, 0.15, 60.0),
        kind(6.0, "notebook", 2, 8, 0.3, 60.0),
        kind(14.0, "inference", 4, 16, 0.45, 60.0),
        kind(5.0, "inference", 6, 24, 0.65, 60.0),
        kind(14.0, "inference", 4, 16, 0.8, 60.0),
        kind(30.0, "tune", 8, 32, 1.0, 60.0),
        kind(12.0, "tune", 16, 64, 1.0, 60.0),
        kind(2.0, "train", 16, 96, 2.0, 60.0),
        kind(1.0, "train", 48, 256, 8.0, 60.0),
        kind(8.0, "etl", 12, 48, 0.0, 60.0),
    ];
    pods::generate(recipe, &mix, cluster)
}

fn mig_instances(recipe: Recipe) -> (Trace, Cluster) {
    let cluster =
        Cluster::of_groups([(recipe.size, NodeGroup { mig_gb: Some(80), ..server("4xa100") })]);
    let instance = |weight, name, compute: u8, gb| {
        let (weight, pod) = kind(weight, name, compute.into(), i64::from(gb) / 2, 0.0, 90.0);
        (
            weight,
            Kind { shape: pod.shape.with_mig(1, MigRequest { compute, gb, media: false }), ..pod },
        )
    };
    let mix = [
        instance(35.0, "1g", 1, 10),
        instance(10.0, "1g-wide", 1, 20),
        instance(25.0, "2g", 2, 20),
        instance(15.0, "3g", 3, 40),
        instance(9.0, "4g", 4, 40),
        instance(6.0, "7g", 7, 80),
    ];
    pods::generate(recipe, &mix, cluster)
}

fn gangs(recipe: Recipe) -> (Trace, Cluster) {
    let cluster = Cluster::of_groups([(recipe.size, server("8xh100"))]);
    let gang = |weight, nodes| {
        let (weight, mut pod) = kind(weight, "gang", 192, 1536, 8.0, 120.0);
        pod.shape.nodes = nodes;
        (weight, pod)
    };
    let mix = [
        kind(60.0, "tune", 16, 128, 1.0, 120.0),
        kind(25.0, "train", 48, 384, 2.0, 120.0),
        gang(4.0, 2),
        gang(2.0, 4),
    ];
    pods::generate(recipe, &mix, cluster)
}
