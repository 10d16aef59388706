//! A proposed `slurm.conf`, QOS table or association table.

use crate::support::*;
use serde_json::{Value, json};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Two nodes. Ann's two jobs fill them for an hour, and Bob's waits behind them.
const LOG: &str = "JobID|User|Account|Partition|QOS|Submit|Start|End|State|Timelimit|NNodes|NCPUS|NodeList
1|ann|astro|main|normal|2026-03-02T08:00:00|2026-03-02T08:00:00|2026-03-02T09:00:00|COMPLETED|02:00:00|1|4|n1
2|ann|astro|main|normal|2026-03-02T08:00:00|2026-03-02T08:00:00|2026-03-02T09:00:00|COMPLETED|02:00:00|1|4|n2
3|bob|bio|main|normal|2026-03-02T08:10:00|2026-03-02T09:00:00|2026-03-02T09:10:00|COMPLETED|00:30:00|1|4|n1
";
const CONF: &str = "# Our cluster
ClusterName=test
AccountingStorageEnforce=limits
PriorityWeightAge=1000

NodeName=n[1-2] CPUs=4
PartitionName=main Nodes=n[1-2] MaxTime=04:00:00
";
const ASSOCIATIONS: &str = "Account|User|ParentName|Share|GrpTRES|MaxSubmit
astro||root|1||
astro|ann||1||
bio||root|1||
bio|bob||1||
";
const QOS: &str = "Name|Priority|GrpTRES|MaxJobsPU\nnormal|0||\n";

struct Site(Vec<Scratch>);

impl Site {
    fn of(files: &[&str]) -> Site {
        Site([&[LOG], files].concat().iter().map(Scratch::new).collect())
    }

    fn with<T>(&self, words: &[&str], proposed: &[&str], act: impl Fn(&[&str]) -> T) -> T {
        let files: Vec<Scratch> = proposed.iter().map(Scratch::new).collect();
        let mut args = words.to_vec();
        args.extend(self.0.iter().map(Scratch::path));
        args.extend(files.iter().flat_map(|file| ["--proposed", file.path()]));
        act(&args)
    }

    fn run(&self, proposed: &[&str]) -> Value {
        self.with(&["run", "--ensemble", "3"], proposed, json)
    }

    /// Each job's wait, to the nearest ten minutes.
    fn waits(&self, proposed: &[&str]) -> Vec<i64> {
        let rows = self.with(&[], proposed, run_with_jobs).1;
        let seconds = |row: &std::collections::HashMap<String, String>, key: &str| {
            row[key].parse::<f64>().ok()
        };
        let wait = |row| Some(seconds(row, "start_s")? - seconds(row, "submit_s")?);
        rows.iter()
            .map(|row| wait(row).map_or(-1, |wait| (wait / 600.0).round() as i64 * 10))
            .collect()
    }

    fn own(&self, file: &str) -> String {
        self.with(&["config", "--file", file], &[], text)
    }

    #[track_caller]
    fn refuses(&self, proposed: &str, expected: &str) {
        self.with(&["run"], &[proposed], |args| refuses(args, 1, expected));
    }
}

fn grown() -> String {
    CONF.replace("n[1-2]", "n[1-3]")
}

fn codes(report: &Value) -> Vec<&str> {
    let notes = report["findings"].as_array().unwrap();
    notes.iter().map(|note| note["code"].as_str().unwrap()).collect()
}

fn group<'a>(report: &'a Value, by: &str, name: &str) -> &'a Value {
    let groups = report["effect"][by].as_array().unwrap();
    groups.iter().find(|group| group["name"] == name).unwrap()
}

#[test]
fn a_proposed_file_is_the_what_if_and_the_inputs_own_the_baseline() {
    let site = Site::of(&[CONF]);
    assert_eq!((site.waits(&[]), site.waits(&[&grown()])), (vec![0, 0, 50], vec![0, 0, 0]));
    let report = site.run(&[&grown()]);
    assert!(report["effect"]["high_pct"].as_f64().unwrap() < -95.0, "{report:#}");
    assert!(report["backtest"]["ensemble_error_pct"].as_f64().unwrap().abs() < 3.0);
    has(
        &report["changed_lines"][0],
        json!({"before": "NodeName=n[1-2] CPUs=4", "after": "NodeName=n[1-3] CPUs=4", "not_modelled": []}),
    );
    assert_eq!(report["changed_lines"].as_array().unwrap().len(), 2);
    let shown = site.with(&["run", "--ensemble", "3"], &[&grown()], text);
    for expected in ["+ NodeName=n[1-3] CPUs=4", "Mean wait by account", "wins, −100%"] {
        assert!(shown.contains(expected), "{expected} in {shown}");
    }
}

