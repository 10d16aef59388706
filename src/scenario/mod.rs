//! What a user chose: the inputs, and the runs to make of them. Links carry exactly this.

pub mod advice;
mod delays;
pub mod file;
mod goal;

pub mod link;

mod prepare;
mod settings;

pub mod sizing;
pub mod sweep;
pub mod waiting;
pub mod windows;

#[cfg(target_arch = "wasm32")]
pub use crate::parts::custom::constants;
pub use crate::parts::custom::{CONSTANT, NAME as CUSTOM};
pub use delays::Delays;
pub use goal::Goal;
#[cfg(not(target_arch = "wasm32"))]
pub use prepare::checked;
pub use prepare::{Prepared, fitting_policies, prepare};
pub use settings::offered;

use crate::model::{Period, Proposal, Settings};
use crate::what_if::jobs::JITTER;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    pub inputs: Vec<Input>,
    #[serde(default)]
    pub runs: Vec<RunSpec>,
    /// The run that the others are compared with, counting from 1; 0 is the recorded history.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<usize>,
    /// What the figures cover, if not the whole log.
    #[serde(default, skip_serializing_if = "Period::is_empty")]
    pub period: Period,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Example(String),
    File(FileRef),
}

/// Files up to this size together can be put into a link.
pub const MAX_EMBEDDED_BYTES: u64 = 48 * 1024;

/// A file by its name and fingerprint. One from a scenario file may have only its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileRef {
    pub name: String,
    pub bytes: u64,
    /// XXH3-64 of its bytes, in hexadecimal.
    pub fingerprint: String,
    /// Where it was fetched from, if it is public.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The file itself in base64, if the user chose to include it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contents: Option<String>,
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
    /// Changed copies of the input's configuration. The settings apply on top of them.
    #[serde(skip_serializing_if = "Proposal::is_empty")]
    pub proposed: Proposal,
    pub seed: u64,
    /// What the run gave when it was saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

/// Of two files in a folder that do not go together the earlier is opened: `sacct.txt` before `sacct-old.txt`.
pub fn folder_order(name: &str) -> (usize, String) {
    (name.split('.').next().map_or(0, str::len), name.to_owned())
}

impl FileRef {
    fn has_name(&self, name: &str) -> bool {
        self.name.rsplit(['/', '\\']).next() == Some(name)
    }

    /// What can be told without reading the other file.
    #[cfg(target_arch = "wasm32")]
    pub fn may_be(&self, name: &str, bytes: u64) -> bool {
        if self.fingerprint.is_empty() { self.has_name(name) } else { self.bytes == bytes }
    }

    pub fn is_met_by(&self, given: &FileRef) -> bool {
        if self.fingerprint.is_empty() {
            self.has_name(&given.name)
        } else {
            self.fingerprint == given.fingerprint
        }
    }

    pub fn embedded(&self) -> Option<Vec<u8>> {
        BASE64_STANDARD.decode(self.contents.as_ref()?).ok()
    }

    pub fn embedding(&self, bytes: &[u8]) -> FileRef {
        FileRef { contents: Some(BASE64_STANDARD.encode(bytes)), ..self.clone() }
    }
}

impl Input {
    /// The same wherever the file lies, and whatever it is called.
    pub fn identity(&self) -> String {
        match self {
            Input::Example(name) => name.clone(),
            Input::File(file) => {
                format!("{} {}", file.fingerprint, serde_json::json!(file.columns))
            }
        }
    }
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
    /// With its arrivals delayed by up to so many seconds, unless it has a delay of its own.
    pub fn jittered(mut self, seconds: Option<f64>) -> RunSpec {
        if let Some(seconds) = seconds {
            self.set.0.entry(JITTER.key.into()).or_insert(seconds.to_string());
        }
        self
    }

    pub fn of_policy(name: &str) -> RunSpec {
        RunSpec { policy: Some(name.to_owned()), ..RunSpec::default() }
    }

    /// The same run under another policy, without the settings that only other policies have.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn under(&self, name: &str) -> RunSpec {
        use crate::{kinds::registry, parts::Entry, parts::custom};
        let has = |entry: &Entry, key: &str| entry.all_params().any(|param| param.key == key);
        let lists = registry::KINDS.iter().map(|&kind| registry::policies_for(kind));
        let own = registry::policy(name).ok();
        let rivals: Vec<&Entry> = lists
            .filter(|list| list.iter().any(|entry| Some(entry.name) == own.map(|own| own.name)))
            .flatten()
            .collect();
        let is_foreign = |key: &str| {
            key.starts_with(custom::CONSTANT) && own.is_some_and(|own| own.name != custom::NAME)
                || own.is_some_and(|own| !has(own, key))
                    && rivals.iter().any(|other| has(other, key))
        };
        let mut spec = RunSpec { policy: Some(name.to_owned()), ..self.clone() };
        spec.set.0.retain(|key, _| !is_foreign(key));
        if spec == *self { spec } else { RunSpec { digest: None, ..spec } }
    }

    /// Whether it changes anything of the input.
    pub fn is_what_if(&self) -> bool {
        !self.set.is_empty() || !self.proposed.is_empty()
    }

    /// The same policy and seed on the input as it is.
    pub fn unchanged(&self) -> RunSpec {
        RunSpec { policy: self.policy.clone(), seed: self.seed, ..RunSpec::default() }
    }

    /// "easy, processors=110".
    pub fn label(&self) -> String {
        let settings = self
            .set
            .0
            .iter()
            .map(|(key, value)| format!("{}={value}", key.trim_start_matches("group.")));
        let seed = (self.seed != 0).then(|| format!("seed {}", self.seed));
        // A short fingerprint tells two proposals apart, and names nobody.
        let proposed = self.proposed.0.iter().map(|(name, changes)| {
            format!("proposed {name} #{:04x}", xxhash_rust::xxh3::xxh3_64(changes.as_bytes()) >> 48)
        });
        let words = self.policy.iter().cloned().chain(proposed).chain(settings).chain(seed);
        words.collect::<Vec<_>>().join(", ")
    }
}
