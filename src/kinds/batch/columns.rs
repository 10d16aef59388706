//! The job columns that accounting logs add.

use crate::model::JobColumn;
use crate::model::columns::Values::Category;
use crate::model::columns::column;
use std::sync::Arc;

pub const COLUMNS: &[JobColumn] = &[column(
    "account",
    "account",
    Category(|row| row.data.workload.logged.accounts.get(row.source_row())),
)
.listed()
.present_if(|workload| !workload.logged.accounts.is_empty())
.anonymised_by(|workload| Arc::make_mut(&mut workload.logged).accounts.number("account"))];
