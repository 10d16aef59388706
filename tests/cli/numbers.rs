//! The figures that go to a board: the window they cover, and the effect of a what-if.

use crate::support::*;
use serde_json::{Value, json};

const DAY: u32 = 86_400;
/// 2023-11-15, at midnight.
const MIDNIGHT: u32 = 1_700_006_400;

/// On four processors. Each job is its submission, wait, run time and processors.
fn log(jobs: impl IntoIterator<Item = [u32; 4]>) -> Scratch {
    let line = |(number, [submit, wait, run, cpus]): (usize, [u32; 4])| {
        format!(
            "{number} {submit} {wait} {run} {cpus} -1 -1 {cpus} {run} -1 1 1 -1 -1 -1 -1 -1 -1\n"
        )
    };
    let lines: String = (1..).zip(jobs).map(line).collect();
    Scratch::new(format!("; MaxProcs: 4\n; UnixStartTime: {MIDNIGHT}\n{lines}"))
}

fn demo(name: &str) -> String {
    format!("{}/docs/demo/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn codes(report: &Value) -> Vec<&str> {
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|note| note["code"].as_str().unwrap())
        .collect()
}

#[test]
fn a_straggler_does_not_stretch_the_window() {
    // Half the machine is busy for 200 minutes, ten days after one job of a second.
    let steady = (0..200).map(|minute| [10 * DAY + 60 * minute, 0, 60, 2]);
    let log = log([[0, 0, 1, 1]].into_iter().chain(steady));
    for command in ["inspect", "run"] {
        let report = json(&[command, log.path()]);
        let window = json!({"since": "2023-11-25T00:00:00Z", "until": "2023-11-25T03:20:00Z"});
        has(&report, json!({"jobs": 201, "window": window, "period_s": 12_000}));
        assert_eq!(report["utilization"]["cpu"], 50);
    }
}

#[test]
fn a_chosen_period_limits_the_figures_and_travels() {
    let log = log([
        [0, 10, 100, 4],
        [DAY, 30, DAY / 2, 4],
        [DAY + 5, DAY / 2 + 25, 100, 1],
        [3 * DAY, 0, 1, 1],
    ]);
    let whole = json(&["inspect", log.path()]);
    has(&whole, json!({"window": null, "median_wait_s": 10}));
    let period = ["--since", "2023-11-16", "--until", "2023-11-17"];
    let day = json(&[&["inspect", log.path()], &period[..]].concat());
    has(&day, json!({"jobs": 2, "started": 2, "mean_wait_s": 21_627.5, "period_s": DAY}));
    assert!((day["utilization"]["cpu"].as_f64().unwrap() - 50.029).abs() < 0.001, "{day}");

    let run = json(&[&["run", log.path()], &period[..]].concat());
    let link = text(&[&["link", log.path()], &period[..]].concat());
    assert_eq!(json(&["run", log.path(), link.trim()]), run);
    let saved = text(&[&["export", log.path(), "--to", "scenario"], &period[..]].concat());
    assert_eq!(json(&["run", log.path(), Scratch::new(saved).path()]), run);
    assert_eq!(run["jobs"], 2);

    refuses(&["inspect", log.path(), "--since", "2030-01-01"], 2, "no job was submitted");
    refuses(&["inspect", log.path(), "--since", "soon"], 2, "--since is \"soon\"");
    refuses(&["inspect", log.path(), "--since", "2023-11-17", "--until", "2023-11-16"], 2, "later");
}

#[test]
fn a_what_if_compares_the_same_jobs_and_says_first_what_it_refuses() {
    // On two processors the wide job is refused, and the others wait 0, 100, 100 and no longer 0, 0, 1,100.
    let log = log([[0, 0, 100, 2], [0, 0, 100, 1], [0, 100, 1000, 4], [0, 1100, 100, 1]]);
    let report = json(&["run", log.path(), "--policy", "fcfs", "--set", "processors=2"]);
    assert_eq!(codes(&report)[..2], ["refused", "what-if"]);
    says(&report, "refuses 1 job that the baseline runs: 91% of the core-hours");
    has(&report["effect"], json!({"refused_jobs": 1, "seeds": 16}));
    let change = report["effect"]["change_pct"].as_f64().unwrap();
    assert!((change - 100.0 * (200.0 / 1100.0 - 1.0)).abs() < 1e-9, "{change}");
}

