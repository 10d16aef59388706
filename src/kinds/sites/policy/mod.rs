//! Where to submit pilots for a bag of tasks. The sites' queues are simulated first, each on the
//! kernel by itself; the pilots then join a pool's manager as their waits end.

#[rustfmt::skip]
mod params;
mod predict;
mod queue;
mod trial;

pub use params::{PARAMS, PREDICTOR, WAITS};

use crate::kernel::{Pass, Policy, State, Trigger};
use crate::model::sites::Study;
use crate::model::{Annex, Cause, JobId, Progress, Result};
use crate::parts::pool::Manager;
use crate::parts::{Entry, Setup};
use std::sync::Arc;
use trial::{Experiment, Routing};

pub const RANDOM_SITE: Entry = Entry {
    name: "random-site",
    about: "The whole bag goes to one site, chosen at random.",
    params: &[],
    shared_params: PARAMS,
    build: |setup| Pilots::policy(setup, Routing::Random),
};

pub const LEAST_WAIT: Entry = Entry {
    name: "least-wait",
    about: "The whole bag goes to the site with the shortest predicted wait.",
    params: &[],
    shared_params: PARAMS,
    build: |setup| Pilots::policy(setup, Routing::LeastWait),
};

pub const LEAST_COMPLETION: Entry = Entry {
    name: "least-completion",
    about: "The whole bag goes to the site where it is predicted to be done first.",
    params: &[],
    shared_params: PARAMS,
    build: |setup| Pilots::policy(setup, Routing::LeastCompletion),
};

pub const LATE_BINDING: Entry = Entry {
    name: "late-binding",
    about: "Pilots wait at every site, and whichever starts takes tasks from one queue.",
    params: &[],
    shared_params: PARAMS,
    build: |setup| Pilots::policy(setup, Routing::Everywhere),
};

#[derive(Clone)]
struct Pilots {
    experiment: Arc<Experiment>,
    study: Study,
    manager: Manager,
}

impl Pilots {
    /// The first seed is the run's own, and its pilots join the manager.
    fn run_trial(&mut self, state: &mut State) -> Result<()> {
        let (is_own, mut work) = (self.study.trials.is_empty(), 0);
        let pilots = self.experiment.run_trial(&mut self.study, &mut work)?;
        state.spend(work);
        if is_own {
            self.study.queues = self.experiment.queue_figures()?;
            for pilot in pilots {
                self.manager.add_pilot(pilot.node, state.now(), pilot.wait, pilot.wall_time);
            }
        }
        Ok(())
    }

    fn policy(setup: &Setup, routing: Routing) -> Box<dyn Policy> {
        let experiment = Arc::new(Experiment::new(setup, routing));
        Box::new(Pilots {
            experiment,
            study: Study::default(),
            manager: Manager::for_pilots(setup),
        })
    }
}

impl Policy for Pilots {
    fn arrived(&mut self, job: JobId, state: &State) {
        self.manager.arrived(job, state);
    }

    fn released(&mut self, attempt: usize, state: &State) {
        self.manager.released(attempt, state);
    }

    fn schedule(&mut self, trigger: Trigger, state: &mut State) -> Pass {
        while self.study.trials.len() < self.experiment.trials {
            if state.is_out_of_budget() {
                return Pass::Paused;
            }
            if let Err(error) = self.run_trial(state) {
                state.abort(error);
                return Pass::Done;
            }
        }
        let pass = self.manager.schedule(trigger, state);
        self.manager.cancel_waiting_pilots(state.now());
        pass
    }

    fn why_waiting(&self, job: JobId, state: &State) -> Cause {
        self.manager.why_waiting(job, state)
    }

    fn sees_impossible_jobs(&self) -> bool {
        true
    }

    fn progress(&self) -> Option<Progress> {
        Some((self.study.trials.len() as f64 / self.experiment.trials as f64).into())
    }

    fn conclude(&mut self, state: &State) -> Annex {
        Annex::Pilots(self.manager.close(state), Arc::new(std::mem::take(&mut self.study)))
    }
}
