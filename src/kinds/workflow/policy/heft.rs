//! Heterogeneous Earliest Finish Time (Topcuoglu, Hariri and Wu, 2002).

use super::follow;
use super::list::{List, upward_ranks};
use crate::parts::Entry;

pub const ENTRY: Entry = Entry {
    name: "heft",
    about: "HEFT: the task with the longest way to go comes first, and takes the VM where it ends soonest. It ignores prices.",
    params: &[],
    shared_params: super::GOALS,
    build: |setup| follow(setup, |timing| List::new(timing, upward_ranks(timing).into_iter())),
};
