//! Min-min and max-min (Ibarra and Kim, 1977), applied to one wave of ready tasks after another.
//! A wave of n tasks takes time in proportion to n².

use super::slots::{Draft, Slot, earliest};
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
    /// In the order of the input, each with `Draft::needs` on every VM.
    wave: Vec<(TaskIx, Vec<(f64, f64)>)>,
    next_wave: Vec<TaskIx>,
}

impl Waves {
    fn new(timing: &Timing, is_before: fn(f64, f64) -> bool) -> Waves {
        let next_wave = Draft::entry_tasks(timing).collect();
        Waves { draft: Draft::new(timing), is_before, wave: Vec::new(), next_wave }
    }

    fn best_slot(&self, needs: &[(f64, f64)]) -> Option<Slot> {
        earliest(needs.iter().enumerate().map(|(vm, &needs)| self.draft.appended(vm, needs)))
    }
}

impl Planner for Waves {
    fn step(&mut self, timing: &Timing, work: &mut usize) -> Option<Plan> {
        if self.wave.is_empty() {
            self.next_wave.sort_unstable();
            let needs = |task| {
                (task, timing.machines().map(|vm| self.draft.needs(task, vm, timing)).collect())
            };
            self.wave = self.next_wave.drain(..).map(needs).collect();
        }
        *work += self.wave.len() * timing.vms.len();
        let slots = self.wave.iter().filter_map(|(_, needs)| self.best_slot(needs)).enumerate();
        let chosen =
            slots.reduce(
                |best, next| if (self.is_before)(next.1.end, best.1.end) { next } else { best },
            );
        let Some((position, slot)) = chosen else { return Some(self.draft.to_plan(timing)) };
        let task = self.wave.remove(position).0;
        self.draft.commit(task, slot, timing, |child| self.next_wave.push(child));
        None
    }

    fn progress(&self) -> Progress {
        self.draft.done().into()
    }
}
