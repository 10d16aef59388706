//! Descriptions of a Slurm cluster.

pub mod calendar;
pub mod conf;
pub mod json;
mod records;
pub mod sacctmgr;
pub mod settings;
pub mod sinfo;
pub mod sshare;
pub mod syntax;
pub mod unmodelled;
