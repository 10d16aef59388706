//! Charts and timelines one above the other, on one time axis.

use super::axis;
use super::svg::{Anchor, LETTER_WIDTH, Svg, clipped};
use crate::model::units::Unit;
use crate::model::{Clock, Span, Time};
use crate::report::Rgb;
use serde::{Deserialize, Serialize};

const HEADING: f64 = 26.0;
/// For each further line of a legend.
const LEGEND_LINE: f64 = 15.0;
/// Beside a key's name: its square, and the gap to the next.
const KEY_WIDTH: f64 = 24.0;
const CHART_HEIGHT: f64 = 70.0;
const AXIS_HEIGHT: f64 = 22.0;
/// Right of the plots.
pub const MARGIN: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub window: Span,
    /// Pixels: for the labels, and for the plots.
    pub gutter: f64,
    pub width: f64,
}

pub struct Lane {
    pub title: String,
    pub legend: Vec<(String, Rgb)>,
    pub contents: Contents,
}

pub enum Contents {
    /// Evenly spaced values, by the legend's entries.
    Lines(Unit, Vec<Vec<f32>>),
    /// The same, as parts of a whole that lie on top of each other.
    Stack(Unit, Vec<Vec<f32>>),
    Rows {
        height: f64,
        rows: Vec<Row>,
    },
}

pub struct Row {
    pub name: String,
    pub bars: Vec<Bar>,
    /// In place of bars that are too many: evenly spaced shares of the row that are in use.
    pub occupancy: Option<(Rgb, Vec<f32>)>,
}

pub struct Bar {
    pub span: Span,
    /// Its top and its height, as parts of the row's.
    pub band: [f64; 2],
    pub colour: Rgb,
    pub opacity: f64,
    pub label: String,
}

impl Lane {
    /// Without its heading.
    fn height(&self) -> f64 {
        if let Contents::Rows { height, .. } = self.contents { height } else { CHART_HEIGHT }
    }
}

impl Frame {
    fn x(&self, time: Time) -> f64 {
        self.gutter
            + self.width
                * ((time - self.window.from).0 as f64 / self.window.length().0.max(1) as f64)
                    .clamp(0.0, 1.0)
    }

