//! A table of `sacctmgr` as text, whose rows are known by a few of their cells.

use crate::model::{Error, Result};
use indexmap::{IndexMap, IndexSet};

/// Its cells by column. A column that it lacks says nothing, and an empty cell says "not set".
pub type Row = IndexMap<String, String>;

#[derive(Clone)]
pub struct Grid {
    /// The columns that tell rows apart.
    keys: &'static [&'static str],
    pub columns: IndexSet<String>,
    pub rows: Vec<Row>,
    positions: IndexMap<Vec<String>, Vec<usize>>,
}

pub fn cell<'a>(row: &'a Row, column: &str) -> &'a str {
    row.get(column).map_or("", String::as_str)
}

impl Grid {
    pub fn new(keys: &'static [&'static str]) -> Grid {
        Grid { keys, columns: IndexSet::new(), rows: Vec::new(), positions: IndexMap::new() }
    }

    /// The rows of a text with `|` between its cells. `spelt` gives a column's usual name.
    pub fn rows_of(text: &str, spelt: impl Fn(&str) -> String) -> Result<Vec<Row>> {
        let mut lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
        let header = lines.next().map_or("", |first| first.0);
        let header: Vec<String> = header.split('|').map(|name| spelt(name.trim())).collect();
        let row = |(line, number): (&str, u64)| {
            let cells: Vec<String> = line.split('|').map(|cell| cell.trim().to_owned()).collect();
            if cells.len() != header.len() {
                let cause = format!("{} cells where the header has {}", cells.len(), header.len());
                return Err(Error::input(cause).at_line(number));
            }
            Ok(header.iter().cloned().zip(cells).filter(|cell| !cell.0.is_empty()).collect())
        };
        lines.map(row).collect()
    }

    fn key(&self, row: &Row) -> Vec<String> {
        self.keys.iter().map(|column| cell(row, column).to_owned()).collect()
    }

    pub fn is_key(&self, column: &str) -> bool {
        column == "Cluster" || self.keys.contains(&column)
    }

    fn position(&self, row: &Row) -> Option<usize> {
        let is_of_cluster = |&position: &usize| {
            let [own, other] = [&self.rows[position], row].map(|row| cell(row, "Cluster"));
            own == other || own.is_empty() || other.is_empty()
        };
        self.positions.get(&self.key(row))?.iter().copied().find(is_of_cluster)
    }

    pub fn find(&self, row: &Row) -> Option<&Row> {
        self.position(row).map(|position| &self.rows[position])
    }

    /// Adds a row, or lays its cells over those of the same row. Unless it `overrides`, it only fills gaps.
    pub fn put(&mut self, row: Row, overrides: bool) {
        self.columns.extend(row.keys().cloned());
        let Some(position) = self.position(&row) else {
            self.positions.entry(self.key(&row)).or_default().push(self.rows.len());
            return self.rows.push(row);
        };
        for (column, value) in row {
            let is_key = self.is_key(&column);
            let known = self.rows[position].entry(column).or_default();
            if known.is_empty() || (overrides && !is_key) {
                *known = value;
            }
        }
    }

    /// With these columns only.
    pub fn text<'a>(columns: &IndexSet<String>, rows: impl IntoIterator<Item = &'a Row>) -> String {
        let line = |cells: Vec<&str>| cells.join("|") + "\n";
        let header = line(columns.iter().map(String::as_str).collect());
        let cells = |row| line(columns.iter().map(|column| cell(row, column)).collect());
        header + &rows.into_iter().map(cells).collect::<String>()
    }
}
