//! Batch jobs on a pool of interchangeable processors, under the textbook policies.

mod examples;
pub mod formats;
mod policy;

use super::{About, Kind, Simulable};
use crate::what_if::{Offer, Section, hardware};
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
    }
}
