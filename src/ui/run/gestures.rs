//! Pointer gestures on anything that lies along the time axis.

use crate::model::{Span, Time};
use crate::protocol::{Question, Reply, Selection};
use crate::ui::shell::store::{Store, Target};
use crate::view::rows::Layout;
use crate::view::viewport;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use web_sys::{Element, MouseEvent, PointerEvent, WheelEvent};

/// CSS pixels: a shorter move is a click, and a bar this near counts as hit.
const SLACK: f64 = 3.0;

#[derive(Clone, Copy)]
pub enum Surface {
    Axis,
    Chart(usize),
    Timeline(Memo<Layout>),
}

/// A pointer that is down. Positions are fractions of the width.
#[derive(Clone, Copy)]
struct Press {
    pointer: i32,
    from: f64,
    at: f64,
    dragged: bool,
}

/// The pointer's place in the element that listens, in CSS pixels.
pub fn offset(event: &MouseEvent) -> [f64; 2] {
    let bounds = event
        .current_target()
        .map(|target| target.unchecked_into::<Element>().get_bounding_client_rect());
    bounds.map_or([0.0; 2], |bounds| {
        [f64::from(event.client_x()) - bounds.left(), f64::from(event.client_y()) - bounds.top()]
    })
}

fn fraction(store: Store, event: &MouseEvent) -> f64 {
    offset(event)[0] / store.plot_width.get_untracked().max(1.0)
}

/// Where along the axis the pointer hovers, if it does.
pub fn pointer_fraction(store: Store) -> Option<f64> {
    let time = match store.hover.get_untracked()?.0 {
        Target::Chart { time, .. } => time,
        Target::Track { near, .. } => near.from + near.length().scaled(0.5),
    };
    Some(viewport::fraction(store.window(), time).clamp(0.0, 1.0))
}

pub fn hover(store: Store, target: Option<Target>, event: &MouseEvent) {
    store
        .hover
        .set(target.map(|target| (target, [event.client_x().into(), event.client_y().into()])));
}

/// Selects a job or node; on a chart, moves the playhead.
pub fn pick(store: Store, target: Option<Target>) {
    match (target, store.shown.get_untracked()) {
        (Some(Target::Chart { time, .. }), _) => store.seek(time),
        (Some(Target::Track { track, near, at }), Some(scene)) => spawn_local(async move {
            if let (Reply::Card(card), _) =
                store.ask(&scene, Question::Probe { track, near, at }).await
            {
                store.selection.set(card.map(|card| card.selection));
            }
        }),
        _ => {}
    }
}

impl Surface {
    fn target(self, store: Store, event: &MouseEvent) -> Option<Target> {
        let time = viewport::time_at(store.window(), fraction(store, event).clamp(0.0, 1.0));
        match self {
            Surface::Axis => None,
            Surface::Chart(chart) => Some(Target::Chart { chart, time }),
            Surface::Timeline(layout) => {
                let y = offset(event)[1];
                let strip =
                    layout.with_untracked(|layout| Some(layout.between(y, y).first()?.strip))?;
                let slack: Time =
                    store.window().length().scaled(SLACK / 2.0 / store.plot_width.get_untracked());
                let at = ((y - strip.top) / strip.height) as f32;
                Some(Target::Track {
                    track: strip.track,
                    near: Span::new(time - slack, time + slack),
                    at,
                })
            }
        }
    }

    fn drag(self, store: Store, press: Press, to: f64, pans: bool) {
        let time = |fraction: f64| viewport::time_at(store.window(), fraction.clamp(0.0, 1.0));
        match self {
            _ if pans => store.pan(press.at - to),
            Surface::Axis => store.seek(time(to)),
            _ => store.selection.set(Some(Selection::Range(Span::new(
                time(press.from.min(to)),
                time(press.from.max(to)),
            )))),
        }
    }

    fn pointer_moved(self, store: Store, presses: &mut [Press], event: &PointerEvent) {
        let to = fraction(store, event);
        let Some(index) = presses.iter().position(|press| press.pointer == event.pointer_id())
        else {
            return hover(store, self.target(store, event), event);
        };
        let press = presses[index];
        if let Some(other) = presses.iter_mut().find(|other| other.pointer != press.pointer) {
            other.dragged = true;
            store.zoom(
                ((press.at - other.at).abs() / (to - other.at).abs().max(0.01)).clamp(0.5, 2.0),
                Some(other.at),
            );
        } else if press.dragged
            || (to - press.from).abs() * store.plot_width.get_untracked() > SLACK
        {
            let by_finger = event.pointer_type() == "touch" && !matches!(self, Surface::Axis);
            self.drag(store, press, to, event.shift_key() || by_finger);
        } else {
            return;
        }
        presses[index] = Press { at: to, dragged: true, ..press };
        store.hover.set(None);
    }
}

fn wheel(store: Store, event: &WheelEvent) {
    const PIXELS_PER_LINE: f64 = 20.0;
    let scale =
        if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { PIXELS_PER_LINE };
    let (across, down) = (event.delta_x() * scale, event.delta_y() * scale);
    if event.ctrl_key() || event.meta_key() {
        store.zoom((down.clamp(-40.0, 40.0) / 120.0).exp(), Some(fraction(store, event)));
    } else if event.shift_key() || across.abs() > down.abs() {
        store.pan((across + down) / store.plot_width.get_untracked().max(1.0));
    } else {
        return;
    }
    event.prevent_default();
}

/// A transparent layer that takes the gestures.
pub fn surface(store: Store, surface: Surface) -> AnyView {
    let presses = StoredValue::new(Vec::<Press>::new());
    let down = move |event: PointerEvent| {
        if let (Some(target), 0) = (event.current_target(), event.button()) {
            _ = target.unchecked_into::<Element>().set_pointer_capture(event.pointer_id());
            let at = fraction(store, &event);
            presses.update_value(|presses| {
                presses.push(Press { pointer: event.pointer_id(), from: at, at, dragged: false })
            });
        }
    };
    let lift = move |event: &PointerEvent| {
        presses
            .try_update_value(|presses| {
                presses.extract_if(.., |press| press.pointer == event.pointer_id()).last()
            })
            .flatten()
    };
    let up = move |event: PointerEvent| match (lift(&event).filter(|press| !press.dragged), surface)
    {
        (Some(press), Surface::Axis) => store.seek(viewport::time_at(store.window(), press.at)),
        (Some(_), _) => pick(store, surface.target(store, &event)),
        (None, _) => {}
    };
    view! {
        <div
            class="surface"
            on:pointerdown=down
            on:pointermove=move |event| presses.update_value(|presses| surface.pointer_moved(store, presses, &event))
            on:pointerup=up
            on:pointercancel=move |event| _ = lift(&event)
            on:pointerleave=move |_| store.hover.set(None)
            on:dblclick=move |_| store.fit_selection()
            on:wheel=move |event| wheel(store, &event)
        ></div>
    }
    .into_any()
}