#[test]
fn a_proposed_setting_gives_the_run_that_our_own_setting_gives() {
    let [log, conf] = ["sacct.psv", "slurm.conf"].map(|name| format!("{ROOT}/docs/demo/{name}"));
    let changed =
        Scratch::new(std::fs::read_to_string(&conf).unwrap().replace("share=10000", "share=0"));
    let run = |more: &[&str]| json(&[&["run", &log, &conf, "--ensemble", "2"], more].concat());
    let (proposed, set) =
        (run(&["--proposed", changed.path()]), run(&["--set", "weight_fairshare=0"]));
    assert_eq!(proposed["digest"], set["digest"]);
    assert_eq!(proposed["effect"]["change_pct"], set["effect"]["change_pct"]);
    assert_ne!(proposed["digest"], run(&[])["digest"]);
    // The groups of each column add up to the whole.
    for by in ["by_account", "by_partition", "by_user", "by_size"] {
        let groups = proposed["effect"][by].as_array().unwrap();
        let of = |group: &Value, key: &str| group[key].as_f64().unwrap();
        let sum: f64 = groups.iter().map(|own| of(own, "jobs") * of(own, "mean_wait_s")).sum();
        let whole = of(&proposed, "jobs") * of(&proposed["effect"], "mean_wait_s");
        assert!((sum / whole - 1.0).abs() < 1e-9, "{by}");
    }
}

#[test]
fn a_cap_on_one_user_has_a_winner_and_a_loser() {
    let capped = ASSOCIATIONS.replace("ann||1|", "ann||1|cpu=4");
    let site = Site::of(&[CONF, ASSOCIATIONS]);
    assert_eq!(site.waits(&[&capped]), [0, 60, 0]);
    let report = site.run(&[&capped]);
    assert_eq!(report["changed_lines"][0]["after"], "Account=astro User=ann GrpTRES=cpu=4");
    assert!(group(&report, "by_user", "ann")["low_s"].as_f64().unwrap() > 1700.0);
    assert!(group(&report, "by_account", "bio")["high_s"].as_f64().unwrap() < -2900.0);
    // Without a table of the input's, one is written from the log; and a single row will do.
    let bare = Site::of(&[CONF]);
    let written = bare.own("associations").replace("astro|ann|1|", "astro|ann|1|1");
    assert_eq!(bare.waits(&[&written]), [0, 60, 0]);
    assert_eq!(site.waits(&["Account|User|Share|MaxJobs\nastro|ann|1|1\n"]), [0, 60, 0]);
    let misspelt = site.run(&["Account|User|Share|MaxJobs\nastro|anne|1|1\n"]);
    assert!(codes(&misspelt).contains(&"proposed-rows-without-jobs"));
}

#[test]
fn a_limit_can_be_set_and_lifted_and_binds_only_where_it_is_enforced() {
    let capped = QOS.replace("0||", "0||1");
    assert_eq!(Site::of(&[CONF, QOS]).waits(&[&capped]), [0, 60, 0]);
    assert_eq!(Site::of(&[CONF, &capped]).waits(&[QOS]), [0, 0, 50]);
    let lax = CONF.replace("AccountingStorageEnforce=limits\n", "");
    let site = Site::of(&[&lax, QOS]);
    assert!(codes(&site.run(&[&capped])).contains(&"limits-not-enforced"));
    assert_eq!(site.waits(&[&capped, CONF]), [0, 60, 0]);
}

#[test]
fn a_lower_time_limit_refuses_jobs_and_says_whose() {
    let report = Site::of(&[CONF]).run(&[&CONF.replace("04:00:00", "01:00:00")]);
    assert_eq!(report["effect"]["refused_jobs"], 2);
    has(
        group(&report, "by_account", "astro"),
        json!({"jobs": 2, "refused_jobs": 2, "mean_wait_s": null}),
    );
}

#[test]
fn only_the_changed_lines_override_what_scontrol_says() {
    // The file is stale: the nodes have 8 CPUs by now, so that nobody waits.
    let nodes = "NodeName=n1 CPUTot=8 Partitions=main\nNodeName=n2 CPUTot=8 Partitions=main\n";
    let partitions = "PartitionName=main Nodes=n[1-2] MaxTime=04:00:00 TotalCPUs=16\n";
    let settings = "SchedulerType = sched/backfill\nPriorityWeightAge = 7\n";
    let site = Site::of(&[CONF, nodes, partitions, settings]);
    assert_eq!(site.waits(&[&CONF.replace("Age=1000", "Age=5")]), [0, 0, 0]);
    assert_eq!(site.waits(&[&CONF.replace("CPUs=4", "CPUs=5")]), [0, 0, 50]);
    assert_eq!(site.waits(&[&CONF.replace("04:00:00", "01:00:00")]), [-1, -1, 0]);
    let shrunk = CONF.replace("Nodes=n[1-2]", "Nodes=n1");
    assert_eq!(site.waits(&[&shrunk]), [0, 0, 50]);
    assert_eq!(site.run(&[&grown()])["cpus"], 24);
}

