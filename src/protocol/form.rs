//! Parameters as the page's forms need them, so that the page holds no policy code.

use crate::model::{Param, ParamKind, Settings};
use crate::scenario::{CONSTANT, RunSpec};
use crate::what_if::Section;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PolicyForm {
    pub name: String,
    pub about: String,
    pub fields: Vec<(Section, Field)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupForm {
    pub name: String,
    pub summary: String,
    /// Their defaults are the group's present values.
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub key: String,
    pub label: String,
    pub help: String,
    pub kind: FieldKind,
    pub default: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FieldKind {
    Choice(Vec<String>),
    Number { min: f64, max: f64, whole: bool },
    Text,
    Formula(FormulaForm),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FormulaForm {
    /// Each with what it means, and whether it is text.
    pub names: Vec<(String, String, bool)>,
    /// Known policies, with their formulas.
    pub known: Vec<(String, String)>,
}

impl PolicyForm {
    /// The run under this policy, without the settings that it lacks.
    pub fn applied_to(&self, spec: &RunSpec) -> RunSpec {
        let mut spec = RunSpec { policy: Some(self.name.clone()), ..spec.clone() };
        spec.set.0.retain(|key, _| {
            let has_formula =
                || self.fields.iter().any(|it| matches!(it.1.kind, FieldKind::Formula(_)));
            key.starts_with("group.")
                || key.starts_with(CONSTANT) && has_formula()
                || self.fields.iter().any(|(_, field)| field.key == *key)
        });
        spec
    }
}

impl Field {
    pub fn of_constant(name: &str) -> Field {
        let kind = FieldKind::Number { min: -1e18, max: 1e18, whole: false };
        let (key, help) = (format!("{CONSTANT}{name}"), "A constant of the formulas.".into());
        Field { key, label: format!("Constant {name}"), help, kind, default: String::new() }
    }

    pub fn new(param: &Param, defaults: &Settings) -> Field {
        let kind = match param.kind {
            ParamKind::Choice(choices) => {
                FieldKind::Choice(choices.iter().map(|c| c.to_string()).collect())
            }
            ParamKind::Integer { min, max } => {
                FieldKind::Number { min: min as f64, max: max as f64, whole: true }
            }
            ParamKind::Number { min, max } => FieldKind::Number { min, max, whole: false },
            ParamKind::Text | ParamKind::Checked { .. } => FieldKind::Text,
        };
        let (key, label, help) = (param.key.into(), param.label.into(), param.help.into());
        Field { key, label, help, kind, default: defaults.text(param).into() }
    }
}
