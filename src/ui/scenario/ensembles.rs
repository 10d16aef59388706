//! Makes the further runs of each ensemble while nothing else is asked of the worker, so that a
//! run shows at once and its interval narrows afterwards. Helpers on the other cores share them.

use crate::model::CompactSort;
use crate::protocol::{Missing, Reply, Request, Sampled, Scene, SceneId};
use crate::report::Report;
use crate::scenario::RunSpec;
use crate::ui::shell::client::{Answer, Client};
use crate::ui::shell::store::{Shared, Store};
use crate::ui::studies::sweep_workers;
use futures_util::future::LocalBoxFuture;
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::rc::Rc;

/// The helpers together hold at most so many jobs. Each job's wait also passes through the page.
const JOBS_HELD: f64 = 300_000.0;
const MOST_HELPERS: f64 = 3.0;

/// A scene, and a position in its ensemble.
type Place = (SceneId, usize);

/// Who works on the ensembles of one input.
#[derive(Default)]
struct Workers {
    /// The worker that has the scenes.
    main: Option<Rc<Client>>,
    is_main_busy: bool,
    /// For the run in progress.
    has_looked_ahead: bool,
    idle_helpers: Vec<Helper>,
    /// Those that were started, even if they have failed since.
    helpers: usize,
    taken: Vec<Place>,
}

/// A further worker that has the input open.
struct Helper {
    client: Rc<Client>,
    /// A run that it began before any scene asked for it.
    begun: Option<(RunSpec, LocalBoxFuture<'static, Answer>)>,
}

impl Helper {
    fn has_begun(&self, spec: &RunSpec) -> bool {
        self.begun.as_ref().is_some_and(|begun| begun.0 == *spec)
    }

    fn begin(&mut self, spec: RunSpec) {
        if !self.has_begun(&spec) {
            self.begun = Some((spec.clone(), Box::pin(self.client.ask(&Request::Sample(spec)))));
        }
    }

    async fn sample(&mut self, spec: RunSpec) -> Option<Box<Sampled>> {
        self.begin(spec);
        match self.begun.take()?.1.await.0 {
            Reply::Sampled(run) => Some(run),
            _ => None,
        }
    }
}

type Books = RwSignal<Workers, LocalStorage>;

impl Store {
    /// With what the scene's ensemble says so far.
    pub fn report(self, scene: &Scene) -> Report {
        self.refined.with(|all| all.get(&scene.id).map_or(&scene.report, |own| &own.0).clone())
    }

    fn with_missing<T>(self, scene: &Scene, read: impl FnOnce(&Missing) -> T) -> T {
        self.refined.with(|all| read(all.get(&scene.id).map_or(&scene.missing, |own| &own.1)))
    }

    pub fn runs_left(self, scene: &Scene) -> usize {
        self.with_missing(scene, Vec::len)
    }

