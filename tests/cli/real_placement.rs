//! Against the edge scheduler's own output, and the published table of the FGD benchmark.

use crate::claims::{grouped, stated};
use crate::support::*;
use serde_json::json;

#[test]
fn the_edge_policies_decide_as_the_original_does() {
    let Some(folder) = real("placement/edge") else { return };
    let expected = read_csv(&format!("{folder}/placements.csv"));
    // The original's clock is a sum of floats, so the two part at the first tie that it rounds differently.
    // Its bra compares cluster totals, which makes it first fit.
    for (policy, original, agreeing, finished) in [
        ("lrr", "lrr", 14_580, 16_492.0),
        ("dics", "dics", 36_275, 16_155.0),
        ("pgcs4ei", "pgcs4ei", 17_238, 14_825.0),
        ("first-fit", "bra", 17_931, 16_039.0),
    ] {
        let (report, jobs) = run_with_jobs(&[
            &format!("{folder}/nodes.csv"),
            &format!("{folder}/tasks.csv"),
            "--policy",
            policy,
        ]);
        let nodes =
            column(&jobs, "nodes").into_iter().map(|node| if node.is_empty() { "0" } else { node });
        let same = nodes
            .zip(column(&expected, original))
            .take_while(|(ours, theirs)| ours == theirs)
            .count();
        assert_eq!(same, agreeing, "{policy}");
        let ours = report["finished"].as_f64().unwrap();
        assert!((ours / finished - 1.0).abs() < 0.01, "{policy}");
        if policy == "lrr" {
            stated(&format!("`lrr` finishes {} tasks against 16,492", grouped(ours)));
        }
    }
    stated("`dics` makes all 36,275 of the original's decisions, `pgcs4ei` the first 17,238 and");
    stated("`lrr` the first 14,580");
}

#[test]
fn an_exported_log_has_the_originals_means_and_later_logs_open() {
    let Some(folder) = real("placement/edge") else { return };
    let ours = command(&[
        "export",
        &format!("{folder}/nodes.csv"),
        &format!("{folder}/tasks.csv"),
        "--policy",
        "dics",
        "--to",
        "event-log",
    ]);
    let (ours, theirs) = (
        json(&["inspect", Scratch::new(ours.stdout).path()]),
        json(&["inspect", &format!("{folder}/dics_event.json")]),
    );
    has(&ours, json!({"samples": theirs["samples"], "finished": theirs["finished"]}));
    for resource in ["cpu", "memory", "gpu"] {
        assert!(
            (ours["utilization"][resource].as_f64().unwrap()
                - theirs["utilization"][resource].as_f64().unwrap())
            .abs()
                < 0.05
        );
    }
    has(
        &json(&["inspect", &format!("{folder}/upstream_later_lrr_event.json")]),
        json!({"samples": 113}),
    );
    let summary = Scratch::new(
        r#"{"avg_task_make_span": 2.5, "total_finish_task_num": 120, "avg_cpu_utilization": "80.50%"}"#,
    );
    has(
        &json(&["inspect", summary.path()]),
        json!({"finished": 120, "utilization": {"cpu": 80.5}}),
    );
    says(
        &json(&["inspect", &real("founding/edge-event-log.txt").unwrap()]),
        "19,810 of 36,275 tasks (55%) were lost",
    );
}

#[test]
fn the_other_traces_open_and_run() {
    for (file, jobs) in [
        ("alibaba2020_task_excerpt", 10_000),
        ("alibaba2025_dlrm", 23_871),
        ("philly_103959_elasticflow", 876),
    ] {
        let Some(path) = real(&format!("placement/other/{file}.csv")) else { return };
        has(&json(&["run", &path]), json!({"jobs": jobs, "finished": jobs, "violations": 0}));
    }
    has(
        &json(&["inspect", &real("placement/other/alibaba2026_spot_nodes.csv").unwrap()]),
        json!({"nodes": 4278, "gpus": 10_412}),
    );
    refuses(
        &["inspect", &real("placement/other/acme_cluster_summary.csv").unwrap()],
        1,
        "columns are not known",
    );
}

const TRACES: [&str; 9] = [
    "default",
    "cpu050",
    "cpu250",
    "gpushare40",
    "gpushare100",
    "gpuspec10",
    "gpuspec33",
    "multigpu20",
    "multigpu50",
];

/// Ten-seed means of the allocation and the dropped pods.
fn packing(folder: &str, trace: &str, policy: &str) -> [f64; 2] {
    let (pods, nodes) = (
        format!("{folder}/openb_pod_list_{trace}.csv"),
        format!("{folder}/openb_node_list_gpu_node.csv"),
    );
    let run = |seed: u32| {
        json(&[
            "run",
            &pods,
            &nodes,
            "--set",
            "fill=1.3",
            "--policy",
            policy,
            "--seed",
            &seed.to_string(),
        ])
    };
    let reports: Vec<_> = (42..52).map(run).collect();
    ["gpu_allocation_pct", "dropped"]
        .map(|key| reports.iter().map(|report| report[key].as_f64().unwrap()).sum::<f64>() / 10.0)
}

#[test]
fn the_noisier_policies_are_within_a_point_of_the_published_table() {
    let Some(folder) = real("placement/openb") else { return };
    for (policy, published) in [
        ("random", [87.47, 91.24, 80.42, 86.00, 79.44, 87.43, 86.46, 88.69, 90.27]),
        ("dot-product", [90.85, 93.27, 83.81, 89.56, 82.42, 90.39, 89.14, 92.06, 94.85]),
        ("gpu-clustering", [91.88, 93.79, 87.99, 90.02, 82.65, 92.18, 92.12, 93.56, 95.81]),
        ("gpu-packing", [92.00, 93.72, 88.28, 90.03, 82.57, 92.46, 93.22, 93.71, 96.18]),
    ] {
        for (trace, published) in TRACES.into_iter().zip(published) {
            let [ours, _] = packing(&folder, trace, policy);
            assert!((ours - published).abs() <= 1.0, "{policy} on {trace}: {ours}");
        }
    }
    stated("four other policies are within one point of their published figures");
}

#[test]
fn best_fit_and_fgd_match_the_published_table_and_foresight_beats_it() {
    let Some(folder) = real("placement/openb") else { return };
    let published_best_fit = [93.08, 93.79, 91.45, 91.69, 85.01, 93.30, 93.09, 93.93, 95.74];
    let published_fgd = [95.39, 95.21, 93.41, 94.15, 86.90, 94.95, 94.55, 95.65, 97.18];
    let mut table = Vec::new();
    for (row, trace) in TRACES.into_iter().enumerate() {
        let [[best_fit, _], [fgd, fgd_drops], [foresight, foresight_drops]] =
            ["best-fit", "fgd", "foresight"].map(|policy| packing(&folder, trace, policy));
        let cells = [
            format!("{best_fit:.2} | {:.2}", published_best_fit[row]),
            format!("{fgd:.2} ({}) | {:.2}", grouped(fgd_drops), published_fgd[row]),
            format!("{foresight:.2} ({})", grouped(foresight_drops)),
        ];
        let line = format!("| {trace} | {} |", cells.join(" | "));
        assert!((best_fit - published_best_fit[row]).abs() <= 0.5, "{line}");
        assert!((fgd - published_fgd[row]).abs() <= 0.5, "{line}");
        assert!(foresight > fgd && foresight_drops <= fgd_drops, "{line}");
        assert!(trace != "default" || foresight >= 96.0, "{line}");
        table.push(line);
    }
    stated(&table.join("\n"));
}
