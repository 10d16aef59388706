//! Names come from files, and must stay text wherever they are written.

use crate::support::*;
use std::process::Command;

#[test]
fn names_stay_text_and_can_be_replaced() {
    let pods = Scratch::new(
        "name,user,submit,runtime,cpus,gpus\n<script>secret1,=secret(),0,100,8,1\n<b>secret2,secret3,1,100,8,1\n",
    );
    let nodes = Scratch::new("name,cpus,memory,gpus\na,8,64,1\n");
    let inputs = [pods.path(), nodes.path()];
    for format in json(&["list", "exports"])
        .as_array()
        .unwrap()
        .iter()
        .map(|export| export["name"].as_str().unwrap())
    {
        let export = |options: &[&str]| {
            String::from_utf8_lossy(
                &command(&[&["export", "--to", format], &inputs[..], options].concat()).stdout,
            )
            .into_owned()
        };
        assert!(!export(&["--anonymise"]).contains("secret"), "{format}");
        if ["timeline-svg", "report"].contains(&format) {
            assert!(
                export(&[]).contains("&lt;b&gt;secret2") && !export(&[]).contains("<script"),
                "{format}"
            );
        }
    }
    for words in [
        &["run"][..],
        &["inspect"],
        &["compare"],
        &["explain", "--job", "<b>secret2"],
        &["sweep", "--vary", "load=1,2"],
    ] {
        assert!(
            !text(&[words, &inputs, &["--anonymise", "--json"]].concat()).contains("secret"),
            "{words:?}"
        );
    }
    assert_eq!(
        column(&exported(&[inputs[0], inputs[1], "--to", "jobs", "--anonymise"]), "user"),
        ["user1", "user2"]
    );
}

const JOBS: &str = "name,user,submit,runtime,cpus,gpus\n\
    =cmd(),@user,0,100,8,1\n\
    </title><script>j,\"\"\" onload=\"\"u\",1,100,8,1\n\
    \u{1b}[2J,+1+1,2,100,8,1\n";
const NODES: &str = "name,cpus,memory,gpus,gpu model\n-2+3<script>n,8,64,1,<script>m\n";

#[test]
fn no_cell_of_a_table_is_a_formula() {
    let (jobs, nodes) = (Scratch::new(JOBS), Scratch::new(NODES));
    let export = |format| exported(&[jobs.path(), nodes.path(), "--to", format]);
    assert_eq!(column(&export("jobs"), "user"), ["'@user", "\" onload=\"u", "'+1+1"]);
    assert_eq!(column(&export("attempts"), "node")[0], "'-2+3<script>n");
    for format in ["jobs", "attempts", "metrics", "curve"] {
        for cell in export(format).iter().flat_map(|row| row.values()) {
            assert!(!cell.starts_with(['=', '+', '-', '@']), "{format}: {cell}");
        }
    }
}

#[test]
fn no_name_becomes_markup_or_drives_the_terminal() {
    let (jobs, nodes, out) = (Scratch::new(JOBS), Scratch::new(NODES), Scratch::new(""));
    let with = |words: &[&str]| text(&[words, &[jobs.path(), nodes.path()]].concat());
    with(&["sweep", "--vary", "group.4xt4.model=<script>a,b", "--svg", out.path()]);
    let drawn = ["timeline-svg", "report"].map(|format| with(&["export", "--to", format]));
    for markup in drawn.into_iter().chain([std::fs::read_to_string(out.path()).unwrap()]) {
        assert!(markup.contains("&lt;script&gt;"), "{markup}");
        assert!(!["<script", "\" onload", "\u{1b}"].iter().any(|raw| markup.contains(raw)));
    }
    let explained = with(&["explain", "--job", "\u{1b}[2J"]);
    assert!(explained.contains("\u{fffd}[2J") && !explained.contains('\u{1b}'));
}

#[test]
fn a_job_script_runs_nothing_that_a_name_holds() {
    let folder = tempfile::Builder::new().prefix("a b\n$(touch ran)").tempdir().unwrap();
    let (log, out) = ("$(touch ran);`touch ran`'\".swf", "x;touch ran");
    std::fs::copy(sample("swf.txt"), folder.path().join(log)).unwrap();
    let script = Command::new(env!("CARGO_BIN_EXE_schedarium"))
        .args(["sweep", log, "--vary", "load=1,2", "--out", out, "--slurm=1"])
        .current_dir(&folder)
        .output();
    let task = Command::new("sh")
        .args(["-c", &String::from_utf8(script.unwrap().stdout).unwrap()])
        .env("SLURM_ARRAY_TASK_ID", "1")
        .current_dir(&folder)
        .output();
    assert!(folder.path().join(out).join("shard-1-of-1.json").exists(), "{task:?}");
    assert!(!folder.path().join("ran").exists());
}