#[test]
fn a_real_file_is_compared_by_meaning_with_what_scontrol_says() {
    let nodes = "NodeName=n1 CPUTot=4 Partitions=main\nNodeName=n2 CPUTot=4 Partitions=main\n";
    let partitions =
        "PartitionName=main Nodes=n[1-2] MaxTime=04:00:00 PreemptMode=OFF TotalCPUs=8\n";
    let settings = "ClusterName = test\nSchedulerType = sched/backfill\nPriorityWeightAge = 1000\n\
        PriorityMaxAge = 7-00:00:00\nPreemptMode = OFF\nAccountingStorageEnforce = associations,limits\n";
    let site = Site::of(&[nodes, partitions, settings]);
    let real =
        format!("StoragePass=secret\n{}", CONF.replace("CPUs=4", "Sockets=2 CoresPerSocket=2"));
    assert!(codes(&site.run(&[&real])).contains(&"proposed-unchanged"));
    let report = site.run(&[&real.replace("Age=1000", "Age=5")]);
    assert_eq!(
        report["changed_lines"],
        json!([{"file": "slurm.conf", "before": "PriorityWeightAge=1000", "after": "PriorityWeightAge=5", "not_modelled": []}])
    );
    assert_eq!(site.waits(&[&real.replace("n[1-2]", "n[1-3]")]), [0, 0, 0]);
    assert!(!site.with(&["export", "--to", "scenario"], &[&real], text).contains("secret"));
}

#[test]
fn the_written_file_describes_the_same_site_as_the_output_of_scontrol() {
    let file = |name: &str| format!("{ROOT}/tests/data/campus-full/{name}.gz");
    let exports =
        ["scontrol-config.txt", "scontrol-nodes.txt", "scontrol-partitions.txt"].map(file);
    let (log, exports) = (file("sacct.psv"), exports.each_ref().map(String::as_str));
    let written = Scratch::new(text(&[&["config", &log], &exports[..]].concat()));
    let digest = |more: &[&str]| {
        json(&[&["run", &log, "--ensemble", "1", "--set", "slurm_version=22.05"], more].concat())["digest"].clone()
    };
    assert_eq!(digest(&[written.path()]), digest(&exports));
}

#[test]
fn an_example_has_files_to_edit_and_an_effect() {
    let own = text(&["config", "example:slurm"]);
    let run = |conf: &str| {
        let conf = Scratch::new(conf);
        json(&[
            "run",
            "example:slurm",
            "--set",
            "jobs=200",
            "--ensemble",
            "2",
            "--proposed",
            conf.path(),
        ])
    };
    assert!(codes(&run(&own)).contains(&"no-effect"));
    let report = run(&own.replace("gpu-[01-03]", "gpu-[01-06]"));
    assert!(group(&report, "by_partition", "gpu")["change_pct"].as_f64().unwrap() < -50.0);
    let strict = run(&own.replace("PartitionName=cpu", "PartitionName=cpu MaxTime=60"));
    assert!(strict["effect"]["refused_jobs"].as_u64().unwrap() > 0);
}

#[test]
fn a_change_that_is_not_modelled_is_named() {
    let changed = CONF.replace("MaxTime", "AllowAccounts=astro MaxTime")
        + "MaxArraySize=5\nSchedulerParameters=bf_continue,bf_window=60\nPriorityWeightQOS=0\n";
    let site = Site::of(&[CONF, ASSOCIATIONS]);
    let report = site.run(&[&changed, &ASSOCIATIONS.replace("bob||1||", "bob||1||9")]);
    says(
        &report,
        "leaves them out: AllowAccounts=astro, MaxArraySize=5, SchedulerParameters=bf_continue, MaxSubmit=9.",
    );
}

