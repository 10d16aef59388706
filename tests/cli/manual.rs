//! Runs the `schedarium` commands that the manual shows, and checks the output and links in it.

use crate::support::*;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The files that the manual speaks of, and the samples that stand for them.
const FILES: [(&str, &str); 14] = [
    ("cluster.yaml", "../../docs/demo/cluster.yaml"),
    ("offers.csv", "../../docs/demo/offers.csv"),
    ("steps.psv", "../../docs/demo/steps.psv"),
    ("trace.txt", "nextflow-trace.txt"),
    ("sacct.psv", "../../docs/demo/sacct.psv"),
    ("slurm.conf", "../../docs/demo/slurm.conf"),
    ("assoc.psv", "sacctmgr-assoc.txt"),
    ("qos.psv", "sacctmgr-qos.txt"),
    ("log.swf", "swf.txt"),
    ("log.swf.gz", "swf.txt"),
    ("pods.csv", "openb-pods.csv"),
    ("nodes.csv", "openb-nodes.csv"),
    ("openb_pod_list_default.csv", "openb-pods.csv"),
    ("openb_node_list_gpu_node.csv", "openb-nodes.csv"),
];

/// Runs a job array's tasks one after another.
const SBATCH: &str = r#"#!/bin/sh -e
for task in $(seq "$(sed -n 's/^#SBATCH --array=1-//p' "$1")"); do
  SLURM_ARRAY_TASK_ID=$task sh "$1"
done"#;

fn pages() -> Vec<(PathBuf, String)> {
    let files = [ROOT.into(), Path::new(ROOT).join("docs")].map(|at| at.read_dir().unwrap());
    let paths = files.into_iter().flatten().map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

fn words(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A `text` block is part of what the block of commands before it prints. A `toml` block that is
/// a scenario is saved as `scenario.toml`.
#[test]
fn the_commands_in_the_manual_work_and_print_what_it_shows() {
    let mut count = 0;
    for (page, text) in pages() {
        let (folder, mut printed) = (tempfile::tempdir().unwrap(), String::new());
        let here = |name: &str| folder.path().join(name);
        FILES.iter().for_each(|(name, from)| _ = std::fs::copy(sample(from), here(name)).unwrap());
        std::fs::write(here("log.csv"), "arrival,runtime,cpus,ram\n0,60,2,512\n").unwrap();
        std::fs::write(here("sbatch"), SBATCH).unwrap();
        std::fs::set_permissions(here("sbatch"), PermissionsExt::from_mode(0o755)).unwrap();
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_schedarium"), here("schedarium")).unwrap();
        for block in text.replace("\\\n", "").split("```").skip(1).step_by(2) {
            match block.split_once('\n').unwrap() {
                ("sh", lines) => {
                    let is_ours = |line: &&str| {
                        line.starts_with("schedarium ") || line.starts_with("sbatch ")
                    };
                    let lines = lines.lines().filter(is_ours).inspect(|_| count += 1);
                    printed = lines.map(|line| run(line, folder.path())).collect();
                }
                ("text", shown) => shown.lines().for_each(|line| {
                    assert!(words(&printed).contains(&words(line)), "{page:?}: {line}\n{printed}")
                }),
                ("toml", scenario) => std::fs::write(here("scenario.toml"), scenario).unwrap(),
                _ => {}
            }
        }
    }
    assert!(count > 20, "only {count} commands were found");
}

fn run(line: &str, folder: &Path) -> String {
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    let output = shell.args(["-c", line]).env("PATH", path).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned()
}

#[test]
fn the_links_in_the_manual_lead_somewhere() {
    for (page, text) in pages() {
        let targets = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(path.exists(), "{page:?}: {target}");
            let slug = |line: &str| line.to_lowercase().replace(' ', "-").replace([',', '`'], "");
            let has_heading = |text: String| {
                text.lines().any(|line| slug(line).ends_with(&format!("#-{anchor}")))
            };
            assert!(
                anchor.is_empty() || std::fs::read_to_string(path).is_ok_and(has_heading),
                "{page:?}: {target}"
            );
        }
    }
}
