//! Allocation, fragmentation and power along a run, as CSV.

use super::Export;
use crate::analysis::waste;
use crate::model::{CAUSES, Clock, Replay, Result, Time};
use std::io::Write;

pub const EXPORT: Export = Export {
    name: "curve",
    about: "GPU allocation, fragmentation by cause and power of a placed GPU run, against load or time",
    extension: "csv",
    applies: waste::applies,
    write,
};

const TIMED_ROWS: f64 = 200.0;

/// A packing test has a row for each percent of arrived load.
fn write(replay: &Replay, out: &mut dyn Write) -> Result<()> {
    let span = replay.run.span();
    let (axis, first, step) = match replay.workload.clock {
        Clock::Load => ("arrived_pct", Time::ZERO, Time::SECOND),
        _ => ("time_s", span.from, span.length().scaled(1.0 / TIMED_ROWS).max(Time(1))),
    };
    let times = std::iter::successors(Some(first), |&time| Some(time + step))
        .take_while(|&time| time < span.to);
    let causes = CAUSES.map(|cause| cause.to_lowercase().replace([' ', '-'], "_") + "_pct");
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(
        [axis, "allocated_pct", "fragmented_pct", "power_w"]
            .into_iter()
            .chain(causes.iter().map(String::as_str)),
    )?;
    for sample in waste::samples(replay, times) {
        let figures = [
            sample.time.as_seconds(),
            sample.allocated,
            sample.fragmentation.iter().sum(),
            sample.watts as f64,
        ];
        csv.write_record(
            figures
                .iter()
                .chain(&sample.fragmentation)
                .map(|value| ((value * 1e4).round() / 1e4).to_string()),
        )?;
    }
    Ok(csv.flush()?)
}
