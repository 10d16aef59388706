//! A forecast: many futures of one moment, each simulated until the waiting jobs have started.
//! This keeps the books; the caller simulates, in any order.

mod conclude;
mod in_report;
mod likely;
mod serving;
mod unfolding;

pub use serving::Foreseeing;
pub use unfolding::{Sample, Unfolding};

use super::Session;
use crate::kinds::{Asked, Dataset, Future, Outlook, Subject};
use crate::model::{Error, Result, Span, Workload, unknown_name};
use crate::read::values;
use crate::report::forecast::{ForecastQuery, NEW};
use crate::scenario::{self, Prepared, RunSpec};
use std::sync::Arc;

/// There are as many futures as make about this many jobs, within the bounds below.
const JOBS_IN_ALL: usize = 50_000;
/// With fewer, the 10th and 90th percentiles would be the extremes.
const FEWEST_FUTURES: usize = 14;
const MOST_FUTURES: usize = 100;

pub struct Forecasting {
    outlook: Box<dyn Outlook>,
    dataset: Dataset,
    log: Arc<Workload>,
    spec: RunSpec,
    futures: usize,
    /// The positions of the waiting jobs that are asked for.
    wanted: Vec<usize>,
}

impl Forecasting {
    /// `spec` gives the first seed, and settings that hold from now on.
    #[inline(never)]
    pub fn new(
        session: &Session,
        query: &ForecastQuery,
        spec: &RunSpec,
        futures: Option<usize>,
    ) -> Result<Forecasting> {
        let dataset = session.dataset.clone();
        let input = dataset.simulable()?;
        let log = input.trace.workload.clone();
        let at = Some(query.at.trim()).filter(|at| !at.is_empty());
        let at = at.map(|at| values::instant("the moment", at, log.clock)).transpose()?;
        let outlook = dataset.kind.outlook(input, &Asked { at, submit: &query.submit })?;
        if spec.policy.as_ref().is_some_and(|policy| policy != input.policy) {
            return Err(Error::usage(format!(
                "a forecast is made with the policy {}",
                input.policy
            )));
        }
        let size = outlook.running() + outlook.waiting().len();
        Ok(Forecasting {
            wanted: wanted(&*outlook, &log, query.job.trim())?,
            futures: futures
                .unwrap_or((JOBS_IN_ALL / size.max(1)).clamp(FEWEST_FUTURES, MOST_FUTURES)),
            spec: RunSpec { digest: None, ..spec.clone() },
            outlook,
            dataset,
            log,
        })
    }

    /// How many simulations it takes: every future, for each way to submit a new job.
    pub fn tasks(&self) -> usize {
        self.futures * self.outlook.variants().len().max(1)
    }

    pub fn begin(&self, task: usize) -> Result<Unfolding> {
        let (future, prepared) = self.prepare(task, None)?;
        let waiting = if task < self.futures { &self.wanted[..] } else { &[] };
        Ok(Unfolding::new(&prepared, future, self.outlook.now(), waiting, task == 0))
    }

    fn dataset_of(&self, future: &Future) -> Dataset {
        Dataset { subject: Subject::Simulable(future.input.clone()), ..self.dataset.clone() }
    }

    fn prepare(&self, task: usize, shown: Option<Span>) -> Result<(Future, Prepared)> {
        let seed = self.spec.seed.wrapping_add((task % self.futures) as u64);
        let future = self.outlook.draw(seed, task / self.futures, shown);
        let dataset = self.dataset_of(&future);
        let prepared = scenario::prepare(&dataset, None, &RunSpec { seed, ..self.spec.clone() })?;
        Ok((future, prepared))
    }
}

/// All, or those with this name, or the tasks of the array with it.
fn wanted(outlook: &dyn Outlook, log: &Workload, name: &str) -> Result<Vec<usize>> {
    let names = || outlook.waiting().iter().map(|waiting| log.name(waiting.job));
    let is_meant =
        |own: &str| name.is_empty() || own == name || own.split('_').next() == Some(name);
    let found: Vec<usize> =
        names().enumerate().filter(|(_, own)| is_meant(own)).map(|it| it.0).collect();
    if name.is_empty() || !found.is_empty() || (name == NEW && !outlook.variants().is_empty()) {
        return Ok(found);
    }
    Err(match log.ids().any(|job| is_meant(log.name(job))) {
        true => Error::usage(format!(
            "job {name} is not waiting at {}",
            log.clock.instant(outlook.now())
        )),
        false => unknown_name("job", name, names()),
    })
}
