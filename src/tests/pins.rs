//! The JSON and the exports of every example under every policy that fits it, kept in `tests/pins`.
//! `make pins` writes them again.

use crate::engine::{Session, outputs};
use crate::kinds::registry;
use crate::scenario::{RunSpec, fitting_policies};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

/// Of each export; its length and hash stand for the rest.
const LINES_SHOWN: usize = 3;
const LETTERS_SHOWN: usize = 200;
/// The same drawing as the SVG, the JSON above it, not of one run, or the same under every policy.
const LEFT_OUT: [&str; 6] =
    ["nodes", "charts-png", "timeline-png", "metrics-json", "report", "scenario"];

fn pin(example: &str, policy: &str) -> String {
    let session = Session::of_example(example).unwrap();
    let finished = session.start(&RunSpec::of_policy(policy)).unwrap().finish().unwrap();
    let mut text = format!("{:#}\n", finished.report.to_json());
    let view = session.view(finished);
    let names: BTreeSet<&str> = outputs().map(|[name, ..]| name).collect();
    for name in names.into_iter().filter(|name| view.offers(name) && !LEFT_OUT.contains(name)) {
        let bytes = view.output(name, None).unwrap();
        writeln!(text, "\n== {name}: {} bytes, hash {:016x}", bytes.len(), xxh3_64(&bytes))
            .unwrap();
        for line in str::from_utf8(&bytes).unwrap().lines().take(LINES_SHOWN) {
            writeln!(text, "{}", line.chars().take(LETTERS_SHOWN).collect::<String>()).unwrap();
        }
    }
    text
}

#[test]
fn every_example_gives_its_pinned_results_under_every_policy() {
    let mut runs = Vec::new();
    for (_, example) in registry::examples() {
        let session = Session::of_example(example.name).unwrap();
        let fitting = fitting_policies(&session.dataset).unwrap();
        runs.extend(fitting.iter().map(|policy| (example.name, policy.name)));
    }
    for policy in registry::policies() {
        assert!(runs.iter().any(|run| run.1 == policy.name), "no example runs {}", policy.name);
    }
    let pins: BTreeMap<String, String> = runs
        .par_iter()
        .map(|(example, policy)| (format!("{example}.{policy}.txt"), pin(example, policy)))
        .collect();

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/pins");
    if std::env::var_os("SCHEDARIUM_WRITE_PINS").is_some() {
        _ = std::fs::remove_dir_all(&folder);
        std::fs::create_dir(&folder).unwrap();
        for (name, text) in &pins {
            std::fs::write(folder.join(name), text).unwrap();
        }
    }
    let differs = |name: &&String| {
        std::fs::read_to_string(folder.join(name)).ok().as_ref() != pins.get(*name)
    };
    let changed: Vec<&String> = pins.keys().filter(differs).collect();
    assert!(changed.is_empty(), "run `make pins`, and read the diff of {changed:?}");
    assert_eq!(folder.read_dir().unwrap().count(), pins.len(), "run `make pins`: some are stale");
}
