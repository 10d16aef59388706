//! Every format has a sample named after it, and inherits these tests.

use crate::compressed::{zip, zstd};
use crate::support::*;
use serde_json::{Value, json};

fn samples() -> Vec<(String, String)> {
    let files: Vec<_> =
        std::fs::read_dir(sample("")).unwrap().map(|entry| entry.unwrap().path()).collect();
    let with_sample = |format: &Value| {
        let name = format["name"].as_str().unwrap();
        let file = files.iter().find(|file| file.file_stem().unwrap() == name).expect(name);
        (name.to_owned(), std::fs::read_to_string(file).unwrap())
    };
    // A headerless dump is never recognised unaided, and a scenario only names other files. Each has its own tests.
    let recognised =
        |format: &&Value| format["name"] != "sacct-mapped" && format["name"] != "scenario";
    json(&["list", "formats"])
        .as_array()
        .unwrap()
        .iter()
        .filter(recognised)
        .map(with_sample)
        .collect()
}

/// The report but for its problems, whose file names and lines differ.
fn figures(contents: impl AsRef<[u8]>) -> Value {
    let mut report = json(&["inspect", Scratch::new(contents).path()]);
    report["problems"].take();
    report
}

#[test]
fn samples_give_the_figures_worked_out_by_hand() {
    for (name, text) in samples() {
        let expected = match name.as_str() {
            "swf" => {
                json!({"jobs": 5, "started": 5, "sum_wait_s": 210, "sum_runtime_s": 400, "makespan_s": 350})
            }
            "openb-nodes" => json!({"nodes": 3, "cpus": 112, "gpus": 6}),
            "openb-pods" => json!({"jobs": 6, "started": 5, "sum_wait_s": 90, "makespan_s": 320}),
            "status-feed" => {
                json!({"partitions": 2, "samples": 2, "pending": 6, "nodes": 3, "gpus": 12})
            }
            "edge-log" => {
                json!({"samples": 3, "finished": 6, "dropped": 4, "utilization": {"cpu": 50, "memory": 35, "gpu": 25}})
            }
            "site-profiles" => json!({"sites": 2}),
            "pool-record" => {
                json!({"finished": 10, "attempts": 15, "repeated_attempts": 3, "mean_runtime_s": 60})
            }
            "vm-schedule" => {
                json!({"jobs": 3, "nodes": 3, "gpus": 1, "makespan_s": 40, "sum_runtime_s": 40})
            }
            "vm-results" => json!({"jobs": 3, "nodes": 2, "makespan_s": 28}),
            "wf-gpu-dag" => {
                json!({"jobs": 3, "edges": 2, "nodes": 2, "gpus": 1, "sum_runtime_s": 59})
            }
            "wfformat" => {
                json!({"jobs": 4, "edges": 4, "sum_runtime_s": 57, "output_bytes": 37_500_000})
            }
            "dax" => json!({"jobs": 3, "edges": 1, "sum_runtime_s": 20}),
            "task-costs" => json!({"jobs": 3, "edges": 3, "nodes": 2, "sum_runtime_s": 13}),
            "nextflow-trace" => {
                json!({"jobs": 3, "failed": 1, "sum_wait_s": 31, "makespan_s": 121, "cpus": 4})
            }
            "pool-transactions" => {
                json!({"jobs": 3, "attempts": 3, "finished": 1, "workers": 2, "gpus": 1, "makespan_s": 50, "lost_core_s": 20})
            }
            "pool-stats" => {
                json!({"samples": 2, "finished": 3, "attempts": 5, "mean_runtime_s": 30})
            }
            "pool-tasks" => json!({"jobs": 4}),
            "pool-workers" => json!({"nodes": 1, "cpus": 8, "gpus": 2}),
            "pool-settings" => json!({"nodes": 3, "cpus": 12}),
            "site-waits" => json!({"sites": 2}),
            "sweep-results" => json!({"runs": 1}),
            "edge-nodes" => json!({"nodes": 2, "cpus": 48, "gpus": 3}),
            "edge-tasks" => json!({"jobs": 4}),
            "alibaba-2020-tasks" => json!({"jobs": 4}),
            "alibaba-2020-machines" => json!({"nodes": 2, "cpus": 192, "gpus": 2}),
            "alibaba-2025" => json!({"jobs": 3, "finished": 2, "sum_wait_s": 10}),
            "kubernetes" => json!({"jobs": 1, "nodes": 1, "sum_wait_s": 4, "pending_pods": 0}),
            "kubernetes-objects" => json!({"jobs": 3}),
            "kueue-queues" => json!({"jobs": null}),
            "kubectl-nodes" => json!({"nodes": 2, "cpus": 79.5, "gpus": 3}),
            "kubectl-pods" => json!({"jobs": 4, "started": 3, "finished": 1, "sum_wait_s": 35}),
            "exported-jobs" => {
                json!({"jobs": 3, "timed_out": 1, "cancelled": 1, "mean_wait_s": 12.5, "makespan_s": 90})
            }
            "exported-attempts" => {
                json!({"jobs": 2, "attempts": 3, "finished": 2, "mean_wait_s": 7.5})
            }
            "pbs-accounting" => {
                json!({"jobs": 2, "nodes": null, "sum_runtime_s": 930, "makespan_s": 940})
            }
            "grid-engine-accounting" => {
                json!({"jobs": 3, "started": 2, "sum_wait_s": 100, "cpus": 4})
            }
            "grid-engine-jsonl" => json!({"jobs": 2, "sum_wait_s": 100, "sum_runtime_s": 130.5}),
            "scontrol-partitions-json" => json!({"partitions": 2}),
            "sacctmgr-assoc-json" | "sacctmgr-qos-json" | "scontrol-reservations-json" => {
                json!({"jobs": null})
            }
            "lsf-acct" => json!({"jobs": 3, "started": 2, "sum_wait_s": 100, "sum_runtime_s": 160}),
            "squeue" => json!({"jobs": 4, "started": 1, "sum_runtime_s": 295}),
            "squeue-json" => json!({"jobs": 3, "started": 1, "sum_runtime_s": 295}),
            "scontrol-nodes-json" => json!({"nodes": 2, "partitions": 2, "cpus": 22, "gpus": 4}),
            "csv-jobs" => json!({"jobs": 3, "sum_wait_s": 660, "makespan_s": 7800}),
            "csv-nodes" => json!({"nodes": 3, "cpus": 160, "gpus": 16}),
            "sacct" => json!({"jobs": 4, "started": 2, "sum_wait_s": 65, "sum_runtime_s": 720}),
            "sacct-json" => json!({"jobs": 1, "sum_wait_s": 5, "sum_runtime_s": 600}),
            "batsim-workload" => json!({"jobs": 2, "cpus": 4}),
            "batsim-jobs" => json!({"jobs": 2, "sum_wait_s": 35, "makespan_s": 50}),
            "scontrol-nodes" => json!({"nodes": 1, "partitions": 2, "cpus": 14, "gpus": 4}),
            "slurm-conf" | "sinfo" => json!({"nodes": 3, "partitions": 2, "cpus": 32, "gpus": 4}),
            "scontrol-partitions" => json!({"partitions": 2}),
            // These hold rules, not figures; the tests of the slurm policy show their effect.
            "sacctmgr-assoc" | "sacctmgr-qos" | "scontrol-config" | "gres-conf" => {
                json!({"jobs": null})
            }
            "sshare" | "sacctmgr-reservations" | "sacctmgr-events" | "scontrol-reservations" => {
                json!({"jobs": null})
            }
            other => panic!("no figures for {other}"),
        };
        let report = figures(text);
        assert_eq!(report["formats"], json!([name]));
        has(&report, expected);
    }
}

