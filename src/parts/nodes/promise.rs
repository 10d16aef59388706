//! The particular nodes that the head of a queue is promised.

use super::{Forecast, NodeSet, choose_nodes, grant};
use crate::kernel::State;
use crate::model::{JobId, NodeIx, ShapeId, Time};

pub struct Promise {
    shape: ShapeId,
    pub time: Time,
    nodes: Vec<NodeIx>,
}

impl Forecast {
    /// `None` while the nodes that it needs are down.
    pub fn promise(&mut self, head: JobId, state: &State) -> Option<Promise> {
        let (shape, count) = (state.shape_of(head), state.demand_of(head).nodes);
        self.look_ahead(shape, state);
        let time = self.earliest(shape, count, 0..state.nodes().len())?;
        let free_then = |node| self.node_at(node, time, state).free_cpu_milli;
        Some(Promise {
            shape,
            time,
            nodes: choose_nodes(&self.ready_by(shape, time), count, state, free_then)?,
        })
    }

    /// Takes out of `usable` the nodes on which this job would be in the head's way.
    pub fn keep_clear(&self, promise: &Promise, job: JobId, usable: &mut NodeSet, state: &State) {
        if state.now() + state.estimate(job) <= promise.time {
            return;
        }
        for &node in &promise.nodes {
            let leaves_room = || {
                let mut then = self.node_at(node, promise.time, state);
                grant(state.shape_of(job), &[node], state)
                    .iter()
                    .for_each(|part| _ = then.take(part));
                then.fits(state.demand(promise.shape))
            };
            usable.set(node, usable[node] && leaves_room());
        }
    }
}
