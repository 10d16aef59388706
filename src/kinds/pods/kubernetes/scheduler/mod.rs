//! A model of kube-scheduler, with Kueue in front of it and an autoscaler beside it.
//!
//! It keeps its own books, in bytes and for any resource. The kernel's ledger sees only what is drawn.

mod autoscaler;
mod binding;
pub mod books;
mod filter;
pub mod fleet;
#[cfg(test)]
mod oracle;
mod pending;
mod preempt;
mod queue;
pub mod score;
mod topology;

use super::kueue::{self, Kueue};
use crate::kernel::{Pass, Policy, State, Trigger};
use crate::kinds::pods::policy::{TICK, UNPLACED, kube};
use crate::model::kubernetes::{KubernetesRun, Pod, Snapshot, Use};
use crate::model::pool::PoolRun;
use crate::model::{Annex, Cause, JobId, Names, NodeIx, Param, ParamKind, Rng, Time, param};
use crate::parts::Setup;
use autoscaler::Autoscaler;
use books::{Books, Seeker};
use fleet::{Fleet, Needs};
use queue::{Class, Queue};
use rustc_hash::FxHashMap;
use score::Scoring;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

pub const PLACEMENT: Param = param(
    "placement",
    "Pods that ran",
    "They go to their recorded nodes where there is room, or the scheduler places them again.",
    ParamKind::Choice(&["recorded", "again"]),
    "again",
);

/// What does not change during a run.
struct Rules {
    scoring: Scoring,
    names: Arc<Names>,
    keeps_nodes: bool,
    drops: bool,
    samples: bool,
    tick: Time,
    horizon: Time,
}

#[derive(Clone)]
struct Scheduler {
    rules: Rc<Rules>,
    books: Books,
    needs: Vec<Rc<Needs>>,
    /// By template and flavors: a position in `needs`.
    known: FxHashMap<(usize, Vec<usize>), usize>,
    queue: Queue,
    running: FxHashMap<JobId, NodeIx>,
    /// Victims of preemption, by the end of their grace.
    leaving: BTreeSet<(Time, JobId)>,
    /// Since the pods that are set aside were looked at: the nodes with more room, and whether a pod was bound.
    freed: BTreeSet<NodeIx>,
    has_bound: bool,
    /// Where the next search begins.
    cursor: NodeIx,
    rng: Rng,
    next_tick: Time,
    alarm: Time,
    last_end: Time,
    kueue: Option<Kueue>,
    autoscaler: Option<Autoscaler>,
}

pub fn policy(snapshot: &Arc<Snapshot>, has_kueue: bool, setup: &Setup) -> Box<dyn Policy> {
    let (fleet, settings) = (Rc::new(Fleet::new(snapshot, setup.cluster)), setup.settings);
    let (mut books, start) =
        (Books::new(fleet.clone()), setup.workload.jobs.first().map(|it| it.submit));
    let autoscaler = Autoscaler::new(&books, start.unwrap_or_default());
    for (node, book) in books.nodes.iter_mut().enumerate() {
        book.is_up = autoscaler.as_ref().is_none_or(|own| own.is_there(node));
    }
    Box::new(Scheduler {
        rules: Rc::new(Rules {
            scoring: Scoring::new(&fleet, settings),
            names: setup.workload.names.clone(),
            keeps_nodes: settings.text(&PLACEMENT) == "recorded",
            drops: settings.text(&UNPLACED) == "drop",
            samples: settings.text(&kube::SEARCH) == "sampled",
            tick: Time::from_seconds(settings.number(&TICK) / 1000.0),
            horizon: super::horizon(setup.workload),
        }),
        books,
        needs: Vec::new(),
        known: FxHashMap::default(),
        queue: Queue::default(),
        running: FxHashMap::default(),
        leaving: BTreeSet::new(),
        freed: BTreeSet::new(),
        has_bound: false,
        cursor: 0,
        rng: Rng::new(setup.seed, "kube ties"),
        next_tick: Time(i64::MIN),
        alarm: Time::NEVER,
        last_end: start.unwrap_or_default(),
        kueue: has_kueue.then(|| Kueue::new(snapshot, settings)),
        autoscaler,
    })
}

impl Scheduler {
    fn pod(&self, job: JobId, state: &State) -> &Pod {
        &self.books.fleet.snapshot.pods[state.identity(job).0]
    }

