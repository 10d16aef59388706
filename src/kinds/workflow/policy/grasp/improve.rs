//! The local search: small random changes to a plan, kept if they help, and early on even if they
//! hurt a little (simulated annealing).

use super::front::Front;
use crate::model::workflow::{Objective, Plan, TaskIx, Timing};
use crate::model::{NodeIx, Rng};

/// An iteration tries this many moves for each task, unless that would visit more tasks and edges than `WORK`.
const MOVES_PER_TASK: usize = 400;
const WORK: usize = 10_000_000;
/// Temperatures, as parts of one task's share of the objective.
const HOT: f64 = 0.5;
const WARM: f64 = 0.12;
const COLD: f64 = 0.004;
/// The makespan alone does not reward relieving any VM but the last. So this part of it is replaced
/// by the root mean square of the VMs' ends.
const SMOOTHING: f64 = 0.5;

#[derive(Clone)]
pub struct Annealing {
    objective: Objective,
    rng: Rng,
    plan: Plan,
    energy: f64,
    /// By task.
    durations: Vec<f64>,
    ends: Vec<f64>,
    /// By VM.
    free: Vec<f64>,
    moves_left: usize,
    /// Tasks and edges, which each move visits.
    size: usize,
    temperature: f64,
    cooling: f64,
    found: Front,
    /// What the move on trial replaced.
    old_places: Vec<(TaskIx, NodeIx, NodeIx)>,
    old_durations: Vec<(TaskIx, f64)>,
}

impl Annealing {
    /// It steers by `objective`; `judged_by` picks the best of what it meets.
    pub fn new(
        timing: &Timing,
        plan: Plan,
        objective: Objective,
        judged_by: Objective,
        rng: Rng,
    ) -> Annealing {
        let size = timing.tasks() + timing.dag.parents.iter().map(Vec::len).sum::<usize>();
        let mut search = Annealing {
            objective,
            rng,
            energy: 0.0,
            durations: (0..timing.tasks()).map(|task| duration(timing, task, &plan)).collect(),
            ends: vec![0.0; timing.tasks()],
            free: vec![0.0; timing.vms.len()],
            moves_left: (MOVES_PER_TASK * timing.tasks()).min(WORK / size),
            size,
            temperature: 0.0,
            cooling: 0.0,
            found: Front::new(judged_by),
            old_places: Vec::new(),
            old_durations: Vec::new(),
            plan,
        };
        search.energy = search.measure(timing);
        search.found.offer(&search.plan);
        search.starting_at(HOT)
    }

    /// For a plan that is good already.
    pub fn gentle(self) -> Annealing {
        self.starting_at(WARM)
    }

    /// With too few moves to cool down from a heat, it starts cooler.
    fn starting_at(self, heat: f64) -> Annealing {
        let (tasks, moves) = (self.ends.len() as f64, self.moves_left.max(1) as f64);
        let heat = (heat * moves / (tasks * MOVES_PER_TASK as f64)).max(COLD);
        Annealing {
            temperature: heat * self.energy / tasks,
            cooling: libm::pow(COLD / heat, 1.0 / moves),
            ..self
        }
    }

    /// Tries one move; gives what was found once none is left.
    pub fn step(&mut self, timing: &Timing, work: &mut usize) -> Option<&Front> {
        if self.moves_left == 0 {
            return Some(&self.found);
        }
        (self.moves_left, self.temperature) =
            (self.moves_left - 1, self.temperature * self.cooling);
        *work += self.size;
        let shift = match self.rng.chance(0.3) {
            true => Some(self.reorder(timing)),
            false => {
                self.replace(timing);
                None
            }
        };
        let energy = self.measure(timing);
        if energy <= self.energy || energy - self.energy < self.rng.exponential(self.temperature) {
            self.energy = energy;
            self.found.offer(&self.plan);
        } else {
            self.undo(shift);
        }
        self.old_places.clear();
        self.old_durations.clear();
        None
    }

