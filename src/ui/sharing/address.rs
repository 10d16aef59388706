//! Keeps the URL and the page in step, both ways.

use crate::protocol::JobOrder;
use crate::scenario::link::{self, Link};
use crate::scenario::{FileRef, Scenario};
use crate::ui::shell::store::Store;
use crate::ui::start::source::{HeldFile, Source};
use crate::view::ViewState;
use js_sys::{Array, Uint8Array};
use leptos::ev;
use leptos::prelude::*;
use std::time::Duration;
use wasm_bindgen::JsCast;
use web_sys::File;

/// Safari allows a hundred changes of the address in thirty seconds.
const PAUSE: Duration = Duration::from_millis(320);

fn scenario(store: Store) -> Option<Link> {
    let (overview, runs, shown) = (store.overview.get()?, store.runs.get(), store.shown_run()?);
    let inputs = match &overview.embedded {
        Some(embedded) if store.embeds.get() && !store.anonymous.get() => embedded.clone(),
        _ => overview.inputs.iter().map(|open| open.input.clone()).collect(),
    };
    let number = |scene| runs.iter().position(|run| *run == scene).map_or(0, |run| run + 1);
    let (specs, baseline) =
        (runs.iter().filter_map(|run| run.spec.clone()).collect(), store.marked.get().map(number));
    Some(Link {
        scenario: Scenario { inputs, runs: specs, baseline, period: overview.period.clone() },
        shown: number(shown),
        view: None,
    })
}

fn view(store: Store) -> ViewState {
    let mut jobs = store.job_order.get();
    if store.anonymous.get() {
        // A filter may hold a user's name.
        jobs.filter.clear();
    }
    let mut studies = store.studies.get();
    // A goal may hold names.
    studies.advice.take_if(|_| store.anonymous.get());
    studies.noise &= store.repeats.with(Option::is_none) || store.has_noise();
    // A likely future is drawn anew when the link is opened, after the run that it follows.
    let is_run = !store.shows_future();
    ViewState {
        window: store.zoomed.get().filter(|_| is_run),
        playhead: is_run.then(|| store.playhead.get()),
        selection: store.selection.get().filter(|_| is_run),
        colouring: store.chosen_colouring.get(),
        rows: store.rows.get(),
        scroll: store.scroll.get().round(),
        tab: store.chosen_tab.get(),
        // A filter may hold names.
        filter: if store.anonymous.get() { String::new() } else { store.filter.get() },
        usage: store.usage.get(),
        forecast: store.forecast_in_link(),
        jobs: (jobs != JobOrder::default()).then_some(jobs),
        studies,
    }
}

/// The link to what is on screen.
pub fn current(store: Store) -> Option<Link> {
    untrack(|| Some(Link { view: Some(link::pack(&view(store))), ..scenario(store)? }))
}

fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

/// Whether what is being opened is the link in the address. If so it keeps that entry of the
/// history, however its link is written from now on; otherwise it gets one of its own.
pub fn take_entry(store: Store, opened: Option<&Link>) -> bool {
    let is_own = Link::parse(&fragment())
        .is_ok_and(|own| opened.is_some_and(|opened| opened.scenario == own.scenario));
    store.resources.update_value(|resources| resources.own_fragment = is_own.then(fragment));
    is_own
}
pub fn write(store: Store) {
    let (Some(link), Ok(history)) = (current(store), window().history()) else { return };
    // The address is then a link that is being opened, or is waiting for its files.
    let is_opening = store.wanted.with_untracked(Option::is_some)
        || store.resources.with_value(|r| r.opening.is_some());
    if is_opening {
        return;
    }
    let is_own = store.resources.with_value(|resources| resources.own_fragment == Some(fragment()));
    // The entry keeps the files' handles, so that a reload finds them again.
    let files: Array = store
        .resources
        .with_value(|resources| resources.files.iter().map(|held| &held.file).collect());
    _ = match is_own {
        true => history.replace_state_with_url(&files, "", Some(&link.to_fragment())),
        false => history.push_state_with_url(&files, "", Some(&link.to_fragment())),
    };
    store.resources.update_value(|resources| resources.own_fragment = Some(fragment()));
    // For `recent.js`, since a script's change of the address has no event of its own.
    _ = web_sys::Event::new("addresschange").map(|event| window().dispatch_event(&event));
}

pub fn install(store: Store) {
    Effect::new(move |_| {
        store.wanted.track();
        store.playing.track();
        if scenario(store).is_some() {
            write(store);
        }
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
    // Unlike `hashchange`, this comes before any timer can write over the address.
    window_event_listener(ev::popstate, move |_| read(store));
    read(store);
}

fn read(store: Store) {
    let fragment = fragment();
    if fragment.len() <= 1 {
        return store.close();
    }
    match Link::parse(&fragment) {
        Ok(link) => {
            let kept = window()
                .history()
                .and_then(|history| history.state())
                .and_then(JsCast::dyn_into::<Array>)
                .unwrap_or_default();
            open_link_with(
                store,
                link,
                kept.iter().filter_map(|file| file.dyn_into().ok()).map(HeldFile::new).collect(),
            );
        }
        Err(error) => store.fail(error.to_string()),
    }
}

pub fn open_link(store: Store, link: Link) {
    open_link_with(store, link, Vec::new());
}

/// At once if each of its files is in it, has been open in this tab, or is among those `given`. Otherwise it waits for the rest.
pub fn open_link_with(store: Store, link: Link, given: Vec<HeldFile>) {
    if let Some(name) = link.scenario.example() {
        return store.open(Source::Example(name.to_owned()), Some(link));
    }
    let (open, seen) =
        store.resources.with_value(|resources| (resources.files.clone(), resources.seen.clone()));
    let find = |wanted: &FileRef| {
        let is_known =
            |file: &&HeldFile| file.known.as_ref().is_some_and(|known| wanted.is_met_by(&known.1));
        let embedded = || {
            File::new_with_u8_array_sequence(
                &Array::of1(&Uint8Array::from(&wanted.embedded()?[..])),
                &wanted.name,
            )
            .ok()
        };
        let is_named = |file: &&HeldFile| file.may_be(wanted) && file.file.name() == wanted.name;
        let found = (open.iter().find(is_known))
            .or(seen.iter().find(|file| file.fingerprint() == Some(wanted.fingerprint.as_str())))
            .or(given.iter().find(is_named))
            .or(given.iter().find(|file| file.may_be(wanted)))
            .cloned()
            .or_else(|| embedded().map(HeldFile::new))?;
        Some(HeldFile {
            columns: wanted.columns.clone(),
            url: wanted.url.clone(),
            known: None,
            came_in_folder: false,
            ..found
        })
    };
    let found: Vec<HeldFile> = link.scenario.files().filter_map(find).collect();
    if found.len() == link.scenario.files().count() {
        return store.open(Source::Files(found), Some(link));
    }
    store.cancel();
    store.resources.update_value(|resources| resources.for_link = found);
    store.wanted.set(Some(link));
}
