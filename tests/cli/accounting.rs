//! The logs of PBS, Grid Engine and LSF, and Slurm's queue as JSON.

use crate::support::*;
use serde_json::json;

#[track_caller]
fn has_columns(file: &str, expected: &[(&str, &str)]) {
    let rows = exported(&[&sample(file), "--to", "jobs"]);
    for (key, cells) in expected {
        assert_eq!(column(&rows, key).join("|"), *cells, "{key}");
    }
}

#[test]
fn pbs_jobs_have_their_accounts_queues_and_use() {
    has_columns(
        "pbs-accounting.txt",
        &[
            ("id", "41|42[1]"),
            ("account", "lab one|geo"),
            ("partition", "short|gpu"),
            ("nodes", "n1 n2|n2"),
            ("cpus", "8|3"),
            ("gpus", "0|2"),
            ("wait_s", "10|550"),
            ("state", "COMPLETED|TIMEOUT"),
            ("cpu_efficiency_pct", "75|10"),
            ("memory_efficiency_pct", "25|"),
        ],
    );
}

#[test]
fn grid_engine_jobs_include_the_use_of_their_tasks() {
    has_columns(
        "grid-engine-accounting.txt",
        &[
            ("id", "7|8.3|9"),
            ("account", "lab|chem|chem"),
            ("partition", "short.q|long.q|long.q"),
            ("cpus", "4|2|1"),
            ("state", "COMPLETED|TIMEOUT|FAILED"),
            ("cpu_efficiency_pct", "50|50|"),
            ("memory_efficiency_pct", "25||"),
        ],
    );
}

#[test]
fn grid_engines_json_lines_hold_the_same_fields() {
    has_columns(
        "grid-engine-jsonl.txt",
        &[
            ("id", "7|8.3"),
            ("name", "relax \"a\"|scan"),
            ("account", "lab|chem"),
            ("state", "COMPLETED|CANCELLED"),
            ("limit_s", "600|60"),
            ("cpu_efficiency_pct", "50|50"),
            ("memory_efficiency_pct", "25|"),
        ],
    );
    says(&json(&["inspect", &sample("grid-engine-jsonl.txt")]), "without any time");
}

#[test]
fn gpus_count_in_usage_where_only_processors_are_simulated() {
    let usage = json(&["usage", &sample("grid-engine-jsonl.txt")]);
    let hours = usage["total"]["gpu_hours"].as_f64().unwrap();
    assert!((hours - 200.0 / 3600.0).abs() < 1e-6, "{usage}");
}

#[test]
fn pbs_counts_the_cpus_of_vnodes_and_torque_has_its_own_exit_codes() {
    let record = |id, rest: &str| {
        format!(
            "05/06/2025 08:00:00;E;{id}.head;user=ana queue=q ctime=1746500000 start=1746500000 end=1746503600 {rest}\n"
        )
    };
    let vnodes = "exec_vnode=(n1[0]:ncpus=24:ngpus=2+n1[1]:mem=8gb:ncpus=24:ngpus=1)";
    let log = Scratch::new(
        record(1, &format!("exec_host=n1/0*0 {vnodes} Exit_status=-10"))
            + &record(2, "exec_host=n2/0-3 exec_gpus=n2-gpu/0+n2-gpu/1 Exit_status=-10"),
    );
    let rows = exported(&[log.path(), "--to", "jobs"]);
    assert_eq!(column(&rows, "cpus"), ["48", "4"]);
    assert_eq!(column(&rows, "gpus"), ["3", "2"]);
    assert_eq!(column(&rows, "state"), ["FAILED", "OUT_OF_MEMORY"]);
}

#[test]
fn lsf_jobs_have_their_hosts_limits_and_use() {
    has_columns(
        "lsf-acct.txt",
        &[
            ("id", "70|71[2]|72"),
            ("user", "ana|bo|bo"),
            ("nodes", "n1 n2|n1|"),
            ("cpus", "4|2|1"),
            ("gpus", "2|0|0"),
            ("limit_s", "600|60|0"),
            ("state", "COMPLETED|TIMEOUT|CANCELLED"),
            ("cpu_efficiency_pct", "75||"),
            ("memory_efficiency_pct", "25||"),
        ],
    );
    says(&json(&["inspect", &sample("lsf-acct.txt")]), "LSF_UNIT_FOR_LIMITS");
}

#[test]
fn each_log_replays_under_the_batch_policies() {
    // In each, the second job needs what the first holds, and the third never started.
    for (file, waits) in [
        ("pbs-accounting.txt", "0 540"),
        ("grid-engine-accounting.txt", "0 80"),
        ("lsf-acct.txt", "0 80"),
    ] {
        for policy in ["fcfs", "easy", "sjbf", "conservative"] {
            let (report, jobs) = run_with_jobs(&[&sample(file), "--policy", policy]);
            has(&report, json!({"jobs": 2, "timed_out": 1, "violations": 0}));
            assert_eq!(column(&jobs, "wait_s").join(" "), waits, "{file}, {policy}");
        }
    }
    let larger = json(&["run", &sample("grid-engine-accounting.txt"), "--set", "processors=6"]);
    has(&larger, json!({"finished": 2, "sum_wait_s": 0}));
}

#[test]
fn the_days_of_a_pbs_log_combine_in_any_order() {
    let record = |kind, id, times: &str| {
        format!(
            "05/06/2025 08:00:00;{kind};{id}.head;user=ana queue=q ctime=1746500000 exec_host=n1/0 Resource_List.walltime=01:00:00 {times}\n"
        )
    };
    let days = [
        record('S', 1, "start=1746500010")
            + &record('R', 1, "start=1746500010 end=1746500040")
            + &record('S', 1, "start=1746500061"),
        record('Q', 2, ""),
        record('E', 1, "start=1746500060 end=1746500160 Exit_status=0")
            + &record('S', 2, "start=1746500160"),
    ]
    .map(Scratch::new);
    for order in [[0, 1, 2], [2, 1, 0]] {
        let files = order.map(|day| days[day].path());
        let report = json(&[&["inspect"], &files[..]].concat());
        has(&report, json!({"jobs": 2, "attempts": 3, "finished": 1, "sum_runtime_s": 130}));
        assert_eq!(column(&run_with_jobs(&files).1, "run_s"), ["100", "3600"]);
    }
    refuses(&["inspect", days[1].path()], 1, "no job starts or ends");
}

#[test]
fn a_log_that_is_cut_off_gets_a_warning() {
    for name in ["grid-engine-accounting.txt", "lsf-acct.txt"] {
        let whole = std::fs::read_to_string(sample(name)).unwrap();
        let cut = &whole[..whole.trim_end().rfind('\n').unwrap() + 60];
        says(&json(&["inspect", Scratch::new(cut).path()]), "looks cut off");
    }
}

#[test]
fn the_queue_as_json_runs_on_from_when_it_was_listed() {
    let (report, jobs) =
        run_with_jobs(&[&sample("squeue-json.json"), &sample("scontrol-nodes-json.json")]);
    has(&report, json!({"jobs": 3, "finished": 3, "cpus": 22}));
    assert_eq!(column(&jobs, "id"), ["7", "8_1", "8_2"]);
    assert_eq!(column(&jobs, "gpus"), ["2", "0", "0"]);
    assert!(jobs[1]["start_s"].parse::<f64>().unwrap() >= 300.0);
}