    /// The runs that nobody has taken, those of the scene on show first.
    fn untaken(self, taken: &[Place]) -> Vec<(Shared<Scene>, usize, RunSpec)> {
        let (mut scenes, shown) = (self.runs.get(), self.shown.get());
        scenes.sort_compactly_by_key(|scene| Some(scene) != shown.as_ref());
        let of_scene = |scene: Shared<Scene>| {
            let missing = self.with_missing(&scene, Vec::clone);
            missing.into_iter().map(move |(at, spec)| (scene.clone(), at, spec))
        };
        scenes
            .into_iter()
            .flat_map(of_scene)
            .filter(|run| !taken.contains(&(run.0.id, run.1)))
            .collect()
    }
}

pub fn install(store: Store) {
    let books = Books::new_local(Workers::default());
    Effect::new(move |_| {
        books.track();
        store.overview.track();
        let (mut workers, main) = (books.write_untracked(), store.client());
        if workers.main.as_ref().map(Rc::as_ptr) != main.as_ref().map(Rc::as_ptr) {
            *workers = Workers { main: main.clone(), ..Workers::default() };
        }
        let Some(main) = main else { return };
        let done = store.busy.with(|busy| Some(busy.as_ref()?.progress.done));
        let is_under_way = done.is_some_and(|done| done > 0.0);
        let has_looked_ahead = std::mem::replace(&mut workers.has_looked_ahead, is_under_way);
        let team = Team { store, books, main };
        // While a run is in progress, a request for another would replace it.
        if done.is_none() {
            team.share_out(&mut workers);
        } else if is_under_way && !has_looked_ahead && !workers.idle_helpers.is_empty() {
            spawn_local(team.look_ahead());
        }
    });
}

/// The way to the books of the input that `main` has open.
#[derive(Clone)]
struct Team {
    store: Store,
    books: Books,
    main: Rc<Client>,
}

impl Team {
    fn share_out(&self, workers: &mut Workers) {
        for (scene, position, spec) in self.store.untaken(&workers.taken) {
            let idle = &mut workers.idle_helpers;
            let ahead = idle.iter().position(|helper| helper.has_begun(&spec));
            let helper = ahead.map(|at| idle.remove(at)).or_else(|| idle.pop());
            if helper.is_none() && std::mem::replace(&mut workers.is_main_busy, true) {
                let cores = window().navigator().hardware_concurrency();
                let room = JOBS_HELD / scene.report.value("jobs").unwrap_or(1.0);
                if workers.helpers >= (cores - 1.0).min(room).min(MOST_HELPERS) as usize {
                    return;
                }
                workers.helpers += 1;
                spawn_local(self.clone().hire());
                continue;
            }
            workers.taken.push((scene.id, position));
            match helper {
                Some(helper) => spawn_local(self.clone().sample(helper, scene, position, spec)),
                None => spawn_local(self.clone().refine(scene, position)),
            }
        }
    }

    /// Sets idle helpers to the ensemble of the run in progress.
    async fn look_ahead(self) {
        let Reply::Upcoming(specs) = self.main.ask(&Request::Upcoming).await.0 else { return };
        self.while_open(|workers| {
            workers.idle_helpers.iter_mut().zip(specs).for_each(|(helper, spec)| helper.begin(spec))
        });
    }

    fn refine(self, scene: Shared<Scene>, position: usize) -> impl Future<Output = ()> {
        let answer = self.main.ask(&Request::Refine(scene.id, position));
        async move {
            let reply = answer.await.0;
            self.conclude(&scene, position, reply, |workers| workers.is_main_busy = false);
        }
    }

    async fn sample(
        self,
        mut helper: Helper,
        scene: Shared<Scene>,
        position: usize,
        spec: RunSpec,
    ) {
        let Some(run) = helper.sample(spec).await else {
            // The helper is let go. The main worker will make this run, and say what is wrong with it.
            return self.conclude(&scene, position, Reply::Cancelled, |_| {});
        };
        let reply = self.main.ask(&Request::Record(scene.id, position, run)).await.0;
        self.conclude(&scene, position, reply, |workers| workers.idle_helpers.push(helper));
    }

    fn conclude(
        &self,
        scene: &Scene,
        position: usize,
        reply: Reply,
        free: impl FnOnce(&mut Workers),
    ) {
        self.while_open(|workers| {
            record(self.store, scene, reply);
            workers.taken.retain(|place| *place != (scene.id, position));
            free(workers);
        });
    }

    async fn hire(self) {
        let (client, source) = (Client::start(), untrack(|| self.store.source()));
        if sweep_workers::open(&client, &source, &self.store.period()).await.is_ok() {
            self.while_open(|workers| workers.idle_helpers.push(Helper { client, begun: None }));
        }
    }

    /// Does nothing if another input has been opened meanwhile.
    fn while_open(&self, change: impl FnOnce(&mut Workers)) {
        if self.store.has_open(&self.main) {
            self.books.update(change);
        }
    }
}

fn record(store: Store, scene: &Scene, reply: Reply) {
    let state = match reply {
        Reply::Refined(report, missing) => (*report, missing),
        Reply::Failed(error) => {
            store.error.set(Some(error.to_string()));
            (untrack(|| store.report(scene)), Vec::new())
        }
        // Other work came first, and it is asked for again afterwards.
        _ => return,
    };
    store.refined.update(|all| _ = all.insert(scene.id, state));
}
