//! Stacked columns.

use super::axis;
use super::svg::{Anchor, LETTER_WIDTH, Svg, clipped};
use crate::model::units::number;
use crate::report::usage::Stacks;

const FAINT: f64 = 0.7;
const WIDEST_COLUMN: f64 = 90.0;

pub fn svg(stacks: &Stacks, [width, height]: [f64; 2]) -> String {
    let mut svg = Svg::new([width, height], &stacks.title);
    let count = stacks.columns.len();
    let total = |column: usize| stacks.parts.iter().map(|part| part.2[column]).sum::<f64>();
    let highest = (0..count).map(total).fold(1e-3, f64::max);
    let step = axis::round_up(highest / 4.0);
    let steps = (highest / step).ceil();
    let left = (number(step * steps).len().max(number(step).len())) as f64 * LETTER_WIDTH + 14.0;
    let (right, top, bottom) = (width - 8.0, 10.0, height - 22.0);
    let y = |value: f64| bottom - (bottom - top) * value / (step * steps);
    for value in (0..=steps as u32).map(|line| f64::from(line) * step) {
        svg.line([[left, y(value)], [right, y(value)]], None, 1.0, 0.1);
        svg.text([left - 6.0, y(value)], Anchor::End, FAINT, &number(value));
    }
    let pitch = (right - left) / count as f64;
    let longest = stacks.columns.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let room = (longest.min(16) + 3) as f64 * LETTER_WIDTH;
    let labelled = (room / pitch).ceil().max(1.0) as usize;
    for (column, name) in stacks.columns.iter().enumerate() {
        let (middle, bar) =
            (left + pitch * (column as f64 + 0.5), (pitch * 0.8).min(WIDEST_COLUMN));
        if column % labelled == labelled / 2 && middle + room / 2.0 < width + 12.0 {
            svg.text([middle, bottom + 11.0], Anchor::Middle, FAINT, &clipped(name, room));
        }
        let mut below = 0.0;
        for (part, colour, values) in stacks.parts.iter().filter(|part| part.2[column] > 0.0) {
            let above = below + values[column];
            svg.item(column, &format!("{name}, {part}: {}", number(values[column])), |svg| {
                svg.rectangle(
                    [middle - bar / 2.0, y(above), bar, y(below) - y(above)],
                    Some(*colour),
                    1.0,
                )
            });
            below = above;
        }
    }
    svg.finish()
}
