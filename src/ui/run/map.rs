//! The cluster at the playhead.

use super::gestures;
use crate::model::Span;
use crate::model::units::counted;
use crate::report::palette;
use crate::ui::shell::store::{Store, Target};
use crate::ui::shell::{canvas, widgets};
use crate::view::map::{MapLayout, NAME_HEIGHT};
use leptos::html::Canvas;
use leptos::prelude::*;
use web_sys::MouseEvent;

/// CSS pixels: a small cluster stays compact, and a large one may take more.
const ROOM_FOR_FEW: f64 = 115.0;
const ROOM_FOR_MANY: f64 = 340.0;

pub fn cluster_map(store: Store) -> AnyView {
    let (holder, element, width) = (NodeRef::new(), NodeRef::<Canvas>::new(), RwSignal::new(0.0));
    canvas::measure(holder, width);
    let layout = Memo::new(move |_| {
        let rows = &store.shown.get()?.rows.clone();
        Some(MapLayout::new(
            rows,
            width.get().max(100.0),
            if rows.len() > 100 { ROOM_FOR_MANY } else { ROOM_FOR_FEW },
        ))
    });
    Effect::new(move |_| {
        let (canvas, snapshot, screen) =
            (element.get()?, store.snapshot.get()?, store.screen.get());
        let layout = layout.read();
        if snapshot.scene != store.shown.get()? {
            return None;
        }
        let layout = layout.as_ref()?;
        let context = canvas::cleared(&canvas, [width.get(), layout.height], screen.pixel_ratio);
        let size = [canvas.width(), canvas.height()].map(|length| length as usize);
        canvas::put_pixels(
            &canvas,
            &layout.paint(&snapshot.pieces, canvas::themed("--free"), size, screen.pixel_ratio),
        );
        context.set_fill_style_str(&canvas::themed("--faint").css());
        for (name, rect) in &layout.names {
            _ = context.fill_text(
                &canvas::shortened(name, rect.width + 6.0),
                rect.x,
                rect.y + NAME_HEIGHT / 2.0 - 1.0,
            );
        }
        Some(())
    });
    let target = move |event: &MouseEvent| {
        let ([x, y], now) = (gestures::offset(event), store.playhead.get_untracked());
        let (track, at) = layout.with_untracked(|layout| layout.as_ref()?.locate(x, y))?;
        Some(Target::Track { track, near: Span::new(now, now), at })
    };
    let guide = store.scene_memo(|scene| {
        match scene.rows.iter().map(|row| (row.counted_units, row.gpus)).max() {
            Some((1.., _)) => "a square for each processor",
            Some((_, 1..)) => "a box for each GPU, over bars of CPU and memory",
            _ => "each node's CPU, over a bar of memory",
        }
    });
    let left_out = move || {
        let count = layout
            .with(|layout| layout.as_ref().map(|layout| layout.left_out))
            .filter(|&count| count > 0)?;
        Some(format!("; there is no room for the last {}", counted(count as f64, "node")))
    };
    let is_packing = store.scene_memo(|scene| !scene.clock.is_time());
    let shows_stranded = store.scene_memo(|scene| scene.shows_stranded);
    let legend = move || {
        shows_stranded.get().then(|| {
            widgets::legend([("stranded: hover for the cause".to_owned(), palette::STRANDED)])
        })
    };
    let when = move || {
        store
            .shown
            .get()
            .filter(|scene| scene.span.is_some())
            .map(|scene| format!(" at {}", scene.clock.instant(store.playhead.get())))
    };
    view! {
        <section class="panel map" class:first=is_packing>
            <div class="heading"><h2>"Cluster"{when}</h2><small>{guide}{left_out}</small>{legend}</div>
            <div node_ref=holder>
                <canvas
                    node_ref=element
                    role="img"
                    aria-label="Map of the cluster at the playhead"
                    style:height=move || layout.with(|layout| layout.as_ref().map(|layout| format!("{}px", layout.height)))
                    on:pointermove=move |event| gestures::hover(store, target(&event), &event)
                    on:pointerleave=move |_| store.hover.set(None)
                    on:click=move |event| gestures::pick(store, target(&event))
                ></canvas>
            </div>
        </section>
    }
    .into_any()
}
