//! The page. Leptos draws the controls and canvases draw the data; no signal holds jobs.
//!
//! `shell::store` has all state, and `shell::feeds` keeps it supplied by the worker. Each other folder
//! is one part of the screen. The header and the first screen are in `index.html`, so that they need
//! not wait for this code.

mod forecast;
mod run;
mod scenario;
mod sharing;
mod shell;
mod start;
mod studies;
mod usage;

use crate::view::Tab;
use leptos::prelude::*;
use run::{bar_cards, details, job_table, map, navigation, plots, summary, transport, workflow};
use scenario::{ensembles, panel};
use sharing::address;
use shell::store::Store;
use shell::{api, banners, canvas, dialogs, feeds, keys, tabs};
use start::intake;
use studies::{compare, sizing, sweep};
use wasm_bindgen::JsCast;

/// Runs the page.
pub fn main() {
    console_error_panic_hook::set_once();
    let Some(root) = document().get_element_by_id("app") else { return };
    leptos::mount::mount_to(root.unchecked_into(), app).forget();
}

fn app() -> impl IntoView {
    let store = Store::new();
    canvas::follow_screen(store);
    feeds::install(store);
    ensembles::install(store);
    forecast::asking::install(store);
    navigation::install_playback(store);
    keys::install(store);
    address::install(store);
    intake::install(store);
    api::install(store);
    follow_title(store);
    let is_open = Memo::new(move |_| store.overview.with(Option::is_some));
    view! {
        {banners::banners(store)}
        {move || is_open.get().then(|| workspace(store))}
        {details::tooltip(store)}
        {dialogs::dialogs(store)}
    }
}

fn follow_title(store: Store) {
    Effect::new(move |_| {
        let title = store.overview.get().map(|overview| overview.title.clone());
        document().get_element_by_id("title")?.set_text_content(title.as_deref());
        document().set_title(&title.map_or("Schedarium".into(), |title| title + " · Schedarium"));
        Some(())
    });
}

fn workspace(store: Store) -> AnyView {
    // Another input begins its views afresh.
    let tab = Memo::new(move |_| match store.tab() {
        Tab::Run => (Tab::Run, None),
        other => (other, store.overview.get()),
    });
    let contents = move || {
        let tab = tab.get().0;
        untrack(|| match tab {
            Tab::Run => run_view(store),
            Tab::Compare => compare::view(store),
            Tab::Usage => usage::view(store),
            Tab::Forecast => forecast::view(store),
            Tab::Jobs => job_table::view(store),
            Tab::Sweep => sweep::view(store),
            Tab::Maintenance => studies::maintenance::view(store),
            Tab::Size => sizing::view(store),
            Tab::Advice => studies::advice::view(store),
        })
    };
    view! {
        <div class="workspace">
            {panel::panel(store)}
            <main class="stage">{tabs::bar(store)}{move || tabs::heading(store)}{usage::filter::bar(store)}{contents}</main>
            {details::panel(store)}
        </div>
        {transport::bar(store)}
    }
    .into_any()
}

fn run_view(store: Store) -> AnyView {
    let has_time = store.scene_memo(|scene| scene.span.is_some());
    let has_rows = store.scene_memo(|scene| !scene.rows.is_empty() && scene.graph.is_none());
    let has_graph = store.scene_memo(|scene| scene.graph.is_some());
    view! {
        {summary::summary(store)}
        {move || has_time.get().then(|| plots::plots(store))}
        {move || has_rows.get().then(|| map::cluster_map(store))}
        {move || has_graph.get().then(|| workflow::panels(store))}
        {bar_cards::cards(store)}
    }
    .into_any()
}
