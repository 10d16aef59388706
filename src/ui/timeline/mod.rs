//! The timeline: a row for each node, GPU or virtual machine, and its controls.

mod paint;

use super::gestures::{self, Surface};
use super::store::{Shared, Store};
use super::tile_cache::{self, Frame, Look, TileCache};
use super::widgets::{self, checkbox, icon_button};
use super::{canvas, plots};
use crate::model::Mark;
use crate::model::units::counted;
use crate::view::rows::{self, Layout};
use leptos::html::{Canvas, Div};
use leptos::prelude::*;

/// CSS pixels that the rest of the workspace takes on a usual screen.
const OTHER_PANELS: f64 = 710.0;

pub fn timeline(store: Store) -> AnyView {
    let room =
        Memo::new(move |_| (store.screen.get().height - OTHER_PANELS).clamp(220.0, 600.0).round());
    let layout = Memo::new(move |_| {
        store
            .shown
            .get()
            .map(|scene| Layout::new(&scene.rows, &store.rows.get(), room.get()))
            .unwrap_or_default()
    });
    let height = Memo::new(move |_| layout.with(|layout| layout.height.min(room.get())));
    let (bars, names, scroller) =
        (NodeRef::<Canvas>::new(), NodeRef::<Canvas>::new(), NodeRef::<Div>::new());
    keep_drawn(store, layout, height, bars, names);
    keep_scrolled(store, layout, height, scroller);
    let toggle = move |event: web_sys::MouseEvent| {
        let y = gestures::offset(&event)[1];
        let Some(row) =
            layout.with_untracked(|layout| Some(layout.between(y, y).first()?.row as u32))
        else {
            return;
        };
        store
            .rows
            .update(|options| _ = options.toggled.remove(&row) || options.toggled.insert(row));
    };
    let scrolled =
        move |event| store.scroll.set(event_target::<web_sys::Element>(&event).scroll_top().into());
    view! {
        {heading(store)}
        <div class="lane timeline" style:height=move || format!("{}px", height.get())>
            <canvas class="gutter" node_ref=names aria-hidden="true"></canvas>
            <div class="plot"><canvas node_ref=bars role="img" aria-label="Timeline of jobs by node"></canvas>{plots::overlay(store)}</div>
            <div class="scroller" node_ref=scroller tabindex="0" role="group" aria-label="Timeline rows"
                on:scroll=scrolled>
                <div class="sheet" style:height=move || format!("{}px", layout.with(|layout| layout.height))>
                    <div class="gutter" on:click=toggle></div>
                    <div class="plot">{gestures::surface(store, Surface::Timeline(layout))}</div>
                </div>
            </div>
        </div>
    }
    .into_any()
}

fn keep_drawn(
    store: Store,
    layout: Memo<Layout>,
    height: Memo<f64>,
    bars: NodeRef<Canvas>,
    names: NodeRef<Canvas>,
) {
    let cache = RwSignal::new_local(TileCache::default());
    let style = Memo::new(move |_| (store.colouring(), store.screen.get().pixel_ratio));
    let look = Memo::new(move |_| {
        let (colouring, ratio) = style.get();
        Some(Shared::new(Look {
            scene: store.shown.get()?,
            layout: layout.get(),
            colouring,
            ratio,
        }))
    });
    Effect::new(move |_| {
        let (look, bars, names) = (look.get()?, bars.get()?, names.get()?);
        let size = [store.plot_width.get(), height.get()];
        let top = (store.scroll.get().clamp(0.0, (look.layout.height - size[1]).max(0.0))
            * look.ratio)
            .round();
        let frame = Frame {
            window: store.window(),
            width: size[0].max(1.0) * look.ratio,
            top,
            height: size[1] * look.ratio,
        };
        store.screen.track();
        cache.update_untracked(|cache| cache.aim(&look, frame));
        tile_cache::fetch_missing(store, cache);
        let cache = cache.read();
        // Until the first new tile arrives, the old picture is better than a blank.
        if !cache.is_empty() {
            let selected =
                store.card.get().filter(|card| Some(card.selection) == store.selection.get());
            let context = canvas::cleared(&bars, size, look.ratio);
            paint::bars(&context, &look, frame, &cache);
            selected.inspect(|card| paint::selection(&context, &look, frame, card));
            let gutter = f64::from(names.client_width());
            paint::names(
                &canvas::cleared(&names, [gutter, size[1]], look.ratio),
                &look,
                frame,
                gutter,
            );
        }
        if cache.covers(frame) && store.timeline_drawn.get_untracked().as_ref() != Some(&look.scene)
        {
            store.timeline_drawn.set(Some(look.scene.clone()));
        }
        Some(())
    });
}

