//! kube-scheduler and the autoscaler, on clusters small enough to work out by hand.

use crate::support::*;
use serde_json::{Value, json};

pub const GPU: &str = "nvidia.com/gpu";

pub fn date(seconds: i64) -> String {
    jiff::Timestamp::from_second(1_767_225_600 + seconds).unwrap().to_string()
}

/// The second's fields over the first's, at any depth.
pub fn with(mut base: Value, more: Value) -> Value {
    match (base.is_object(), more) {
        (true, Value::Object(fields)) => {
            for (key, value) in fields {
                base[&key] = with(base[&key].take(), value);
            }
            base
        }
        (_, other) => other,
    }
}

pub fn node(name: &str, offers: Value) -> Value {
    let offers = with(json!({ "cpu": 8, "memory": "32Gi", "pods": 110 }), offers);
    json!({ "kind": "Node", "metadata": { "name": name }, "status": { "allocatable": offers } })
}

fn labelled(node: Value, labels: Value) -> Value {
    with(node, json!({ "metadata": { "labels": labels } }))
}

/// It comes at that second, and runs for ten minutes.
fn pod(name: &str, at: i64, requests: Value, spec: Value) -> Value {
    let own = json!({ "containers": [{ "resources": { "requests": requests } }], "activeDeadlineSeconds": 600 });
    json!({ "kind": "Pod", "metadata": { "name": name, "creationTimestamp": date(at) }, "spec": with(own, spec) })
}

fn running(name: &str, requests: Value, node: &str) -> Value {
    with(
        pod(name, 0, requests, json!({ "nodeName": node })),
        json!({ "status": { "phase": "Running" } }),
    )
}

pub fn file(items: &[Value]) -> Scratch {
    Scratch::new(json!({ "apiVersion": "v1", "items": items, "kind": "List" }).to_string())
}

/// The report, and each pod's start and node.
pub fn run(items: &[Value], options: &[&str]) -> (Value, Vec<String>) {
    let (report, jobs) =
        run_with_jobs(&[&[file(items).path(), "--ensemble", "1"], options].concat());
    assert_eq!(report["violations"], 0);
    (
        report,
        jobs.iter()
            .map(|job| format!("{} {}", job["start_s"], job["nodes"]).trim().into())
            .collect(),
    )
}

fn demo() -> String {
    sample("../../docs/demo/cluster.yaml")
}

#[test]
fn the_known_faults_give_the_right_values() {
    let Some(folder) = real("faults/kubernetes") else { return };
    let files = |case: &str| ["nodes", "pods"].map(|name| format!("{folder}/{case}/{name}.json"));
    for (case, key, expected) in [
        ("priority", "start_s", &["0", "1200", "600"][..]),
        ("daemonset", "nodes", &["n1", "n2"]),
        ("two-labels", "nodes", &["n1"]),
        ("selector-cpu-node", "nodes", &["gpu1"]),
        ("init-failure", "start_s", &["0", "3600"]),
        ("time-slicing", "gpus", &["0.25"]),
    ] {
        let [nodes, pods] = files(case);
        assert_eq!(column(&run_with_jobs(&[&nodes, &pods]).1, key), expected, "{case}");
    }
    let [nodes, pods] = files("balance-gpu");
    let weights = ["strategy=most-allocated", "gpu_weight=1", "cpu_weight=5", "memory_weight=5"]
        .map(|it| ["--set", it]);
    let told =
        json(&[&["explain", &nodes, &pods, "--job", "x/a"], weights.as_flattened()].concat());
    has(&told["candidates"][0], json!({ "node": "n1", "score": 120.0, "chosen": true }));
    has(&told["candidates"][1], json!({ "score": 115.0 }));
    says(&json(&["inspect", &files("dra")[1]]), "2 pods with resourceClaims");
    has(&json(&["inspect", &format!("{folder}/yaml/nodes.yaml")]), json!({ "nodes": 1 }));
}