#[test]
fn what_slurm_would_refuse_is_an_error_at_its_line() {
    let site = Site::of(&[CONF, ASSOCIATIONS]);
    site.refuses(
        &CONF.replace("=1000", "=lots"),
        "line 4: PriorityWeightAge=lots is not a whole number",
    );
    site.refuses(
        &CONF.replace("=1000", " 1000"),
        "line 4: \"PriorityWeightAge\" is not of the form",
    );
    site.refuses(&CONF.replace("CPUs=4", "CPUs=four"), "line 6: cputot is \"four\"");
    site.refuses(&CONF.replace("04:00:00", "soon"), "line 7: MaxTime=soon is not a time");
    site.refuses(
        &CONF.replace("Nodes=n[1-2]", "Nodes=n[1-3]"),
        "line 7: partition main has the node n3",
    );
    site.refuses("ClusterName=test\nPriorityWeightAge=5\n", "Propose the whole slurm.conf");
    site.refuses(
        &ASSOCIATIONS.replace("ann||1|", "ann||1|cpu=few"),
        "line 3: \"cpu=few\" is not an amount",
    );
    site.refuses(
        &ASSOCIATIONS.replace("ann||1|", "ann|1|"),
        "line 3: 5 cells where the header has 6",
    );
    site.refuses(LOG, "only a slurm.conf, a QOS table or an association table");
    site.with(&["run"], &[CONF, CONF], |args| refuses(args, 2, "two proposed files"));
    site.with(&["inspect"], &[CONF], |args| refuses(args, 2, "a command that simulates"));
    refuses(
        &["run", "example:backfill", "--proposed", site.0[1].path()],
        2,
        "only for a Slurm input",
    );
    let idle = site.run(&[&CONF.replace("NodeName=n[1-2]", "NodeName=n[1-3]")]);
    says(&idle, "stay idle: n3");
}

#[test]
fn two_versions_of_a_file_among_the_inputs_point_to_the_option() {
    Site::of(&[CONF, &grown()]).with(&["run"], &[], |args| refuses(args, 1, "--proposed"));
    says(&Site::of(&[CONF, QOS, &QOS.replace("0||", "0||1")]).run(&[]), "--proposed");
    let others = Site::of(&[CONF, QOS, "Name|Priority|Preempt\nnormal|0|low\n"]).run(&[]);
    assert!(!others.to_string().contains("--proposed"));
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("sacct.psv", LOG), ("slurm.conf", CONF), ("slurm-new.conf", &grown())] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let path = folder.path().to_str().unwrap();
    assert_eq!(json(&["run", path])["nodes"], 2);
    refuses(&["run", path], 0, "slurm-new.conf: it does not combine with slurm.conf. To try it");
}

#[test]
fn links_scenarios_and_reports_keep_a_proposal() {
    let (site, capped) =
        (Site::of(&[CONF, ASSOCIATIONS]), ASSOCIATIONS.replace("ann||1|", "ann||1|cpu=4"));
    let edited = grown() + "# Bought in March\n";
    let proposed = [edited.as_str(), &capped];
    let expected = site.run(&proposed);
    let link = site.with(&["link"], &proposed, text);
    let scenario = site.with(&["export", "--to", "scenario"], &proposed, text);
    assert!(!scenario.contains("PriorityWeightAge") && !scenario.contains("bob"), "{scenario}");
    for saved in [link.trim(), Scratch::new(&scenario).path()] {
        assert_eq!(site.with(&["run", "--ensemble", "3", saved], &[], json), expected);
        assert_eq!(site.with(&["config", saved], &[], text), edited);
    }
    let report = site.with(&["export", "--ensemble", "3", "--to", "report"], &proposed, text);
    for part in ["+ NodeName=n[1-3]", "User=ann GrpTRES=cpu=4", "Change (90% interval)"] {
        assert!(report.contains(part), "{part}");
    }
    for words in [&["export", "--to", "report"][..], &["run", "--json"]] {
        let words = [words, &["--ensemble", "3", "--anonymise"]].concat();
        let output = site.with(&words, &proposed, text);
        let mut names = output.split(|c: char| !c.is_alphanumeric());
        assert!(output.contains("account1") && !names.any(|word| ["ann", "astro"].contains(&word)));
    }
}

#[test]
fn the_other_commands_that_simulate_take_it() {
    let site = Site::of(&[CONF]);
    let of = |words: &[&str]| site.with(words, &[&grown()], json);
    let compared = of(&["compare", "--ensemble", "2"]);
    assert_eq!(
        (&compared["runs"][0]["nodes"], &compared["runs"][1]["nodes"]),
        (&json!(2), &json!(3))
    );
    assert_eq!(of(&["sweep", "--vary", "load=1,2"])["runs"][1]["nodes"], 3);
    assert!(of(&["usage"])["total"]["mean_wait_s"].as_f64().unwrap() < 60.0);
    assert!(of(&["explain", "--job", "3"]).to_string().contains("n3"));
    assert_eq!(of(&["run", "--ensemble", "1", "--set", "group.n.count=5"])["nodes"], 5);
}
