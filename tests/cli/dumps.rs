//! Accounting dumps as sites really have them: in pieces, overlapping, unfinished or cut off.

use crate::support::*;
use serde_json::{Value, json};

const CONF: &str = "ClusterName=oak\nSchedulerParameters=batch_sched_delay=0\n\
    NodeName=n[1-2] CPUs=4\nPartitionName=all Nodes=ALL MaxTime=30\n";
const COLUMNS: &str = "JobID|Submit|Start|End|State|Timelimit|NCPUS|Partition|NodeList";

/// `@` and a number stand for so many seconds after some moment.
fn dump(more_columns: &str, rows: &[&str]) -> Scratch {
    let cell = |cell: &str| match cell.strip_prefix('@') {
        Some(seconds) => (1_750_000_000 + seconds.parse::<u32>().unwrap()).to_string(),
        None => cell.to_owned(),
    };
    let row = |row: &&str| row.split('|').map(cell).collect::<Vec<_>>().join("|") + "\n";
    Scratch::new(format!("{COLUMNS}{more_columns}\n{}", rows.iter().map(row).collect::<String>()))
}

fn has_note(report: &Value, code: &str) -> bool {
    report["problems"].as_array().unwrap().iter().any(|note| note["code"] == code)
}

fn inspect(dump: &Scratch) -> Value {
    json(&["inspect", dump.path(), Scratch::new(CONF).path()])
}

fn recorded(dump: &Scratch) -> Rows {
    exported(&[dump.path(), Scratch::new(CONF).path(), "--to", "jobs"])
}

fn simulated(dump: &Scratch) -> Rows {
    run_with_jobs(&[dump.path(), Scratch::new(CONF).path()]).1
}

#[test]
fn the_latest_record_of_a_job_wins_in_one_file_or_two() {
    let early = [
        "1|@0|@0|@50|COMPLETED|10|4|all|n1",
        "2|@0|@0|Unknown|RUNNING|10|4|all|n2",
        "3_[1-2]|@20|Unknown|Unknown|PENDING|10|4|all|None assigned",
        "4|@30|@50|@60|REQUEUED|10|4|all|n1",
    ];
    let late = [
        "2|@0|@0|@200|FAILED|10|4|all|n2",
        "3_1|@20|@60|@100|COMPLETED|10|4|all|n1",
        "3_2|@20|@100|@140|COMPLETED|10|4|all|n1",
        "4|@30|@50|@60|REQUEUED|10|4|all|n1",
        "4|@60|@140|@300|COMPLETED|10|4|all|n1",
    ];
    let (joined, reversed) = ([&early[..], &late].concat(), [&late[..], &early].concat());
    let (early, late, joined, reversed) =
        (dump("", &early), dump("", &late), dump("", &joined), dump("", &reversed));
    for files in [&[&early, &late][..], &[&late, &early], &[&joined], &[&reversed]] {
        let files: Vec<&str> = files.iter().map(|file| file.path()).collect();
        let report = json(&[&["inspect"], &files[..]].concat());
        has(&report, json!({"jobs": 5, "attempts": 6, "finished": 5, "sum_runtime_s": 500}));
        assert_eq!(column(&run_with_jobs(&files).1, "run_s"), ["50", "200", "40", "40", "160"]);
    }
}

#[test]
fn a_running_job_that_a_later_dump_shows_submitted_again_was_requeued() {
    let rows = ["1|@0|@0|Unknown|RUNNING|10|4|all|n1", "1|@70|@80|@90|COMPLETED|10|4|all|n1"];
    has(&inspect(&dump("", &rows)), json!({"jobs": 1, "attempts": 2, "sum_runtime_s": 80}));
}

#[test]
fn jobs_keep_their_state_in_the_record_and_in_simulations() {
    let dump = dump(
        "",
        &[
            "1|@0|@0|@60|TIMEOUT|1|1|all|n1",
            "2|@1|@1|@20|OUT_OF_MEMORY|1|1|all|n1",
            "3|@2|@2|@20|CANCELLED by 7|1|1|all|n1",
            "4|@3|None|@9|CANCELLED by 7|1|1|all|None assigned",
            "5|@4|@4|Unknown|RUNNING|5|1|all|n1",
            "6|@5|Unknown|Unknown|PENDING|1|1|all|None assigned",
        ],
    );
    let (record, run) = (recorded(&dump), simulated(&dump));
    let words = |rows: &Rows, name| column(rows, name).join(", ");
    assert_eq!(
        words(&record, "state"),
        "TIMEOUT, OUT_OF_MEMORY, CANCELLED, CANCELLED, RUNNING, PENDING"
    );
    assert_eq!(words(&run, "state"), "TIMEOUT, OUT_OF_MEMORY, CANCELLED, COMPLETED, COMPLETED");
    assert_eq!(words(&run, "outcome"), "timed out, failed, cancelled, completed, completed");
    has(&inspect(&dump), json!({"timed_out": 1, "failed": 1, "cancelled": 2, "dropped": null}));
    let charts = text(&["export", dump.path(), "--to", "charts-svg"]);
    assert!(charts.contains("Cancelled so far") && !charts.contains("Dropped"));
}

