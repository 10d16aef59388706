//! Planned maintenance, its cheapest window, and growth.

use crate::support::*;
use serde_json::{Value, json};

const CONF: &str = "NodeName=n[1-2] CPUs=4\nPartitionName=p Nodes=n[1-2]\n";
const HOUR: f64 = 3600.0;

/// From Monday 2 March 2026 on. Each job is its hour of submission, its account and its limit in
/// hours, and takes a whole node for half an hour.
fn site(jobs: impl IntoIterator<Item = (u32, &'static str, u32)>) -> [Scratch; 2] {
    let mut log =
        "JobID|User|Account|Partition|Submit|Start|End|State|Timelimit|NCPUS|NodeList\n".to_owned();
    for (id, (hour, account, limit)) in (1..).zip(jobs) {
        let at = format!("2026-03-{:02}T{:02}", 2 + hour / 24, hour % 24);
        log += &format!(
            "{id}|{account}1|{account}|p|{at}:00:00|{at}:00:00|{at}:30:00|COMPLETED|{limit}:00:00|4|n{}\n",
            1 + id % 2
        );
    }
    [Scratch::new(log), Scratch::new(CONF)]
}

fn args<'a>(site: &'a [Scratch; 2], options: &[&'a str]) -> Vec<&'a str> {
    [&[site[0].path(), site[1].path()], options].concat()
}

fn hours(rows: &Rows, key: &str) -> Vec<i64> {
    column(rows, key).iter().map(|time| (time.parse::<f64>().unwrap() / HOUR) as i64).collect()
}

#[test]
fn no_job_starts_whose_limit_would_reach_into_a_maintenance() {
    let site = site([(0, "a", 1), (7, "a", 2), (8, "a", 3), (11, "a", 1), (20, "a", 1)]);
    let run = |nodes| {
        let start = "maintenance_start=2026-03-02 10:00";
        let options =
            ["--set", start, "--set", "maintenance_hours=4", "--set", nodes, "--ensemble", "3"];
        run_with_jobs(&args(&site, &options))
    };
    for all in ["maintenance_nodes=all", "maintenance_nodes=p", "maintenance_nodes=n[1-2]"] {
        let (report, jobs) = run(all);
        assert_eq!(hours(&jobs, "start_s"), [0, 7, 14, 14, 20]);
        has(&report, json!({"violations": 0, "attempts": 5}));
        has(&report["effect"], json!({"low_pct": null, "high_pct": null}));
        assert_eq!(report["effect"]["mean_wait_s"].as_f64().unwrap().round(), 6480.0);
        says(&report, "all 2 nodes for 4 h");
    }
    let jobs = run("maintenance_nodes=n1").1;
    assert_eq!(hours(&jobs, "start_s"), [0, 7, 8, 11, 20]);
    assert_eq!(column(&jobs, "nodes"), ["n1", "n1", "n2", "n2", "n1"]);
}

/// Seventeen days with a job every two hours, except on Saturdays from 4:00 to 16:00.
fn weeks() -> [Scratch; 2] {
    let hours = (0..17 * 24).step_by(2).filter(|hour| !(124..136).contains(&(hour % 168)));
    site(hours.map(|hour| (hour, if hour % 8 == 0 { "b" } else { "a" }, 1)))
}

#[test]
fn a_maintenance_near_an_end_of_the_log_is_said_to_be_too_cheap() {
    let site = weeks();
    let is_doubted = |start| {
        let options = ["--set", start, "--ensemble", "1"];
        let report = json(&[&["run"], &args(&site, &options)[..]].concat());
        report["findings"].to_string().contains("may cost more than it seems")
    };
    assert!(is_doubted("maintenance_start=2026-03-02T08:00"));
    assert!(is_doubted("maintenance_start=2026-03-18T08:00"));
    assert!(!is_doubted("maintenance_start=2026-03-10T08:00"));
}

#[test]
fn a_date_after_the_log_is_tried_on_its_weekday_in_each_week() {
    let site = weeks();
    let run = |seed| {
        let options =
            ["--set", "maintenance_start=2026-06-03T08:00", "--ensemble", "1", "--seed", seed];
        json(&[&["run"], &args(&site, &options)[..]].concat())
    };
    says(&run("0"), "from 2026-03-11 08:00");
    says(&run("1"), "from 2026-03-04 08:00");
    says(&run("1"), "in 2 weeks in turn");
}

#[test]
fn a_maintenance_that_cannot_be_placed_is_refused_with_the_cause() {
    let site = site([(0, "a", 1), (20, "a", 1)]);
    let start = "maintenance_start=2026-03-02T10:00";
    for (options, cause) in [
        (&["--set", "maintenance_start=soon"][..], "not a date"),
        (&["--set", "maintenance_start=2026-03-05"], "same weekday"),
        (&["--set", start, "--set", "maintenance_nodes=n[1-3]"], "n3"),
        (&["--set", start, "--policy", "easy"], "knows no reservations"),
        (&["--set", "growth_pct=10", "--set", "growth_accounts=c"], "account"),
    ] {
        refuses(&[&["run"], &args(&site, options)[..]].concat(), 2, cause);
    }
    refuses(&["maintenance", &sample("swf.txt")], 1, "Slurm log");
    refuses(&["maintenance", site[0].path(), site[1].path(), "--hours", "19"], 1, "no choice");
}

#[test]
fn the_cheapest_window_is_the_one_in_which_nobody_submits() {
    let (site, report) = (weeks(), Scratch::new(""));
    let options = ["--ensemble", "2", "--report", report.path()];
    let found = json(&[&["maintenance"], &args(&site, &options)[..]].concat());
    let added = |window: &Value| window["added_wait_h"].as_f64().unwrap();
    assert_eq!(found["cheapest"]["start"], "2026-03-21T06:00:00Z");
    assert!(added(&found["cheapest"]).abs() < 0.1, "{found}");
    // Four jobs wait 8, 6, 4 and 2 hours. Then five share two nodes, which takes two hours more.
    let thursday = &found["windows"][1];
    assert_eq!(thursday["start"], "2026-03-19T06:00:00Z");
    assert!((21.0..22.5).contains(&added(thursday)), "{thursday}");
    assert!(thursday["low_h"].as_f64() <= thursday["high_h"].as_f64());
    let page = std::fs::read_to_string(report.path()).unwrap();
    assert!(page.contains("is Saturday 06:00 UTC") && page.contains("Maintenance takes out"));
}

#[test]
fn an_account_that_doubles_submits_each_job_again_at_the_same_hour_of_another_week() {
    let site = weeks();
    let options = ["--set", "growth_pct=100", "--set", "growth_accounts=b", "--ensemble", "2"];
    let (report, jobs) = run_with_jobs(&args(&site, &options));
    let of_account = |name| jobs.iter().filter(|job| job["account"] == name).count();
    let submit = |id: &str| {
        jobs.iter().find(|job| job["id"] == id).unwrap()["submit_s"].parse::<f64>().unwrap()
    };
    assert_eq!([of_account("a"), of_account("b")], [143, 98]);
    for job in &jobs {
        if let Some(original) = job["id"].strip_prefix("copy1-") {
            let days = (submit(&job["id"]) - submit(original)).abs() / HOUR / 24.0;
            assert!([7.0, 14.0].contains(&days), "{job:?}");
        }
    }
    has(&report, json!({"violations": 0, "finished": 241}));
    has(&report["effect"], json!({"seeds": 2, "refused_jobs": 0}));
}

#[test]
fn demand_grows_by_the_share_that_is_asked_for_and_lengthens_waits() {
    let demo = |name| format!("{}/docs/demo/{name}", env!("CARGO_MANIFEST_DIR"));
    let (log, conf) = (demo("sacct.psv"), demo("slurm.conf"));
    let total =
        |options: &[&str]| json(&[&["usage", &log, &conf], options].concat())["total"].take();
    let before = total(&[]);
    for seed in ["0", "1"] {
        let after = total(&["--policy", "easy", "--set", "growth_pct=30", "--seed", seed]);
        for key in ["core_hours", "gpu_hours"] {
            let factor = after[key].as_f64().unwrap() / before[key].as_f64().unwrap();
            assert!((1.2..1.4).contains(&factor), "{key}: {factor}");
        }
    }
    let report = json(&["run", &log, &conf, "--set", "growth_pct=30", "--ensemble", "4"]);
    assert!(report["effect"]["low_pct"].as_f64().unwrap() > 0.0, "{report}");
}

#[test]
fn an_added_node_has_the_next_name_and_answers_to_that_of_older_links() {
    let site = site([(0, "a", 1), (0, "a", 1), (0, "a", 1), (2, "a", 1)]);
    let under = |nodes: &str| {
        let nodes = format!("maintenance_nodes={nodes}");
        let settings = ["group.n.count=3", "maintenance_start=2026-03-02T00:10", &nodes];
        run_with_jobs(&args(&site, &settings.map(|own| ["--set", own]).concat()))
    };
    assert!(column(&under("n1").1, "nodes").contains(&"n3"));
    assert!(!column(&under("n3").1, "nodes").contains(&"n3"));
    assert_eq!(under("n-03").0["digest"], under("n3").0["digest"]);
}
