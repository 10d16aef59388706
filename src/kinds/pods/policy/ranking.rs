//! Finds the best-scoring node without scoring them all. Each shape keeps its scores in a
//! tournament tree, and rescores only the nodes that changed since it was last asked.

use super::{Placer, Slot, online};
use crate::kernel::{Policy, State};
use crate::model::{Demand, NodeGroup, NodeIx, NodeState, ShapeId, Term};
use crate::parts::Setup;
use std::sync::Arc;

/// The most (shape, node) scores kept, at 16 bytes each. Further shapes share one table.
const CACHED_SCORES: usize = 1 << 22;
/// The score of a node that the job cannot or must not use.
pub const NO_FIT: f64 = f64::NEG_INFINITY;

/// A node that fits the job.
pub struct Candidate<'a> {
    pub index: NodeIx,
    pub free: &'a NodeState,
    pub hardware: &'a NodeGroup,
}

/// A score may depend on the node and the job only, because it is kept until the node changes.
pub trait Scorer: Clone + 'static {
    /// Whether it keeps books through `count`, so that nodes with the same free resources may differ.
    const COUNTS_JOBS: bool = false;

    /// Called before each choice; true if the scores kept so far no longer hold.
    fn revise(&mut self, _nodes: &[NodeState]) -> bool {
        false
    }

    /// The highest wins; ties go to the node that comes first in `Setup::node_order`.
    fn score(&mut self, node: &Candidate, demand: &Demand) -> f64;

    /// The GPU to use on the winning node, if not the fullest that fits.
    fn gpu(&mut self, _node: &Candidate, _demand: &Demand) -> Option<usize> {
        None
    }

    /// What the score is made of, beyond the room that is left.
    fn terms(&mut self, _node: &Candidate, _demand: &Demand) -> Vec<Term> {
        Vec::new()
    }

    /// As `Placer::count`.
    fn count(&mut self, _node: NodeIx, _demand: &Demand, _change: i32) {}
}

impl<F: Fn(&Candidate, &Demand) -> f64 + Clone + 'static> Scorer for F {
    fn score(&mut self, node: &Candidate, demand: &Demand) -> f64 {
        self(node, demand)
    }
}

pub fn policy(scorer: impl Scorer, setup: &Setup) -> Box<dyn Policy> {
    online::policy(Ranking::new(scorer, setup), setup)
}

#[derive(Clone, Default)]
struct Tournament {
    /// The ledger's version that it reflects.
    version: u64,
    /// By rank, padded to a power of two.
    scores: Vec<f64>,
    /// A binary heap's layout: entry i is the best rank below it, and the leaves come last.
    winners: Vec<u32>,
}

impl Tournament {
    fn reset(&mut self, nodes: usize) {
        let leaves = nodes.next_power_of_two();
        self.version = 0;
        self.scores = vec![NO_FIT; leaves];
        self.winners = (0..leaves as u32).chain(0..leaves as u32).collect();
        for entry in (1..leaves).rev() {
            self.winners[entry] = self.winners[2 * entry];
        }
    }

    fn set(&mut self, rank: usize, score: f64) {
        if std::mem::replace(&mut self.scores[rank], score) == score {
            return;
        }
        let mut entry = (self.scores.len() + rank) / 2;
        while entry > 0 {
            let (left, right) = (self.winners[2 * entry], self.winners[2 * entry + 1]);
            let right_wins = self.scores[right as usize] > self.scores[left as usize];
            let winner = if right_wins { right } else { left };
            if std::mem::replace(&mut self.winners[entry], winner) == winner
                && winner != rank as u32
            {
                break;
            }
            entry /= 2;
        }
    }

    fn best(&self) -> Option<usize> {
        Some(self.winners[1] as usize).filter(|&rank| self.scores[rank] > NO_FIT)
    }
}

#[derive(Clone)]
pub struct Ranking<S> {
    scorer: S,
    node_of_rank: Arc<[NodeIx]>,
    rank_of_node: Arc<[usize]>,
    /// By shape; the last of a full list is shared.
    tables: Vec<Tournament>,
    /// Whose scores the shared table holds.
    guest: Option<ShapeId>,
}

