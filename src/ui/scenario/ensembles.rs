//! Makes the further runs of each ensemble while nothing else is asked of the worker, so that a
//! run shows at once and its interval narrows afterwards. Helpers on the other cores share them.

use crate::protocol::{Missing, Reply, Request, Scene, SceneId};
use crate::report::Report;
use crate::scenario::RunSpec;
use crate::ui::shell::client::Client;
use crate::ui::shell::store::{Shared, Store};
use crate::ui::studies::sweep_workers;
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
    /// They have the input open.
    idle_helpers: Vec<Rc<Client>>,
    /// Those that were started, even if they have failed since.
    helpers: usize,
    taken: Vec<Place>,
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
        scenes.sort_by_key(|scene| Some(scene) != shown.as_ref());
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
        // A request would replace a run in progress.
        let Some(main) = main.filter(|_| store.busy.with(Option::is_none)) else { return };
        for (scene, position, spec) in store.untaken(&workers.taken) {
            let cores = window().navigator().hardware_concurrency();
            let room = JOBS_HELD / scene.report.value("jobs").unwrap_or(1.0);
            let helper = if !std::mem::replace(&mut workers.is_main_busy, true) {
                None
            } else if let Some(helper) = workers.idle_helpers.pop() {
                Some(helper)
            } else {
                if workers.helpers < (cores - 1.0).min(room).min(MOST_HELPERS) as usize {
                    workers.helpers += 1;
                    spawn_local(hire(store, books, main.clone()));
                    continue;
                }
                return;
            };
            workers.taken.push((scene.id, position));
            let request = match helper {
                Some(_) => Request::Sample(spec),
                None => Request::Refine(scene.id, position),
            };
            let (answer, main) = (helper.as_ref().unwrap_or(&main).ask(&request), main.clone());
            spawn_local(async move {
                let (reply, helper) = match (answer.await.0, helper) {
                    (Reply::Sampled(run), helper) => {
                        (main.ask(&Request::Record(scene.id, position, run)).await.0, Ok(helper))
                    }
                    // The main worker will make this run, and say what is wrong with it.
                    (_, Some(_)) => (Reply::Cancelled, Err(())),
                    (reply, None) => (reply, Ok(None)),
                };
                while_open(store, books, &main, |workers| {
                    record(store, &scene, reply);
                    workers.taken.retain(|place| *place != (scene.id, position));
                    workers.is_main_busy &= !matches!(helper, Ok(None));
                    workers.idle_helpers.extend(helper.into_iter().flatten());
                });
            });
        }
    });
}

async fn hire(store: Store, books: Books, main: Rc<Client>) {
    let (helper, source) = (Client::start(), untrack(|| store.source()));
    if sweep_workers::open(&helper, &source, &store.period()).await.is_ok() {
        while_open(store, books, &main, |workers| workers.idle_helpers.push(helper));
    }
}

/// Does nothing if another input has been opened meanwhile.
fn while_open(store: Store, books: Books, main: &Rc<Client>, change: impl FnOnce(&mut Workers)) {
    if store.has_open(main) {
        books.update(change);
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
