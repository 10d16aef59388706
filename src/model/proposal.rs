//! A proposed configuration: changed copies of the input's own files, which make a run a what-if.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// By the name of a `ConfigFile`: only what differs from the input's own, so that links stay short.
/// How that is written is for the kind of scheduling to say.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Proposal(pub BTreeMap<String, String>);

impl Proposal {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The files of `changes` replace its own.
    pub fn overlaid(&self, changes: &Proposal) -> Proposal {
        Proposal(self.0.clone().into_iter().chain(changes.0.clone()).collect())
    }
}

/// A file that can be edited and proposed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfigFile {
    /// Such as `slurm.conf` or `qos`.
    pub name: String,
    pub text: String,
    /// False if no such file was given, and this one is written from what the others say.
    pub is_given: bool,
}

/// A line of a proposed file, against the input's own. Either side is empty where it has no such line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChangedLine {
    pub file: String,
    pub before: String,
    pub after: String,
    /// Those of its changes that the model does not use.
    pub not_modelled: Vec<String>,
}
