//! Runs of the real Work Queue and TaskVine.

use crate::support::*;
use serde_json::{Value, json};

const RUNS: [&str; 7] = [
    "wq-mixed-gpu",
    "wq-late-idle",
    "wq-fast-abort",
    "wq-fast-abort-inert",
    "wq-factory",
    "wq-worst-order",
    "vine-evict",
];

fn expected(folder: &str) -> Value {
    serde_json::from_slice(&std::fs::read(format!("{folder}/expected.json")).unwrap()).unwrap()
}

fn tables(folder: &str) -> [String; 3] {
    ["tasks.csv", "workers.csv", "settings.json"].map(|name| format!("{folder}/{name}"))
}

/// How far the median makespan of fifteen seeds is from the real one.
fn error(folder: &str, files: &[&str]) -> f64 {
    let makespan = |seed: u32| {
        json(&[&["run", "--seed", &seed.to_string()], files].concat())["makespan_s"]
            .as_f64()
            .unwrap()
    };
    let mut makespans: Vec<f64> = (0..15).map(makespan).collect();
    makespans.sort_by(f64::total_cmp);
    (makespans[7] / expected(folder)["makespan_s"].as_f64().unwrap() - 1.0).abs()
}

#[test]
fn every_file_of_the_real_programs_opens_with_its_counts() {
    for name in RUNS {
        let Some(folder) = real(&format!("pool/runs/{name}")) else { return };
        let (log, expected) =
            (json(&["inspect", &format!("{folder}/transactions.log")]), expected(&folder));
        has(
            &log,
            json!({"jobs": expected["tasks"], "finished": expected["done"], "attempts": expected["dispatches"]}),
        );
        for (key, known) in [
            ("makespan_s", "makespan_s"),
            ("allocated_core_s", "allocated_core_s"),
            ("connected_core_s", "connected_core_s"),
            ("lost_core_s", "requeued_core_s"),
        ] {
            assert!(
                (log[key].as_f64().unwrap() - expected[known].as_f64().unwrap()).abs() < 0.006,
                "{name}: {key}"
            );
        }
        let inspect = |file: &str| {
            let mut report = json(&["inspect", &format!("{folder}/{file}")]);
            assert!(!report["findings"].to_string().contains("add up"), "{name}/{file}");
            report["problems"].take();
            report
        };
        for view in ["catalog-mid.text", "catalog-mid.newclassads", "catalog-mid-detail.html"] {
            assert_eq!(inspect(view), inspect("catalog-mid.json"), "{name}/{view}");
        }
        for file in std::fs::read_dir(&folder)
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        {
            if file.starts_with("catalog-final")
                || ["stats.log", "performance.log"].contains(&file.as_str())
            {
                has(
                    &inspect(&file),
                    json!({"finished": expected["done"], "attempts": expected["dispatches"]}),
                );
            } else if file.starts_with("catalog") {
                has(&inspect(&file), json!({"formats": ["pool-record"]}));
            }
        }
    }
    for (file, counts) in [
        (
            "2025-gpu-inference.transactions",
            json!({"workers": 183, "attempts": 690, "finished": 430, "failed": 199}),
        ),
        ("2025-gpu-inference.performance", json!({"attempts": 690})),
        (
            "2023-chemistry.transactions",
            json!({"workers": 131, "attempts": 1237, "finished": 1228}),
        ),
        ("2023-early-blast.transactions", json!({"workers": 50, "attempts": 100, "finished": 100})),
    ] {
        has(&json(&["inspect", &real(&format!("pool/public/vine-{file}.log")).unwrap()]), counts);
    }
}

#[test]
fn a_log_replays_within_a_tenth_of_its_makespan() {
    // A log holds neither the abort multiplier nor `wait-for-workers`.
    for name in RUNS.into_iter().filter(|name| !["wq-fast-abort", "wq-worst-order"].contains(name))
    {
        let Some(folder) = real(&format!("pool/runs/{name}")) else { return };
        assert!(error(&folder, &[&format!("{folder}/transactions.log")]) < 0.1, "{name}");
    }
}

#[test]
fn the_tables_give_the_real_makespans() {
    for name in ["wq-mixed-gpu", "wq-late-idle", "wq-fast-abort", "vine-evict", "wq-factory"] {
        let Some(folder) = real(&format!("pool/runs/{name}")) else { return };
        assert!(error(&folder, &tables(&folder).each_ref().map(String::as_str)) < 0.05, "{name}");
    }
}

/// Each real dispatch is repeated on that worker alone, since real ties are broken arbitrarily.
#[test]
fn every_allocation_is_the_real_one() {
    let mut compared = 0;
    for name in RUNS {
        let Some(folder) = real(&format!("pool/runs/{name}")) else { return };
        let [tasks, workers, settings] = tables(&folder);
        let (workers, real) = (
            std::fs::read_to_string(workers).unwrap(),
            read_csv(&format!("{folder}/attempts.csv")),
        );
        for host in column(&real, "host").into_iter().collect::<std::collections::BTreeSet<_>>() {
            let own =
                workers.lines().filter(|line| line.starts_with("host") || line.starts_with(host));
            let alone = Scratch::new(
                own.map(|line| line.rsplit_once(',').unwrap().0).collect::<Vec<_>>().join("\n"),
            );
            let simulated = exported(&[
                &tasks,
                alone.path(),
                &settings,
                "--set",
                "fast_abort=",
                "--to",
                "attempts",
            ]);
            for attempt in real.iter().filter(|attempt| attempt["host"] == host) {
                let own = simulated.iter().find(|row| row["id"] == attempt["task_id"]).unwrap();
                assert_eq!(
                    [&own["cpus"], &own["memory_mib"], &own["disk_mib"], &own["gpus"]],
                    ["cores", "memory_mb", "disk_mb", "gpus"].map(|key| &attempt[key]),
                    "{name}: {attempt:?}"
                );
                compared += 1;
            }
        }
    }
    assert_eq!(compared, 295 + 57);
}

#[test]
fn worst_fit_fills_the_smallest_worker_first_as_the_real_one_does() {
    let Some(folder) = real("pool/runs/wq-worst-order") else { return };
    let [tasks, workers, settings] = tables(&folder);
    let (own, real) = (
        exported(&[&tasks, &workers, &settings, "--to", "attempts"]),
        read_csv(&format!("{folder}/attempts.csv")),
    );
    assert_eq!(column(&own, "node")[..12], column(&real, "host")[..12]);
}

#[test]
fn the_founding_record_is_diagnosed_and_fitted() {
    let Some(file) = real("founding/work-queue-record.txt") else { return };
    let report = json(&["inspect", &file]);
    for finding in [
        "35.8 min",
        "98.7% of 19 h 20 min waiting",
        "not the bottleneck",
        "39 repeated attempts",
        "111 of 122 departures were idle",
        "One task holds all 4 GPUs",
        "history view",
    ] {
        says(&report, finding);
    }
    let (fitted, without_gpus) =
        (json(&["run", &file]), json(&["run", &file, "--set", "task_gpus=0"]));
    says(&fitted, "generated ones that fit its means");
    let makespan = |report: &Value| report["makespan_s"].as_f64().unwrap();
    assert!(
        (makespan(&fitted) / 69_599.0 - 1.0).abs() < 0.1
            && makespan(&without_gpus) < makespan(&fitted) / 3.0
    );
}
