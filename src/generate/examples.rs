//! The cards on the first screen.

use super::pods::{self, Kind, kind};
use super::presets::server;
use super::{Example, Recipe, batch};
use crate::model::{Cluster, Trace};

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
        name: "gpus",
        question: "Where did my GPUs go?",
        about: "Notebooks, inference and training share eight GPU nodes. Spreading them strands GPUs.",
        policy: "best-fit",
        baseline: Some("lrr"),
        settings: &[("jobs", "900"), ("size", "8"), ("offered_load", "0.8")],
        generate: shared_gpus,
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
