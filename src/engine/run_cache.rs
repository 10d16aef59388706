//! What earlier runs of a session gave, so that a later one need not work it out again.

use crate::analysis::effect::Member;
use crate::model::Run;
use crate::model::workflow::Plan;
use crate::scenario::{Prepared, RunSpec};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Enough for the ensembles of two policies.
const BASELINES_KEPT: usize = 32;

/// Clones share their contents, also between threads.
#[derive(Clone, Default)]
pub struct RunCache(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    /// The ensembles' runs that change no setting, the newest last.
    baselines: Vec<(RunSpec, Arc<Member>)>,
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

    pub fn keep_plans(&self, prepared: &Prepared, run: &Run) {
        if !run.plans().is_empty() {
            self.contents().search = (search_of(prepared), run.plans().clone());
        }
    }

    pub fn keep_member(&self, spec: &RunSpec, member: Arc<Member>) {
        let baselines = &mut self.contents().baselines;
        baselines.retain(|known| known.0 != *spec);
        baselines.drain(..baselines.len().saturating_sub(BASELINES_KEPT));
        baselines.push((spec.clone(), member));
    }

    pub fn member(&self, spec: &RunSpec) -> Option<Arc<Member>> {
        self.contents().baselines.iter().find(|known| known.0 == *spec).map(|known| known.1.clone())
    }

    pub fn plans(&self, prepared: &Prepared) -> Arc<[Plan]> {
        let (search, plans) = &self.contents().search;
        if *search == search_of(prepared) { plans.clone() } else { Arc::default() }
    }
}
