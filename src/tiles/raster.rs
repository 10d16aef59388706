//! Draws a tile of the timeline. A pixel's opacity is the exact share of it that jobs cover.

use super::presence::{LOST, Stretch, TRANSFER};
use super::{Painter, Timeline};
use crate::model::{InBatches, Time};
use crate::report::{Colouring, Mark, Rgb, TILE_HEIGHT, TILE_WIDTH, TileSpec, palette};

/// CSS pixels: bars larger than this get a gap around them, and larger than the next two, a name.
const GAP_FROM: f64 = 4.0;
const LABEL_WIDTH: f64 = 30.0;
const LABEL_HEIGHT: f64 = 11.0;
const BACKDROP_OPACITY: f32 = 0.4;

const STRIDE: usize = TILE_WIDTH + 2;

/// A two-dimensional difference array of (red, green, blue, coverage): a rectangle of any size
/// costs four corner updates, and one sweep at the end turns them into pixels.
struct Coverage(Vec<[f64; 4]>);

impl Coverage {
    fn new() -> Coverage {
        Coverage(vec![[0.0; 4]; STRIDE * (TILE_HEIGHT + 2)])
    }

    fn rectangle(&mut self, [left, right]: [f64; 2], [top, bottom]: [f64; 2], colour: Rgb) {
        let [red, green, blue] = colour.channels().map(f64::from);
        let cut = |at: f64, most: usize| {
            let at = at.clamp(0.0, most as f64);
            (at as usize, at - (at as usize) as f64)
        };
        let [(first, from), (last, to)] = [left, right].map(|x| cut(x, TILE_WIDTH));
        let rows = [(cut(top, TILE_HEIGHT), 1.0), (cut(bottom, TILE_HEIGHT), -1.0)];
        let mut change = |column: usize, share: f64| {
            for ((row, down), sign) in rows {
                for (row, part) in [(row, 1.0 - down), (row + 1, down)] {
                    let (cell, weight) = (&mut self.0[row * STRIDE + column], sign * share * part);
                    *cell = [
                        cell[0] + weight * red,
                        cell[1] + weight * green,
                        cell[2] + weight * blue,
                        cell[3] + weight,
                    ];
                }
            }
        };
        // Zoomed out, nearly every bar lies within one column.
        if first == last {
            change(first, to - from);
            return change(first + 1, from - to);
        }
        change(first, 1.0 - from);
        change(first + 1, from);
        change(last, to - 1.0);
        change(last + 1, -to);
    }

    fn into_rgba(self) -> Vec<u8> {
        let mut pixels = Vec::with_capacity(TILE_WIDTH * TILE_HEIGHT * 4);
        let mut columns = vec![[0.0; 4]; TILE_WIDTH];
        for row in self.0.chunks(STRIDE).take(TILE_HEIGHT) {
            let mut along = [0.0; 4];
            for (cell, sum) in row.iter().zip(&mut columns) {
                for channel in 0..4 {
                    along[channel] += cell[channel];
                    sum[channel] += along[channel];
                }
                let per_cover = 1.0 / sum[3].max(1e-6);
                let rgba =
                    [sum[0] * per_cover, sum[1] * per_cover, sum[2] * per_cover, sum[3] * 255.0];
                pixels.extend(rgba.map(|value| (value + 0.5) as u8));
            }
        }
        pixels
    }
}

fn darker(colour: Rgb) -> Rgb {
    Rgb(colour.0 >> 1 & 0x7f_7f_7f)
}

