//! The cluster map: where each node's GPUs, CPU and memory are drawn, and their pixels.
//! Nodes flow like words, as large as the room allows. Lengths are CSS pixels.

use crate::report::{Band, Piece, Rgb, Row, TrackIx};

/// The widths of a GPU to try, from the largest.
const SLOTS: [f64; 12] = [30.0, 24.0, 20.0, 16.0, 13.0, 10.0, 8.0, 6.0, 5.0, 4.0, 3.0, 2.0];
const NAMED_FROM: f64 = 13.0;
pub const NAME_HEIGHT: f64 = 14.0;
const MAX_POOL_CELLS: u32 = 16_384;
/// A map taller than this cannot be allocated as one canvas.
const MAX_HEIGHT: f64 = 4000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// A box that shows the part `offset..offset + size` of a track.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Cell {
    band: Band,
    rect: Rect,
    /// It fills from the bottom; otherwise from the left.
    upright: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MapLayout {
    /// In the order of their bands.
    cells: Vec<Cell>,
    /// Each with the room for its text.
    pub names: Vec<(String, Rect)>,
    pub height: f64,
    /// Nodes that there was no room for.
    pub left_out: usize,
}

impl MapLayout {
    pub fn new(rows: &[Row], width: f64, room: f64) -> MapLayout {
        let lay_out = |slot| match rows.iter().any(|row| row.counted_units > 0) {
            true => MapLayout::of_pools(rows, width, slot),
            false => MapLayout::of_nodes(rows, width, slot),
        };
        let fitting = SLOTS.into_iter().map(lay_out).find(|layout| layout.height <= room);
        fitting.unwrap_or_else(|| lay_out(SLOTS[SLOTS.len() - 1]))
    }

    fn of_pools(rows: &[Row], width: f64, slot: f64) -> MapLayout {
        let (mut layout, side) = (MapLayout::default(), slot.min(20.0));
        let across = (width / side).max(1.0) as u32;
        for row in rows.iter().filter(|row| row.used) {
            if rows.len() > 1 {
                layout.names.push((
                    row.name.clone(),
                    Rect { x: 0.0, y: layout.height, width, height: NAME_HEIGHT },
                ));
                layout.height += NAME_HEIGHT;
            }
            let count = row.counted_units.min(MAX_POOL_CELLS);
            let inner = side - if side > 3.0 { (side / 8.0).ceil().min(2.0) } else { 0.0 };
            for index in 0..count {
                let (x, y) = (
                    f64::from(index % across) * side,
                    layout.height + f64::from(index / across) * side,
                );
                let band = Band {
                    track: row.cpu_track,
                    offset: index as f32 / count as f32,
                    size: 1.0 / count as f32,
                };
                layout.cells.push(Cell {
                    band,
                    rect: Rect { x, y, width: inner, height: inner },
                    upright: true,
                });
            }
            layout.height += f64::from(count.div_ceil(across)) * side + 2.0;
        }
        layout
    }

    fn of_nodes(rows: &[Row], width: f64, slot: f64) -> MapLayout {
        let named = slot >= NAMED_FROM;
        let name_height = if named { NAME_HEIGHT } else { 0.0 };
        let (tall, bar, gap) = (
            (slot * 1.4).round().max(5.0),
            (slot / 4.0).round().max(1.0),
            (slot * 0.6).round().max(2.0),
        );
        let hair = if slot >= 4.0 { (slot / 10.0).ceil().min(2.0) } else { 0.0 };
        let line_height = name_height + tall + 2.0 * (bar + hair) + gap;
        let (mut layout, mut x, mut y) = (MapLayout::default(), 0.0, 0.0);
        for (index, row) in rows.iter().enumerate() {
            let node_width = (slot * f64::from(row.gpus.max(if row.gpus == 0 { 2 } else { 1 })))
                .max(if named { 4.0 * slot } else { 0.0 });
            if x > 0.0 && x + node_width > width {
                (x, y) = (0.0, y + line_height);
            }
            if y > MAX_HEIGHT {
                layout.left_out = rows.len() - index;
                break;
            }
            if named {
                layout.names.push((
                    row.name.clone(),
                    Rect { x, y, width: node_width, height: name_height },
                ));
            }
            let top = y + name_height;
            let mut add = |track: TrackIx, x, y, width: f64, height, upright| {
                let rect = Rect { x, y, width: width - hair, height };
                layout.cells.push(Cell {
                    band: Band { track, offset: 0.0, size: 1.0 },
                    rect,
                    upright,
                });
            };
            match row.gpus {
                0 => add(row.cpu_track, x, top, node_width, tall + hair + bar, false),
                _ => add(row.cpu_track, x, top + tall + hair, node_width, bar, false),
            }
            if row.has_memory {
                add(row.memory_track(), x, top + tall + bar + 2.0 * hair, node_width, bar, false);
            }
            let gpu_width = node_width / f64::from(row.gpus.max(1));
            for device in 0..usize::from(row.gpus) {
                add(
                    row.gpu_track(device),
                    x + gpu_width * device as f64,
                    top,
                    gpu_width,
                    tall,
                    true,
                );
            }
            x += node_width + gap;
            layout.height = y + line_height - gap;
        }
        layout
    }

