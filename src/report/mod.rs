//! Figures, charts, cards and tables as data. Nothing here says how they are worked out or drawn.

mod estimate;
mod figures;
pub mod forecast;
pub mod metric;
mod panels;
mod picture;
mod proposed;
mod record;
mod results;
mod table;
mod tracks;
pub mod usage;

pub use estimate::{Estimate, margin};
pub use figures::{Better, Figure, PartitionBacktest, Report, effect_text};
pub use panels::{GraphLayout, Panels};
pub use picture::{Bar, BarCard, Chart, Graph, GraphNode, Line, Part, Rgb, Source, palette};
pub use proposed::{Breakdown, GroupEffect};
pub use record::{Record, Tally};
pub use results::{Grid, MAX_SWEEP_RUNS, Results, interval_of, mean};
pub use table::{Cell, Change, Section, Table};
pub use tracks::{
    Band, Colouring, Key, Mark, Piece, Row, TILE_HEIGHT, TILE_WIDTH, TileSpec, TrackIx,
};

#[cfg(any(test, target_arch = "wasm32"))]
pub use tracks::Strip;

#[cfg(not(target_arch = "wasm32"))]
pub use figures::note_to_json;
