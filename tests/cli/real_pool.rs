//! Runs of the real Work Queue and TaskVine.

use crate::claims::{signed_percent, stated};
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

/// Over fifteen seeds.
fn median_makespan(files: &[&str]) -> f64 {
    let makespan = |seed: u32| {
        json(&[&["run", "--seed", &seed.to_string()], files].concat())["makespan_s"]
            .as_f64()
            .unwrap()
    };
    let mut makespans: Vec<f64> = (0..15).map(makespan).collect();
    makespans.sort_by(f64::total_cmp);
    makespans[7]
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
fn logs_and_tables_give_makespans_near_the_real_ones() {
    // The largest errors allowed, from the log and from the tables.
    for (name, label, most) in [
        ("wq-mixed-gpu", "mixed GPU", [0.1, 0.05]),
        ("wq-late-idle", "late workers", [0.1, 0.05]),
        ("wq-factory", "factory", [0.1, 0.05]),
        ("vine-evict", "evictions", [0.1, 0.05]),
        ("wq-fast-abort-inert", "unused fast abort", [0.1, 0.1]),
        ("wq-fast-abort", "fast abort", [0.1, 0.05]),
        ("wq-worst-order", "worst fit", [0.15, 0.1]),
    ] {
        let Some(folder) = real(&format!("pool/runs/{name}")) else { return };
        let real = expected(&folder)["makespan_s"].as_f64().unwrap();
        let makespans = [
            median_makespan(&[&format!("{folder}/transactions.log")]),
            median_makespan(&tables(&folder).each_ref().map(String::as_str)),
        ];
        for (makespan, most) in makespans.into_iter().zip(most) {
            assert!((makespan / real - 1.0).abs() < most, "{name}: {makespan} against {real}");
        }
        let errors = makespans.map(|makespan| signed_percent(makespan, real));
        stated(&format!("| {label} | {} |", errors.join(" | ")));
    }
}

#[test]
fn a_public_log_replays_as_the_manual_states() {
    let Some(log) = real("pool/public/vine-2023-early-blast.transactions.log") else { return };
    let real = json(&["inspect", &log])["makespan_s"].as_f64().unwrap();
    stated(&format!("| public BLAST | {} |", signed_percent(median_makespan(&[&log]), real)));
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
    stated(&format!("all {compared} allocations"));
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
