//! Saves the run on show as a file.

use super::store::Store;
use crate::protocol::{Question, Reply};
use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::time::Duration;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, HtmlAnchorElement, Url};

pub fn choices(store: Store) -> AnyView {
    let choice = move |[name, about, extension]: [String; 3]| {
        let label = format!("{name}.{extension}");
        view! { <button on:click=move |_| spawn_local(download(store, name.clone(), extension.clone()))>{label}</button><span>{about}</span> }
    };
    let exports = store.shown.get().map(|scene| scene.exports.clone()).unwrap_or_default();
    view! { <div class="exports">{exports.into_iter().map(choice).collect_view()}</div> }.into_any()
}

async fn download(store: Store, name: String, extension: String) {
    store.dialog.set(None);
    let Some(scene) = store.shown.get_untracked() else { return };
    let file =
        format!("{}-{name}.{extension}", scene.report.policy.as_deref().unwrap_or("recorded"));
    match store.ask(&scene, Question::Export(name)).await {
        (Reply::Done, bytes) if save(&file, &bytes).is_ok() => {}
        (Reply::Failed(error), _) => store.fail(error.to_string()),
        _ => store.fail(format!("{file} could not be saved.")),
    }
}

fn save(name: &str, bytes: &[u8]) -> Result<(), JsValue> {
    let url = Url::create_object_url_with_blob(&Blob::new_with_u8_array_sequence(&Array::of1(
        &Uint8Array::from(bytes),
    ))?)?;
    let anchor: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    anchor.set_href(&url);
    anchor.set_download(name);
    anchor.click();
    set_timeout(move || _ = Url::revoke_object_url(&url), Duration::from_secs(60));
    Ok(())
}
