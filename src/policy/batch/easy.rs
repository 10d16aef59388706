//! EASY backfilling (Lifka, 1995).

use super::queue::Backfill;
use crate::model::Family;
use crate::policy::Entry;

pub const ENTRY: Entry = Entry {
    name: "easy",
    about: "EASY backfilling: a job may jump the queue if it does not delay the job at the head.",
    family: Family::Batch,
    params: &[],
    build: |setup| Backfill::InArrivalOrder.policy(setup.cluster),
};
