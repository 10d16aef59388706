//! First fit: every node scores the same, so the tie-break decides.

use super::ranking::{self, Candidate};
use crate::model::Demand;
use crate::parts::Entry;

pub const ENTRY: Entry = Entry {
    name: "first-fit",
    about: "The first node that has room.",
    params: &[],
    shared_params: super::PARAMS,
    build: |setup| ranking::policy(|_: &Candidate, _: &Demand| 0.0, setup),
};
