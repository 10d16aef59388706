//! Workers joining, idling out and being taken away.

use super::manager::Manager;
use super::workers::Slot;
use crate::kernel::State;
use crate::model::pool::{Departure, Life, Rules};
use crate::model::{NodeIx, Span, Time};
use std::cmp::Reverse;

/// A Work Queue worker looks at its clock this often.
const WORKER_TICK: i64 = 5_000_000;

/// In their order at one instant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timer {
    Leave(Departure),
    /// Lost at random, and replaced later.
    Evict,
    Idle,
    Factory,
    Join,
}

impl Manager {
    pub(super) fn set_timer(&mut self, time: Time, timer: Timer, node: NodeIx) {
        self.timers.push(Reverse((time, timer, node, self.slots[node].life)));
    }

    pub(super) fn ask_for(&mut self, node: NodeIx, now: Time, joins: Time) {
        self.slots[node].arrival = Some(Span::new(now, joins));
        self.set_timer(joins, Timer::Join, node);
    }

    /// A worker that waits in a batch queue first, has a wall time, and ends when no work is left.
    pub fn add_pilot(&mut self, node: NodeIx, now: Time, wait: Time, wall_time: Time) {
        self.slots[node].expires = Some(now + wait + wall_time);
        self.ask_for(node, now, now + wait);
    }

    pub(super) fn run_timers(&mut self, state: &mut State) {
        let now = state.now();
        while let Some(&Reverse((_, timer, node, life))) =
            self.timers.peek().filter(|next| next.0.0 <= now)
        {
            self.timers.pop();
            match timer {
                Timer::Factory => self.run_factory(now),
                _ if life != self.slots[node].life => {}
                Timer::Join => self.connect(node, now),
                Timer::Leave(departure) => self.disconnect(node, departure, state),
                Timer::Evict => {
                    self.disconnect(node, Departure::Lost, state);
                    if self.factory.is_none() {
                        self.ask_for(node, now + self.rejoin, now + self.rejoin);
                    }
                }
                Timer::Idle => {
                    self.slots[node].has_idle_timer = false;
                    self.maybe_idle.push(node);
                }
            }
        }
    }

    fn connect(&mut self, node: NodeIx, now: Time) {
        let slot = &mut self.slots[node];
        (slot.connected, slot.idle_since) = (true, now);
        let taken = if slot.life == 0 && self.factory.is_none() { slot.plan.leaves } else { None };
        self.awaited = self.awaited.saturating_sub(usize::from(slot.life == 0));
        self.connected += 1;
        if let Some((time, departure)) = taken {
            self.set_timer(time.max(now), Timer::Leave(departure), node);
        }
        if let Some(mean) = self.lifetime {
            let length = Time::from_seconds(self.evictions.exponential(mean)).max(Time(1));
            self.set_timer(now + length, Timer::Evict, node);
        }
        self.maybe_idle.push(node);
        self.refresh(node);
    }

    /// Its tasks queue again, and start from zero.
    pub(super) fn disconnect(&mut self, node: NodeIx, departure: Departure, state: &mut State) {
        while let Some(held) = self.slots[node].held.last() {
            self.evict(held.attempt, state);
        }
        self.close_life(node, departure, state.now());
        self.may_be_stuck = true;
        self.refresh(node);
    }

    pub(super) fn close_life(&mut self, node: NodeIx, departure: Departure, now: Time) {
        let slot = &self.slots[node];
        if let Some(arrival) = slot.arrival.filter(|arrival| slot.connected || arrival.from < now) {
            let departure = if slot.connected { departure } else { Departure::Cancelled };
            self.lives.push(Life {
                node,
                queued: arrival.from,
                span: Span::new(arrival.to.min(now), now),
                departure,
            });
        }
        self.connected -= usize::from(slot.connected);
        self.slots[node] = Slot::new(slot.plan, slot.size, slot.life + 1);
    }

    fn idle_deadline(&self, slot: &Slot) -> Time {
        let usual = Time::seconds(if self.factory.is_some() { 300 } else { 900 });
        let timeout = self.idle_timeout.or(slot.plan.idle_timeout).unwrap_or(usual);
        slot.idle_since
            + match self.rules {
                _ if slot.expires.is_some() => Time::ZERO,
                Rules::TaskVine => timeout,
                _ => Time((timeout.0 / WORKER_TICK + 1) * WORKER_TICK),
            }
    }

    /// After a pass: a worker that still has no task leaves, or gets a timer.
    pub(super) fn watch_idle_workers(&mut self, state: &mut State) {
        while let Some(node) = self.maybe_idle.pop() {
            let slot = &self.slots[node];
            if !slot.connected || !slot.held.is_empty() || slot.has_idle_timer {
                continue;
            }
            match self.idle_deadline(slot) {
                deadline if deadline > state.now() => {
                    self.slots[node].has_idle_timer = true;
                    self.set_timer(deadline, Timer::Idle, node);
                }
                _ if slot.expires.is_some() => self.disconnect(node, Departure::Released, state),
                _ => self.disconnect(node, Departure::IdledOut, state),
            }
        }
    }

    /// Pilots that are still in a batch queue are withdrawn once no task waits.
    pub fn cancel_waiting_pilots(&mut self, now: Time) {
        if self.lanes.waiting > 0 {
            return;
        }
        for node in 0..self.slots.len() {
            if !self.slots[node].connected && self.slots[node].arrival.is_some() {
                self.close_life(node, Departure::Cancelled, now);
            }
        }
    }
}
