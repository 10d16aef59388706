//! The grid of timeline tiles: fixed blocks of pixel rows, at power-of-two time scales.

use crate::model::{Span, Time};
use crate::report::{TILE_HEIGHT, TILE_WIDTH};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TileKey {
    /// A pixel is 2^level microseconds.
    pub level: u32,
    pub column: i64,
    pub row: i64,
}

impl TileKey {
    pub fn span(self) -> Span {
        let length = (TILE_WIDTH as i64) << self.level;
        Span::new(Time(self.column * length), Time((self.column + 1) * length))
    }

    /// In device pixels.
    pub fn top(self) -> f64 {
        (self.row * TILE_HEIGHT as i64) as f64
    }
}

/// The scale at which tiles have at least the screen's resolution.
pub fn level_for(window: Span, device_width: f64) -> u32 {
    ((window.length().0 as f64 / device_width.max(1.0)) as u64).max(1).ilog2()
}

/// The tiles over a window and the device pixel rows `top..bottom`.
pub fn covering(level: u32, window: Span, top: f64, bottom: f64) -> impl Iterator<Item = TileKey> {
    let column = move |time: Time| time.0.div_euclid((TILE_WIDTH as i64) << level);
    let row = |y: f64| (y.max(0.0) / TILE_HEIGHT as f64) as i64;
    (row(top)..=row(bottom - 1.0)).flat_map(move |row| {
        (column(window.from)..=column(window.to - Time(1))).map(move |column| TileKey {
            level,
            column,
            row,
        })
    })
}
