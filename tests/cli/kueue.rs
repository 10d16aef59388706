//! Kueue's admission, worked out by hand on nodes with room to spare.

use crate::kubernetes::{date, file, node, run, with};
use crate::support::*;
use serde_json::{Value, json};

/// In one cohort, with so many CPUs of each flavor.
fn queue(name: &str, quotas: &[(&str, Value)], spec: Value) -> Value {
    let flavor = |(name, quota): &(&str, Value)| json!({ "name": name, "resources": [with(json!({ "name": "cpu" }), quota.clone())] });
    let own = json!({ "cohortName": "all", "resourceGroups": [{ "flavors": quotas.iter().map(flavor).collect::<Value>() }] });
    json!({ "kind": "ClusterQueue", "metadata": { "name": name }, "spec": with(own, spec) })
}

fn cpus(count: u32) -> Value {
    json!({ "nominalQuota": count })
}

pub fn plain(name: &str, count: u32, spec: Value) -> Value {
    queue(name, &[("f", cpus(count))], spec)
}

/// It runs for 100 s.
pub fn job(queue: &str, at: i64, cpus: u32, priority: i32) -> Value {
    let pod = json!({ "containers": [{ "resources": { "requests": { "cpu": cpus } } }], "priority": priority });
    json!({
        "kind": "Job", "spec": { "activeDeadlineSeconds": 100, "template": { "spec": pod } },
        "metadata": { "creationTimestamp": date(at), "labels": { "kueue.x-k8s.io/queue-name": queue } },
    })
}

/// Of each pod's last attempt; -1 for never.
fn starts(items: &[Value], options: &[&str]) -> Vec<i64> {
    let (report, all) = run(&[&[node("n", json!({ "cpu": 99 }))], items].concat(), options);
    assert_eq!(report["policy"], "kueue");
    all.iter().map(|start| start.split(' ').next().unwrap().parse().unwrap_or(-1)).collect()
}

#[test]
fn a_queue_borrows_as_far_as_the_limits_allow() {
    for (own, other, most) in [
        (json!({}), json!({}), 21),
        (json!({ "borrowingLimit": 1 }), json!({}), 10),
        (json!({}), json!({ "lendingLimit": 1 }), 10),
    ] {
        let mut items = vec![
            queue("a", &[("f", with(cpus(9), own))], json!({})),
            queue("b", &[("f", with(cpus(12), other))], json!({})),
        ];
        items.extend(vec![job("a", 0, 1, 0); 22]);
        items.extend([job("b", 1000, 21, 0), job("b", 2000, 22, 0)]);
        let starts = starts(&items, &[]);
        assert_eq!(starts.iter().filter(|&&start| start == 0).count(), most);
        assert_eq!(starts[22..], [1000, -1]);
    }
}

#[test]
fn those_that_need_not_borrow_go_first() {
    let items = [
        plain("a", 9, json!({})),
        plain("b", 12, json!({})),
        job("a", 0, 9, 0),
        job("a", 5, 12, 9),
        job("b", 5, 12, 0),
    ];
    assert_eq!(starts(&items, &[]), [0, 105, 5]);
}

#[test]
fn only_a_strict_queue_waits_behind_its_head() {
    for (strategy, last) in [("BestEffortFIFO", 2), ("StrictFIFO", 200)] {
        let items = [
            plain("a", 4, json!({ "queueingStrategy": strategy })),
            job("a", 0, 3, 0),
            job("a", 1, 4, 0),
            job("a", 2, 1, 0),
        ];
        assert_eq!(starts(&items, &[])[2], last);
    }
}

#[test]
fn all_pods_of_a_workload_are_admitted_together() {
    let three = with(job("a", 1, 1, 0), json!({ "spec": { "parallelism": 3 } }));
    assert_eq!(
        starts(&[plain("a", 4, json!({})), job("a", 0, 2, 0), three], &[]),
        [0, 100, 100, 100]
    );
}

