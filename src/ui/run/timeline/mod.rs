//! The timeline: a row for each node, GPU or virtual machine.

mod heading;
mod paint;

use super::gestures::{self, Surface};
use super::plots;
use super::tile_cache::{self, Frame, Look, TileCache};
use crate::report::Mark;
use crate::ui::shell::canvas;
use crate::ui::shell::store::{Shared, Store};
use crate::view::rows::Layout;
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
        {heading::heading(store)}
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
            filter: store.filter.get(),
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
        if store.worth_drawing().is_some() {
            tile_cache::fetch_missing(store, cache);
        }
        let cache = cache.read();
        // Until the first new tile arrives, the old picture is better than a blank.
        if !cache.is_empty() {
            let selected =
                store.card.get().filter(|card| Some(card.selection) == store.selection.get());
            let context = canvas::cleared(&bars, size, look.ratio);
            paint::bars(&context, &look, frame, &cache);
            if let Some(card) = &selected {
                paint::selection(&context, &look, frame, card);
            }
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
        if !places.iter().any(|y| (top..top + height).contains(y)) {
            store.scroll.set((places.first()? - height / 2.0).max(0.0));
        }
        Some(())
    });
}
