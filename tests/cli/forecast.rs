//! Forecasts worked out by hand, on a node that runs one job at a time.

use crate::claims::stated;
use crate::support::*;
use serde_json::{Value, json};

const CONF: &str = "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=1000\n\
    PriorityType=priority/multifactor\nNodeName=n[1-2] CPUs=4 RealMemory=4000\n\
    PartitionName=main Nodes=n1 Default=YES MaxTime=08:00:00\nPartitionName=spare Nodes=n2\n\
    PartitionName=urgent Nodes=n1 PriorityTier=9\n";
const LOG: &str =
    "JobID|User|Account|Partition|Submit|Start|End|State|Timelimit|NCPUS|ReqMem|NodeList|JobName\n";
const QUEUE: &str = "JOBID|USER|PARTITION|STATE|SUBMIT_TIME|START_TIME|TIME_LIMIT|NODES|CPUS|MIN_MEMORY|TRES_PER_NODE|DEPENDENCY|NODELIST|REASON|NAME\n";
const NOW: i64 = 300_000;

fn date(seconds: i64) -> String {
    jiff::Timestamp::from_second(1_767_225_600 + seconds).unwrap().strftime("%FT%T").to_string()
}

/// A job that fills its node, with a limit of two hours. `who` is its user, partition and name.
fn row(id: i64, who: [&str; 3], submit: i64, start: Option<i64>, end: Option<i64>) -> String {
    let [user, partition, name] = who;
    let state = [(end, "COMPLETED"), (start, "RUNNING")].into_iter().find(|it| it.0.is_some());
    let node = start.map_or("None assigned", |_| if partition == "spare" { "n2" } else { "n1" });
    let [submit, start, end] =
        [Some(submit), start, end].map(|it| it.map_or("Unknown".into(), date));
    let state = state.map_or("PENDING", |it| it.1);
    format!(
        "{id}|{user}|lab|{partition}|{submit}|{start}|{end}|{state}|02:00:00|4|4000M|{node}|{name}\n"
    )
}

/// In turn, ana's `sim` has run for 100 s and for 3,000 s, and her `plot` for 1,000 s.
fn history() -> String {
    let one = |id: i64| {
        let (name, length) = [("sim", 100), ("sim", 3000), ("plot", 1000)][id as usize % 3];
        let (start, partition) = (3100 * id, if id == 0 { "spare" } else { "main" });
        row(id + 1, ["ana", partition, name], start, Some(start), Some(start + length))
    };
    LOG.to_owned() + &(0..90).map(one).collect::<String>()
}

/// A job of this name has run for 400 s, and job 201 has just come.
fn snapshot(name: &str) -> String {
    history()
        + &row(200, ["ana", "main", name], NOW - 400, Some(NOW - 400), None)
        + &row(201, ["ana", "main", "plot"], NOW, None, None)
}

fn listed(id: &str, reason: &str, dependency: &str) -> String {
    format!(
        "{id}|ana|main|PENDING|{}|N/A|2:00:00|1|4|1000M|N/A|{dependency}||{reason}|plot\n",
        date(NOW)
    )
}

fn with_files<T>(files: &[&str], options: &[&str], run: impl Fn(&[&str]) -> T) -> T {
    let files: Vec<Scratch> = [CONF].iter().chain(files).map(Scratch::new).collect();
    let paths: Vec<&str> = files.iter().map(Scratch::path).collect();
    run(&[&["forecast", "--ensemble", "20"], &paths[..], options].concat())
}

fn forecast(files: &[&str], options: &[&str]) -> Value {
    with_files(files, options, json)
}

fn job<'a>(forecast: &'a Value, id: &str) -> &'a Value {
    forecast["jobs"].as_array().unwrap().iter().find(|job| job["id"] == id).expect(id)
}

/// Slurm's passes come a few seconds after an end.
#[track_caller]
fn starts_in(forecast: &Value, id: &str, seconds: i64) {
    let median = job(forecast, id)["p50_s"].as_i64().unwrap();
    assert!((seconds..seconds + 10).contains(&median), "{id}: {median}");
}

