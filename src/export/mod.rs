//! The files that a run can be written as. Each is one file and one line in a list.

mod attempts;
mod chrome_trace;
mod curve;
mod event_log;
mod jobs;
mod nodes;
mod status_feed;
mod swf;
mod tidy;

#[cfg(not(target_arch = "wasm32"))]
pub use jobs::columns as job_columns;
pub use tidy::tidy;

use crate::model::{Error, Result, RunData};
use crate::report::Report;
use std::io::Write;

/// Those that any kind of scheduling offers. Each adds its own.
pub const SHARED: &[Export] = &[
    jobs::EXPORT,
    jobs::JSON,
    attempts::EXPORT,
    swf::EXPORT,
    chrome_trace::EXPORT,
    event_log::EXPORT,
];
/// For a queue in front of nodes or processors.
pub const OF_QUEUES: &[Export] = &[nodes::EXPORT, curve::EXPORT, status_feed::EXPORT];

pub struct Export {
    pub name: &'static str,
    pub about: &'static str,
    pub extension: &'static str,
    pub applies: fn(&RunData) -> bool,
    pub write: fn(&RunData, &mut dyn Write) -> Result<()>,
}

impl Export {
    pub fn of(&self, replay: &RunData) -> Result<Vec<u8>> {
        if !(self.applies)(replay) {
            return Err(self.refusal());
        }
        let mut file = Vec::new();
        (self.write)(replay, &mut file).map(|()| file)
    }

    pub fn refusal(&self) -> Error {
        Error::input(format!("this run cannot be written as {}: {}", self.name, self.about))
    }
}

pub fn write_metrics(report: &Report, out: &mut dyn Write) -> Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(["key", "label", "value"])?;
    for figure in &report.figures {
        csv.write_record([
            &*jobs::as_text(&figure.key),
            &jobs::as_text(&figure.label),
            &figure.value.to_string(),
        ])?;
    }
    Ok(csv.flush()?)
}

impl From<csv::Error> for Error {
    fn from(error: csv::Error) -> Error {
        Error::input(error.to_string())
    }
}
