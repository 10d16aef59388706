//! Backfill's plan: over future time, the nodes that no waiting job has booked. A booking takes
//! whole nodes, however small its job.

use crate::model::{NodeIx, Span, Time};
use crate::parts::nodes::NodeSet;

/// Each set holds from its time until the next.
pub struct Plan(Vec<(Time, NodeSet)>);

impl Plan {
    pub fn new(nodes: usize) -> Plan {
        let mut all = NodeSet::with_capacity(nodes);
        all.insert_range(..);
        Plan(vec![(Time(i64::MIN), all)])
    }

    fn step_at(&self, time: Time) -> usize {
        self.0.partition_point(|step| step.0 <= time) - 1
    }

    /// Takes out of `nodes` those that are booked at any time from `span.from` to `span.to`, both included.
    pub fn restrict(&self, nodes: &mut NodeSet, span: Span) {
        self.0[self.step_at(span.from)..=self.step_at(span.to)]
            .iter()
            .for_each(|step| nodes.intersect_with(&step.1));
    }

    /// The next time after `time` at which a booking on one of these nodes ends.
    pub fn next_release(&self, nodes: &NodeSet, time: Time) -> Option<Time> {
        let frees = |pair: &&[(Time, NodeSet)]| {
            let words = pair[0].1.as_slice().iter().zip(pair[1].1.as_slice()).zip(nodes.as_slice());
            words.fold(0, |freed, ((before, after), wanted)| freed | (!before & after & wanted))
                != 0
        };
        self.0[self.step_at(time)..].windows(2).find(frees).map(|pair| pair[1].0)
    }

    pub fn is_free(&self, nodes: &[NodeIx], span: Span) -> bool {
        let steps = &self.0[self.step_at(span.from)..=self.step_at(span.to - Time(1))];
        steps.iter().all(|step| nodes.iter().all(|&node| step.1[node]))
    }

    pub fn book(&mut self, nodes: &[NodeIx], span: Span) {
        let (first, after) = (self.cut(span.from), self.cut(span.to));
        self.0[first..after]
            .iter_mut()
            .for_each(|step| nodes.iter().for_each(|&node| step.1.remove(node)));
    }

    fn cut(&mut self, time: Time) -> usize {
        let step = self.step_at(time);
        if self.0[step].0 == time {
            return step;
        }
        self.0.insert(step + 1, (time, self.0[step].1.clone()));
        step + 1
    }
}
