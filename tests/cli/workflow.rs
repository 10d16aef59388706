//! Small workflows, worked out by hand.

use crate::support::*;
use serde_json::json;

fn edited(name: &str, from: &str, to: &str) -> Scratch {
    let text = std::fs::read_to_string(sample(name)).unwrap();
    assert!(text.contains(from));
    Scratch::new(text.replace(from, to))
}

#[test]
fn a_vm_is_busy_while_it_reads_and_writes() {
    // fetch takes 1 + 9 + 1 on VM 0; fit 3 + 2 + 1 on VM 1's GPU; plot 1 + 10 on VM 0.
    let (report, jobs) = run_with_jobs(&[&sample("wf-gpu-dag.txt")]);
    assert_eq!(column(&jobs, "end_s"), ["11", "17", "28"]);
    assert_eq!(column(&jobs, "gpus"), ["0", "1", "0"]);
    has(
        &report,
        json!({"policy": "heft", "cost": 46, "violations": 0, "lower_bound": {"makespan_s": 26, "cost": 38}}),
    );
}

#[test]
fn in_the_classic_model_transfers_overlap() {
    // b stays with a on the fastest VM; c gets its file after 1 s on the next; d takes no time.
    let (_, jobs) = run_with_jobs(&[&sample("wfformat.json")]);
    assert_eq!(column(&jobs, "start_s"), ["0", "1", "2", "14"]);
    assert_eq!(column(&jobs, "nodes"), ["VM 3", "VM 3", "VM 2", "VM 0"]);
    has(
        &json(&["run", &sample("wfformat.json"), "--set", "bandwidth=2.5"]),
        json!({"makespan_s": 18}),
    );
    has(
        &json(&["run", &sample("wfformat.json"), "--set", "size_scale=5"]),
        json!({"makespan_s": 18}),
    );
}

#[test]
fn vms_can_be_edited_copied_and_added() {
    let run = |set: &str| json(&["run", &sample("wf-gpu-dag.txt"), "--set", set]);
    has(&run("group.vm1.gpu_speed=0"), json!({"makespan_s": 64, "gpus": 0}));
    has(&run("group.vm1.price=10"), json!({"cost": 82}));
    has(&run("group.vm1.bandwidth=30"), json!({"makespan_s": 26}));
    has(&run("group.vm0.count=3"), json!({"nodes": 4, "violations": 0}));
    has(&run("group.big.speed=10"), json!({"nodes": 3, "makespan_s": 12}));
    says(&run("group.vm0.storage=10"), "the files on VM 0 take 50, and it has room for 10");
    says(&run("deadline=20"), "The deadline of 20 slots is exceeded by 8 slots");
    says(&run("budget=40"), "The budget of 40 is exceeded by 6");
    refuses(&["run", &sample("wf-gpu-dag.txt"), "--set", "group.vm9.price=1"], 2, "unknown VM");
}

#[test]
fn an_imported_schedule_is_checked() {
    let inspect = |schedule: &str| json(&["inspect", schedule, &sample("wf-gpu-dag.txt")]);
    let sound = inspect(&sample("vm-results.txt"));
    has(&sound, json!({"durations_confirmed": 3, "violations": 0, "cost": 40}));
    for (from, to, finding) in [
        ("( 13,16 )", "( 12,15 )", "Task fit starts before a parent's data is there"),
        ("( 17,27 )", "( 5,15 )", "Task plot starts while its VM is busy"),
        ("( 17,27 )", "( 17,30 )", "Task plot does not last as long as the instance says"),
        ("fit onGPU: True", "fit onGPU: False", "Task fit is on the GPU where"),
        ("plot onGPU: False ( 17,27 )", "", "Task plot is missing"),
    ] {
        says(&inspect(edited("vm-results.txt", from, to).path()), finding);
    }
    refuses(
        &["inspect", &sample("vm-results.txt"), &sample("dax.xml")],
        1,
        "do not belong together",
    );
}

#[test]
fn an_exported_schedule_reads_back_without_a_fault() {
    for instance in ["wf-gpu-dag.txt", "wfformat.json", "task-costs.csv"].map(sample) {
        let text = Scratch::new(
            command(&["export", &instance, "--policy", "grasp", "--to", "schedule"]).stdout,
        );
        let planned = json(&["run", &instance, "--policy", "grasp"]);
        let expected = json!({"violations": 0, "makespan_s": planned["makespan_s"].as_f64().unwrap().round() as u32, "cost": planned["cost"]});
        has(&json(&["inspect", &instance, text.path()]), expected);
    }
}

#[test]
fn the_front_runs_from_the_fastest_plan_to_the_cheapest() {
    let run =
        |point: &str| json(&["run", "example:pipelines", "--set", "iterations=6", "--set", point]);
    let points = ["point=1", "point=8", "point=24"].map(run);
    let values = |key: &str| points.each_ref().map(|report| report[key].as_f64().unwrap());
    assert!(
        values("makespan_s").is_sorted_by(|a, b| a < b)
            && values("cost").is_sorted_by(|a, b| a > b)
    );
    let best = run("point=0")["objective"].as_f64().unwrap();
    assert!(values("objective").iter().all(|&other| best <= other));
}

#[test]
fn noise_changes_the_run_and_not_the_plan() {
    let calm = json(&["run", "example:fork-join"]);
    let noisy = json(&["run", "example:fork-join", "--set", "noise=0.3"]);
    let figure = |key: &str| noisy["noise"][key].as_f64().unwrap();
    assert!((figure("planned_makespan_s") - calm["makespan_s"].as_f64().unwrap()).abs() < 1e-3);
    assert!(
        figure("planned_makespan_s") < figure("median_makespan_s")
            && figure("median_makespan_s") < figure("p95_makespan_s")
    );
    assert_ne!(noisy["digest"], calm["digest"]);
}

#[test]
fn a_broken_workflow_gets_a_message_that_names_the_cause() {
    for (file, message) in [
        (edited("task-costs.csv", "a,,", "a,c,"), "cycle: a → c → a"),
        (
            edited("wfformat.json", "[\"b\", \"c\"]", "[\"b\", \"z\"]"),
            "task d has an unknown parent, z",
        ),
        (edited("dax.xml", "id=\"three\"", "id=\"one\""), "two tasks are named one"),
        (edited("wf-gpu-dag.txt", "1 2 0\n", "1 7 0\n"), "line 4: there is no file 7"),
        (edited("wf-gpu-dag.txt", "0 10\n10 0\n", "0 10\n"), "ends before its VMs"),
        (Scratch::new("1 1 2 0\n\nin.dat 4.0 1 0\nout.dat 2.0\n"), "older layout"),
    ] {
        refuses(&["inspect", file.path()], 1, message);
    }
    let clamped = json(&["inspect", &sample("dax.xml")]);
    says(&clamped, "1 run time below zero");
    says(&clamped, "1 file size below zero");
}