#[test]
fn run_times_follow_the_name_and_the_time_already_run() {
    let long = forecast(&[&snapshot("sim")], &[]);
    has(&long, json!({"now": date(NOW) + "Z", "running": 1, "waiting": 1}));
    has(job(&long, "201"), json!({"reason": "Resources"}));
    starts_in(&long, "201", 2600);
    starts_in(&forecast(&[&snapshot("plot")], &[]), "201", 600);
    says(&long, "Add the output of squeue");
}

#[test]
fn the_tasks_of_an_array_that_nothing_is_known_of_do_not_average_out() {
    let tasks = listed("7_[1-40%1]", "JobArrayTaskLimit", "(null)");
    let found = forecast(&[&(QUEUE.to_owned() + &tasks)], &[]);
    let [low, high] = ["p10_s", "p90_s"].map(|key| job(&found, "7_40")[key].as_f64().unwrap());
    // Drawn apart, 39 run times from nothing to the limit would sum to within a fifth of their mean.
    assert!(high > 2.0 * low, "{low} to {high}");
}

#[test]
fn a_forecast_from_the_past_uses_nothing_that_came_later() {
    let at = date(NOW);
    let expected = forecast(&[&snapshot("sim")], &[]);
    for (end, later) in [(NOW + 10, 0), (NOW + 6000, 40)] {
        let mut log =
            history() + &row(200, ["ana", "main", "sim"], NOW - 400, Some(NOW - 400), Some(end));
        log += &row(201, ["ana", "main", "plot"], NOW, Some(end), Some(end + 50));
        for id in 0..later {
            let start = end + 50 + 500 * id;
            log += &row(300 + id, ["ana", "urgent", "sim"], start, Some(start), Some(start + 500));
        }
        let cut = forecast(&[&log], &["--at", &at]);
        for key in ["p10_s", "p50_s", "p90_s", "reason"] {
            assert_eq!(job(&cut, "201")[key], job(&expected, "201")[key], "{key}");
        }
        has(job(&cut, "201"), json!({"real_s": end - NOW}));
        says(&cut, "the starts of 1 job");
    }
}

#[test]
fn jobs_that_keep_arriving_go_first() {
    let mut log = LOG.to_owned();
    // Urgent work has taken the node for two days, but for the last hour and a half of each.
    for id in (0..96).filter(|id| id % 48 < 45) {
        let start = 1800 * id + 100;
        log += &row(id + 1, ["bo", "urgent", "feed"], start - 99, Some(start), Some(start + 1800));
    }
    let now = 2 * 86_400;
    log += &row(200, ["bo", "urgent", "feed"], now - 1700, Some(now - 1700), None);
    log += &row(201, ["ana", "main", "plot"], now, None, None);
    starts_in_about(&forecast(&[&log], &[]), 45 * 1800 + 100);
}

#[track_caller]
fn starts_in_about(forecast: &Value, seconds: i64) {
    let median = job(forecast, "201")["p50_s"].as_i64().unwrap();
    assert!((median - seconds).abs() < seconds / 10, "{median}");
}

#[test]
fn the_queue_adds_the_jobs_that_accounting_has_not_heard_of() {
    let queue = [
        QUEUE.to_owned(),
        listed("201", "Resources", "(null)").replacen("N/A", &date(NOW + 6800), 1),
        listed("202", "Dependency", "afterok:201(unfulfilled)"),
        listed("203_[1-2%1]", "Dependency", "afterany:202(unfulfilled)"),
        listed("204", "JobHeldUser", "(null)"),
        listed("205", "Dependency", "afterany:204(unfulfilled)"),
        listed("206", "DependencyNeverSatisfied", "afterok:3(failed)"),
        listed("207", "BeginTime", "(null)").replacen(
            "N/A|2:00:00",
            &(date(NOW + 50_000) + "|2:00:00"),
            1,
        ),
    ];
    let found = forecast(&[&snapshot("sim"), &queue.concat()], &[]);
    has(job(&found, "201"), json!({"slurm_s": 6800}));
    has(job(&found, "202"), json!({"reason": "Dependency", "waits_for": "job 201 to end"}));
    let median = |id| job(&found, id)["p50_s"].as_i64().unwrap();
    assert!(median("202") >= 3600 && median("203_1") >= 4600 && median("207") >= 50_000, "{found}");
    assert!(median("203_2") >= median("203_1") + 1000, "{found}");
    for id in ["204", "205", "206"] {
        has(job(&found, id), json!({"p10_s": null, "p50_s": null, "p90_s": null}));
    }
    let array = forecast(&[&snapshot("sim"), &queue.concat()], &["--job", "203"]);
    assert_eq!(array["jobs"].as_array().unwrap().len(), 2);
    with_files(&[&snapshot("sim")], &["--job", "200"], |args| refuses(args, 2, "is not waiting"));
}

