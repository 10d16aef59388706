//! What Schedarium itself writes: scenario files, and the results of sweeps.

use crate::model::{Error, Result};
use crate::read::json::Document;
use crate::read::lines::Lines;
use crate::read::{Contents, Format, Part, Reader, Role};
use crate::report::Results;
use std::io::Read;

const MAX_SCENARIO_BYTES: u64 = 1 << 20;

pub const SCENARIO: Format = Format {
    name: "scenario",
    about: "A scenario file: inputs, and the runs to make of them",
    role: Role::Whole,
    readers: &[Reader::Lines { matches, read: read_scenario }],
};

pub const RESULTS: Format = Format {
    name: "sweep-results",
    about: "The results of a sweep, or of one of its shards",
    role: Role::Many("shard"),
    readers: &[Reader::Json {
        matches: |head| head.contains("\"schedarium_sweep\""),
        read: read_results,
    }],
};

fn matches(line: &str) -> bool {
    line.split_once('=').is_some_and(|(key, version)| {
        key.trim() == "schedarium" && version.trim_start().starts_with(|c: char| c.is_ascii_digit())
    })
}

/// It names other inputs, so it is handed on as it is.
fn read_scenario(lines: &mut Lines) -> Result<Contents> {
    let mut text = String::new();
    if lines.stream().take(MAX_SCENARIO_BYTES).read_to_string(&mut text)? as u64
        == MAX_SCENARIO_BYTES
    {
        return Err(Error::input("a scenario file must be under 1 MiB"));
    }
    Ok(Contents::new(Part::Scenario(text), Vec::new()))
}

fn read_results(document: Document) -> Result<Contents> {
    let shard: Results = document.parse()?;
    Ok(Contents::new(Part::Sweep(Results::new(shard.grid.clone()).merge(shard)?), Vec::new()))
}
