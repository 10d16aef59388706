//! The factory: each cycle it submits the workers that the queue needs. It never removes one.

use super::manager::Manager;
use super::membership::Timer;
use super::params::*;
use crate::model::{Settings, Time};

/// A sleep of 30 s, and up to 5 s of waiting for the batch system.
const CYCLE: Time = Time::seconds(35);
/// What the manager reports as its capacity before any task has finished, and at least.
const LEAST_CAPACITY: f64 = 10.0;

#[derive(Clone, Copy)]
pub struct Factory {
    least: usize,
    most: usize,
    per_cycle: usize,
    tasks_per_worker: f64,
    by_capacity: bool,
    delay: Time,
    /// The workers that it believes it has. It notices an exit a cycle late.
    submitted: usize,
    /// Where the search for a free node goes on, so that every kind of node gets its turn.
    next_node: usize,
}

impl Factory {
    pub fn new(settings: &Settings) -> Option<Factory> {
        (settings.text(&FACTORY) == "on").then(|| Factory {
            least: settings.number(&FACTORY_MIN) as usize,
            most: settings.number(&FACTORY_MAX) as usize,
            per_cycle: settings.number(&FACTORY_PER_CYCLE) as usize,
            tasks_per_worker: settings.number(&TASKS_PER_WORKER),
            by_capacity: settings.text(&FACTORY_CAPACITY) == "on",
            delay: Time::from_seconds(settings.number(&FACTORY_DELAY)),
            submitted: 0,
            next_node: 0,
        })
    }
}

impl Manager {
    fn workers_needed(&self, factory: &Factory) -> usize {
        let mut totals = [0; 4];
        for slot in &self.slots {
            (0..4)
                .for_each(|resource| totals[resource] += slot.size[resource] - slot.free[resource]);
        }
        for lane in self.lanes.active.iter().map(|&lane| &self.lanes.all[lane]) {
            (0..4).for_each(|resource| {
                totals[resource] += lane.asks[resource].unwrap_or(0) * lane.tasks.len() as i64
            });
        }
        let tasks = (self.lanes.waiting
            + self.slots.iter().map(|slot| slot.held.len()).sum::<usize>())
            as f64;
        let by_size = totals
            .iter()
            .zip(self.slots[0].size)
            .filter(|(_, size)| *size > 0)
            .map(|(&total, size)| total as f64 / size as f64);
        let mut needed = by_size.fold(tasks / factory.tasks_per_worker, f64::max);
        if factory.by_capacity {
            let (finished, seconds) = self.finished;
            let capacity = seconds / (f64::from(finished) * self.overhead.as_seconds());
            needed = needed.min(capacity.max(LEAST_CAPACITY) / factory.tasks_per_worker);
        }
        (needed.ceil() as usize).max(factory.least).min(factory.most)
    }

    pub(super) fn run_factory(&mut self, now: Time) {
        let Some(mut factory) = self.factory else { return };
        let wanted =
            self.workers_needed(&factory).saturating_sub(factory.submitted.max(self.connected));
        let allowed =
            factory.per_cycle.saturating_sub(factory.submitted.saturating_sub(self.connected));
        let in_turn = (factory.next_node..self.slots.len()).chain(0..factory.next_node);
        let free: Vec<usize> = in_turn
            .filter(|&node| self.slots[node].arrival.is_none())
            .take(wanted.min(allowed))
            .collect();
        for node in free {
            self.ask_for(node, now, now + factory.delay);
            factory.next_node = node + 1;
        }
        factory.submitted = self.slots.iter().filter(|slot| slot.arrival.is_some()).count();
        self.factory = Some(factory);
        self.set_timer(now + CYCLE, Timer::Factory, 0);
    }
}
