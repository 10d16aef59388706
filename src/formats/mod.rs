//! Importers. Each is one file and one line in `FORMATS`; `recognise` alone decides which applies.
//!
//! A reader returns what it could read, with the rows it skipped. Bad input is an error, never a panic.

mod alibaba_2020;
mod alibaba_2025;
mod assumed;
mod batsim;
mod budget;
mod combine;
mod edge_log;
mod edge_tables;
mod hosts;
mod json;
mod kubectl;
mod lines;
mod mapper;
mod nextflow;
mod openb;
mod own;
mod pods;
mod pool;
mod problems;
mod recognise;
mod sacct;
mod site_profiles;
mod site_waits;
mod slurm;
mod status_feed;
mod swf;
mod table;
mod unpack;
mod values;
mod workflow;

pub use combine::combine;
pub use recognise::read;

use crate::model::{Dataset, Result};

/// In the order they are tried: where two could match, the more particular comes first.
pub const FORMATS: &[Format] = &[
    own::RESULTS,
    own::SCENARIO,
    openb::PODS,
    openb::NODES,
    edge_tables::NODES,
    edge_tables::TASKS,
    alibaba_2020::TASKS,
    alibaba_2020::MACHINES,
    alibaba_2025::FORMAT,
    nextflow::FORMAT,
    workflow::wfformat::FORMAT,
    workflow::costs::FORMAT,
    workflow::dax::FORMAT,
    kubectl::NODES,
    kubectl::PODS,
    sacct::JSON,
    batsim::WORKLOAD,
    batsim::JOBS,
    status_feed::FORMAT,
    edge_log::FORMAT,
    site_profiles::FORMAT,
    site_waits::FORMAT,
    pool::record::FORMAT,
    pool::settings::FORMAT,
    pool::tables::TASKS,
    pool::tables::WORKERS,
    pool::transactions::FORMAT,
    pool::stats::FORMAT,
    workflow::schedule::RESULTS,
    workflow::schedule::FORMAT,
    sacct::TEXT,
    slurm::sacctmgr::ASSOCIATIONS,
    slurm::sacctmgr::QOS,
    slurm::config::NODES,
    slurm::config::PARTITIONS,
    slurm::config::SETTINGS,
    slurm::config::GRES,
    slurm::config::CONF,
    slurm::sinfo::FORMAT,
    workflow::dag::FORMAT,
    swf::FORMAT,
    mapper::NODES,
    mapper::JOBS,
    sacct::MAPPED,
];

pub struct Format {
    pub name: &'static str,
    pub about: &'static str,
    pub role: Role,
    readers: &'static [Reader],
}

/// The part that a file plays. A scenario has at most one file in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It combines with nothing.
    Whole,
    /// Jobs that need nodes from another file.
    Jobs,
    Nodes,
    /// One of the files that describe a Slurm cluster and its jobs.
    Slurm(&'static str),
    /// A workflow, its schedule, or the locations of its files.
    Workflow(&'static str),
    /// A pool's tasks, workers or settings.
    Pool(&'static str),
    /// Sites' profiles, or their waits.
    Sites(&'static str),
    /// It combines with any number of its kind.
    Shard,
}

impl Role {
    pub fn combines_with(self, other: Role) -> bool {
        match (self, other) {
            (Role::Jobs, Role::Nodes) | (Role::Nodes, Role::Jobs) | (Role::Shard, Role::Shard) => {
                true
            }
            _ if std::mem::discriminant(&self) != std::mem::discriminant(&other) => false,
            _ => self != other,
        }
    }
}

/// How a format is wrapped, how to tell it, and how to read it.
enum Reader {
    /// Delimited text with a header that has these columns.
    Table { columns: &'static [&'static str], read: fn(&mut table::Table) -> Result<Dataset> },
    /// Delimited text with exactly these columns and no header, whose first row passes the test.
    Headerless {
        columns: &'static [&'static str],
        matches: fn(&[String]) -> bool,
        read: fn(&mut table::Table) -> Result<Dataset>,
    },
    /// Delimited text whose columns the user has mapped, or that can be guessed.
    Mapped(&'static mapper::Kind),
    /// A JSON document whose beginning passes the test.
    Json { matches: fn(&str) -> bool, read: fn(json::Document) -> Result<Dataset> },
    /// Text with a line near its beginning that passes the test.
    Lines { matches: fn(&str) -> bool, read: fn(&mut lines::Lines) -> Result<Dataset> },
    /// Text in whose beginning `starts` finds how many lines stand above the content.
    Text { starts: fn(&str) -> Option<usize>, read: fn(&mut lines::Lines) -> Result<Dataset> },
}

/// A file that has been read.
#[derive(Clone)]
pub struct Parsed {
    pub file: String,
    pub format: &'static Format,
    pub contents: Dataset,
}

pub fn find(name: &str) -> Option<&'static Format> {
    FORMATS.iter().find(|format| format.name == name)
}