#[test]
fn a_rule_that_the_files_do_not_show_is_owned_up_to() {
    let queue = QUEUE.to_owned() + &listed("201", "QOSMaxCpuPerUserLimit", "(null)");
    let found = forecast(&[&snapshot("sim"), &queue], &[]);
    has(job(&found, "201"), json!({"too_early": true, "reason": "QOSMaxCpuPerUserLimit"}));
    says(&found, "expect a later start");
}

#[test]
fn the_default_columns_do_beside_a_log_and_say_what_they_lack() {
    let queue = "             JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)
               202      main  my plot      ana PD       0:00      1 (ReqNodeNotAvail, UnavailableNodes:n2)
               201      main     plot      ana  R       0:00      1 n1\n";
    // Job 200 has left the queue, and 201 has its node.
    let found = forecast(&[&snapshot("sim"), queue], &[]);
    has(&found, json!({"running": 1, "waiting": 1}));
    has(job(&found, "202"), json!({"reason": "ReqNodeNotAvail, UnavailableNodes:n2"}));
    starts_in(&found, "202", 1000);
    says(&found, "squeue has no column SUBMIT_TIME, START_TIME, TIME_LIMIT, CPUS");
    with_files(&[queue], &[], |args| refuses(args, 1, "has no column SUBMIT_TIME"));
}

#[test]
fn a_queue_alone_or_an_empty_one_gives_an_answer() {
    let alone = json(&["forecast", &sample("squeue.txt"), "--ensemble", "10"]);
    has(&alone, json!({"now": "2025-03-01T10:05:00Z", "running": 1, "waiting": 3}));
    assert!(job(&alone, "9")["p90_s"].as_i64().unwrap() <= 1510 * 105 / 100);
    says(&alone, "mostly guesses");
    let from_json = json(&["forecast", &sample("squeue-json.json"), "--ensemble", "10"]);
    has(job(&from_json, "8_1"), json!({"slurm_s": 1505}));
    let idle = forecast(&[&history(), QUEUE], &["--submit", "-c 4"]);
    has(&idle, json!({"running": 0, "waiting": 0}));
    starts_in(&idle, "new", 0);
}

#[test]
fn a_new_job_is_shown_a_sooner_way() {
    let found = forecast(&[&snapshot("sim")], &["--submit", "-c 4 -t 2:00:00 -J plot --uid=ana"]);
    starts_in(&found, "new", 3600);
    has(
        &found["choices"][0],
        json!({"options": "--partition=spare", "p50_s": 0, "end_p50_s": 1000}),
    );
    assert!(
        found["suggestion"]
            .as_str()
            .unwrap()
            .starts_with("With --partition=spare it will end sooner")
    );

    let maintenance = format!(
        "ReservationName=work StartTime={} EndTime={} Nodes=n[1-2] Flags=MAINT,ALL_NODES\n",
        date(NOW + 4000),
        date(NOW + 20_000)
    );
    let options = ["--submit", "-p spare -c 4 -t 120 -J plot"];
    let found = forecast(&[&snapshot("sim"), &maintenance], &options);
    starts_in(&found, "new", 20_000);
    has(job(&found, "new"), json!({"waits_for": "maintenance to be over"}));
    has(&found["choices"][0], json!({"options": "--time=1:00:00", "p50_s": 0}));
}

