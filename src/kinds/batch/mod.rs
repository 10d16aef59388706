//! Batch jobs on a pool of interchangeable processors, or on the nodes that their log names, under the textbook policies.

mod arrivals;
mod examples;
pub mod formats;
mod policy;
mod sample;

use super::assembly::Assembly;
use super::{About, Kind, Simulable, Subject};
use crate::analysis::{backtest, findings};
use crate::model::columns::LOGGED_ACCOUNT;
use crate::model::{Result, RunData};
use crate::parts::custom;
use crate::report::Report;
use crate::what_if::{Draft, Offer, Section, growth, hardware};
use policy::{conservative, easy, fcfs, sjbf};
use std::sync::Arc;

pub const KIND: &dyn Kind = &Batch;

const ABOUT: About = About {
    name: "batch",
    policies: &[fcfs::ENTRY, easy::ENTRY, sjbf::ENTRY, conservative::ENTRY, custom::FOR_BATCH],
    examples: examples::EXAMPLES,
    columns: &[LOGGED_ACCOUNT],
    ..About::USUAL
};

struct Batch;

impl Kind for Batch {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn assemble(&self, files: &mut Assembly) -> Result<Subject> {
        formats::accounting::join(files)?;
        files.subject()
    }

    fn settings(&self, input: &Simulable) -> Offer {
        let offer = Offer::of_load(&input.trace.workload)
            .and_growth(&input.trace.workload)
            .and_time_limits();
        let offer = match input.cluster.count_only {
            true => offer.and(Section::Cluster, &[hardware::PROCESSORS]),
            false => offer.and_fewer_nodes(),
        };
        offer.and(
            Section::Workload,
            if input.trace.workload.dependencies.is_empty() {
                &[sample::SAMPLE_DAYS]
            } else {
                &[arrivals::ARRIVALS]
            },
        )
    }

    fn prepare(&self, run: &mut Draft) -> Result<Option<&'static dyn Kind>> {
        growth::apply(run)?;
        let left_out = run.workload.left_out.clone();
        if !left_out.is_empty() {
            Arc::make_mut(&mut run.workload)
                .jobs
                .retain(|job| left_out.binary_search(&job.row).is_err());
        }
        sample::prepare(run)?;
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
