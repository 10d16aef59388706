//! The managers of Work Queue and TaskVine, after CCTools 7.1.0 and 7.16.4.

mod abort;
mod categories;
mod dispatch;
mod factory;
mod lanes;
mod manager;
mod membership;
#[rustfmt::skip]
mod params;
mod select;
mod workers;

pub use manager::Manager;

use super::Entry;
use crate::model::pool::Rules;
use crate::model::{Family, Param};
use params::*;

pub const WORK_QUEUE: Entry = Entry {
    name: "work-queue",
    about: "Work Queue's manager: each task goes to a worker with room, and grows to an even share of it.",
    family: Family::Pool,
    params: &[VERSION, WQ_SELECTION],
    build: |setup| {
        let rules = if setup.settings.text(&VERSION) == "7.1" {
            Rules::WorkQueue7_1
        } else {
            Rules::WorkQueue7_16
        };
        Box::new(Manager::new(setup, rules, setup.settings.text(&WQ_SELECTION)))
    },
};

pub const TASKVINE: Entry = Entry {
    name: "taskvine",
    about: "TaskVine's manager: a task gets what it states, on the worker that has its input if possible.",
    family: Family::Pool,
    params: &[VINE_SELECTION],
    build: |setup| {
        Box::new(Manager::new(setup, Rules::TaskVine, setup.settings.text(&VINE_SELECTION)))
    },
};

pub const PARAMS: &[Param] = &[
    OVERHEAD,
    IDLE_TIMEOUT,
    FAST_ABORT,
    CATEGORY_MODE,
    FACTORY,
    FACTORY_MIN,
    FACTORY_MAX,
    FACTORY_PER_CYCLE,
    FACTORY_DELAY,
    TASKS_PER_WORKER,
    FACTORY_CAPACITY,
    LIFETIME,
    REJOIN,
    WAIT_FOR_WORKERS,
    INPUT,
    BANDWIDTH,
];
