//! What the text of a configuration says about the files themselves: which cluster they describe,
//! what their log can know, and whether they are whole.

use crate::model::Note;
use crate::read::cut_off;

/// The value of a setting that stands on a line of its own, as in `slurm.conf` and `scontrol show config`.
pub fn setting<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let pairs = text.lines().filter_map(|line| line.split('#').next()?.split_once('='));
    let mut values = pairs.filter(|pair| pair.0.trim().eq_ignore_ascii_case(key));
    Some(values.next_back()?.1.split_whitespace().next()?.trim_matches('"'))
}

/// A `slurm.conf` that was typed or pasted may well lack its last line break, so it takes more
/// than that. Partitions come last in it, and `names_unknown_node` is about the last of them.
pub fn cut_off(text: &str, names_unknown_node: bool) -> Option<Note> {
    let lines: Vec<String> = text.split('\n').map(|line| line.trim().to_lowercase()).collect();
    let last = lines.last().filter(|line| !line.is_empty())?;
    let is_partition = |line: &String| line.starts_with("partitionname");
    let last_word = last.split_whitespace().next_back()?;
    let is_setting = is_partition(last) || last.starts_with("nodename");
    let evidence = if !lines.iter().any(is_partition) {
        "it ends in the middle of a line, before any partition"
    } else if is_setting && (!last_word.contains('=') || last_word.ends_with(['=', ',', '\\'])) {
        "it ends in the middle of a setting"
    } else if "partitionname".starts_with(last.as_str()) || "nodename".starts_with(last.as_str()) {
        "it ends in the middle of a word"
    } else if is_partition(last) && (names_unknown_node || !last.contains("nodes=")) {
        "it ends before its last partition has its nodes"
    } else {
        return None;
    };
    Some(cut_off::note(evidence, lines.len() as u64))
}
