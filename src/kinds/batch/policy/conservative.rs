//! Conservative backfilling (Mu'alem and Feitelson, 2001).

use crate::parts::Entry;
use crate::parts::backfill::{Conservative, Profile, TIES};
use crate::parts::nodes::NodeBookings;

pub const ENTRY: Entry = Entry {
    name: "conservative",
    about: "Conservative backfilling: a job may jump the queue only if it delays nobody.",
    params: &[],
    shared_params: &[TIES],
    build: |setup| match setup.cluster.count_only {
        true => Conservative::boxed(Profile::new(setup.cluster.capacity()[0])),
        false => Conservative::boxed(NodeBookings::new(setup.cluster)),
    },
};