    /// The track under a point, and how far along it.
    pub fn locate(&self, x: f64, y: f64) -> Option<(TrackIx, f32)> {
        let inside = |r: &Rect| {
            (r.x..r.x + r.width + 1.0).contains(&x) && (r.y..r.y + r.height + 1.0).contains(&y)
        };
        let Cell { band, rect, upright } = self.cells.iter().find(|cell| inside(&cell.rect))?;
        let along =
            if *upright { 1.0 - (y - rect.y) / rect.height } else { (x - rect.x) / rect.width };
        Some((band.track, band.offset + band.size * along.clamp(0.001, 0.999) as f32))
    }

    /// Where a band is drawn.
    fn rects_of(&self, band: Band, hairline: f64) -> impl Iterator<Item = Rect> {
        let end = band.offset + band.size;
        let first = self.cells.partition_point(|c| {
            (c.band.track, c.band.offset + c.band.size) <= (band.track, band.offset)
        });
        let cells = self.cells[first..]
            .iter()
            .take_while(move |c| c.band.track == band.track && c.band.offset < end);
        cells.map(move |&Cell { band: whole, rect, upright }| {
            let along = |at: f32| f64::from(((at - whole.offset) / whole.size).clamp(0.0, 1.0));
            let (from, to) = (along(band.offset), along(end));
            // Jobs that share a large box are parted by a hairline.
            let part = |length: f64| {
                (to - from) * length
                    - if to < 0.999 && (to - from) * length >= 4.0 { hairline } else { 0.0 }
            };
            match upright {
                true => Rect {
                    y: rect.y + (1.0 - from) * rect.height - part(rect.height),
                    height: part(rect.height),
                    ..rect
                },
                false => Rect { x: rect.x + from * rect.width, width: part(rect.width), ..rect },
            }
        })
    }

    /// RGBA pixels, `width` to a row, at `ratio` device pixels to the CSS pixel.
    pub fn paint(
        &self,
        pieces: &[Piece],
        empty: Rgb,
        [width, height]: [usize; 2],
        ratio: f64,
    ) -> Vec<u8> {
        let mut pixels = vec![[0u8; 4]; width * height];
        let mut fill = |rect: Rect, colour: Rgb| {
            let edge = |at: f64, limit: usize| ((at * ratio).round() as usize).min(limit);
            let (left, right) = (edge(rect.x, width), edge(rect.x + rect.width, width));
            let [red, green, blue] = colour.channels();
            for row in edge(rect.y, height)..edge(rect.y + rect.height, height) {
                pixels[row * width + left..row * width + right.max(left)]
                    .fill([red, green, blue, 255]);
            }
        };
        self.cells.iter().for_each(|cell| fill(cell.rect, empty));
        for piece in pieces {
            self.rects_of(piece.band, 0.0).for_each(|rect| fill(rect, empty));
            self.rects_of(piece.band, 0.75).for_each(|rect| fill(rect, piece.colour));
        }
        pixels.into_flattened()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nodes(count: u32) -> Vec<Row> {
        let row = |node| Row {
            name: format!("n{node}"),
            cpu_track: node * 10,
            has_memory: true,
            gpus: 8,
            counted_units: 0,
            used: true,
        };
        (0..count).map(row).collect()
    }

    #[test]
    fn small_and_large_clusters_both_fit() {
        for (count, named) in [(8, 8), (1213, 0)] {
            let layout = MapLayout::new(&nodes(count), 900.0, 300.0);
            assert!(layout.height <= 300.0);
            assert_eq!((layout.cells.len(), layout.names.len()), (count as usize * 10, named));
        }
    }

    #[test]
    fn a_share_is_found_where_it_is_drawn() {
        let layout = MapLayout::new(&nodes(8), 900.0, 300.0);
        let rect =
            layout.rects_of(Band { track: 13, offset: 0.5, size: 0.25 }, 0.0).next().unwrap();
        let (track, at) =
            layout.locate(rect.x + rect.width / 2.0, rect.y + rect.height / 2.0).unwrap();
        assert_eq!(track, 13);
        assert!((0.5..0.75).contains(&at));
    }
}