#[test]
fn one_effect_stands_in_the_json_the_sentence_the_table_and_the_report() {
    let (dump, conf) = (demo("sacct.psv"), demo("slurm.conf"));
    let what_if =
        [&dump, &conf, "--policy", "easy", "--set", "group.gpu.count=4", "--ensemble", "3"];
    let report = json(&[&["run"], &what_if[..]].concat());
    let [change, low, high] =
        ["change_pct", "low_pct", "high_pct"].map(|key| report["effect"][key].as_f64().unwrap());
    assert!(low < change && change < high && high < 0.0, "{low} {change} {high}");
    let told = format!("{change:.0}% ({low:.0}% to {high:.0}%)").replace('-', "−");
    says(&report, &told);
    assert!(text(&[&["compare"], &what_if[..]].concat()).contains(&told));
    let page = text(&[&["export", "--to", "report"], &what_if[..]].concat());
    assert!(page.contains(&told) && page.contains("recorded"));
    assert_eq!(json(&[&["compare"], &what_if[..]].concat())["runs"][1]["effect"], report["effect"]);
}

#[test]
fn the_backtest_judges_each_partition_and_counts_the_headlines_jobs() {
    // In `slow`, each job really waited an hour beside an idle node.
    let mut dump = "JobID|Partition|Submit|Start|End|State|Timelimit|NCPUS|NodeList\n".to_owned();
    for id in 0..20 {
        let (partition, node, wait) = [("fine", "a", 0), ("slow", "b", 3600)][id as usize % 2];
        let (submit, start) = (MIDNIGHT + 100 * id, MIDNIGHT + 100 * id + wait);
        dump += &format!("{id}|{partition}|{submit}|{start}|{}|COMPLETED|1|1|{node}\n", start + 50);
    }
    dump += &format!("20|fine|{MIDNIGHT}|Unknown|Unknown|PENDING|1|1|None assigned\n");
    let report = json(&["run", Scratch::new(dump).path(), "--policy", "easy"]);
    let row = |name, real| json!({"name": name, "jobs": 10, "recorded_mean_wait_s": real, "mean_wait_s": 0.0});
    assert_eq!(report["backtest"]["by_partition"][1], row("slow", 3600.0));
    assert_eq!(codes(&report)[0], "poor-match");
    says(&report, "concern slow (1 h in the log, 0 s simulated)");
    says(&report, "What-ifs on fine can be trusted");
    says(&report, "1 job never started in the log");
    let error = report["backtest"]["error_pct"].as_f64().unwrap();
    assert!(
        (report["mean_wait_s"].as_f64().unwrap() - 1800.0 * (1.0 + error / 100.0)).abs() < 1e-6
    );
}

#[test]
fn a_setting_without_effect_says_why() {
    let gpus = ["run", "example:gpus", "--set", "jobs=40", "--set"];
    let late = json(&[&gpus[..], &["outage_nodes=2", "--set", "outage_start_h=9000"]].concat());
    says(&late, "The outage has no effect: it begins at");
    says(&json(&[&gpus[..], &["outage_hours=2"]].concat()), "no nodes go down until");
    assert!(
        !codes(&json(&[&gpus[..], &["outage_nodes=2", "--set", "outage_start_h=0"]].concat()))
            .contains(&"outage-without-effect")
    );

    let nodes = Scratch::new("sn,cpu_milli,memory_mib,gpu,model\nn,8000,8192,1,T4\n");
    let pods = Scratch::new(
        "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,creation_time,deletion_time\np,1000,1024,1,1000,T4,0,10\n",
    );
    let grown = json(&["run", pods.path(), nodes.path(), "--set", "group.8xh100.count=1"]);
    says(
        &grown,
        "cannot use the added 8xh100 nodes, mostly because they ask for another GPU model",
    );
    let roomy = log([[0, 0, 10, 1], [5, 0, 10, 1]]);
    assert_eq!(codes(&json(&["run", roomy.path(), "--set", "processors=8"]))[0], "no-effect");
}

#[test]
fn a_sweep_says_when_its_seeds_do_not_differ_and_writes_its_jobs() {
    let out = Scratch::new("");
    let sweep = ["sweep", "example:backfill", "--set", "jobs=60", "--vary", "policy=fcfs,easy"];
    let table = text(&[&sweep[..], &["--seeds", "2", "--jobs", out.path()]].concat());
    assert!(table.contains("Set jitter_s") && table.matches('±').count() == 1, "{table}");
    let table = text(&[&sweep[..], &["--seeds", "2", "--set", "jitter_s=600"]].concat());
    assert!(!table.contains("Set jitter_s") && table.contains('±'), "{table}");
    let rows = read_csv(out.path());
    assert_eq!((rows.len(), &*rows[60]["seed"], &*rows[239]["run"]), (240, "1", "4"));
}

