//! The bottom bar: playback, the scrubber over a minimap, zoom, Share and Export.

use super::charts;
use super::navigation::CROSSING_SECONDS;
use crate::ui::shell::canvas;
use crate::ui::shell::keys::{PAN_STEP, ZOOM_STEP};
use crate::ui::shell::store::{Dialog, Store};
use crate::ui::shell::widgets::{self, icon_button};
use crate::view::viewport;
use leptos::html::Canvas;
use leptos::prelude::*;

const SPEEDS: [f64; 7] = [0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0];
const MINIMAP_HEIGHT: f64 = 28.0;
const SCRUBBER_STEPS: f64 = 1000.0;

pub fn bar(store: Store) -> AnyView {
    let has_time = store.scene_memo(|scene| scene.span.is_some());
    let can_export = store.scene_memo(|scene| !scene.exports.is_empty());
    let share = move |_| store.dialog.set(Some(Dialog::Share));
    let export = move || view! { <button on:click=move |_| store.dialog.set(Some(Dialog::Export))>"Export"</button> };
    view! {
        <footer class="transport">
            {move || has_time.get().then(|| playback(store))}
            <span class="controls">
                {move || can_export.get().then(export)}
                <button class="primary" on:click=share>"Share"</button>
            </span>
        </footer>
    }
    .into_any()
}

fn playback(store: Store) -> AnyView {
    let speeds = SPEEDS.map(|speed| (speed.to_string(), format!("{speed}×"))).into();
    let speed = Signal::derive(move || store.speed.get().to_string());
    let clock = store.scene_memo(|scene| scene.clock);
    let pace = move || {
        format!(
            "{} each second",
            clock
                .get()
                .length(store.window().length().scaled(store.speed.get() / CROSSING_SECONDS))
        )
    };
    let label = move || if store.playing.get() { "Pause" } else { "Play" };
    view! {
        <span class="buttons">
            {icon_button("back", "Step back (,)", move || store.step(false))}
            <button class="icon play icon-play" class:icon-pause=store.playing title=label aria-label=label on:click=move |_| store.toggle_playing()></button>
            {icon_button("forward", "Step forward (.)", move || store.step(true))}
            <span title=pace>{widgets::select("Speed", speeds, speed, move |text| store.speed.set(text.parse().unwrap_or(1.0)))}</span>
            <output id="playhead" aria-live="off">{move || clock.get().instant(store.playhead.get())}</output>
        </span>
        {scrubber(store)}
        <span class="buttons">
            {icon_button("left", "Pan left (A)", move || store.pan(-PAN_STEP))}
            {icon_button("right", "Pan right (D)", move || store.pan(PAN_STEP))}
            {icon_button("zoom-out", "Zoom out (S)", move || store.zoom(1.0 / ZOOM_STEP, None))}
            {icon_button("zoom-in", "Zoom in (W)", move || store.zoom(ZOOM_STEP, None))}
            {icon_button("fit", "Fit everything (0)", move || store.zoomed.set(None))}
        </span>
    }
    .into_any()
}

fn scrubber(store: Store) -> AnyView {
    let (holder, element, width) = (NodeRef::new(), NodeRef::<Canvas>::new(), RwSignal::new(0.0));
    canvas::measure(holder, width);
    Effect::new(move |_| {
        let outline = store.outline.get()?;
        let (size, ratio) = ([width.get(), MINIMAP_HEIGHT], store.screen.get().pixel_ratio);
        charts::draw(
            &element.get()?,
            size,
            ratio,
            outline.scene.charts.first()?,
            outline.points(0, outline.window),
            None,
        )
    });
    let along = move |time| viewport::fraction(store.span(), time);
    let scrub = move |event| {
        store.jump(viewport::time_at(
            store.span(),
            event_target_value(&event).parse().unwrap_or(0.0) / SCRUBBER_STEPS,
        ))
    };
    view! {
        <div class="scrubber" node_ref=holder style:height=format!("{MINIMAP_HEIGHT}px")>
            <canvas node_ref=element aria-hidden="true"></canvas>
            <div
                class="range"
                hidden=move || store.zoomed.with(Option::is_none)
                style:left=move || format!("{}%", 100.0 * along(store.window().from))
                style:width=move || format!("{}%", 100.0 * (along(store.window().to) - along(store.window().from)))
            ></div>
            <input type="range" aria-label="Playhead" min="0" max=SCRUBBER_STEPS on:input=scrub
                prop:value=move || (along(store.playhead.get()) * SCRUBBER_STEPS).round() />
        </div>
    }
    .into_any()
}