/// Scrolls to where a link was, and to a job that is selected out of sight.
fn keep_scrolled(store: Store, layout: Memo<Layout>, height: Memo<f64>, scroller: NodeRef<Div>) {
    Effect::new(move |_| {
        let (scroller, wanted) = (scroller.get()?, store.scroll.get() as i32);
        (scroller.scroll_top() != wanted).then(|| {
            request_animation_frame(move || {
                scroller.set_scroll_top(store.scroll.get_untracked() as i32)
            })
        })
    });
    Effect::new(move |_| {
        let card = store.card.get()?;
        let middle = |mark: &Mark| {
            let strip = layout.with_untracked(|layout| layout.strip_of(mark.band.track))?;
            Some(strip.top + strip.height * f64::from(mark.band.offset + mark.band.size / 2.0))
        };
        let places: Vec<f64> = card.marks.iter().filter_map(middle).collect();
        let (top, height) = (store.scroll.get_untracked(), height.get_untracked());
        let first =
            places.first().filter(|_| !places.iter().any(|y| (top..top + height).contains(y)))?;
        store.scroll.set((first - height / 2.0).max(0.0));
        Some(())
    });
}

fn heading(store: Store) -> AnyView {
    let placement = store.scene_memo(|scene| scene.placement.clone());
    let has_gpus = store.scene_memo(|scene| scene.rows.iter().any(|row| row.gpus > 0));
    let opens = store.scene_memo(|scene| rows::opens_by_default(&scene.rows));
    let unused = store.scene_memo(|scene| {
        scene.rows.iter().filter(|row| !row.used && row.pooled_units == 0).count()
    });
    let colourings =
        store.scene_memo(|scene| scene.colourings.iter().map(|offer| offer.0).collect::<Vec<_>>());
    let user_label = store.scene_memo(|scene| scene.user_label.clone());
    let legend = move || {
        let (scene, colouring) = (store.shown.get()?, store.colouring());
        Some(widgets::legend(scene.colourings.iter().find(|offer| offer.0 == colouring)?.1.clone()))
    };
    let colour_by = move || {
        let options = colourings
            .get()
            .into_iter()
            .map(|c| {
                (
                    c.label().to_owned(),
                    format!("Colour by {}", c.label().replace("user", &user_label.get())),
                )
            })
            .collect();
        let choose = move |label: String| {
            store
                .chosen_colouring
                .set(colourings.get_untracked().into_iter().find(|c| c.label() == label))
        };
        widgets::select(
            "Colour by",
            options,
            Signal::derive(move || store.colouring().label().to_owned()),
            choose,
        )
    };
    let by_gpu = move || {
        let set = move |open| {
            store.rows.update(|options| {
                (options.open, options.toggled) = (Some(open), Default::default())
            })
        };
        checkbox(
            "GPU rows".into(),
            Signal::derive(move || store.rows.get().open.unwrap_or(opens.get())),
            set,
        )
    };
    let show_unused = move |count: usize| {
        let set = move |show| store.rows.update(|options| options.show_unused = show);
        checkbox(
            counted(count as f64, "unused node"),
            Signal::derive(move || store.rows.get().show_unused),
            set,
        )
    };
    let zoom_rows = move |step: i8| {
        move || {
            store
                .rows
                .update(|options| options.zoom = options.zoom.saturating_add(step).clamp(-2, 12))
        }
    };
    view! {
        <div class="heading">
            <h2>"Timeline"</h2>
            <small>{placement}</small>
            {legend}
            <span class="controls">
                {move || has_gpus.get().then(by_gpu)}
                {move || Some(unused.get()).filter(|&count| count > 0).map(show_unused)}
                {colour_by}
                {icon_button("shorter", "Shorter rows", zoom_rows(-1))}
                {icon_button("taller", "Taller rows", zoom_rows(1))}
            </span>
        </div>
    }
    .into_any()
}
