//! A JSON document that may have other text above and below it.

use crate::model::{Error, Result};
use serde::de::{Deserialize, DeserializeOwned};
use std::io::BufRead;

pub struct Document<'a> {
    text: &'a mut dyn BufRead,
    lines_above: u64,
}

impl<'a> Document<'a> {
    pub fn new(text: &'a mut dyn BufRead, lines_above: u64) -> Document<'a> {
        Document { text, lines_above }
    }

    /// Reads one value, and nothing of what follows it.
    pub fn parse<T: DeserializeOwned>(self) -> Result<T> {
        let parsed = T::deserialize(&mut serde_json::Deserializer::from_reader(self.text));
        parsed.map_err(|error| explain(&error, self.lines_above))
    }

    /// Reads the values that follow one another, and the items of those that are arrays.
    pub fn parse_all<T: DeserializeOwned>(self) -> Result<Vec<T>> {
        let mut all = Vec::new();
        loop {
            let rest = self.text.fill_buf()?;
            let blanks = rest.iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            let next =
                rest.trim_ascii_start().iter().copied().filter(|it| !it.is_ascii_whitespace());
            let one = |text| Document::new(text, self.lines_above);
            match next.take(2).collect::<Vec<u8>>()[..] {
                [] if blanks > 0 => self.text.consume(blanks),
                // YAML's `---` between documents.
                [b'-', b'-' | b'{'] => _ = self.text.skip_until(b'-')?,
                [b'{', ..] => all.push(one(&mut *self.text).parse()?),
                [b'[', b'{'] => all.extend(one(&mut *self.text).parse::<Vec<T>>()?),
                _ => return Ok(all),
            }
        }
    }

    /// The same as `parse`, but several times faster, for a value that borrows from the whole text in `buffer`.
    pub fn parse_in<'b, T: Deserialize<'b>>(self, buffer: &'b mut Vec<u8>) -> Result<T> {
        self.text.read_to_end(buffer)?;
        // Checking the encoding once is quicker than for each string. Other text may follow the value.
        let parsed = match std::str::from_utf8(buffer) {
            Ok(text) => T::deserialize(&mut serde_json::Deserializer::from_str(text)),
            Err(_) => T::deserialize(&mut serde_json::Deserializer::from_slice(buffer)),
        };
        parsed.map_err(|error| explain(&error, self.lines_above))
    }
}

fn explain(error: &serde_json::Error, lines_above: u64) -> Error {
    let text = error.to_string();
    let cause = match text.rsplit_once(" at line ") {
        _ if error.is_eof() => "the JSON ends too early; the file is cut short",
        Some((cause, _)) => cause,
        None => &text,
    };
    Error::input(cause).at_line(lines_above + error.line().max(1) as u64)
}
