//! Descriptions of a Slurm cluster.

pub mod calendar;
pub mod conf;
mod records;
pub mod sacctmgr;
mod settings;
pub mod sinfo;
pub mod sshare;
pub mod syntax;
pub mod unmodelled;
