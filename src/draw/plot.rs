//! One quantity against another.

use super::axis;
use super::svg::{Anchor, LETTER_WIDTH, Svg, clipped};
use crate::model::units::{Unit, number};
use crate::model::{Clock, Span, Time};
use crate::report::Rgb;
use serde::{Deserialize, Serialize};

const FAINT: f64 = 0.7;
/// A curve of more points is only a line.
const MOST_DOTS: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    pub title: String,
    /// Across, and up.
    pub axes: [Axis; 2],
    pub curves: Vec<Curve>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub label: String,
    pub unit: Unit,
    /// If there are any, a value is a position among them.
    pub names: Vec<String>,
    /// Named values, drawn as dashed lines.
    pub rules: Vec<(String, f64)>,
    /// Values of zero or less are then drawn at its low end.
    pub is_log: bool,
    /// It counts things that have no halves.
    pub is_whole: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    pub name: String,
    pub colour: Rgb,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub at: [f64; 2],
    /// The interval around its height.
    pub spread: Option<[f64; 2]>,
    /// With these it is a box, whose height is its median and whose spread its whiskers.
    pub quartiles: Option<[f64; 2]>,
    pub marked: bool,
}

impl Axis {
    pub fn new(label: &str, unit: Unit) -> Axis {
        let (names, rules) = Default::default();
        Axis { label: label.to_owned(), unit, names, rules, is_log: false, is_whole: false }
    }

    pub fn format(&self, value: f64) -> String {
        self.names.get(value.round() as usize).cloned().unwrap_or_else(|| self.unit.format(value))
    }

    fn is_scaled(&self) -> bool {
        self.is_log && self.names.is_empty()
    }

    /// How far along the range a value is, from 0 to 1.
    fn along(&self, value: f64, [from, to]: [f64; 2]) -> f64 {
        match self.is_scaled() {
            true => libm::log10(value.max(from) / from) / libm::log10(to / from),
            false => (value - from) / (to - from),
        }
    }

    fn range(&self, values: impl Iterator<Item = f64>) -> [f64; 2] {
        if !self.names.is_empty() {
            return [-0.5, self.names.len() as f64 - 0.5];
        }
        let values = values.chain(self.rules.iter().map(|rule| rule.1));
        let values = values.filter(|&value| value > 0.0 || !self.is_log);
        let [least, most] =
            values.fold([f64::MAX, f64::MIN], |[a, b], value| [a.min(value), b.max(value)]);
        if self.is_log {
            return if least > most { [0.1, 10.0] } else { [least / 1.3, most * 1.3] };
        }
        let margin =
            if most > least { 0.07 * (most - least) } else { (0.05 * most.abs()).max(1e-3) };
        [if least >= 0.0 { (least - margin).max(0.0) } else { least - margin }, most + margin]
    }

    fn ticks(&self, [from, to]: [f64; 2], most: usize) -> Vec<(f64, String)> {
        if !self.names.is_empty() {
            let named = self
                .names
                .iter()
                .enumerate()
                .map(|(position, name)| (position as f64, name.clone()));
            return named.step_by(self.names.len().div_ceil(2 * most)).collect();
        }
        if self.is_log {
            let powers = libm::log10(from).floor() as i32..=libm::log10(to).ceil() as i32;
            let steps: &[f64] = if to / from < 300.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
            let values = powers
                .flat_map(|it| steps.iter().map(move |step| step * libm::pow(10.0, it.into())));
            let values: Vec<f64> = match self.unit == Unit::Seconds
                && from > 0.1
                && to / from > 30.0
            {
                true => {
                    vec![1.0, 10.0, 60.0, 600.0, 3600.0, 21_600.0, 86_400.0, 604_800.0, 2_592_000.0]
                }
                false => values.collect(),
            };
            let within = values.into_iter().filter(|value| (from..=to).contains(value));
            return within.map(|value| (value, self.unit.format(value))).collect();
        }
        if self.unit == Unit::Seconds {
            let window = Span::new(Time::from_seconds(from), Time::from_seconds(to));
            return axis::ticks(Clock::Elapsed, window, most)
                .into_iter()
                .map(|(time, label)| (time.as_seconds(), label))
                .collect();
        }
        let least = if self.is_whole { 1.0 } else { 0.0 };
        let step = axis::round_up((to - from) / most as f64).max(least);
        let values = ((from / step).ceil() as i64..=(to / step).floor() as i64)
            .map(|count| count as f64 * step);
        values
            .map(|value| {
                (
                    value,
                    if self.unit == Unit::Slots { number(value) } else { self.unit.format(value) },
                )
            })
            .collect()
    }
}

impl Plot {
    /// Every point with its curve, in the order that numbers them.
    pub fn points(&self) -> impl Iterator<Item = (&Curve, &Point)> {
        self.curves.iter().flat_map(|curve| curve.points.iter().map(move |point| (curve, point)))
    }

