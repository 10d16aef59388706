//! Replaces the names of users, accounts and jobs with numbers, for what is passed on to others.
//! Findings and warnings stay, without those names.

use crate::kinds::{self, Dataset, Kind, Subject};
use crate::model::{ChangedLine, Note, RunData, Trace, Workload};
use crate::report::{Breakdown, Report};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::sync::Arc;

const HIDDEN: &str = "…";

impl RunData {
    pub fn anonymised(&self) -> RunData {
        let mut workload = Workload::clone(&self.workload);
        for anonymise in self.workload.columns().iter().filter_map(|column| column.anonymise) {
            anonymise(&mut workload);
        }
        RunData { workload: Arc::new(workload), ..self.clone() }
    }
}

#[cfg(not(target_arch = "wasm32"))]
impl super::Finished {
    pub fn anonymised_if(self, anonymous: bool) -> Self {
        if !anonymous {
            return self;
        }
        let report = anonymous_report(self.prepared.kind, &self.report, &self.replay);
        Self { report, replay: self.replay.anonymised(), ..self }
    }
}

/// `data` still has its names. A finding that the anonymised run gives too is taken from there, so
/// that its numbers match the other output. In any other note, names and quotations are blanked.
pub fn anonymous_report(kind: &'static dyn Kind, report: &Report, data: &RunData) -> Report {
    let RunData { workload, cluster, run } = data.anonymised();
    let mut again = match report.policy {
        Some(_) => kinds::summarise(kind, &RunData { workload, cluster, run }, None).findings,
        None if run.attempts.is_empty() => Vec::new(),
        None => {
            let trace = Trace {
                workload,
                recorded: Some(run),
                recorded_on: Some(cluster),
                ..Trace::default()
            };
            Dataset::new(kind, Subject::Log { trace, cluster: None, obstacle: String::new() })
                .inspect()
                .findings
        }
    };
    let names = private_names(data);
    let finding = |note: &Note| match again.iter().position(|other| other.code == note.code) {
        Some(position) => again.remove(position),
        None => blanked(note, &names),
    };
    Report {
        findings: report.findings.iter().map(finding).collect(),
        problems: report.problems.iter().map(|note| blanked(note, &names)).collect(),
        changed_lines: report.changed_lines.iter().map(blanked_line).collect(),
        breakdowns: report.breakdowns.iter().map(|own| numbered(own, data)).collect(),
        ..report.clone()
    }
}

/// All but plain numbers, which a message could not tell from its counts.
pub fn private_names(data: &RunData) -> FxHashSet<Cow<'_, str>> {
    let columns = data.workload.columns().into_iter().filter(|column| column.anonymise.is_some());
    let names = columns.flat_map(|column| {
        data.workload.ids().filter_map(move |job| column.text(data.request_row(job)))
    });
    names.filter(|name| !name.bytes().all(|byte| byte.is_ascii_digit())).collect()
}

/// With the numbers that the groups have in all other output.
fn numbered(breakdown: &Breakdown, data: &RunData) -> Breakdown {
    let mut breakdown = breakdown.clone();
    if let Some(column) = data.workload.column(&breakdown.by).filter(|own| own.anonymise.is_some())
    {
        let anonymised = data.anonymised();
        let names =
            |job| column.text(data.request_row(job)).zip(column.text(anonymised.request_row(job)));
        let numbers: FxHashMap<_, _> = data.workload.ids().filter_map(names).collect();
        for group in &mut breakdown.groups {
            group.name = numbers.get(group.name.as_str()).map_or(HIDDEN, |name| name).to_owned();
        }
    }
    breakdown
}

/// It goes by keys, since a line may name users and accounts that have no job in the log.
fn blanked_line(line: &ChangedLine) -> ChangedLine {
    let blank_word = |word: &str| match word.split_once('=') {
        Some((key, value)) if !value.is_empty() && names_people(key) => format!("{key}={HIDDEN}"),
        _ => word.to_owned(),
    };
    let blank = |text: &String| text.split(' ').map(blank_word).collect::<Vec<_>>().join(" ");
    ChangedLine {
        file: line.file.clone(),
        before: blank(&line.before),
        after: blank(&line.after),
        not_modelled: line.not_modelled.iter().map(blank).collect(),
    }
}

fn names_people(key: &str) -> bool {
    let key = key.to_lowercase();
    ["user", "account", "parentname"].contains(&&*key)
        || key.ends_with("accounts")
        || key.ends_with("groups")
}

fn blanked(note: &Note, names: &FxHashSet<Cow<str>>) -> Note {
    let own = note.names.iter().filter(|name| !name.is_empty());
    let message = own.fold(note.message.clone(), |message, name| message.replace(name, HIDDEN));
    let blank_word = |word: &str| {
        let bare = word.trim_matches(|c: char| ",.:;()".contains(c));
        if names.contains(bare) { word.replace(bare, HIDDEN) } else { word.to_owned() }
    };
    // Every second piece lies between quotation marks.
    let blank_piece = |(position, piece): (usize, &str)| match position % 2 {
        0 => piece.split(' ').map(blank_word).collect::<Vec<_>>().join(" "),
        _ => HIDDEN.to_owned(),
    };
    let message = message.split('"').enumerate().map(blank_piece).collect::<Vec<_>>().join("\"");
    Note { message, file: None, names: Vec::new(), ..note.clone() }
}
