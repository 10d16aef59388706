//! EASY backfilling (Lifka, 1995).

use super::queue::{Backfill, QueuePolicy};
use crate::model::Family;
use crate::policy::Entry;

pub const ENTRY: Entry = Entry {
    name: "easy",
    about: "EASY backfilling: a job may jump the queue if it does not delay the job at the head.",
    family: Family::Batch,
    params: &[],
    build: |_| Box::new(QueuePolicy::new(Backfill::InArrivalOrder)),
};
