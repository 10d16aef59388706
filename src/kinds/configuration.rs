//! What a kind does whose scheduler is set up by files, so that changed copies of them can be proposed.

use super::{Dataset, Simulable};
use crate::model::{ChangedLine, ConfigFile, Error, Note, Proposal, Result, Settings};
use crate::read::{Format, Parsed};
use std::sync::Arc;

/// What a reader kept of a file's text, for proposals to be compared with.
#[derive(Clone)]
pub struct Source {
    pub file: String,
    pub format: &'static Format,
    pub text: Arc<str>,
}

/// An input under a proposed configuration.
pub struct Reconfigured {
    pub input: Simulable,
    /// In place of the dataset's.
    pub defaults: Settings,
    pub lines: Vec<ChangedLine>,
    pub notes: Vec<Note>,
}

pub trait Configuration: Sync {
    /// The name of the `ConfigFile` that a file of this format can stand in for.
    fn name_of(&self, format: &Format) -> Option<&'static str>;

    /// The name of the first of `files`, if the input has any.
    fn main_name(&self, input: &Simulable) -> Option<&'static str>;

    /// Each file in full, the main one first, as the proposal has it. An empty proposal gives the input's own.
    fn files(&self, dataset: &Dataset, proposal: &Proposal) -> Result<Vec<ConfigFile>>;

    /// What this file changes.
    fn propose(&self, dataset: &Dataset, file: &Parsed) -> Result<Proposal>;

    /// `input` is the dataset's own, or an example's that was generated anew.
    fn apply(
        &self,
        dataset: &Dataset,
        input: &Simulable,
        proposal: &Proposal,
    ) -> Result<Reconfigured>;
}

impl Dataset {
    /// The error says why nothing can be proposed.
    pub fn configuration(&self) -> Result<&'static dyn Configuration> {
        let configuration = self.kind.about().configuration;
        let configuration = configuration.ok_or_else(|| {
            Error::usage("a configuration can be proposed only for a Slurm input, or for Kubernetes with Kueue")
        })?;
        self.simulable().map(|_| configuration)
    }
}
