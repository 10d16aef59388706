//! What every importer shares: unpacking, recognition, tables, the column mapper and problems.
//!
//! A reader returns what it could read, with the rows it skipped. Bad input is an error, never a panic.

pub mod assumed;
pub mod budget;
mod contents;
pub mod cut_off;
pub mod hosts;
pub mod job_log;
pub mod json;
pub mod lines;
pub mod mapper;
pub mod problems;
mod recognise;
pub mod sizes;
pub mod table;
pub mod unpack;
pub mod values;
pub mod yaml;

pub use contents::{Contents, Part};
pub use recognise::{read, table_with};

use crate::model::Result;
use std::sync::Arc;

pub struct Format {
    pub name: &'static str,
    pub about: &'static str,
    pub role: Role,
    pub readers: &'static [Reader],
}

/// How a format is wrapped, how to tell it, and how to read it.
pub enum Reader {
    /// Delimited text with a header that has these columns.
    Table { columns: &'static [&'static str], read: fn(&mut table::Table) -> Result<Contents> },
    /// Delimited text with exactly these columns and no header, whose first row passes the test.
    Headerless {
        columns: &'static [&'static str],
        matches: fn(&[String]) -> bool,
        read: fn(&mut table::Table) -> Result<Contents>,
    },
    /// Delimited text whose columns the user has mapped, or that can be guessed.
    Mapped(&'static mapper::Schema),
    /// A JSON document whose beginning passes the test.
    Json { matches: fn(&str) -> bool, read: fn(json::Document) -> Result<Contents> },
    /// Text with a line near its beginning that passes the test.
    Lines { matches: fn(&str) -> bool, read: fn(&mut lines::Lines) -> Result<Contents> },
    /// Text in whose beginning `starts` finds how many lines stand above the content.
    Text { starts: fn(&str) -> Option<usize>, read: fn(&mut lines::Lines) -> Result<Contents> },
}

/// The part that a file plays among those of its kind of scheduling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It combines with nothing.
    Whole,
    /// It combines with files that play other parts.
    One(&'static str),
    /// It also combines with any number that play the same part.
    Many(&'static str),
}

impl Role {
    pub fn combines_with(self, other: Role) -> bool {
        match (self, other) {
            (Role::Whole, _) | (_, Role::Whole) => false,
            (Role::Many(_), Role::Many(_)) => true,
            (Role::One(own) | Role::Many(own), Role::One(other) | Role::Many(other)) => {
                own != other
            }
        }
    }
}

/// A file that has been read.
#[derive(Clone)]
pub struct Parsed {
    pub file: String,
    pub format: &'static Format,
    pub contents: Contents,
    /// The text that it was recognised by.
    pub beginning: Beginning,
}

/// The first 64 KiB of a file.
#[derive(Clone)]
pub struct Beginning {
    pub text: Arc<str>,
    pub is_whole_file: bool,
}
