//! Handing tasks to workers, and taking them back.

use super::categories::Mode;
use super::manager::Manager;
use super::workers::{Held, Slot};
use crate::kernel::{Pass, State, Stay};
use crate::model::{Allocation, Decision, JobId, NodeIx, Outcome, Term, Time, Via, WHOLE_GPU};

const MEMORY: usize = 1;

impl Manager {
    /// Brings every lane up to date with one worker.
    pub(super) fn refresh(&mut self, node: NodeIx) {
        for position in 0..self.lanes.active.len() {
            self.mark(self.lanes.active[position], node);
        }
    }

    pub(super) fn rescan(&mut self, lane: usize) {
        (0..self.slots.len()).for_each(|node| self.mark(lane, node));
    }

    fn mark(&mut self, lane: usize, node: NodeIx) {
        let (lane, slot) = (&mut self.lanes.all[lane], &self.slots[node]);
        lane.mark(
            self.place_of[node],
            slot.connected && slot.offer(&lane.asks, self.rules, self.input_mb).is_some(),
        );
    }

    pub(super) fn dispatch(&mut self, state: &mut State) -> Pass {
        while let Some((lane, job)) = self.lanes.next()
            && self.awaited == 0
        {
            if state.is_out_of_budget() {
                return Pass::Paused;
            }
            let own = &self.lanes.all[lane];
            state.spend(20 + 10 * self.lanes.active.len() + own.fitting_count);
            let fitting = own.fitting.ones().map(|place| self.hash_order[place]);
            let Some(node) =
                self.selection.choose(fitting, own.fitting_count, &self.slots, &mut self.rng)
            else {
                break;
            };
            match self.slots[node]
                .expires
                .is_some_and(|end| state.now() + state.estimate(job) > end)
            {
                true => self.lanes.all[lane].mark(self.place_of[node], false),
                false => self.start(lane, job, node, state),
            }
        }
        Pass::Done
    }

    fn decision(&self, lane: usize, chosen: NodeIx) -> Decision {
        let lane = &self.lanes.all[lane];
        let others =
            lane.fitting.ones().map(|place| self.hash_order[place]).filter(|&node| node != chosen);
        let assess = |node: NodeIx| {
            let Slot { free, history: (tasks, seconds), .. } = self.slots[node];
            let terms = [
                ("MiB free", free[MEMORY] as f64),
                ("tasks done", tasks.into()),
                ("their mean seconds", seconds / f64::from(tasks.max(1))),
            ];
            (node, free[0] as f64, terms.map(|(name, value)| Term::new(name, value)).into())
        };
        let rule = format!(
            "Of {} connected workers, {} had room, and it went to {}. Their free cores:",
            self.connected,
            lane.fitting_count,
            self.selection.describe()
        );
        Decision {
            rule,
            scores: [chosen].into_iter().chain(others).take(4).map(assess).collect(),
            ..Decision::default()
        }
    }

    /// The manager serves one task at a time: this one holds its allocation while it waits its turn.
    fn start(&mut self, lane: usize, job: JobId, node: NodeIx, state: &mut State) {
        if state.is_watched(job) {
            state.note_decision(self.decision(lane, node));
        }
        let (own, slot, now) = (&self.lanes.all[lane], &mut self.slots[node], state.now());
        let (category, asks) = (own.category, own.asks);

        let amounts = slot.offer(&asks, self.rules, self.input_mb).unwrap_or_default();
        let sends_input = self.input_mb > 0.0 && !std::mem::replace(&mut slot.has_input, true);
        let work = self.overhead + if sends_input { self.input_time } else { Time::ZERO };
        (self.busy_until, self.busy) = (self.busy_until.max(now) + work, self.busy + work);
        let can_grow = self.mode != Mode::Fixed && asks != self.lanes.all[lane | 1].asks;
        let outcome = match i64::from(self.tasks.peaks[state.identity(job).0]) > amounts[MEMORY] {
            true if can_grow => Outcome::Exhausted,
            true => Outcome::Failed,
            false => Outcome::Completed,
        };
        let devices = slot.choose_devices(amounts[3]);
        let mut held =
            Allocation::new(node, amounts[0] * 1000, amounts[MEMORY]).with_disk(amounts[2]);
        (held.devices, held.gpu_milli) = (devices, WHOLE_GPU);
        let (read, slowdown) = (self.busy_until - now, slot.plan.slowdown);
        let stay = |runtime: Time| Stay {
            read,
            compute: runtime.scaled(slowdown),
            write: Time::ZERO,
            outcome,
        };
        let attempt = state.start_for(job, &[held], Via::InOrder, stay);
        slot.take(Held { attempt, amounts, devices });
        self.watch.started(category, attempt, (job, now));
        self.lanes.pop(lane);
        self.refresh(node);
    }

    pub(super) fn take_back(&mut self, attempt: usize, state: &State) {
        let (node, started) = (state.allocations(attempt)[0].node(), state.started(attempt));
        let slot = &mut self.slots[node];
        slot.give_back(attempt);
        if slot.held.is_empty() {
            slot.idle_since = state.now();
            self.maybe_idle.push(node);
        }
        self.watch.ended(self.category_of(started.0, state), attempt, started);
        self.refresh(node);
    }

    pub(super) fn evict(&mut self, attempt: usize, state: &mut State) {
        state.preempt(attempt, true);
        self.take_back(attempt, state);
        *self.losses.entry(state.started(attempt).0).or_insert(0) += 1;
    }

    fn category_of(&self, job: JobId, state: &State) -> usize {
        self.lanes.all[2 * state.shape_of(job).index()].category
    }

    /// What the manager learns from a task that finished well.
    pub(super) fn learn(&mut self, attempt: usize, state: &State) {
        let (job, start) = state.started(attempt);
        let (category, seconds) =
            (self.category_of(job, state), (state.now() - start).as_seconds());
        let slot = &mut self.slots[state.allocations(attempt)[0].node()];
        (slot.history, slot.suspect) = ((slot.history.0 + 1, slot.history.1 + seconds), false);
        self.finished = (self.finished.0 + 1, self.finished.1 + seconds);
        self.watch.finished(category, seconds);
        let peak = self.tasks.peaks[state.identity(job).0];
        if self.mode == Mode::Fixed || peak == 0 || !self.peaks[category].add(peak.into(), seconds)
        {
            return;
        }
        let largest = self.slots.iter().map(|slot| slot.size[MEMORY]).max().unwrap_or(0);
        for (shape, request) in self.tasks.clone().requests.iter().enumerate() {
            let lane = &mut self.lanes.all[2 * shape];
            if lane.category == category {
                let first = self.peaks[category]
                    .first_allocation(self.mode, request.asks[MEMORY].unwrap_or(largest));
                let learnt = [
                    request.asks[0].or(request.busy_cores),
                    Some(first),
                    request.asks[2],
                    request.asks[3],
                ];
                lane.asks = if self.slots.iter().any(|slot| slot.is_large_enough(&learnt)) {
                    learnt
                } else {
                    request.asks
                };
                self.may_be_stuck = true;
                if !lane.fitting.is_empty() {
                    self.rescan(2 * shape);
                }
            }
        }
    }
}
