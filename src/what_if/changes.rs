//! What a search for advice may change. Each kind of scheduling lists its own.

use crate::model::{RunData, Settings};
use std::sync::Arc;

/// The run that is to be improved.
pub struct Present<'a> {
    pub data: &'a RunData,
    /// The user's over the input's own.
    pub settings: &'a Settings,
    pub policy: &'a str,
}

/// One thing that can be changed, with the ways to change it. An option takes at most one of them.
#[derive(Clone)]
pub struct Knob {
    pub key: String,
    /// Such as `priority`, which chooses several knobs at once.
    pub topic: &'static str,
    pub changes: Vec<Change>,
}

pub type Edit = Arc<dyn Fn(&str) -> String + Send + Sync>;

#[derive(Clone, Default)]
pub struct Change {
    pub sentence: String,
    /// The settings that simulate it. Without any, the edited file is simulated.
    pub set: Settings,
    /// Makes it in the text of the configuration file.
    pub edit: Option<Edit>,
    /// Makes it, if that file cannot hold it.
    pub command: Option<String>,
    pub price: f64,
}

impl Change {
    pub fn new(sentence: String) -> Change {
        Change { sentence, ..Change::default() }
    }

    pub fn setting(mut self, key: &str, value: impl ToString) -> Change {
        self.set.set(key, value);
        self
    }

    /// After any edit that it has already.
    pub fn editing(self, edit: impl Fn(&str) -> String + Send + Sync + 'static) -> Change {
        let edit: Edit = match self.edit.clone() {
            Some(first) => Arc::new(move |text| edit(&first(text))),
            None => Arc::new(edit),
        };
        Change { edit: Some(edit), ..self }
    }
}
