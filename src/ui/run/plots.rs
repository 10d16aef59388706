//! The charts and the timeline, on one time axis with one playhead.

use super::gestures::{self, Surface};
use super::{charts, timeline};
use crate::draw::axis;
use crate::model::Time;
use crate::protocol::Selection;
use crate::ui::shell::canvas;
use crate::ui::shell::store::Store;
use crate::view::viewport;
use leptos::prelude::*;

/// CSS pixels for each label of the axis.
const TICK_ROOM: f64 = 96.0;
/// From here on a label ends at its tick, or the edge would cut it.
const LAST_TICK_PERCENT: f64 = 97.0;

pub fn plots(store: Store) -> AnyView {
    let chart_count = store.scene_memo(|scene| scene.charts.len());
    let has_bars = store.scene_memo(|scene| scene.rows.iter().any(|row| row.used));
    view! {
        <section class="panel plots">
            {move || (0..chart_count.get()).map(|chart| charts::chart(store, chart)).collect_view()}
            {time_axis(store)}
            {move || has_bars.get().then(|| timeline::timeline(store))}
        </section>
    }
    .into_any()
}

pub fn ticks(store: Store) -> Vec<(Time, String)> {
    let clock = store.shown.get().map(|scene| scene.clock).unwrap_or_default();
    axis::ticks(clock, store.window(), (store.plot_width.get() / TICK_ROOM).max(3.0) as usize)
}

fn percent(store: Store, time: Time) -> f64 {
    100.0 * viewport::fraction(store.window(), time)
}

fn time_axis(store: Store) -> AnyView {
    let element = NodeRef::new();
    canvas::measure(element, store.plot_width);
    let caption = store.scene_memo(|scene| scene.clock.caption());
    let tick = move |(time, label)| view! { <span class="tick" class:last={percent(store, time) > LAST_TICK_PERCENT} style:left=format!("{}%", percent(store, time))>{label}</span> };
    view! {
        <div class="lane axis">
            <div class="gutter">{caption}</div>
            <div class="plot" node_ref=element>
                {move || ticks(store).into_iter().map(tick).collect_view()}
                {overlay(store)}
                {gestures::surface(store, Surface::Axis)}
            </div>
        </div>
    }
    .into_any()
}

/// The playhead and the selected range. While playing, what is still to come is veiled.
pub fn overlay(store: Store) -> AnyView {
    let playhead = move || format!("{}%", percent(store, store.playhead.get()).clamp(-1.0, 101.0));
    let range = move || match store.selection.get()? {
        Selection::Range(span) => {
            let [from, to] =
                [span.from, span.to].map(|time| percent(store, time).clamp(-1.0, 101.0));
            Some(
                view! { <div class="range" style:left=format!("{from}%") style:width=format!("{}%", to - from)></div> },
            )
        }
        _ => None,
    };
    let now = store.scene_memo(|scene| scene.now);
    let future = move || {
        let left = percent(store, now.get()?);
        let label = if left < 0.0 { "likely future" } else { "now" };
        Some(
            view! { <div class="future" style:left=format!("{}%", left.clamp(-0.3, 101.0))><b>{label}</b></div> },
        )
    };
    view! { <div class="overlay">{future}{range}<div class="playhead" class:veiled=store.playing style:left=playhead></div></div> }.into_any()
}
