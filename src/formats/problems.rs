//! Counts skipped rows and assumptions by kind, so that a million of one kind make one message.

use crate::model::{Error, Note, Result, units};
use indexmap::IndexMap;

#[derive(Default)]
pub struct Problems {
    /// By (noun, what happened to it): how many, and the first line.
    counted: IndexMap<(&'static str, &'static str), (u64, u64)>,
    /// The first row that could not be read, and how many there were.
    unreadable: Option<(Error, u64, u64)>,
}

impl Problems {
    /// Reads as "3 jobs skipped: no run time".
    pub fn count(&mut self, noun: &'static str, what: &'static str, line: u64) {
        self.counted.entry((noun, what)).or_insert((0, line)).0 += 1;
    }

    pub fn unreadable(&mut self, error: Error, line: u64) {
        self.unreadable.get_or_insert((error, line, 0)).2 += 1;
    }

    /// The notes for a file that gave something; for one that gave nothing, the error.
    pub fn finish(self, found_any: bool, wanted: &str) -> Result<Vec<Note>> {
        let note =
            |message, line| Note { line: Some(line).filter(|&n| n > 0), ..Note::new(message) };
        let mut notes = Vec::new();
        if let Some((error, line, count)) = self.unreadable {
            if !found_any {
                return Err(error.at_line(line));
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
