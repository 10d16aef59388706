//! Several workers that each open the same input, for sweeps, repeats and sizing. They keep only
//! each run's figures, and end with the action that started them.

use crate::model::{Period, Result};
use crate::protocol::{Reply, Request};
use crate::report::{Report, Results};
use crate::scenario::RunSpec;
use crate::scenario::sweep::Sweep;
use crate::ui::shell::actions::Outcome;
use crate::ui::shell::client::Client;
use crate::ui::shell::store::Store;
use crate::ui::start::opening;
use crate::ui::start::source::{HeldFile, Source};
use futures_util::future::try_join_all;
use leptos::prelude::*;
use std::cell::RefCell;
use std::rc::Rc;

/// The workers together hold at most this many jobs, about 1 GB.
const JOBS_HELD: f64 = 4e6;
const MOST_WORKERS: f64 = 8.0;

pub struct SweepWorkers {
    store: Store,
    pub action: u32,
    pub clients: Vec<Rc<Client>>,
}

impl Store {
    /// Gives `work` a crew, as the action in progress.
    pub fn with_crew(
        self,
        task: &str,
        work: impl AsyncFnOnce(&SweepWorkers) -> Outcome<()> + 'static,
    ) {
        let (action, source) = (self.begin(task.to_owned()), untrack(|| self.source()));
        let period = self.period();
        let jobs =
            self.shown.get_untracked().and_then(|scene| scene.report.value("jobs")).unwrap_or(1.0);
        let count = window()
            .navigator()
            .hardware_concurrency()
            .min(JOBS_HELD / jobs)
            .clamp(1.0, MOST_WORKERS);
        let crew = SweepWorkers {
            store: self,
            action,
            clients: (0..count as usize).map(|_| Client::start()).collect(),
        };
        self.resources.update_value(|resources| resources.crew = crew.clients.clone());
        leptos::task::spawn_local(async move {
            let outcome = async {
                crew.open(&source, &period).await?;
                work(&crew).await
            };
            let error = outcome.await.err();
            for client in &crew.clients {
                client.terminate();
            }
            self.end(action, error);
        });
    }
}

pub async fn open(client: &Client, source: &Source, period: &Period) -> Outcome<()> {
    let (request, files) = source.request();
    match client.send(&request, &files, Box::new(|_| ())).await.0 {
        Reply::Opened(mut overview) => opening::cover(client, &mut overview, period).await,
        other => Err(crate::ui::shell::actions::failure(other)),
    }
}

impl SweepWorkers {
    async fn open(&self, source: &Source, period: &Period) -> Outcome<()> {
        try_join_all(self.clients.iter().map(|client| open(client, source, period))).await.map(drop)
    }

    /// `receive` gets each run's position and outcome as it ends; its error stops the rest.
    pub async fn measure(
        &self,
        specs: &[RunSpec],
        receive: impl FnMut(usize, Result<Report>) -> Result<()>,
    ) -> Outcome<()> {
        let (waiting, receive) = (RefCell::new(specs.iter().enumerate()), RefCell::new(receive));
        let next = || waiting.borrow_mut().next();
        let work = async |client: &Rc<Client>| {
            while let Some((position, spec)) = next() {
                let outcome = match client.ask(&Request::Measure(spec.clone())).await.0 {
                    Reply::Measured(report) => Ok(*report),
                    Reply::Failed(error) if !client.has_ended() => Err(error),
                    other => return Err(crate::ui::shell::actions::failure(other)),
                };
                receive.borrow_mut()(position, outcome).map_err(|error| error.to_string())?;
                if self.store.is_current(self.action) {
                    let done = (position + 1) as f64 / specs.len() as f64;
                    if let Some(busy) = &mut *self.store.busy.write() {
                        busy.progress.done = done;
                    }
                }
            }
            Ok(())
        };
        try_join_all(self.clients.iter().map(work)).await.map(drop)
    }

    /// Fills `results` as the runs end. The old ones stand until the first does; `begin` is called then.
    /// The runs are shared equally between what is open and the `others`.
    pub async fn sweep(
        &self,
        sweep: &Sweep,
        results: RwSignal<Option<Results>>,
        others: &[HeldFile],
        begin: impl FnOnce(),
    ) -> Outcome<()> {
        let mut begin = Some(begin);
        let mut add = |position: usize, report: Result<Report>| {
            let (spec, report) = (&sweep.runs[position], report?);
            if let Some(begin) = begin.take() {
                begin();
                results.set(Some(Results::new(sweep.grid.clone())));
            }
            if let Some(results) = &mut *results.write() {
                results.add(position, &spec.set, spec.seed, &report);
            }
            Ok(())
        };
        let each = sweep.runs.len() / (others.len() + 1);
        for (trace, specs) in sweep.runs.chunks(each).enumerate() {
            if let Some(other) = trace.checked_sub(1) {
                self.open(&Source::Files(vec![others[other].clone()]), &Period::default()).await?;
            }
            self.measure(specs, |position, report| add(trace * each + position, report)).await?;
        }
        Ok(())
    }
}
