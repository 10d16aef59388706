//! The schedulers. Each is one file and one line in `POLICIES`, and inherits the shared tests.

mod batch;
mod nodes;
mod opening;
mod place;
mod plan;
mod pool;
mod sites;
mod slurm;

pub use batch::TIES;
pub use place::DECIDE_AT_ONCE;
pub use plan::grasp::POINT;
pub use plan::{BUDGET, DEADLINE, TIME_WEIGHT};
pub use sites::{PREDICTOR, WAITS};

use crate::kernel::Policy;
use crate::model::workflow::Plan;
use crate::model::{Cluster, Family, Param, Result, Settings, Workload, unknown_name};
use std::rc::Rc;

pub const POLICIES: &[Entry] = &[
    batch::fcfs::ENTRY,
    batch::easy::ENTRY,
    batch::sjbf::ENTRY,
    batch::conservative::ENTRY,
    slurm::ENTRY,
    place::first_fit::ENTRY,
    place::best_fit::ENTRY,
    place::lrr::ENTRY,
    place::bra::ENTRY,
    place::dics::ENTRY,
    place::pgcs4ei::ENTRY,
    place::random::ENTRY,
    place::dot_product::ENTRY,
    place::gpu_packing::ENTRY,
    place::gpu_clustering::ENTRY,
    place::fgd::ENTRY,
    place::pwr::ENTRY,
    place::kube::ENTRY,
    place::foresight::ENTRY,
    plan::heft::ENTRY,
    plan::cpop::ENTRY,
    plan::waves::MIN_MIN,
    plan::waves::MAX_MIN,
    plan::grasp::ENTRY,
    pool::WORK_QUEUE,
    pool::TASKVINE,
    sites::RANDOM_SITE,
    sites::LEAST_WAIT,
    sites::LEAST_COMPLETION,
    sites::LATE_BINDING,
];

pub struct Entry {
    pub name: &'static str,
    pub about: &'static str,
    pub family: Family,
    /// Its own; `all_params` adds those of its family.
    pub params: &'static [Param],
    build: fn(&Setup) -> Box<dyn Policy>,
}

/// What a policy may know before the first job arrives.
pub struct Setup<'a> {
    /// For how common each kind of job is, and nothing else.
    pub workload: &'a Workload,
    pub seed: u64,
    pub cluster: &'a Cluster,
    pub settings: &'a Settings,
    /// The nodes in the order that breaks ties between equal scores.
    pub node_order: &'a [usize],
    /// What a search with these settings found before, if one did.
    pub known_plans: Rc<[Plan]>,
}

impl Entry {
    pub fn instantiate(&self, setup: &Setup) -> Box<dyn Policy> {
        opening::around((self.build)(setup), setup)
    }

    pub fn all_params(&self) -> impl Iterator<Item = &'static Param> + use<> {
        let shared: &[Param] = match self.family {
            Family::Batch => &[TIES],
            Family::Placement => place::PARAMS,
            Family::Slurm => &[],
            Family::Workflow => plan::GOALS,
            Family::Pool => pool::PARAMS,
            Family::Sites => sites::PARAMS,
        };
        self.params.iter().chain(shared)
    }
}

pub fn find(name: &str) -> Result<&'static Entry> {
    let entry = POLICIES.iter().find(|entry| entry.name.eq_ignore_ascii_case(name.trim()));
    entry.ok_or_else(|| unknown_name("policy", name, POLICIES.iter().map(|entry| entry.name)))
}
