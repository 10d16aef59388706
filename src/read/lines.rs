//! Text a line at a time, with line numbers.

use super::problems::Problems;
use crate::model::{Error, InBatches, Result};
use std::borrow::Cow;
use std::cell::Cell;
use std::io::{BufRead, Read};

/// A schedule keeps all of a machine's tasks on one line, so this is generous.
const MAX_LINE_BYTES: u64 = 64 << 20;

/// `String::from_utf8_lossy`, after the strict check, which is much the quicker.
#[inline]
pub(super) fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
}

pub struct Lines<'a> {
    text: &'a mut dyn BufRead,
    pub(super) lines_above: u64,
    /// Of the file, from 0 to 1.
    pub share_read: &'a Cell<f64>,
    /// Once all is read: the last line's number, if it has no line break.
    pub unended: Option<u64>,
}

impl<'a> Lines<'a> {
    pub fn new(
        text: &'a mut dyn BufRead,
        lines_above: u64,
        share_read: &'a Cell<f64>,
    ) -> Lines<'a> {
        Lines { text, lines_above, share_read, unended: None }
    }

    /// For a reader that does not go by lines.
    pub fn stream(&mut self) -> &mut dyn BufRead {
        self.text
    }

    /// For a format in which no line can be skipped: the first that `visit` refuses is the error.
    pub fn each_or_fail(
        &mut self,
        problems: &mut Problems,
        mut visit: impl FnMut(&str, &mut Problems) -> Result<()>,
    ) -> Result<()> {
        let mut outcome = Ok(());
        self.each(problems, |line, number, problems| {
            if outcome.is_ok() {
                outcome = visit(line, problems).map_err(|error| error.at_line(number));
            }
            Ok(())
        })?;
        outcome
    }

    /// Visits each line that is not blank, trimmed. A line that `visit` refuses is counted and skipped.
    pub fn each(
        &mut self,
        problems: &mut Problems,
        mut visit: impl FnMut(&str, u64, &mut Problems) -> Result<()>,
    ) -> Result<()> {
        self.each_raw(problems, |line, number, problems| visit(line.trim_ascii(), number, problems))
    }

    /// The same, with only the line break removed.
    pub fn each_raw(
        &mut self,
        problems: &mut Problems,
        mut visit: impl FnMut(&str, u64, &mut Problems) -> Result<()>,
    ) -> Result<()> {
        let (mut number, mut spilled) = (self.lines_above, Vec::new());
        loop {
            let next = number + 1;
            let at_line = |error| Error::from(error).at_line(next);
            let buffer = self.text.fill_buf().map_err(at_line)?;
            // All whole lines of the buffer at once; only one that runs past its end is copied.
            let (bytes, unconsumed) = match memchr::memrchr(b'\n', buffer) {
                _ if buffer.is_empty() => return Ok(()),
                Some(end) => (&buffer[..end], end + 1),
                None => {
                    spilled.clear();
                    let read = self.text.take(MAX_LINE_BYTES).read_until(b'\n', &mut spilled);
                    if read.map_err(at_line)? as u64 == MAX_LINE_BYTES {
                        return Err(Error::input("the line is longer than 64 MiB").at_line(next));
                    }
                    self.unended = (!spilled.ends_with(b"\n")).then_some(next);
                    (spilled.strip_suffix(b"\n").unwrap_or(&spilled), 0)
                }
            };
            let (text, mut from) = (text_of(bytes), 0);
            memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]).each_in_batches(
                |end| {
                    let line = text[from..end].trim_end_matches('\r');
                    (from, number) = (end + 1, number + 1);
                    if !line.trim_ascii_end().is_empty() {
                        visit(line, number, problems)
                            .unwrap_or_else(|error| problems.unreadable(error, number));
                    }
                },
            );
            self.text.consume(unconsumed);
        }
    }
}
