//! Formulas over the job columns.

use super::Formula;
use super::bind::{Scope, Type};
use crate::model::columns::Values;
use crate::model::{JobColumn, JobRow, Result, RunData};
use std::borrow::Cow;

impl Scope<JobColumn> for JobRow<'_> {
    fn number(&self, column: &JobColumn) -> Option<f64> {
        column.number(*self)
    }

    fn text(&self, column: &JobColumn) -> Cow<'_, str> {
        column.text(*self).unwrap_or_default()
    }
}

/// By job: whether the filter is known to be true of it. `None` for an empty filter, which passes all.
pub fn select(data: &RunData, filter: &str) -> Result<Option<Vec<bool>>> {
    if filter.trim().is_empty() {
        return Ok(None);
    }
    let columns = data.workload.named_columns();
    let bound = Formula::parse(filter)?.bind(&|key| {
        let column = columns.find(key)?;
        let is_text = matches!(column.values, Values::Category(_) | Values::Text(_));
        Ok((column, if is_text { Type::Text } else { Type::Number }))
    })?;
    Ok(Some(data.rows().map(|row| bound.value(&row).is_some_and(|value| value != 0.0)).collect()))
}
