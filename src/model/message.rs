//! What the user is told: errors that stop an action, and notes that go with a result.

use super::{Mapping, Time};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;

/// The result of anything that reads input or settings.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an input or a request was refused. It displays as `file, line N: cause`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    cause: String,
    file: Option<String>,
    line: Option<u64>,
    usage: bool,
    unknown_format: bool,
    /// For a table that could be read if the user mapped its columns: where to start.
    mappings: Vec<Mapping>,
    /// Where `cause` ends with options for the command line: the same without them.
    bare_cause: Option<Box<str>>,
}

impl Error {
    pub fn input(cause: impl Into<String>) -> Error {
        Error {
            cause: cause.into(),
            file: None,
            line: None,
            usage: false,
            unknown_format: false,
            mappings: Vec::new(),
            bare_cause: None,
        }
    }

    pub fn usage(cause: impl Into<String>) -> Error {
        Error { usage: true, ..Error::input(cause) }
    }

    pub fn at_line(mut self, line: u64) -> Error {
        self.line.get_or_insert(line);
        self
    }

    pub fn in_file(mut self, file: &str) -> Error {
        self.file.get_or_insert_with(|| file.to_owned());
        self
    }

    pub fn of_unknown_format(self) -> Error {
        Error { unknown_format: true, ..self }
    }

    /// Whether the file is of no known format, and not a faulty one of a known format.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn is_unknown_format(&self) -> bool {
        self.unknown_format
    }

    pub fn with_options_to_try(self, advice: &str) -> Error {
        Error { bare_cause: Some(self.cause.as_str().into()), cause: self.cause + advice, ..self }
    }

    /// For the page, which has a form for them.
    pub fn without_options(self) -> Error {
        Error { cause: self.bare_cause.map_or(self.cause, String::from), bare_cause: None, ..self }
    }

    pub fn with_mappings(self, mappings: Vec<Mapping>) -> Error {
        Error { mappings, ..self }
    }

    /// The file whose columns could be mapped, and the guesses for each kind that it could be.
    pub fn mappings(&self) -> Option<(&str, &[Mapping])> {
        (!self.mappings.is_empty()).then_some((self.file.as_deref()?, &self.mappings[..]))
    }

    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// Whether a policy, setting or option is at fault, and not a file.
    pub fn is_usage(&self) -> bool {
        self.usage
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(out, "{file}, line {line}: ")?,
            (Some(file), None) => write!(out, "{file}: ")?,
            (None, Some(line)) => write!(out, "line {line}: ")?,
            (None, None) => {}
        }
        out.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        Error::input(error.to_string())
    }
}

/// Refuses a name and suggests the nearest known one.
pub fn unknown_name<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let lower = name.to_lowercase();
    let likeness = |other: &str| (strsim::jaro_winkler(&lower, other) * -1e6) as i64;
    Error::usage(match known.into_iter().min_by_key(|other| likeness(other)) {
        Some(nearest) => format!("unknown {what} \"{name}\"; did you mean \"{nearest}\"?"),
        None => format!("unknown {what} \"{name}\""),
    })
}

/// A finding about a trace or a run, or a problem met while reading a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// What it is about, in kebab case. Scripts and code go by this, so it never changes.
    pub code: Cow<'static, str>,
    pub message: String,
    pub file: Option<String>,
    pub line: Option<u64>,
    /// The moment that shows it best.
    pub at: Option<Time>,
    /// What the message quotes from the input and no job column holds, for anonymising to blank.
    pub names: Vec<String>,
}

impl Note {
    pub fn new(code: &'static str, message: impl Into<String>) -> Note {
        Note { code: code.into(), message: message.into(), ..Note::default() }
    }

    pub fn naming(mut self, name: &str) -> Note {
        self.names.push(name.to_owned());
        self
    }

    pub fn at(self, time: Time) -> Note {
        Note { at: Some(time), ..self }
    }
}

/// With its file and line, as an error shows them.
impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        Error { file: self.file.clone(), line: self.line, ..Error::input(&self.message) }.fmt(out)
    }
}

/// How far some work has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// From 0 to 1.
    pub done: f64,
    /// What a search has found so far. Such work can be stopped early and still give a result.
    pub best: Option<String>,
}

impl From<f64> for Progress {
    fn from(done: f64) -> Progress {
        Progress { done, best: None }
    }
}
