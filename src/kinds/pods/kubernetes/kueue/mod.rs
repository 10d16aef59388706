//! Kueue: whether a workload may start, by its queue's quota. The scheduler then places its pods.

mod flavors;
mod preempt;
pub mod quota;

pub use flavors::{flavors_of, with_flavors};

use crate::kernel::State;
use crate::model::kubernetes::{Admission, Labels, QueuedWorkload, Snapshot, Use};
use crate::model::{JobId, Param, ParamKind, Settings, Span, Time, param};
use flavors::{Assignment, Mode};
use indexmap::IndexSet;
use quota::{Tree, Usage};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

pub const FAIR_SHARING: Param = param(
    "fair_sharing",
    "Fair sharing",
    "The queue that borrows least is admitted first, and the one that borrows most is preempted first.",
    ParamKind::Choice(&["off", "on"]),
    "off",
);

/// A workload's place in its queue.
type Rank = (Reverse<i64>, Time, usize);

#[derive(Clone, Default)]
struct Entry {
    /// `None` if the input lacks its ClusterQueue.
    queue: Option<usize>,
    /// Workloads of one class ask the same at the same priority.
    class: usize,
    created: Option<Time>,
    unfinished: i64,
    /// Its pods that Kueue holds, or while it is admitted, those that it has let go.
    pods: Vec<JobId>,
    /// While it is admitted: a position in `Kueue::history`, and its quota in all and by set.
    admission: Option<usize>,
    usage: Usage,
    sets: Vec<Usage>,
    evicted_at: Option<Time>,
}

#[derive(Clone, Default)]
struct Line {
    waiting: BTreeSet<Rank>,
    admitted: BTreeSet<usize>,
    /// Since quota was last given back: the classes that did not fit, and the last workload that did not.
    failed: BTreeSet<usize>,
    passed: Option<Rank>,
}

#[derive(Clone)]
pub struct Kueue {
    snapshot: Arc<Snapshot>,
    tree: Tree,
    is_fair: bool,
    entries: Vec<Entry>,
    lines: Vec<Line>,
    history: Vec<(usize, Span, Rc<Usage>)>,
    now: Time,
    has_news: bool,
}

/// The pods that a cycle lets go to the scheduler, and those that it takes back.
#[derive(Default)]
pub struct Outcome {
    pub admitted: Vec<JobId>,
    pub evicted: Vec<JobId>,
}

/// What a workload that the input shows admitted holds. A flavor that it does not name is the queue's first.
pub fn recorded_uses(snapshot: &Snapshot, workload: usize, flavors: &[Labels]) -> Vec<Use> {
    let QueuedWorkload { queue, sets, .. } = &snapshot.workloads[workload];
    let (queue, mut uses) =
        (snapshot.queues.queues.iter().find(|own| own.name == *queue), Vec::new());
    for (set, (_, count, requests)) in sets.iter().enumerate() {
        for (resource, amount) in flavors::demand(requests, *count, queue) {
            let first = || Some(&queue?.quotas().find(|quota| quota.resource == resource)?.flavor);
            let flavor =
                flavors.get(set).and_then(|named| named.get(&resource)).or_else(first).cloned();
            uses.extend(flavor.map(|flavor| Use { flavor, resource, amount }));
        }
    }
    uses
}

impl Kueue {
    pub fn new(snapshot: &Arc<Snapshot>, settings: &Settings) -> Kueue {
        let (queues, mut classes) = (&snapshot.queues, IndexSet::new());
        let entry = |own: &QueuedWorkload| {
            let asks = own.sets.iter().map(|(template, count, requests)| {
                let template = &snapshot.templates[*template];
                (
                    *count,
                    requests.clone(),
                    template.tolerations.clone(),
                    template.node_selector.clone(),
                    template.required.clone(),
                )
            });
            Entry {
                queue: queues.queues.iter().position(|queue| queue.name == own.queue),
                class: classes.insert_full((own.priority, asks.collect::<Vec<_>>())).0,
                unfinished: own.sets.iter().map(|set| set.1).sum(),
                ..Entry::default()
            }
        };
        Kueue {
            entries: snapshot.workloads.iter().map(entry).collect(),
            snapshot: snapshot.clone(),
            tree: Tree::new(queues),
            is_fair: settings.text(&FAIR_SHARING) == "on",
            lines: vec![Line::default(); queues.queues.len()],
            history: Vec::new(),
            now: Time::ZERO,
            has_news: false,
        }
    }

