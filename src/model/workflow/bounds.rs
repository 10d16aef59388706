//! What no plan can beat, and the objective that is measured against it.

use super::{Timing, Workflow};

/// Task-by-VM entries that the search for the load bound may visit, and the most steps it takes.
const LOAD_BOUND_WORK: usize = 2_000_000;
const LOAD_BOUND_STEPS: usize = 1000;

#[derive(Clone, Copy, Debug)]
pub struct Objective {
    /// Each on its own: no plan need reach both.
    pub least_makespan: f64,
    pub least_cost: f64,
    pub time_weight: f64,
    /// The deadline and the budget, or else the bounds.
    time_scale: f64,
    cost_scale: f64,
}

impl Objective {
    pub fn new(workflow: &Workflow, timing: &Timing) -> Objective {
        let (mut ends, mut least_cost) = (vec![0.0; timing.tasks()], 0.0);
        let (mut totals, mut row) = (vec![0.0; timing.vms.len()], Vec::new());
        for &task in &timing.dag.order {
            row.clear();
            row.extend(timing.machines().map(|vm| timing.least_duration(task, vm)));
            let parents = timing.dag.parents[task].iter().map(|parent| ends[parent.0]);
            ends[task] = parents.fold(0.0, f64::max) + least(row.iter().copied());
            least_cost += least(row.iter().zip(&timing.vms).map(|(time, vm)| time * vm.price));
            totals.iter_mut().zip(&row).for_each(|(total, time)| *total += time);
        }
        let bound = ends.into_iter().fold(load_bound(timing, &totals), f64::max);
        // The margin is for the rounding error in the sums.
        let least_makespan = if timing.blocking { (bound - 1e-6).ceil().max(0.0) } else { bound };
        let dearest =
            totals.iter().zip(&timing.vms).map(|(time, vm)| time * vm.price).fold(0.0, f64::max);
        let positive = |scales: [Option<f64>; 3]| {
            scales.into_iter().flatten().find(|&scale| scale > 0.0).unwrap_or(1.0)
        };
        Objective {
            least_makespan,
            least_cost,
            time_weight: workflow.time_weight,
            time_scale: positive([workflow.deadline, Some(least_makespan), None]),
            cost_scale: positive([workflow.budget, Some(least_cost), Some(dearest)]),
        }
    }

    pub fn of(&self, makespan: f64, cost: f64) -> f64 {
        self.time_weight * makespan / self.time_scale
            + (1.0 - self.time_weight) * cost / self.cost_scale
    }

    pub fn with_time_weight(self, time_weight: f64) -> Objective {
        Objective { time_weight, ..self }
    }
}

fn least(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(f64::INFINITY, f64::min)
}

/// The dual of the linear program that balances the VMs' loads. For any weights that sum to 1, the
/// makespan is at least the sum over tasks of their least weighted time. The first weights are
/// exact when VMs differ only in speed; each step then weighs the overloaded VMs more.
fn load_bound(timing: &Timing, totals: &[f64]) -> f64 {
    let mut weights: Vec<f64> = totals.iter().map(|total| 1.0 / total.max(1e-9)).collect();
    let steps = (LOAD_BOUND_WORK / (timing.tasks() * totals.len())).clamp(1, LOAD_BOUND_STEPS);
    let differ_in_speed_only = !timing.blocking
        && timing.dag.tasks.iter().all(|task| task.gpu_time == 0.0 && task.times.is_empty());
    let mut best = 0.0;
    for step in 0..if differ_in_speed_only { 1 } else { steps } {
        let (mut loads, sum) = (vec![0.0; weights.len()], weights.iter().sum::<f64>());
        for task in 0..timing.tasks() {
            let times = timing.machines().map(|vm| (vm, timing.least_duration(task, vm)));
            let cheapest =
                times.min_by(|a, b| (a.1 * weights[a.0]).total_cmp(&(b.1 * weights[b.0])));
            if let Some((vm, time)) = cheapest {
                loads[vm] += time;
            }
        }
        let bound: f64 = loads.iter().zip(&weights).map(|(load, weight)| load * weight / sum).sum();
        best = bound.max(best);
        let pace = 0.5 * libm::pow(0.001, step as f64 / steps as f64);
        for (weight, load) in weights.iter_mut().zip(loads) {
            *weight *= libm::exp(pace * (load / bound.max(1e-9) - 1.0).min(1.0)) / sum;
        }
    }
    best
}
