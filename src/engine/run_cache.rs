//! What earlier runs of a session gave, so that a later one need not work it out again.

use crate::model::Run;
use crate::model::workflow::Plan;
use crate::report::Report;
use crate::scenario::{Prepared, RunSpec};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Clones share their contents, also between threads.
#[derive(Clone, Default)]
pub struct RunCache(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    /// Of the runs that change no setting.
    baselines: Vec<(RunSpec, Report)>,
    /// The last search and its plans.
    search: (RunSpec, Arc<[Plan]>),
}

/// Without what only matters once the plans are made.
fn search_of(Prepared { spec, kind, .. }: &Prepared) -> RunSpec {
    let mut search = RunSpec { digest: None, ..spec.clone() };
    search.set.0.retain(|key, _| kind.about().after_search.iter().all(|param| param.key != key));
    search
}

impl RunCache {
    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn keep(&self, prepared: &Prepared, report: &Report, run: &Run) {
        if prepared.spec.set.is_empty() && self.report(&prepared.spec).is_none() {
            self.contents().baselines.push((prepared.spec.clone(), report.clone()));
        }
        if !run.plans().is_empty() {
            self.contents().search = (search_of(prepared), run.plans().clone());
        }
    }

    /// Of the run with this policy and seed that changes no setting.
    pub fn report(&self, spec: &RunSpec) -> Option<Report> {
        let is_same = |known: &&(RunSpec, Report)| {
            (&known.0.policy, known.0.seed) == (&spec.policy, spec.seed)
        };
        self.contents().baselines.iter().find(is_same).map(|known| known.1.clone())
    }

    pub fn plans(&self, prepared: &Prepared) -> Arc<[Plan]> {
        let (search, plans) = &self.contents().search;
        if *search == search_of(prepared) { plans.clone() } else { Arc::default() }
    }
}
