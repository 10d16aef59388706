//! The columns as users name them, in a formula or a grouping.

use super::Values::{Number, Summary};
use super::{JobColumn, STATE, USER, column};
use crate::model::units::Unit::Count;
use crate::model::{Result, Workload, unknown_name};

/// `nodes` holds their names.
const NODE_COUNT: JobColumn =
    column("node_count", "nodes", Number(Count, |row| Some(row.shape().nodes.into())));

pub struct NamedColumns(pub Vec<JobColumn>);

impl Workload {
    /// Every input has a `state`, and `process` or `namespace` is what some have for a user.
    pub fn named_columns(&self) -> NamedColumns {
        let mut columns = self.columns();
        columns.retain(|column| !matches!(column.values, Summary { .. }));
        if columns.iter().all(|column| column.key != STATE.key) {
            columns.push(STATE);
        }
        let is_label = |key: &&str| self.user_label.eq_ignore_ascii_case(key);
        if let Some(key) = ["process", "namespace"].into_iter().find(is_label) {
            columns.insert(0, JobColumn { key, label: self.user_label, ..USER });
        }
        columns.push(NODE_COUNT);
        NamedColumns(columns)
    }
}

impl NamedColumns {
    pub fn find(&self, key: &str) -> Result<JobColumn> {
        let found = self.0.iter().find(|column| column.key.eq_ignore_ascii_case(key));
        found.copied().ok_or_else(|| {
            unknown_name("column of this input", key, self.0.iter().map(|column| column.key))
        })
    }
}