    fn seeker(&self, job: JobId, class: Class, state: &State) -> Seeker {
        Seeker { job, needs: self.needs[class.needs].clone(), pin: class.pin, now: state.now() }
    }

    /// `uses` are those that Kueue admitted its pod set with.
    fn enqueue(&mut self, job: JobId, uses: &[Use], state: &State) {
        let fleet = self.books.fleet.clone();
        let pod = &fleet.snapshot.pods[state.identity(job).0];
        let flavors = kueue::flavors_of(&fleet.snapshot, uses);
        let needs =
            *self.known.entry((pod.template, flavors)).or_insert_with_key(|(template, flavors)| {
                let flavored = kueue::with_flavors(&fleet.snapshot, *template, flavors);
                self.needs.push(Rc::new(fleet.needs(*template, flavored)));
                self.needs.len() - 1
            });
        let own = &self.needs[needs];
        let pin = pod.pin.as_ref().map(|name| fleet.find(name).unwrap_or(NodeIx::MAX));
        let home = pod.home.as_ref().filter(|_| self.rules.keeps_nodes || pin.is_some());
        // Kueue may have chosen another flavor than the one that it really had.
        let home = home
            .and_then(|name| fleet.find(name))
            .filter(|&it| uses.is_empty() || fleet.is_selected(own, it));
        if !own.template.is_gated {
            self.queue
                .push(job, Class { priority: own.priority, needs, pin, home, nominated: None });
        }
    }

    fn vacate(&mut self, node: NodeIx, job: JobId, now: Time) -> Option<usize> {
        let tenant = self.books.remove(node, job)?;
        self.freed.insert(node);
        if let Some(autoscaler) = &mut self.autoscaler {
            autoscaler.note_change(&self.books, node, now);
        }
        tenant.attempt
    }

    /// Takes a pod off its node, and gives its attempt.
    fn unbind(&mut self, job: JobId, now: Time) -> Option<usize> {
        let node = self.running.remove(&job)?;
        self.last_end = now;
        self.leaving.retain(|victim| victim.1 != job);
        self.vacate(node, job, now)
    }

    fn evict(&mut self, job: JobId, state: &mut State) {
        let pod = self.pod(job, state);
        let comes_back =
            self.books.fleet.snapshot.templates[pod.template].is_replaced || pod.workload.is_some();
        if let Some(attempt) = self.unbind(job, state.now()) {
            state.preempt(attempt, comes_back);
        }
    }

    fn follow_kueue(&mut self, state: &mut State) -> bool {
        let Some(outcome) = self.kueue.as_mut().and_then(|kueue| kueue.cycle(state)) else {
            return false;
        };
        for job in outcome.evicted {
            match self.queue.remove(job) {
                Some((class, _)) => {
                    if let Some((_, node)) = class.nominated {
                        self.vacate(node, job, state.now());
                    }
                    self.hold(job, state);
                }
                None => self.evict(job, state),
            }
        }
        for job in outcome.admitted {
            self.arrived(job, state);
        }
        true
    }

    /// Leaves a pod with Kueue, unless it is admitted; then gives its set's quota.
    fn hold(&mut self, job: JobId, state: &State) -> Option<Vec<Use>> {
        match (self.pod(job, state).workload, &mut self.kueue) {
            (Some(workload), Some(kueue)) => kueue.receive(job, workload, state),
            _ => Some(Vec::new()),
        }
    }

    fn note_end(&mut self, job: JobId, state: &State) {
        if let (Some((workload, _)), Some(kueue)) = (self.pod(job, state).workload, &mut self.kueue)
        {
            kueue.finish(workload, state.now());
        }
    }

    fn set_up(&mut self, node: NodeIx, state: &State) {
        let is_up =
            state.nodes()[node].up && self.autoscaler.as_ref().is_none_or(|own| own.is_there(node));
        if std::mem::replace(&mut self.books.nodes[node].is_up, is_up) != is_up {
            self.freed.insert(node);
        }
    }

    /// Wakes the pods that what has changed could help.
    fn reconsider(&mut self, state: &mut State) {
        let freed = std::mem::take(&mut self.freed);
        self.has_bound = false;
        for (job, class) in self.queue.blocked() {
            let seeker = self.seeker(job, class, state);
            state.spend(5 * freed.len());
            let mut could_help = |node: NodeIx| {
                let is_own =
                    class.home == Some(node) || class.nominated.is_some_and(|it| it.1 == node);
                is_own
                    || self.books.fits(&seeker, node)
                    || class.nominated.is_none() && self.books.victims_on(&seeker, node).is_some()
            };
            if seeker.needs.ties.are_binding() || freed.iter().any(|&node| could_help(node)) {
                self.queue.wake(class);
            }
        }
    }

