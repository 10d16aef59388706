//! A uniform choice among the nodes that fit, and for a share among that node's GPUs.

use super::{Placer, Slot, online};
use crate::kernel::State;
use crate::model::{NodeIx, Rng, ShapeId};
use crate::parts::Entry;

pub const ENTRY: Entry = Entry {
    name: "random",
    about: "Any node that has room, drawn at random.",
    params: &[],
    shared_params: super::PARAMS,
    build: |setup| online::policy(Random(Rng::new(setup.seed, "random placement")), setup),
};

/// Blind draws before the fitting nodes are listed. Either way the choice is uniform.
const DRAWS: usize = 16;

#[derive(Clone)]
struct Random(Rng);

impl Placer for Random {
    fn choose(&mut self, shape: ShapeId, taken: &[NodeIx], state: &mut State) -> Option<Slot> {
        state.spend(state.nodes().len());
        let (job, nodes) = (state.demand(shape), state.nodes());
        let fits = |node: &NodeIx| nodes[*node].fits(job) && !taken.contains(node);
        let drawn = (0..DRAWS).map(|_| self.0.below(nodes.len())).find(fits);
        let node = drawn.or_else(|| self.0.pick((0..nodes.len()).filter(fits)))?;
        let hosts = (0..nodes[node].gpus.len())
            .filter(|&gpu| job.shares() && nodes[node].can_host(&nodes[node].gpus[gpu], job));
        Some((node, self.0.pick(hosts)))
    }
}
