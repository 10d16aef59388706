//! The cluster, its calendar and the users' usage, as they were known at the moment of a forecast.

use super::snapshot::Snapshot;
use crate::kinds::slurm::policy::Bills;
use crate::model::slurm::Association;
use crate::model::{Cluster, ClusterData, Run, RunData, Span, Time};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A node that is away stays away, since nothing says when it will be back.
pub fn cluster(snapshot: &Snapshot, stated: &Cluster) -> Cluster {
    let (mut cluster, now, workload) = (stated.clone(), snapshot.now(), snapshot.workload());
    let ClusterData::Slurm(accounting) = &mut cluster.data else { return cluster };
    let accounting = Arc::make_mut(accounting);
    accounting.calendar.downtimes.retain_mut(|one| {
        std::mem::replace(&mut one.span, Span::new(now, Time::NEVER)).contains(now)
    });
    let reservations = &mut accounting.calendar.reservations;
    reservations.retain(|one| {
        one.span.to > now && one.known_from.is_none_or(|made| made <= now + Time::SECOND)
    });
    // Fair share ranks a user among all others, also those who have no job in this future.
    let owners: BTreeSet<(u32, u32)> = snapshot
        .all()
        .map(|(job, _)| {
            (snapshot.jobs.jobs[workload[job].row as usize].account, workload[job].user)
        })
        .collect();
    let listed: BTreeSet<(String, String)> =
        accounting.associations.iter().map(|row| (row.account.clone(), row.user.clone())).collect();
    for (account, user) in owners {
        let (account, user) = (
            snapshot.jobs.accounts[account as usize].clone(),
            workload.users[user as usize].clone(),
        );
        if !user.is_empty() && !listed.contains(&(account.clone(), user.clone())) {
            let row = Association { account, user, shares: Some(1.0), ..Association::default() };
            accounting.associations.push(row);
        }
    }
    cluster
}

/// Decayed billing seconds by account, user and partition: `sshare`'s if it is of that moment, or else the log's.
pub fn usage(snapshot: &Snapshot) -> Vec<([String; 3], f64)> {
    let (log, now) = (&snapshot.log, snapshot.now());
    let accounting = log.cluster.accounting();
    let exported = |row: &Association| {
        let name = [&row.account, &row.user, &row.partition].map(String::clone);
        Some((name, row.exported_usage.filter(|_| !row.user.is_empty())?))
    };
    let mut usage: Vec<_> = accounting.associations.iter().filter_map(exported).collect();
    if !snapshot.is_cut && !usage.is_empty() {
        return usage;
    }
    let mut run = Run::default();
    for (index, attempt) in log.run.attempts.iter().enumerate().filter(|(_, it)| it.start < now) {
        let mut so_far = *attempt;
        so_far.end = attempt.end.min(now);
        run.push(so_far, log.run.allocations_of(index));
    }
    let so_far = RunData { run: Arc::new(run), ..log.clone() };
    let bills = Bills::new(&so_far, &accounting.fairshare);
    let users = bills.tree().members.iter().enumerate().filter(|(_, (_, member))| member.is_user);
    let mut shares = bills.replay(so_far.run.span().length(), |_, _| {});
    usage = users.map(|(position, (name, _))| (name.clone(), shares.usage(position))).collect();
    usage.retain(|(_, amount)| *amount > 0.0);
    usage
}
