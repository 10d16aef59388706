//! EASY backfilling (Lifka, 1995).

use crate::parts::Entry;
use crate::parts::backfill::Backfill;
use crate::parts::backfill::TIES;

pub const ENTRY: Entry = Entry {
    name: "easy",
    about: "EASY backfilling: a job may jump the queue if it does not delay the job at the head.",
    params: &[],
    shared_params: &[TIES],
    build: |setup| Backfill::InArrivalOrder.policy(setup.cluster),
};
