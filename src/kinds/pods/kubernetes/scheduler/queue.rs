//! The pending pods, by priority and then arrival. Pods that are alike all fit or all fail, so only
//! the first of a class is tried, and a class that failed is set aside until something changes.

use crate::model::{JobId, NodeIx};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Class {
    pub priority: i64,
    /// A position in the scheduler's list of needs.
    pub needs: usize,
    pub pin: Option<NodeIx>,
    /// Where it goes if there is room, because it really ran there.
    pub home: Option<NodeIx>,
    /// A pod that keeps room on a node is a class of its own.
    pub nominated: Option<(JobId, NodeIx)>,
}

#[derive(Clone, Default)]
pub struct Queue {
    arrivals: u64,
    /// Each pod's class and its number in the order of arrival.
    pods: FxHashMap<JobId, (Class, u64)>,
    lines: BTreeSet<(Class, u64, JobId)>,
    turns: BTreeSet<u64>,
    /// The first pod of each class that is worth trying.
    hopeful: BTreeSet<(Reverse<i64>, u64, Class)>,
    set_aside: BTreeSet<Class>,
}

impl Queue {
    pub fn push(&mut self, job: JobId, class: Class) {
        self.arrivals += 1;
        self.insert(job, class, self.arrivals);
    }

    fn insert(&mut self, job: JobId, class: Class, turn: u64) {
        self.withdraw(class);
        self.pods.insert(job, (class, turn));
        self.lines.insert((class, turn, job));
        self.turns.insert(turn);
        self.offer(class);
    }

    fn head(&self, class: Class) -> Option<(u64, JobId)> {
        let first = self.lines.range((class, 0, JobId(0))..).next();
        first.filter(|first| first.0 == class).map(|first| (first.1, first.2))
    }

    fn withdraw(&mut self, class: Class) {
        if let Some((turn, _)) = self.head(class) {
            self.hopeful.remove(&(Reverse(class.priority), turn, class));
        }
    }

    fn offer(&mut self, class: Class) {
        match self.head(class) {
            Some(_) if self.set_aside.contains(&class) => {}
            Some((turn, _)) => _ = self.hopeful.insert((Reverse(class.priority), turn, class)),
            None => _ = self.set_aside.remove(&class),
        }
    }

    pub fn class_of(&self, job: JobId) -> Option<Class> {
        self.pods.get(&job).map(|pod| pod.0)
    }

    pub fn has_earlier(&self, job: JobId) -> bool {
        self.turns.first() < self.pods.get(&job).map(|pod| &pod.1)
    }

    pub fn remove(&mut self, job: JobId) -> Option<(Class, u64)> {
        let (class, turn) = self.pods.remove(&job)?;
        self.lines.remove(&(class, turn, job));
        self.turns.remove(&turn);
        self.hopeful.remove(&(Reverse(class.priority), turn, class));
        self.offer(class);
        Some((class, turn))
    }

    /// It keeps its place.
    pub fn reclassify(&mut self, job: JobId, class: Class) {
        if let Some((_, turn)) = self.remove(job) {
            self.insert(job, class, turn);
        }
    }

    pub fn next(&self) -> Option<(JobId, Class)> {
        self.hopeful.first().and_then(|&(_, _, class)| Some((self.head(class)?.1, class)))
    }

    pub fn set_aside(&mut self, class: Class) {
        self.withdraw(class);
        self.set_aside.insert(class);
    }

    /// The classes that are set aside, each with its first pod.
    pub fn blocked(&self) -> Vec<(JobId, Class)> {
        self.set_aside.iter().filter_map(|&class| Some((self.head(class)?.1, class))).collect()
    }

    pub fn wake(&mut self, class: Class) {
        self.set_aside.remove(&class);
        self.offer(class);
    }
}