#[test]
fn a_seed_of_zero_asks_for_a_simulation() {
    let log = log([[0, 500, 10, 1]]);
    assert_eq!(exported(&[log.path(), "--to", "jobs"])[0]["wait_s"], "500");
    assert_eq!(exported(&[log.path(), "--to", "jobs", "--seed", "0"])[0]["wait_s"], "0");
}

#[test]
fn anonymising_keeps_findings_and_warnings() {
    let dump = Scratch::new(format!(
        "JobID|User|Submit|Start|End|State|NCPUS\n71|secret|{0}|{1}|{2}|COMPLETED|1\n72|secret|secret2|{1}|{2}|COMPLETED|1\n",
        MIDNIGHT,
        MIDNIGHT + 9,
        MIDNIGHT + 20
    ));
    for command in ["inspect", "run"] {
        let [open, hidden] =
            [&[][..], &["--anonymise"]].map(|more| json(&[&[command, dump.path()], more].concat()));
        assert_eq!(codes(&open), codes(&hidden));
        assert_eq!(
            open["problems"].as_array().unwrap().len(),
            hidden["problems"].as_array().unwrap().len()
        );
        says(&hidden, "1 row skipped as unreadable");
        assert!(
            !hidden.to_string().contains("secret") && !hidden.to_string().contains("Job 71"),
            "{hidden}"
        );
    }
}

#[test]
fn an_explanation_counts_the_wait_as_the_figures_do_and_tells_later_waits() {
    let pods = [
        "example:gpus",
        "--set",
        "jobs=40",
        "--set",
        "outage_nodes=8",
        "--set",
        "outage_start_h=1",
    ];
    let (report, rows) = run_with_jobs(&pods);
    let evicted = rows.iter().find(|row| row["attempts"] == "2").unwrap();
    let told = text(&[&["explain", "--job", &evicted["id"]], &pods[..]].concat());
    assert!(told.contains("waited another 4 h"), "{told}");
    assert!(report["sum_requeue_wait_s"].as_f64().unwrap() >= 4.0 * 3600.0);

    let held = log([[0, 0, 10, 1], [1000, 0, 10, 1]]);
    let told = text(&["explain", held.path(), "--job", "2", "--set", "jitter_s=60"]);
    assert!(told.contains("It did not wait") && told.contains("became eligible"), "{told}");
}

#[test]
fn sizes_beyond_a_limit_are_refused_and_stacked_charts_stay_stacked() {
    refuses(&["run", "example:fork-join", "--set", "size=1001"], 2, "from 4 to 1000");
    let charts = text(&["export", &sample("status-feed.json"), "--to", "charts-svg"]);
    assert!(charts.contains("<polygon") && !charts.contains("stroke-width=\"1.25\""));
}

#[test]
fn a_real_dump_of_three_days_is_measured_over_those_days() {
    let Some(dump) = real("batch/sacct/xdmod-pozidriv-noheader.psv.gz") else { return };
    let report = json(&["inspect", &dump]);
    let [hours, busy] = [
        report["period_s"].as_f64().unwrap() / 3600.0,
        report["utilization"]["cpu"].as_f64().unwrap(),
    ];
    assert_eq!((hours.round(), busy.round(), &report["median_wait_s"]), (72.0, 61.0, &json!(127)));
}

#[test]
fn a_what_if_does_not_rest_on_the_order_within_a_second() {
    // Two jobs come in one second. The mean wait is 1,000 s with the long one first, and else about 3 s.
    let log = Scratch::new(
        "JobID|User|Submit|Start|End|State|Timelimit|NCPUS\n\
         1|a|0|0|3000|COMPLETED|1:00:00|1\n2|b|0|3000|3010|COMPLETED|1:00:00|1\n\
         3|a|9000|9000|9010|COMPLETED|1:00:00|1\n",
    );
    let conf = Scratch::new("NodeName=n1 CPUs=1\nPartitionName=p Nodes=n1\n");
    let baseline = |options: &[&str]| json(&[&["run", log.path(), conf.path()], options].concat());
    assert!(baseline(&[])["backtest"]["ensemble_error_pct"].as_f64().unwrap().abs() < 1.0);
    let what_if = baseline(&["--set", "group.n.count=2"]);
    let wait = what_if["effect"]["baseline_mean_wait_s"].as_f64().unwrap();
    assert!((200.0..800.0).contains(&wait), "{wait}");
}

