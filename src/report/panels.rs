//! What the page shows of a run besides its figures and its timeline.

use super::{BarCard, Chart, Colouring, Graph};
use crate::model::{Run, Span, Time, TypicalPods};

#[derive(Default)]
pub struct Panels {
    pub charts: Vec<Chart>,
    /// Those that do not change with the playhead.
    pub cards: Vec<BarCard>,
    /// The ways to colour its jobs; the first is the default.
    pub colourings: Vec<Colouring>,
    /// By job: whether it is on the critical path. Empty if there is no such path.
    pub critical: Vec<bool>,
    pub graph: Option<GraphLayout>,
    /// The usual GPU jobs, if free GPUs that they cannot use are marked as stranded.
    pub typical: Option<TypicalPods>,
    /// Whether each partition gets a card at the playhead.
    pub shows_partitions: bool,
    /// The record counts a job's GPUs, and the nodes' own are inferred.
    pub infers_gpus: bool,
    /// Where the playhead begins, if not at the busiest moment.
    pub opens_at: Option<Time>,
    /// The stretch that is shown first, if not the whole.
    pub opens_on: Option<Span>,
    /// Jobs too small to see on the map are drawn as one block.
    pub merges_slivers: bool,
}

pub struct GraphLayout {
    pub graph: Graph,
    /// By job.
    pub node_of: Vec<usize>,
}

impl GraphLayout {
    /// By node: how many of its tasks are running, and how many are done.
    pub fn activity(&self, run: &Run, time: Time) -> Vec<[u32; 2]> {
        let mut counts = vec![[0; 2]; self.graph.nodes.len()];
        for attempt in run.attempts.iter().filter(|attempt| attempt.start <= time) {
            counts[self.node_of[attempt.job.index()]][usize::from(attempt.end <= time)] += 1;
        }
        counts
    }
}
