//! Supercomputers that take pilots: jobs which, once started, work as a pool's workers.
//! A site is a node group, and each of its nodes is one pilot.

use super::pool::{PoolBuilder, Request};
use super::units::{counted, share};
use super::{Cluster, Machine, NewJob, NodeGroup, Provenance, Series, SiteProfile, Time, Trace};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub profile: Arc<SiteProfile>,
    pub nodes: i64,
    /// The share of its nodes that other people's jobs keep busy.
    pub load: f64,
}

impl Site {
    pub fn new(profile: SiteProfile) -> Site {
        Site { profile: Arc::new(profile), nodes: 128, load: 0.9 }
    }

    /// The smallest size that is charged; 1 for a site known only by its waits.
    pub fn cores_per_node(&self) -> i64 {
        self.profile
            .sizes
            .iter()
            .map(|size| i64::from(size.charged_cores))
            .min()
            .unwrap_or(1)
            .max(1)
    }

    /// Whole nodes for so many cores.
    pub fn nodes_for(&self, cores: i64) -> i64 {
        (cores + self.cores_per_node() - 1) / self.cores_per_node()
    }

    pub fn describe(&self) -> String {
        let measured = counted(self.profile.waits.len() as f64, "measured wait");
        let queue = format!(
            "{} of {} cores, {} busy",
            counted(self.nodes as f64, "node"),
            self.cores_per_node(),
            share(self.load, 1.0)
        );
        let parts = [
            (!self.profile.sizes.is_empty()).then_some(queue),
            (!self.profile.waits.is_empty()).then_some(measured),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }

    /// With one pilot at each; but beside sites with profiles, none at those known only by their waits.
    pub fn cluster(sites: Vec<Site>) -> Cluster {
        let has_profiles = sites.iter().any(|site| !site.profile.sizes.is_empty());
        let group = |site: Site| {
            (
                usize::from(!has_profiles || !site.profile.sizes.is_empty()),
                NodeGroup {
                    name: site.profile.name.clone(),
                    machine: Machine::Pilot(site),
                    ..NodeGroup::default()
                },
            )
        };
        Cluster {
            provenance: Provenance::Assumed,
            ..Cluster::of_groups(sites.into_iter().map(group))
        }
    }
}

/// Equal tasks of one core, all there at time zero.
pub fn bag(tasks: usize, runtime: Time) -> Trace {
    let request = Request { asks: [Some(1), None, None, Some(0)], ..Request::default() };
    let mut pool = PoolBuilder::default();
    for number in 1..=tasks {
        pool.push(NewJob { name: &number.to_string(), runtime, ..NewJob::default() }, &request, 0);
    }
    pool.finish()
}

/// The same bag under many seeds; the first is the run's own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Study {
    pub trials: Vec<Trial>,
    /// For each site and seed: the predicted wait, the real one, and whether the prediction's interval held it.
    pub predictions: Vec<(Time, Time, bool)>,
    /// Empty when waits are drawn from measured ones.
    pub queues: Vec<QueueFigures>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trial {
    /// `None` if the pilots' wall time ran out first.
    pub completion: Option<Time>,
    /// Of the pilots that were submitted, had none been cancelled.
    pub first_start: Time,
    pub last_start: Time,
    pub charged_core_hours: f64,
    pub idle_core_hours: f64,
}

/// A site's queue without our pilots, after its warm-up.
#[derive(Clone, Debug, PartialEq)]
pub struct QueueFigures {
    pub site: String,
    pub arrivals_per_hour: f64,
    pub mean_wait_s: f64,
    pub mean_length: f64,
    pub busy_pct: f64,
    /// Jobs waiting, from the bag's submission on.
    pub waiting: Series,
}
