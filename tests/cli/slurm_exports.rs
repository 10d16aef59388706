//! Every way to export a site gives the same replay. `mixed-site` is half an hour on a real Slurm 26.05,
//! with exclusive, least-loaded and closed partitions, and jobs that are suspended and preempted.

use crate::support::*;
use serde_json::json;

const AS_TEXT: [&str; 7] = [
    "sacct.psv",
    "scontrol-config.txt",
    "scontrol-nodes.txt",
    "scontrol-partitions.txt",
    "qos.psv",
    "assoc.psv",
    "sshare.psv",
];

fn file(name: &str) -> String {
    format!("{}/tests/data/mixed-site/{name}.gz", env!("CARGO_MANIFEST_DIR"))
}

fn logged(files: &[&str]) -> Rows {
    exported(&[&["--to", "jobs"], files].concat())
}

/// With the file `new` in place of those whose names begin with one of `old`.
fn replay(old: &[&str], new: &[&str]) -> Rows {
    let kept = AS_TEXT.iter().filter(|name| !old.iter().any(|old| name.starts_with(old)));
    let files: Vec<String> = kept.chain(new).map(|name| file(name)).collect();
    let files: Vec<&str> = files.iter().map(String::as_str).collect();
    run_with_jobs(&[&files[..], &["--ensemble", "1"]].concat()).1
}

#[test]
fn text_json_and_slurm_conf_say_the_same() {
    let jobs = replay(&[], &[]);
    for (old, new) in [
        (&["scontrol-nodes", "scontrol-partitions"][..], "slurm.conf"),
        (&["scontrol-nodes"], "nodes.json"),
        (&["scontrol-partitions"], "partitions.json"),
        (&["qos"], "qos.json"),
        (&["assoc"], "assoc.json"),
        (&["sshare"], "sshare.json"),
        (&["sacct"], "sacct.json"),
    ] {
        assert_eq!(replay(old, &[new]), jobs, "{new}");
    }
    assert_eq!(replay(&["assoc", "sshare"], &["sshare.json"]), replay(&["assoc"], &[]));
}

/// It suspends one job and cancels another, each by the mode of that job's own partition.
#[test]
fn the_preempting_job_starts_when_it_really_did() {
    let start = |jobs: Rows| {
        jobs.iter().find(|job| job["partition"] == "high").unwrap()["start_s"].parse::<f64>()
    };
    let recorded = start(logged(&[&file("sacct.psv")])).unwrap();
    assert!((start(replay(&[], &[])).unwrap() - recorded).abs() < 30.0);
}

#[test]
fn a_queue_with_totals_has_the_gpus_of_a_whole_job() {
    let jobs = logged(&[&file("squeue.psv")]);
    let cell = |name: &str, key: &str| &jobs.iter().find(|job| job["name"] == name).unwrap()[key];
    assert_eq!([cell("j24", "gpus"), cell("j25", "gpus")], ["6", "8"]);
    let with_rules = ["squeue.psv", "qos.psv", "slurm.conf"].map(file);
    let with_rules = with_rules.each_ref().map(String::as_str);
    says(&json(&[&["inspect"], &with_rules[..]].concat()), "further QOS");
    let listed = logged(&with_rules);
    assert_eq!(listed.iter().find(|job| job["name"] == "j19").unwrap()["qos"], "debug");
}

#[test]
fn a_queue_alone_is_no_measure_of_the_model() {
    let [queue, conf, log] = ["squeue.psv", "slurm.conf", "sacct.psv"].map(file);
    for what_if in [&[][..], &["--set", "backfill=off"]] {
        let report = json(&[&["run", &queue, &conf], what_if].concat());
        says(&report, "squeue lists no job that has ended");
        assert!(report["backtest"].is_null() && !report.to_string().contains("against the log"));
    }
    assert!(json(&["run", &queue, &conf, &log])["backtest"]["error_pct"].is_number());
}

#[test]
fn a_table_in_fixed_widths_is_refused_with_the_command_to_use() {
    refuses(&["inspect", &file("qos.txt")], 1, "sacctmgr -P show qos");
}

#[test]
fn the_waiting_tasks_of_an_array_are_a_mask_in_json() {
    let log = json!({"jobs": [{
        "job_id": 7, "array": {"job_id": 7, "task": "0x0C1"}, "state": {"current": ["PENDING"]},
        "time": {"submission": 1_772_440_200, "eligible": 1_772_440_200, "limit": 10},
    }]});
    let jobs = logged(&[Scratch::new(log.to_string()).path()]);
    assert_eq!(column(&jobs, "id"), ["7_0", "7_6", "7_7"]);
}

/// Before 23.11, a job takes a whole node unless the configuration says otherwise.
#[test]
fn a_log_in_json_tells_the_version() {
    let conf = Scratch::new("ClusterName=c\nNodeName=n1 CPUs=4\nPartitionName=all Nodes=n1");
    let job = |id| {
        json!({"job_id": id, "partition": "all", "state": {"current": ["COMPLETED"]}, "required": {"CPUs": 1},
            "time": {"submission": 1_772_440_200, "start": 1_772_440_200, "end": 1_772_440_800, "limit": 10}})
    };
    let longest_wait = |release: &str| {
        let log = json!({"jobs": [job(1), job(2)], "meta": {"slurm": {"release": release}}});
        let report = json(&["run", Scratch::new(log.to_string()).path(), conf.path()]);
        report["max_wait_s"].as_f64().unwrap()
    };
    assert!(longest_wait("23.02.7") >= 600.0 && longest_wait("24.11.5") < 60.0);
}

/// The log does not say how a job's CPUs were divided, so no node is known to have been overfull.
#[test]
fn a_real_day_shows_no_overfull_node() {
    let day = format!("{}/tests/data/campus-plain", env!("CARGO_MANIFEST_DIR"));
    assert!(!json(&["inspect", &day])["findings"].to_string().contains("over-capacity"));
}
