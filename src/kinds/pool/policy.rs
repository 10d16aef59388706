//! The managers of Work Queue and TaskVine.

use crate::model::pool::Rules;
use crate::parts::Entry;
use crate::parts::pool::{Manager, PARAMS, VERSION, VINE_SELECTION, WQ_SELECTION};

pub const WORK_QUEUE: Entry = Entry {
    name: "work-queue",
    about: "Work Queue's manager: each task goes to a worker with room, and grows to an even share of it.",
    params: &[VERSION, WQ_SELECTION],
    shared_params: PARAMS,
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
    params: &[VINE_SELECTION],
    shared_params: PARAMS,
    build: |setup| {
        Box::new(Manager::new(setup, Rules::TaskVine, setup.settings.text(&VINE_SELECTION)))
    },
};
