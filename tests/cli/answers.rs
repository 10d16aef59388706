//! `compare`, `explain` and `plan`.

use crate::support::*;
use serde_json::{Value, json};

/// Four processors. Job 1 holds three until 100 s; job 2 needs all; job 3 would fit, but is long; job 4 is short.
const QUEUE: &str = "; MaxProcs: 4\n1 0 0 100 3 -1 -1 3 100 -1 1 1 1 1 1 1 -1 -1\n2 1 99 50 4 -1 -1 4 50 -1 1 2 1 1 1 1 -1 -1\n3 2 148 500 1 -1 -1 1 500 -1 1 3 1 1 1 1 -1 -1\n4 3 0 10 1 -1 -1 1 10 -1 1 3 1 1 1 1 -1 -1\n";

fn causes(told: &Value) -> Vec<(&str, f64)> {
    assert_eq!(told["replay_matches"], true);
    told["stretches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|stretch| (stretch["cause"].as_str().unwrap(), stretch["to_s"].as_f64().unwrap()))
        .collect()
}

#[test]
fn compared_runs_have_the_digests_of_single_ones() {
    for (input, count) in [
        ("example:backfill", 4),
        ("example:mig", 14),
        ("example:fork-join", 5),
        ("example:pool", 2),
    ] {
        let compared = json(&["compare", input, "--seed", "2"]);
        assert_eq!(compared["runs"].as_array().unwrap().len(), count);
        for run in compared["runs"].as_array().unwrap() {
            assert_eq!(
                run["digest"],
                json(&["run", input, "--seed", "2", "--policy", run["policy"].as_str().unwrap()])["digest"]
            );
        }
    }
    refuses(
        &["compare", "example:backfill", "--policy", "easy", "--policy", "fcsf"],
        2,
        "did you mean \"fcfs\"",
    );
    refuses(&["compare", "example:backfill", "--set", "tie=instant"], 2, "did you mean \"ties\"");
}

#[test]
fn a_comparison_says_who_wins() {
    let log = Scratch::new(QUEUE);
    let output = command(&["compare", log.path(), "--policy", "fcfs", "--policy", "easy"]);
    let text =
        String::from_utf8(output.stdout).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    // Job 4 no longer waits its 147 s, which halves its user's mean.
    for row in [
        "Jobs whose wait moved most Job Before After 4 2 min 27 s 0 s (−100%)",
        "3 2 2 min 28 s 1 min 14 s (−50%)",
    ] {
        assert!(text.contains(row), "{text}");
    }
    let with_log = json(&["compare", log.path(), "--policy", "easy", "--baseline", "0"]);
    has(&with_log["runs"][0], json!({"formats": ["swf"], "sum_wait_s": 247}));
}

#[test]
fn repeats_tell_a_difference_from_noise() {
    let verdict = |other: &str| {
        let compared = json(&[
            "compare",
            "example:backfill",
            "--policy",
            "easy",
            "--policy",
            other,
            "--seeds",
            "6",
        ]);
        compared["runs"][1]["repeats"]["mean_wait_s"].clone()
    };
    let (different, same) = (verdict("fcfs"), verdict("easy"));
    assert_eq!([&different["within_noise"], &same["within_noise"]], [false, true]);
    assert_ne!(same["values"][0], same["values"][1]);
}

#[test]
fn each_stretch_of_a_wait_has_its_cause() {
    let log = Scratch::new(QUEUE);
    let explain =
        |policy: &str, job: &str| json(&["explain", log.path(), "--policy", policy, "--job", job]);
    assert_eq!(causes(&explain("fcfs", "2")), [("free processors", 100.0)]);
    assert_eq!(causes(&explain("fcfs", "3")), [("jobs ahead", 100.0), ("free processors", 150.0)]);
    let easy = explain("easy", "3");
    assert_eq!(
        causes(&easy),
        [
            ("a reservation", 3.0),
            ("free processors", 13.0),
            ("a reservation", 100.0),
            ("free processors", 150.0)
        ]
    );
    assert!(
        easy["stretches"][0]["detail"]
            .as_str()
            .unwrap()
            .contains("job 2, which was promised a start by 1 min 40 s")
    );
    assert_eq!(
        explain("easy", "4")["sentences"],
        json!(["It did not wait.", "It started, ahead of an earlier job."])
    );
    refuses(&["explain", log.path(), "--job", "77"], 2, "unknown job");

    let recorded = json(&["explain", log.path(), "--job", "3", "--recorded"]);
    has(&recorded, json!({"stretches": [], "replay_matches": null}));
    assert!(
        recorded["sentences"][1].as_str().unwrap().contains(
            "1 other job waiting when it arrived, and 1 that came later started before it"
        )
    );
}

#[test]
fn scattered_gpus_refusals_and_scores_are_told() {
    let nodes = Scratch::new("name,cpus,memory,gpus\na,8,64,2\nb,8,64,2\nc,8,64,0\n");
    let pods = Scratch::new(
        "name,submit,runtime,cpus,gpus\none,0,100,4,1\ntwo,0,200,4,1\nboth,1,10,1,2\n",
    );
    let explain =
        |job: &str| json(&["explain", pods.path(), nodes.path(), "--policy", "lrr", "--job", job]);
    let both = explain("both");
    assert_eq!(causes(&both), [("scattered GPUs", 100.0)]);
    has(&both, json!({"refusals": [{"name": "short of GPUs", "value": 2.0}]}));
    let candidates = &explain("two")["candidates"];
    has(&candidates[0], json!({"node": "b", "chosen": true, "score": 10.0}));
    has(&candidates[1], json!({"node": "a", "chosen": false, "score": 7.5}));
}

#[test]
fn a_plan_finds_the_least_size_or_says_that_there_is_none() {
    let log = Scratch::new(QUEUE);
    // With seven, job 2 starts at once, and the others at 51 s; with eight, only job 4 waits; with nine, none.
    let plan = |goal: &str| json(&["plan", log.path(), "--goal", goal, "--price", "10"]);
    has(
        &plan("max_wait_s<=0"),
        json!({"met": true, "size": 9, "cost": 90.0, "setting": "processors"}),
    );
    has(&plan("Longest wait under 1 min"), json!({"size": 7}));
    // Fewer processors would drop the wide jobs, and seem to do well.
    has(&plan("mean wait under 1 h 30 min"), json!({"size": 4}));
    let hopeless = plan("makespan under 5 s");
    has(&hopeless, json!({"met": false, "size": null}));
    assert!(hopeless["findings"][0]["message"].as_str().unwrap().starts_with("No size meets"));
    refuses(&["plan", log.path(), "--goal", "fast"], 2, "is not a goal");
    refuses(
        &["plan", log.path(), "--goal", "meen wait under 1 h"],
        2,
        "did you mean \"mean_wait_s\"",
    );
    let workers =
        json(&["plan", "example:memory", "--goal", "makespan under 30 min", "--group", "worker"]);
    has(&workers, json!({"met": true, "setting": "group.worker.count", "repeats": null}));
}

#[test]
fn a_plan_says_how_often_its_size_holds_under_other_seeds() {
    // As logged, the short job comes just before the long one, and one processor will do.
    let jobs = [(1, 0, 1), (2, 1, 1000), (3, 5000, 1)].map(|(id, submit, length)| {
        format!("{id} {submit} 0 {length} 1 -1 -1 1 {length} -1 1 1 1 1 1 1 -1 -1\n")
    });
    let log = Scratch::new(format!("; MaxProcs: 2\n{}", jobs.concat()));
    let plan = |goal: &str| json(&["plan", log.path(), "--goal", goal]);
    let lucky = plan("longest wait under 10 s");
    has(&lucky, json!({"size": 1}));
    has(&lucky["repeats"], json!({"seeds": 8, "low": 0.0}));
    assert!((1..8).contains(&lucky["repeats"]["met"].as_u64().unwrap()), "{lucky}");
    assert!(lucky["repeats"]["high"].as_f64().unwrap() > 940.0);
    assert!(lucky["findings"][1]["message"].as_str().unwrap().ends_with("so leave a margin."));
    has(&plan("longest wait under 1 h")["repeats"], json!({"seeds": 8, "met": 8}));
}

#[test]
fn a_plans_picture_shows_one_size_fewer_and_no_half_sizes() {
    let (log, picture) = (Scratch::new(QUEUE), Scratch::new(""));
    let options = ["--set", "processors=9", "--svg", picture.path()];
    json(&[&["plan", log.path(), "--goal", "max_wait_s<=0"], &options[..]].concat());
    let svg = std::fs::read_to_string(picture.path()).unwrap();
    assert!(svg.contains(">8<") && svg.contains(">9<") && !svg.contains(">8."), "{svg}");
}

#[test]
fn a_plan_is_held_against_the_log_unless_something_else_changed() {
    let log = Scratch::new(QUEUE);
    let said = |options: &[&str]| {
        json(&[&["plan", log.path(), "--goal", "mean wait under 1 s"], options].concat())["findings"]
            .to_string()
    };
    // The log's waits sum to 247 s. Under `fcfs` the last job waits 147 s more.
    assert!(said(&["--policy", "fcfs"]).contains("is +60% against the log"));
    assert!(!said(&["--set", "load=2"]).contains("against the log"));
}

#[test]
fn on_kth_the_planned_size_meets_the_goal_and_one_fewer_does_not() {
    let Some(log) = real("batch/swf/KTH-SP2-1996.swf.gz") else { return };
    let size = json(&["plan", &log, "--policy", "easy", "--goal", "mean wait under 1 h"])["size"]
        .as_u64()
        .unwrap();
    let wait = |size: u64| {
        json(&["run", &log, "--set", &format!("processors={size}")])["mean_wait_s"]
            .as_f64()
            .unwrap()
    };
    assert!(wait(size) < 3600.0 && wait(size - 1) >= 3600.0);
}