#[test]
fn every_policy_keeps_pods_off_tainted_and_cordoned_nodes() {
    let items = [
        with(
            node("tainted", json!({ GPU: 1 })),
            json!({ "spec": { "taints": [{ "key": GPU, "effect": "NoSchedule" }] } }),
        ),
        with(node("cordoned", json!({})), json!({ "spec": { "unschedulable": true } })),
        node("plain", json!({})),
        pod("a", 0, json!({ "cpu": 8 }), json!({})),
        pod("b", 1, json!({ "cpu": 8 }), json!({})),
        pod(
            "gpu",
            2,
            json!({ "cpu": 1, GPU: 1 }),
            json!({ "tolerations": [{ "key": GPU, "operator": "Exists" }] }),
        ),
    ];
    for policy in ["kube", "kueue", "best-fit", "fgd", "random"] {
        assert_eq!(
            run(&items, &["--policy", policy]).1,
            ["0 plain", "600 plain", "2 tainted"],
            "{policy}"
        );
    }
    assert_eq!(run(&items, &["--set", "fill=1"]).0["policy"], "kube");
}

#[test]
fn a_victim_gets_its_grace_and_comes_back_only_with_a_controller() {
    let class = json!({ "kind": "PriorityClass", "metadata": { "name": "urgent" }, "value": 9 });
    let owned =
        json!({ "metadata": { "ownerReferences": [{ "kind": "ReplicaSet", "name": "r" }] } });
    let items = |spec: Value| {
        [
            class.clone(),
            node("n", json!({})),
            pod("bare", 0, json!({ "cpu": 4 }), json!({})),
            with(
                pod("owned", 1, json!({ "cpu": 4 }), json!({ "terminationGracePeriodSeconds": 5 })),
                owned.clone(),
            ),
            pod(
                "urgent",
                100,
                json!({ "cpu": 8 }),
                with(json!({ "priorityClassName": "urgent" }), spec),
            ),
        ]
    };
    let (report, starts) = run(&items(json!({})), &[]);
    assert_eq!(starts, ["0 n", "730 n", "130 n"]);
    has(&report, json!({ "attempts": 4, "cancelled": 1 }));
    assert_eq!(run(&items(json!({ "preemptionPolicy": "Never" })), &[]).1[2], "601 n");
}

#[test]
fn a_snapshot_is_shown_as_it_stands_and_says_why_a_pod_is_pending() {
    let seen = json(&["inspect", &demo()]);
    has(&seen, json!({ "formats": ["kubernetes"], "pending_pods": 1 }));
    assert_eq!(seen["utilization"]["gpu"], 37.5);
    let why = "0/3 nodes are available: 2 Insufficient nvidia.com/gpu, 1 node(s) didn't match Pod's node affinity/selector. \
        It would fit on gpu1 after moving 1 pod: shop/serve to gpu2. One more node of the group";
    says(&seen, why);
    says(&seen, "gpu2 lacks the least: 1 nvidia.com/gpu");
    for more in [&["--recorded"][..], &[]] {
        assert!(text(&[&["explain", &demo(), "--job", "lab/train"], more].concat()).contains(why));
    }
    assert!(!text(&["inspect", &demo(), "--anonymise"]).contains("shop"));
    let pending =
        |options: &[&str]| json(&[&["run", &demo()], options].concat())["pending_pods"].clone();
    assert_eq!(pending(&[]), 1);
    assert_eq!(pending(&["--set", "group.8xh100.count=1"]), 0);
    assert_eq!(pending(&["--set", "group.8xa100.count=1"]), 1);
    assert_eq!(pending(&["--set", "placement=again", "--set", "strategy=most-allocated"]), 0);
    let usage = json(&["usage", &demo(), "--by", "namespace", "--where", "namespace == 'lab'"]);
    has(&usage["rows"][0], json!({ "namespace": "lab", "gpu_hours": 3 }));
}

#[test]
fn the_fewest_pods_are_moved_and_only_to_where_they_fit() {
    let gpus = |count: u32| json!({ GPU: count });
    let mut items = vec![node("a", gpus(8)), node("b", gpus(8)), running("other", gpus(5), "b")];
    items.extend(
        [("x", 1), ("y", 1), ("z", 1), ("wide", 4)]
            .map(|(name, count)| running(name, gpus(count), "a")),
    );
    let says_for = |count: u32, expected: &str| {
        let all = [&items[..], &[pod("new", 5, gpus(count), json!({}))]].concat();
        says(&json(&["inspect", file(&all).path()]), expected);
    };
    says_for(4, "It would fit on a after moving 3 pods: x to b, y to b, z to b.");
    says_for(6, "Moving pods from one node to the others would not make room.");
    says_for(9, "No node of the kinds that the cluster has could hold it");
}

