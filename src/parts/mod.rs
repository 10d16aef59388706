//! What several schedulers share: how a policy is declared, backfilling, node choice and bookings,
//! policies made of formulas, and the manager of a worker pool.

pub mod backfill;
pub mod custom;
pub mod nodes;
pub mod pool;

use crate::kernel::Policy;
use crate::model::workflow::Plan;
use crate::model::{Cluster, Param, Settings, Workload};
use std::sync::Arc;

/// A policy, as its kind lists it.
pub struct Entry {
    pub name: &'static str,
    pub about: &'static str,
    pub params: &'static [Param],
    /// Those that the other policies of its kind have too.
    pub shared_params: &'static [Param],
    pub build: fn(&Setup) -> Box<dyn Policy>,
}

/// What a policy may know before the first job arrives.
pub struct Setup<'a> {
    /// It holds true run times too, which only a planner or an oracle may read.
    pub workload: &'a Arc<Workload>,
    pub seed: u64,
    pub cluster: &'a Cluster,
    pub settings: &'a Settings,
    /// The nodes in the order that breaks ties between equal scores.
    pub node_order: &'a [usize],
    /// What a search with these settings found before, if one did.
    pub known_plans: Arc<[Plan]>,
}

impl Entry {
    pub fn all_params(&self) -> impl Iterator<Item = &'static Param> + use<> {
        self.params.iter().chain(self.shared_params)
    }
}
