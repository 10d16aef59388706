//! The ways a file gets in: dropped, chosen, pasted or fetched.

use super::proposing;
use super::source::{HeldFile, Source};
use crate::model::CompactSort;
use crate::scenario::folder_order;
use crate::scenario::link::Link;
use crate::ui::sharing::address;
use crate::ui::shell::store::Store;
use crate::ui::shell::{client, widgets};
use js_sys::{Array, Promise};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, File, HtmlInputElement, MessageEvent, Worker};

/// `boot.js` stops looking soon after so many.
const MOST_IN_FOLDER: u32 = 200;

/// It is in `index.html`, so that it is there before this code is; `boot.js` puts drops in it too.
fn file_input() -> Option<HtmlInputElement> {
    document().get_element_by_id("files")?.dyn_into().ok()
}

pub fn install(store: Store) {
    let take_input = move || {
        let Some(input) = file_input() else { return };
        give(store, widgets::files_of(&input).into_iter().map(HeldFile::new).collect());
        // So that choosing the same file again is a change.
        input.set_value("");
    };
    take_input();
    if let Some(input) = file_input() {
        input.set_onchange(Some(
            Closure::<dyn Fn()>::new(take_input).into_js_value().unchecked_ref(),
        ));
    }
}

/// All the files in a folder, as `boot.js` found them.
pub fn folder(store: Store, files: &Array) {
    if !(1..=MOST_IN_FOLDER).contains(&files.length()) {
        return store.fail(match files.length() {
            0 => "The folder holds no files.".into(),
            _ => format!("The folder holds more than {MOST_IN_FOLDER} files. Choose a smaller one, or the files themselves."),
        });
    }
    let held =
        |file: JsValue| HeldFile { came_in_folder: true, ..HeldFile::new(file.unchecked_into()) };
    let mut files: Vec<HeldFile> = files.iter().map(held).collect();
    files.sort_compactly_by_key(|held| folder_order(&held.file.name()));
    if let Some(link) = store.wanted.get_untracked() {
        files.retain(|held| link.scenario.files().any(|wanted| held.may_be(wanted)));
        if files.is_empty() {
            return store
                .fail("The folder holds none of the files that the link was made with.".into());
        }
    }
    give(store, files);
}

/// A link, or the contents of a file.
pub fn paste(store: Store, text: &str) {
    if let Ok(link) = Link::parse(text) {
        return address::open_link(store, link);
    }
    if let Ok(file) = File::new_with_str_sequence(&Array::of1(&text.into()), "pasted text") {
        give(store, vec![HeldFile::new(file)]);
    }
}

/// New files join those that are open if they combine with them, and otherwise replace them.
pub fn open_with_the_others(store: Store, mut files: Vec<HeldFile>) {
    if store.overview.with_untracked(Option::is_some) {
        let mut open = store.resources.with_value(|resources| resources.files.clone());
        // Two dumps would combine, but one of the same name is a newer version.
        open.retain(|old| files.iter().all(|new| new.file.name() != old.file.name()));
        files.extend(open);
    }
    store.open(Source::Files(files), None);
}

fn give(store: Store, mut files: Vec<HeldFile>) {
    if files.is_empty() {
        return;
    }
    let Some(link) = store.wanted.get_untracked() else {
        return proposing::propose_or_open(store, files);
    };
    if let Some(other) =
        files.iter().find(|held| !link.scenario.files().any(|wanted| held.may_be(wanted)))
    {
        return store.fail(format!(
            "{} is not a file that the link was made with: its size differs.",
            other.file.name()
        ));
    }
    files.extend(store.resources.with_value(|resources| resources.for_link.clone()));
    store.error.set(None);
    address::open_link_with(store, link, files);
}

/// Only ever called from a button: nothing is fetched unasked.
pub fn fetch(store: Store, urls: Vec<String>) {
    let action = store.begin("Fetching".into());
    spawn_local(async move {
        let mut files = Vec::new();
        for url in urls {
            match download(&url).await {
                Ok(file) => files.push(HeldFile { url: Some(url), ..HeldFile::new(file) }),
                Err(error) => {
                    let cause = error.as_string().unwrap_or(
                        "it cannot be reached, or does not allow other sites to read it".into(),
                    );
                    return store.end(
                        action,
                        Some(format!("{url}: {cause}. Download the file and drop it here.")),
                    );
                }
            }
        }
        if store.is_current(action) {
            store.end(action, None);
            give(store, files);
        }
    });
}

/// The page may not connect to other sites, so a worker that is told nothing but the address does.
async fn download(url: &str) -> Result<File, JsValue> {
    if !url.starts_with("https://") && !url.starts_with("http://") {
        return Err("the address must begin with https://".into());
    }
    let fetcher = Worker::new(&client::script("fetcher.js"))?;
    fetcher.post_message(&url.into())?;
    let answered = Promise::new(&mut |resolve, reject| {
        fetcher.set_onmessage(Some(&resolve));
        fetcher.set_onerror(Some(&reject));
    });
    let answer = JsFuture::from(answered).await;
    fetcher.terminate();
    let contents: Blob = answer?.unchecked_into::<MessageEvent>().data().dyn_into()?;
    let name = url.split(['?', '#']).next().and_then(|path| path.rsplit('/').next()).unwrap_or(url);
    File::new_with_blob_sequence(&Array::of1(&contents), name)
}
