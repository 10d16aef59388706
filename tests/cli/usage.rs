//! `schedarium usage`, the filter, right-sizing and the report.

use crate::measured::{NEXTFLOW, STEPS};
use crate::support::*;
use serde_json::{Value, json};
use std::collections::BTreeMap;

fn usage(log: &str, options: &[&str]) -> Value {
    json(&[&["usage", Scratch::new(log).path()], options].concat())
}

fn values(report: &Value, keys: &[&str]) -> Value {
    let row = |row: &Value| keys.iter().map(|&key| row[key].clone()).collect::<Value>();
    report["rows"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn a_job_is_split_between_months_and_counted_in_the_one_of_its_submission() {
    let report = usage(STEPS, &["--by", "account,month"]);
    assert_eq!(
        values(
            &report,
            &[
                "month",
                "account",
                "jobs",
                "core_hours",
                "gpu_hours",
                "billing_hours",
                "energy_kwh",
                "mean_wait_s"
            ]
        ),
        json!([
            ["2026-01", "bio", 1, 8, 2, 16, 0.5, 3600],
            ["2026-02", "bio", 0, 24, 6, 48, 1.5, null],
            ["2026-02", "geo", 2, 22, 8, 22, null, 1800],
        ])
    );
    has(
        &report["total"],
        json!({"jobs": 3, "core_hours": 54, "gpu_hours": 16, "mean_wait_s": 2400, "median_wait_s": 3600}),
    );
    // 1 February 2026 is a Sunday.
    assert_eq!(
        values(&usage(STEPS, &["--by", "week"]), &["week", "core_hours"]),
        json!([["2026-01-26", 54]])
    );
    let february = usage(STEPS, &["--since", "2026-02-01"]);
    has(&february["total"], json!({"jobs": 2, "core_hours": 46}));
}

#[test]
fn waste_is_of_the_measured_jobs_alone() {
    let report = usage(STEPS, &["--by", "user"]);
    let keys = [
        "user",
        "cpu_efficiency_pct",
        "wasted_core_hours",
        "wasted_memory_gib_hours",
        "wasted_gpu_hours",
        "time_efficiency_pct",
    ];
    assert_eq!(values(&report, &keys)[1], json!(["bob", null, null, null, null, 100]));
    has(
        &report["total"],
        json!({"cpu_efficiency_pct": 25, "wasted_core_hours": 24, "wasted_memory_gib_hours": 96, "wasted_gpu_hours": 6, "unused_limit_hours": 20}),
    );
    says(&report, "CPU use is known for 59% of the core-hours");
}

#[test]
fn prices_give_a_cost_and_the_carbon_factor_emissions() {
    let rates = ["--core-hour-price", "0.5", "--gpu-hour-price", "2", "--carbon-factor", "0.25"];
    has(&usage(STEPS, &rates)["total"], json!({"cost": 59, "emissions_kg": 0.5}));
    assert_eq!(usage(STEPS, &[])["total"].get("cost"), None);
}

#[test]
fn one_filter_serves_usage_exports_and_links() {
    let (log, filter) = (Scratch::new(STEPS), "user == \"bob\" && node_count > 1");
    has(&usage(STEPS, &["--where", filter])["total"], json!({"jobs": 1, "core_hours": 20}));
    let rows = exported(&[log.path(), "--to", "jobs", "--where", filter, "--anonymise"]);
    assert_eq!(column(&rows, "id"), ["job2"]);
    for format in ["jobs-json", "chrome-trace"] {
        let none = text(&["export", log.path(), "--to", format, "--where", "cpus > 99"]);
        assert!(serde_json::from_str::<Value>(&none).is_ok() && !none.contains("bob"), "{none}");
    }
    let link = text(&["link", log.path(), "--where", filter]);
    has(&json(&["usage", link.trim(), log.path()])["total"], json!({"jobs": 1, "core_hours": 20}));
    // An unknown efficiency is neither low nor high.
    has(&usage(STEPS, &["--where", "!(cpu_efficiency_pct > 50)"])["total"], json!({"jobs": 1}));
    has(&usage(STEPS, &["--where", "cpus > 99"]), json!({"rows": []}));
    refuses(&["usage", log.path(), "--where", "cpus > 1 && usr == 'a'"], 2, "character 13");
    refuses(&["usage", log.path(), "--by", "acount"], 2, "did you mean \"account\"");
    refuses(&["usage", log.path(), "--by", "day,week"], 2, "one may be a period");
    refuses(&["export", log.path(), "--to", "metrics", "--where", filter], 2, "--where");
}

#[test]
fn accounts_roll_up_to_their_parents_unless_anonymised() {
    let (log, tree) = (
        Scratch::new(STEPS),
        Scratch::new(
            "Account|User|ParentName|Share\nscience||root|1\nbio||science|1\ngeo||science|1\n",
        ),
    );
    let report = json(&["usage", log.path(), tree.path()]);
    has(&report["tree"][0], json!({"account": "science", "parent": "root", "core_hours": 54}));
    has(&report["tree"][2], json!({"account": "geo", "parent": "science", "core_hours": 22}));
    let hidden = text(&["usage", log.path(), tree.path(), "--anonymise"]);
    assert!(hidden.contains("account1") && !hidden.contains("science") && !hidden.contains("bio"));
}

/// Two jobs that each take the whole node, and use a tenth of it.
const GREEDY: &str = "\
JobID|JobName|User|Submit|Start|End|State|Timelimit|AllocTRES|NodeList|TotalCPU|MaxRSS
1|fit1|ann|2026-03-02T00:00:00|2026-03-02T00:00:00|2026-03-02T01:00:00|COMPLETED|10:00:00|cpu=8,mem=10G,node=1|n1|00:48:00|
1.batch|batch||2026-03-02T00:00:00|2026-03-02T00:00:00|2026-03-02T01:00:00|COMPLETED||cpu=8,mem=10G,node=1|n1|00:48:00|1G
2|fit2|bob|2026-03-02T00:00:00|2026-03-02T01:00:00|2026-03-02T02:00:00|COMPLETED|10:00:00|cpu=8,mem=10G,node=1|n1|00:48:00|
2.batch|batch||2026-03-02T01:00:00|2026-03-02T01:00:00|2026-03-02T02:00:00|COMPLETED||cpu=8,mem=10G,node=1|n1|00:48:00|1G
";
const NODE: &str = "SelectTypeParameters=CR_Core_Memory\nNodeName=n1 CPUs=8 RealMemory=10240\nPartitionName=all Nodes=n1\n";

#[test]
fn right_sized_jobs_ask_for_their_use_and_a_margin() {
    let (log, conf) = (Scratch::new(GREEDY), Scratch::new(NODE));
    let run = |options: &[&str]| {
        run_with_jobs(&[&[log.path(), conf.path(), "--policy", "fcfs"], options].concat())
    };
    let (report, rows) = run(&["--set", "right_size=all"]);
    assert_eq!(["cpus", "memory_mib", "limit_s"].map(|key| &*rows[0][key]), ["1", "1280", "4320"]);
    has(&report, json!({"sum_wait_s": 0, "violations": 0}));
    has(&run(&["--set", "right_size=cpus"]).0, json!({"sum_wait_s": 3600}));
    let only_bob = run(&[
        "--set",
        "right_size=time",
        "--set",
        "right_size_users=bob",
        "--set",
        "right_size_margin_pct=50",
    ])
    .1;
    assert_eq!(column(&only_bob, "limit_s"), ["36000", "5400"]);
    refuses(
        &["run", log.path(), "--set", "right_size=time", "--set", "right_size_users=bo"],
        2,
        "did you mean \"bob\"",
    );
    refuses(&["run", "example:slurm", "--set", "right_size=memory"], 2, "would change nothing");

    let both = json(&[
        "usage",
        log.path(),
        conf.path(),
        "--recorded",
        "--policy",
        "fcfs",
        "--set",
        "right_size=all",
    ]);
    assert_eq!([0, 1].map(|run| both["runs"][run]["total"]["core_hours"].clone()), [16, 2]);
}

#[test]
fn each_user_gets_a_note_and_each_process_a_selector() {
    let note = usage(GREEDY, &["--notes"])["notes"][0]["text"].as_str().unwrap().to_owned();
    for part in
        ["Hello ann", "ask for 1 CPU, 1.2 GiB and 1 h 12 min", "--mem=1280M", "--time=1:12:00"]
    {
        assert!(note.contains(part), "{note}");
    }
    let killed = "3|fit3|ann|2026-03-02T00:00:00|2026-03-02T02:00:00|2026-03-02T12:00:09|TIMEOUT|10:00:00|cpu=8,mem=10G,node=1|n1||\n";
    let careful =
        usage(&format!("{GREEDY}{killed}"), &["--notes", "--where", "user == 'ann'"]).to_string();
    assert!(careful.contains("--mem=1280M") && !careful.contains("--time"), "{careful}");
    let trace = Scratch::new(NEXTFLOW);
    let selector = text(&["usage", trace.path(), "--notes"]);
    assert!(
        selector
            .contains("withName: 'ALIGN' {\n    cpus = 2\n    memory = 9984.MB\n    time = 72.m\n"),
        "{selector}"
    );
    says(&json(&["inspect", trace.path()]), "is ALIGN's, whose jobs used 11%");
    assert_eq!(
        values(&usage(NEXTFLOW, &["--by", "process"]), &["process", "jobs"]),
        json!([["ALIGN", 2], ["COUNT", 1]])
    );
}

#[test]
fn the_report_leads_with_the_log_and_states_a_what_if_with_its_interval() {
    let (log, conf) = (Scratch::new(GREEDY), Scratch::new(NODE));
    let page = text(&[
        "export",
        log.path(),
        conf.path(),
        "--policy",
        "slurm",
        "--set",
        "right_size=all",
        "--to",
        "report",
    ]);
    let parts = [
        "from 2026-03-02 00:00:00 to",
        "Findings",
        "What if",
        "90% interval",
        "against the log",
        "Use by user",
        "Idle core-hours",
        "In detail",
    ];
    let mut rest = &page[..];
    for part in parts {
        rest = rest.split_once(part).expect(part).1;
    }
}

/// The sums are made here, from the file's text alone.
#[test]
fn core_hours_agree_with_a_plain_sum_over_real_logs() {
    for name in ["KTH-SP2-1996", "NASA-iPSC-1993-3.1-cln", "HPC2N-2002-head"] {
        let Some(path) = real(&format!("batch/swf/{name}.swf.gz")) else { return };
        let log = std::io::read_to_string(flate2::read::GzDecoder::new(
            std::fs::File::open(&path).unwrap(),
        ))
        .unwrap();
        let jobs = log.lines().filter(|line| !line.trim().is_empty() && !line.starts_with(';'));
        let fields = jobs.map(|line| {
            line.split_whitespace().map(|field| field.parse::<f64>().unwrap()).collect::<Vec<_>>()
        });
        let expected: f64 = fields.map(|job| job[3].max(0.0) * job[4].max(0.0) / 3600.0).sum();
        let report = json(&["usage", &path, "--by", "user,month"]);
        let rows: f64 = report["rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["core_hours"].as_f64().unwrap())
            .sum();
        assert!((rows / expected - 1.0).abs() < 1e-9, "{name}: {rows} against {expected}");
    }
    let Some(path) = real("batch/micro/sacct.psv") else { return };
    let mut expected = BTreeMap::<String, f64>::new();
    for job in csv::ReaderBuilder::new()
        .delimiter(b'|')
        .from_path(&path)
        .unwrap()
        .deserialize::<BTreeMap<String, String>>()
    {
        let job = job.unwrap();
        let time = |key: &str| job[key].parse::<jiff::civil::DateTime>().unwrap();
        let seconds = time("End").duration_since(time("Start")).as_secs_f64();
        *expected.entry(job["Account"].clone()).or_default() +=
            seconds * job["NCPUS"].parse::<f64>().unwrap() / 3600.0;
    }
    let report = json(&["usage", &path]);
    assert_eq!(report["rows"].as_array().unwrap().len(), expected.len());
    for row in report["rows"].as_array().unwrap() {
        assert!(
            (row["core_hours"].as_f64().unwrap() - expected[row["account"].as_str().unwrap()])
                .abs()
                < 1e-6,
            "{row}"
        );
    }
}

#[test]
fn exported_jobs_and_nodes_open_again_with_the_same_usage() {
    let demo = |name| format!("{}/docs/demo/{name}", env!("CARGO_MANIFEST_DIR"));
    let log = [demo("steps.psv"), demo("slurm.conf")];
    let export = |to| Scratch::new(text(&["export", &log[0], &log[1], "--to", to]));
    let nodes = Scratch::new(text(&["export", &demo("sacct.psv"), &log[1], "--to", "nodes"]));
    let usage =
        |files: [&str; 2]| json(&["usage", files[0], files[1], "--by", "account,partition"]);
    for jobs in ["jobs", "jobs-json"].map(export) {
        let again = [jobs.path(), nodes.path()];
        assert_eq!(usage(again)["rows"], usage([&log[0], &log[1]])["rows"]);
        has(&json(&["inspect", again[0], again[1]]), json!({"nodes": 9, "cpus": 576, "gpus": 12}));
    }
}

#[test]
fn the_recommended_command_exports_what_jobs_used() {
    let page = include_str!("../../index.html");
    let command =
        page.split("<code id=\"sacct\">").find(|code| code.starts_with("TZ=UTC sacct")).unwrap();
    assert!(!command.split("</code>").next().unwrap().contains(" -X "));
    let columns = command.split(" -o ").nth(1).unwrap().split(' ').next().unwrap();
    let row = |cells: &[(&str, &str)]| {
        let shared = [
            ("JobIDRaw", "1"),
            ("Submit", "2026-03-02T08:00:00"),
            ("Start", "2026-03-02T08:00:00"),
            ("End", "2026-03-02T09:00:00"),
            ("State", "COMPLETED"),
            ("AllocTRES", "cpu=4,mem=8G,node=1"),
            ("NodeList", "n1"),
            ("TotalCPU", "01:00:00"),
        ];
        let cell = |name| {
            cells.iter().chain(&shared).find(|cell| cell.0 == name).map_or("", |cell| cell.1)
        };
        columns.split(',').map(cell).collect::<Vec<_>>().join("|") + "\n"
    };
    let log = columns.replace(',', "|")
        + "\n"
        + &row(&[
            ("JobID", "1"),
            ("User", "ana"),
            ("JobName", "fold"),
            ("Constraints", "a|b"),
            ("ConsumedEnergyRaw", "0"),
        ])
        + &row(&[
            ("JobID", "1.0"),
            ("TRESUsageInTot", "cpu=01:00:00,mem=2G"),
            ("SubmitLine", "srun sh -c a|b"),
        ]);
    let usage = json(&["usage", Scratch::new(log).path(), "--by", "name"]);
    has(
        &usage["rows"][0],
        json!({"name": "fold", "cpu_efficiency_pct": 25, "wasted_memory_gib_hours": 6}),
    );
}
