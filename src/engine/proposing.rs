//! The input's own configuration as text to edit, and the proposal that an edited file makes.

use super::{OpenFile, Session, read_file};
use crate::kinds::registry;
use crate::model::{ConfigFile, Proposal, Result, Settings};
use crate::scenario::Input;

impl Session {
    /// Each file in full, as the proposal has it. An empty proposal gives the input's own.
    pub fn config_files(&self, proposal: &Proposal) -> Result<Vec<ConfigFile>> {
        self.dataset.configuration()?.files(&self.dataset, proposal)
    }

    /// What this file changes. Its content says which of the input's own it stands in for.
    pub fn propose(&self, file: &OpenFile) -> Result<Proposal> {
        let proposal = self.dataset.configuration()?.propose(&self.dataset, &file.parsed);
        proposal.map_err(|error| error.in_file(&file.reference.name))
    }

    /// What these files change, if each is another version of one that is open.
    #[inline(never)]
    pub fn propose_versions(&self, files: &[OpenFile]) -> Result<Option<Proposal>> {
        let is_open = |file: &OpenFile| {
            self.inputs.iter().any(|input| matches!(input, Input::File(own) if own.fingerprint == file.reference.fingerprint))
        };
        let is_version = |file: &OpenFile| {
            let format = file.parsed.format;
            let mut sources = self.dataset.sources.iter();
            registry::can_be_proposed(format)
                && sources.any(|source| source.format.name == format.name)
                && !is_open(file)
        };
        if !files.iter().all(is_version) {
            return Ok(None);
        }
        let add = |all: Proposal, file| Ok(all.overlaid(&self.propose(file)?));
        files.iter().try_fold(Proposal::default(), add).map(Some)
    }

    /// What a text changes. Errors call it by `name`.
    pub fn propose_text(&self, name: &str, text: &str) -> Result<Proposal> {
        self.propose(&read_file(name, &mut text.as_bytes(), 0, &Settings::default(), &mut |_| ())?)
    }
}