    fn curve<'a>(
        &'a self,
        values: &'a [f32],
        y: impl Fn(f64) -> f64 + 'a,
    ) -> impl Iterator<Item = [f64; 2]> + 'a {
        values.iter().enumerate().map(move |(column, &value)| {
            [
                self.gutter + self.width * (column as f64 + 0.5) / values.len() as f64,
                y(value.into()),
            ]
        })
    }

    /// Each key's offset from the lane's corner, and its name. They follow the title if all fit there.
    fn keys(&self, lane: &Lane) -> Vec<([f64; 2], String)> {
        let room = self.gutter + self.width + MARGIN;
        let letters = |text: &str| text.chars().count() as f64 * LETTER_WIDTH;
        let names: Vec<String> =
            lane.legend.iter().map(|key| clipped(&key.0, room - KEY_WIDTH)).collect();
        let after_title = self.gutter.max(letters(&lane.title) + 16.0);
        let all: f64 = names.iter().map(|name| KEY_WIDTH + letters(name)).sum();
        let [mut left, mut down] =
            if after_title + all <= room { [after_title, 0.0] } else { [0.0, LEGEND_LINE] };
        let place = |name: String| {
            let width = KEY_WIDTH + letters(&name);
            if left > 0.0 && left + width > room {
                (left, down) = (0.0, down + LEGEND_LINE);
            }
            left += width;
            ([left - width, down], name)
        };
        names.into_iter().map(place).collect()
    }

    fn heading(&self, lane: &Lane) -> f64 {
        HEADING + self.keys(lane).last().map_or(0.0, |key| key.0[1])
    }

    pub fn svg(&self, title: &str, clock: Clock, lanes: &[Lane]) -> String {
        let height = lanes.iter().map(|lane| self.heading(lane) + lane.height()).sum::<f64>();
        let size = [self.gutter + self.width + MARGIN, height + AXIS_HEIGHT];
        let (mut svg, mut top) = (Svg::new(size, title), 0.0);
        let ticks = axis::ticks(clock, self.window, (self.width / 96.0).max(3.0) as usize);
        for lane in lanes {
            svg.text([0.0, top + 15.0], Anchor::Start, 1.0, &lane.title);
            for (([left, down], name), (_, colour)) in self.keys(lane).into_iter().zip(&lane.legend)
            {
                svg.rectangle([left, top + down + 11.0, 9.0, 9.0], Some(*colour), 1.0);
                svg.text([left + 13.0, top + down + 15.0], Anchor::Start, 0.7, &name);
            }
            top += self.heading(lane);
            for tick in &ticks {
                svg.line([top, top + lane.height()].map(|y| [self.x(tick.0), y]), None, 1.0, 0.1);
            }
            match &lane.contents {
                Contents::Lines(unit, lines) => {
                    self.lines(&mut svg, top, *unit, lines, &lane.legend)
                }
                Contents::Stack(unit, parts) => {
                    self.stack(&mut svg, top, *unit, parts, &lane.legend)
                }
                Contents::Rows { height, rows } => {
                    self.rows(&mut svg, top, height / rows.len() as f64, rows)
                }
            }
            top += lane.height();
        }
        ticks.iter().for_each(|(time, label)| {
            svg.text([self.x(*time), top + 11.0], Anchor::Middle, 0.7, label)
        });
        svg.finish()
    }

    /// Draws a chart's top and bottom lines, and gives the value at its top.
    fn scale(&self, svg: &mut Svg, top: f64, unit: Unit, lines: &[Vec<f32>]) -> f64 {
        let most = axis::top_for(
            unit,
            lines.iter().flatten().fold(0.0, |peak, &value| f64::from(value).max(peak)),
        );
        for (y, label) in [(top, unit.format(most)), (top + CHART_HEIGHT, "0".into())] {
            svg.line([[self.gutter, y], [self.gutter + self.width, y]], None, 1.0, 0.15);
            svg.text(
                [self.gutter - 6.0, y.clamp(top + 5.0, top + CHART_HEIGHT - 5.0)],
                Anchor::End,
                0.7,
                &label,
            );
        }
        most
    }

    fn stack(
        &self,
        svg: &mut Svg,
        top: f64,
        unit: Unit,
        parts: &[Vec<f32>],
        legend: &[(String, Rgb)],
    ) {
        let mut sums = parts.to_vec();
        for part in 1..sums.len() {
            sums[part] =
                sums[part - 1].iter().zip(&parts[part]).map(|(below, own)| below + own).collect();
        }
        let (most, bottom) = (self.scale(svg, top, unit, &sums), top + CHART_HEIGHT);
        // The highest first, so that each lower part covers its share.
        for (values, (_, colour)) in sums.iter().zip(legend).rev() {
            let floor = [[self.gutter + self.width, bottom], [self.gutter, bottom]];
            svg.area(
                self.curve(values, |value| bottom - CHART_HEIGHT * value / most).chain(floor),
                *colour,
            );
        }
    }

    fn lines(
        &self,
        svg: &mut Svg,
        top: f64,
        unit: Unit,
        lines: &[Vec<f32>],
        legend: &[(String, Rgb)],
    ) {
        let most = self.scale(svg, top, unit, lines);
        for (values, (_, colour)) in lines.iter().zip(legend) {
            svg.line(
                self.curve(values, |value| top + CHART_HEIGHT * (1.0 - value / most)),
                Some(*colour),
                1.25,
                0.9,
            );
        }
    }

    fn rows(&self, svg: &mut Svg, top: f64, pitch: f64, rows: &[Row]) {
        let height = if pitch >= 4.0 { pitch - 1.0 } else { pitch };
        for (position, row) in rows.iter().enumerate() {
            let top = top + pitch * position as f64;
            svg.rectangle([self.gutter, top, self.width, height], None, 0.05);
            if position.is_multiple_of((12.0 / pitch).ceil() as usize) {
                svg.text(
                    [0.0, top + pitch.max(11.0) / 2.0],
                    Anchor::Start,
                    0.7,
                    &clipped(&row.name, self.gutter - 8.0),
                );
            }
            for bar in &row.bars {
                let (left, right, tall) =
                    (self.x(bar.span.from), self.x(bar.span.to), height * bar.band[1]);
                let wide =
                    if right - left > 4.0 { right - left - 0.5 } else { (right - left).max(0.2) };
                svg.rectangle(
                    [
                        left,
                        top + height * bar.band[0],
                        wide,
                        if tall > 4.0 { tall - 0.5 } else { tall },
                    ],
                    Some(bar.colour),
                    bar.opacity,
                );
                if tall >= 11.0
                    && bar.label.chars().count() as f64 * LETTER_WIDTH + 6.0 < wide
                    && !bar.label.is_empty()
                {
                    svg.text_on(
                        [left + 3.0, top + height * bar.band[0] + tall / 2.0],
                        bar.colour,
                        &bar.label,
                    );
                }
            }
            if let Some((colour, shares)) = &row.occupancy {
                let floor = [[self.gutter + self.width, top + height], [self.gutter, top + height]];
                svg.area(
                    self.curve(shares, |share| top + height * (1.0 - share.min(1.0))).chain(floor),
                    *colour,
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_legend_that_does_not_fit_beside_its_title_wraps_below_it_whole() {
        let names = ["recorded", "slurm", "slurm, with the proposed slurm.conf"];
        let lane = Lane {
            title: "Queue".into(),
            legend: names.map(|name| (name.to_owned(), Rgb(0))).into(),
            contents: Contents::Rows { height: 0.0, rows: Vec::new() },
        };
        let lines = |width| {
            let keys = Frame { window: Span::default(), gutter: 60.0, width }.keys(&lane);
            assert!(keys.iter().map(|key| &key.1).eq(names));
            Vec::from_iter(keys.iter().map(|key| key.0[1] / LEGEND_LINE))
        };
        assert_eq!(lines(900.0), [0.0; 3]);
        assert_eq!(lines(280.0), [1.0, 1.0, 2.0]);
    }
}
