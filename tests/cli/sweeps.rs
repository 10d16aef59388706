//! `sweep`, its shards and its job script.

use crate::support::*;
use serde_json::json;
use std::process::Command;

const SWEEP: [&str; 10] = [
    "sweep",
    "example:gpus",
    "--set",
    "jobs=80",
    "--vary",
    "policy=random,kube",
    "--vary",
    "load=1..2:0.5",
    "--seeds",
    "2",
];

fn shards(folder: &std::path::Path) -> Vec<String> {
    std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path().to_str().unwrap().to_owned())
        .collect()
}

fn merged(files: &[String]) -> serde_json::Value {
    json(&["merge"].into_iter().chain(files.iter().map(String::as_str)).collect::<Vec<_>>())
}

#[test]
fn a_sweep_gives_the_digests_of_single_runs() {
    let runs = json(&SWEEP)["runs"].take();
    assert_eq!(runs.as_array().unwrap().len(), 12);
    has(&runs[9], json!({"policy": "kube", "seed": 1, "set": {"jobs": "80", "load": "1.5"}}));
    for run in runs.as_array().unwrap() {
        let [load, seed] =
            [format!("load={}", run["set"]["load"].as_str().unwrap()), run["seed"].to_string()];
        assert_eq!(
            run["digest"],
            json(&[
                "run",
                "example:gpus",
                "--set",
                "jobs=80",
                "--set",
                &load,
                "--seed",
                &seed,
                "--policy",
                run["policy"].as_str().unwrap()
            ])["digest"]
        );
    }
    refuses(&["sweep", "example:gpus", "--vary", "laod=1,2"], 2, "did you mean \"load\"");
    refuses(
        &["sweep", "example:gpus", "--vary", "load=1..1000", "--seeds", "1000"],
        2,
        "100,000 runs",
    );
    refuses(&["sweep", "example:gpus", "--shard", "0/2"], 2, "I from 1 to N");
}

#[test]
fn shards_merge_into_the_whole_and_a_finished_one_is_skipped() {
    let folder = tempfile::tempdir().unwrap();
    let shard = |shard: &str| {
        command(
            &[&SWEEP[..], &["--shard", shard, "--out", folder.path().to_str().unwrap()]].concat(),
        )
    };
    let skips =
        |part: &str| String::from_utf8(shard(part).stderr).unwrap().contains("finished already");
    assert!(!skips("1/3") && !skips("3/3") && skips("1/3"));
    says(&json(&["inspect", &shards(folder.path())[0]]), "Only 4 of the sweep's 12 runs");
    assert!(!skips("2/3"));
    assert_eq!(merged(&shards(folder.path())), json(&SWEEP));
    refuses(
        &["merge", &shards(folder.path())[0], &sample("sweep-results.json")],
        1,
        "different sweeps",
    );
}

#[test]
fn the_job_script_runs_its_shards_and_keeps_names_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let (log, out) = (folder.path().join("$(touch hit) 'a'.swf"), folder.path().join("out"));
    std::fs::copy(sample("swf.txt"), &log).unwrap();
    let sweep = ["sweep", log.to_str().unwrap(), "--vary", "processors=8,9,10"];
    let in_folder = |program: &str| {
        let mut command = Command::new(program);
        command.current_dir(folder.path());
        command
    };
    let script = in_folder(env!("CARGO_BIN_EXE_schedarium"))
        .args(sweep)
        .args(["--slurm=2", "--out", "out"])
        .output()
        .unwrap()
        .stdout;
    assert!(String::from_utf8_lossy(&script).contains("#SBATCH --array=1-2\n"));
    for task in ["1", "2"] {
        assert!(
            in_folder("sh")
                .arg(Scratch::new(&script).path())
                .env("SLURM_ARRAY_TASK_ID", task)
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    assert_eq!(merged(&shards(&out)), json(&sweep));
    assert!(!folder.path().join("hit").exists());
}

#[test]
fn a_sweep_is_drawn_as_lines_or_as_a_heat_map() {
    for (options, shape) in
        [(&["--metric", "makespan_s"][..], "<circle"), (&["--heat-map"], "<rect")]
    {
        let out = Scratch::new("");
        json(&[&SWEEP[..], &["--svg", out.path()], options].concat());
        let svg = std::fs::read_to_string(out.path()).unwrap();
        assert!(svg.matches("data-item").count() == 6 && svg.matches(shape).count() >= 6);
    }
}

#[test]
fn the_seeds_of_a_slurm_sweep_do_not_share_the_logs_ties() {
    let delays = |seeds| {
        let sweep = ["sweep", "example:slurm", "--vary", "policy=slurm,easy", "--seeds", seeds];
        let runs = json(&sweep)["runs"].take();
        json!(
            runs.as_array().unwrap().iter().map(|run| &run["set"]["jitter_s"]).collect::<Vec<_>>()
        )
    };
    assert_eq!(delays("2"), json!(["1", "1", null, null]));
    assert_eq!(delays("1"), json!([null, null]));
}
