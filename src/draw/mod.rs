//! Axes, and pictures as SVG text. The page shows the same SVG that the exports write.

pub mod axis;
#[cfg(target_arch = "wasm32")]
pub mod graph;
pub mod html;
pub mod plot;
pub mod results;
pub mod sheet;
pub mod stacks;
mod svg;

pub use svg::standalone;
#[cfg(not(target_arch = "wasm32"))]
pub use svg::with_caption;
