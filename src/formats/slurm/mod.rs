//! Descriptions of a Slurm cluster, and their assembly with a log.

mod assemble;
pub mod config;
pub mod sacctmgr;
mod settings;
pub mod sinfo;
pub mod syntax;

pub use assemble::assemble;
