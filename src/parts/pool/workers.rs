//! The manager's books on each worker.

use crate::model::pool::{Amounts, Rules, Worker};
use crate::model::{Span, Time};
use smallvec::SmallVec;

#[derive(Clone)]
pub struct Held {
    pub attempt: usize,
    pub amounts: Amounts,
    pub devices: u64,
}

#[derive(Clone)]
pub struct Slot {
    pub plan: Worker,
    pub size: Amounts,
    /// While it is asked for or connected: from the request to the joining.
    pub arrival: Option<Span>,
    pub connected: bool,
    /// Counts its departures, so that a timer set in an earlier life does nothing.
    pub life: u32,
    /// A pilot's wall time ends then.
    pub expires: Option<Time>,
    pub free: Amounts,
    pub busy_devices: u64,
    pub held: SmallVec<[Held; 2]>,
    pub idle_since: Time,
    pub has_idle_timer: bool,
    pub has_input: bool,
    /// The tasks that it has finished, and their seconds.
    pub history: (u32, f64),
    /// A task was aborted on it, and none has finished since.
    pub suspect: bool,
}

impl Slot {
    pub fn new(plan: Worker, size: Amounts, life: u32) -> Slot {
        Slot {
            plan,
            size,
            arrival: None,
            connected: false,
            life,
            expires: None,
            free: size,
            busy_devices: 0,
            held: SmallVec::new(),
            idle_since: Time::ZERO,
            has_idle_timer: false,
            has_input: false,
            history: (0, 0.0),
            suspect: false,
        }
    }

    pub fn is_large_enough(&self, asks: &[Option<i64>; 4]) -> bool {
        asks.iter().zip(self.size).all(|(asked, has)| *asked <= Some(has))
    }

    /// What a task would get here, if that is free.
    pub fn offer(&self, asks: &[Option<i64>; 4], rules: Rules, input_mb: f64) -> Option<Amounts> {
        let lacks = |(asked, free): (&Option<i64>, &i64)| asked.is_some_and(|asked| asked > *free);
        if asks.iter().zip(&self.free).any(lacks) {
            return None;
        }
        let amounts = rules.allocation(
            asks,
            &self.size,
            if self.has_input { input_mb.ceil() as i64 } else { 0 },
        );
        amounts.iter().zip(&self.free).all(|(amount, free)| amount <= free).then_some(amounts)
    }

    /// The lowest GPUs that are free.
    pub fn choose_devices(&self, count: i64) -> u64 {
        (0..count).fold(0, |chosen, _| chosen | 1 << (chosen | self.busy_devices).trailing_ones())
    }

    pub fn take(&mut self, held: Held) {
        self.free.iter_mut().zip(held.amounts).for_each(|(free, amount)| *free -= amount);
        self.busy_devices |= held.devices;
        self.held.push(held);
    }

    pub fn give_back(&mut self, attempt: usize) {
        let Some(position) = self.held.iter().position(|held| held.attempt == attempt) else {
            return;
        };
        let held = self.held.swap_remove(position);
        self.free.iter_mut().zip(held.amounts).for_each(|(free, amount)| *free += amount);
        self.busy_devices &= !held.devices;
    }
}
