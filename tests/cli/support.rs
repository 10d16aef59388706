use serde_json::Value;
use std::collections::HashMap;
use std::io::{Read, Write};
use std::process::{Command, Output};
use tempfile::NamedTempFile;

pub fn command(args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_schedarium")).args(args).output().unwrap()
}

pub fn json(args: &[&str]) -> Value {
    let output = command(&[args, &["--json"]].concat());
    assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// What a command that succeeds prints.
pub fn text(args: &[&str]) -> String {
    let output = command(args);
    assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// Asserts the exit status, and that the message holds `expected`.
#[track_caller]
pub fn refuses(args: &[&str], status: i32, expected: &str) {
    let output = command(args);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains(expected), "{args:?}: {message}");
    assert_eq!(output.status.code(), Some(status), "{message}");
}

/// Asserts that every key of `expected` has that value in `actual`.
#[track_caller]
pub fn has(actual: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&actual[key], value, "{key}");
    }
}

/// Asserts that one of the report's findings or problems holds `expected`.
#[track_caller]
pub fn says(report: &Value, expected: &str) {
    let notes =
        ["findings", "problems"].into_iter().flat_map(|key| report[key].as_array().unwrap());
    let messages: Vec<&str> = notes.map(|note| note["message"].as_str().unwrap()).collect();
    assert!(
        messages.iter().any(|message| message.contains(expected)),
        "{expected:?} in {messages:#?}"
    );
}

pub fn sample(name: &str) -> String {
    format!("{}/tests/samples/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The path of a real trace; without them, says that the test is skipped.
pub fn real(name: &str) -> Option<String> {
    let folder = std::env::var("SCHEDARIUM_DATA").ok().filter(|folder| !folder.is_empty());
    if folder.is_none() {
        // Written past the test harness, which hides what passing tests print.
        _ = writeln!(std::io::stderr(), "skipped: {name} needs SCHEDARIUM_DATA");
    }
    Some(format!("{}/{name}", folder?))
}

pub struct Scratch(NamedTempFile);

impl Scratch {
    pub fn new(contents: impl AsRef<[u8]>) -> Scratch {
        let mut file = NamedTempFile::new().unwrap();
        file.write_all(contents.as_ref()).unwrap();
        Scratch(file)
    }

    pub fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }
}

pub type Rows = Vec<HashMap<String, String>>;

pub fn read_csv(path: &str) -> Rows {
    let file = std::fs::File::open(path).unwrap();
    let text: Box<dyn Read> = if path.ends_with(".gz") {
        Box::new(flate2::read::GzDecoder::new(file))
    } else {
        Box::new(file)
    };
    csv::Reader::from_reader(text).deserialize().map(Result::unwrap).collect()
}

/// Runs, and gives the report and the rows of `--jobs`.
pub fn run_with_jobs(args: &[&str]) -> (Value, Rows) {
    let out = Scratch::new("");
    (json(&[&["run", "--jobs", out.path()], args].concat()), read_csv(out.path()))
}

/// The rows that `export` writes.
pub fn exported(args: &[&str]) -> Rows {
    let output = command(&[&["export"], args].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    read_csv(Scratch::new(output.stdout).path())
}

pub fn column<'a>(rows: &'a Rows, name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str()).collect()
}
