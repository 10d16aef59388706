//! Checks a run against Kubernetes's rules, without the scheduler's books or Kueue's tree.

use super::{horizon, open_length};
use crate::analysis::audit::{self, Fault};
use crate::model::kubernetes::{CPU, PODS, Snapshot};
use crate::model::{Annex, JobId, Outcome, RunData, Span, Time};
use rustc_hash::FxHashMap;

pub fn faults(data: &RunData) -> Vec<Fault> {
    let RunData { workload, cluster, run } = data;
    let (Some(snapshot), Annex::Kubernetes(annex)) = (workload.kubernetes(), &run.annex) else {
        return audit::unmet_requests(data, |job, _| workload[job].runtime);
    };
    let pod = |job: JobId| &snapshot.pods[workload[job].row as usize];
    let (mut faults, mut admitted, mut lives) =
        (Vec::new(), FxHashMap::default(), FxHashMap::default());
    for admission in &annex.admissions {
        admitted.entry(admission.workload).or_insert_with(Vec::new).push(admission.span);
    }
    run.lives()
        .iter()
        .for_each(|life| lives.entry(life.node).or_insert_with(Vec::new).push(life.span));
    for (index, attempt) in run.attempts.iter().enumerate() {
        let (own, parts) = (pod(attempt.job), run.allocations_of(index));
        let (template, node) = (&snapshot.templates[own.template], parts[0].node());
        let is_within = |spans: Option<&Vec<Span>>| {
            spans
                .into_iter()
                .flatten()
                .any(|span| span.from <= attempt.start && attempt.end <= span.to)
        };
        let whole = if own.is_open {
            open_length(horizon(workload), attempt.start)
        } else {
            workload[attempt.job].runtime
        };
        let (whole, length) = (cluster.time_on(parts, whole), attempt.span().length());
        let is_cut_short = matches!(attempt.outcome, Outcome::Evicted | Outcome::Cancelled);
        let name = &cluster.nodes[node].name;
        // A flavor adds tolerations, and a pod may go back to where it really ran.
        let is_exempt = own.home.as_ref() == Some(name) || own.workload.is_some();
        let taints = &cluster.hardware(node).node_pool().taints;
        for (what, is_kept) in [
            (
                "does not hold what it asked for",
                run.amounts_of(index)[0] == template.requests.get(CPU).copied().unwrap_or(0),
            ),
            ("does not run for its run time", length == whole || is_cut_short && length < whole),
            ("runs on another node than its own", own.pin.as_ref().is_none_or(|pin| pin == name)),
            (
                "runs despite a taint",
                is_exempt || taints.iter().all(|it| !it.is_hard() || template.tolerates(it)),
            ),
            (
                "runs without being admitted",
                admitted.is_empty() || own.workload.is_none_or(|it| is_within(admitted.get(&it.0))),
            ),
            (
                "runs on a node that is not there",
                lives.is_empty() || own.pin.is_some() || is_within(lives.get(&node)),
            ),
        ] {
            faults.extend((!is_kept).then_some((what, attempt.job, attempt.start)));
        }
    }
    let mut held = vec![FxHashMap::<&str, i64>::default(); cluster.nodes.len()];
    for (time, starts, index) in run.changes() {
        let (job, node) = (run.attempts[index].job, run.allocations_of(index)[0].node());
        let requests =
            snapshot.templates[pod(job).template].requests.iter().map(|(name, &it)| (&**name, it));
        for (name, amount) in requests.chain([(PODS, 1)]) {
            let sum = held[node].entry(name).or_default();
            *sum += if starts { amount } else { -amount };
            let is_port = name.starts_with(super::formats::PORT);
            if starts
                && *sum
                    > cluster
                        .hardware(node)
                        .node_pool()
                        .allocatable
                        .get(name)
                        .copied()
                        .unwrap_or(is_port.into())
            {
                faults.push(("takes more of a resource than its node has", job, time));
            }
        }
    }
    faults.extend(beyond_quota(data, snapshot));
    faults
}

/// No queue goes beyond its borrowing limit, and all together never use more than all quotas.
fn beyond_quota(RunData { workload, run, .. }: &RunData, snapshot: &Snapshot) -> Option<Fault> {
    let admissions = &run.annex.kubernetes().admissions;
    let mut changes: Vec<(Time, i64, usize)> = (admissions.iter().enumerate())
        .filter(|(_, it)| it.span.to > it.span.from)
        .flat_map(|(index, it)| [(it.span.from, 1, index), (it.span.to, -1, index)])
        .collect();
    changes.sort_unstable();
    let (queues, mut held) =
        (&snapshot.queues, FxHashMap::<(Option<&str>, &str, &str), i64>::default());
    let (time, _, index) = changes.into_iter().find(|&(_, sign, index)| {
        let name = &*snapshot.workloads[admissions[index].workload].queue;
        admissions[index].uses.iter().any(|one| {
            let all = queues.queues.iter().chain(&queues.cohorts);
            let quotas = all.flat_map(|queue| queue.quotas().map(move |quota| (queue, quota)));
            let quotas =
                quotas.filter(|(_, it)| it.flavor == one.flavor && it.resource == one.resource);
            let own =
                quotas.clone().find(|(queue, _)| queue.name == name).map_or(0, |(queue, it)| {
                    let more =
                        if queue.spec.parent.is_empty() { Some(0) } else { it.borrowing_limit };
                    it.nominal.saturating_add(more.unwrap_or(i64::MAX))
                });
            let total = quotas.fold(0i64, |sum, (_, it)| sum.saturating_add(it.nominal));
            [(Some(name), own), (None, total)].into_iter().any(|(owner, most)| {
                let sum = held.entry((owner, &one.flavor, &one.resource)).or_default();
                *sum += sign * one.amount;
                *sum > most
            })
        })
    })?;
    let is_its = |job: &JobId| {
        snapshot.pods[workload[*job].row as usize]
            .workload
            .is_some_and(|it| it.0 == admissions[index].workload)
    };
    Some(("is admitted beyond the quotas", workload.ids().find(is_its)?, time))
}