#[test]
fn nothing_pending_starts_before_the_dump_was_taken() {
    let rows = [
        "1|@0|@0|Unknown|RUNNING|60|1|all|n1|15:00",
        "2|@100|Unknown|Unknown|PENDING|1|1|all|None assigned|00:00",
    ];
    let dump = dump("|Elapsed", &rows);
    for policy in ["slurm", "easy"] {
        let (report, jobs) =
            run_with_jobs(&[dump.path(), Scratch::new(CONF).path(), "--policy", policy]);
        assert_eq!([&jobs[1]["start_s"], &jobs[1]["wait_s"]], ["900", "800"]);
        has(&report, json!({"violations": 0}));
    }
    assert!(
        text(&["explain", dump.path(), "--job", "2"]).contains("still pending when it was taken")
    );
}

#[test]
fn a_pending_job_without_a_limit_runs_to_its_partitions() {
    for limit in ["Partition_Limit", "UNLIMITED", "365-00:00:00"] {
        let pending = format!("2|@0|Unknown|Unknown|PENDING|{limit}|1|all|None assigned");
        let dump = dump("", &["1|@0|@0|@60|COMPLETED|5|1|all|n1", &pending]);
        assert_eq!(column(&simulated(&dump), "run_s"), ["60", "1800"]);
        says(&json(&["run", dump.path()]), "1 job pending without a time limit");
    }
}

#[test]
fn a_runaway_job_ends_at_its_limit() {
    let rows = [
        "1|@0|@0|Unknown|RUNNING|10|1|all|n1",
        "2|@89000|@89000|Unknown|RUNNING|10|1|all|n1",
        "3|@89990|@89990|@90000|COMPLETED|10|1|all|n1",
    ];
    let dump = dump("", &rows);
    assert_eq!(column(&recorded(&dump), "run_s"), ["600", "1000", "10"]);
    assert_eq!(column(&simulated(&dump), "run_s"), ["600", "1000", "10"]);
    says(&inspect(&dump), "1 runaway job");
}

#[test]
fn a_suspension_is_no_run_time() {
    let with = [
        "1|@0|@0|@1000|COMPLETED|9|4|all|n1|05:00|11:40",
        "2|@9|@200|@900|COMPLETED|20|4|all|n1|11:40|00:00",
    ];
    let without = with.map(|row| row.rsplit_once('|').unwrap().0);
    for dump in [dump("|Elapsed|Suspended", &with), dump("|Elapsed", &without)] {
        let report = inspect(&dump);
        has(&report, json!({"sum_runtime_s": 1000, "finished": 2, "utilization": {"cpu": 50}}));
        assert!(!report["findings"].to_string().contains("over-capacity"));
        let first = &recorded(&dump)[0];
        assert_eq!(["start_s", "end_s", "run_s"].map(|key| &first[key]), ["0", "1000", "300"]);
        assert_eq!(column(&simulated(&dump), "run_s"), ["300", "700"]);
    }
}

#[test]
fn elapsed_outranks_local_times_over_a_change_of_the_clocks() {
    let rows = [
        "1|2025-03-30T01:00:00|2025-03-30T01:30:00|2025-03-30T03:10:00|COMPLETED|99|1|all|n1|00:40:00",
        "2|2025-10-26T02:45:00|2025-10-26T02:45:00|2025-10-26T02:05:00|COMPLETED|99|1|all|n1|00:20:00",
    ];
    let dump = dump("|Elapsed", &rows);
    assert_eq!(column(&recorded(&dump), "run_s"), ["2400", "1200"]);
    assert!(has_note(&inspect(&dump), "clock-change"));
}

#[test]
fn a_bare_elapsed_is_in_the_unit_that_the_dates_show() {
    for [first, second] in [[610, 120], [10, 2]] {
        let dump = dump(
            "|Elapsed",
            &[
                &format!("1|@0|@0|@610|COMPLETED|99|1|all|n1|{first}"),
                &format!("2|@1|@1||COMPLETED|99|1|all|n1|{second}"),
            ],
        );
        assert_eq!(column(&recorded(&dump), "run_s"), ["610", "120"]);
    }
    let no_end = Scratch::new("JobID|Submit|Start|Elapsed|NCPUS\n1|1750000000|1750000000|90|1\n");
    let report = json(&["inspect", no_end.path()]);
    has(&report, json!({"sum_runtime_s": 90}));
    says(&report, "read as seconds");
}

#[test]
fn of_several_clusters_the_configuration_picks_one() {
    let rows = ["1|@0|@0|@60|COMPLETED|5|4|all|n1|oak", "1|@0|@0|@60|COMPLETED|5|4|all|n1|ash"];
    let dump = dump("|Cluster", &rows);
    has(&inspect(&dump), json!({"jobs": 1}));
    says(&inspect(&dump), "only those of oak");
    has(&json(&["inspect", dump.path()]), json!({"jobs": 2}));
    refuses(&["run", dump.path()], 1, "several clusters (ash, oak)");
    has(&json(&["run", dump.path(), Scratch::new("ClusterName=ash\n").path()]), json!({"jobs": 1}));
}

