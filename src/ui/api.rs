//! `window.schedarium`, for embedding pages and tests. `boot.js` defines it before this code has
//! loaded, and forwards each call to the object made here.

use super::store::Store;
use crate::model::Settings;
use crate::protocol::Scene;
use crate::scenario::RunSpec;
use futures_channel::oneshot;
use js_sys::{Function, JSON, Object, Promise, Reflect};
use leptos::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::time::Duration;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RunOptions {
    policy: Option<String>,
    set: Option<BTreeMap<String, Value>>,
    seed: Option<u64>,
}

/// Waits until nothing is loading or simulating, and the picture is drawn.
pub async fn settled(store: Store) {
    // A hidden tab may never lay out and draw, so there only the work is waited for.
    let is_busy = move || {
        store.busy.with(Option::is_some) || (store.state() == "busy" && !document().hidden())
    };
    while untrack(is_busy) {
        let (wake, woken) = oneshot::channel();
        set_timeout(move || _ = wake.send(()), Duration::from_millis(5));
        _ = woken.await;
    }
}

fn refuse(message: &str) -> JsValue {
    js_sys::Error::new(message).into()
}

fn json_of(scene: &Scene) -> Result<JsValue, JsValue> {
    JSON::parse(&scene.report.to_json().to_string())
}

async fn run(store: Store, options: JsValue) -> Result<JsValue, JsValue> {
    let text = JSON::stringify(&options)?.as_string().unwrap_or("null".into());
    let options: Option<RunOptions> =
        serde_json::from_str(&text).map_err(|error| refuse(&error.to_string()))?;
    let RunOptions { policy, set, seed } = options.unwrap_or_default();
    let as_typed = |(key, value): (String, Value)| {
        (key, value.as_str().map_or_else(|| value.to_string(), String::from))
    };
    let set = Settings(set.into_iter().flatten().map(as_typed).collect());
    settled(store).await;
    let outcome = store.run(RunSpec { policy, set, seed: seed.unwrap_or(0), digest: None }).await;
    let scene = outcome.map_err(|message| {
        refuse(if message.is_empty() { "the run was cancelled" } else { &message })
    })?;
    settled(store).await;
    json_of(&scene)
}

async fn summary(store: Store) -> Result<JsValue, JsValue> {
    settled(store).await;
    json_of(&*store.shown.get_untracked().ok_or_else(|| refuse("nothing is open"))?)
}

pub fn install(store: Store) {
    let api = Object::new();
    let add = |name: &str, method: Box<dyn Fn(JsValue) -> Promise>| {
        _ = Reflect::set(&api, &name.into(), &Closure::wrap(method).into_js_value());
    };
    add("run", Box::new(move |options| future_to_promise(run(store, options))));
    add("summary", Box::new(move |_| future_to_promise(summary(store))));
    if let Ok(connect) =
        Reflect::get(&window(), &"schedariumLoaded".into()).and_then(JsCast::dyn_into::<Function>)
    {
        _ = connect.call1(&JsValue::NULL, &api);
    }
}
