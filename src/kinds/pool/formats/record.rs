//! Work Queue and TaskVine managers' records, in each view of the catalog server, or pasted from its page.

use super::catalog_page;
use crate::model::{PoolRecord, Result};
use crate::read::json::Document;
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::{Contents, Format, Part, Reader, Role};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

pub const FORMAT: Format = Format {
    name: "pool-record",
    about: "Work Queue or TaskVine catalog records: JSON, text, ClassAds, the web page or a paste of it",
    role: Role::Whole,
    readers: &[
        Reader::Text {
            starts: |head| (head.contains("<td") && is_catalog(head)).then_some(0),
            read: read_page,
        },
        Reader::Lines { matches, read },
        Reader::Json { matches: is_catalog, read: read_json },
    ],
};

const MANAGER_TYPES: [&str; 3] = ["wq_master", "wq_manager", "vine_manager"];

fn is_catalog(head: &str) -> bool {
    MANAGER_TYPES.into_iter().chain(["lastheardfrom"]).any(|word| head.contains(word))
}

/// `key value`, or a ClassAd's `key = "value";`.
fn pair(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.trim().split_once(|c: char| c.is_whitespace() || c == '=')?;
    let value = value.trim_start_matches(['=', ' ', '\t']);
    Some((
        key.to_lowercase(),
        value.strip_suffix(';').map_or(value, |value| value.trim_matches('"')),
    ))
}

fn matches(line: &str) -> bool {
    pair(line)
        .is_some_and(|(key, value)| (key == "type" && is_manager(value)) || key == "lastheardfrom")
}

fn is_manager(kind: &str) -> bool {
    MANAGER_TYPES.iter().any(|known| known.eq_ignore_ascii_case(kind))
}

fn managers(mut records: Vec<PoolRecord>, problems: Problems) -> Result<Contents> {
    records.retain(|record| record.fields.get("type").is_some_and(|kind| is_manager(kind)));
    let problems = problems.finish(!records.is_empty(), "managers")?;
    Ok(Contents::new(Part::PoolRecords(records), problems))
}

fn read_json(document: Document) -> Result<Contents> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Records {
        Many(Vec<IndexMap<String, Value>>),
        One(IndexMap<String, Value>),
    }
    let objects = match document.parse()? {
        Records::Many(objects) => objects,
        Records::One(object) => vec![object],
    };
    managers(objects.into_iter().map(PoolRecord::of_json).collect(), Problems::default())
}

fn read_page(lines: &mut Lines) -> Result<Contents> {
    let mut html = Vec::new();
    lines.stream().read_to_end(&mut html)?;
    managers(catalog_page::records(&String::from_utf8_lossy(&html)), Problems::default())
}

fn read(lines: &mut Lines) -> Result<Contents> {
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
        if let Some(block) = blocks.last_mut() {
            _ = block.fields.insert(key.clone(), value.into());
        }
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
    managers(records, problems)
}
