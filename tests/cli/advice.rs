//! `advise`, on sites small enough to work out by hand, and on the demo.

use super::support::{Scratch, command, json, refuses, run_with_jobs, sample, says, text};
use serde_json::{Value, json};

const CONF: &str = "ClusterName=small
SchedulerType=sched/backfill
SelectType=select/cons_tres
NodeName=a1 CPUs=8 RealMemory=16000 Gres=gpu:a100:1
NodeName=b1 CPUs=8 RealMemory=8000 Gres=gpu:a100:1
PartitionName=a Nodes=a1 # the busy one
PartitionName=b Nodes=b1
";
const OFFERS: &str = "name,partition,cpus,memory_gb,gpus,gpu_model,price,speed,most
plain,a,8,16,1,a100,10,1,4
fast,a,8,16,1,h100,25,4,1
no gpu,a,8,16,0,,1,1,1
";
const GOAL: &str = "all GPU jobs wait under 40 min";

/// A job's account, partition, minute of submission, minutes of running, and GiB.
type Job = (&'static str, &'static str, u32, u32, u32);

/// The same jobs come on each of twelve days, and each takes a node's only GPU.
fn log(jobs: impl Fn(u32) -> Vec<Job>) -> Scratch {
    let mut text =
        "JobID|User|Account|Partition|Submit|Start|End|State|TimelimitRaw|NNodes|NCPUS|AllocTRES\n"
            .to_owned();
    for day in 1..=12 {
        let at = |minute: u32| format!("2026-03-{day:02}T{:02}:{:02}:00", minute / 60, minute % 60);
        let mut free = std::collections::HashMap::new();
        for (number, (account, partition, submit, length, gib)) in (100 * day..).zip(jobs(day)) {
            let start = submit.max(*free.get(partition).unwrap_or(&0));
            free.insert(partition, start + length);
            let [submit, start, end] = [submit, start, start + length].map(at);
            text += &format!(
                "{number}|{account}1|{account}|{partition}|{submit}|{start}|{end}|COMPLETED|{length}|1|1|cpu=1,mem={gib}G,gres/gpu=1\n"
            );
        }
    }
    Scratch::new(text)
}

/// They wait 0, 1, 2 and 3 hours.
fn four_jobs(gib: u32) -> Vec<Job> {
    vec![("chem", "a", 0, 60, gib); 4]
}

fn advise(log: &Scratch, goal: &str, more: &[&str]) -> Value {
    let conf = Scratch::new(CONF);
    json(&[&["advise", log.path(), conf.path(), "--goal", goal, "--ensemble", "4"], more].concat())
}

#[track_caller]
fn is_near(seconds: &Value, minutes: f64) {
    assert!(
        (seconds.as_f64().unwrap() - 60.0 * minutes).abs() < 90.0,
        "{seconds} for {minutes} min"
    );
}

fn demo() -> [String; 2] {
    ["sacct.psv", "slurm.conf"].map(|name| sample(&format!("../../docs/demo/{name}")))
}

#[test]
fn it_buys_the_cheapest_that_meets_the_goal_and_honours_speed() {
    let (log, patch) = (log(|_| four_jobs(4)), Scratch::new(""));
    let buy = |offers: &str, budget: &str| {
        let offers = Scratch::new(offers);
        advise(&log, GOAL, &["--offer", offers.path(), "--budget", budget, "--patch", patch.path()])
    };
    // The fast node runs three of the jobs, 15 minutes each.
    let advice = buy(OFFERS, "40");
    let first = &advice["options"][0];
    assert_eq!(first["changes"], json!(["Buy 1 fast node for a, at 25."]));
    assert_eq!((&first["price"], &first["meets_goal"]), (&json!(25.0), &json!(true)));
    is_near(&first["value"], 30.0);
    is_near(&advice["baseline"]["value"], 180.0);
    says(&advice, "The bottleneck is the GPUs in a.");
    says(&advice, "cannot use the added");
    let patched = std::fs::read_to_string(patch.path()).unwrap();
    assert!(patched.contains("NodeName=a2 CPUs=8 RealMemory=16384 Gres=gpu:h100:1\n"));
    assert!(patched.contains("PartitionName=a Nodes=a1,a2 # the busy one\n"), "{patched}");

    assert_eq!(buy(&OFFERS.replace("25,4", "25,1"), "40")["options"][0]["price"], 30.0);
    let short = buy(OFFERS, "24");
    assert_eq!(short["options"][0]["meets_goal"], false);
    assert_eq!(
        short["options"][0]["price"], 10.0,
        "a second plain node leaves the last job waiting 1 h too"
    );
    says(&buy(OFFERS, "0.5"), "Nothing helps");
    let as_saved =
        format!("\u{feff}Quote of March\r\n{}", OFFERS.replace(',', ";").replace('\n', "\r\n"));
    assert_eq!(buy(&as_saved, "40")["options"][0]["value"], first["value"]);
}