#[test]
fn a_new_job_that_cannot_run_or_cannot_be_read_is_told_so() {
    let log = snapshot("sim");
    for options in ["-c 5", "--gres=gpu:1", "-t 9:00:00", "--mem=5G", "-C arm", "-N 2"] {
        has(job(&forecast(&[&log], &["--submit", options]), "new"), json!({"p10_s": null}));
    }
    says(&forecast(&[&log], &["--submit", "--partiton=spare"]), "no account of --partiton");
    for (options, message) in [
        ("-p mian", "did you mean \"main\""),
        ("-t soon", "--time is \"soon\""),
        ("-n 0", "not a count"),
        ("--uid=anna", "did you mean \"ana\""),
        ("--gres=gpu:999", "the limit is 64"),
        ("job.sh", "has no options"),
    ] {
        with_files(&[&log], &["--submit", options], |args| refuses(args, 2, message));
    }
    with_files(&[&log], &["--at", "2031-01-01"], |args| {
        refuses(args, 2, "does not show the queue")
    });
    refuses(&["forecast", &sample("swf.txt")], 1, "of a Slurm site");
}

#[test]
fn a_forecast_travels_in_links_and_reports_and_can_go_without_names() {
    let (log, conf) = (Scratch::new(snapshot("sim")), Scratch::new(CONF));
    let with = |command, more: &[&str]| text(&[&[command, log.path(), conf.path()], more].concat());
    let asked = ["--submit", "-c 4 -t 10", "--set", "backfill=off"];
    let link = with("forecast", &[&asked[..], &["--link"]].concat());
    let few = ["--ensemble", "3"];
    let direct = with("forecast", &[&asked[..], &few].concat());
    assert_eq!(with("forecast", &[link.trim(), few[0], few[1]]), direct);
    let report = with("export", &[link.trim(), "--to", "report", few[0], few[1]]);
    assert!(
        report.contains("The new job will probably start")
            && report.contains("<th>201</th><td>ana")
    );
    let out = Scratch::new("");
    let printed =
        with("forecast", &["--anonymise", "--json", "--report", out.path(), few[0], few[1]]);
    let page = std::fs::read_to_string(out.path()).unwrap();
    assert!(page.contains("Waiting jobs") && !page.contains(">ana") && !printed.contains("\"ana"));
}

/// Five hours into a day on a real Slurm, with the starts that followed.
#[test]
fn a_real_queue_is_forecast_better_than_slurm_does_it() {
    let data = format!("{}/tests/data/campus-queue", env!("CARGO_MANIFEST_DIR"));
    let (found, starts) = (json(&["forecast", &data]), read_csv(&format!("{data}-starts.csv.gz")));
    let unix =
        |date: &str| format!("{}Z", &date[..19]).parse::<jiff::Timestamp>().unwrap().as_second();
    let (mut errors, mut within, mut known) = ([vec![], vec![]], 0, 0);
    for job in found["jobs"].as_array().unwrap() {
        let Some(start) = starts.iter().find(|row| job["id"] == row["id"]) else { continue };
        let real = unix(&start["start"]) - unix(found["now"].as_str().unwrap());
        let [low, median, high] = ["p10_s", "p50_s", "p90_s"].map(|key| job[key].as_i64().unwrap());
        (known, within) = (known + 1, within + i32::from((low..=high).contains(&real)));
        if let Some(slurms) = job["slurm_s"].as_i64() {
            errors[0].push((median - real).abs());
            errors[1].push((slurms - real).abs());
        }
    }
    let [own, slurms] = errors.map(|mut all| {
        all.sort_unstable();
        all[all.len() / 2]
    });
    assert!(2 * own <= slurms && 2 * within > known, "{own} s, {slurms} s, {within} of {known}");
    stated("One snapshot of a campus day on 22.05 is in `tests/data/`");
}

#[test]
fn a_queue_that_is_ahead_of_its_log_counts() {
    let Some(folder) = real("slurm/w1-baseline") else { return };
    let files =
        ["sacct-midrun.psv", "squeue-midrun.psv", "slurm.conf"].map(|it| format!("{folder}/{it}"));
    let found = json(&["forecast", &files[0], &files[1], &files[2], "--ensemble", "10"]);
    has(&found, json!({"running": 23, "waiting": 21}));
}
