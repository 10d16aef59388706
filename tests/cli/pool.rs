//! Small pools, worked out by hand.

use crate::support::*;
use serde_json::{Value, json};

const WORKERS: &str = "host,start_s,cores,memory_mb,idle_timeout_s,slowdown,kill_s";

/// So many tasks of one core and ten seconds.
fn tasks(count: usize) -> Scratch {
    let rows: String = (1..=count).map(|id| format!("{id},0,sim,10,1\n")).collect();
    Scratch::new(format!("task_id,submit_s,category,runtime_s,cores\n{rows}"))
}

fn run(files: &[&str], settings: &[&str]) -> Value {
    let settings = ["overhead_ms=0"].iter().chain(settings).flat_map(|setting| ["--set", setting]);
    json(&["run"].into_iter().chain(files.iter().copied()).chain(settings).collect::<Vec<_>>())
}

#[test]
fn tasks_go_by_priority_and_get_what_their_version_gives() {
    let files = [sample("pool-tasks.csv"), sample("pool-workers.csv")];
    for (options, ids, cores, gpus) in [
        (["--policy", "work-queue"], ["4", "1", "2", "3"], ["1", "1", "4", "8"], ["0"; 4]),
        (["--policy", "taskvine"], ["4", "1", "2", "3"], ["1", "1", "3", "8"], ["0"; 4]),
        (["--set", "version=7.1"], ["4", "1", "2", "3"], ["1", "1", "3", "8"], ["2"; 4]),
    ] {
        let rows = exported(&[&files[0], &files[1], options[0], options[1], "--to", "attempts"]);
        assert_eq!(
            [column(&rows, "id"), column(&rows, "cpus"), column(&rows, "gpus")],
            [ids, cores, gpus]
        );
    }
    let files = [files[0].as_str(), &files[1]];
    has(
        &run(&files, &[]),
        json!({"makespan_s": 25, "allocated_core_s": 140, "connected_core_s": 160}),
    );
    has(&run(&files, &["version=7.1"]), json!({"makespan_s": 45}));
    has(&run(&files, &["task_cores=2"]), json!({"makespan_s": 15}));
    says(
        &run(&files, &["task_cores=9", "task_category=urgent"]),
        "1 job could never run (4 asks for 9 cores, 1,000 MiB): it fits no worker",
    );
}

#[test]
fn the_manager_serves_one_task_at_a_time_and_sends_an_input_once() {
    let (tasks, workers) = (tasks(8), Scratch::new(format!("{WORKERS}\na,0,4,4000,,1,\n")));
    let files = [tasks.path(), workers.path()];
    has(&run(&files, &["input_mb=500", "bandwidth=100"]), json!({"makespan_s": 25}));
    let slow = run(&files, &["overhead_ms=20000"]);
    has(&slow, json!({"makespan_s": 170}));
    says(&slow, "The manager is the bottleneck");
}

#[test]
fn workers_join_idle_out_and_are_lost() {
    // The first is lost at 4 s; the second comes at 6 s; the third finds nothing to do, and leaves at 7 + 5 s.
    let (tasks, workers) = (
        tasks(1),
        Scratch::new(format!("{WORKERS}\na,0,1,1000,,1,4\nb,6,1,1000,,2,\nc,7,1,1000,3,1,\n")),
    );
    let expected = json!({"makespan_s": 26, "attempts": 2, "lost_core_s": 4, "connected_core_s": 29, "departures": {"released": 1, "idled_out": 1, "lost": 1}});
    has(&run(&[tasks.path(), workers.path()], &[]), expected);
}

#[test]
fn fast_abort_restarts_a_slow_task_once_ten_have_finished() {
    let (tasks, workers) =
        (tasks(12), Scratch::new(format!("{WORKERS}\nfast,0,1,1000,,1,\nslow,0,1,1000,,100,\n")));
    let files = [tasks.path(), workers.path()];
    has(&run(&files, &[]), json!({"makespan_s": 1000}));
    has(&run(&files, &["fast_abort=other:3"]), json!({"makespan_s": 1000}));
    let old = run(&files, &["fast_abort=3", "version=7.1"]);
    has(
        &old,
        json!({"makespan_s": 120, "lost_core_s": 100, "departures": {"released": 1, "aborted": 1}}),
    );
    // Later versions give the worker one more task, which is aborted at 130 s.
    has(
        &run(&files, &["fast_abort=sim:3"]),
        json!({"makespan_s": 140, "attempts": 14, "departures": {"released": 1, "aborted": 1}}),
    );
}

#[test]
fn the_factory_adds_workers_cycle_by_cycle() {
    // One worker of four cores every 35 s: 16 tasks start by 35 s, 32 more by 70 s, and the last 12 at 70 and 75 s.
    let tasks = tasks(56);
    has(
        &run(&[tasks.path(), &sample("pool-settings.json")], &[]),
        json!({"workers": 3, "makespan_s": 85}),
    );
    has(
        &run(&[tasks.path(), &sample("pool-settings.json")], &["factory_max=1"]),
        json!({"workers": 1, "makespan_s": 140}),
    );
}

