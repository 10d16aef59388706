//! Counts skipped rows and assumptions by kind, so that a million of one kind make one message.

use super::budget::Budget;
use super::{Contents, Part};
use crate::model::{Cluster, Error, Note, Result, units};
use indexmap::IndexMap;

#[derive(Default)]
pub struct Problems {
    /// By (code, noun, what happened to it): how many, and the first line.
    counted: IndexMap<[&'static str; 3], (u64, u64)>,
    /// The first row that could not be read, and how many there were.
    unreadable: Option<(Error, u64, u64)>,
    /// A file that exceeds it is refused whole.
    pub budget: Budget,
}

impl Problems {
    /// Reads as "3 jobs skipped: no run time".
    pub fn count(&mut self, code: &'static str, noun: &'static str, what: &'static str, line: u64) {
        self.counted.entry([code, noun, what]).or_insert((0, line)).0 += 1;
    }

    pub fn unreadable(&mut self, error: Error, line: u64) {
        self.unreadable.get_or_insert((error, line, 0)).2 += 1;
    }

    pub fn has_unreadable(&self) -> bool {
        self.unreadable.is_some()
    }

    /// The contents of a node list.
    pub fn with_nodes(self, cluster: Cluster) -> Result<Contents> {
        let problems = self.finish(!cluster.nodes.is_empty(), "nodes")?;
        Ok(Contents::new(Part::Nodes(cluster), problems))
    }

    /// For a file of which no row may be skipped.
    pub fn first_unreadable(self) -> Option<Error> {
        self.unreadable.map(|(error, line, _)| error.at_line(line))
    }

    /// The notes for a file that gave something; for one that gave nothing, the error.
    pub fn finish(self, found_any: bool, wanted: &str) -> Result<Vec<Note>> {
        self.budget.check()?;
        let note = |code, message, line| Note {
            line: Some(line).filter(|&n| n > 0),
            ..Note::new(code, message)
        };
        let mut notes = Vec::new();
        if let Some((error, line, count)) = self.unreadable {
            if !found_any {
                return Err(if line > 0 { error.at_line(line) } else { error });
            }
            let rows = units::counted(count as f64, "row");
            notes.push(
                note(
                    "unreadable-rows",
                    format!("{rows} skipped as unreadable; the first: {}", error.cause()),
                    line,
                )
                .naming(error.cause()),
            );
        }
        for ([code, noun, what], (count, line)) in self.counted {
            notes.push(note(code, format!("{} {what}", units::counted(count as f64, noun)), line));
        }
        if found_any {
            return Ok(notes);
        }
        let reasons: String = notes.iter().map(|note| format!("; {}", note.message)).collect();
        Err(Error::input(format!("no usable {wanted} in it{reasons}")))
    }
}
