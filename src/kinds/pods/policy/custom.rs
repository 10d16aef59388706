//! The user's formulas. As with the other placement policies, a job that does not fit holds up no other.

use super::UNPLACED;
use crate::model::Param;
use crate::parts::Entry;
use crate::parts::custom::{self, FOR_BATCH, ORDER, SCORE};

const BACKFILL: Param = Param { default: "any", ..custom::BACKFILL };

pub const ENTRY: Entry = Entry {
    params: &[SCORE, ORDER, BACKFILL],
    shared_params: &[UNPLACED],
    build: |setup| custom::policy(setup, &BACKFILL, setup.settings.text(&UNPLACED) == "drop"),
    ..FOR_BATCH
};
