//! Replaces the names of users, accounts and jobs with numbers, for what is passed on to others.

use crate::model::{Note, RunData, Workload};
use std::sync::Arc;

impl RunData {
    pub fn anonymised(&self) -> RunData {
        let mut workload = Workload::clone(&self.workload);
        for anonymise in self.workload.columns().iter().filter_map(|column| column.anonymise) {
            anonymise(&mut workload);
        }
        RunData { workload: Arc::new(workload), ..self.clone() }
    }
}

/// Messages about a file may quote it, so only their number is told.
pub fn withheld(notes: &[Note]) -> Vec<Note> {
    (!notes.is_empty())
        .then(|| {
            Note::new(
                "notes-withheld",
                format!(
                    "notes on the input are left out, since they may quote names: {}",
                    notes.len()
                ),
            )
        })
        .into_iter()
        .collect()
}
