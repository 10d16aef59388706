//! Small Kubernetes clusters, read as a user's file is. One is random, with queues, priorities and rules between pods.

use crate::engine::{Session, read_file};
use crate::kinds::Dataset;
use crate::model::{Rng, Settings};
use serde_json::{Value, json};

const GPU: &str = "nvidia.com/gpu";

fn queue(name: &str, rng: &mut Rng) -> Value {
    let mut one_of = |words: &[&'static str]| words[rng.below(words.len())];
    let mut flavor = |name: &str| {
        let quota = |resource| json!({ "name": resource, "nominalQuota": 4, "borrowingLimit": 6 });
        let lent = json!({ "name": GPU, "nominalQuota": one_of(&["1", "3"]), "lendingLimit": 1 });
        json!({ "name": name, "resources": [quota("cpu"), lent] })
    };
    let spec = json!({
        "cohortName": "all", "resourceGroups": [{ "flavors": [flavor("x"), flavor("y")] }],
        "queueingStrategy": one_of(&["StrictFIFO", "BestEffortFIFO"]),
        "preemption": {
            "withinClusterQueue": one_of(&["Never", "LowerPriority", "LowerOrNewerEqualPriority"]),
            "reclaimWithinCohort": one_of(&["Never", "LowerPriority", "Any"]),
            "borrowWithinCohort": { "policy": one_of(&["Never", "LowerPriority"]) },
        },
    });
    json!({ "apiVersion": "v1", "kind": "ClusterQueue", "metadata": { "name": name }, "spec": spec })
}

/// Every fourth has two pods.
fn job(number: usize, rng: &mut Rng) -> Value {
    let (at, app) = (rng.below(150), json!({ "app": rng.below(3).to_string() }));
    let rule = json!([{ "labelSelector": { "matchLabels": app }, "topologyKey": "kubernetes.io/hostname", "maxSkew": 1 }]);
    let requests = json!({ "cpu": 1 + rng.below(3), GPU: rng.below(2) });
    let mut pod = json!({
        "containers": [{ "resources": { "requests": requests } }],
        "priority": rng.below(3), "terminationGracePeriodSeconds": rng.below(3),
    });
    match rng.below(8) {
        0 => pod["topologySpreadConstraints"] = rule,
        1 => {
            pod["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
                rule
        }
        _ => {}
    }
    json!({
        "kind": "Job",
        "metadata": {
            "name": number.to_string(), "labels": { "kueue.x-k8s.io/queue-name": (["a", "b", "c", ""][rng.below(4)]) },
            "creationTimestamp": format!("2026-01-05T00:{:02}:{:02}Z", at / 60, at % 60),
        },
        "spec": {
            "parallelism": 1 + usize::from(number.is_multiple_of(4)), "activeDeadlineSeconds": rng.below(30),
            "template": { "metadata": { "labels": app }, "spec": pod },
        },
    })
}

/// It has 80 pods.
pub fn dataset(rng: &mut Rng) -> Dataset {
    let node = |(name, gpus): (&str, u32)| {
        let offers = json!({ "cpu": 8, "memory": "16Gi", GPU: gpus });
        json!({ "kind": "Node", "metadata": { "name": name }, "status": { "allocatable": offers } })
    };
    let mut items = Vec::from(["a", "b", "c"].map(|name| queue(name, rng)));
    items.extend([("n1", 0), ("n2", 4), ("n3", 2)].map(node));
    items.extend((0..64).map(|number| job(number, rng)));
    open(items).dataset
}

fn open(items: Vec<Value>) -> Session {
    let text = json!({ "items": items }).to_string();
    let file = read_file("", &mut text.as_bytes(), 0, &Settings::default(), &mut |_| ());
    Session::of_files(vec![file.unwrap()]).unwrap()
}

#[test]
fn a_snapshot_opens_on_its_recent_pods_only_if_an_old_one_would_squeeze_them() {
    let pod = |(number, made): (usize, String)| {
        json!({
            "kind": "Pod", "metadata": { "name": number.to_string(), "creationTimestamp": made },
            "spec": { "nodeName": "n", "containers": [{ "resources": { "requests": { "cpu": 1 } } }] },
            "status": { "phase": "Running", "startTime": made },
        })
    };
    let opening_hour = |oldest: &str| {
        let recent = (1..8).map(|hour| format!("2026-01-05T0{hour}:00:00Z"));
        let pods = [oldest.to_owned()].into_iter().chain(recent).enumerate().map(pod);
        let window = open(pods.collect()).input_view().scene(0).first_window;
        window.map(|window| window.from.as_seconds() / 3600.0)
    };
    // Three quarters of the pods came from 2:00 to 7:00, and a quarter of that time is added as a margin.
    assert_eq!(opening_hour("2025-01-05T00:00:00Z"), Some(365.0 * 24.0 + 0.75));
    assert_eq!(opening_hour("2026-01-05T00:00:00Z"), None);
}
