//! Kubernetes lists, the column mapper, and assumed clusters.

use crate::support::*;
use serde_json::json;

#[test]
fn kubernetes_pods_ask_for_their_effective_requests() {
    let (pods, nodes) = (sample("kubectl-pods.json"), sample("kubectl-nodes.json"));
    let (report, jobs) = run_with_jobs(&[&pods, &nodes]);
    assert_eq!(column(&jobs, "cpus"), ["2", "7.25", "3", "1"]);
    assert_eq!(column(&jobs, "gpus"), ["1", "0.5", "1", "1"]);
    assert_eq!(column(&jobs, "nodes"), ["t4", "mig", "t4", ""]);
    says(
        &report,
        "2 node(s) didn't match Pod's node affinity/selector, 1 node(s) were unschedulable",
    );
    says(&json(&["run", &sample("openb-pods.csv"), &nodes]), "1 node skipped: cordoned");
    // The history is on its own nodes, with each pod on a GPU of its own.
    let history = json(&["inspect", &pods, &nodes]);
    assert!(!history["findings"].to_string().contains("already full"));
    assert!(
        String::from_utf8(command(&["export", &pods, &nodes, "--to", "jobs"]).stdout)
            .unwrap()
            .contains("ml/train,0,30,1230,t4,")
    );
}

#[test]
fn the_mapper_shows_its_guess_with_units() {
    let (report, jobs) = run_with_jobs(&[&sample("csv-jobs.csv"), &sample("csv-nodes.csv")]);
    says(&report, "jobs.runtime=duration (min):min jobs.cpus=cpus:count jobs.memory=mem (gb):GiB");
    assert_eq!(column(&jobs, "end_s"), ["1800", "9000", "2400"]);
    assert_eq!(jobs[1]["nodes"], "dgx-1 dgx-2");
}

#[test]
fn unknown_columns_are_mapped_by_hand_and_saved_in_the_link() {
    let table = Scratch::new("wann,dauer,kerne\n0,90000,2\n500,30000,1\n");
    refuses(&["inspect", table.path()], 1, "line 1: a table whose columns are not known");
    let columns = [
        "--column",
        "jobs.submit=Wann:ms",
        "--column",
        "jobs.runtime=dauer:ms",
        "--column",
        "jobs.cpus=kerne",
    ];
    let report = json(&[&["run", table.path()], &columns[..]].concat());
    has(&report, json!({"jobs": 2, "makespan_s": 90}));
    let link = json(&[&["link", table.path()], &columns[..]].concat());
    assert_eq!(json(&["run", table.path(), link["link"].as_str().unwrap()]), report);
    refuses(&["run", table.path(), "--column", "jobs.cpu=kerne"], 2, "did you mean \"jobs.cpus\"");
    refuses(&["run", &sample("csv-jobs.csv"), "--column", "jobs.cpus=nowhere"], 2, "fits no table");

    let headerless = Scratch::new("0,90,2\n5,30,1\n");
    let by_position =
        ["--column", "jobs.submit=1", "--column", "jobs.runtime=2", "--column", "jobs.cpus=3"];
    has(
        &json(&[&["run", headerless.path()], &by_position[..]].concat()),
        json!({"jobs": 2, "makespan_s": 90}),
    );
}

#[test]
fn a_date_that_could_be_two_is_refused() {
    let table = Scratch::new("submit,runtime,cpus\n03/04/2024 10:00,60,1\n");
    refuses(&["inspect", table.path()], 1, "could be March or April");
}

#[test]
fn jobs_without_nodes_get_a_cluster_that_holds_them() {
    for name in [
        "alibaba-2020-tasks.csv",
        "alibaba-2025.csv",
        "kubectl-pods.json",
        "csv-jobs.csv",
        "openb-pods.csv",
    ] {
        let report = json(&["run", &sample(name)]);
        has(&report, json!({"dropped": 0, "violations": 0}));
        says(&report, "no nodes were given: assumed");
        assert!(json(&["inspect", &sample(name)]).get("nodes").is_none());
    }
}
