//! Canvases that are sharp on any screen and follow the system's theme.

use super::store::{Screen, Store};
use crate::report::Rgb;
use leptos::ev;
use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::Clamped;
use wasm_bindgen::prelude::*;
use web_sys::{
    CanvasRenderingContext2d, HtmlCanvasElement, ImageData, MediaQueryList, ResizeObserver,
};

pub const FONT: &str = "11px Inter, system-ui, sans-serif";
const DARK: &str = "(prefers-color-scheme: dark)";

fn media(query: &str) -> Option<MediaQueryList> {
    window().match_media(query).ok().flatten()
}

pub fn prefers_reduced_motion() -> bool {
    media("(prefers-reduced-motion: reduce)").is_some_and(|query| query.matches())
}

pub fn screen() -> Screen {
    let height = window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or(800.0);
    Screen {
        dark: media(DARK).is_some_and(|query| query.matches()),
        pixel_ratio: window().device_pixel_ratio(),
        height,
    }
}

pub fn follow_screen(store: Store) {
    let update = move || store.screen.set(screen());
    window_event_listener(ev::resize, move |_| update());
    if let Some(query) = media(DARK) {
        query.set_onchange(Some(Closure::<dyn Fn()>::new(update).into_js_value().unchecked_ref()));
    }
}

/// A colour from the style sheet, such as `--ink`.
pub fn themed(variable: &str) -> Rgb {
    let style = document()
        .document_element()
        .and_then(|root| window().get_computed_style(&root).ok().flatten());
    let text = style.and_then(|style| style.get_property_value(variable).ok()).unwrap_or_default();
    Rgb(u32::from_str_radix(text.trim().trim_start_matches('#'), 16).unwrap_or(0x80_8080))
}

/// Keeps `width` equal to the element's.
pub fn measure(element: NodeRef<Div>, width: RwSignal<f64>) {
    let watch = StoredValue::new_local(None::<Watch>);
    Effect::new(move |_| {
        let Some(element) = element.get() else { return };
        let measured = element.clone();
        let update = move || {
            width.maybe_update(|old| std::mem::replace(old, measured.client_width().into()) != *old)
        };
        update();
        let callback = Closure::<dyn Fn()>::new(update);
        let observer = ResizeObserver::new(callback.as_ref().unchecked_ref()).unwrap_throw();
        observer.observe(&element);
        watch.set_value(Some(Watch { observer, _callback: callback }));
    });
}

struct Watch {
    observer: ResizeObserver,
    _callback: Closure<dyn Fn()>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.observer.disconnect();
    }
}

pub fn context(canvas: &HtmlCanvasElement) -> CanvasRenderingContext2d {
    canvas.get_context("2d").ok().flatten().unwrap_throw().unchecked_into()
}

/// Sizes and clears a canvas, and gives a context that counts in CSS pixels.
pub fn cleared(
    canvas: &HtmlCanvasElement,
    [width, height]: [f64; 2],
    ratio: f64,
) -> CanvasRenderingContext2d {
    let [columns, rows] = [width, height].map(|length| (length * ratio).round().max(1.0) as u32);
    if (canvas.width(), canvas.height()) != (columns, rows) {
        canvas.set_width(columns);
        canvas.set_height(rows);
    }
    let context = context(canvas);
    _ = context.set_transform(ratio, 0.0, 0.0, ratio, 0.0, 0.0);
    context.clear_rect(0.0, 0.0, width + 1.0, height + 1.0);
    context.set_font(FONT);
    context.set_text_baseline("middle");
    context
}

/// Fills a canvas with RGBA pixels.
pub fn put_pixels(canvas: &HtmlCanvasElement, pixels: &[u8]) {
    if let Ok(image) = ImageData::new_with_u8_clamped_array(Clamped(pixels), canvas.width()) {
        _ = context(canvas).put_image_data(&image, 0.0, 0.0);
    }
}

/// The text's end, if all of it would be wider than `room`: names differ most there.
pub fn shortened(text: &str, room: f64) -> String {
    const LETTER_WIDTH: f64 = 6.2;
    let (length, fits) = (text.chars().count(), (room / LETTER_WIDTH).max(2.0) as usize);
    if length <= fits {
        text.to_owned()
    } else {
        "…".chars().chain(text.chars().skip(length + 1 - fits)).collect()
    }
}