    fn measure(&mut self, timing: &Timing) -> f64 {
        timing.follow(&mut self.plan, &self.durations, &mut self.ends, &mut self.free);
        let typical =
            (self.free.iter().map(|end| end * end).sum::<f64>() / self.free.len() as f64).sqrt();
        let smoothing = SMOOTHING * self.objective.time_weight * self.objective.time_weight;
        self.objective
            .of(self.plan.makespan + smoothing * (typical - self.plan.makespan), self.plan.cost)
    }

    /// Moves a task elsewhere between its last parent and its first child; gives both positions.
    fn reorder(&mut self, timing: &Timing) -> (usize, usize) {
        let order = &self.plan.order;
        let from = self.rng.below(order.len());
        let is_among = |edges: &[(TaskIx, f64)], other: &TaskIx| {
            edges.binary_search_by_key(other, |edge| edge.0).is_ok()
        };
        let (parents, children) =
            (&timing.dag.parents[order[from]], &timing.dag.children[order[from]]);
        let first =
            from - order[..from].iter().rev().take_while(|other| !is_among(parents, other)).count();
        let last =
            from + order[from + 1..].iter().take_while(|other| !is_among(children, other)).count();
        let to = first + self.rng.below(last - first + 1);
        self.shift(from, to);
        (from, to)
    }

    fn shift(&mut self, from: usize, to: usize) {
        let task = self.plan.order.remove(from);
        self.plan.order.insert(to, task);
    }

    /// Moves a task, with or without a neighbour; swaps two; or sends a task's outputs elsewhere.
    fn replace(&mut self, timing: &Timing) {
        let (task, vm) = (self.rng.below(timing.tasks()), self.rng.below(timing.vms.len()));
        match self.rng.below(if timing.blocking { 6 } else { 5 }) {
            0 | 1 => self.move_to(timing, task, vm),
            2 => {
                let edges =
                    [&timing.dag.parents[task], &timing.dag.children[task]][self.rng.below(2)];
                self.move_to(timing, task, vm);
                if !edges.is_empty() {
                    let neighbour = edges[self.rng.below(edges.len())].0;
                    self.move_to(timing, neighbour, vm);
                }
            }
            3 | 4 => {
                let other = self.rng.below(timing.tasks());
                let (own, theirs) = (self.plan.vm[task], self.plan.vm[other]);
                self.move_to(timing, task, theirs);
                self.move_to(timing, other, own);
            }
            _ => self.place(timing, task, self.plan.vm[task], vm),
        }
    }

    /// Its outputs mostly go with it.
    fn move_to(&mut self, timing: &Timing, task: TaskIx, vm: NodeIx) {
        let store =
            if timing.blocking && self.rng.chance(0.25) { self.plan.store[task] } else { vm };
        self.place(timing, task, vm, store);
    }

    fn place(&mut self, timing: &Timing, task: TaskIx, vm: NodeIx, store: NodeIx) {
        self.old_places.push((task, self.plan.vm[task], self.plan.store[task]));
        let moves_files =
            std::mem::replace(&mut self.plan.store[task], store) != store && timing.blocking;
        self.plan.vm[task] = vm;
        let readers = if moves_files { &timing.dag.children[task][..] } else { &[] };
        for task in readers.iter().map(|child| child.0).chain([task]) {
            let old =
                std::mem::replace(&mut self.durations[task], duration(timing, task, &self.plan));
            self.old_durations.push((task, old));
        }
    }

    fn undo(&mut self, shift: Option<(usize, usize)>) {
        if let Some((from, to)) = shift {
            self.shift(to, from);
        }
        for &(task, vm, store) in self.old_places.iter().rev() {
            (self.plan.vm[task], self.plan.store[task]) = (vm, store);
        }
        self.old_durations.iter().rev().for_each(|&(task, old)| self.durations[task] = old);
    }
}

fn duration(timing: &Timing, task: TaskIx, plan: &Plan) -> f64 {
    timing.planned_phases(task, plan, 1.0).iter().sum()
}
