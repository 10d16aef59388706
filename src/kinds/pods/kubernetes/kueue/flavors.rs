//! Gives each pod set a flavor for each group of resources.

use super::super::describe_amount;
use super::super::formats::PORT;
use super::Kueue;
use super::quota::Usage;
use crate::model::kubernetes::{Amounts, Flavor, PODS, Queue, Quota, Snapshot, Template, Use};
use std::sync::Arc;

/// From the worst to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    NoFit,
    /// It is within the queue's own quota, and nothing can be evicted for it.
    Waits,
    Preempts,
    Fits,
}

pub struct Assignment {
    pub mode: Mode,
    pub borrows: bool,
    /// By pod set, and summed.
    pub sets: Vec<Usage>,
    pub usage: Usage,
    /// Why it does not fit, after Kueue's words.
    pub reasons: Vec<String>,
}

/// Positions among the snapshot's flavors.
pub fn flavors_of(snapshot: &Snapshot, uses: &[Use]) -> Vec<usize> {
    let all = &snapshot.queues.flavors;
    (0..all.len()).filter(|&flavor| uses.iter().any(|it| it.flavor == all[flavor].name)).collect()
}

/// On admission Kueue adds a flavor's labels and tolerations to the pods.
pub fn with_flavors(snapshot: &Snapshot, template: usize, flavors: &[usize]) -> Arc<Template> {
    let mut own = snapshot.templates[template].clone();
    for flavor in flavors.iter().map(|&flavor| &snapshot.queues.flavors[flavor]) {
        let own = Arc::make_mut(&mut own);
        own.tolerations.extend(flavor.tolerations.iter().cloned());
        own.node_selector
            .extend(flavor.node_labels.clone().into_iter().filter(|_| snapshot.has_labels));
    }
    own
}

/// What a pod set counts against the queue's quotas. Its pods count only where there is a quota on them.
pub fn demand(requests: &Amounts, count: i64, queue: Option<&Queue>) -> Amounts {
    let counts_pods = queue.is_some_and(|queue| queue.quotas().any(|quota| quota.resource == PODS));
    let each =
        requests.iter().filter(|it| !it.0.starts_with(PORT)).map(|(name, &it)| (name.clone(), it));
    let each = each.chain(counts_pods.then(|| (PODS.to_owned(), 1))).filter(|_| count > 0);
    each.map(|(name, amount)| (name, amount.saturating_mul(count).min(1 << 52))).collect()
}

fn mismatch(flavor: &Flavor, template: &Template) -> Option<String> {
    let is_tolerated = |taint| {
        template.tolerates(taint) || flavor.tolerations.iter().any(|it| it.tolerates(taint))
    };
    if let Some(taint) =
        flavor.node_taints.iter().find(|taint| taint.is_hard() && !is_tolerated(taint))
    {
        return Some(format!("untolerated taint {} in flavor {}", taint.key, flavor.name));
    }
    let label = |key: &str| flavor.node_labels.get(key).map(|value| Some(value.as_str()));
    (!template.selects(&label))
        .then(|| format!("flavor {} doesn't match node affinity", flavor.name))
}

fn add(sum: &mut Usage, more: &Usage) {
    for &(cell, amount) in more {
        match sum.iter_mut().find(|own| own.0 == cell) {
            Some(own) => own.1 = own.1.saturating_add(amount).min(1 << 52),
            None => sum.push((cell, amount)),
        }
    }
}

impl Kueue {
    pub(super) fn assign(&mut self, workload: usize, queue: usize) -> Assignment {
        let snapshot = self.snapshot.clone();
        let own = &snapshot.queues.queues[queue];
        let mut all = Assignment {
            mode: Mode::Fits,
            borrows: false,
            sets: Vec::new(),
            usage: Vec::new(),
            reasons: Vec::new(),
        };
        for (template, count, requests) in &snapshot.workloads[workload].sets {
            let (asked, mut of_set) = (demand(requests, *count, Some(own)), Vec::new());
            for name in
                asked.keys().filter(|&name| own.quotas().all(|quota| quota.resource != *name))
            {
                all.reasons.push(format!("resource {name} unavailable in ClusterQueue"));
                all.mode = Mode::NoFit;
            }
            for group in own
                .groups
                .iter()
                .filter(|group| group.iter().any(|it| asked.contains_key(&it.resource)))
            {
                let template = &snapshot.templates[*template];
                let (mode, borrows, usage) =
                    self.choose(workload, queue, group, (template, &asked), &mut all);
                (all.mode, all.borrows) = (all.mode.min(mode), all.borrows || borrows);
                add(&mut all.usage, &usage);
                add(&mut of_set, &usage);
            }
            all.sets.push(of_set);
        }
        all
    }