/// The tile's RGBA pixels, and the bars that have room for their names.
pub fn render(timeline: &Timeline, painter: &Painter, spec: &TileSpec) -> (Vec<u8>, Vec<Mark>) {
    let mut coverage = Coverage::new();
    let mut marks = Vec::new();
    let (pixels_per_micro, ratio) =
        (TILE_WIDTH as f64 / spec.span.length().0 as f64, spec.pixel_ratio);
    let x = |time: Time| (time - spec.span.from).0 as f64 * pixels_per_micro;
    let with_gap = |[from, to]: [f64; 2]| {
        if to - from >= GAP_FROM * ratio { [from.round(), to.round() - 1.0] } else { [from, to] }
    };
    for strip in &spec.strips {
        let row = timeline.row_of(strip.track).map(|row| &timeline.rows[row]);
        let is_cpu_of_node = row.is_some_and(|row| row.cpu_track == strip.track && row.gpus > 0);
        timeline.bars(strip.track, spec.span).each_in_batches(|(attempt, span, band)| {
            let mut across = with_gap([span.from, span.to].map(x));
            if span.from == span.to {
                across[1] += 1.0;
            }
            let [mut top, mut bottom] = with_gap(
                [band.offset, band.offset + band.size]
                    .map(|at| strip.top + strip.height * f64::from(at)),
            );
            let colour = painter.colour(attempt);
            let on_gpu = is_cpu_of_node && painter.uses_gpu(attempt);
            if across[1] - across[0] >= LABEL_WIDTH * ratio && bottom - top >= LABEL_HEIGHT * ratio
            {
                let name = painter.replay.workload.name(painter.replay.run.attempts[attempt].job);
                marks.push(Mark { band, span, text: name.to_owned(), on_light: colour.is_light() });
            }
            // GPU work is underlined, so that it shows under every colouring and without colour.
            if on_gpu
                && bottom - top
                    >= if spec.colouring == Colouring::Gpu { LABEL_HEIGHT } else { GAP_FROM }
                        * ratio
            {
                let line = ((bottom - top) / 6.0).clamp(ratio, 4.0 * ratio).round();
                coverage.rectangle(across, [bottom - line, bottom], darker(colour));
                bottom -= line;
            }
            if painter.is_critical(attempt) {
                let line = ((bottom - top) / 8.0).clamp(ratio, 4.0 * ratio).round();
                coverage.rectangle(across, [top, top + line], palette::CRITICAL);
                top += line;
            }
            if !painter.replay.run.stagings.is_empty() {
                let (compute, [read, write]) =
                    (painter.replay.run.phases_of(attempt)[1], painter.staging_colours(colour));
                let from = if compute.from > span.from {
                    x(compute.from).clamp(across[0], across[1])
                } else {
                    across[0]
                };
                let to = if compute.to < span.to {
                    x(compute.to).clamp(from, across[1])
                } else {
                    across[1]
                };
                coverage.rectangle([across[0], from], [top, bottom], read);
                coverage.rectangle([to, across[1]], [top, bottom], write);
                across = [from, to];
            }
            coverage.rectangle(across, [top, bottom], colour);
        });
    }
    let mut pixels = coverage.into_rgba();
    if !timeline.presence.is_empty() {
        let [under, over] = presence(timeline, spec, x);
        pixels = blend(&over, 1.0, &blend(&pixels, 1.0, &blend(&under, BACKDROP_OPACITY, &[])));
    }
    (pixels, marks)
}

/// What goes under the jobs, and what goes over them.
fn presence(timeline: &Timeline, spec: &TileSpec, x: impl Fn(Time) -> f64) -> [Vec<u8>; 2] {
    let [mut under, mut over] = [Coverage::new(), Coverage::new()];
    for strip in &spec.strips {
        let stretches =
            timeline.row_of(strip.track).into_iter().flat_map(|row| &timeline.presence[row]);
        let (top, bottom) =
            (strip.top, strip.top + strip.height - f64::from(u8::from(strip.height >= GAP_FROM)));
        for &Stretch { span, look } in stretches.filter(|stretch| stretch.span.touches(spec.span)) {
            let [left, right] = [span.from, span.to].map(&x);
            match look {
                LOST => {
                    over.rectangle([left - 2.0 * spec.pixel_ratio, left], [top, bottom], look.1)
                }
                TRANSFER => over.rectangle(
                    [left, right],
                    [bottom - (strip.height / 5.0).clamp(1.0, 5.0), bottom],
                    look.1,
                ),
                _ => under.rectangle([left, right], [top, bottom], look.1),
            }
        }
    }
    [under, over].map(Coverage::into_rgba)
}

/// Lays RGBA pixels over others, or over nothing.
fn blend(top: &[u8], opacity: f32, below: &[u8]) -> Vec<u8> {
    let below = below.as_chunks::<4>().0.iter().chain(std::iter::repeat(&[0; 4]));
    let pixel = |(top, below): (&[u8; 4], &[u8; 4])| {
        let upper = opacity * f32::from(top[3]) / 255.0;
        let lower = (1.0 - upper) * f32::from(below[3]) / 255.0;
        let mix = |channel: usize| {
            (upper * f32::from(top[channel]) + lower * f32::from(below[channel]))
                / (upper + lower).max(1e-6)
        };
        [mix(0), mix(1), mix(2), 255.0 * (upper + lower)].map(|value| (value + 0.5) as u8)
    };
    top.as_chunks::<4>().0.iter().zip(below).flat_map(pixel).collect()
}
