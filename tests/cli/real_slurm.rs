//! Real Slurm's dumps, and the model held against what real Slurm did.

use crate::claims::{signed_percent, stated};
use crate::support::*;
use serde_json::{Value, json};

#[test]
fn dumps_give_the_known_counts() {
    let cases = [
        ("batch/micro/sacct.psv", json!({"jobs": 500, "started": 500, "sum_wait_s": 6150677})),
        (
            "batch/sacct/xdmod-pozidriv-noheader.psv.gz",
            json!({"jobs": 11704, "started": 11285, "sum_wait_s": 75471398}),
        ),
        (
            "batch/sacct/fox-gpu-noheader.psv",
            json!({"jobs": 122, "started": 87, "sum_wait_s": 3015365}),
        ),
        ("batch/sacct/meta-arrays-steps-4col.psv", json!({"jobs": 306})),
        ("slurm/w1-baseline/sacct-fixed.txt", json!({"jobs": 350, "sum_wait_s": 17125})),
    ];
    for (name, expected) in cases {
        let Some(path) = real(name) else { return };
        has(&json(&["inspect", &path]), expected);
    }
}

#[test]
fn every_file_of_a_named_format_opens() {
    let foreign = [
        "fox-nodes",
        "fox-partitions",
        "jobcomp",
        "requests",
        "topology",
        "jobmap",
        "sdiag",
        "workload.csv",
    ];
    for folder in
        ["batch/sacct", "batch/cluster", "batch/batsim", "batch/micro", "slurm/w1-baseline"]
    {
        let Some(folder) = real(folder) else { return };
        for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let (name, path) = (entry.file_name().into_string().unwrap(), entry.path());
            let args = ["inspect", path.to_str().unwrap()];
            match foreign.iter().any(|start| name.starts_with(start)) {
                true => refuses(&args, 1, "known"),
                false => assert!(json(&args)["formats"][0].is_string(), "{name}"),
            }
        }
    }
}

#[test]
fn four_forms_of_one_dump_give_the_same_run() {
    let Some(folder) = real("slurm/w1-baseline") else { return };
    let conf = format!("{folder}/slurm.conf");
    let jobs = |name| {
        let mut rows = run_with_jobs(&[&format!("{folder}/{name}"), &conf]).1;
        // Only the JSON has the names that users gave their jobs.
        for row in &mut rows {
            row.remove("name");
        }
        rows
    };
    let delimited = jobs("sacct.psv");
    assert_eq!(delimited.len(), 350);
    for name in ["sacct-steps.psv", "sacct-fixed-wide.txt", "sacct.json"] {
        assert!(jobs(name) == delimited, "{name}");
    }
    refuses(&["run", &format!("{folder}/sacct-fixed.txt"), &conf], 1, "truncated");
}

/// The mean wait under each of so many seeds, and the waits' correlation with the dump's.
fn by_seed(dump: &str, conf: &str, seeds: u32) -> [Vec<f64>; 2] {
    let run =
        |seed: u32| json(&["run", dump, conf, "--ensemble", "1", "--seed", &seed.to_string()]);
    let runs: Vec<Value> = (0..seeds).map(run).collect();
    ["/mean_wait_s", "/backtest/correlation"]
        .map(|key| runs.iter().map(|run| run.pointer(key).unwrap().as_f64().unwrap()).collect())
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let covariance = |a: &[f64], b: &[f64]| {
        mean(&Vec::from_iter(a.iter().zip(b).map(|(a, b)| a * b))) - mean(a) * mean(b)
    };
    covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt()
}

/// The waits in both real runs of a configuration. Job ids differ between runs, so the order is
/// that of the workload's own keys.
fn real_waits(folder: &str) -> [Vec<f64>; 2] {
    ["", "-repeat"].map(|run| {
        let jobs = exported(&[&format!("{folder}{run}/sacct.psv"), "--to", "jobs"]);
        let mut keys = read_csv(&format!("{folder}{run}/jobmap.csv"));
        keys.sort_by_key(|row| row["key"].clone());
        let wait = |id| jobs.iter().find(|job| job["id"] == id).unwrap()["wait_s"].parse().unwrap();
        column(&keys, "JobID").into_iter().map(wait).collect()
    })
}

