//! Who used what: the question, and the tables and pictures that answer it.

use super::{Rgb, Table};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct UsageQuery {
    /// One or two job columns or periods; none for the account, or else the user.
    pub by: Vec<String>,
    /// The key of the figure that ranks the rows.
    pub sort: Option<String>,
    pub rates: Rates,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rates {
    pub core_hour: Option<f64>,
    pub gpu_hour: Option<f64>,
    /// Kilograms of CO₂ equivalent for each kWh.
    pub carbon: Option<f64>,
}

/// A table whose last row is the total.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ranking {
    pub table: Table,
    /// By column: the key of its figure, or empty for the one that names the rows.
    pub keys: Vec<String>,
    pub sorted_by: String,
    /// By row: the filter that picks its jobs, or empty.
    pub filters: Vec<String>,
}

/// Columns, each divided among the same parts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stacks {
    pub title: String,
    pub columns: Vec<String>,
    /// From the bottom up: a name, a colour, and a value for each column.
    pub parts: Vec<(String, Rgb, Vec<f64>)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HeatMap {
    pub table: Table,
    /// By row and cell, from 0 to 1.
    pub shades: Vec<Vec<f64>>,
}

/// What one user, or one process of a workflow, should ask for next time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    pub user: String,
    pub text: String,
}

/// All that the Usage tab shows of one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UsagePage {
    /// The key and label of all that rows can be grouped by, and the keys that they are.
    pub groupings: Vec<[String; 2]>,
    pub by: Vec<String>,
    pub rankings: Vec<Ranking>,
    pub stacks: Option<Stacks>,
    pub waits: Option<HeatMap>,
    pub caveats: Vec<String>,
    pub advice: Vec<Advice>,
    /// The keys of the figures that this run has.
    pub figures: Vec<String>,
}

impl HeatMap {
    /// See-through, so that text stays readable on it in a light page and in a dark one.
    pub fn css(shade: f64) -> String {
        format!("rgb(213 94 0 / {:.2})", 0.55 * shade)
    }
}