#[test]
fn a_node_runs_jobs_at_its_speed_under_any_policy() {
    let (log, conf) = (log(|_| four_jobs(4)), Scratch::new(CONF));
    for policy in ["slurm", "easy", "conservative"] {
        for (speed, seconds) in [("2", 1800.0), ("0.5", 7200.0)] {
            let set = format!("group.a.speed={speed}");
            let (run, jobs) = run_with_jobs(&[
                log.path(),
                conf.path(),
                "--policy",
                policy,
                "--set",
                &set,
                "--ensemble",
                "1",
            ]);
            let [start, end] = ["start_s", "end_s"].map(|key| jobs[3][key].parse::<f64>().unwrap());
            assert!((end - start - seconds).abs() < 0.01, "{policy} at {speed}");
            assert_eq!(run["violations"], 0);
        }
    }
    refuses(&["run", "example:pool", "--set", "group.x.speed=2"], 2, "speed");
}

#[test]
fn a_guard_rules_out_the_change_that_harms_another_account() {
    let log = log(|_| [four_jobs(4), vec![("bio", "b", 10, 5, 4)]].concat());
    let goal = "mean wait of chem jobs under 1 h";
    let free = advise(&log, goal, &["--only", "partitions"]);
    assert_eq!(
        free["options"][0]["changes"],
        json!(["Add the nodes b1 to the partition a as well."])
    );
    assert_eq!(free["options"][0]["patch"][1], "+ PartitionName=a Nodes=a1,b1 # the busy one");
    assert!(free["options"][0]["side_effects"][1].as_str().unwrap().contains("loses most is bio"));
    let guard = "no account waits 20% longer";
    for guarded in [
        advise(&log, goal, &["--only", "partitions", "--guard", guard]),
        advise(&log, &format!("{goal}, and {guard}"), &["--only", "partitions"]),
        advise(&log, goal, &["--only", "partitions", "--guard", "no bio job waits over 5 min"]),
    ] {
        assert_eq!(guarded["options"], json!([]));
        says(&guarded, "Nothing helps");
        says(&guarded, "1 that broke a guard");
    }
    let hidden = advise(&log, goal, &["--only", "partitions", "--anonymise"]).to_string();
    assert!(!hidden.contains("bio") && !hidden.contains("chem"), "{hidden}");
}

#[test]
fn a_gain_only_on_the_jobs_that_the_search_saw_is_not_offered() {
    // The search sees days 1, 2, 5, 6, 9 and 10. On the others, no job fits the idle node.
    let log = log(|day| four_jobs(if (day - 1) % 4 < 2 { 4 } else { 12 }));
    let advice = advise(&log, "mean wait under 1 h", &["--only", "partitions"]);
    assert_eq!(advice["options"], json!([]));
    says(&advice, "1 that showed no clear gain when measured afresh");
    assert!(advice["reported_on"][0]["since"].as_str().unwrap().starts_with("2026-03-03"));
}

