//! The Slurm model on cases worked out by hand. Passes are prompt, so times are exact.

use crate::support::*;
use serde_json::json;

/// Submit, run time, limit (all in seconds), CPUs, and further cells as `Column=value`.
type Job = (u32, u32, u32, u32, &'static str);

fn dump(jobs: &[Job]) -> Scratch {
    let extras =
        ["User=ana", "Account=lab", "Partition=all", "QOS=normal", "Constraints=", "NNodes=1"];
    let names = extras.map(|cell| cell.split_once('=').unwrap().0);
    let mut text = format!("JobID|Submit|Start|End|State|Timelimit|NCPUS|{}\n", names.join("|"));
    for (id, &(submit, runtime, limit, cpus, cells)) in jobs.iter().enumerate() {
        let value = |name| {
            cells
                .split(' ')
                .chain(extras)
                .filter_map(|cell| cell.split_once('='))
                .find(|cell| cell.0 == name)
                .unwrap()
                .1
        };
        let (at, limit) = (1_700_000_000 + submit, format!("{}:{:02}", limit / 60, limit % 60));
        text += &format!(
            "{}|{at}|{at}|{}|COMPLETED|{limit}|{cpus}|{}\n",
            id + 1,
            at + runtime,
            names.map(value).join("|")
        );
    }
    Scratch::new(text)
}

fn run(jobs: &[Job], conf: &str, more: &[&str]) -> Rows {
    let prompt = "SchedulerParameters=batch_sched_delay=0,bf_interval=1,bf_resolution=1";
    let (dump, conf) = (dump(jobs), Scratch::new(format!("{prompt}\n{conf}\n")));
    run_with_jobs(&[&[dump.path(), conf.path()], more].concat()).1
}

fn waits(jobs: &[Job], conf: &str, more: &[&str]) -> String {
    column(&run(jobs, conf, more), "wait_s").join(" ")
}

const ONE_NODE: &str = "NodeName=n1 CPUs=4\nPartitionName=all Nodes=n1";
const TWO_NODES: &str = "NodeName=n[1-2] CPUs=4\nPartitionName=all Nodes=ALL";
const TIERS: &str =
    "NodeName=n1 CPUs=4\nPartitionName=all Nodes=n1\nPartitionName=urgent Nodes=n1 PriorityTier=2";

#[test]
fn only_a_job_that_ends_before_the_booking_backfills() {
    let jobs = [
        (0, 600, 600, 4, ""),
        (10, 100, 100, 8, "NNodes=2"),
        (20, 50, 900, 4, ""),
        (30, 50, 60, 4, ""),
    ];
    assert_eq!(waits(&jobs, TWO_NODES, &[]), "0 590 680 0");
    assert_eq!(waits(&jobs, TWO_NODES, &["--set", "backfill=off"]), "0 590 680 670");
    assert_eq!(waits(&jobs, TWO_NODES, &["--set", "limit_accuracy=1"]), "0 590 0 40");
    assert_eq!(waits(&jobs, TWO_NODES, &["--policy", "easy"]), "0 590 680 0");
}

#[test]
fn a_higher_tier_goes_first_or_preempts() {
    let jobs = [(0, 100, 100, 4, ""), (10, 100, 100, 4, ""), (20, 50, 50, 4, "Partition=urgent")];
    assert_eq!(waits(&jobs, TIERS, &[]), "0 140 80");
    let rows = run(
        &jobs,
        &format!("PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\n{TIERS}"),
        &[],
    );
    assert_eq!(column(&rows, "attempts"), ["2", "1", "1"]);
    assert_eq!(rows[2]["wait_s"], "0");
}

#[test]
fn fair_share_favours_who_has_used_less() {
    let jobs = [(0, 900, 900, 4, ""), (10, 100, 100, 4, ""), (20, 100, 100, 4, "User=bo")];
    assert_eq!(waits(&jobs, ONE_NODE, &[]), "0 890 980");
    assert_eq!(
        waits(&jobs, &format!("PriorityWeightFairshare=1000\n{ONE_NODE}"), &[]),
        "0 990 880"
    );
}

#[test]
fn light_nodes_fill_first_unless_a_feature_is_asked_for() {
    let conf = "NodeName=big CPUs=4 Weight=9 Feature=fast\nNodeName=small CPUs=4\nPartitionName=all Nodes=ALL";
    let rows = run(&[(0, 99, 99, 1, ""), (1, 99, 99, 1, "Constraints=fast")], conf, &[]);
    assert_eq!(column(&rows, "nodes"), ["small", "big"]);
}

#[test]
fn an_exclusive_partition_shares_no_node() {
    let jobs = [(0, 100, 100, 1, ""), (10, 100, 100, 1, "")];
    assert_eq!(waits(&jobs, ONE_NODE, &[]), "0 0");
    assert_eq!(waits(&jobs, &format!("{ONE_NODE} OverSubscribe=EXCLUSIVE"), &[]), "0 90");
}

#[test]
fn limits_hold_a_user_back_and_let_others_pass() {
    let jobs = [(0, 100, 100, 2, ""), (10, 100, 100, 2, ""), (20, 100, 100, 2, "User=bo")];
    let qos = Scratch::new("Name|Priority|MaxTRESPU\nnormal|0|cpu=2\n");
    let account = Scratch::new("Account|User|Share|GrpJobs\nlab||1|1\nlab|ana|1|\nlab|bo|1|\n");
    assert_eq!(waits(&jobs, TWO_NODES, &[qos.path()]), "0 90 0");
    assert_eq!(waits(&jobs, TWO_NODES, &[qos.path(), "--set", "limit_scale=2"]), "0 0 0");
    assert_eq!(waits(&jobs, TWO_NODES, &[account.path()]), "0 90 180");
    assert_eq!(waits(&jobs, TWO_NODES, &["--set", "max_jobs_per_user=1"]), "0 90 0");
}

#[test]
fn an_outage_requeues_its_jobs() {
    let outage =
        ["--set", "outage_nodes=1", "--set", "outage_start_h=0.1", "--set", "outage_hours=0.1"];
    assert_eq!(column(&run(&[(0, 600, 600, 4, "")], ONE_NODE, &outage), "attempts"), ["2"]);
}

#[test]
fn a_dump_without_start_times_says_how_to_export_them() {
    let dump = Scratch::new("JobID|Submit|State|NCPUS\n1|2025-03-01T10:00:00|COMPLETED|4\n");
    let report = json(&["inspect", dump.path()]);
    has(&report, json!({"jobs": 1}));
    says(&report, "sacct -a -D");
    refuses(&["run", dump.path()], 1, "Start");
}

#[test]
fn assumptions_and_ignored_settings_are_named() {
    says(&json(&["inspect", &sample("sacct.txt")]), "inferred 3 nodes");
    says(&json(&["inspect", &sample("scontrol-config.txt")]), "ignores bf_continue");
}

#[test]
fn a_headerless_dump_is_mapped_by_position() {
    let fields = ["jobid=1", "submit=2", "start=3", "end=4", "ncpus=5"]
        .map(|field| format!("--column=sacct.{field}"));
    let dump = sample("sacct-mapped.txt");
    let report = json(&[&["inspect", &dump], &fields.each_ref().map(String::as_str)[..]].concat());
    has(&report, json!({"formats": ["sacct-mapped"], "jobs": 2, "sum_wait_s": 65}));
}

#[test]
fn a_run_exports_a_status_feed_that_opens() {
    let (dump, conf) = (sample("sacct.txt"), sample("slurm-conf.txt"));
    let feed = Scratch::new(
        command(&["export", &dump, &conf, "--seed", "1", "--to", "status-feed"]).stdout,
    );
    has(
        &json(&["inspect", feed.path()]),
        json!({"formats": ["status-feed"], "partitions": 2, "nodes": 3, "gpus": 4}),
    );
}

#[test]
fn a_header_retyped_in_words_reads_the_same() {
    let text = std::fs::read_to_string(sample("sacct.txt")).unwrap();
    let retyped = Scratch::new(text.replace("JobID", "Job ID").replace("AllocTRES", "Alloc TRES"));
    assert_eq!(run_with_jobs(&[retyped.path()]).1, run_with_jobs(&[&sample("sacct.txt")]).1);
}

#[test]
fn a_qos_preempts_those_it_names_and_may_cancel_them() {
    let jobs = [(0, 100, 100, 4, "QOS=spot"), (20, 50, 50, 4, "")];
    let qos = Scratch::new("Name|Priority|Preempt\nnormal|1|spot\nspot|0|\n");
    let under = |mode| {
        run(
            &jobs,
            &format!("PreemptType=preempt/qos\nPreemptMode={mode}\n{ONE_NODE}"),
            &[qos.path()],
        )
    };
    let (requeued, cancelled) = (under("REQUEUE"), under("CANCEL"));
    assert_eq!(column(&requeued, "end_s"), ["241", "70"]);
    assert_eq!(column(&cancelled, "end_s"), ["20", "70"]);
}

#[test]
fn a_requeued_job_is_one_job_and_heterogeneous_parts_are_two() {
    let dump = Scratch::new(
        "JobID|Submit|Start|End|State|NCPUS
5|1700000000|1700000000|1700000030|REQUEUED|1
5|1700000030|1700000040|1700000140|COMPLETED|1
6+0|1700000000|1700000000|1700000050|COMPLETED|1
6+1|1700000000|1700000000|1700000050|COMPLETED|2",
    );
    has(&json(&["inspect", dump.path()]), json!({"jobs": 3, "attempts": 4}));
    has(&json(&["run", dump.path()]), json!({"jobs": 3, "attempts": 4, "finished": 3}));
}

#[test]
fn a_job_from_before_the_window_holds_its_node_and_the_edges_are_trimmed() {
    let window = (0..51).map(|job| (5000 + 10 * job, 5, 60, 1, ""));
    let jobs: Vec<Job> = [(0, 5100, 6000, 4, "")].into_iter().chain(window).collect();
    let (dump, conf) = (dump(&jobs), Scratch::new(ONE_NODE));
    let (report, rows) = run_with_jobs(&[dump.path(), conf.path()]);
    says(&report, "The 2 jobs then running keep their real starts");
    says(&report, "Time limits are far above run times");
    assert_eq!(rows[0]["end_s"], "5100");
    assert!(rows[1..].iter().all(|row| row["start_s"].parse::<u32>().unwrap() >= 5100));
    // The window is 5005 to 5500, so those submitted from 5060 to 5450 remain.
    assert_eq!(report["trimmed"]["jobs"], 40);
}

#[test]
fn gpus_behind_full_cpus_are_found() {
    let (dump, conf) = (
        dump(&[(0, 600, 600, 4, "")]),
        Scratch::new(
            ONE_NODE.replace("CPUs=4", "CPUs=4 Gres=gpu:2\nAccountingStorageTRES=gres/gpu"),
        ),
    );
    says(
        &json(&["run", dump.path(), conf.path()]),
        "about 2 GPUs sat idle on nodes whose CPUs were full",
    );
}

#[test]
fn a_what_if_is_stated_against_the_unchanged_run() {
    let (dump, conf) =
        (dump(&[(0, 100, 100, 4, ""), (10, 100, 100, 4, "")]), Scratch::new(ONE_NODE));
    let unchanged = ["run", dump.path(), conf.path()];
    let what_if = json(&[&unchanged[..], &["--set", "group.n.count=2"]].concat());
    has(
        &what_if["baseline"],
        json!({"mean_wait_s": json(&unchanged)["mean_wait_s"], "change_pct": -100}),
    );
}

#[test]
fn an_unknown_state_is_reported_and_so_is_a_dump_of_steps_alone() {
    let dump = |rows: &str| Scratch::new(format!("JobID|Submit|Start|End|State|NCPUS\n{rows}"));
    let states = dump("1|0|1|2|TIMEOUT|1\n2|0|1|2|OUT_OF_ME|1\n3|0|1|2|COMPLETED.|1\n");
    says(&json(&["inspect", states.path()]), "1 job in an unknown state; counted as failed");
    refuses(&["inspect", dump("1.0|0|1|2|COMPLETED|1.0\n").path()], 1, "marks a step of a job");
}

#[test]
fn a_deep_queue_waits_as_long_with_the_shortcuts_as_without() {
    let [short, exact] = ["shortcuts=on", "shortcuts=off"].map(|shortcuts| {
        let settings = ["jobs=6000", "size=60", "offered_load=1.3", shortcuts];
        json(&[vec!["run", "example:slurm"], settings.map(|own| ["--set", own]).concat()].concat())
    });
    assert_ne!(short["digest"], exact["digest"], "the queue is too shallow to need them");
    says(&short, "backfill is approximated to save time");
    assert!(!exact.to_string().contains("backfill-shortcut"));
    let ratio = short["mean_wait_s"].as_f64().unwrap() / exact["mean_wait_s"].as_f64().unwrap();
    assert!((ratio - 1.0).abs() < 0.03, "{ratio}");
}

#[test]
fn a_job_on_unequal_parts_lists_its_true_totals() {
    let header = "JobID|Submit|Start|End|State|AllocTRES|NodeList";
    let log =
        Scratch::new(format!("{header}\n1|0|1|9|COMPLETED|cpu=64,gres/gpu=10,node=7|n[1-7]\n"));
    let jobs = exported(&[log.path(), "--to", "jobs"]);
    assert_eq!([column(&jobs, "cpus"), column(&jobs, "gpus")], [["64"], ["10"]]);
}

#[test]
fn a_what_if_does_not_call_its_own_change_an_error() {
    let demo = ["sacct.psv", "slurm.conf"].map(|name| format!("docs/demo/{name}"));
    let what_if = text(&["run", &demo[0], &demo[1], "--ensemble", "1", "--set", "load=1.5"]);
    assert!(what_if.contains("This what-if against the log"), "{what_if}");
    assert!(!what_if.contains("Error against the log"), "{what_if}");
}