#[test]
fn slices_and_instances_of_any_gpu_are_shares_of_its_devices() {
    let (shared, h200, a30) =
        ("nvidia.com/gpu.shared", "nvidia.com/mig-1g.18gb", "nvidia.com/mig-2g.12gb");
    let mut items = vec![
        labelled(node("t4", json!({ shared: 3 })), json!({ "nvidia.com/gpu.count": "1" })),
        node("h200", json!({ h200: 7, GPU: 1 })),
        node("a30", json!({ a30: 2 })),
    ];
    let asks = [shared, shared, shared, shared, h200, GPU, a30, a30, a30];
    items.extend(
        asks.iter()
            .enumerate()
            .map(|(at, &name)| pod(&at.to_string(), 0, json!({ name: 1 }), json!({}))),
    );
    let (report, starts) = run(&items, &[]);
    assert_eq!(report["gpus"], 4);
    assert_eq!(
        starts,
        ["0 t4", "0 t4", "0 t4", "600 t4", "0 h200", "0 h200", "0 a30", "0 a30", "600 a30"]
    );
}

#[test]
fn the_autoscaler_adds_nodes_for_pending_pods_and_they_are_paid_for() {
    let mut items = vec![node("n", json!({}))];
    items.extend([0, 0, 0, 0, 0, 7200].map(|at| pod("", at, json!({ "cpu": 4 }), json!({}))));
    let scaled = |more: &[&str]| {
        let all = [&["price=3.6", "startup_s=100", "idle_s=300"], more].concat();
        let keys: Vec<String> =
            all.iter().map(|key| format!("--set=group.cpu-8c-32g.{key}")).collect();
        let (report, starts) = run(&items, &keys.iter().map(String::as_str).collect::<Vec<_>>());
        let starts: Vec<String> =
            starts.iter().map(|start| start.split(' ').next().unwrap().into()).collect();
        ((1000.0 * report["cost"].as_f64().unwrap()).round(), starts.join(" "))
    };
    assert_eq!(scaled(&[]), (7800.0, "0 0 600 600 1200 7200".into()));
    // The first node goes at 900, the two others at 1,000, and one comes for the last pod.
    assert_eq!(scaled(&["max=3"]), (900.0 + 2000.0 + 700.0, "0 0 100 100 100 7300".into()));
    assert_eq!(scaled(&["max=2", "min=1"]), (7800.0 + 1000.0, "0 0 100 100 600 7200".into()));
    refuses(
        &[
            "run",
            file(&items).path(),
            "--set=group.cpu-8c-32g.min=3",
            "--set=group.cpu-8c-32g.max=2",
        ],
        2,
        "min above",
    );
}

#[test]
fn documents_lists_and_yaml_give_the_same_run() {
    let items = [
        node("n", json!({})),
        pod("a", 0, json!({ "cpu": "5000m" }), json!({})),
        pod("b", 9, json!({ "cpu": 5 }), json!({})),
    ];
    let digest = |text: String| json(&["run", Scratch::new(text).path()])["digest"].clone();
    let each = items.each_ref().map(|item| format!("{item:#}"));
    let expected = run(&items, &[]).0["digest"].clone();
    assert_eq!(digest(each.join("\n")), expected);
    assert_eq!(digest(json!(items).to_string()), expected);
    assert_eq!(
        digest(format!(
            "$ kubectl get all -o yaml\nkind: Service\napiVersion: v1\n---\n{}",
            each.join("\n---\n")
        )),
        expected
    );
    refuses(&["run", Scratch::new("apiVersion: v1\nkind: Pod\nspec: [\n").path()], 1, "line ");
    let wrong = pod("c", 0, json!({ "cpu": "two" }), json!({}));
    says(&run(&[&items[..], &[wrong]].concat(), &[]).0, "cpu is \"two\", not a quantity");
}

#[test]
fn the_collecting_command_asks_for_kueues_objects_only_where_they_exist() {
    for (listed, asked) in [
        ("", "priorityclasses -A"),
        ("cohorts\\nworkloads\\n", "priorityclasses,cohorts,workloads -A"),
    ] {
        let kubectl = format!(
            "kubectl() {{ if [ $1 = get ]; then echo \"$@\"; else printf '{listed}'; fi; }}\n"
        );
        let (script, out) =
            (Scratch::new(kubectl + &text(&["collect", "kubernetes"])), Scratch::new(""));
        assert!(
            std::process::Command::new("sh")
                .args([script.path(), out.path()])
                .status()
                .unwrap()
                .success()
        );
        assert!(std::fs::read_to_string(out.path()).unwrap().contains(asked));
    }
}
