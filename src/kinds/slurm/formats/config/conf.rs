//! `slurm.conf`, and what `scontrol show nodes`, `partition`, `reservation` and `config` print. All are
//! `Key=Value` text, so one reader serves them, also when they are joined in one file.

use super::records::Records;
use super::settings;
use crate::model::Result;
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::{Contents, Format, Part, Reader, Role};
use indexmap::IndexMap;

pub const CONF: Format = Format {
    name: "slurm-conf",
    about: "A slurm.conf",
    role: Role::One("conf"),
    readers: &[Reader::Lines { matches: is_conf_line, read: read_conf }],
};

pub const NODES: Format = Format {
    name: "scontrol-nodes",
    about: "The output of scontrol show nodes",
    role: Role::One("nodes"),
    readers: &[Reader::Lines {
        matches: |line| line.to_ascii_lowercase().contains("cputot="),
        read,
    }],
};

pub const PARTITIONS: Format = Format {
    name: "scontrol-partitions",
    about: "The output of scontrol show partition",
    role: Role::One("partitions"),
    readers: &[Reader::Lines {
        matches: |line| line.to_ascii_lowercase().contains("totalcpus="),
        read,
    }],
};

pub const SETTINGS: Format = Format {
    name: "scontrol-config",
    about: "The output of scontrol show config",
    role: Role::One("settings"),
    readers: &[Reader::Lines {
        matches: |line| {
            line.contains(" = ") && line.to_ascii_lowercase().starts_with("schedulertype ")
        },
        read,
    }],
};

pub const RESERVATIONS: Format = Format {
    name: "scontrol-reservations",
    about: "The output of scontrol show reservation",
    role: Role::Many("reservations"),
    readers: &[
        Reader::Lines { matches: |line| line.starts_with("ReservationName="), read },
        Reader::Lines {
            matches: |line| line.trim() == "No reservations in the system",
            read: |_| Ok(Contents::new(Part::SlurmConfig(Box::default()), Vec::new())),
        },
    ],
};

pub const GRES: Format = Format {
    name: "gres-conf",
    about: "A gres.conf, which is not needed: GPUs are read from slurm.conf",
    role: Role::One("gres"),
    readers: &[Reader::Lines {
        matches: is_gres_line,
        read: |_| Ok(Contents::new(Part::SlurmConfig(Box::default()), Vec::new())),
    }],
};

/// How the keys of the cluster's own settings begin. Alone on its line, such a key is never a part of
/// the record above it, however it is indented.
const SETTING_KEYS: [&str; 16] = [
    "accounting",
    "clustername",
    "completewait",
    "defmem",
    "fairshare",
    "jobrequeue",
    "jobsubmit",
    "killwait",
    "licenses",
    "mcsplugin",
    "overtimelimit",
    "preempt",
    "priority",
    "scheduler",
    "select",
    "topologyplugin",
];

/// Keys are in lower case.
pub type Pairs = IndexMap<String, String>;

fn is_gres_line(line: &str) -> bool {
    !line.starts_with('#')
        && pairs(line).any(|(key, value)| {
            key == "autodetect"
                || (key == "name" && value.eq_ignore_ascii_case("gpu") && !line.contains("JobId"))
        })
}

fn is_conf_line(line: &str) -> bool {
    let key = line.split('=').next().unwrap_or_default().trim().to_ascii_lowercase();
    line.contains('=')
        && ["nodename", "partitionname", "clustername", "slurmctldhost", "schedulertype"]
            .contains(&key.as_str())
}

/// Words without `=`, such as the rest of an `OS=` or `Reason=` value, are passed over.
fn pairs(line: &str) -> impl Iterator<Item = (String, String)> {
    let words = line.split_whitespace().filter_map(|word| word.split_once('='));
    let unset = |value: &str| ["(null)", "n/a", "none"].contains(&&*value.to_ascii_lowercase());
    words.filter(move |(_, value)| !unset(value)).map(|(key, value)| {
        (key.to_ascii_lowercase(), value.trim_start_matches('=').trim_matches('"').to_owned())
    })
}

