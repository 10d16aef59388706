//! Slurm's accounting log as `sacct` prints it: delimited, in fixed widths, or as JSON.

mod columns;
pub mod controller;
mod dumps;
mod history;
pub(super) mod json;
mod layout;
mod log;
mod mapped;
mod measured;
mod queue_join;
mod realign;
mod requests;
mod row;
mod sbatch;
pub mod squeue;
mod submit_line;

pub use columns::MAPPED_FIELDS;
pub use dumps::join;
pub use row::Dump;
pub use sbatch::Options;

use crate::read::{Format, Reader, Role};

pub const TEXT: Format = Format {
    name: "sacct",
    about: "Slurm's accounting log, delimited or in fixed widths",
    role: Role::Many("jobs"),
    readers: &[Reader::Lines { matches: layout::matches, read: layout::read }],
};

pub const JSON: Format = Format {
    name: "sacct-json",
    about: "Slurm's accounting log, from sacct --json",
    role: Role::Many("jobs"),
    readers: &[Reader::Json { matches: json::matches, read: json::read }],
};

pub const MAPPED: Format = Format {
    name: "sacct-mapped",
    about: "Slurm's accounting log without a header, read through the column mapper",
    role: Role::Many("jobs"),
    readers: &[Reader::Mapped(&mapped::SCHEMA)],
};
