//! Made-up GPU clusters.

mod edge;
mod mix;

use crate::generate::presets::server;
use crate::generate::{Example, Recipe};
use crate::model::mig::MigRequest;
use crate::model::{Cluster, NodeGroup, Trace};
use mix::{Pod, pod};

pub const EXAMPLES: &[Example] = &[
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
];

fn only_on((weight, mut kind): (f64, Pod), model: &str) -> (f64, Pod) {
    kind.shape.models = vec![model.to_owned()];
    (weight, kind)
}

fn shared_gpus(recipe: Recipe) -> (Trace, Cluster) {
    let small = recipe.size / 4;
    let cluster =
        Cluster::of_groups([(recipe.size - small, server("8xv100")), (small, server("4xt4"))]);
    let mix = [
        pod(18.0, "notebook", 2, 16, 0.25, 150.0),
        pod(14.0, "inference", 4, 16, 0.45, 120.0),
        pod(10.0, "inference", 6, 24, 0.7, 120.0),
        pod(25.0, "tune", 8, 48, 1.0, 120.0),
        pod(9.0, "train", 16, 96, 2.0, 150.0),
        only_on(pod(6.0, "train", 32, 192, 4.0, 150.0), "V100"),
        only_on(pod(3.0, "pretrain", 64, 384, 8.0, 120.0), "V100"),
        pod(10.0, "etl", 16, 64, 0.0, 60.0),
    ];
    mix::generate(recipe, &mix, cluster)
}

fn packing(recipe: Recipe) -> (Trace, Cluster) {
    let quarter = recipe.size / 4;
    let cluster = Cluster::of_groups([
        (recipe.size - 2 * quarter, server("8xv100")),
        (quarter, server("4xt4")),
        (quarter, server("4xa100")),
    ]);
    let mix = [
        pod(4.0, "notebook", 1, 4, 0.15, 60.0),
        pod(6.0, "notebook", 2, 8, 0.3, 60.0),
        pod(14.0, "inference", 4, 16, 0.45, 60.0),
        pod(5.0, "inference", 6, 24, 0.65, 60.0),
        pod(14.0, "inference", 4, 16, 0.8, 60.0),
        pod(30.0, "tune", 8, 32, 1.0, 60.0),
        pod(12.0, "tune", 16, 64, 1.0, 60.0),
        pod(2.0, "train", 16, 96, 2.0, 60.0),
        pod(1.0, "train", 48, 256, 8.0, 60.0),
        pod(8.0, "etl", 12, 48, 0.0, 60.0),
    ];
    mix::generate(recipe, &mix, cluster)
}

fn mig_instances(recipe: Recipe) -> (Trace, Cluster) {
    let cluster =
        Cluster::of_groups([(recipe.size, NodeGroup { mig_gb: Some(80), ..server("4xa100") })]);
    let instance = |weight, name, compute: u8, gb| {
        let (weight, pod) = pod(weight, name, compute.into(), i64::from(gb) / 2, 0.0, 90.0);
        (
            weight,
            Pod { shape: pod.shape.with_mig(1, MigRequest { compute, gb, media: false }), ..pod },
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
    mix::generate(recipe, &mix, cluster)
}

fn gangs(recipe: Recipe) -> (Trace, Cluster) {
    let cluster = Cluster::of_groups([(recipe.size, server("8xh100"))]);
    let gang = |weight, nodes| {
        let (weight, mut pod) = pod(weight, "gang", 192, 1536, 8.0, 120.0);
        pod.shape.nodes = nodes;
        (weight, pod)
    };
    let mix = [
        pod(60.0, "tune", 16, 128, 1.0, 120.0),
        pod(25.0, "train", 48, 384, 2.0, 120.0),
        gang(4.0, 2),
        gang(2.0, 4),
    ];
    mix::generate(recipe, &mix, cluster)
}
