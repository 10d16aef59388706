//! Keeps the URL and the page in step, both ways.

use super::actions::Source;
use super::store::{HeldFile, Store};
use crate::scenario::link::{self, Link};
use crate::scenario::{FileRef, Scenario};
use crate::view::ViewState;
use leptos::ev;
use leptos::prelude::*;
use std::time::Duration;
use wasm_bindgen::JsValue;

/// Safari allows a hundred changes of the address in thirty seconds.
const PAUSE: Duration = Duration::from_millis(320);

fn scenario(store: Store) -> Option<Link> {
    let (overview, runs, shown) = (store.overview.get()?, store.runs.get(), store.shown.get()?);
    let inputs = overview.inputs.iter().map(|open| open.input.clone()).collect();
    let scenario =
        Scenario { inputs, runs: runs.iter().filter_map(|run| run.spec.clone()).collect() };
    Some(Link {
        scenario,
        shown: runs.iter().position(|run| *run == shown).map_or(0, |run| run + 1),
        view: None,
    })
}

fn view(store: Store) -> ViewState {
    ViewState {
        window: store.zoomed.get(),
        playhead: Some(store.playhead.get()),
        selection: store.selection.get(),
        colouring: store.chosen_colouring.get(),
        rows: store.rows.get(),
        scroll: store.scroll.get().round(),
    }
}

/// The link to what is on screen.
pub fn current(store: Store) -> Option<Link> {
    untrack(|| Some(Link { view: Some(link::pack(&view(store))), ..scenario(store)? }))
}

fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

/// Another input gets an entry of its own in the history, so that Back returns to the last.
pub fn write(store: Store) {
    let (Some(link), Ok(history)) = (current(store), window().history()) else { return };
    // The address is then a link that is being opened, or is waiting for its files.
    let is_opening = store.wanted.with_untracked(Option::is_some)
        || store.resources.with_value(|r| r.opening.is_some());
    if is_opening {
        return;
    }
    let same_input =
        Link::parse(&fragment()).is_ok_and(|old| old.scenario.inputs == link.scenario.inputs);
    _ = match same_input {
        true => history.replace_state_with_url(&JsValue::NULL, "", Some(&link.to_fragment())),
        false => history.push_state_with_url(&JsValue::NULL, "", Some(&link.to_fragment())),
    };
}

pub fn install(store: Store) {
    Effect::new(move |_| {
        store.wanted.track();
        store.playing.track();
        scenario(store).inspect(|_| write(store));
    });
    let (paused, stale) = (StoredValue::new(false), RwSignal::new(false));
    Effect::new(move |_| {
        view(store);
        stale.track();
        if paused.get_value() {
            return stale.update_untracked(|stale| *stale = true);
        }
        write(store);
        paused.set_value(true);
        let resume = move || {
            paused.set_value(false);
            stale.maybe_update(std::mem::take);
        };
        set_timeout(resume, PAUSE);
    });
    window_event_listener(ev::hashchange, move |_| read(store));
    read(store);
}

fn read(store: Store) {
    let fragment = fragment();
    if fragment.len() <= 1 {
        return store.close();
    }
    match Link::parse(&fragment) {
        Ok(link) => open_link(store, link),
        Err(error) => store.fail(error.to_string()),
    }
}

/// At once if it needs no file, or only those that the page already holds.
pub fn open_link(store: Store, link: Link) {
    if let Some(name) = link.scenario.example() {
        return store.open(Source::Example(name.to_owned()), Some(link));
    }
    let held = store.resources.with_value(|resources| resources.files.clone());
    let find = |wanted: &FileRef| {
        let matches = |file: &&HeldFile| {
            file.known.as_ref().is_some_and(|known| known.1.fingerprint == wanted.fingerprint)
        };
        held.iter().find(matches).map(|file| HeldFile {
            known: None,
            columns: wanted.columns.clone(),
            ..file.clone()
        })
    };
    match link.scenario.files().map(find).collect() {
        Some(files) => store.open(Source::Files(files), Some(link)),
        None => {
            store.cancel();
            store.resources.update_value(|resources| resources.for_link.clear());
            store.wanted.set(Some(link));
        }
    }
}
