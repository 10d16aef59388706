//! Three teams that share GPUs under Kueue, made as the objects that a cluster would list.

use super::assemble::build;
use super::formats::objects_of;
use crate::generate::{Example, Recipe, daily_arrivals};
use crate::model::units::date;
use crate::model::{Cluster, Time, Trace};
use serde_json::{Value, json};

pub const EXAMPLE: Example = Example {
    name: "kueue",
    question: "What do these quotas do to each team?",
    about: "Three teams share GPU nodes under Kueue. Each borrows what the others leave idle, and takes its own back.",
    policy: "kueue",
    baseline: None,
    settings: &[
        ("jobs", "420"),
        ("size", "8"),
        ("offered_load", "0.7"),
        ("strategy", "most-allocated"),
        ("gpu_weight", "5"),
    ],
    generate,
};

/// Monday 5 January 2026.
const BEGINNING: Time = Time::seconds(1_767_571_200);
const GPU: &str = "nvidia.com/gpu";

/// Its name, its eighths of the GPUs, and whether it takes back what it has lent.
const TEAMS: [(&str, usize, bool); 3] =
    [("research", 3, false), ("product", 3, true), ("vision", 2, true)];

/// The team, the job's name, its pods, their GPUs, and its median minutes.
type Sort = (usize, &'static str, i64, i64, f64);

/// By weight.
const JOBS: [(f64, Sort); 6] = [
    (5.0, (0, "pretrain", 2, 8, 110.0)),
    (25.0, (0, "ablate", 1, 2, 100.0)),
    (30.0, (1, "evaluate", 1, 1, 40.0)),
    (8.0, (1, "finetune", 1, 4, 80.0)),
    (24.0, (2, "label", 1, 1, 60.0)),
    (8.0, (2, "detect", 2, 2, 100.0)),
];

fn queue(&(name, eighths, reclaims): &(&str, usize, bool), nodes: usize) -> Value {
    let gpus = nodes * eighths;
    let resources = [
        ("cpu", json!(12 * gpus)),
        ("memory", json!(format!("{}Gi", 120 * gpus))),
        (GPU, json!(gpus)),
    ];
    let quotas = resources.map(|(name, quota)| json!({ "name": name, "nominalQuota": quota }));
    json!({
        "apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "ClusterQueue", "metadata": { "name": name },
        "spec": {
            "cohortName": "lab", "namespaceSelector": {},
            "preemption": { "reclaimWithinCohort": if reclaims { "Any" } else { "Never" } },
            "resourceGroups": [{
                "coveredResources": ["cpu", "memory", GPU],
                "flavors": [{ "name": "h100", "resources": quotas }],
            }],
        },
    })
}

fn generate(Recipe { jobs, size, offered_load, mut rng }: Recipe) -> (Trace, Cluster) {
    const SPREAD: f64 = 0.6;
    let model = json!({ "nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3" });
    let node = |number: usize| {
        json!({
            "kind": "Node", "metadata": { "name": format!("gpu{number:02}"), "labels": model },
            "spec": { "taints": [{ "key": GPU, "effect": "NoSchedule" }] },
            "status": { "allocatable": { "cpu": 96, "memory": "960Gi", "pods": 110, GPU: 8 } },
        })
    };
    let flavor = json!({
        "apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "ResourceFlavor", "metadata": { "name": "h100" },
        "spec": { "nodeLabels": model, "tolerations": [{ "key": GPU, "operator": "Exists" }] },
    });
    let work: f64 =
        JOBS.iter().map(|(weight, job)| weight * (job.2 * job.3) as f64 * job.4 * 60.0).sum();
    let mean_work =
        work / JOBS.iter().map(|job| job.0).sum::<f64>() * libm::exp(SPREAD * SPREAD / 2.0);
    let arrivals = daily_arrivals(rng.fork(), mean_work / (offered_load * 8.0 * size as f64));
    let job = |(number, arrival): (usize, Time)| {
        let &(team, name, pods, gpus, minutes) = rng.weighted(&JOBS);
        let requests = json!({ "cpu": 8 * gpus, "memory": format!("{}Gi", 96 * gpus), GPU: gpus });
        json!({
            "kind": "Job",
            "metadata": {
                "name": format!("{name}-{number}"), "namespace": TEAMS[team].0,
                "labels": { "kueue.x-k8s.io/queue-name": TEAMS[team].0 },
                "creationTimestamp": date(BEGINNING + arrival, "%FT%TZ"),
            },
            "spec": {
                "parallelism": pods, "activeDeadlineSeconds": rng.lognormal(60.0 * minutes, SPREAD).ceil(),
                "template": { "spec": { "containers": [{ "resources": { "requests": requests } }] } },
            },
        })
    };
    let fixed =
        (1..=size).map(node).chain([flavor]).chain(TEAMS.iter().map(|team| queue(team, size)));
    let objects = objects_of(fixed.chain((1..=jobs).zip(arrivals).map(job)));
    build(objects, None, &mut Vec::new()).map(|built| (built.0, built.1)).unwrap_or_default()
}
