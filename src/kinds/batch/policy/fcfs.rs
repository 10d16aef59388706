//! First come, first served.

use crate::parts::Entry;
use crate::parts::backfill::Backfill;
use crate::parts::backfill::TIES;

pub const ENTRY: Entry = Entry {
    name: "fcfs",
    about: "First come, first served: nothing passes the job at the head of the queue.",
    params: &[],
    shared_params: &[TIES],
    build: |setup| Backfill::Never.policy(setup.cluster),
};
