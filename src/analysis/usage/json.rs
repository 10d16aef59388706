//! Usage as `--json` prints it.

use super::sums::{self, CORE_HOURS, Measure, Sums};
use super::tables::{Branch, ROOT};
use super::{Row, Usage};
use crate::model::Cluster;
use serde_json::{Map, Value, json};

fn to_number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 9e15 { json!(value as i64) } else { json!(value) }
}

impl Usage {
    fn figures_json(&self, sums: &Sums) -> Map<String, Value> {
        let known =
            |measure: Measure| Some((measure.key.into(), to_number(self.value(measure, sums)?)));
        sums::measures().filter_map(known).collect()
    }

    /// `cluster` has the accounts' parents.
    pub fn to_json(&self, cluster: &Cluster) -> Value {
        let row = |row: &Row| {
            let keys = self.values(row).map(|(key, name)| {
                let value = if key.is_number() {
                    name.parse().map_or(Value::Null, to_number)
                } else {
                    json!(name)
                };
                (key.key().to_owned(), value)
            });
            Value::Object(keys.chain(self.figures_json(&row.sums)).collect())
        };
        let rows: Vec<Value> =
            self.ranked(self.sort.unwrap_or(CORE_HOURS)).into_iter().map(row).collect();
        let mut document =
            json!({ "by": self.keys(), "rows": rows, "total": self.figures_json(&self.total) });
        let branch = |Branch { path, sums, .. }: Branch| {
            let mut branch = json!({ "account": path.last(), "parent": path.iter().rev().nth(1).unwrap_or(&ROOT) });
            for (key, value) in self.figures_json(&sums) {
                branch[key] = value;
            }
            branch
        };
        if let Some(branches) = self.branches(cluster) {
            document["tree"] = branches.into_iter().map(branch).collect();
        }
        document
    }
}
