//! Logs of jobs on a pool of processors.

pub mod batsim;
pub mod nextflow;
pub mod swf;
