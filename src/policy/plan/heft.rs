//! Heterogeneous Earliest Finish Time (Topcuoglu, Hariri and Wu, 2002).

use super::follow;
use super::list::{List, upward_ranks};
use crate::model::Family;
use crate::policy::Entry;

pub const ENTRY: Entry = Entry {
    name: "heft",
    about: "HEFT: the task with the longest way to go comes first, and takes the VM where it ends soonest. It ignores prices.",
    family: Family::Workflow,
    params: &[],
    build: |setup| follow(setup, |timing| List::new(timing, upward_ranks(timing).into_iter())),
};
