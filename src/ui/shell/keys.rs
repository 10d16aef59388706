//! The keyboard, after Perfetto and speedscope. W, A, S and D go by position on the keyboard.

use super::store::{Dialog, Store};
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlElement, KeyboardEvent};

pub const ZOOM_STEP: f64 = 0.7;
pub const PAN_STEP: f64 = 0.15;

pub const HELP: [(&str, &str); 10] = [
    ("Play or pause", "Space"),
    ("Step to the previous or next event", ", and ."),
    ("Zoom at the pointer", "W and S, + and −, Ctrl or Cmd with the wheel, pinch"),
    ("Pan", "A and D, arrows, Shift with drag; the wheel scrolls rows"),
    ("Move the playhead", "Click a chart, or drag on the time axis"),
    ("Inspect a job or node", "Hover, or click; the Jobs tab lists them all"),
    ("Select a range; clear the selection", "Drag, or [ and ] at the playhead; Esc"),
    ("Fit the selection; fit everything", "F or double-click; 0"),
    ("Find a job", "Ctrl or Cmd with F"),
    ("This help", "?"),
];

fn target_matches(event: &Event, selector: &str) -> bool {
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    target.is_some_and(|element| element.matches(selector).unwrap_or(false))
}

fn is_typing(event: &Event) -> bool {
    target_matches(event, "input:not([type=range], [type=checkbox], [type=file]), select, textarea")
}

pub fn install(store: Store) {
    window_event_listener(ev::keydown, move |event| {
        if store.dialog.with_untracked(Option::is_none) && !event.alt_key() && handle(store, &event)
        {
            event.prevent_default();
        }
    });
}

/// Whether the key did something.
fn handle(store: Store, event: &KeyboardEvent) -> bool {
    if event.ctrl_key() || event.meta_key() {
        let search = document().get_element_by_id("search");
        return event.key() == "f"
            && search.is_some_and(|search| search.unchecked_into::<HtmlElement>().focus().is_ok());
    }
    if is_typing(event) {
        return false;
    }
    let on_slider = target_matches(event, "input");
    match (event.code().as_str(), event.key().as_str()) {
        (_, "?") => store.dialog.set(Some(Dialog::Help)),
        _ if store.shown.with_untracked(Option::is_none) => return false,
        (_, " ") if !target_matches(event, "button, summary, a, [type=checkbox]") => {
            store.toggle_playing()
        }
        ("KeyW", _) | (_, "+" | "=") => store.zoom(ZOOM_STEP, None),
        ("KeyS", _) | (_, "-") => store.zoom(1.0 / ZOOM_STEP, None),
        (_, "ArrowLeft" | "ArrowRight") if on_slider => return false,
        ("KeyA", _) | (_, "ArrowLeft") => store.pan(-PAN_STEP),
        ("KeyD", _) | (_, "ArrowRight") => store.pan(PAN_STEP),
        (_, "f" | "F") => store.fit_selection(),
        (_, "0") => store.zoomed.set(None),
        (_, ",") => store.step(false),
        (_, ".") => store.step(true),
        (_, "[") => store.bound_range(false),
        (_, "]") => store.bound_range(true),
        (_, "Escape") => store.selection.set(None),
        _ => return false,
    }
    true
}
