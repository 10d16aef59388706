//! Replaces the names of users, accounts and jobs with numbers, for what is passed on to others.

use super::workload::Names;
use super::{Note, Replay, Workload};
use std::rc::Rc;

impl Workload {
    /// Numbers follow the order of the input, so two runs of it agree.
    pub fn anonymised(&self) -> Workload {
        let (mut workload, mut names) = (self.clone(), Names::default());
        (1..=self.names.len()).for_each(|number| _ = names.push(&format!("job{number}")));
        workload.names = Rc::new(names);
        workload
            .users
            .iter_mut()
            .enumerate()
            .skip(1)
            .for_each(|(number, user)| *user = format!("user{number}"));
        if let Some(slurm) = &mut workload.slurm {
            Rc::make_mut(slurm).accounts =
                (1..=slurm.accounts.len()).map(|number| format!("account{number}")).collect();
        }
        workload
    }
}

impl Replay {
    pub fn anonymised(&self) -> Replay {
        Replay { workload: Rc::new(self.workload.anonymised()), ..self.clone() }
    }
}

/// Messages about a file may quote it, so only their number is told.
pub fn withheld(notes: &[Note]) -> Vec<Note> {
    (!notes.is_empty())
        .then(|| {
            Note::new(format!(
                "notes on the input are left out, since they may quote names: {}",
                notes.len()
            ))
        })
        .into_iter()
        .collect()
}
