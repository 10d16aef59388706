//! What a user chose: the inputs, and the runs to make of them. Links carry exactly this.

pub mod hardware;
mod jobs;
pub mod link;
pub mod packing;
mod pool;
mod prepare;
mod settings;
mod sites;
pub mod workflow;

pub use prepare::{Prepared, fitting_policies, prepare};
pub use settings::{Section, offered};

use crate::model::Settings;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    pub inputs: Vec<Input>,
    #[serde(default)]
    pub runs: Vec<RunSpec>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Example(String),
    File(FileRef),
}

/// A file by its name and fingerprint, never its contents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileRef {
    pub name: String,
    pub bytes: u64,
    /// XXH3-64 of its bytes, in hexadecimal.
    pub fingerprint: String,
    /// Where it was fetched from, if it is public.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Its column mapping, if it needs one.
    #[serde(default, skip_serializing_if = "Settings::is_empty")]
    pub columns: Settings,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunSpec {
    /// None: the one that fits the input.
    pub policy: Option<String>,
    #[serde(skip_serializing_if = "Settings::is_empty")]
    pub set: Settings,
    pub seed: u64,
    /// What the run gave when it was saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

impl Scenario {
    pub fn files(&self) -> impl Iterator<Item = &FileRef> {
        self.inputs.iter().filter_map(|input| match input {
            Input::File(file) => Some(file),
            Input::Example(_) => None,
        })
    }

    pub fn example(&self) -> Option<&str> {
        self.inputs.iter().find_map(|input| match input {
            Input::Example(name) => Some(name.as_str()),
            Input::File(_) => None,
        })
    }
}

impl RunSpec {
    pub fn of_policy(name: &str) -> RunSpec {
        RunSpec { policy: Some(name.to_owned()), ..RunSpec::default() }
    }

    /// "easy, processors=110".
    pub fn label(&self) -> String {
        let settings = self
            .set
            .0
            .iter()
            .map(|(key, value)| format!("{}={value}", key.trim_start_matches("group.")));
        let seed = (self.seed != 0).then(|| format!("seed {}", self.seed));
        self.policy.iter().cloned().chain(settings).chain(seed).collect::<Vec<_>>().join(", ")
    }
}
