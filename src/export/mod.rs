//! The files that a run can be written as. Each is one file and one line in `EXPORTS`.

mod attempts;
mod catalog;
mod chrome_trace;
mod curve;
mod event_log;
mod jobs;
mod schedule;
mod status_feed;
mod swf;

use crate::model::{Error, Replay, Report, Result, unknown_name};
use std::io::Write;

pub const EXPORTS: &[Export] = &[
    jobs::EXPORT,
    jobs::JSON,
    curve::EXPORT,
    event_log::EXPORT,
    status_feed::EXPORT,
    schedule::EXPORT,
    attempts::EXPORT,
    catalog::EXPORT,
    swf::EXPORT,
    chrome_trace::EXPORT,
];

pub struct Export {
    pub name: &'static str,
    pub about: &'static str,
    pub extension: &'static str,
    pub applies: fn(&Replay) -> bool,
    write: fn(&Replay, &mut dyn Write) -> Result<()>,
}

pub fn write(name: &str, replay: &Replay, out: &mut dyn Write) -> Result<()> {
    let export = EXPORTS.iter().find(|export| export.name.eq_ignore_ascii_case(name));
    let export = export.ok_or_else(|| {
        unknown_name("export format", name, EXPORTS.iter().map(|export| export.name))
    })?;
    if !(export.applies)(replay) {
        return Err(Error::input(format!(
            "this run cannot be written as {name}: {}",
            export.about
        )));
    }
    (export.write)(replay, out)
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
