//! Logs of jobs on a pool of processors.

pub mod accounting;
pub mod batsim;
pub mod nextflow;
mod nextflow_use;
pub mod swf;
