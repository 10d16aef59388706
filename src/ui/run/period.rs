//! Says what stretch of the log the figures cover, and changes that to the selected range.

use crate::model::{Clock, Period, Span};
use crate::protocol::{Scene, Selection};
use crate::scenario::link::{self, Link};
use crate::ui::sharing::address;
use crate::ui::shell::store::Store;
use crate::view::ViewState;
use leptos::prelude::*;

impl Store {
    /// Opens the same scenario anew, so that a refusal or Cancel loses nothing. `None` is the whole log.
    fn cover(self, range: Option<Span>, clock: Clock) {
        let Some(mut link) = address::current(self) else { return };
        link.scenario.period = range.map(|range| Period::of(range, clock)).unwrap_or_default();
        let view: ViewState = link.view.as_deref().and_then(link::unpack).unwrap_or_default();
        let view = ViewState { window: range, selection: None, playhead: None, ..view };
        address::open_link(self, Link { view: Some(link::pack(&view)), ..link });
    }
}

/// `2024-03-01 08:00:00` for an ISO date, and `36 h` for a number of seconds.
fn readable(end: &str, clock: Clock) -> String {
    match end.parse() {
        Ok(seconds) => clock.unit().format(seconds),
        Err(_) => end.trim_end_matches('Z').replace('T', " "),
    }
}

pub fn line(store: Store, scene: &Scene) -> AnyView {
    let (clock, is_chosen) = (scene.clock, scene.window.is_some());
    let ends = scene.report.window.clone().and_then(|window| window.since.zip(window.until));
    let covered = ends.map(|(since, until)| {
        let why = if is_chosen { "" } else { ", the stretch that the log really holds" };
        format!("Figures cover {} to {}{why}. ", readable(&since, clock), readable(&until, clock))
    });
    let can_choose = store.overview.get_untracked().is_some_and(|overview| overview.has_period);
    let choose = move || match store.selection.get() {
        Some(Selection::Range(range)) if can_choose && clock.is_time() => Some(view! {
            <button class="link" on:click=move |_| store.cover(Some(range), clock)>"Give figures for the selected range"</button>
        }),
        _ => None,
    };
    let hint = (can_choose && covered.is_some()).then_some("Drag over a chart to choose another. ");
    let reset = is_chosen.then(|| view! { <button class="link" on:click=move |_| store.cover(None, clock)>"Back to the whole log"</button> });
    view! { <p class="period">{covered}{hint}{reset}{choose}</p> }.into_any()
}
