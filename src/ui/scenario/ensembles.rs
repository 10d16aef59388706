//! Makes the further runs of each ensemble while nothing else is asked of the worker, so that a
//! run shows at once and its interval narrows afterwards.

use crate::protocol::{Reply, Request, Scene};
use crate::report::Report;
use crate::ui::shell::store::{Shared, Store};
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::rc::Rc;

impl Store {
    /// With what the scene's ensemble says so far.
    pub fn report(self, scene: &Scene) -> Report {
        self.refined.with(|all| all.get(&scene.id).map_or(&scene.report, |own| &own.0).clone())
    }

    pub fn runs_left(self, scene: &Scene) -> usize {
        self.refined.with(|all| all.get(&scene.id).map_or(scene.runs_left, |own| own.1))
    }

    /// The run on show comes first.
    fn unfinished(self) -> Option<Shared<Scene>> {
        self.shown.get().into_iter().chain(self.runs.get()).find(|run| self.runs_left(run) > 0)
    }
}

pub fn install(store: Store) {
    let is_asking = RwSignal::new(false);
    Effect::new(move |_| {
        // The request would replace a run in progress.
        if is_asking.get() || store.busy.with(Option::is_some) {
            return;
        }
        let (Some(scene), Some(client)) = (store.unfinished(), store.client()) else { return };
        let answer = client.ask(&Request::Refine(scene.id));
        is_asking.set(true);
        spawn_local(async move {
            let reply = answer.await.0;
            if store.client().is_some_and(|open| Rc::ptr_eq(&open, &client)) {
                record(store, &scene, reply);
            }
            is_asking.set(false);
        });
    });
}

fn record(store: Store, scene: &Scene, reply: Reply) {
    let state = match reply {
        Reply::Refined(report, runs_left) => (*report, runs_left),
        Reply::Failed(error) => {
            store.error.set(Some(error.to_string()));
            (untrack(|| store.report(scene)), 0)
        }
        // Other work came first, and it is asked for again afterwards.
        _ => return,
    };
    store.refined.update(|all| _ = all.insert(scene.id, state));
}
