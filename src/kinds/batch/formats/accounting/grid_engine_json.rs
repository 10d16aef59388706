//! `accounting.jsonl`, which Open Cluster Scheduler and Gridware's Grid Engine write from version 9 on:
//! the same fields as in `accounting`, as an object on each line, with times in microseconds.

use super::grid_engine::{Entry, Tasks};
use crate::model::{Error, Result};
use crate::read::lines::Lines;
use crate::read::{Contents, Format, Reader, Role};

pub const FORMAT: Format = Format {
    name: "grid-engine-jsonl",
    about: "The accounting.jsonl file of Grid Engine 9",
    role: Role::Many("jobs"),
    readers: &[Reader::Lines { matches, read }],
};

fn matches(line: &str) -> bool {
    line.starts_with('{') && ["\"job_number\"", "\"qname\""].iter().all(|key| line.contains(key))
}

fn read(lines: &mut Lines) -> Result<Contents> {
    let mut tasks = Tasks::default();
    super::read(lines, |line, number, problems| {
        let entry: Entry = serde_json::from_str(line)
            .map_err(|_| Error::input("it is not a whole accounting record in JSON"))?;
        entry.job(&mut tasks, number, problems)
    })
}
