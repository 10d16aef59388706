//! Links and downloads.

pub mod address;
pub mod downloads;
pub mod share;
