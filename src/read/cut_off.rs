//! The warning for a file that ends before it should.

use super::lines::Lines;
use crate::model::Note;

pub fn note(evidence: &str, line: u64) -> Note {
    let message =
        format!("the file looks cut off: {evidence}. What followed is missing; copy it again");
    Note { line: Some(line), ..Note::new("cut-off", message) }
}

/// For a log that has been read to its end. `short_row` is the line of its last row, if that lacks cells.
pub fn of_log(lines: &Lines, short_row: Option<u64>) -> Option<Note> {
    /// Programs end every line. Text that is pasted often lacks its last line break, but is short.
    const LONGEST_PASTE_LINES: u64 = 500;
    match (short_row, lines.unended) {
        (Some(line), _) => Some(note("its last row is incomplete", line)),
        (None, Some(line)) if line > LONGEST_PASTE_LINES => {
            Some(note("its last line does not end with a line break", line))
        }
        _ => None,
    }
}
