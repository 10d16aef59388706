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
    /// For an open table: the guesses for the other sorts of table that it could be.
    #[serde(default)]
    pub others: Vec<Mapping>,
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
    /// By column of the table: the unit that would be guessed if that column were chosen.
    pub guessed_units: Vec<String>,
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
    /// Itself first.
    pub fn with_others(&self) -> Vec<Mapping> {
        [Mapping { others: Vec::new(), ..self.clone() }]
            .into_iter()
            .chain(self.others.clone())
            .collect()
    }

    /// The columns that no field reads, each with its first cell.
    pub fn free_columns(&self) -> impl Iterator<Item = &(String, String)> {
        let is_read = |name: &String| self.fields.iter().any(|field| field.column == *name);
        self.header.iter().filter(move |column| !column.0.is_empty() && !is_read(&column.0))
    }

    /// `key` is without the kind.
    pub fn column_mut(&mut self, key: &str) -> Option<&mut String> {
        let field = self.fields.iter_mut().find(|field| field.key.split('.').nth(1) == Some(key));
        field.map(|field| &mut field.column)
    }

    /// All of it, so that a saved scenario does not depend on later guesses.
    pub fn to_settings(&self) -> Settings {
        self.fields.iter().map(|field| (field.key.clone(), field.value())).collect()
    }
}
