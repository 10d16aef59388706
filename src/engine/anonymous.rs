//! Replaces the names of users, accounts and jobs with numbers, for what is passed on to others.
//! Findings and warnings stay, without those names.

use crate::kinds::{self, Dataset, Kind, Subject};
use crate::model::{Note, RunData, Trace, Workload};
use crate::report::Report;
use rustc_hash::FxHashSet;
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
        ..report.clone()
    }
}

/// All but plain numbers, which a message could not tell from its counts.
fn private_names(data: &RunData) -> FxHashSet<Cow<'_, str>> {
    let columns = data.workload.columns().into_iter().filter(|column| column.anonymise.is_some());
    let names = columns.flat_map(|column| {
        data.workload.ids().filter_map(move |job| column.text(data.request_row(job)))
    });
    names.filter(|name| !name.bytes().all(|byte| byte.is_ascii_digit())).collect()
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