#[test]
fn preemption_follows_each_policy_and_spares_whom_it_can() {
    let lower = json!({ "policy": "LowerPriority", "maxPriorityThreshold": 0 });
    for (preemption, last, expected) in [
        (json!({}), job("a", 10, 2, 5), [0, 1, 2, 100]),
        (json!({ "withinClusterQueue": "LowerPriority" }), job("a", 10, 2, 5), [101, 1, 2, 10]),
        (json!({ "reclaimWithinCohort": "Any" }), job("a", 10, 2, -5), [0, 1, 100, 10]),
        (json!({ "reclaimWithinCohort": "LowerPriority" }), job("a", 10, 2, -5), [0, 1, 2, 100]),
        // It would have to borrow, so it reclaims only at 100, when its own queue is empty.
        (json!({ "reclaimWithinCohort": "Any" }), job("a", 10, 3, 5), [0, 1, 101, 100]),
        (
            json!({ "reclaimWithinCohort": "Any", "borrowWithinCohort": lower }),
            job("a", 10, 3, 5),
            // At 100 only two CPUs are free, so the victim waits for the next end.
            [0, 1, 101, 10],
        ),
    ] {
        let queues = [plain("a", 4, json!({ "preemption": preemption })), plain("b", 4, json!({}))];
        let items = [&queues[..], &[job("a", 0, 2, 0), job("b", 1, 3, 0), job("b", 2, 3, 0), last]]
            .concat();
        assert_eq!(starts(&items, &[]), expected, "{preemption}");
    }
}

#[test]
fn fair_sharing_evens_out_what_is_borrowed() {
    let reclaims = json!({ "preemption": { "reclaimWithinCohort": "Any" } });
    let mut items =
        vec![plain("a", 0, reclaims.clone()), plain("b", 0, reclaims), plain("idle", 6, json!({}))];
    items.extend([vec![job("a", 0, 1, 0); 6], vec![job("b", 10, 1, 0); 6]].concat());
    let at_once =
        |options: &[&str]| starts(&items, options).iter().filter(|&&start| start == 10).count();
    assert_eq!([at_once(&[]), at_once(&["--set", "fair_sharing=on"])], [0, 3]);
    items[1]["spec"]["fairSharing"]["weight"] = json!("2");
    items.push(json!({ "kind": "Configuration", "fairSharing": { "preemptionStrategies": ["LessThanOrEqualToFinalShare"] } }));
    assert_eq!(starts(&items, &[]).iter().filter(|&&start| start == 10).count(), 4);
}

#[test]
fn a_flavor_chooses_the_nodes() {
    let items = |choice: &str| {
        let mut items = vec![
            queue(
                "a",
                &[("own", cpus(1)), ("spot", cpus(1))],
                json!({ "flavorFungibility": { "whenCanBorrow": choice } }),
            ),
            queue("b", &[("own", cpus(1))], json!({})),
        ];
        for name in ["own", "spot"] {
            items.push(with(
                node(name, json!({})),
                json!({ "metadata": { "labels": { "pool": name } } }),
            ));
            items.push(json!({ "kind": "ResourceFlavor", "metadata": { "name": name }, "spec": { "nodeLabels": { "pool": name } } }));
        }
        [items, vec![job("a", 0, 1, 0); 3]].concat()
    };
    assert_eq!(run(&items("MayStopSearch"), &[]).1, ["0 own", "0 own", "0 spot"]);
    assert_eq!(run(&items("TryNextFlavor"), &[]).1, ["0 own", "0 spot", "0 own"]);
}

