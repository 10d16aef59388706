//! The page's geometry and state, without any web API, so that it is tested natively.

pub mod map;
pub mod rows;
mod state;
mod studies;
pub mod tiling;
pub mod viewport;

pub use state::{RowOptions, Tab, ViewState};
pub use studies::{SizePlan, Studies, SweepPlan};
