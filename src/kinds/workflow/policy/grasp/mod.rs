//! A greedy randomised adaptive search. Each iteration builds a plan and improves it by local search.
//!
//! An iteration never depends on how many follow it. So a search that is stopped after n gives just
//! what `iterations=n` gives, and its link reproduces.

mod construct;
mod front;
mod improve;

use super::{Planner, follow, workflow};
use crate::model::units::number;
use crate::model::workflow::{Objective, Plan, Timing};
use crate::model::{Param, ParamKind, Progress, Rng, Settings};
use crate::parts::{Entry, Setup};
use construct::Construction;
use front::Front;
use improve::Annealing;
use std::sync::Arc;

const ITERATIONS: Param = Param {
    key: "iterations",
    label: "Iterations",
    help: "Plans that are built and improved. More take longer, and never give a worse one.",
    kind: ParamKind::Integer { min: 1, max: 100_000 },
    default: "18",
};
pub const POINT: Param = Param {
    key: "point",
    label: "Point of the front",
    help: "0 runs the best plan; 1 and up run those on the front, from the fastest to the cheapest.",
    kind: ParamKind::Integer { min: 0, max: front::MOST_POINTS as i64 },
    default: "0",
};

pub const ENTRY: Entry = Entry {
    name: "grasp",
    about: "Builds many plans with some chance in them, improves each, and keeps the best blend of makespan and cost.",
    params: &[ITERATIONS, POINT],
    shared_params: super::GOALS,
    build: |setup| follow(setup, |timing| Grasp::new(setup, timing)),
};

#[derive(Clone)]
enum RunView {
    Building(Box<Construction>),
    Improving(Box<Annealing>),
}

#[derive(Clone)]
struct Grasp {
    objective: Objective,
    iterations: usize,
    completed: usize,
    point: usize,
    rng: Rng,
    view: Option<RunView>,
    /// Of the completed iterations.
    front: Front,
    /// What an earlier search with the same settings found.
    known: Arc<[Plan]>,
}

impl Grasp {
    fn new(setup: &Setup, timing: &Timing) -> Grasp {
        let objective = Objective::new(&workflow(setup), timing);
        let iterations = setup.settings.number(&ITERATIONS) as usize;
        Grasp {
            objective,
            iterations,
            completed: if setup.known_plans.is_empty() { 0 } else { iterations },
            point: setup.settings.number(&POINT) as usize,
            rng: Rng::new(setup.seed, "grasp"),
            view: None,
            front: Front::new(objective),
            known: setup.known_plans.clone(),
        }
    }

    /// Of every three iterations, one builds afresh, one returns to the best plan so far, and one
    /// weighs time and cost differently, to fill in the front. The very first starts from HEFT.
    fn begin(&mut self, timing: &Timing) -> RunView {
        /// Its multiples spread evenly over 0 to 1.
        const GOLDEN: f64 = 0.618_033_988_749_895;
        let rng = self.rng.fork();
        let has_prices = timing.vms.iter().any(|vm| vm.price > 0.0);
        let objective = match (self.completed % 3, self.completed / 3) {
            (2, round @ (0 | 1)) if has_prices => {
                self.objective.with_time_weight([0.02, 0.98][round])
            }
            (2, round) if has_prices => {
                self.objective.with_time_weight((round as f64 * GOLDEN).fract())
            }
            _ => self.objective,
        };
        RunView::Building(Box::new(match self.front.best() {
            None => Construction::heft(timing, objective, rng),
            Some(best) if self.completed % 3 == 1 => {
                let annealing =
                    Annealing::new(timing, best.clone(), objective, self.objective, rng);
                return RunView::Improving(Box::new(annealing.gentle()));
            }
            Some(_) => Construction::randomised(timing, objective, rng),
        }))
    }
}

impl Planner for Grasp {
    fn step(&mut self, timing: &Timing, work: &mut usize) -> Option<Plan> {
        if self.completed >= self.iterations {
            let found = self.found();
            return found.get(self.point).or(found.last()).cloned();
        }
        match &mut self.view {
            None => self.view = Some(self.begin(timing)),
            Some(RunView::Building(construction)) => {
                let plan = construction.step(timing, work)?;
                let annealing = Annealing::new(
                    timing,
                    plan,
                    construction.objective,
                    self.objective,
                    self.rng.fork(),
                );
                self.view = Some(RunView::Improving(Box::new(annealing)));
            }
            Some(RunView::Improving(annealing)) => {
                annealing.step(timing, work)?.plans().for_each(|plan| self.front.offer(plan));
                (self.view, self.completed) = (None, self.completed + 1);
            }
        }
        None
    }

    fn progress(&self) -> Progress {
        let describe = |best: &Plan| match best.cost > 0.0 {
            true => format!("makespan {}, cost {}", number(best.makespan), number(best.cost)),
            false => format!("makespan {}", number(best.makespan)),
        };
        Progress {
            done: self.completed as f64 / self.iterations as f64,
            best: self.front.best().map(describe),
        }
    }

    fn take_best(&mut self) -> Option<Settings> {
        (self.completed < self.iterations).then(|| {
            self.iterations = self.completed.max(1);
            Settings::of(&[(ITERATIONS.key, &self.iterations.to_string())])
        })
    }

    fn found(&self) -> Arc<[Plan]> {
        if self.known.is_empty() {
            self.front.plans().cloned().collect()
        } else {
            self.known.clone()
        }
    }
}