#[test]
fn wrappings_change_nothing() {
    for (name, text) in samples() {
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let wrapped: [Vec<u8>; 9] = [
            zstd(text.as_bytes()),
            zip(&[("trace", text.as_bytes())]),
            gzip(&text),
            utf16,
            format!("\u{feff}{text}").into(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.replace('\n', "\n\n").into(),
            format!("[me@login ~]$ cat trace\nA title\n1\n2\n\n{text}\n[me@login ~]$ \n").into(),
        ];
        let clean = figures(&text);
        for (number, contents) in wrapped.iter().enumerate() {
            assert_eq!(figures(contents), clean, "{name}, wrapping {number}");
        }
    }
}

#[test]
fn tables_read_with_any_separator_case_or_repeated_header() {
    let text = std::fs::read_to_string(sample("openb-nodes.csv")).unwrap();
    let (header, rows) = text.split_once('\n').unwrap();
    let repeated = format!("{header}\n,,,,\n{header}\n{rows}");
    for variant in [
        text.replace(',', ";"),
        text.replace(',', "\t"),
        text.replace(',', " | "),
        text.to_uppercase(),
        text.replace('_', " "),
        repeated,
    ] {
        assert_eq!(figures(&variant), figures(&text), "{variant}");
    }
}

#[test]
fn a_damaged_file_never_panics() {
    for (name, text) in samples() {
        let cuts = (1..8).map(|eighth| text[..text.len() * eighth / 8].to_owned());
        let swaps = ["-1", "1e308", "NaN", "99999999999999999999", ""]
            .map(|bad| text.replace("10", bad).replace('4', bad));
        for damaged in cuts.chain(swaps) {
            let status = command(&["inspect", Scratch::new(&damaged).path()]).status.code();
            assert!(matches!(status, Some(0 | 1)), "{name}: {damaged}");
        }
    }
}

#[test]
fn errors_give_the_line_and_the_cause() {
    let cut_gzip = gzip(std::fs::read(sample("swf.txt")).unwrap())[..60].to_vec();
    let cases: [(&[u8], &str); 9] = [
        (b"sn;cpu_milli;memory_mib;gpu\na;2.000;1;1", "thousands or decimals"),
        (b"JobID|Submit|NCPUS\n1|46381.5067|4", "submit is \"46381.5067\", not a date"),
        (b"", "the file is empty"),
        (b"\ndear diary", "line 2: not a known format"),
        (b"\x89PNG\0\0", "not a text file"),
        (&cut_gzip, "gzip data is damaged or cut short"),
        (
            b"title\nsn,memory_mib,gpu\na,1,1",
            "line 2: this looks like openb-nodes, but has no column \"cpu_milli\"",
        ),
        (
            b"title\nsn,cpu_milli,memory_mib,gpu\na,many,1,1",
            "line 3: cpu_milli is \"many\", not a number",
        ),
        (b"title\n{\"a\": {\n\"cores_job_dist\": 5}}", "line 3: invalid type"),
    ];
    for (contents, expected) in cases {
        refuses(&["inspect", Scratch::new(contents).path()], 1, expected);
    }
}

#[test]
fn a_bad_row_among_good_ones_is_counted() {
    let file = Scratch::new("sn,cpu_milli,memory_mib,gpu\na,1000,1,1\nb,1000,1,-2\nc,1000\n");
    let report = json(&["inspect", file.path()]);
    has(&report, json!({"nodes": 1}));
    says(&report, "2 rows skipped as unreadable; the first: gpu is \"-2\"");
    assert_eq!(report["problems"][0]["line"], 3);
}

#[test]
fn a_closing_row_of_totals_is_no_node() {
    let inspect = |rows: &str| {
        let table = Scratch::new(format!("sn,cpu_milli,memory_mib,gpu,model\n{rows}"));
        json(&["inspect", table.path()])
    };
    let closed = inspect("a,2000,64,0,\nb,1000,64,0,\nTotal,3000,128,0,\n,,,,\n");
    has(&closed, json!({"nodes": 2, "cpus": 3}));
    says(&closed, "1 row at the end skipped: it holds totals");
    has(&inspect("total,2000,64,0,\nb,1000,64,0,\n"), json!({"nodes": 2, "cpus": 3}));
}

#[test]
fn a_table_without_a_header_may_have_a_title_and_trailing_separators() {
    let clean = std::fs::read_to_string(sample("alibaba-2020-tasks.csv")).unwrap();
    assert_eq!(figures(format!("Tasks,,,,,,,,,,\n{}", clean.replace('\n', ",\n"))), figures(clean));
}

#[test]
fn a_spreadsheets_day_numbers_are_pointed_out() {
    let table = Scratch::new("submit,start,runtime,cpus\n45413.25,45413.5,60,1\n");
    says(&json(&["inspect", table.path()]), "look like a spreadsheet's day numbers");
    let days = ["--column", "jobs.submit=submit:d", "--column", "jobs.start=start:d"];
    has(&json(&[&["inspect", table.path()], &days[..]].concat()), json!({"sum_wait_s": 21600}));
}

#[test]
fn a_pod_may_name_its_owner_before_its_own_kind() {
    let pod = r#"{"metadata": {"ownerReferences": [{"kind": "Node"}], "name": "a", "creationTimestamp": "2025-03-01T10:00:00Z"},
        "spec": {"containers": [{"resources": {"requests": {"cpu": "2"}}}]}, "status": {"phase": "Running"}, "kind": "Pod"}"#;
    assert_eq!(figures(format!(r#"{{"items": [{pod}]}}"#))["jobs"], 1);
}