#[test]
fn a_log_in_which_nothing_can_be_replayed_says_so() {
    let dump = dump("", &["1|@0|None|@9|CANCELLED|5|1|all|None assigned"]);
    has(&inspect(&dump), json!({"jobs": 1}));
    refuses(&["run", dump.path(), Scratch::new(CONF).path()], 1, "none of them started");
}

#[test]
fn gpus_that_accounting_does_not_track_are_not_called_idle() {
    let dump = dump("", &["1|@0|@0|@600|COMPLETED|20|4|all|n1"]);
    let conf = CONF.replace("CPUs=4", "CPUs=4 Gres=gpu:2");
    for command in ["inspect", "run"] {
        let report = json(&[command, dump.path(), Scratch::new(&conf).path()]);
        says(&report, "AccountingStorageTRES");
        assert!(
            report["utilization"]["gpu"].is_null()
                && !report["findings"].to_string().contains("GPU")
        );
    }
    let tracked = Scratch::new(format!("AccountingStorageTRES=gres/gpu\n{conf}"));
    assert_eq!(json(&["inspect", dump.path(), tracked.path()])["utilization"]["gpu"], 0);
}

#[test]
fn sinfo_may_give_least_sizes_or_no_partitions() {
    let dump =
        dump("", &["1|@0|@0|@600|COMPLETED|20|6|all|n2", "2|@0|@0|@600|COMPLETED|20|2|all|n2"]);
    let least = Scratch::new("PARTITION NODES CPUS NODELIST\nall* 2 4+ n[1-2]\n");
    let report = json(&["run", dump.path(), least.path()]);
    has(&report, json!({"cpus": 12, "dropped": 0}));
    says(&report, "--exact");
    for separator in [";", ",", " "] {
        let nodes =
            Scratch::new("HOSTNAMES;CPUS;MEMORY\nn1;8;9000\nn2;8;9000\n".replace(';', separator));
        has(
            &json(&["inspect", nodes.path()]),
            json!({"formats": ["sinfo"], "nodes": 2, "cpus": 16}),
        );
        has(&json(&["run", dump.path(), nodes.path()]), json!({"finished": 2}));
    }
}

#[test]
fn a_file_that_is_cut_off_gets_a_warning() {
    let is_cut = |text: &str| has_note(&json(&["inspect", Scratch::new(text).path()]), "cut-off");
    let read = |name| std::fs::read_to_string(sample(name)).unwrap();
    for whole in [read("sacct.txt"), read("swf.txt"), CONF.to_owned()] {
        assert!(!is_cut(&whole) && !is_cut(whole.trim_end()), "{whole}");
        let last_line = whole.trim_end().rfind('\n').unwrap() + 1;
        for kept in [1, 9, 20] {
            assert!(is_cut(&whole[..last_line + kept]), "{}", &whole[..last_line + kept]);
        }
    }
    let long = format!("{COLUMNS}\n{}", "1|0|0|5|COMPLETED|5|1|all|n12\n".repeat(600));
    assert!(!is_cut(&long) && is_cut(&long[..long.len() - 2]));
}

#[test]
fn jobs_that_ask_alike_keep_their_own_nodes_and_throttles() {
    let rows = [
        "1_[1-2%1]|@0|Unknown|Unknown|PENDING|10|2|all|None assigned",
        "2_[1-2]|@0|Unknown|Unknown|PENDING|10|2|all|None assigned",
        "3_[1-2%1]|@0|Unknown|Unknown|PENDING|10|2|all|None assigned",
        "4|@0|@0|@1|COMPLETED|10|2|all|n1",
        "5|@0|@0|@1|COMPLETED|10|2|all|n[1-2]",
    ];
    let dump = dump("", &rows);
    assert_eq!(column(&recorded(&dump), "nodes")[6..], ["n1", "n1 n2"]);
    let jobs = simulated(&dump);
    let is_late = |start: &&str| start.parse::<f64>().unwrap() >= 600.0;
    let late = Vec::from_iter(column(&jobs, "start_s").iter().map(is_late));
    assert_eq!(late[..6], [false, true, false, false, false, true]);
}

#[test]
fn a_backtest_says_when_it_rests_on_one_seed() {
    let rows = ["1|@0|@0|@50|COMPLETED|10|8|all|n[1-2]", "2|@0|@50|@60|COMPLETED|10|4|all|n1"];
    let (dump, conf) = (dump("", &rows), Scratch::new(CONF));
    let run = |seeds| json(&["run", dump.path(), conf.path(), "--ensemble", seeds]);
    says(&run("1"), "This is one seed");
    says(&run("2"), "The mean of 2 seeds");
    assert!(!run("2").to_string().contains("one seed"));
}
