//! `--jobs` for commands that make several runs: one table, whose last columns say which run a row is of.

use super::inputs::Opened;
use super::save;
use super::single::simulate;
use crate::engine;
use crate::model::Result;
use crate::scenario::RunSpec;
use std::path::Path;

/// The runs are simulated again, one at a time, so that only one is in memory.
pub fn write(opened: &Opened, specs: &[RunSpec], path: &Path) -> Result<()> {
    let mut out = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    let mut header = None;
    for (number, spec) in (1..).zip(specs) {
        let finished = simulate(opened, spec, false)?.anonymised_if(opened.is_anonymous);
        let table = engine::write_table(finished.prepared.kind, "jobs", &finished.replay)?;
        let mut rows = csv::Reader::from_reader(&table[..]);
        let own = rows.headers()?.clone();
        if header.is_none() {
            out.write_record(own.iter().chain(["run", "run_label", "seed"]))?;
        }
        // A setting can take a column away, as exact time limits do.
        let positions: Vec<_> = header
            .get_or_insert(own.clone())
            .iter()
            .map(|name| own.iter().position(|other| other == name))
            .collect();
        let run = [
            number.to_string(),
            RunSpec { seed: 0, ..finished.prepared.spec }.label(),
            spec.seed.to_string(),
        ];
        for row in rows.records() {
            let row = row?;
            let cells = positions.iter().map(|position| {
                position.and_then(|position| row.get(position)).unwrap_or_default()
            });
            out.write_record(cells.chain(run.iter().map(String::as_str)))?;
        }
    }
    save(path, &out.into_inner().map_err(|error| error.into_error())?)
}
