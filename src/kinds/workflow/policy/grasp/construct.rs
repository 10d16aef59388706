//! The randomised greedy construction.

use crate::kinds::workflow::policy::Planner;
use crate::kinds::workflow::policy::list::{List, upward_ranks};
use crate::model::Rng;
use crate::model::workflow::{Objective, Plan, Timing};

/// The ranks are shaken by about this part of themselves.
const RANK_NOISE: f64 = 0.1;
/// A VM is a candidate if it scores within this part of the way from the best to the worst.
const ALPHA: f64 = 0.2;

#[derive(Clone)]
pub struct Construction {
    pub objective: Objective,
    list: List,
    is_random: bool,
    rng: Rng,
}

impl Construction {
    pub fn heft(timing: &Timing, objective: Objective, rng: Rng) -> Construction {
        let list = List::new(timing, upward_ranks(timing).into_iter());
        Construction { objective, list, is_random: false, rng }
    }

    pub fn randomised(timing: &Timing, objective: Objective, mut rng: Rng) -> Construction {
        let ranks =
            upward_ranks(timing).into_iter().map(|rank| rank * rng.lognormal(1.0, RANK_NOISE));
        Construction { objective, list: List::new(timing, ranks), is_random: true, rng }
    }

    /// Places one task, on a VM drawn from those where its end and its cost score best.
    pub fn step(&mut self, timing: &Timing, work: &mut usize) -> Option<Plan> {
        if let Some(task) = self.list.next_task()
            && self.is_random
        {
            let draft = self.list.draft();
            let mut score = |vm| {
                let slot = draft.inserted(vm, draft.needs(task, vm, timing), work);
                self.objective.of(slot.end, (slot.end - slot.start) * timing.vms[vm].price)
            };
            let scores: Vec<f64> = timing.machines().map(&mut score).collect();
            let (best, worst) =
                scores.iter().fold((f64::INFINITY, 0.0), |(a, b), &s| (s.min(a), s.max(b)));
            let candidates =
                timing.machines().filter(|&vm| scores[vm] <= best + ALPHA * (worst - best));
            self.list.pinned[task] = self.rng.pick(candidates);
        }
        self.list.step(timing, work)
    }
}