#[derive(Default)]
struct Text {
    settings: Pairs,
    /// Node and partition records, each with its line.
    records: Vec<(u64, Pairs)>,
    /// The beginning of a line that ended in a backslash.
    continued: String,
}

impl Text {
    fn add(&mut self, raw: &str, number: u64, problems: &mut Problems) {
        let is_indented = raw.starts_with([' ', '\t']);
        // scontrol's OS= holds a kernel's version, such as "#1 SMP", which is no comment.
        let text = raw
            .split_once('#')
            .filter(|(before, _)| !before.contains("OS=Linux"))
            .map_or(raw, |(before, _)| before);
        let line = std::mem::take(&mut self.continued) + text.trim_end();
        if let Some(start) = line.strip_suffix('\\') {
            self.continued = start.to_owned();
            return;
        }
        let first = line
            .trim_start()
            .split(['=', ' ', '\t'])
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase();
        // Unset ones count too, as in a partition's `OverTimeLimit=NONE PreemptMode=OFF`.
        let keys = line.split_whitespace().filter(|word| word.contains('=')).count();
        let is_setting = keys <= 1 && SETTING_KEYS.iter().any(|key| first.starts_with(key));
        match (first.as_str(), self.records.last_mut()) {
            // A reservation of cores lists them by node.
            ("nodename", _) if is_indented && line.contains("CoreIDs=") => {}
            ("nodename" | "partitionname" | "nodeset" | "reservationname", _) => {
                self.records.push((number, pairs(&line).collect()))
            }
            ("include", _) => problems.count(
                "include-not-followed",
                "Include line",
                "not followed; join the files into one",
                number,
            ),
            (_, Some((_, record))) if is_indented && !is_setting => {
                record.extend(pairs(&line));
                // A node's reason for being away ends in `[user@time]`.
                if let Some((_, since)) = line.rsplit_once('@').filter(|_| first == "reason") {
                    record.insert("since".into(), since.trim_end_matches(']').into());
                }
            }
            _ => self.settings.extend(line.split_once('=').and_then(|(key, value)| {
                pairs(&format!("{}={}", key.trim(), value.trim())).next()
            })),
        }
    }
}

/// Of what scontrol prints, only the settings are kept as text.
pub fn read(lines: &mut Lines) -> Result<Contents> {
    read_and_visit(lines, |_, _| ())
}

/// A `slurm.conf` is kept whole, so that it can be edited.
fn read_conf(lines: &mut Lines) -> Result<Contents> {
    let (mut whole, mut last) = (String::new(), 0);
    let contents = read_and_visit(lines, |line, number| {
        whole += &"\n".repeat((number - std::mem::replace(&mut last, number) - 1) as usize);
        whole.extend([line, "\n"]);
    })?;
    Ok(contents.with_text(whole))
}

fn read_and_visit(lines: &mut Lines, mut visit: impl FnMut(&str, u64)) -> Result<Contents> {
    let (mut text, mut problems) = (Text::default(), Problems::default());
    lines.each_raw(&mut problems, |line, number, problems| {
        visit(line, number);
        text.add(line, number, problems);
        Ok(())
    })?;
    if let Some(version) = text.records.iter().find_map(|(_, record)| record.get("version")) {
        text.settings.entry("slurm_version".into()).or_insert(version.clone());
    }
    let found_any = !(text.records.is_empty() && text.settings.is_empty());
    let Records { mut config, mut unusable, .. } = Records::read(text.records, &mut problems)?;
    let defaults = settings::read(&text.settings, &mut config, &mut unusable);
    let mut problems = problems.finish(found_any, "nodes, partitions or settings")?;
    problems.extend(unusable.note());
    let settings = text.settings.iter().map(|(key, value)| format!("{key}={value}\n")).collect();
    let contents = Contents::new(Part::SlurmConfig(Box::new(config)), problems);
    Ok(contents.with_defaults(defaults).with_text(settings))
}
