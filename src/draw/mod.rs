//! Axes, and pictures as SVG text. The page shows the same SVG that the exports write.

pub mod axis;
pub mod graph;
pub mod plot;
mod svg;
