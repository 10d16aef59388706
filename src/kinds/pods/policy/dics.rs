//! ScheduleSimPy's DICS: TOPSIS, which ranks nodes by nearness to an ideal one. Its disk and
//! bandwidth columns are the same on every node, add no distance, and are left out.

use super::{Placer, Slot, fraction, online};
use crate::kernel::State;
use crate::model::{Demand, NodeIx, ShapeId, Term};
use crate::parts::Entry;

pub const ENTRY: Entry = Entry {
    name: "dics",
    about: "TOPSIS over CPU use, memory use and container count: fuller nodes with fewer jobs first.",
    params: &[],
    shared_params: super::PARAMS,
    build: |setup| {
        online::policy(
            Dics { order: setup.node_order.to_vec(), running: vec![0; setup.node_order.len()] },
            setup,
        )
    },
};

const COLUMN_WEIGHT: f64 = 0.2;
const SYSTEM_CONTAINERS: i32 = 5;
const EPSILON: f64 = 1e-6;

#[derive(Clone)]
struct Dics {
    order: Vec<NodeIx>,
    running: Vec<i32>,
}

impl Dics {
    /// The nodes that could hold the job if empty, with columns in which more is better.
    fn rows(&self, job: &Demand, state: &State) -> Vec<(NodeIx, [f64; 3])> {
        let row = |&node: &NodeIx| {
            let (free, all) = (&state.nodes()[node], state.cluster().hardware(node));
            let has_gpus = all.gpus >= job.gpus || job.mig.is_some();
            let cpu = 100.0 * fraction(all.cpu_milli - free.free_cpu_milli, all.cpu_milli);
            let memory = 100.0 * fraction(all.memory_mib - free.free_memory_mib, all.memory_mib);
            let columns = [cpu, memory, -f64::from(SYSTEM_CONTAINERS + self.running[node])];
            (all.cpu_milli >= job.cpu_milli && all.memory_mib >= job.memory_mib && has_gpus)
                .then_some((node, columns))
        };
        self.order.iter().filter_map(row).collect()
    }
}

impl Dics {
    /// Of the nodes that fit.
    fn scores(&self, shape: ShapeId, state: &mut State) -> Vec<(f64, NodeIx)> {
        state.spend(10 * self.order.len());
        let job = state.demand(shape);
        let rows = self.rows(job, state);
        let column = |index: usize| rows.iter().map(move |row| row.1[index]);
        let scales = [0, 1, 2].map(|index| {
            COLUMN_WEIGHT / (column(index).map(|value| value * value).sum::<f64>().sqrt() + EPSILON)
        });
        let best = [0, 1, 2].map(|index| column(index).fold(f64::MIN, f64::max));
        let worst = [0, 1, 2].map(|index| column(index).fold(f64::MAX, f64::min));
        let nearness = |row: &[f64; 3]| {
            let distance = |ideal: [f64; 3]| {
                let gaps = (0..3).map(|index| (row[index] - ideal[index]) * scales[index]);
                gaps.map(|gap| gap * gap).sum::<f64>().sqrt()
            };
            distance(worst) / (distance(best) + distance(worst) + EPSILON)
        };
        let fitting = rows.iter().filter(|row| state.nodes()[row.0].fits(job));
        fitting.map(|row| (nearness(&row.1), row.0)).collect()
    }
}

impl Placer for Dics {
    fn choose(&mut self, shape: ShapeId, taken: &[NodeIx], state: &mut State) -> Option<Slot> {
        let free = self.scores(shape, state).into_iter().filter(|node| !taken.contains(&node.1));
        super::first_best(free).map(|node| (node, None))
    }

    fn assess(&mut self, shape: ShapeId, state: &mut State) -> Vec<(NodeIx, f64, Vec<Term>)> {
        let terms = |node: NodeIx| vec![Term::new("jobs running", self.running[node].into())];
        self.scores(shape, state)
            .into_iter()
            .map(|(score, node)| (node, score, terms(node)))
            .collect()
    }

    fn count(&mut self, node: NodeIx, _demand: &Demand, change: i32) {
        self.running[node] += change;
    }
}