#[test]
fn a_category_that_learns_retries_some_tasks_and_ends_sooner() {
    let makespan = |report: &Value| report["makespan_s"].as_f64().unwrap();
    let (learnt, fixed) =
        (run(&["example:memory"], &[]), run(&["example:memory"], &["category_mode=fixed"]));
    has(&fixed, json!({"attempts": 700}));
    has(&learnt, json!({"finished": 700, "failed": null, "violations": 0}));
    says(&learnt, "outgrew the first allocation");
    assert!(makespan(&learnt) < 0.7 * makespan(&fixed));
    says(
        &run(&["example:memory"], &["category_mode=fixed", "task_memory_mb=1000"]),
        "tasks failed",
    );
}

#[test]
fn a_log_that_ends_in_mid_run_keeps_its_open_and_lost_attempts() {
    let log = sample("pool-transactions.txt");
    assert_eq!(
        column(&exported(&[&log, "--to", "attempts"]), "outcome"),
        ["completed", "evicted", "still running"]
    );
    let report = json(&["inspect", &log]);
    for finding in [
        "1 attempt still open",
        "1 task fitted no worker: task 3 asks for 16 cores",
        "GPUs are not logged",
    ] {
        says(&report, finding);
    }
    has(
        &run(&[&log], &["group.1xGPU-2c-1g.gpus=4"]),
        json!({"gpus": 4, "finished": 2, "dropped": 1}),
    );
}

#[test]
fn a_record_is_diagnosed_by_general_rules() {
    let record = |fields: &str| {
        json(&[
            "inspect",
            Scratch::new(format!("type wq_master\n{}", fields.replace("; ", "\n"))).path(),
        ])
    };
    for (fields, finding) in [
        ("time_polling 1000000; time_send 9000000", "It is the bottleneck: it works 90%"),
        ("time_polling 1000000; time_application 9000000", "The application is the bottleneck"),
        ("tasks_waiting 3; workers_connected 2; workers_able 0", "fits no connected worker"),
        (
            "tasks_waiting 1; workers_connected 1; cores_largest 4; categories [{\"category\":\"x\",\"tasks_waiting\":1,\"max_cores\":\"8\"}]",
            "it asks for 8 cores, and the largest has 4 cores",
        ),
        (
            "tasks_on_workers 1; workers_connected 1; memory_total 2048; memory_inuse 2048; categories [{\"max_cores\":\"1\"}]",
            "One task holds all 2 GiB of memory",
        ),
        ("workers_joined 9; workers_removed 4; workers_connected 2", "do not add up"),
    ] {
        says(&record(fields), finding);
    }
    let two = record(
        "project a; tasks_done 1; tasks_failed 1\n\ntype vine_manager; project b; tasks_done 2; tasks_failed 2",
    );
    has(&two, json!({"finished": 3}));
    says(&two, "b: 2 tasks failed");
}

#[test]
fn a_run_exports_a_record_that_adds_up() {
    let own = json(&["run", "example:pool"]);
    let record = json(&[
        "inspect",
        Scratch::new(command(&["export", "example:pool", "--to", "catalog"]).stdout).path(),
    ]);
    has(
        &record,
        json!({"formats": ["pool-record"], "finished": 900, "attempts": own["attempts"], "age_s": own["makespan_s"]}),
    );
    assert!(!record["findings"].to_string().contains("add up"));
}

/// Two tasks of ten seconds, which start at this second. One worker joins at once, and one after a minute.
fn log_of_a_late_start(start: u64) -> Scratch {
    let cores = r#"{"cores":[1,"cores"]}"#;
    let mut events = vec![(0, "MANAGER START".to_owned())];
    for (id, joins) in [(1, 0), (2, 60)] {
        events.extend([
            (0, format!("TASK {id} WAITING sim FIRST_RESOURCES {cores}")),
            (joins, format!("WORKER w{id} 192.0.2.{id}:5000 CONNECTION")),
            (joins, format!("WORKER w{id} RESOURCES {cores}")),
            (start, format!("TASK {id} RUNNING 192.0.2.{id}:5000 FIRST_RESOURCES {cores}")),
            (start + 10, format!("TASK {id} RETRIEVED SUCCESS 0 {{}} {{}}")),
        ]);
    }
    events.sort_by_key(|event| event.0);
    let line =
        |(second, event): (u64, String)| format!("{}000000 7 {event}\n", 1_700_000_000 + second);
    Scratch::new(events.into_iter().map(line).collect::<String>())
}

#[test]
fn a_manager_that_waited_for_its_workers_waits_in_the_replay() {
    let report = json(&["run", log_of_a_late_start(60).path()]);
    assert_eq!(report["makespan_s"], 70);
    assert!(report["problems"].to_string().contains("no task started until 2 workers had joined"));
}

#[test]
fn a_what_if_says_when_the_replay_is_far_from_the_log() {
    let first_finding = |start| {
        let log = log_of_a_late_start(start);
        json(&["run", log.path(), "--set", "overhead_ms=500"])["findings"][0].clone()
    };
    let unexplained = first_finding(190);
    assert_eq!(unexplained["code"], "poor-replay");
    assert!(unexplained["message"].as_str().unwrap().contains("−90% against the log's"));
    assert_ne!(first_finding(60)["code"], "poor-replay");
}
