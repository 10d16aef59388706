//! Slurm's rules as JSON have the effect of the same rules as text.

use crate::support::*;
use serde_json::{Value, json};

const CONF: &str = "NodeName=n[1-2] CPUs=4\nAccountingStorageEnforce=limits,qos\n";
const PARTITION: &str = "PartitionName=p Nodes=n[1-2]\n";

/// The starts of three jobs of one CPU and ten minutes, submitted together with limits of an hour.
fn starts(rules: &[&str]) -> Vec<Option<i64>> {
    let row = |id| {
        format!(
            "{id}|ana|lab|p|normal|2026-03-02T08:00:00|2026-03-02T08:00:00|2026-03-02T08:10:00|COMPLETED|01:00:00|1|n1\n"
        )
    };
    let header =
        "JobID|User|Account|Partition|QOS|Submit|Start|End|State|Timelimit|NCPUS|NodeList\n";
    let log = header.to_owned() + &row(1) + &row(2) + &row(3);
    let files: Vec<Scratch> = [&[&*log], rules].concat().into_iter().map(Scratch::new).collect();
    let paths: Vec<&str> = files.iter().map(Scratch::path).collect();
    let jobs = run_with_jobs(&[&paths[..], &["--ensemble", "1"]].concat()).1;
    let tens_of_minutes = |start: &str| Some((start.parse::<f64>().ok()? / 600.0) as i64);
    column(&jobs, "start_s").into_iter().map(tens_of_minutes).collect()
}

fn number(value: i64) -> Value {
    json!({"set": true, "infinite": false, "number": value})
}

fn with_partition(rules: Value) -> Vec<Option<i64>> {
    starts(&[&format!("{CONF}{PARTITION}"), &rules.to_string()])
}

#[test]
fn the_limits_of_a_qos_hold_jobs_back() {
    let qos = |max: Value| {
        with_partition(
            json!({"qos": [{"name": "normal", "usage_threshold": 0, "limits": {"max": max}}]}),
        )
    };
    let two_cpus = json!([{"type": "cpu", "name": "", "count": 2}]);
    assert_eq!(qos(json!({"tres": {"per": {"user": two_cpus}}})), [0, 0, 1].map(Some));
    let running = json!({"jobs": {"active_jobs": {"per": {"user": number(1)}}}});
    assert_eq!(qos(running), [0, 1, 2].map(Some));
    // The shorter path is the limit on submission.
    assert_eq!(qos(json!({"jobs": {"per": {"user": number(1)}}})), [0, 0, 0].map(Some));
}

#[test]
fn the_limits_of_an_association_hold_jobs_back() {
    let limited = |active: Value| {
        with_partition(json!({"associations": [
            {"account": "lab", "user": "", "parent_account": "root", "shares_raw": 1},
            {"account": "lab", "user": "ana", "shares_raw": 1, "max": {"jobs": {"active": active}}},
        ]}))
    };
    assert_eq!(limited(number(2)), [0, 0, 1].map(Some));
    assert_eq!(limited(json!({"set": false, "infinite": true, "number": 0})), [0, 0, 0].map(Some));
}

#[test]
fn a_reservation_and_an_exclusive_partition_hold_jobs_back() {
    const HALF_PAST_EIGHT: i64 = 1_772_440_200;
    let reservation = json!({"last_update": 0, "reservations": [{
        "name": "repair", "node_list": "n[1-2]", "flags": ["MAINT"],
        "start_time": number(HALF_PAST_EIGHT - 1800), "end_time": number(HALF_PAST_EIGHT),
    }]});
    assert_eq!(with_partition(reservation), [3, 3, 3].map(Some));
    let partitions = json!({"partitions": [{
        "name": "p", "nodes": {"configured": "n[1-2]"}, "priority": {"job_factor": 1, "tier": 1},
        "maximums": {"oversubscribe": {"jobs": 0, "flags": []}},
    }]});
    assert_eq!(starts(&[CONF, &partitions.to_string()]), [0, 0, 1].map(Some));
}

#[test]
fn what_is_not_modelled_is_named() {
    let files = ["sacct.txt", "slurm-conf.txt", "sacctmgr-qos-json.json"].map(sample);
    says(&json(&["inspect", &files[0], &files[1], &files[2]]), "NoDecay");
}

#[test]
fn a_drained_node_takes_no_job() {
    let node = |name, state| json!({"name": name, "cpus": 2, "real_memory": 0, "partitions": ["p"], "state": state});
    let nodes =
        |state| json!({"nodes": [node("n1", json!(["IDLE"])), node("n2", state)]}).to_string();
    assert_eq!(starts(&[&nodes(json!(["IDLE"]))]), [0, 0, 0].map(Some));
    assert_eq!(starts(&[&nodes(json!(["IDLE", "DRAIN"]))]), [0, 0, 1].map(Some));
}

#[test]
fn what_older_partitions_leave_out_is_named() {
    says(&json(&["inspect", &sample("scontrol-partitions-json.json")]), "lacks its PreemptMode");
}