    /// As it stands with these admissions in force.
    pub fn at<'a>(
        snapshot: &Arc<Snapshot>,
        admissions: impl Iterator<Item = &'a Admission>,
    ) -> Kueue {
        let mut own = Kueue::new(snapshot, &Settings::default());
        for admission in admissions {
            own.entries[admission.workload].admission = Some(0);
            own.entries[admission.workload].usage = own.tree.usage_of(&admission.uses);
            own.count(admission.workload, 1);
        }
        own
    }

    fn rank(&self, workload: usize) -> Rank {
        let created = self.entries[workload].created.unwrap_or(Time::NEVER);
        (Reverse(self.snapshot.workloads[workload].priority), created, workload)
    }

    fn count(&mut self, workload: usize, sign: i64) {
        if let Some(queue) = self.entries[workload].queue {
            self.tree.add(queue, &self.entries[workload].usage, sign);
        }
    }

    /// A pod has come. If its workload is admitted, this gives the quota of its set.
    pub fn receive(
        &mut self,
        job: JobId,
        (workload, set): (usize, usize),
        state: &State,
    ) -> Option<Vec<Use>> {
        let entry = &mut self.entries[workload];
        entry.pods.push(job);
        entry.created.get_or_insert(state.described(job).submit);
        if entry.admission.is_some() {
            return Some(self.tree.uses_of(&entry.sets[set]));
        }
        let queue = entry.queue.filter(|_| self.snapshot.workloads[workload].is_active)?;
        let (rank, line) = (self.rank(workload), &mut self.lines[queue]);
        line.waiting.insert(rank);
        line.passed.take_if(|passed| rank < *passed);
        self.has_news = true;
        None
    }

    /// One of its pods is over for good.
    pub fn finish(&mut self, workload: usize, now: Time) {
        self.entries[workload].unfinished -= 1;
        if self.entries[workload].unfinished == 0 {
            self.release(workload, now);
        }
    }

    /// Gives its pods.
    fn release(&mut self, workload: usize, now: Time) -> Vec<JobId> {
        self.count(workload, -1);
        let entry = &mut self.entries[workload];
        let Some((admission, queue)) = entry.admission.take().zip(entry.queue) else {
            return Vec::new();
        };
        (self.history[admission].1.to, entry.usage, entry.sets) = (now, Vec::new(), Vec::new());
        self.lines[queue].admitted.remove(&workload);
        for (other, line) in self.lines.iter_mut().enumerate() {
            if self.tree.root(other) == self.tree.root(queue) {
                (line.failed, line.passed) = Default::default();
            }
        }
        self.has_news = true;
        std::mem::take(&mut entry.pods)
    }

    fn head(&self, queue: usize) -> Option<usize> {
        let (line, spec) = (&self.lines[queue], &self.snapshot.queues.queues[queue].spec);
        let from = line.passed.unwrap_or((Reverse(i64::MAX), Time(i64::MIN), 0));
        let mut waiting =
            line.waiting.range(from..).map(|rank| rank.2).filter(|_| !spec.is_stopped);
        waiting.find(|&workload| !line.failed.contains(&self.entries[workload].class))
    }

    /// Takes one head from each queue. `None` while nothing has changed since a cycle that did nothing.
    pub fn cycle(&mut self, state: &mut State) -> Option<Outcome> {
        std::mem::take(&mut self.has_news).then_some(())?;
        self.now = state.now();
        let (mut heads, mut outcome, mut reserved) = (Vec::new(), Outcome::default(), Vec::new());
        for queue in 0..self.lines.len() {
            let Some(workload) = self.head(queue) else { continue };
            let assignment = self.assign(workload, queue);
            self.tree.add(queue, &assignment.usage, 1);
            let shares: Vec<f64> =
                self.tree.lineage(queue).map(|member| self.tree.share(member)).collect();
            self.tree.add(queue, &assignment.usage, -1);
            // From the top of the tree down. These are never negative, so their bits sort as they do.
            let shares = shares.into_iter().rev().filter(|_| self.is_fair).map(f64::to_bits);
            heads.push((
                (shares.collect::<Vec<_>>(), assignment.borrows, self.rank(workload)),
                queue,
                assignment,
            ));
        }
        state.spend(200 * heads.len());
        heads.sort_by(|a, b| a.0.cmp(&b.0));
        for ((.., rank), queue, assignment) in heads {
            let (workload, usage) = (rank.2, &assignment.usage);
            let may_evict =
                assignment.mode == Mode::Preempts && !self.tree.fits(queue, usage, true);
            let victims = if may_evict { self.victims(workload, queue, usage) } else { None };
            for victim in victims.into_iter().flatten() {
                self.entries[victim].evicted_at = Some(self.now);
                outcome.evicted.extend(self.release(victim, self.now));
            }
            if assignment.mode >= Mode::Preempts && self.tree.fits(queue, usage, true) {
                self.admit(rank, queue, assignment, &mut outcome);
                continue;
            }
            let spec = &self.snapshot.queues.queues[queue].spec;
            if assignment.mode == Mode::Waits && spec.reclaims != "Any" {
                // Others must not borrow what it waits for, since it could not take that back.
                let own = |&(cell, amount): &(usize, i64)| {
                    (cell, amount.min(-self.tree.excess(queue, cell)).max(0))
                };
                let usage: Usage = usage.iter().map(own).collect();
                self.tree.add(queue, &usage, 1);
                reserved.push((queue, usage));
            }
            let has_changed = !outcome.admitted.is_empty() || !outcome.evicted.is_empty();
            // One that fitted when the cycle began gets another look.
            let is_settled = assignment.mode < Mode::Fits && !has_changed;
            if is_settled && !spec.is_strict {
                self.lines[queue].failed.insert(self.entries[workload].class);
                (self.lines[queue].passed, self.has_news) = (Some(rank), true);
            }
        }
        reserved.iter().for_each(|(queue, usage)| self.tree.add(*queue, usage, -1));
        Some(outcome)
    }

    fn admit(&mut self, rank: Rank, queue: usize, assignment: Assignment, outcome: &mut Outcome) {
        let (workload, line) = (rank.2, &mut self.lines[queue]);
        line.waiting.remove(&rank);
        line.admitted.insert(workload);
        let entry = &mut self.entries[workload];
        (entry.admission, entry.usage, entry.sets) =
            (Some(self.history.len()), assignment.usage, assignment.sets);
        self.history.push((
            workload,
            Span::new(self.now, Time::NEVER),
            Rc::new(entry.usage.clone()),
        ));
        outcome.admitted.append(&mut entry.pods);
        self.count(workload, 1);
        self.has_news = true;
    }

    /// `None` if it is admitted.
    pub fn why_held(&self, workload: usize) -> Option<String> {
        let (entry, own) = (&self.entries[workload], &self.snapshot.workloads[workload]);
        let name = &own.queue;
        let Some(queue) = entry.queue else {
            return Some(format!("the input has no ClusterQueue for the queue {name}"));
        };
        let spec = &self.snapshot.queues.queues[queue].spec;
        let first = self.lines[queue].waiting.first().filter(|_| spec.is_strict);
        let reason = match self.clone().assign(workload, queue).reasons {
            _ if entry.admission.is_some() => return None,
            _ if !own.is_active => "the workload is not active".into(),
            _ if spec.is_stopped => "the queue is stopped".into(),
            _ if first.is_some_and(|first| first.2 != workload) => "under StrictFIFO, it is behind a workload that does not fit".into(),
            reasons if reasons.is_empty() => "there is quota, but it is kept for a workload that waits for more, or a check holds it".into(),
            reasons => reasons.join("; "),
        };
        Some(format!("Kueue has not admitted it to {name}: {reason}"))
    }

    /// One that never finished holds its quota until `end`.
    pub fn admissions(&self, end: Time) -> Vec<Admission> {
        let whole = |(workload, span, usage): &(usize, Span, Rc<Usage>)| Admission {
            workload: *workload,
            span: Span::new(span.from, span.to.min(end.max(span.from))),
            uses: self.tree.uses_of(usage),
        };
        self.history.iter().map(whole).collect()
    }
}
