//! What earlier runs of a session gave, so that a later one need not work it out again.

use crate::model::workflow::Plan;
use crate::model::{Report, Run};
use crate::policy::POINT;
use crate::scenario::{RunSpec, workflow};
use std::cell::RefCell;
use std::rc::Rc;

/// Clones share their contents.
#[derive(Clone, Default)]
pub struct Memory(Rc<RefCell<Contents>>);

#[derive(Default)]
struct Contents {
    /// Of the runs that change no setting.
    baselines: Vec<(RunSpec, Report)>,
    /// The last search and its plans.
    search: (RunSpec, Rc<[Plan]>),
}

/// Without what only matters once the plans are made.
fn search_of(spec: &RunSpec) -> RunSpec {
    let mut search = RunSpec { digest: None, ..spec.clone() };
    search.set.0.retain(|key, _| ![POINT.key, workflow::NOISE.key].contains(&key.as_str()));
    search
}

impl Memory {
    pub fn keep(&self, spec: &RunSpec, report: &Report, run: &Run) {
        if spec.set.is_empty() && self.report(spec).is_none() {
            self.0.borrow_mut().baselines.push((spec.clone(), report.clone()));
        }
        if !run.annex.plans.is_empty() {
            self.0.borrow_mut().search = (search_of(spec), run.annex.plans.clone());
        }
    }

    /// Of the run with this policy and seed that changes no setting.
    pub fn report(&self, spec: &RunSpec) -> Option<Report> {
        let contents = self.0.borrow();
        let mut known = contents.baselines.iter();
        known
            .find(|known| (&known.0.policy, known.0.seed) == (&spec.policy, spec.seed))
            .map(|known| known.1.clone())
    }

    pub fn plans(&self, spec: &RunSpec) -> Rc<[Plan]> {
        let (search, plans) = &self.0.borrow().search;
        if *search == search_of(spec) { plans.clone() } else { Rc::default() }
    }
}
