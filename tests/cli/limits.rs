//! Past each limit of `docs/limits.md` comes a clear refusal, within a cap on memory and time.

use crate::compressed::{zip, zstd};
use crate::support::*;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;
use std::io::Read;
use std::process::Command;

/// 1 GiB, and 20 s of CPU for an unoptimised build. macOS has no cap on memory.
const CAPPED: &str = r#"ulimit -v 1048576 2>/dev/null; ulimit -t 20; exec "$0" "$@""#;
const SACCT: &str = "JobID|Submit|Start|End|NNodes|NCPUS|NodeList\n";

#[track_caller]
fn refused(args: &[&str], expected: &str) {
    let mut shell = Command::new("sh");
    let output = shell.args(["-c", CAPPED, env!("CARGO_BIN_EXE_schedarium")]).args(args).output();
    let output = output.unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(1 | 2)), "{}: {message:.300}", output.status);
    assert!(message.contains(expected) && message.len() < 2000, "{expected}: {message:.300}");
}

#[track_caller]
fn file_refused(contents: impl AsRef<[u8]>, expected: &str) {
    refused(&["inspect", Scratch::new(contents).path()], expected);
}

fn rows(count: usize, row: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| row(number) + "\n").collect()
}

#[test]
fn bombs_are_refused() {
    let (header, filler) = ("; MaxProcs: 8\n", format!(";{}\n", "x".repeat(1 << 20)));
    let gzipped = [gzip(header), gzip(&filler).repeat(2000)].concat();
    file_refused(&gzipped, "over 200 times its size");
    file_refused(zip(&[("a.gz", &gzipped)]), "over 200 times its size");
    let zstd = [zstd(header.as_bytes()), zstd(filler.as_bytes()).repeat(2000)].concat();
    file_refused(zstd, "over 200 times its size");
    file_refused(gzip(gzip(gzip(header))), "more than twice");
    // A frame that asks for a window of 2 GiB.
    file_refused(b"\x28\xb5\x2f\xfd\0\xa8\x01\0\0", "zstd data");
}

#[test]
fn endless_lines_are_refused() {
    let long = |start: &str, mebibytes: usize| format!("{start}{}", "|".repeat(mebibytes << 20));
    file_refused(long("; MaxProcs: 8\n", 65), "line 2: the line is longer than 64 MiB");
    file_refused(
        long("sn|cpu_milli|memory_mib|gpu\n", 17),
        "line 2: the row is longer than 16 MiB",
    );
    file_refused(long(SACCT, 60), "line 2: the row is longer than 1 MiB");
    file_refused(long("schedarium = 1\n#", 1), "under 1 MiB");
}

#[test]
fn deep_nesting_is_refused() {
    let deep = |start: &str, level: &str| format!("{start}{}", level.repeat(100_000));
    let sacct = r#"{"meta": {"plugin": {}, "slurm": {}}, "jobs": [{"job_id": 1, "time": {"submission": 1}, "state": "#;
    file_refused(deep(sacct, "["), "recursion limit");
    file_refused(deep("schedarium = 1\nrun = ", "["), "recurs");
    file_refused(deep("<adag><child ref='a'>", "<parent ref='a'>"), "XML cannot be read");
}

#[test]
fn ranges_and_counts_expand_only_so_far() {
    let sacct = |count, id: &str, rest: &str| {
        SACCT.to_owned() + &rows(count, |number| format!("{number}{id}|0|1|2|{rest}"))
    };
    file_refused(sacct(1, "", "1|1|n[1-999999999999]"), "more than 262,144 names");
    file_refused(sacct(1, "_[1-999999999]", "1|1|n1"), "more than 262,144 names");
    file_refused(format!("NodeName={}[1-200000]", "n".repeat(5000)), "very long ones");
    let many = |row: &str| rows(1000, |number| row.replace('#', &number.to_string()));
    for contents in [
        sacct(1000, "", "1|1|n[1-200000]"),
        sacct(1000, "", "900000|900000|"),
        sacct(1000, "_[1-200000]", "1|1|"),
        sacct(1, "_[1-100000]", "1|1|n[1-100000]"),
        many("PartitionName=p# Nodes=n[1-200000]"),
        "NodeName=n[1-100000]\nNodeSet=s Nodes=n[1-100000]\n".to_owned()
            + &many("PartitionName=p# Nodes=s"),
        "NodeName=n[1-100000]\n".to_owned() + &many("PartitionName=p# Nodes=ALL"),
        format!("NodeName=n[1-200000] Features={}", "f,".repeat(10_000)),
        "PARTITION NODES NODELIST\n".to_owned() + &many("p# 1 n[1-200000]"),
        "name,submit,start,runtime,cpus,nodes\n".to_owned() + &many("j#,0,0,1,1,65535"),
        many("j#,t,65535,Terminated,0,1,100,1,100,T4"),
    ] {
        file_refused(contents, "expand to too much");
    }
}

#[test]
fn a_long_log_of_wide_jobs_is_within_the_allowance() {
    let log =
        rows(6000, |number| format!("{number}|{number}|{number}|{}|900|900|n[1-900]", number + 1));
    has(&json(&["inspect", Scratch::new(SACCT.to_owned() + &log).path()]), json!({"jobs": 6000}));
}

#[test]
fn generators_and_sweeps_have_a_largest_size() {
    let with = |command, options: &[&str], expected| {
        refused(&[&[command, "example:gpus"], options].concat(), expected)
    };
    with("run", &["--set", "jobs=1e12"], "from 1 to 5000000");
    with("run", &["--set", "size=1e9"], "from 4 to 200000");
    with("run", &["--set", "group.4xt4.count=1e9"], "from 0 to 200000");
    with("sweep", &["--vary", "load=1..1e18"], "up to 100,000 values");
    with("sweep", &["--vary", &format!("load={}", "1..99999,".repeat(9000))], "100,000 runs");
    with("sweep", &["--vary", "load=1..999", "--vary", "jitter_s=1..999"], "100,000 runs");
    with("sweep", &["--seeds", "18446744073709551615"], "100,000 runs");
    with("compare", &["--seeds", "999999999"], "100,000 runs");
}

#[test]
fn a_link_unpacks_only_so_far() {
    let link = |json: String| {
        let mut packed = Vec::new();
        let mut encoder = flate2::read::ZlibEncoder::new(json.as_bytes(), Default::default());
        encoder.read_to_end(&mut packed).unwrap();
        format!("#v=1&s={}", BASE64_URL_SAFE_NO_PAD.encode(packed))
    };
    refused(&["run", &link(" ".repeat(50 << 20))], "unpacks to more than 1 MiB");
    refused(&["run", &link("[".repeat(100_000))], "the link is damaged");
    let runs = json!({"inputs": [{"example": "gpus"}], "runs": vec![json!({}); 65]});
    refused(&["compare", &link(runs.to_string())], "more than 64 runs");
}
