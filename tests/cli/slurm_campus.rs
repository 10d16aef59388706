//! Days of a campus cluster on a real Slurm 22.05, each a folder of its exports.

use crate::support::*;
use serde_json::Value;
use std::process::Command;

fn day(name: &str) -> String {
    format!("{}/tests/data/campus-{name}", env!("CARGO_MANIFEST_DIR"))
}

fn is_matched(name: &str) {
    let report = json(&["run", &day(name)]);
    let figure = |key: &str| report.pointer(key).and_then(Value::as_f64).unwrap();
    let (error, correlation) = (figure("/backtest/error_pct"), figure("/backtest/correlation"));
    assert!(error.abs() <= 5.0 && correlation >= 0.85, "{error}%, {correlation}");
    assert_eq!([figure("/violations"), figure("/dropped")], [0.0; 2]);
}

#[test]
fn a_plain_day_is_matched() {
    is_matched("plain");
}

#[test]
fn a_day_with_limits_preemption_and_reservations_is_matched() {
    is_matched("full");
}

/// Its users could have ten jobs that gain age, and its QOS are in the default format, which does not say so.
#[test]
fn a_limit_on_accrual_that_no_file_states_is_inferred() {
    let day = day("limits");
    let run = |setting| json(&["run", &day, "--ensemble", "1", "--set", setting]);
    let inferred = json(&["run", &day]);
    assert!(inferred.to_string().contains("at most 10 of a user's waiting jobs gain age"));
    assert_eq!(inferred["digest"], run("max_jobs_accrue=10")["digest"]);
    let correlation = |report: &Value| report["backtest"]["correlation"].as_f64().unwrap();
    assert!(correlation(&inferred) > correlation(&run("max_jobs_accrue=0")));
}

/// This day had no limit. One of five would remove over a third of the error, but three jobs make half of that.
#[test]
fn a_few_jobs_that_just_fit_are_not_taken_for_a_limit_on_accrual() {
    let qos = Scratch::new("Name|Priority|GrpTRES\nnormal|0|\ndebug|100|\n");
    let site =
        ["assoc.psv", "scontrol-config.txt", "scontrol-nodes.txt", "scontrol-partitions.txt"]
            .map(|name| format!("{}/{name}.gz", day("plain")));
    let log = day("light.psv.gz");
    let files = [&["inspect", &log, qos.path()][..], &site.each_ref().map(String::as_str)].concat();
    assert!(json(&files).to_string().contains("no-accrual-limits"));
}

#[test]
fn a_folder_opens_without_the_files_that_do_not_belong() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["sacct.txt", "slurm-conf.txt", "swf.txt"] {
        std::fs::copy(sample(name), folder.path().join(name)).unwrap();
    }
    std::fs::write(folder.path().join("notes.txt"), "dear diary").unwrap();
    let path = folder.path().to_str().unwrap();
    assert_eq!(json(&["inspect", path])["formats"], serde_json::json!(["sacct", "slurm-conf"]));
    let warnings = String::from_utf8(command(&["inspect", path]).stderr).unwrap();
    assert!(warnings.contains("notes.txt") && warnings.contains("swf.txt"), "{warnings}");
    std::fs::write(folder.path().join("slurm-conf.txt"), "NodeName=n[9-1]").unwrap();
    refuses(&["inspect", path], 1, "runs backwards");
    refuses(&["inspect", tempfile::tempdir().unwrap().path().to_str().unwrap()], 1, "no file");
}

/// Slurm's commands are stood in for by shell functions, of which `sshare` fails.
#[test]
fn the_collecting_script_writes_a_folder_that_opens() {
    let slurm = r#"
        sacct() { if [ "$1" = --helpformat ]; then echo JobID Submit; else cat "$SAMPLES/sacct.txt"; fi; }
        squeue() { head -n 1 "$SAMPLES/squeue.txt"; }
        sshare() { return 1; }
        sacctmgr() { [ "$3" = qos ] && cat "$SAMPLES/sacctmgr-qos.txt"; }
        scontrol() { [ "${3:-}" = nodes ] && cat "$SAMPLES/scontrol-nodes.txt"; }
    "#;
    let (script, parent) =
        (Scratch::new(format!("{slurm}{}", text(&["collect"]))), tempfile::tempdir().unwrap());
    let folder = parent.path().join("a site");
    let done = Command::new("sh")
        .arg(script.path())
        .arg(&folder)
        .env("SAMPLES", sample(""))
        .output()
        .unwrap();
    assert!(String::from_utf8(done.stderr).unwrap().contains("left out sshare.psv"));
    let formats = &json(&["inspect", folder.to_str().unwrap()])["formats"];
    assert_eq!(*formats, serde_json::json!(["sacctmgr-qos", "sacct", "squeue", "scontrol-nodes"]));
}
