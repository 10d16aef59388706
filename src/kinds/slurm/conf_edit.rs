//! Edits of a `slurm.conf` that leave every other line, and all comments, as they are.

use super::formats::config::syntax::split_list;
use crate::model::NodeGroup;
use std::ops::Range;

/// A line with those that backslashes join to it.
struct Line {
    bytes: Range<usize>,
    code: String,
    comment: String,
}

impl Line {
    fn key(&self) -> &str {
        self.code.split_once('=').map_or("", |pair| pair.0.trim())
    }

    fn value(&self) -> &str {
        self.code.split_once('=').map_or("", |pair| pair.1.trim())
    }

    fn replaced(&self, text: &str, code: &str) -> String {
        let [before, after] = [&text[..self.bytes.start], &text[self.bytes.end..]];
        format!("{before}{code}{}{}{after}", self.comment, line_break(text))
    }
}

fn line_break(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn lines(text: &str) -> Vec<Line> {
    let (mut lines, mut at, mut is_continued) = (Vec::<Line>::new(), 0, false);
    for raw in text.split_inclusive('\n') {
        let (code, comment) = raw.split_once('#').unwrap_or((raw, ""));
        if !is_continued {
            lines.push(Line { bytes: at..at, code: String::new(), comment: String::new() });
        }
        (at, is_continued) = (at + raw.len(), code.trim_end().ends_with('\\'));
        let Some(line) = lines.last_mut() else { continue };
        line.bytes.end = at;
        line.code += code.trim_end().trim_end_matches('\\');
        if !comment.trim().is_empty() {
            line.comment += &format!(" #{}", comment.trim_end());
        }
    }
    lines
}

fn inserted(text: &str, at: usize, code: &str) -> String {
    let (before, after) = text.split_at(at);
    let open = if before.is_empty() || before.ends_with('\n') { "" } else { line_break(text) };
    format!("{before}{open}{code}{}{after}", line_break(text))
}

/// `value` is given the old one, which is empty if there is none.
fn rewrite(text: &str, key: &str, value: impl Fn(&str) -> String) -> String {
    let lines = lines(text);
    if let Some(line) = lines.iter().rfind(|line| line.key().eq_ignore_ascii_case(key)) {
        return line.replaced(text, &format!("{}={}", line.key(), value(line.value())));
    }
    // A new one joins those whose names begin alike.
    let stem = key[..key.len().min(6)].to_ascii_lowercase();
    let kin = lines.iter().rfind(|line| line.key().to_ascii_lowercase().starts_with(&stem));
    inserted(text, kin.map_or(text.len(), |line| line.bytes.end), &format!("{key}={}", value("")))
}

pub fn set(text: &str, key: &str, value: &str) -> String {
    rewrite(text, key, |_| value.to_owned())
}

/// Replaces or adds one item, `name` or `name=value`, of a list such as `SchedulerParameters`.
pub fn set_item(text: &str, key: &str, item: &str) -> String {
    let name = |item: &str| item.split('=').next().unwrap_or_default().to_ascii_lowercase();
    rewrite(text, key, |list| {
        let mut items: Vec<&str> = split_list(list.trim_matches('"')).collect();
        match items.iter_mut().find(|old| name(old) == name(item)) {
            Some(old) => *old = item,
            None => items.push(item),
        }
        items.join(",")
    })
}

/// `value` is given the old one: the partition's own, or else that of `PartitionName=DEFAULT`.
pub fn in_partition(text: &str, name: &str, key: &str, value: impl Fn(&str) -> String) -> String {
    let word_in = |line: &Line| {
        let has_key =
            |word: &&str| word.split_once('=').is_some_and(|own| own.0.eq_ignore_ascii_case(key));
        line.code.split_whitespace().rfind(has_key).map(String::from)
    };
    let value_of = |word: &str| word[key.len() + 1..].trim_matches('"').to_owned();
    let mut inherited = String::new();
    for line in lines(text).iter().filter(|line| line.key().eq_ignore_ascii_case("PartitionName")) {
        let own = line.value().split_whitespace().next().unwrap_or_default().trim_matches('"');
        match word_in(line) {
            Some(word) if own.eq_ignore_ascii_case("default") => inherited = value_of(&word),
            _ if own != name => {}
            Some(word) => {
                let new = format!("{key}={}", value(&value_of(&word)));
                let words = line.code.split_inclusive(char::is_whitespace).map(|old| {
                    if old.trim() == word { old.replace(&word, &new) } else { old.to_owned() }
                });
                return line.replaced(text, &words.collect::<String>());
            }
            None => {
                return line.replaced(text, &format!("{} {key}={}", line.code, value(&inherited)));
            }
        }
    }
    text.to_owned()
}

pub fn add_to_partition(text: &str, partition: &str, hosts: &str) -> String {
    in_partition(text, partition, "Nodes", |old| match old {
        "" => hosts.to_owned(),
        all if all.eq_ignore_ascii_case("all") => all.to_owned(),
        old => format!("{old},{hosts}"),
    })
}

pub fn with_nodes(text: &str, group: &NodeGroup, names: &[&str]) -> String {
    let hosts = host_ranges(names.iter().copied());
    let mut code =
        format!("NodeName={hosts} CPUs={} RealMemory={}", group.cpu_milli / 1000, group.memory_mib);
    if group.gpus > 0 {
        let model = if group.model.is_empty() { String::new() } else { group.model.clone() + ":" };
        code += &format!(" Gres=gpu:{model}{}", group.gpus);
    }
    if group.weight != 1 {
        code += &format!(" Weight={}", group.weight);
    }
    // Above the other nodes, so that no `NodeName=DEFAULT` applies to them.
    let first = lines(text).into_iter().find(|line| line.key().eq_ignore_ascii_case("NodeName"));
    let text = inserted(text, first.map_or(text.len(), |line| line.bytes.start), &code);
    group.partitions.iter().fold(text, |text, name| add_to_partition(&text, name, &hosts))
}

/// `c[01-03],d7` for c01, c02, c03 and d7.
pub fn host_ranges<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let split =
        |name: &'a str| name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let hosts: Vec<(&str, &str)> = names.map(split).collect();
    let follows = |a: &(&str, &str), b: &(&str, &str)| {
        let next = a.1.parse::<u64>().ok().and_then(|number| number.checked_add(1));
        a.0 == b.0 && next.is_some_and(|next| b.1 == format!("{next:0width$}", width = a.1.len()))
    };
    let range = |run: &[(&str, &str)]| match run {
        [(stem, first), .., (_, last)] => format!("{stem}[{first}-{last}]"),
        one => one.iter().map(|(stem, number)| format!("{stem}{number}")).collect(),
    };
    hosts.chunk_by(follows).map(range).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_comments_line_breaks_and_the_other_items() {
        let text = "#PriorityWeightAge=1\r\npriorityweightage = 5 # why\r\nSchedulerParameters=bf_continue,\\\r\n  BF_Window=60";
        assert_eq!(
            set_item(&set(text, "PriorityWeightAge", "9"), "SchedulerParameters", "bf_window=90"),
            "#PriorityWeightAge=1\r\npriorityweightage=9 # why\r\nSchedulerParameters=bf_continue,bf_window=90\r\n"
        );
        assert_eq!(set("A=1", "PriorityMaxAge", "2"), "A=1\nPriorityMaxAge=2\n");
    }

    #[test]
    fn a_partition_keeps_the_nodes_that_it_inherits() {
        let text = "PartitionName=DEFAULT Nodes=a[1-2]\nPartitionName=p MaxNodes=1\nPartitionName=q Nodes=ALL\n";
        let hosts = host_ranges(["b9", "b10", "c01", "c02", "c04", "login"].into_iter());
        assert_eq!(
            add_to_partition(&add_to_partition(text, "q", &hosts), "p", &hosts),
            text.replace("MaxNodes=1", "MaxNodes=1 Nodes=a[1-2],b[9-10],c[01-02],c04,login")
        );
    }
}