#[test]
fn the_effect_of_a_gpu_node_is_that_of_real_slurm() {
    let Some(folder) = real("slurm/w1-baseline") else { return };
    let files = ["sacct.psv", "slurm.conf"].map(|name| format!("{folder}/{name}"));
    let report = json(&["run", &files[0], &files[1], "--set", "group.gpu.count=3"]);
    // The mean of eight real runs on each side gave −26%.
    assert!(
        (report["effect"]["change_pct"].as_f64().unwrap() + 26.0).abs() < 5.0,
        "{}",
        report["effect"]
    );
}

#[test]
fn an_export_warns_of_what_it_skipped() {
    let log = log([[0, 0, 10, 1], [0, 0, 0, 1]]);
    let output = command(&["export", log.path(), "--to", "metrics"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("1 job skipped: no run time"));
}

#[test]
fn a_log_that_exceeds_its_machine_gives_its_peak() {
    let overfull = log([[0, 0, 100, 3], [10, 0, 100, 3], [20, 0, 10, 1], [200, 0, 10, 4]]);
    let report = json(&["inspect", overfull.path()]);
    has(&report, json!({"cpus": 4, "peak_cpus": 7}));
    says(&report, "2 jobs began while the machine was already full");
    let within = log([[0, 0, 100, 3], [10, 90, 100, 3]]);
    assert_eq!(json(&["inspect", within.path()]).get("peak_cpus"), None);
}

#[test]
fn an_answer_that_rests_on_a_few_jobs_says_so() {
    // Of 300 jobs that come 100 s apart, those that follow a long one wait, unless there is a second node.
    let said = |long_every: i64, arguments: &[&str]| {
        let mut dump = "JobID|User|Submit|Start|End|State|Timelimit|NCPUS\n".to_owned();
        for job in 0..300 {
            let (at, length) = (100 * job, if job % long_every == 0 { 150 } else { 10 });
            dump += &format!("{job}|a|{at}|{at}|{}|COMPLETED|1:00:00|1\n", at + length);
        }
        let (log, conf) =
            (Scratch::new(dump), Scratch::new("NodeName=n1 CPUs=1\nPartitionName=p Nodes=n1\n"));
        text(&[arguments, &[log.path(), conf.path()]].concat())
    };
    let what_if = ["run", "--set", "group.n.count=2"];
    assert!(said(60, &what_if).contains("Half of it comes from 3 jobs"));
    assert!(!said(4, &what_if).contains("Half of"));
    let advice = ["advise", "--goal", "mean wait under 0.1 s", "--only", "bf_interval"];
    assert!(said(60, &advice).contains("Half of today's mean wait comes from 3 jobs"));
    assert!(!said(4, &advice).contains("Half of"));
}

#[test]
fn an_error_against_the_log_that_one_job_makes_says_so() {
    // Each job really waited 2 s, except for one that waited an hour with nothing in its way.
    let said = |longest: i64| {
        let mut dump = "JobID|User|Submit|Start|End|State|Timelimit|NCPUS\n".to_owned();
        for job in 0..100 {
            let (at, wait) = (5000 * job, if job == 50 { longest } else { 2 });
            dump += &format!("{job}|a|{at}|{}|{}|COMPLETED|1:00:00|1\n", at + wait, at + wait + 10);
        }
        let (log, conf) =
            (Scratch::new(dump), Scratch::new("NodeName=n1 CPUs=1\nPartitionName=p Nodes=n1\n"));
        text(&["run", log.path(), conf.path()])
    };
    assert!(said(3600).contains("Half of that error comes from 1 job"));
    assert!(!said(2).contains("Half of"));
}

#[test]
fn a_table_of_qos_that_hides_limits_on_accrual_is_named_where_age_counts() {
    let is_named = |weight: u32, columns: &str, values: &str, of_user: &str| {
        let log = Scratch::new(
            "JobID|User|Submit|Start|End|State|Timelimit|NCPUS\n1|a|0|0|30|COMPLETED|1:00:00|1\n",
        );
        let conf = Scratch::new(format!(
            "PriorityWeightAge={weight}\nNodeName=n1 CPUs=1\nPartitionName=p Nodes=n1\n"
        ));
        let qos = Scratch::new(format!("Name|Priority|GrpTRES{columns}\nnormal|0|{values}\n"));
        let users = Scratch::new(format!("Account|User|Share|MaxJobsAccrue\nlab|a|1|{of_user}\n"));
        json(&["run", log.path(), conf.path(), qos.path(), users.path()])
            .to_string()
            .contains("no-accrual-limits")
    };
    assert!(is_named(1000, "", "", ""));
    assert!(!is_named(1000, "|MaxJobsAccruePU", "|", ""));
    assert!(!is_named(1000, "", "", "5"));
    assert!(!is_named(0, "", "", ""));
}
