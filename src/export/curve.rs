//! Allocation, fragmentation and power along a run, as CSV.

use super::Export;
use crate::analysis::waste;
use crate::model::{CAUSES, Result, RunData, Time};
use std::io::Write;

pub const EXPORT: Export = Export {
    name: "curve",
    about: "GPU allocation, fragmentation by cause and power of a placed GPU run, against load or time",
    extension: "csv",
    applies: waste::applies,
    write,
};

const CAUSE_KEYS: [&str; CAUSES.len()] =
    ["lacks_gpu_pct", "lacks_cpu_pct", "lacks_both_pct", "wrong_model_pct", "cpu_only_pod_pct"];
const TIMED_ROWS: f64 = 200.0;

/// A packing test has a row for each percent of arrived load.
fn write(replay: &RunData, out: &mut dyn Write) -> Result<()> {
    let span = replay.run.span();
    let (axis, first, step) = match replay.workload.clock.is_time() {
        false => ("arrived_pct", Time::ZERO, Time::SECOND),
        true => ("time_s", span.from, span.length().scaled(1.0 / TIMED_ROWS).max(Time(1))),
    };
    let times = std::iter::successors(Some(first), |&time| Some(time + step))
        .take_while(|&time| time < span.to);

    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(
        [axis, "allocated_pct", "fragmented_pct", "power_w"].into_iter().chain(CAUSE_KEYS),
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
