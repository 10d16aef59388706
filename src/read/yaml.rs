//! The documents of a YAML file.

use super::lines::Lines;
use crate::model::{Error, Result};
use serde::de::DeserializeOwned;

pub fn documents<T: DeserializeOwned>(lines: &mut Lines) -> Result<Vec<T>> {
    let mut bytes = Vec::new();
    lines.stream().read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    // Text that was copied from a terminal ends with the next prompt.
    let is_prompt = |line: &str| {
        !line.starts_with([' ', '-']) && !line.contains(": ") && line.ends_with(['$', '#', '%'])
    };
    let above = text.trim_end().rsplit_once('\n').filter(|(_, last)| is_prompt(last));
    parse(above.map_or(&text, |(above, _)| above), lines.lines_above)
}

pub fn of_text<T: DeserializeOwned>(text: &str) -> Result<Vec<T>> {
    parse(text, 0)
}

fn parse<T: DeserializeOwned>(text: &str, lines_above: u64) -> Result<Vec<T>> {
    // The limits on depth and on what aliases expand to stay as they are.
    let options = serde_saphyr::options! {
        with_snippet: false,
        strict_booleans: true,
        budget: serde_saphyr::budget! {
            max_events: usize::MAX,
            max_nodes: usize::MAX,
            max_documents: usize::MAX,
            max_total_scalar_bytes: text.len().saturating_add(64 << 20),
        },
    };
    serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| {
        let (text, line) = (error.to_string(), error.location().map_or(1, |at| at.line()));
        let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
        Error::input(cause).at_line(lines_above + line)
    })
}
