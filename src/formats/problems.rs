//! Counts skipped rows and assumptions by kind, so that a million of one kind make one message.

use super::budget::Budget;
use crate::model::{Cluster, Dataset, Error, Note, Result, Settings, TraceBuilder, units};
use indexmap::IndexMap;
use std::rc::Rc;

#[derive(Default)]
pub struct Problems {
    /// By (noun, what happened to it): how many, and the first line.
    counted: IndexMap<(&'static str, &'static str), (u64, u64)>,
    /// The first row that could not be read, and how many there were.
    unreadable: Option<(Error, u64, u64)>,
    /// A file that exceeds it is refused whole.
    pub budget: Budget,
}

impl Problems {
    /// Reads as "3 jobs skipped: no run time".
    pub fn count(&mut self, noun: &'static str, what: &'static str, line: u64) {
        self.counted.entry((noun, what)).or_insert((0, line)).0 += 1;
    }

    pub fn unreadable(&mut self, error: Error, line: u64) {
        self.unreadable.get_or_insert((error, line, 0)).2 += 1;
    }

    /// The contents of a node list.
    pub fn with_nodes(self, cluster: Cluster) -> Result<Dataset> {
        let problems = self.finish(!cluster.nodes.is_empty(), "nodes")?;
        Ok(Dataset { cluster: Some(Rc::new(cluster)), problems, ..Dataset::default() })
    }

    /// The contents of a pod list.
    pub fn with_pods(self, trace: TraceBuilder) -> Result<Dataset> {
        let (problems, trace) = (self.finish(!trace.is_empty(), "jobs")?, trace.finish());
        // Without times, the packing test is the only use for the list.
        let defaults =
            Settings::of(if trace.workload.has_times() { &[] } else { &[("fill", "1.3")] });
        Ok(Dataset {
            trace: Some(trace),
            policy: Some("best-fit"),
            defaults,
            problems,
            ..Dataset::default()
        })
    }

    /// The notes for a file that gave something; for one that gave nothing, the error.
    pub fn finish(self, found_any: bool, wanted: &str) -> Result<Vec<Note>> {
        self.budget.check()?;
        let note =
            |message, line| Note { line: Some(line).filter(|&n| n > 0), ..Note::new(message) };
        let mut notes = Vec::new();
        if let Some((error, line, count)) = self.unreadable {
            if !found_any {
                return Err(if line > 0 { error.at_line(line) } else { error });
            }
            let rows = units::counted(count as f64, "row");
            notes.push(note(
                format!("{rows} skipped as unreadable; the first: {}", error.cause()),
                line,
            ));
        }
        for ((noun, what), (count, line)) in self.counted {
            notes.push(note(format!("{} {what}", units::counted(count as f64, noun)), line));
        }
        if found_any {
            return Ok(notes);
        }
        let reasons: String = notes.iter().map(|note| format!("; {}", note.message)).collect();
        Err(Error::input(format!("no usable {wanted} in it{reasons}")))
    }
}
