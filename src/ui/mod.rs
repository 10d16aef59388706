//! The page. Leptos draws the controls and canvases draw the data; no signal holds jobs.
//!
//! `store` has all state. `actions`, `opening`, `runs` and `navigation` change it, `feeds` keeps it
//! supplied by the worker, and most other files draw one part of the screen. The header and the
//! first screen are in `index.html`, so that they need not wait for this code.

mod actions;
mod address;
mod api;
mod banners;
mod boards;
mod canvas;
mod charts;
mod client;
mod cluster_editor;
mod columns;
mod compare;
mod crew;
mod details;
mod dialogs;
mod downloads;
mod explanation;
mod feeds;
mod fields;
mod figure;
mod gestures;
mod intake;
mod job_table;
mod keys;
mod map;
mod mapper;
mod navigation;
mod opening;
mod plots;
mod runs;
mod scenario_panel;
mod share;
mod sizing;
mod source;
mod store;
mod summary;
mod sweep;
mod sweep_results;
mod tabs;
mod tile_cache;
mod timeline;
mod transport;
mod widgets;
mod workflow;

use crate::view::Tab;
use leptos::prelude::*;
use store::Store;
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
    let tab =
        Memo::new(move |_| (store.tab(), store.overview.get().filter(|_| store.tab() != Tab::Run)));
    let contents = move || {
        let tab = tab.get().0;
        untrack(|| match tab {
            Tab::Run => run_view(store),
            Tab::Compare => compare::view(store),
            Tab::Jobs => job_table::view(store),
            Tab::Sweep => sweep::view(store),
            Tab::Size => sizing::view(store),
        })
    };
    let heading = move || {
        (store.tab() != Tab::Run).then(|| view! { <h1 class="unseen">{store.tab().label()}</h1> })
    };
    view! {
        <div class="workspace">
            {scenario_panel::panel(store)}
            <main class="stage">{tabs::bar(store)}{heading}{contents}</main>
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
        {boards::boards(store)}
    }
    .into_any()
}
