use crate::support::*;
use serde_json::json;

#[test]
fn the_figures_follow_their_definitions() {
    let report = json(&["run", &sample("swf.txt")]);
    has(
        &report,
        json!({"policy": "easy", "sum_wait_s": 210, "mean_wait_s": 42, "p95_wait_s": 120}),
    );
    has(&report, json!({"jobs": 5, "finished": 5, "makespan_s": 350, "violations": 0}));
    assert!((report["mean_bounded_slowdown"].as_f64().unwrap() - 7.4 / 5.0).abs() < 1e-12);
    assert_eq!(report["utilization"], json!({"cpu": 100.0 * 1480.0 / 2800.0}));
    has(&report["backtest"], json!({"recorded_mean_wait_s": 42, "error_pct": 0, "correlation": 1}));
}

#[test]
fn two_part_free_gpus_do_not_make_a_whole() {
    let (pods, nodes) = (sample("openb-pods.csv"), sample("openb-nodes.csv"));
    let (report, jobs) = run_with_jobs(&[&pods, &nodes]);
    assert_eq!(column(&jobs, "start_s"), ["0", "0", "100", "20", "30", ""]);
    assert_eq!(column(&jobs, "nodes")[..4], ["small", "small", "small", "big"]);
    has(&report, json!({"policy": "best-fit", "finished": 5, "dropped": 1}));
    says(&report, "huge asks for 8 CPUs, 8 GiB, 8 GPUs): no node has that many GPUs");
    has(
        &json(&["run", &nodes, &pods, "--set", "unplaced=drop"]),
        json!({"finished": 4, "dropped": 2}),
    );
}

#[test]
fn an_outage_evicts_and_the_job_starts_again() {
    let outage =
        ["--set", "outage_nodes=1", "--set", "outage_start_h=0.05", "--set", "outage_hours=0.05"];
    let (report, jobs) = run_with_jobs(
        &[&[&*sample("openb-pods.csv"), &sample("openb-nodes.csv")], &outage[..]].concat(),
    );
    assert_eq!(["start_s", "end_s", "attempts"].map(|key| &jobs[3][key]), ["360", "660", "2"]);
    has(&report, json!({"attempts": 6, "finished": 5, "violations": 0}));
}

#[test]
fn a_name_is_never_exported_as_a_formula() {
    let (_, jobs) = run_with_jobs(&[&sample("openb-pods.csv"), &sample("openb-nodes.csv")]);
    assert_eq!(jobs[4]["id"], "'=cmd()");
}

#[test]
fn every_example_has_contention_and_follows_its_seed() {
    for example in json(&["list", "examples"]).as_array().unwrap() {
        let input = format!("example:{}", example["name"].as_str().unwrap());
        let report = json(&["run", &input]);
        assert!(
            report["mean_wait_s"].as_f64() > Some(60.0) || report["dropped"].as_f64() > Some(0.0),
            "{input}"
        );
        // The sites' jobs come from the run's own seed.
        let reseeded = if report["sites"].is_null() { "--set=workload_seed=2" } else { "--seed=2" };
        assert_ne!(report["digest"], json(&["run", &input, reseeded])["digest"]);
    }
}

#[test]
fn bad_usage_exits_with_2_and_suggests_the_nearest() {
    let log = sample("swf.txt");
    refuses(&["run", &log, "--policy", "esay"], 2, "did you mean \"easy\"");
    refuses(&["run", &log, "--set", "tie=instant"], 2, "did you mean \"ties\"");
    refuses(&["run", &log, "--set", "ties=perevent"], 2, "did you mean \"per-event\"");
    refuses(&["run", &log, "--set", "processors=0"], 2, "processors must be a whole number from 1");
    refuses(&["run", &log, "--policy", "lrr"], 2, "lrr does not fit this input");
    refuses(&["run", "example:backfil"], 2, "did you mean \"backfill\"");
    refuses(&["run"], 2, "Usage");
}

#[test]
fn bad_input_exits_with_1() {
    refuses(&["inspect", "no-such-file"], 1, "no-such-file: ");
    refuses(&["run", &sample("openb-nodes.csv")], 1, "add a job or pod list");
    refuses(
        &["inspect", &sample("swf.txt"), &sample("openb-pods.csv")],
        1,
        "does not combine with swf.txt",
    );
}

#[test]
fn without_json_there_is_a_table_and_warnings_go_elsewhere() {
    let output = command(&["run", &sample("swf.txt")]);
    let table = String::from_utf8(output.stdout).unwrap();
    assert!(
        table.lines().any(|line| line.starts_with("Time span") && line.ends_with("5 min 50 s"))
    );
    assert_eq!(
        String::from_utf8(output.stderr).unwrap(),
        "warning: swf.txt, line 8: 1 job skipped: no run time\n"
    );
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish"] {
        let script = text(&["completions", shell]);
        assert!(script.contains("sweep") && script.contains("anonymise"), "{shell}");
    }
}
