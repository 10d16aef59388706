//! Placement settings and models, on cases worked out by hand.

use crate::support::*;
use serde_json::json;

/// The nodes that a policy picks. Rows are `cores,GiB,GPUs`; pods arrive a second apart and stay.
fn choices(nodes: &[&str], pods: &[&str], options: &str) -> Vec<String> {
    let nodes: String =
        nodes.iter().zip('a'..).map(|(row, name)| format!("{name},{row}\n")).collect();
    let pods: String =
        pods.iter().zip(0..).map(|(row, time)| format!("{time},1000,{row}\n")).collect();
    let nodes = Scratch::new(format!("node,cpus,memory_gib,gpus\n{nodes}"));
    let pods = Scratch::new(format!("submit,runtime,cpus,memory_gib,gpus\n{pods}"));
    let mut words = options.split(' ');
    let mut args = vec![
        nodes.path(),
        pods.path(),
        "--set",
        "unplaced=drop",
        "--policy",
        words.next().unwrap(),
    ];
    args.extend(words.flat_map(|setting| ["--set", setting]));
    run_with_jobs(&args).1.iter().map(|job| job["nodes"].clone()).collect()
}

#[test]
fn kube_strategies_and_weights() {
    let (nodes, pods) = (["16,16,4", "16,16,4"], ["4,4,1", "4,4,1"]);
    assert_eq!(choices(&nodes, &pods, "kube"), ["a", "b"]);
    assert_eq!(choices(&nodes, &pods, "kube strategy=most-allocated"), ["a", "a"]);
    assert_eq!(choices(&nodes, &pods, "kube strategy=requested-to-capacity"), ["a", "a"]);
    assert_eq!(
        choices(&nodes, &pods, "kube strategy=requested-to-capacity curve=0:10,100:1"),
        ["a", "b"]
    );
    for balance in ["classic", "change"] {
        assert_eq!(
            choices(
                &nodes,
                &["8,1,0", "1,8,0"],
                &format!("kube strategy=balanced balance={balance}")
            ),
            ["a", "a"]
        );
    }
    // Packing ignores GPUs until they have a weight.
    let (nodes, pods) = (["8,8,8", "16,16,1"], ["1,1,1"]);
    assert_eq!(choices(&nodes, &pods, "kube strategy=most-allocated balance_weight=0"), ["a"]);
    assert_eq!(
        choices(&nodes, &pods, "kube strategy=most-allocated gpu_weight=1 balance_weight=0"),
        ["b"]
    );
    refuses(
        &["run", "example:gpus", "--policy", "kube", "--set", "curve=50:1,0:3"],
        2,
        "rising order",
    );
    has(
        &json(&["run", "example:packing", "--policy", "kube", "--set", "search=sampled"]),
        json!({"violations": 0}),
    );
}

#[test]
fn the_edge_tables_select_the_edge_model() {
    let (nodes, tasks) = (sample("edge-nodes.csv"), sample("edge-tasks.csv"));
    let (report, jobs) = run_with_jobs(&[&nodes, &tasks]);
    has(&report, json!({"policy": "lrr", "finished": 3, "dropped": 1}));
    // One decision each millisecond. Task a is on the wrong model; c does not fit beside the baseline load.
    assert_eq!(column(&jobs, "start_s"), ["1.001", "1.002", "", "3"]);
    assert_eq!(column(&jobs, "end_s"), ["5.101", "2.502", "", "4.25"]);
    says(&report, "1 task landed on the wrong GPU model");
    has(&json(&["run", &nodes, &tasks, "--set", "baseline=0"]), json!({"dropped": 0}));

    let log = Scratch::new(command(&["export", &nodes, &tasks, "--to", "event-log"]).stdout);
    has(
        &json(&["inspect", log.path()]),
        json!({"formats": ["edge-log"], "samples": 27, "finished": 3, "dropped": 1}),
    );
}

#[test]
fn mig_instances_keep_to_their_slots() {
    // Two 3g instances leave a compute slice free, but no memory slice for the 1g one.
    let pods = Scratch::new(
        "id,submit,runtime,cpus,mig\na,0,10,1,3g.20gb\nb,0,20,1,3g.20gb\nc,1,5,1,1g.5gb\nd,2,5,1,4g.20gb\ne,3,5,1,3g.40gb\n",
    );
    let nodes = Scratch::new("node,cpus,gpus,model\nn,8,1,A100\n");
    let (report, jobs) =
        run_with_jobs(&[pods.path(), nodes.path(), "--set", "group.1xA100-8c-0g.mig=40gb"]);
    // When a leaves slices 4 to 7, d still waits for slices 0 to 3.
    assert_eq!(column(&jobs, "start_s"), ["0", "0", "10", "20", ""]);
    says(&report, "no node offers those MIG instances");
}

#[test]
fn a_gang_starts_whole_or_not_at_all() {
    let pods = Scratch::new(
        "id,submit,runtime,cpus,gpus,workers\none,0,10,1,1,1\ngang,1,5,1,8,2\nsmall,2,3,1,8,1\nvast,3,5,1,8,3\n",
    );
    let (report, jobs) = run_with_jobs(&[pods.path(), &sample("csv-nodes.csv")]);
    assert_eq!(column(&jobs, "start_s"), ["0", "10", "2", ""]);
    assert_eq!(jobs[1]["nodes"], "dgx-1 dgx-2");
    says(&report, "too few nodes are large enough");
}

#[test]
fn node_groups_are_added_changed_and_thinned() {
    let run = |settings: &[&str]| json(&[&["run", "example:gpus"], settings].concat());
    has(&run(&["--set", "group.8xh100.count=2"]), json!({"nodes": 10, "gpus": 72}));
    has(
        &run(&["--set", "group.4xt4.gpus=1", "--set", "group.8xv100.count=3"]),
        json!({"nodes": 5, "gpus": 26}),
    );
    has(&run(&["--set", "node_share=0.5"]), json!({"nodes": 4, "gpus": 28}));
    says(&run(&["--set", "load=0.001"]), "There is no contention");
    refuses(&["run", "example:gpus", "--set", "group.4xt5.count=1"], 2, "did you mean \"4xt4\"");
}

#[test]
fn the_packing_test_reports_its_waste_and_curve() {
    let report = json(&["run", "example:packing", "--policy", "best-fit"]);
    says(&report, "end up stranded");
    let curve = Scratch::new(
        command(&["export", "example:packing", "--policy", "best-fit", "--to", "curve"]).stdout,
    );
    let curve = read_csv(curve.path());
    let at = |row: usize, name: &str| curve[row][name].parse::<f64>().unwrap();
    assert!((at(50, "allocated_pct") - 50.0).abs() < 1.0);
    assert!(
        (at(130, "allocated_pct") - report["gpu_allocation_pct"].as_f64().unwrap()).abs() < 0.1
    );
    assert!(
        (at(130, "fragmented_pct") - report["fragmentation_pct"].as_f64().unwrap()).abs() < 0.1
    );
    let saving = json(&["run", "example:packing", "--policy", "pwr"]);
    assert!(saving["mean_power_w"].as_f64() < report["mean_power_w"].as_f64());
}
