//! How a message crosses between the page and the worker: `[ticket, message, attachment]`.
//! A reply bears its request's ticket.

use js_sys::Array;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::{JsCast, JsValue, UnwrapThrowExt};

/// The ticket of the worker's first message. Anything posted before that would be lost.
pub const READY: u32 = 0;

pub fn pack(ticket: u32, message: &impl Serialize, attachment: &JsValue) -> JsValue {
    // Seeds use all 64 bits, which a JavaScript number cannot hold.
    let serializer =
        serde_wasm_bindgen::Serializer::new().serialize_large_number_types_as_bigints(true);
    Array::of3(&ticket.into(), &message.serialize(&serializer).unwrap_throw(), attachment).into()
}

pub fn unpack<T: DeserializeOwned>(packed: &JsValue) -> Option<(u32, T, JsValue)> {
    let parts: &Array = packed.dyn_ref()?;
    Some((
        parts.get(0).as_f64()? as u32,
        serde_wasm_bindgen::from_value(parts.get(1)).ok()?,
        parts.get(2),
    ))
}
