//! Turns a run into what the page draws: timeline tiles, cross-sections and chart columns.
//! Zoomed out, everything is an exact mean, so that no picture overstates how busy a cluster was.

mod colour;
mod columns;
mod index;
mod lanes;
mod presence;
mod raster;
mod timeline;

pub use colour::Painter;
pub use columns::{Activity, occupancy};
pub use presence::Stretch;
pub use raster::render;
pub use timeline::Timeline;