#[test]
fn goals_name_their_jobs_and_their_share_of_them() {
    let log = log(|_| [four_jobs(4), vec![("bio", "b", 10, 5, 4)]].concat());
    for (goal, minutes, is_met) in [
        ("95% of GPU jobs wait under 1 h", 180.0, false),
        ("half of the chem jobs start within 2 h", 60.0, true),
        ("p75 wait of a jobs <= 3600", 120.0, false),
        ("mean wait where account == \"chem\" && gpus >= 1 under 2 h", 90.0, true),
        ("99.9% of jobs where run_s < 600 wait less than 5 min", 0.0, true),
        ("no job waits longer than 4 h", 180.0, true),
        ("mean_wait_s<=3600", 72.0, false),
    ] {
        let advice = advise(&log, goal, &["--tries", "1"]);
        is_near(&advice["baseline"]["value"], minutes);
        assert_eq!(advice["baseline"]["meets_goal"], is_met, "{goal}");
    }
}

#[test]
fn a_wrong_question_is_refused_with_its_cause() {
    let (log, conf) = (log(|_| four_jobs(4)), Scratch::new(CONF));
    let refused = |more: &[&str], status, cause| {
        refuses(&[&["advise", log.path(), conf.path(), "--goal"], more].concat(), status, cause)
    };
    refused(&["soon"], 2, "is not a goal");
    refused(&["95% of chme jobs wait under 1 h"], 2, "chem");
    refused(&["95% of CPU jobs wait under 1 h"], 2, "no job that starts");
    refused(&["mean wait of GPU jobs under 5%"], 2, "is not in the unit");
    refused(&[GOAL, "--guard", "be fair"], 2, "is not a guard");
    refused(&[GOAL, "--only", "backfil"], 2, "backfill");
    refused(&[GOAL, "--budget", "5"], 2, "needs a list");
    for (old, new, cause) in [
        ("price", "cost", "no column price"),
        ("25,4", "dear,4", "line 3"),
        ("25,4", "25,0", "speed"),
        ("fast,a", "fast,gpu", "partition"),
    ] {
        refused(&[GOAL, "--offer", Scratch::new(OFFERS.replace(old, new)).path()], 1, cause);
    }
    refuses(&["plan", log.path(), conf.path(), "--goal", GOAL], 2, "advise takes such a goal");
}

#[test]
fn on_a_small_space_it_finds_what_an_exhaustive_search_finds() {
    let [log, conf] = demo();
    let search = |tries: &str| {
        let only = "weight_age,weight_job_size,weight_fairshare,max_age_min";
        json(&[
            "advise",
            &log,
            &conf,
            "--goal",
            "mean wait under 1 min",
            "--only",
            only,
            "--tries",
            tries,
        ])
    };
    let (all, some) = (search("300"), search("80"));
    says(&all, "which is all that there are");
    assert!(all["tried"].as_u64().unwrap() >= 2 * some["tried"].as_u64().unwrap());
    assert!(all["options"][0]["changes"].is_array(), "{all:#}");
    // Only the ratios of the weights count, so two wordings may be one policy.
    assert_eq!(some["options"][0]["by_seed"], all["options"][0]["by_seed"]);
}

#[test]
fn a_patch_and_a_link_give_the_run_that_was_measured() {
    let ([log, conf], patch, report) = (demo(), Scratch::new(""), Scratch::new(""));
    let question = ["--goal", "mean wait under 1 min", "--tries", "12", "--ensemble", "8"];
    let files = ["--patch", patch.path(), "--report", report.path()];
    let advice = json(
        &[
            &["advise", &log, &conf, "--only", "weight_fairshare,max_age_min"],
            &question[..],
            &files,
        ]
        .concat(),
    );
    let run = |more: &[&str]| {
        json(&[&["run", &log, &conf, "--ensemble", "1"], more].concat())["digest"].clone()
    };
    let of_link = run(&[advice["options"][0]["link"].as_str().unwrap()]);
    assert_eq!(run(&["--proposed", patch.path()]), of_link);
    assert_ne!(run(&[]), of_link);

    let link = advice["link"].as_str().unwrap();
    assert_eq!(json(&["advise", link, &log, &conf])["options"], advice["options"]);
    let sentence = advice["options"][0]["changes"][0].as_str().unwrap();
    assert!(std::fs::read_to_string(report.path()).unwrap().contains(sentence));
    assert!(text(&["export", link, &log, &conf, "--to", "report"]).contains(sentence));
}

