//! The side panel: files, cluster, policy and runs.

pub mod cluster_editor;
pub mod configuration;
pub mod ensembles;
pub mod fields;
mod formula;
pub mod panel;
pub mod runs;
