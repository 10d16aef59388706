//! EASY with the shortest job backfilled first (Tsafrir, Etsion and Feitelson, 2007).

use crate::parts::Entry;
use crate::parts::backfill::Backfill;
use crate::parts::backfill::TIES;

pub const ENTRY: Entry = Entry {
    name: "sjbf",
    about: "EASY backfilling that tries the shortest jobs first.",
    params: &[],
    shared_params: &[TIES],
    build: |setup| Backfill::ShortestFirst.policy(setup.cluster),
};
