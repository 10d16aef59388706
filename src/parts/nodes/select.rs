//! Which nodes a job gets, as Slurm's cons_tres chooses without a topology.

use super::NodeSet;
use crate::kernel::State;
use crate::model::{Allocation, Decision, JobId, NodeIx, ShapeId, Term};
use std::cmp::Reverse;
use std::ops::Range;

/// `count` of the `usable` nodes; `None` if there are too few. The lowest weight goes first, then
/// the smallest run of neighbouring nodes that is enough, or else the largest. A last single node
/// is the best fit within its run.
pub fn choose_nodes(
    usable: &NodeSet,
    count: usize,
    state: &State,
    free_cpu: impl Fn(NodeIx) -> i64,
) -> Option<Vec<NodeIx>> {
    if usable.count_ones(..) < count {
        return None;
    }
    let weight = |node| state.cluster().hardware(node).weight;
    // Each with its free CPU.
    let mut runs: Vec<(Range<NodeIx>, i64)> = Vec::new();
    for node in usable.ones() {
        match runs
            .last_mut()
            .filter(|(run, _)| run.end == node && weight(run.start) == weight(node))
        {
            Some((run, cpu)) => (run.end, *cpu) = (node + 1, *cpu + free_cpu(node)),
            None => runs.push((node..node + 1, free_cpu(node))),
        }
    }
    let mut chosen = Vec::with_capacity(count);
    while chosen.len() < count {
        let wanted = count - chosen.len();
        let rank = |(run, cpu): &(Range<NodeIx>, i64)| {
            (weight(run.start), if run.len() >= wanted { Ok(*cpu) } else { Err(Reverse(*cpu)) })
        };
        let (run, _) = runs.remove((0..runs.len()).min_by_key(|&run| rank(&runs[run]))?);
        match wanted {
            1 => chosen.extend(run.min_by_key(|&node| free_cpu(node))),
            _ => chosen.extend(run.take(wanted)),
        }
    }
    chosen.sort_unstable();
    Some(chosen)
}

/// The same, for a job that starts now.
pub fn best_nodes(job: JobId, usable: &NodeSet, state: &State) -> Option<Vec<NodeIx>> {
    choose_nodes(usable, state.demand_of(job).nodes, state, |node| {
        state.nodes()[node].free_cpu_milli
    })
}

/// What the job takes on these nodes, which must have room.
pub fn grant(shape: ShapeId, nodes: &[NodeIx], state: &State) -> Vec<Allocation> {
    let mut allocations = Vec::with_capacity(nodes.len());
    nodes.iter().for_each(|&node| {
        _ = state.nodes()[node].grant(node, state.demand(shape), None, &mut allocations)
    });
    allocations
}

pub fn decision(priority: Vec<Term>) -> Decision {
    let rule = "Of the nodes with room that no booking keeps, it got those of lowest weight, in the tightest run of neighbours.";
    Decision { rule: rule.into(), priority, ..Decision::default() }
}