    #[cfg(target_arch = "wasm32")]
    pub fn svg(&self, size: [f64; 2]) -> String {
        self.draw(Svg::new(size, &self.title), size)
    }

    /// With its legend, at the size of a saved figure.
    pub fn svg_for_print(&self) -> String {
        self.svg_with_legend([900.0, 420.0])
    }

    /// With a line below it for each curve's name.
    pub fn svg_with_legend(&self, [width, height]: [f64; 2]) -> String {
        let mut svg = Svg::new([width, height + 16.0 * self.curves.len() as f64], &self.title);
        for (line, curve) in self.curves.iter().enumerate() {
            svg.dot([12.0, height + 16.0 * line as f64], 4.0, curve.colour, None);
            svg.text([22.0, height + 16.0 * line as f64], Anchor::Start, 1.0, &curve.name);
        }
        self.draw(svg, [width, height])
    }

    fn draw(&self, mut svg: Svg, [width, height]: [f64; 2]) -> String {
        let [across, up] = &self.axes;
        if self.points().next().is_none() {
            return svg.finish();
        }
        let x_range = across.range(self.points().map(|(_, point)| point.at[0]));
        let y_range =
            up.range(self.points().flat_map(|(_, point)| point.spread.unwrap_or([point.at[1]; 2])));
        let y_ticks = up.ticks(y_range, (height / 40.0) as usize);
        let widest = y_ticks.iter().map(|tick| tick.1.chars().count()).max().unwrap_or(0);
        let (left, right, top, bottom) =
            (widest as f64 * LETTER_WIDTH + 12.0, width - 14.0, 22.0, height - 36.0);
        let x = |value: f64| left + (right - left) * across.along(value, x_range);
        let y = |value: f64| bottom - (bottom - top) * up.along(value, y_range);
        svg.text([0.0, 8.0], Anchor::Start, FAINT, &up.label);
        svg.text([right, height - 8.0], Anchor::End, FAINT, &across.label);
        for (value, label) in y_ticks {
            svg.line([[left, y(value)], [right, y(value)]], None, 1.0, 0.1);
            svg.text([left - 6.0, y(value)], Anchor::End, FAINT, &label);
        }
        let x_ticks = across.ticks(x_range, ((right - left) / 70.0).max(2.0) as usize);
        for (value, label) in &x_ticks {
            svg.line([[x(*value), top], [x(*value), bottom]], None, 1.0, 0.1);
            svg.text(
                [x(*value), bottom + 11.0],
                Anchor::Middle,
                FAINT,
                &clipped(label, (right - left) / x_ticks.len() as f64),
            );
        }
        for (name, value) in &across.rules {
            svg.dashes([[x(*value), top], [x(*value), bottom]]);
            svg.text(
                [x(*value), top - 8.0],
                if x(*value) > width / 2.0 { Anchor::End } else { Anchor::Start },
                FAINT,
                name,
            );
        }
        for (name, value) in &up.rules {
            svg.dashes([[left, y(*value)], [right, y(*value)]]);
            svg.text([right, y(*value) - 8.0], Anchor::End, FAINT, name);
        }
        for curve in
            self.curves.iter().filter(|it| it.points.iter().all(|own| own.quartiles.is_none()))
        {
            svg.line(
                curve.points.iter().map(|point| [x(point.at[0]), y(point.at[1])]),
                Some(curve.colour),
                1.5,
                0.8,
            );
        }
        for (number, (curve, point)) in self.points().enumerate() {
            let tooltip = format!(
                "{}: {} {}, {} {}",
                curve.name,
                across.label,
                across.format(point.at[0]),
                up.label,
                up.format(point.at[1])
            );
            if curve.points.len() > MOST_DOTS {
                continue;
            }
            svg.item(number, &tooltip, |svg| {
                if let Some(([low, high], ends)) = point.quartiles.zip(point.spread) {
                    let places = across.names.len().max(1) * (self.curves.len() + 1);
                    let (middle, half) =
                        (x(point.at[0]), (0.4 * (right - left) / places as f64).min(22.0));
                    svg.line(ends.map(|end| [middle, y(end)]), Some(curve.colour), 1.0, 1.0);
                    svg.rectangle(
                        [middle - half, y(high), 2.0 * half, y(low) - y(high)],
                        Some(curve.colour),
                        0.75,
                    );
                    return svg.line(
                        [-half, half].map(|side| [middle + side, y(point.at[1])]),
                        None,
                        2.0,
                        1.0,
                    );
                }
                if let Some(ends) = point.spread {
                    svg.line(
                        ends.map(|end| [x(point.at[0]), y(end)]),
                        Some(curve.colour),
                        3.0,
                        0.45,
                    );
                }
                svg.dot(
                    [x(point.at[0]), y(point.at[1])],
                    if point.marked { 6.0 } else { 4.0 },
                    curve.colour,
                    point.marked.then_some(None),
                );
            });
        }
        svg.finish()
    }
}
