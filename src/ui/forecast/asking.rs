//! Keeps a forecast for the run on show while the Forecast tab is open. Its likely future then takes
//! that run's place in the pictures, and gives it back when the tab is left.

use crate::protocol::{Reply, Request, Scene};
use crate::report::forecast::{Forecast, ForecastQuery};
use crate::ui::shell::actions::failure;
use crate::ui::shell::store::{Shared, Store};
use crate::view::Tab;
use js_sys::Array;
use leptos::prelude::*;
use leptos::task::spawn_local;

/// The run whose settings hold, and the question. The page itself picks out a job.
type Asked = (Shared<Scene>, ForecastQuery);

pub struct Foreseen {
    asked: Asked,
    pub forecast: Forecast,
    scene: Shared<Scene>,
}

#[derive(Clone, Copy, Default)]
pub struct Forecasts {
    pub query: RwSignal<ForecastQuery>,
    latest: RwSignal<Option<Shared<Foreseen>>>,
    /// What was last asked, so that a refusal or Cancel does not lead to asking again.
    pub tried: RwSignal<Option<Asked>>,
}

impl Store {
    pub fn shows_future(self) -> bool {
        self.shown.with(|scene| scene.as_ref().is_some_and(|scene| scene.now.is_some()))
    }

    /// The run on show, or the one whose likely future is.
    pub fn shown_run(self) -> Option<Shared<Scene>> {
        match self.forecasts.latest.get() {
            Some(latest) if self.shows_future() => Some(latest.asked.0.clone()),
            _ => self.shown.get(),
        }
    }

    fn asked(self) -> Option<Asked> {
        Some((
            self.shown_run()?,
            ForecastQuery { job: String::new(), ..self.forecasts.query.get() },
        ))
    }

    /// An answer stands only under its own question.
    pub fn foreseen(self) -> Option<Shared<Foreseen>> {
        self.forecasts.latest.get().filter(|latest| Some(&latest.asked) == self.asked().as_ref())
    }

    /// A new job's options, and the job that is sought, may hold names.
    pub fn forecast_in_link(self) -> Option<ForecastQuery> {
        let query = self.forecasts.query.get();
        let is_asked = self.chosen_tab.get() == Tab::Forecast || query != ForecastQuery::default();
        is_asked.then(|| match self.anonymous.get() {
            true => ForecastQuery { at: query.at, ..ForecastQuery::default() },
            false => query,
        })
    }

    fn turn_to(self, scene: Shared<Scene>) {
        let now = scene.now;
        self.playing.set(false);
        self.zoomed.set(None);
        self.show(scene);
        if let Some(now) = now {
            self.seek(now);
        }
    }

    fn foresee(self, asked: Asked) {
        let (Some(client), task) = (self.client(), "Simulating futures") else { return };
        self.forecasts.tried.set(Some(asked.clone()));
        let action = self.begin(task.into());
        let spec = asked.0.spec.clone().unwrap_or_default();
        let request = Request::Forecast(asked.1.clone(), spec);
        let answer = client.send(&request, &Array::new(), self.progress(action, task.into()));
        spawn_local(async move {
            match answer.await.0 {
                Reply::Foreseen(forecast, scene) if self.is_current(action) => {
                    let (spec, groups) = (asked.0.spec.clone(), asked.0.groups.clone());
                    let scene = Shared::new(Scene { spec, groups, ..*scene });
                    let foreseen = Foreseen { asked, forecast: *forecast, scene };
                    self.forecasts.latest.set(Some(Shared::new(foreseen)));
                    self.forecasts.tried.set(None);
                    self.end(action, None);
                }
                other => self.end(action, Some(failure(other))),
            }
        });
    }
}

pub fn install(store: Store) {
    Effect::new(move |_| {
        let (asked, is_open) = (store.asked()?, store.tab() == Tab::Forecast);
        let foreseen = store.foreseen().filter(|_| is_open);
        let wanted = foreseen.as_ref().map_or(&asked.0, |foreseen| &foreseen.scene).clone();
        let is_idle = store.busy.with(Option::is_none);
        if store.shown.get().as_ref() != Some(&wanted) {
            untrack(|| store.turn_to(wanted));
        }
        if is_open
            && is_idle
            && foreseen.is_none()
            && store.forecasts.tried.get().as_ref() != Some(&asked)
        {
            untrack(|| store.foresee(asked));
        }
        Some(())
    });
}