#[test]
fn one_dump_predicts_what_real_slurm_did_under_three_configurations() {
    let Some(folder) = real("slurm") else { return };
    let dump = format!("{folder}/w1-baseline/sacct.psv");
    let compare = |name: &str, label: &str| {
        let [waits, correlations] = by_seed(&dump, &format!("{folder}/{name}/slurm.conf"), 64);
        let (model, real) = (mean(&waits), mean(&real_waits(&format!("{folder}/{name}")).concat()));
        assert!((model / real - 1.0).abs() <= 0.12, "{name}: {model} against {real}");
        stated(&format!(
            "| {label} | {real:.1} s | {model:.1} s | {} |",
            signed_percent(model, real)
        ));
        (model, real, mean(&correlations))
    };
    let (baseline, real_baseline, with_real) = compare("w1-baseline", "baseline");
    let (more_gpus, real_more_gpus, _) = compare("w1-gpu-plus1", "one more GPU node");
    compare("w1-no-backfill", "no backfill");

    assert!((more_gpus / baseline - real_more_gpus / real_baseline).abs() <= 0.1);
    stated(&format!(
        "mean wait by {} in the model, and by {} on real Slurm",
        signed_percent(more_gpus, baseline),
        signed_percent(real_more_gpus, real_baseline)
    ));
    assert!(with_real >= 0.85, "{with_real}");
    let [first, repeat] = real_waits(&format!("{folder}/w1-baseline"));
    let between_real = correlation(&first, &repeat);
    stated(&format!("real ones at {with_real:.2}, and two real runs at {between_real:.2}"));
}

#[test]
fn a_cluster_with_features_and_gpus_is_replayed() {
    let Some(folder) = real("batch/micro") else { return };
    let (dump, requests) = (
        std::fs::read_to_string(format!("{folder}/sacct.psv")).unwrap(),
        read_csv(&format!("{folder}/requests.csv")),
    );
    let (header, rows) = dump.split_once('\n').unwrap();
    let nodes_at = header.split('|').position(|name| name == "NNodes").unwrap();
    let mut joined = format!("{header}|ReqTRES|Constraints\n");
    for row in rows.lines() {
        let cells: Vec<&str> = row.split('|').collect();
        let request = requests.iter().find(|request| request["JobID"] == cells[0]).unwrap();
        let total = |key: &str| {
            request[key]
                .parse::<u32>()
                .ok()
                .map(|each| each * cells[nodes_at].parse::<u32>().unwrap())
        };
        let tres = [
            total("GresGpuPerNode").map(|n| format!("gres/gpu={n}")),
            total("MemPerNodeMB").map(|n| format!("mem={n}M")),
        ];
        joined += &format!(
            "{row}|{}|{}\n",
            Vec::from_iter(tres.into_iter().flatten()).join(","),
            request["Constraint"]
        );
    }
    let range = |mut values: Vec<f64>| {
        values.sort_by(f64::total_cmp);
        [values[0], values[7]]
    };
    let [waits, [least, most]] =
        by_seed(Scratch::new(joined).path(), &format!("{folder}/slurm.conf"), 8).map(range);
    let real = 6_150_677.0 / 500.0;
    assert!(waits.iter().all(|wait| (wait / real - 1.0).abs() <= 0.1), "{waits:?}");
    assert!(least > 0.75, "{least}");
    let [low, high] = waits.map(|wait| signed_percent(wait, real));
    stated(&format!("is {low} to {high}, and the correlation {least:.2} to {most:.2}"));
}

#[test]
fn the_status_feed_yields_its_findings() {
    let Some(feed) = real("founding/slurm-status-feed.txt") else { return };
    let report = json(&["inspect", &feed]);
    says(&report, "partitions with no nodes: 8 in nogpfs, 2 in pascal, 1 in turing");
    says(
        &report,
        "1,104 or more jobs were pending while at least 90 of 96 cores sat idle, in 46 of 48",
    );
    says(&report, "990 of the 1,215 pending jobs (81%)");
}
