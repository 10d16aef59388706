//! Typed parameters. One declaration gives the form field, the help line and the validation.

use super::{Error, Result, unknown_name};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug)]
pub enum ParamKind {
    Choice(&'static [&'static str]),
    Integer {
        min: i64,
        max: i64,
    },
    Number {
        min: f64,
        max: f64,
    },
    Text,
    /// Text with a syntax of its own.
    Checked {
        accepts: fn(&str) -> bool,
        wanted: &'static str,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub key: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    pub kind: ParamKind,
    /// Empty when the parameter is off, or follows the input, unless set.
    pub default: &'static str,
}

pub const fn param(
    key: &'static str,
    label: &'static str,
    help: &'static str,
    kind: ParamKind,
    default: &'static str,
) -> Param {
    Param { key, label, help, kind, default }
}

impl Param {
    /// The value in its usual spelling, or what is wrong with it. `key` is how the user named it.
    pub fn check(&self, key: &str, value: &str) -> Result<String> {
        let value = value.trim();
        let number = value.parse::<f64>().ok();
        let refuse =
            |wanted: String| Error::usage(format!("{key} must be {wanted}, not \"{value}\""));
        match self.kind {
            ParamKind::Checked { accepts, wanted } if !accepts(value) => Err(refuse(wanted.into())),
            ParamKind::Text | ParamKind::Checked { .. } => Ok(value.to_owned()),
            ParamKind::Choice(choices) => {
                let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(value));
                let unknown =
                    || unknown_name(&format!("value of {key}"), value, choices.iter().copied());
                choice.map(|choice| choice.to_string()).ok_or_else(unknown)
            }
            ParamKind::Integer { min, max } => number
                .filter(|n| n.fract() == 0.0 && (min as f64..=max as f64).contains(n))
                .map(|n| (n as i64).to_string())
                .ok_or_else(|| refuse(format!("a whole number from {min} to {max}"))),
            ParamKind::Number { min, max } => number
                .filter(|n| (min..=max).contains(n))
                .map(|n| n.to_string())
                .ok_or_else(|| refuse(format!("a number from {min} to {max}"))),
        }
    }
}

/// Values by key, as typed. The getters expect values that passed `Param::check`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings(pub BTreeMap<String, String>);

impl FromIterator<(String, String)> for Settings {
    /// A map that is collected sorts first, and each sort adds 5 kB to the page.
    fn from_iter<Pairs: IntoIterator<Item = (String, String)>>(pairs: Pairs) -> Settings {
        let mut settings = Settings::default();
        settings.0.extend(pairs);
        settings
    }
}

impl Settings {
    pub fn of(pairs: &[(&str, &str)]) -> Settings {
        pairs.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_any(&self, params: &[Param]) -> bool {
        params.iter().any(|param| self.0.contains_key(param.key))
    }

    pub fn set(&mut self, key: &str, value: impl ToString) {
        self.0.insert(key.to_owned(), value.to_string());
    }

    /// These settings with `changes` laid over them.
    pub fn overlaid(&self, changes: &Settings) -> Settings {
        self.0.clone().into_iter().chain(changes.0.clone()).collect()
    }

    pub fn text(&self, param: &Param) -> &str {
        self.0.get(param.key).map_or(param.default, String::as_str)
    }

    /// `None` when it has neither a value nor a default.
    pub fn optional(&self, param: &Param) -> Option<f64> {
        let number: f64 =
            self.text(param).parse().ok().filter(|number: &f64| number.is_finite())?;
        // Values from a configuration file have not been checked.
        Some(match param.kind {
            ParamKind::Integer { min, max } => number.clamp(min as f64, max as f64),
            ParamKind::Number { min, max } => number.clamp(min, max),
            _ => number,
        })
    }

    pub fn number(&self, param: &Param) -> f64 {
        self.optional(param).unwrap_or(0.0)
    }
}
