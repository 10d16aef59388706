//! Descriptions of a Slurm cluster.

pub mod conf;
pub mod sacctmgr;
mod settings;
pub mod sinfo;
pub mod syntax;
