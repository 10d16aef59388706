//! By how much a study delays arrivals at random, so that its seeds show what chance can do.

use super::RunSpec;
use crate::kinds::Dataset;
use serde::{Deserialize, Serialize};

/// In seconds. There are none if jobs do not arrive over time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Delays {
    /// A minute, or half the mean gap between arrivals if that is less.
    pub usual: Option<f64>,
    /// The policy that models the log's own system, and what the log cuts its times to.
    resolution: Option<(String, f64)>,
}

impl Delays {
    pub fn of(dataset: &Dataset) -> Delays {
        let Ok(input) = dataset.simulable() else { return Delays::default() };
        let usual = || {
            let jobs = &Some(&input.trace.workload).filter(|workload| workload.has_times())?.jobs;
            let gap = (jobs.last()?.submit - jobs.first()?.submit).as_seconds() / jobs.len() as f64;
            Some(((gap / 2.0).min(60.0) * 1e4).round() / 1e4).filter(|&most| most > 0.0)
        };
        let usual = usual();
        let resolution = usual.and(dataset.kind.about().resolution_s);
        Delays { usual, resolution: resolution.map(|most| (input.policy.into(), most)) }
    }

    /// A model with seeds of its own needs no usual delay. But those seeds all share the log's exact
    /// ties, and one lucky tie would pass for an effect.
    pub fn against_ties(&self, spec: &RunSpec) -> Option<f64> {
        let (model, most) = self.resolution.as_ref()?;
        spec.policy.as_ref().is_none_or(|policy| policy == model).then_some(*most)
    }
}
