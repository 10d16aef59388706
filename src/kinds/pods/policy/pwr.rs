//! PWR (Lettich et al., CCGrid 2025): the least added power, alone or mixed with FGD.

use super::fgd::Fgd;
use super::ranking::{Candidate, NO_FIT, Ranking, Scorer};
use super::{Placer, Slot, online};
use crate::kernel::State;
use crate::model::{Allocation, Demand, NodeIx, Param, ParamKind, PowerModel, ShapeId};
use crate::parts::Entry;

const ALPHA: Param = Param {
    key: "alpha",
    label: "Weight of power",
    help: "1 scores by power alone; less mixes in FGD. The paper tries 0.05, 0.1, 0.2 and 0.5.",
    kind: ParamKind::Number { min: 0.0, max: 1.0 },
    default: "1",
};

pub const ENTRY: Entry = Entry {
    name: "pwr",
    about: "The node where the job adds the least electrical power, optionally mixed with fgd.",
    params: &[ALPHA],
    shared_params: super::PARAMS,
    build: |setup| {
        let models = setup.cluster.groups.iter().map(PowerModel::new).collect();
        let power = Ranking::new(SavedWatts { models, scratch: Vec::new() }, setup);
        let (alpha, fgd) = (setup.settings.number(&ALPHA), Ranking::new(Fgd::new(setup), setup));
        match alpha < 1.0 {
            true => online::policy(Mix { alpha, power, fgd }, setup),
            false => online::policy(power, setup),
        }
    },
};

#[derive(Clone)]
struct SavedWatts {
    /// By node group.
    models: Vec<PowerModel>,
    scratch: Vec<Allocation>,
}

impl Scorer for SavedWatts {
    fn score(&mut self, Candidate { free: node, .. }: &Candidate, job: &Demand) -> f64 {
        let model = self.models[node.group];
        (model.watts(node) - model.watts(&node.after(job, None, &mut self.scratch))) as f64
    }
}

#[derive(Clone)]
struct Mix {
    alpha: f64,
    power: Ranking<SavedWatts>,
    fgd: Ranking<Fgd>,
}

impl Placer for Mix {
    fn choose(&mut self, shape: ShapeId, taken: &[NodeIx], state: &mut State) -> Option<Slot> {
        let scored = self.power.scores(shape, state).zip(self.fgd.scores(shape, state));
        let fitting: Vec<_> =
            scored.filter(|((node, watts), _)| *watts > NO_FIT && !taken.contains(node)).collect();
        let savings = || fitting.iter().map(|((_, watts), _)| *watts);
        let (least, most) = (savings().reduce(f64::min)?, savings().reduce(f64::max)?);
        let mixed = fitting.iter().map(|&((node, watts), (_, fgd))| {
            let power = if most > least {
                (100.0 * (watts - least) / (most - least)).floor()
            } else {
                100.0
            };
            (self.alpha * power + (1.0 - self.alpha) * fgd, node)
        });
        state.spend(3 * state.nodes().len());
        Some(self.fgd.slot(super::first_best(mixed)?, shape, state))
    }
}
