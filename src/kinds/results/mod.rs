//! Schedarium's own files: the results of sweeps, and scenarios. It has nothing to simulate.

pub mod formats;

use super::assembly::Assembly;
use super::{About, Kind, Simulable, Subject};
use crate::model::{Note, Result, Time};
use crate::read::Part;
use crate::report::metric::COUNT;
use crate::report::{BarCard, Record, Report, Results};
use crate::what_if::Offer;
use std::sync::Arc;

pub const KIND: &dyn Kind = &OwnFiles;

const ABOUT: About = About { name: "results", ..About::USUAL };

struct OwnFiles;

impl Kind for OwnFiles {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn assemble(&self, files: &mut Assembly) -> Result<Subject> {
        let mut merged: Option<Results> = None;
        for (file, part) in files.parts.drain(..) {
            if let Part::Sweep(shard) = part {
                merged = Some(match merged {
                    Some(so_far) => so_far.merge(shard).map_err(|error| error.in_file(&file))?,
                    None => shard,
                });
            }
        }
        Ok(merged
            .map_or(Subject::Machines(None), |results| Subject::Record(Arc::new(results), None)))
    }

    fn settings(&self, _: &Simulable) -> Offer {
        Offer::default()
    }
}

impl Record for Results {
    fn report(&self, report: &mut Report) {
        let (present, all) = (self.runs.len(), self.grid.runs());
        COUNT.add_as(report, "runs", present as f64);
        if present < all {
            report.findings.push(Note::new(
                "missing-shards",
                format!(
                    "Only {present} of the sweep's {all} runs are here: some shards are missing."
                ),
            ));
        }
    }

    fn cards(&self, _: Time) -> Vec<BarCard> {
        Vec::new()
    }

    fn results(&self) -> Option<&Results> {
        Some(self)
    }
}
