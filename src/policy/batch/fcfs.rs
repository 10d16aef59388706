//! First come, first served.

use super::queue::Backfill;
use crate::model::Family;
use crate::policy::Entry;

pub const ENTRY: Entry = Entry {
    name: "fcfs",
    about: "First come, first served: nothing passes the job at the head of the queue.",
    family: Family::Batch,
    params: &[],
    build: |setup| Backfill::Never.policy(setup.cluster),
};
