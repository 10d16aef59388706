//! The kinds of scheduling. Each folder holds one kind's formats, policies, settings, findings and
//! examples, and none imports another. Shared code asks a `Kind`, and never which one it is.

mod assembly;
mod configuration;
mod dataset;
mod kind;
mod outlook;
pub mod registry;

mod batch;
mod pods;
mod pool;
mod results;
mod sites;
mod slurm;
mod workflow;

pub use assembly::combine;
pub use configuration::{Configuration, Reconfigured, Source};
pub use dataset::{Dataset, Simulable, Subject, summarise};
pub use kind::{About, Kind};
pub use outlook::{Asked, Future, Hold, Outlook, Variant, Waiting};

#[cfg(test)]
pub use pods::packing;
