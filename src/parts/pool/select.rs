//! Which of the workers with room gets a task.

use super::workers::Slot;
use crate::model::Rng;
use crate::model::pool::Rules;

#[derive(Clone, Copy)]
pub enum Selection {
    /// In the order of the manager's hash table, which is not that of arrival.
    First,
    Random,
    MostCached,
    Quickest {
        untried_first: bool,
    },
    /// Cores, then memory, disk and GPUs.
    MostFree,
    /// What Work Queue 7.16 really does when told `worst`.
    LeastFree,
    /// Of one resource.
    Most(usize),
}

impl Selection {
    pub fn new(name: &str, rules: Rules) -> Selection {
        match (name, rules) {
            ("rand", _) | ("fcfs", Rules::TaskVine) => Selection::Random,
            ("files", _) => Selection::MostCached,
            ("time", _) => Selection::Quickest { untried_first: rules == Rules::TaskVine },
            ("worst", Rules::WorkQueue7_16) => Selection::LeastFree,
            ("worst", Rules::WorkQueue7_1) => Selection::MostFree,
            ("worst", Rules::TaskVine) => Selection::Most(0),
            ("disk", Rules::TaskVine) => Selection::Most(2),
            _ => Selection::First,
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Selection::First => "the first in the manager's table",
            Selection::Random => "one at random",
            Selection::MostCached => "the first that had the input, if any did",
            Selection::Quickest { .. } => "the quickest so far",
            Selection::MostFree | Selection::Most(_) => "the one with the most free",
            Selection::LeastFree => "the one with the least free",
        }
    }

    /// `fitting` holds `count` workers, in hash order; ties go to the first.
    pub fn choose(
        self,
        mut fitting: impl Iterator<Item = usize>,
        count: usize,

        slots: &[Slot],
        rng: &mut Rng,
    ) -> Option<usize> {
        let negated = |slot: usize| slots[slot].free.map(|amount| -amount);
        match self {
            _ if count == 1 => fitting.next(),
            Selection::First => fitting.next(),
            Selection::Random => fitting.nth(rng.below(count)),
            Selection::MostCached => fitting.min_by_key(|&slot| !slots[slot].has_input),
            Selection::Quickest { untried_first } => {
                fitting.min_by_key(|&slot| match slots[slot].history {
                    (0, _) => (!untried_first, 0),
                    (tasks, seconds) => (untried_first, (seconds / f64::from(tasks)).to_bits()),
                })
            }
            Selection::MostFree => fitting.min_by_key(|&slot| negated(slot)),
            Selection::LeastFree => fitting.min_by_key(|&slot| slots[slot].free),
            Selection::Most(resource) => fitting.min_by_key(|&slot| negated(slot)[resource]),
        }
    }
}