    /// The best flavor of one group, on top of what the workload has `so_far`.
    fn choose(
        &mut self,
        workload: usize,
        queue: usize,
        group: &[Quota],
        (template, asked): (&Template, &Amounts),
        so_far: &mut Assignment,
    ) -> (Mode, bool, Usage) {
        let snapshot = self.snapshot.clone();
        let (spec, mut reasons) = (&snapshot.queues.queues[queue].spec, Vec::new());
        let mut best = (Mode::NoFit, true, Vec::new());
        for quotas in group.chunk_by(|a, b| a.flavor == b.flavor) {
            let flavor =
                snapshot.queues.flavors.iter().find(|flavor| flavor.name == quotas[0].flavor);
            if let Some(reason) = flavor.and_then(|flavor| mismatch(flavor, template)) {
                reasons.push(reason);
                continue;
            }
            let used = |it: &Quota| {
                Some(Use {
                    flavor: it.flavor.clone(),
                    resource: it.resource.clone(),
                    amount: *asked.get(&it.resource)?,
                })
            };
            let usage = self.tree.usage_of(&quotas.iter().filter_map(used).collect::<Vec<_>>());
            let mut total = usage.clone();
            add(
                &mut total,
                &so_far
                    .usage
                    .iter()
                    .copied()
                    .filter(|it| usage.iter().any(|own| own.0 == it.0))
                    .collect(),
            );
            let (mode, borrows) = self.mode_of(workload, queue, &total, &mut reasons);
            let rank = |mode: Mode, borrows: bool| match spec.prefers_preemption
                && mode >= Mode::Preempts
            {
                true => (Mode::Preempts, !borrows, mode),
                false => (mode, !borrows, mode),
            };
            let stops = (mode == Mode::Fits || mode == Mode::Preempts && spec.stops_at_preemption)
                && (!borrows || spec.stops_at_borrowing);
            if stops || rank(mode, borrows) > rank(best.0, best.1) {
                best = (mode, borrows, usage);
            }
            if stops {
                break;
            }
        }
        if best.0 != Mode::Fits {
            so_far.reasons.extend(reasons);
        }
        best
    }

    fn mode_of(
        &mut self,
        workload: usize,
        queue: usize,
        usage: &Usage,
        reasons: &mut Vec<String>,
    ) -> (Mode, bool) {
        let spec = &self.snapshot.queues.queues[queue].spec;
        let evicts_to_borrow =
            spec.borrows_by_eviction.is_some() || self.is_fair && !spec.reclaims.is_empty();
        let (tree, mut mode) = (&self.tree, Mode::Fits);
        for &(cell, amount) in
            usage.iter().filter(|&&(cell, amount)| amount > tree.available(queue, cell))
        {
            let ((flavor, resource), most) = (&tree.cells[cell], tree.most(queue, cell));
            let could_evict =
                amount <= most && (amount <= tree.nominal(queue, cell) || evicts_to_borrow);
            mode = mode.min(if could_evict { Mode::Waits } else { Mode::NoFit });
            reasons.push(match amount > most {
                true => format!(
                    "it asks for {} in flavor {flavor}, and the queue can never have more than {}",
                    describe_amount(resource, amount),
                    describe_amount(resource, most)
                ),
                false => format!(
                    "insufficient unused quota in flavor {flavor}, {} more needed",
                    describe_amount(resource, amount - tree.available(queue, cell))
                ),
            });
        }
        let borrows = |tree: &super::quota::Tree| {
            usage.iter().any(|&(cell, amount)| tree.excess(queue, cell) + amount > 0)
        };
        if mode == Mode::Waits
            && let Some(victims) = self.victims(workload, queue, usage)
        {
            victims.iter().for_each(|&victim| self.count(victim, -1));
            let borrows_then = borrows(&self.tree);
            victims.iter().for_each(|&victim| self.count(victim, 1));
            return (Mode::Preempts, borrows_then);
        }
        (mode, borrows(&self.tree))
    }
}
