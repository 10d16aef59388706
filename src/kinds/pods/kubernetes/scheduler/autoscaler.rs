//! Node groups that grow for pending pods, and lose the nodes that stay empty.

use super::books::{Books, Seeker};
use crate::model::kubernetes::Scaling;
use crate::model::pool::{Departure, Life};
use crate::model::{JobId, NodeIx, Span, Time};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// A pod whose rules no new node can meet would otherwise have nodes started for ever.
const MOST_NODES_FOR_A_POD: u8 = 10;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Absent,
    Starting,
    Busy,
    EmptySince(Time),
}

#[derive(Clone)]
pub struct Autoscaler {
    /// By node, with the position of its life.
    phases: Vec<(Phase, usize)>,
    /// By group: the nodes that are there or starting.
    sizes: Vec<usize>,
    lives: Vec<Life>,
    /// When to look at a node again.
    due: BTreeSet<(Time, NodeIx)>,
    started_for: FxHashMap<JobId, u8>,
}

fn scaling(books: &Books, node: NodeIx) -> Option<Scaling> {
    books.fleet.pool(node).scaling
}

impl Autoscaler {
    /// `None` if no group scales.
    pub fn new(books: &Books, start: Time) -> Option<Autoscaler> {
        books.fleet.pools.iter().find(|pool| pool.scaling.is_some())?;
        let mut own = Autoscaler {
            phases: vec![(Phase::Absent, 0); books.nodes.len()],
            sizes: vec![0; books.fleet.pools.len()],
            lives: Vec::new(),
            due: BTreeSet::new(),
            started_for: FxHashMap::default(),
        };
        for node in 0..books.nodes.len() {
            if scaling(books, node)
                .is_none_or(|it| own.sizes[books.fleet.group_of[node]] < it.initial)
            {
                own.add(books, node, Span::new(start, start), Phase::Busy);
                own.note_change(books, node, start);
            }
        }
        Some(own)
    }

    fn add(&mut self, books: &Books, node: NodeIx, starting: Span, phase: Phase) {
        self.phases[node] = (phase, self.lives.len());
        self.sizes[books.fleet.group_of[node]] += 1;
        let span = Span::new(starting.to, Time::NEVER);
        self.lives.push(Life { node, queued: starting.from, span, departure: Departure::Open });
    }

    pub fn is_there(&self, node: NodeIx) -> bool {
        !matches!(self.phases[node].0, Phase::Absent | Phase::Starting)
    }

    pub fn is_starting(&self, node: NodeIx) -> bool {
        self.phases[node].0 == Phase::Starting
    }

    pub fn next_due(&self) -> Option<Time> {
        self.due.first().map(|due| due.0)
    }

    /// A pod came to the node or left it. Those that are pinned to a node do not keep it.
    pub fn note_change(&mut self, books: &Books, node: NodeIx, now: Time) {
        let Some(scaling) = scaling(books, node).filter(|_| self.is_there(node)) else { return };
        let phase = &mut self.phases[node].0;
        if books.nodes[node].tenants.iter().any(|tenant| !tenant.is_pinned) {
            *phase = Phase::Busy;
        } else if *phase == Phase::Busy {
            *phase = Phase::EmptySince(now);
            self.due.insert((now + scaling.idle, node));
        }
    }

    /// Deals with one node that is due, and gives it.
    pub fn step(&mut self, books: &Books, now: Time) -> Option<NodeIx> {
        self.next_due().filter(|&due| due <= now)?;
        let (_, node) = self.due.pop_first()?;
        let ((phase, life), group) = (self.phases[node], books.fleet.group_of[node]);
        match (phase, scaling(books, node)) {
            (Phase::Starting, _) if self.lives[life].span.from <= now => {
                self.phases[node].0 = Phase::Busy;
                self.note_change(books, node, now);
            }
            (Phase::EmptySince(since), Some(own))
                if since + own.idle <= now && self.sizes[group] > own.min =>
            {
                (self.phases[node].0, self.sizes[group]) = (Phase::Absent, self.sizes[group] - 1);
                (self.lives[life].span.to, self.lives[life].departure) = (now, Departure::IdledOut);
            }
            _ => {}
        }
        Some(node)
    }

    /// A node that is starting and has room, or else a new one of the cheapest group that suits.
    pub fn node_for(&mut self, books: &Books, seeker: &Seeker) -> Option<NodeIx> {
        let (survey, phases) = (books.survey(seeker), &self.phases);
        let suiting = |phase| {
            let survey = &survey;
            (0..phases.len())
                .filter(move |&node| phases[node].0 == phase && survey.obstacle(node).is_none())
        };
        if let Some(node) = suiting(Phase::Starting).next() {
            return Some(node);
        }
        let size = |&node: &NodeIx| (books.fleet.pool(node).gpu_units.len(), books.free(node, 0));
        let price = |&node: &NodeIx| books.fleet.pool(node).price;
        let node = suiting(Phase::Absent)
            .min_by(|a, b| price(a).total_cmp(&price(b)).then(size(a).cmp(&size(b))))?;
        let started = self.started_for.entry(seeker.job).or_default();
        if seeker.pin.is_some() || *started == MOST_NODES_FOR_A_POD {
            return None;
        }
        *started += 1;
        let ready = seeker.now + scaling(books, node)?.startup;
        self.add(books, node, Span::new(seeker.now, ready), Phase::Starting);
        self.due.insert((ready, node));
        Some(node)
    }

    /// As far as `end`, when the last pod has gone.
    pub fn lives(&self, end: Time) -> Vec<Life> {
        let cut = |life: &Life| Life {
            span: Span::new(life.span.from.min(end), life.span.to.min(end)),
            departure: if life.span.to > end { Departure::Open } else { life.departure },
            ..*life
        };
        self.lives.iter().filter(|life| life.queued <= end).map(cut).collect()
    }
}