#[test]
fn a_workload_stands_for_its_job_and_pods_and_says_what_it_waits_for() {
    let template =
        json!({ "spec": { "containers": [{ "resources": { "requests": { "cpu": 2 } } }] } });
    let owner = |name: &str| json!([{ "kind": "Job", "name": name }]);
    let workload = |name: &str, at: i64| {
        json!({
            "kind": "Workload", "spec": { "queueName": "main", "podSets": [{ "count": 2, "template": template }] },
            "metadata": { "name": format!("job-{name}"), "namespace": "ml", "creationTimestamp": date(at), "ownerReferences": owner(name) },
        })
    };
    let admitted = json!({ "status": { "conditions": [{ "type": "Admitted", "status": "True", "lastTransitionTime": date(7) }] } });
    let items = [
        node("n1", json!({})),
        node("n2", json!({})),
        plain("team", 5, json!({})),
        json!({ "kind": "LocalQueue", "metadata": { "name": "main", "namespace": "ml" }, "spec": { "clusterQueue": "team" } }),
        with(workload("first", 0), admitted),
        workload("second", 60),
        with(job("main", 0, 2, 0), json!({ "metadata": { "name": "first", "namespace": "ml" } })),
        with(
            template.clone(),
            json!({
                "kind": "Pod", "spec": { "nodeName": "n2" },
                "metadata": { "name": "first-x7", "namespace": "ml", "creationTimestamp": date(8), "ownerReferences": owner("first") },
            }),
        ),
    ];
    let (file, why) = (
        file(&items),
        "Kueue has not admitted it to team: insufficient unused quota in flavor f, 3 CPUs more needed",
    );
    let seen = json(&["inspect", file.path()]);
    has(&seen, json!({ "jobs": 4, "pending_pods": 2, "sum_wait_s": 15 }));
    says(&seen, why);
    assert!(text(&["explain", file.path(), "--job", "ml/second-0"]).contains(why));
    assert_eq!(run(&items, &[]).1[0], "0 n2");
    assert_eq!(run(&items, &["--set", "quota=team:cpu=8"]).0["pending_pods"], 0);
    has(&json(&["usage", file.path(), "--by", "queue"])["rows"][0], json!({ "queue": "team" }));
    refuses(&["run", file.path(), "--set", "quota=taem:cpu=8"], 2, "did you mean \"team\"");
}

#[test]
fn a_proposed_quota_is_the_same_what_if_as_the_setting_and_travels_in_a_link() {
    let own = text(&["config", "example:kueue"]);
    let proposed = Scratch::new(own.replacen("nominalQuota: 24", "nominalQuota: 12", 1));
    let small = ["example:kueue", "--set", "jobs=150"];
    let run = |more: &[&str]| json(&[&["run", "--ensemble", "2"], &small[..], more].concat());
    let changed = run(&["--proposed", proposed.path()]);
    assert_eq!(
        changed["changed_lines"][0]["after"],
        "ClusterQueue research group 1 h100 nvidia.com/gpu nominalQuota: 12"
    );
    assert_eq!(changed["effect"]["by_queue"].as_array().unwrap().len(), 3);
    assert_eq!(changed["digest"], run(&["--set", "quota=research:nvidia.com/gpu=12"])["digest"]);
    assert_ne!(changed["digest"], run(&[])["digest"]);
    let link = text(&[&["link", "--proposed", proposed.path()], &small[..]].concat());
    assert_eq!(json(&["run", link.trim(), "--ensemble", "1"])["digest"], changed["digest"]);
    assert!(
        !text(&[&["export", "--to", "report", "--anonymise"], &small[..]].concat())
            .contains("research")
    );
}

#[test]
fn advice_moves_quota_to_the_queue_that_waits() {
    let alone = json!({ "cohortName": "" });
    let mut items =
        vec![node("n", json!({})), plain("busy", 2, alone.clone()), plain("idle", 6, alone)];
    items.extend((0..48).map(|number| job("busy", number / 4 * 3600, 1, 0)));
    let advice = json(&[
        "advise",
        file(&items).path(),
        "--goal",
        "mean wait under 10 s",
        "--only",
        "quotas",
        "--set",
        "jitter_s=0.1",
    ]);
    let first = &advice["options"][0];
    assert!(
        first["changes"][0].as_str().unwrap().starts_with("Move 3 CPUs of the flavor f"),
        "{advice:#}"
    );
    assert_eq!(first["meets_goal"], true);
}