#[test]
fn a_default_time_lets_jobs_without_a_limit_backfill() {
    // The wide job waits for the first. The last would end before that, but may run for two days.
    let mut text =
        "JobID|User|Partition|Submit|Start|End|State|Timelimit|NNodes|NCPUS\n".to_owned();
    for day in 10..22 {
        for (id, submit, start, end, limit, nodes) in [
            (1, "00:00", "00:00", "04:00", "04:00:00", 1),
            (2, "00:05", "04:00", "05:00", "01:00:00", 2),
            (3, "00:10", "05:00", "05:30", "Partition_Limit", 1),
        ] {
            let [submit, start, end] =
                [submit, start, end].map(|time| format!("2026-03-{day}T{time}:00"));
            text += &format!(
                "{day}{id}|u|p|{submit}|{start}|{end}|COMPLETED|{limit}|{nodes}|{nodes}\n"
            );
        }
    }
    let (log, conf) = (
        Scratch::new(text),
        Scratch::new("NodeName=n[1-2] CPUs=1\nPartitionName=p Nodes=n[1-2] MaxTime=2-00:00:00\n"),
    );
    let advice = json(&[
        "advise",
        log.path(),
        conf.path(),
        "--goal",
        "mean wait under 90 min",
        "--only",
        "times",
    ]);
    let first = &advice["options"][0];
    assert!(first["changes"][0].as_str().unwrap().starts_with("Set DefaultTime=0"), "{advice:#}");
    is_near(&first["value"], 235.0 / 3.0);
}

#[test]
fn shards_give_the_same_advice_as_one_machine() {
    let (log, conf, folder) =
        (log(|_| four_jobs(4)), Scratch::new(CONF), tempfile::tempdir().unwrap());
    let question =
        ["advise", log.path(), conf.path(), "--goal", GOAL, "--only", "partitions,weight_age"];
    let out = ["--out", folder.path().to_str().unwrap()];
    let with = |more: &[&'static str]| [&question[..], &out, more].concat();
    assert!(text(&with(&["--slurm=2"])).contains("#SBATCH --array=1-2"));
    refuses(&with(&[]), 1, "no shard here");
    let alone = json(&question);
    assert_ne!(alone["options"], json!([]));
    for shard in ["2/2", "1/2"] {
        text(&with(&["--shard", shard]));
        assert_eq!(json(&with(&[])), alone);
    }
    let said = String::from_utf8(command(&with(&[])).stderr).unwrap();
    assert!(said.contains("the shards hold 24 of the first round's 24 runs"), "{said}");
}

#[test]
fn a_log_without_nodes_is_advised_on_its_policy_or_its_processors() {
    let question =
        ["advise", "example:backfill", "--policy", "fcfs", "--goal", "mean wait under 1 min"];
    let first = json(&question)["options"][0].clone();
    assert!(first["changes"][0].as_str().unwrap().contains("in place of fcfs"));
    let offers = Scratch::new("name,cpus,price,most\nrack,32,5,2\n");
    let bought = json(&[&question[..], &["--offer", offers.path()]].concat());
    assert_eq!(bought["options"][0]["price"], 10.0);
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_the_search_with_its_best_so_far() {
    use std::process::{Command, Stdio};
    let [log, conf] = demo();
    let search = Command::new(env!("CARGO_BIN_EXE_schedarium"))
        .args([
            "advise",
            &log,
            &conf,
            "--goal",
            "mean wait under 1 s",
            "--tries",
            "20000",
            "--json",
        ])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    // Linux lists the signals that a process catches; SIGINT is the second bit.
    let catches = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", search.id())).ok()?;
        let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:"))?;
        Some(u64::from_str_radix(mask.trim(), 16).ok()? & 2 != 0)
    };
    while catches() == Some(false) {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    std::thread::sleep(std::time::Duration::from_secs(if catches().is_some() { 0 } else { 5 }));
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", search.id())])
            .status()
            .unwrap()
            .success()
    );
    let advice: Value = serde_json::from_slice(&search.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(advice["stopped"], true);
    says(&advice, "was stopped after");
}
