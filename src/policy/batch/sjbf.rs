//! EASY with the shortest job backfilled first (Tsafrir, Etsion and Feitelson, 2007).

use super::queue::Backfill;
use crate::model::Family;
use crate::policy::Entry;

pub const ENTRY: Entry = Entry {
    name: "sjbf",
    about: "EASY backfilling that tries the shortest jobs first.",
    family: Family::Batch,
    params: &[],
    build: |setup| Backfill::ShortestFirst.policy(setup.cluster),
};
