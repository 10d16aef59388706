//! Rows of text under a header. The page, the terminal and the report each lay it out in their own way.

use super::usage::HeatMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    /// The first cell names its row.
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub text: String,
    /// From the baseline.
    pub change: Option<Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub text: String,
    /// `None` where neither way is better.
    pub is_better: Option<bool>,
}

/// What a study found, as a part of the report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub title: String,
    pub sentences: Vec<String>,
    /// Its shades may be empty.
    pub map: HeatMap,
}

impl Change {
    pub fn class(&self) -> &'static str {
        self.is_better
            .map_or("change", |is_better| if is_better { "change better" } else { "change worse" })
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Cell {
        Cell { text: text.into(), change: None }
    }
}
