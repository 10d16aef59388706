//! Saves the run on show, or all runs, as a file.

use super::address;
use crate::protocol::{Question, Reply, Request, Wanted};
use crate::scenario::Input;
use crate::ui::shell::store::Store;
use crate::ui::shell::{canvas, dialogs, widgets};
use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::time::Duration;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, BlobPropertyBag, HtmlAnchorElement, HtmlCanvasElement, HtmlImageElement, Url};

const PNG_SCALE: f64 = 2.0;
/// Of the input's and the run's part of a file's name. File systems allow 255 bytes.
const NAME_PART_BYTES: usize = 80;

/// Such as `march-slurm-gpu.count=3-jobs.csv`: the largest input, the run, and what it holds.
pub fn file_name(store: Store, run: Option<String>, what: &str) -> String {
    let stem = |input: &Input| match input {
        Input::Example(name) => (0, name.clone()),
        Input::File(file) => (file.bytes, file.name.split('.').next().unwrap_or_default().into()),
    };
    // Like a report's title, the input's name is left out of what is anonymous.
    let overview =
        if store.anonymous.get_untracked() { None } else { store.overview.get_untracked() };
    let input =
        overview.and_then(|overview| overview.inputs.iter().map(|open| stem(&open.input)).max());
    let is_plain = |c: char| c.is_alphanumeric() || "._=".contains(c);
    let parts: Vec<String> = input.map(|input| input.1).into_iter().chain(run).collect();
    let words = parts
        .iter()
        .flat_map(|part| part[..part.floor_char_boundary(NAME_PART_BYTES)].split(|c| !is_plain(c)));
    words.filter(|word| !word.is_empty()).chain([what]).collect::<Vec<_>>().join("-")
}

pub fn choices(store: Store) -> AnyView {
    let choice = move |[name, about, extension]: [String; 3]| {
        let what = if name == extension {
            "jobs"
        } else {
            name.trim_end_matches(&format!("-{extension}"))
        };
        let label = format!("{what}.{extension}");
        let file = label.clone();
        view! { <button on:click=move |_| spawn_local(download(store, name.clone(), file.clone()))>{label}</button><span>{about}</span> }
    };
    let exports = store.shown.get().map(|scene| scene.exports.clone()).unwrap_or_default();
    view! {
        <p>{widgets::checkbox("Replace the names of users, accounts and jobs with numbers".into(), store.anonymous.into(), move |on| store.anonymous.set(on))}</p>
        <p class="hint" hidden=move || store.filter.with(String::is_empty)>"The filter narrows jobs, attempts, swf and chrome-trace. The others hold all jobs."</p>
        <div class="exports">{exports.into_iter().map(choice).collect_view()}</div>
    }
    .into_any()
}

fn request(store: Store, name: String) -> Option<Request> {
    let anonymous = store.anonymous.get();
    match name.as_str() {
        "scenario" => Some(Request::WriteScenario(address::current(store)?.to_fragment())),
        "report" => {
            let title =
                if anonymous { "Schedarium".into() } else { store.overview.get()?.title.clone() };
            let studies = Vec::from_iter(store.windows.get().map(|search| search.section()));
            let advice = store.advice.get();
            let advice = advice
                .map(|own| Box::new(if anonymous { &own.anonymous } else { &own.named }.clone()));
            store.comparison(Wanted::Report {
                title,
                noise: store.noise(),
                studies,
                anonymous,
                advice,
            })
        }
        _ => Some(Request::Ask(
            store.shown.get()?.id,
            Question::Export {
                name,
                window: store.zoomed.get(),
                anonymous,
                filter: store.filter.get(),
            },
        )),
    }
}

async fn download(store: Store, name: String, file: String) {
    dialogs::close();
    let run = match name.as_str() {
        "scenario" | "report" => None,
        _ => store.shown.get_untracked().map(|scene| scene.label()),
    };
    let file = file_name(store, run, &file);
    let Some((request, client)) = untrack(|| request(store, name)).zip(store.client()) else {
        return store.fail("There is no run to report on yet.".into());
    };
    match client.ask(&request).await {
        (Reply::Done, svg) if file.ends_with(".png") => {
            check(store, &file, save_as_png(&file, &svg).await)
        }
        (Reply::Done, bytes) => save(store, &file, &bytes),
        (Reply::Failed(error), _) => store.fail(error.to_string()),
        _ => check(store, &file, Err(JsValue::NULL)),
    }
}

fn check(store: Store, file: &str, saved: Result<(), JsValue>) {
    saved.unwrap_or_else(|_| store.fail(format!("{file} could not be saved.")));
}

pub fn save(store: Store, file: &str, bytes: &[u8]) {
    check(
        store,
        file,
        address_of(bytes, "application/octet-stream").and_then(|url| follow(&url, file)),
    );
}

/// It lasts a minute.
fn address_of(bytes: &[u8], kind: &str) -> Result<String, JsValue> {
    let options = BlobPropertyBag::new();
    options.set_type(kind);
    let url = Url::create_object_url_with_blob(&Blob::new_with_u8_array_sequence_and_options(
        &Array::of1(&Uint8Array::from(bytes)),
        &options,
    )?)?;
    let own = url.clone();
    set_timeout(move || _ = Url::revoke_object_url(&own), Duration::from_secs(60));
    Ok(url)
}

fn follow(url: &str, file: &str) -> Result<(), JsValue> {
    let anchor: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    anchor.set_href(url);
    anchor.set_download(file);
    anchor.click();
    Ok(())
}

async fn save_as_png(file: &str, svg: &[u8]) -> Result<(), JsValue> {
    let image = HtmlImageElement::new()?;
    image.set_src(&address_of(svg, "image/svg+xml")?);
    JsFuture::from(image.decode()).await?;
    let element: HtmlCanvasElement = document().create_element("canvas")?.unchecked_into();
    let size = [image.natural_width(), image.natural_height()].map(f64::from);
    canvas::cleared(&element, size, PNG_SCALE)
        .draw_image_with_html_image_element(&image, 0.0, 0.0)?;
    follow(&element.to_data_url()?, file)
}
