//! A JSON document that may have other text above and below it.

use crate::model::{Error, Result};
use serde::de::DeserializeOwned;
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
        T::deserialize(&mut serde_json::Deserializer::from_reader(self.text)).map_err(|error| {
            let text = error.to_string();
            let cause = match text.rsplit_once(" at line ") {
                _ if error.is_eof() => "the JSON ends too early; the file is cut short",
                Some((cause, _)) => cause,
                None => &text,
            };
            Error::input(cause).at_line(self.lines_above + error.line().max(1) as u64)
        })
    }
}
