//! Which column of an unknown table holds what, and in which unit.

use super::Settings;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mapping {
    /// What the rows are, such as `jobs`. It begins each key.
    pub kind: String,
    /// The table's columns, each with its cell in the first row.
    pub header: Vec<(String, String)>,
    pub fields: Vec<MappedField>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MappedField {
    /// Such as `jobs.submit`.
    pub key: String,
    pub label: String,
    /// Empty if the table has none.
    pub column: String,
    pub unit: String,
    pub units: Vec<String>,
}

impl MappedField {
    /// `COLUMN:UNIT`, as `--column` takes it.
    pub fn value(&self) -> String {
        if self.column.is_empty() || self.unit.is_empty() {
            self.column.clone()
        } else {
            format!("{}:{}", self.column, self.unit)
        }
    }
}

impl Mapping {
    /// All of it, so that a saved scenario does not depend on later guesses.
    pub fn to_settings(&self) -> Settings {
        Settings(self.fields.iter().map(|field| (field.key.clone(), field.value())).collect())
    }
}