impl<S: Scorer> Ranking<S> {
    pub fn new(scorer: S, setup: &Setup) -> Ranking<S> {
        let mut rank_of_node = vec![0; setup.node_order.len()];
        setup.node_order.iter().enumerate().for_each(|(rank, &node)| rank_of_node[node] = rank);
        let (node_of_rank, rank_of_node) = (setup.node_order.into(), rank_of_node.into());
        Ranking { scorer, node_of_rank, rank_of_node, tables: Vec::new(), guest: None }
    }

    /// Every node's score, in the order that breaks ties.
    pub fn scores<'a>(
        &'a mut self,
        shape: ShapeId,
        state: &mut State,
    ) -> impl Iterator<Item = (NodeIx, f64)> + use<'a, S> {
        let position = self.refresh(shape, state);
        self.node_of_rank.iter().copied().zip(self.tables[position].scores.iter().copied())
    }

    /// The node, with the GPU that the scorer would use on it.
    pub fn slot(&mut self, node: NodeIx, shape: ShapeId, state: &State) -> Slot {
        (node, self.scorer.gpu(&Candidate::new(node, state), state.demand(shape)))
    }

    /// Brings a shape's table up to date, and returns its position.
    fn refresh(&mut self, shape: ShapeId, state: &mut State) -> usize {
        if self.scorer.revise(state.nodes()) {
            self.tables.iter_mut().for_each(|table| table.version = 0);
        }
        let nodes = self.node_of_rank.len();
        let shared = CACHED_SCORES / nodes.next_power_of_two();
        let position = shape.index().min(shared);
        if self.tables.len() <= position {
            self.tables.resize(position + 1, Tournament::default());
        }
        let table = &mut self.tables[position];
        if table.scores.is_empty()
            || (position == shared && self.guest.replace(shape) != Some(shape))
        {
            table.reset(nodes);
        }
        let (demand, mut rescored) = (state.demand(shape), 0);
        // By group: an idle node and its score, which the group's other idle nodes share.
        let mut idle: Vec<Option<(NodeIx, f64)>> = Vec::new();
        let remembers = table.version == 0 && !S::COUNTS_JOBS;
        idle.resize(if remembers { state.cluster().groups.len() } else { 0 }, None);
        state.ledger().for_each_changed(table.version, |node| {
            let free = &state.nodes()[node];
            let twin = idle
                .get(free.group)
                .copied()
                .flatten()
                .filter(|twin| state.nodes()[twin.0] == *free);
            let score = match twin {
                Some((_, score)) => score,
                None if free.fits(demand) => {
                    self.scorer.score(&Candidate::new(node, state), demand)
                }
                None => NO_FIT,
            };
            if remembers && free.idle_gpus() == free.gpus.len() {
                idle[free.group] = Some((node, score));
            }
            table.set(self.rank_of_node[node], score);
            rescored += 1;
        });
        table.version = state.ledger().version();
        state.spend(10 * rescored);
        position
    }
}

impl Candidate<'_> {
    pub fn new(index: NodeIx, state: &State) -> Candidate<'_> {
        let free = &state.nodes()[index];
        Candidate { index, free, hardware: &state.cluster().groups[free.group] }
    }
}

impl<S: Scorer> Placer for Ranking<S> {
    fn choose(&mut self, shape: ShapeId, taken: &[NodeIx], state: &mut State) -> Option<Slot> {
        let position = self.refresh(shape, state);
        let table = &mut self.tables[position];
        let ranks = taken.iter().map(|&node| self.rank_of_node[node]);
        let hidden: Vec<(usize, f64)> = ranks.map(|rank| (rank, table.scores[rank])).collect();
        hidden.iter().for_each(|&(rank, _)| table.set(rank, NO_FIT));
        let best = table.best();
        hidden.iter().for_each(|&(rank, score)| table.set(rank, score));
        Some(self.slot(self.node_of_rank[best?], shape, state))
    }

    fn assess(&mut self, shape: ShapeId, state: &mut State) -> Vec<(NodeIx, f64, Vec<Term>)> {
        let fitting: Vec<_> = self.scores(shape, state).filter(|node| node.1 > NO_FIT).collect();
        fitting
            .into_iter()
            .map(|(node, score)| {
                (node, score, self.scorer.terms(&Candidate::new(node, state), state.demand(shape)))
            })
            .collect()
    }

    fn count(&mut self, node: NodeIx, demand: &Demand, change: i32) {
        self.scorer.count(node, demand, change);
    }
}
