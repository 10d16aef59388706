//! Progress, errors, warnings, the offer to undo, and a link's request for its files.

use super::store::Store;
use super::widgets::icon_button;
use crate::model::units;
use crate::protocol::Overview;
use crate::scenario::FileRef;
use crate::scenario::link::Link;
use crate::ui::start::{intake, mapper, proposing};
use leptos::prelude::*;

pub fn banners(store: Store) -> AnyView {
    let is_busy = Memo::new(move |_| store.busy.with(Option::is_some));
    let error = move |message: String| {
        view! {
            <div class="banner error" role="alert">
                <p>{message}</p>
                {store.mappable.get().map(|mappable| mapper::button(store, mappable))}
                {icon_button("close", "Dismiss", move || store.error.set(None))}
            </div>
        }
    };
    view! {
        {move || is_busy.get().then(|| progress(store))}
        {move || store.error.get().map(error)}
        {move || store.wanted.get().map(|link| request(store, &link))}
        {move || store.overview.get().map(|overview| cut_off(&overview))}
        {move || store.replaced.get().map(|replaced| undo(store, replaced.message))}
        {move || store.proposed_files.get().map(|names| proposing::banner(store, names))}
    }
    .into_any()
}

/// Every figure of a file that is cut off is in doubt, so this is not left to the side column.
fn cut_off(overview: &Overview) -> AnyView {
    let report = &overview.recorded.report;
    let notes =
        report.problems.iter().chain(&report.findings).filter(|note| note.code == "cut-off");
    let warning = |text: String| {
        let is_dismissed = RwSignal::new(false);
        view! {
            <div class="banner warning" role="alert" hidden=is_dismissed>
                <p>{text}</p>
                {icon_button("close", "Dismiss the warning", move || is_dismissed.set(true))}
            </div>
        }
    };
    notes
        .map(|note| warning(format!("{}.", note.to_string().trim_end_matches('.'))))
        .collect_view()
        .into_any()
}

fn undo(store: Store, message: String) -> AnyView {
    view! {
        <div class="banner undo" role="status">
            <p>{message}" "<button class="link" on:click=move |_| store.undo()>"Undo"</button></p>
            {icon_button("close", "Keep the change", move || store.replaced.set(None))}
        </div>
    }
    .into_any()
}

fn progress(store: Store) -> AnyView {
    let best = Memo::new(move |_| store.busy.get()?.progress.best);
    view! {
        <div class="progress" role="status">
            <span>{move || store.busy.get().map(|busy| busy.task)}{move || best.get().map(|best| format!(". Best so far: {best}"))}</span>
            <progress aria-label="Progress" value=move || store.busy.get().map(|busy| busy.progress.done).filter(|&done| done > 0.0)></progress>
            <button class="primary" hidden=move || best.with(Option::is_none) on:click=move |_| store.settle()>"Stop and keep it"</button>
            <button on:click=move |_| store.cancel()>"Cancel"</button>
        </div>
    }
    .into_any()
}

fn request(store: Store, link: &Link) -> AnyView {
    let given = store.resources.with_value(|resources| resources.for_link.clone());
    let item = |file: &FileRef| {
        let state = if given.iter().any(|held| held.may_be(file)) { ", given" } else { "" };
        let facts = match file.fingerprint.is_empty() {
            true => state.to_owned(),
            false => format!(
                " {}, fingerprint {}{state}",
                units::counted(file.bytes as f64, "byte"),
                file.fingerprint
            ),
        };
        view! { <li><b>{file.name.clone()}</b>{facts}{file.url.as_ref().map(|url| format!(", from {url}"))}</li> }
    };
    let urls: Vec<String> = link.scenario.files().filter_map(|file| file.url.clone()).collect();
    let fetch = (!urls.is_empty()).then(|| view! { <button on:click=move |_| intake::fetch(store, urls.clone())>"Fetch it"</button> });
    let give_up = move |_| {
        store.wanted.set(None);
        store.error.set(None);
    };
    view! {
        <div class="banner request" role="status">
            <div>
                <p>"This link holds settings, not data. Drop or choose the files that it was made with:"</p>
                <ul>{link.scenario.files().map(item).collect_view()}</ul>
            </div>
            {fetch}
            <button class="primary" data-choose="">"Choose files"</button>
            <button on:click=give_up>"Go on without the link"</button>
        </div>
    }
    .into_any()
}
