//! What the log and the site's other files say of one another, once all are read.

use super::policy::params::PREEMPT;
use super::{calendar, fairshare, history, uneven};
use crate::kinds::Simulable;
use crate::model::slurm::Accounting;
use crate::model::{Cluster, ClusterData, JobData, Note, RunData, Settings, Trace};
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// Slurm numbers its nodes by name, with runs of digits as numbers: `n2` comes before `n10`.
pub fn natural_order(name: &str) -> Vec<(String, u64)> {
    let runs = name
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
        .map(String::from_utf8_lossy);
    runs.map(|run| {
        run.parse().map_or_else(|_| (run.into_owned(), 0), |number| (String::new(), number))
    })
    .collect()
}

/// By default, `sacctmgr show assoc` does not say which account is under which.
pub fn unknown_parents(accounting: &Accounting) -> Option<Note> {
    let rows = &accounting.associations;
    let with_users: FxHashSet<&String> =
        rows.iter().filter(|row| !row.user.is_empty()).map(|row| &row.account).collect();
    let mut unplaced = rows
        .iter()
        .filter(|row| row.user.is_empty() && row.parent.is_none() && row.account != "root");
    let first = unplaced.clone().nth(1).and(unplaced.clone().next())?;
    let hint = unplaced
        .find(|row| !with_users.contains(&row.account))
        .map(|row| format!(", although {} has no users and so is likely a parent", row.account));
    let message = format!(
        "the associations have no column ParentName, so every account, such as {}, is taken to be under the root{}. A parent's shares and limits then do not bind its children. Add ParentName to the format, or add sshare -a -P",
        first.account,
        hint.unwrap_or_default()
    );
    Some(Note::new("no-parent-accounts", message))
}

pub fn fit_to_log(
    mut trace: Option<&mut Trace>,
    cluster: &mut Cluster,
    defaults: &Settings,
    problems: &mut Vec<Note>,
) {
    let mut dates = cluster.accounting().calendar.clone();
    calendar::fit(&mut dates, trace.as_deref(), cluster, problems);
    let modelled = history::Modelled {
        preemption: defaults.text(&PREEMPT) != "off",
        failures: dates.downtimes.iter().any(|one| !one.is_drain && !one.is_snapshot),
    };
    if let Some(trace) = &mut trace {
        uneven::divide(trace, cluster);
    }
    let ClusterData::Slurm(accounting) = &mut cluster.data else { return };
    Arc::make_mut(accounting).calendar = dates;
    let Some(Trace { workload, recorded: Some(run), .. }) = trace else { return };
    let workload = Arc::make_mut(workload);
    let JobData::Slurm(mut jobs) = std::mem::take(&mut workload.data) else { return };
    let own = Arc::make_mut(&mut jobs);
    history::read(own, workload, run, &modelled);
    own.recorded_under = Some(accounting.clone());
    workload.data = JobData::Slurm(jobs);
}

pub fn recover_usage(input: &mut Simulable, problems: &mut Vec<Note>) {
    let Some(run) = input.trace.recorded.clone() else { return };
    let usage = fairshare::opening_usage(
        &RunData { workload: input.trace.workload.clone(), cluster: input.cluster.clone(), run },
        problems,
    );
    if !usage.is_empty()
        && let JobData::Slurm(jobs) = &mut Arc::make_mut(&mut input.trace.workload).data
    {
        Arc::make_mut(jobs).opening_usage = usage;
    }
}