    /// Does the next thing, if there is one. Which that is follows from the state alone, so a pass can pause anywhere.
    fn step(&mut self, state: &mut State) -> bool {
        let now = state.now();
        if let Some(&(_, job)) = self.leaving.first().filter(|victim| victim.0 <= now) {
            self.evict(job, state);
        } else if self.follow_kueue(state) {
        } else if !self.freed.is_empty() {
            self.reconsider(state);
        } else if let Some((job, class)) = self.queue.next().filter(|_| now >= self.next_tick) {
            self.try_pod(job, class, state);
        } else if let Some(node) =
            self.autoscaler.as_mut().and_then(|own| own.step(&self.books, now))
        {
            self.set_up(node, state);
        } else if self.has_bound {
            self.reconsider(state);
        } else {
            return false;
        }
        true
    }
}

impl Policy for Scheduler {
    fn arrived(&mut self, job: JobId, state: &State) {
        if let Some(uses) = self.hold(job, state) {
            self.enqueue(job, &uses, state);
        }
    }

    fn released(&mut self, attempt: usize, state: &State) {
        let job = state.started(attempt).0;
        self.unbind(job, state.now());
        if !state.outcome(attempt).is_repeated() {
            self.note_end(job, state);
        }
    }

    fn capacity_changed(&mut self, state: &State) {
        (0..self.books.nodes.len()).for_each(|node| self.set_up(node, state));
    }

    fn schedule(&mut self, _trigger: Trigger, state: &mut State) -> Pass {
        while self.step(state) {
            state.spend(20);
            if state.is_out_of_budget() {
                return Pass::Paused;
            }
        }
        let due = [
            self.leaving.first().map(|victim| victim.0),
            self.queue.next().map(|_| self.next_tick),
            self.autoscaler.as_ref().and_then(Autoscaler::next_due),
        ];
        if let Some(due) = due.into_iter().flatten().min().filter(|&due| due != self.alarm) {
            self.alarm = due;
            state.wake_at(due);
        }
        Pass::Done
    }

    /// A real cluster leaves them pending.
    fn sees_impossible_jobs(&self) -> bool {
        true
    }

    fn why_waiting(&self, job: JobId, state: &State) -> Cause {
        let Some(class) = self.queue.class_of(job) else {
            let held = self.kueue.as_ref().zip(self.pod(job, state).workload);
            let reason = held.and_then(|(kueue, (workload, _))| kueue.why_held(workload));
            return match reason {
                Some(reason) => Cause::Rule("quota", reason),
                None => Cause::Rule(
                    "a gate",
                    "it has a scheduling gate, or its Job is suspended".into(),
                ),
            };
        };
        let seeker = self.seeker(job, class, state);
        if let Some((_, node)) = class.nominated {
            let name = &self.books.fleet.names[node];
            return match self.books.nodes[node].is_up {
                true => Cause::Rule(
                    "victims to stop",
                    format!("it had preempted pods on {name}, which had their grace period"),
                ),
                false => {
                    Cause::Rule("a new node", format!("the autoscaler was starting {name} for it"))
                }
            };
        }
        let survey = self.books.survey(&seeker);
        if (0..self.books.nodes.len()).any(|node| survey.accepts(node)) {
            return Cause::NextPass;
        }
        let name = |tenant: &books::Tenant| {
            self.rules.names.get(state.identity(tenant.job).0 as u32).to_owned()
        };
        let remedies = self.books.clone().remedies(&seeker, state.cluster(), name);
        Cause::Rule("a node", format!("{}. {remedies}", self.books.availability(&seeker)))
    }

    fn conclude(&mut self, _state: &State) -> Annex {
        let lives =
            self.autoscaler.as_ref().map(|own| own.lives(self.last_end)).unwrap_or_default();
        let admissions =
            self.kueue.as_ref().map(|own| own.admissions(self.last_end)).unwrap_or_default();
        Annex::Kubernetes(KubernetesRun {
            nodes: PoolRun { lives, ..PoolRun::default() },
            admissions,
            has_queues: self.kueue.is_some(),
        })
    }
}
