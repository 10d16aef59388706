//! A Work Queue or TaskVine catalog record as `key value` lines: the catalog's text view, or a
//! paste of its web page.

use super::lines::Lines;
use super::problems::Problems;
use super::{Format, Reader, Role};
use crate::model::{Dataset, PoolRecord, Record, Result};

pub const FORMAT: Format = Format {
    name: "pool-record",
    about: "A Work Queue or TaskVine manager's catalog record, as text",
    role: Role::Whole,
    readers: &[Reader::Lines { matches, read }],
};

const MANAGER_TYPES: [&str; 3] = ["wq_master", "wq_manager", "vine_manager"];

fn pair(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.trim().split_once(char::is_whitespace)?;
    Some((key.to_lowercase(), value.trim()))
}

fn matches(line: &str) -> bool {
    pair(line).is_some_and(|(key, value)| key == "type" && is_manager(value))
}

fn is_manager(kind: &str) -> bool {
    MANAGER_TYPES.iter().any(|known| known.eq_ignore_ascii_case(kind))
}

fn read(lines: &mut Lines) -> Result<Dataset> {
    // Blank lines part records in the text view, but a paste has them anywhere. So a block of lines
    // begins a new record only if it repeats a key.
    let (mut blocks, mut last_line) = (Vec::<PoolRecord>::new(), 0);
    let mut problems = Problems::default();
    lines.each(&mut problems, |line, number, _| {
        let Some((key, value)) = pair(line) else { return Ok(()) };
        let after_gap = std::mem::replace(&mut last_line, number) + 1 < number;
        if after_gap || blocks.last().is_none_or(|block| block.fields.contains_key(&key)) {
            blocks.push(PoolRecord::default());
        }
        blocks
            .last_mut()
            .into_iter()
            .for_each(|block| _ = block.fields.insert(key.clone(), value.into()));
        Ok(())
    })?;
    let mut records: Vec<PoolRecord> = Vec::new();
    for block in blocks {
        match records.last_mut() {
            Some(open) if block.fields.keys().all(|key| !open.fields.contains_key(key)) => {
                open.fields.extend(block.fields);
            }
            _ => records.push(block),
        }
    }
    records.retain(|record| record.fields.get("type").is_some_and(|kind| is_manager(kind)));
    let problems = problems.finish(!records.is_empty(), "managers")?;
    Ok(Dataset { record: Some(Record::Pool(records)), problems, ..Dataset::default() })
}
