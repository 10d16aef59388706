//! What a Slurm site can export.

pub mod config;
pub mod sacct;
pub mod status_feed;
