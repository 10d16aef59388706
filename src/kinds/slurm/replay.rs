//! From the log's jobs to those that a run simulates.

use super::policy::{self, params::*};
use crate::model::slurm::{Accounting, Calendar, Limit, Measure, Scope, SlurmJobs};
use crate::model::{
    Cluster, ClusterData, JobData, JobId, JobState, NodeIx, Outage, Result, Settings, Time,
    Workload,
};
use crate::what_if::hardware::GroupEditor;
use crate::what_if::{Draft, jobs::LOAD};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Whether the log ends with nothing running and no node closed. No queue is ever caught like that, so
/// its pending jobs were added to it, and are not ones that Slurm had passed over until then.
fn is_at_rest(workload: &Workload, cluster: &Cluster) -> bool {
    let Some(end) = workload.taken_at else { return false };
    let mut is_closed = false;
    cluster.for_each_closure(|_, span, _| is_closed |= span.to > end);
    !is_closed && !workload.states.contains(&Some(JobState::Running))
}

pub fn prepare(run: &mut Draft, editor: &GroupEditor) -> Result<()> {
    let (is_twin, start) = (run.policy == policy::ENTRY.name, run.start());
    let log = run.workload.slurm().cloned().unwrap_or_default();
    if is_twin && !log.own_holds.is_empty() {
        let recorded = run.workload.holds.iter().zip(0..);
        Arc::make_mut(&mut run.workload).holds =
            recorded.map(|(&hold, row)| log.own_holds.get(&row).copied().unwrap_or(hold)).collect();
    }
    let starts_when_eligible = match run.settings.text(&PENDING) {
        "by-log" => is_twin && is_at_rest(&run.workload, &run.cluster),
        choice => choice == "when-eligible",
    };
    if run.workload.taken_at.is_some() && starts_when_eligible {
        let workload = Arc::make_mut(&mut run.workload);
        workload.taken_at = None;
        if let Some(jobs) = own_jobs(workload) {
            jobs.withdrawn.retain(|left| !log.jobs[left.job.row as usize].replayed);
        }
    }
    run.edit(editor)?;
    let load = run.settings.number(&LOAD);
    let moved = |time: Time| time.min(start) + (time - start).max(Time::ZERO).scaled(1.0 / load);
    if !log.withdrawn.is_empty()
        || !log.dependencies.is_empty()
        || log.jobs.iter().any(|job| !job.replayed)
    {
        leave_out_withdrawn(Arc::make_mut(&mut run.workload), is_twin, moved);
    }
    if !log.false_starts.is_empty() && load != 1.0 {
        for false_start in own_jobs(Arc::make_mut(&mut run.workload))
            .into_iter()
            .flat_map(|jobs| jobs.false_starts.values_mut().flatten())
        {
            false_start.returned = Time::ZERO;
        }
    }
    let has_own_rules = !log.throttles.is_empty() || !log.false_starts.is_empty();
    if !is_twin
        && has_own_rules
        && let Some(jobs) = own_jobs(Arc::make_mut(&mut run.workload))
    {
        (jobs.throttles, jobs.false_starts) = Default::default();
    }
    let is_linear = match run.settings.text(&SELECT) {
        "by-version" => Version::of(&run.settings) < Version::NEW_DEFAULTS,
        kind => kind == "linear",
    };
    if is_linear {
        for only in Arc::make_mut(&mut run.workload)
            .shapes
            .iter_mut()
            .filter_map(|shape| shape.restriction.as_mut())
        {
            only.exclusive = true;
        }
    }
    if let ClusterData::Slurm(accounting) = &mut run.cluster.data {
        adjust_rules(accounting, is_twin, &run.settings);
    }
    add_outages(run);
    Ok(())
}

fn own_jobs(workload: &mut Workload) -> Option<&mut SlurmJobs> {
    if let JobData::Slurm(jobs) = &mut workload.data { Some(Arc::make_mut(jobs)) } else { None }
}

/// Slurm's own policy still has them in its queue, and replays the dependencies.
fn leave_out_withdrawn(workload: &mut Workload, is_twin: bool, moved: impl Fn(Time) -> Time) {
    let Some(log) = workload.slurm().cloned() else { return };
    // By row: its place among those that stay.
    let (mut places, mut kept) = (vec![0; log.jobs.len()], 0);
    workload.jobs.retain(|job| {
        let stays = log.jobs[job.row as usize].replayed;
        places[job.row as usize] = kept;
        kept += u32::from(stays);
        stays
    });
    if !is_twin {
        return;
    }
    let edges = log
        .dependencies
        .iter()
        .filter(|rows| rows.iter().all(|&row| log.jobs[row as usize].replayed));
    workload.dependencies =
        edges.map(|rows| rows.map(|row| JobId(places[row as usize])).into()).collect();
    workload.dependencies.sort_unstable();
    workload.dependencies.dedup();
    if log.withdrawn.is_empty() {
        return;
    }
    for left in own_jobs(workload).into_iter().flat_map(|jobs| &mut jobs.withdrawn) {
        let shift = moved(left.span.from) - left.span.from;
        (left.span.from, left.span.to) = (left.span.from + shift, left.span.to + shift);
        (left.job.submit, left.jobs_before) =
            (moved(left.job.submit), places[left.job.row as usize]);
    }
}

/// The other policies know no calendar and no licences.
fn adjust_rules(accounting: &mut Arc<Accounting>, is_twin: bool, settings: &Settings) {
    let (keeps_calendar, fairshare) =
        (settings.text(&CALENDAR) == "on", super::fairshare::settings_of(settings));
    let drops_calendar = !(is_twin && keeps_calendar) && accounting.calendar != Calendar::default();
    if drops_calendar {
        Arc::make_mut(accounting).calendar = Calendar::default();
    }
    if !is_twin && !accounting.licences.is_empty() {
        Arc::make_mut(accounting).licences.clear();
    }
    if let amount @ 1.0.. = settings.number(&MAX_JOBS_ACCRUE) {
        let limit =
            Limit { scope: Scope::User, measure: Measure::Accruing, tres: String::new(), amount };
        for qos in Arc::make_mut(accounting).qos.values_mut() {
            qos.fill_limits(vec![limit.clone()]);
        }
    }
    if accounting.fairshare != fairshare {
        Arc::make_mut(accounting).fairshare = fairshare;
    }
}

/// The kernel takes away the nodes that were down, with their jobs. Drains are the policy's.
fn add_outages(run: &mut Draft) {
    let mut down =
        run.cluster.accounting().calendar.downtimes.iter().filter(|one| !one.is_drain).peekable();
    if down.peek().is_none() {
        return;
    }
    let nodes: FxHashMap<&str, NodeIx> =
        run.cluster.nodes.iter().map(|node| node.name.as_str()).zip(0..).collect();
    let outages: Vec<Outage> = down
        .filter_map(|one| Some(Outage { node: *nodes.get(one.host.as_str())?, span: one.span }))
        .collect();
    run.cluster.outages.extend(outages);
}
