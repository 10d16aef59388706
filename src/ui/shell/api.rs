//! What `boot.js` may ask of the app: the calls of `window.schedarium`, and the clicks and pastes
//! of the static part of the page. It holds them back until this code has loaded.

use super::store::{Dialog, Shared, Store};
use crate::model::Settings;
use crate::protocol::Scene;
use crate::scenario::RunSpec;
use crate::ui::start::intake;
use crate::ui::start::source::Source;
use js_sys::{Function, JSON, Object, Reflect};
use leptos::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RunOptions {
    policy: Option<String>,
    set: Option<BTreeMap<String, Value>>,
    seed: Option<u64>,
}

fn refuse(message: &str) -> JsValue {
    js_sys::Error::new(message).into()
}

async fn json_of(store: Store, scene: &Shared<Scene>) -> Result<JsValue, JsValue> {
    JSON::parse(&store.final_report(scene).await.to_json().to_string())
}

async fn run(store: Store, options: JsValue) -> Result<JsValue, JsValue> {
    let text = JSON::stringify(&options)?.as_string().unwrap_or("null".into());
    let options: Option<RunOptions> =
        serde_json::from_slice(text.as_bytes()).map_err(|error| refuse(&error.to_string()))?;
    let RunOptions { policy, set, seed } = options.unwrap_or_default();
    let as_typed = |(key, value): (String, Value)| {
        (key, value.as_str().map_or_else(|| value.to_string(), String::from))
    };
    let set: Settings = set.into_iter().flatten().map(as_typed).collect();
    store.queued_runs.update(|count| *count += 1);
    store.unoccupied().await;
    let outcome =
        store.run(RunSpec { policy, set, seed: seed.unwrap_or(0), ..RunSpec::default() }).await;
    store.queued_runs.update(|count| *count -= 1);
    let scene = outcome.map_err(|message| {
        refuse(if message.is_empty() { "the run was cancelled" } else { &message })
    })?;
    json_of(store, &scene).await
}

async fn summary(store: Store) -> Result<JsValue, JsValue> {
    store.idle().await;
    json_of(store, &store.shown.get_untracked().ok_or_else(|| refuse("nothing is open"))?).await
}

pub fn install(store: Store) {
    let api = Object::new();
    let add = |name: &str, method: fn(Store, JsValue) -> JsValue| {
        let method = Closure::<dyn Fn(JsValue) -> JsValue>::new(move |given| method(store, given));
        _ = Reflect::set(&api, &name.into(), &method.into_js_value());
    };
    add("run", |store, options| future_to_promise(run(store, options)).into());
    add("summary", |store, _| future_to_promise(summary(store)).into());
    add("folder", |store, files| {
        intake::folder(store, files.unchecked_ref());
        JsValue::UNDEFINED
    });
    let add_action = |name: &str, action: fn(Store, String)| {
        let action = Closure::<dyn Fn(String)>::new(move |text| action(store, text));
        _ = Reflect::set(&api, &name.into(), &action.into_js_value());
    };
    add_action("example", |store, name| store.open(Source::Example(name), None));
    add_action("question", |store, name| {
        store.resources.update_value(|resources| resources.question = Some(name))
    });
    add_action("paste", |store, text| intake::paste(store, &text));
    add_action("dialog", |store, name| {
        store.dialog.set(Some(if name == "url" { Dialog::Url } else { Dialog::Help }))
    });
    if let Ok(connect) =
        Reflect::get(&window(), &"schedariumLoaded".into()).and_then(JsCast::dyn_into::<Function>)
    {
        _ = connect.call1(&JsValue::NULL, &api);
    }
}
