//! The job columns that Slurm adds.

use crate::model::columns::Values::Category;
use crate::model::columns::{OUTCOME, STATE, column};
use crate::model::slurm::{SlurmJob, SlurmJobs};
use crate::model::{JobColumn, JobData, JobRow, Workload};
use indexmap::IndexSet;
use std::sync::Arc;

pub const COLUMNS: &[JobColumn] = &[
    column(
        "account",
        "account",
        Category(|row| named(row, |all, job| &all.accounts[job.account as usize])),
    )
    .listed()
    .present_if(|workload| has_names(workload, |all| &all.accounts))
    .anonymised_by(number_accounts),
    column("qos", "QOS", Category(|row| named(row, |all, job| &all.qos[job.qos as usize])))
        .listed()
        .present_if(|workload| has_names(workload, |all| &all.qos)),
    // Slurm's own word says more than the outcome.
    JobColumn { is_listed: false, ..OUTCOME },
    STATE.listed(),
];

fn named<'a>(row: JobRow<'a>, name: fn(&'a SlurmJobs, &SlurmJob) -> &'a str) -> &'a str {
    row.data.workload.slurm().map_or("", |all| name(all, &all.jobs[row.source_row()]))
}

fn has_names(workload: &Workload, names: fn(&SlurmJobs) -> &IndexSet<String>) -> bool {
    workload.slurm().is_some_and(|all| names(all).iter().any(|name| !name.is_empty()))
}

fn number_accounts(workload: &mut Workload) {
    if let JobData::Slurm(all) = &mut workload.data {
        Arc::make_mut(all).accounts =
            (1..=all.accounts.len()).map(|number| format!("account{number}")).collect();
    }
}
