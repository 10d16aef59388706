//! The plan of conservative backfilling on nodes: each node's CPU, memory and GPUs over time.

use super::{NodeSet, choose_nodes, grant};
use crate::kernel::State;
use crate::model::{Allocation, Cluster, JobId, NodeIx, NodeState, Span, Time};
use crate::parts::backfill::{Plan, Profile};

/// The three resources, in the order of `Allocation::amounts`.
type Room = [Profile; 3];

#[derive(Clone)]
pub struct NodeBookings {
    rooms: Vec<Room>,
    /// By group.
    empty: Vec<NodeState>,
}

impl NodeBookings {
    pub fn new(cluster: &Cluster) -> NodeBookings {
        let room = |node: &NodeState| {
            [node.free_cpu_milli, node.free_memory_mib, node.free_gpu_milli()].map(Profile::new)
        };
        let empty =
            (0..cluster.groups.len()).map(|group| NodeState::empty(cluster, group)).collect();
        NodeBookings { rooms: NodeState::all_empty(cluster).iter().map(room).collect(), empty }
    }

    /// A share counts as its whole GPU, so that a booking that adds up always finds its devices.
    fn need(job: JobId, node: NodeIx, state: &State) -> [i64; 3] {
        let demand = state.demand_of(job);
        [
            demand.cpu_milli_on(&state.nodes()[node]),
            demand.memory_mib,
            1000 * i64::from(demand.gpus),
        ]
    }

    fn earliest_on(&self, node: NodeIx, need: [i64; 3], mut from: Time, length: Time) -> Time {
        loop {
            let before = from;
            self.rooms[node].iter().zip(need).for_each(|(profile, amount)| {
                from = profile.earliest(amount, length, from, Time::NEVER)
            });
            if from == before || from == Time::NEVER {
                return from;
            }
        }
    }
}

impl Plan for NodeBookings {
    type Place = Vec<NodeIx>;

    fn forget_before(&mut self, now: Time) {
        self.rooms.iter_mut().flatten().for_each(|profile| profile.forget_before(now));
    }

    fn search_cost(&self) -> usize {
        20 * self.rooms.len()
    }

    fn add(&mut self, job: JobId, nodes: &Vec<NodeIx>, span: Span, sign: i64, state: &State) {
        for &node in nodes {
            let need = NodeBookings::need(job, node, state);
            self.rooms[node]
                .iter_mut()
                .zip(need)
                .for_each(|(profile, amount)| profile.add(span, sign * amount));
        }
    }

    fn earlier(
        &mut self,
        job: JobId,
        length: Time,
        booked: (Time, &Vec<NodeIx>),
        state: &State,
    ) -> Option<(Time, Vec<NodeIx>)> {
        let (demand, own) = (state.demand_of(job), Span::new(booked.0, booked.0 + length));
        self.add(job, booked.1, own, 1, state);
        let suits = |&node: &NodeIx| {
            state.nodes()[node].up && self.empty[state.nodes()[node].group].fits(demand)
        };
        let mut starts: Vec<(Time, NodeIx)> =
            (0..self.rooms.len()).filter(suits).map(|node| (Time(i64::MIN), node)).collect();
        // The time at which enough nodes could start, until they all agree on it.
        let mut time = if starts.len() < demand.nodes { Time::NEVER } else { state.now() };
        while time < booked.0 {
            for (start, node) in starts.iter_mut().filter(|start| start.0 < time) {
                *start =
                    self.earliest_on(*node, NodeBookings::need(job, *node, state), time, length);
            }
            if std::mem::replace(&mut time, starts.select_nth_unstable(demand.nodes - 1).1.0)
                == time
            {
                break;
            }
        }
        let mut usable = NodeSet::with_capacity(self.rooms.len());
        usable.extend(
            starts.iter().filter(|start| start.0 == time && time < booked.0).map(|start| start.1),
        );
        let nodes =
            choose_nodes(&usable, demand.nodes, state, |node| self.rooms[node][0].free_at(time));
        self.add(job, booked.1, own, -1, state);
        Some((time, nodes?))
    }

    fn place_of(allocations: &[Allocation]) -> Vec<NodeIx> {
        allocations.chunk_by(|a, b| a.node() == b.node()).map(|parts| parts[0].node()).collect()
    }

    fn allocations(job: JobId, nodes: &Vec<NodeIx>, state: &State) -> Vec<Allocation> {
        grant(state.shape_of(job), nodes, state)
    }
}
