//! Batch jobs on a pool of interchangeable processors, under the textbook policies.

mod arrivals;
mod examples;
pub mod formats;
mod policy;

use super::{About, Kind, Simulable};
use crate::analysis::{backtest, findings};
use crate::model::{Result, RunData};
use crate::report::Report;
use crate::what_if::{Draft, Offer, Section, hardware};
use policy::{conservative, easy, fcfs, sjbf};

pub const KIND: &dyn Kind = &Batch;

const ABOUT: About = About {
    name: "batch",
    policies: &[fcfs::ENTRY, easy::ENTRY, sjbf::ENTRY, conservative::ENTRY],
    examples: examples::EXAMPLES,
    ..About::USUAL
};

struct Batch;

impl Kind for Batch {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn settings(&self, input: &Simulable) -> Offer {
        Offer::of_load(&input.trace.workload)
            .and_time_limits()
            .and(Section::Cluster, &[hardware::PROCESSORS])
            .and(
                Section::Workload,
                if input.trace.workload.dependencies.is_empty() {
                    &[]
                } else {
                    &[arrivals::ARRIVALS]
                },
            )
    }

    fn prepare(&self, run: &mut Draft) -> Result<Option<&'static dyn Kind>> {
        arrivals::prepare(run);
        run.edit(ABOUT.groups).map(|()| None)
    }

    fn findings(&self, data: &RunData, log: Option<&RunData>, report: &mut Report) {
        findings::of_queue(data, report);
        findings::of_order(data, report);
        // A workflow manager holds tasks back before it submits them, so its log's waits are not those of a queue.
        if let Some(log) = log.filter(|log| log.workload.dependencies.is_empty()) {
            backtest::compare(data, log, report);
        }
    }
}
