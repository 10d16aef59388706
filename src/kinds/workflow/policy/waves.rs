//! Min-min and max-min (Ibarra and Kim, 1977), applied to one wave of ready tasks after another.
//! A wave of n tasks takes time in proportion to n².

use super::slots::{Draft, earliest};
use super::{Planner, follow};
use crate::model::Progress;
use crate::model::workflow::{Plan, TaskIx, Timing};
use crate::parts::Entry;

pub const MIN_MIN: Entry = Entry {
    name: "min-min",
    about: "Of the ready tasks, the one that can end soonest is placed first.",
    params: &[],
    shared_params: super::GOALS,
    build: |setup| follow(setup, |timing| Waves::new(timing, |end, best| end < best)),
};

pub const MAX_MIN: Entry = Entry {
    name: "max-min",
    about: "Of the ready tasks, the one whose soonest end is latest is placed first.",
    params: &[],
    shared_params: super::GOALS,
    build: |setup| follow(setup, |timing| Waves::new(timing, |end, best| end > best)),
};

#[derive(Clone)]
struct Waves {
    draft: Draft,
    is_before: fn(f64, f64) -> bool,
    wave: Vec<TaskIx>,
    /// By VM, and then in the wave's order: `Draft::needs`.
    needs: Vec<Vec<(f64, f64)>>,
    /// In the wave's order: the soonest end on any VM. Kept only to save allocating it.
    ends: Vec<f64>,
    next_wave: Vec<TaskIx>,
}

impl Waves {
    fn new(timing: &Timing, is_before: fn(f64, f64) -> bool) -> Waves {
        let (next_wave, (wave, needs, ends)) =
            (Draft::entry_tasks(timing).collect(), Default::default());
        Waves { draft: Draft::new(timing), is_before, wave, needs, ends, next_wave }
    }

    /// The position of the task to place next; of equals, the first in the input.
    fn choose(&mut self) -> Option<usize> {
        self.ends.clear();
        self.ends.resize(self.wave.len(), f64::INFINITY);
        for (vm, needs) in self.needs.iter().enumerate() {
            let free = self.draft.free_from(vm);
            // Plain comparisons, unlike `max` and `min`, are made for several tasks at once.
            for (soonest, &(ready, duration)) in self.ends.iter_mut().zip(needs) {
                let end = if ready > free { ready } else { free } + duration;
                *soonest = if end < *soonest { end } else { *soonest };
            }
        }
        let all = self.ends.iter().zip(&self.wave).enumerate();
        let chosen = all.reduce(|best, next| {
            let ((end, task), (best_end, best_task)) = (next.1, best.1);
            let wins =
                if end == best_end { task < best_task } else { (self.is_before)(*end, *best_end) };
            if wins { next } else { best }
        });
        chosen.map(|chosen| chosen.0)
    }
}

impl Planner for Waves {
    fn step(&mut self, timing: &Timing, work: &mut usize) -> Option<Plan> {
        if self.wave.is_empty() {
            self.wave = std::mem::take(&mut self.next_wave);
            let on =
                |vm| self.wave.iter().map(|&task| self.draft.needs(task, vm, timing)).collect();
            self.needs = timing.machines().map(on).collect();
        }
        *work += self.wave.len() * timing.vms.len();
        let Some(position) = self.choose() else { return Some(self.draft.to_plan(timing)) };
        let needs = self.needs.iter_mut().map(|needs| needs.swap_remove(position)).enumerate();
        let slot = earliest(needs.map(|(vm, needs)| self.draft.appended(vm, needs)))?;
        let task = self.wave.swap_remove(position);
        self.draft.commit(task, slot, timing, |child| self.next_wave.push(child));
        None
    }

    fn progress(&self) -> Progress {
        self.draft.done().into()
    }
}
