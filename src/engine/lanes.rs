//! A run's charts and timeline as lanes of a sheet, for exports and comparisons.

use super::run_view::RunView;
use crate::draw::sheet::{Bar, Contents, Frame, Lane, Row};
use crate::model::Span;
use crate::report::{Chart, Line, Rgb, Source, palette};
use crate::tiles::{self, Stretch};

/// Beyond these, a timeline shows how full each row is, and several nodes share a row.
const MOST_BARS: usize = 12_000;
const LOWEST_ROW: f64 = 3.0;

impl RunView {
    pub fn chart_lanes(&self, frame: Frame) -> Vec<Lane> {
        let lane = |chart: &Chart| Lane {
            title: chart.title.clone(),
            legend: chart.lines.iter().map(|line| (line.name.clone(), line.colour)).collect(),
            contents: (if chart.stacked { Contents::Stack } else { Contents::Lines })(
                chart.unit,
                chart.lines.iter().map(|line| self.means(&line.source, frame)).collect(),
            ),
        };
        self.panels.charts.iter().map(lane).collect()
    }

    fn means(&self, source: &Source, frame: Frame) -> Vec<f32> {
        self.activity.means(source, frame.window, (frame.width / 2.0).clamp(1.0, 2000.0) as usize)
    }

    /// A node's row shows its GPUs if it has several, and otherwise its CPUs.
    pub fn timeline_lane(&self, title: &str, frame: Frame, most_height: f64) -> Option<Lane> {
        let colouring = self.colourings.first()?.0;
        let nodes: Vec<usize> =
            (0..self.timeline.rows.len()).filter(|&node| self.timeline.rows[node].used).collect();
        let together = (nodes.len() as f64 * LOWEST_ROW / most_height).ceil() as usize;
        let bars_of = |node: usize| {
            let row = &self.timeline.rows[node];
            let tracks = if row.gpus > 1 {
                row.gpu_track(0)..row.gpu_track(row.gpus.into())
            } else {
                row.cpu_track..row.cpu_track + 1
            };
            let count = tracks.len() as f64;
            tracks.enumerate().flat_map(move |(place, track)| {
                self.timeline.bars(track, frame.window).map(move |(attempt, span, band)| {
                    (
                        attempt,
                        span,
                        [
                            (place as f64 + f64::from(band.offset)) / count,
                            f64::from(band.size) / count,
                        ],
                    )
                })
            })
        };
        let is_dense =
            together > 1 || nodes.iter().flat_map(|&node| bars_of(node)).nth(MOST_BARS).is_some();
        let painter = self.painter(colouring);
        let row = |nodes: &[usize]| {
            let (name, bars) = (
                self.timeline.rows[nodes[0]].name.clone(),
                nodes.iter().flat_map(|&node| bars_of(node)),
            );
            if is_dense {
                let shares = tiles::occupancy(
                    bars.map(|(_, span, band)| (span, band[1] / nodes.len() as f64)),
                    frame.window,
                    (frame.width / 3.0) as usize + 1,
                );
                return Row { name, bars: Vec::new(), occupancy: Some((palette::BLUE, shares)) };
            }
            let presence = self
                .timeline
                .presence
                .get(nodes[0])
                .into_iter()
                .flatten()
                .filter(|stretch| stretch.span.touches(frame.window));
            let presence = presence.take(MOST_BARS).map(|&Stretch { span, look }| Bar {
                span,
                band: [0.0, 1.0],
                colour: look.1,
                opacity: 0.4,
                label: String::new(),
            });
            let bars = bars.flat_map(|(attempt, _, band)| {
                let (colour, [read, compute, write]) =
                    (painter.colour(attempt), self.replay.run.phases_of(attempt));
                let bar = move |span: Span, colour: Rgb, label: &str| Bar {
                    span,
                    band,
                    colour,
                    opacity: 1.0,
                    label: label.to_owned(),
                };
                let moving = [read, write]
                    .into_iter()
                    .zip(painter.staging_colours(colour))
                    .filter(|(span, _)| span.to > span.from);
                moving.map(move |(span, colour)| bar(span, colour, "")).chain([bar(
                    compute,
                    colour,
                    self.replay.workload.name(self.replay.run.attempts[attempt].job),
                )])
            });
            Row { name, bars: presence.chain(bars).collect(), occupancy: None }
        };
        let rows: Vec<Row> = nodes.chunks(together.max(1)).map(row).collect();
        let height = if self.timeline.rows.first()?.counted_units > 0 {
            most_height.min(400.0)
        } else {
            most_height.min(32.0 * rows.len() as f64)
        };
        let legend = match is_dense {
            true => vec![("share in use".into(), palette::BLUE)],
            false => (self.keys(colouring).into_iter())
                .filter(|key| key.colour != palette::CRITICAL)
                .map(|key| (key.name, key.colour))
                .collect(),
        };
        (!rows.is_empty()).then(|| Lane {
            title: title.to_owned(),
            legend,
            contents: Contents::Rows { height, rows },
        })
    }
}

/// One chart for each of the baseline's main lines, with that line of every run.
pub fn overlaid(runs: &[(&str, Rgb, &RunView)], baseline: &RunView, frame: Frame) -> Vec<Lane> {
    let lines = baseline
        .panels
        .charts
        .iter()
        .filter(|chart| !chart.folded)
        .flat_map(|chart| chart.lines.iter().map(move |line| (chart, line)));
    let main = lines.filter(|(_, line)| {
        matches!(line.source, Source::Waiting | Source::Held { resource: 0 | 2, .. })
    });
    let lane = |(chart, line): (&Chart, &Line)| {
        let found = runs.iter().filter_map(|&(label, colour, view)| {
            let own = view
                .panels
                .charts
                .iter()
                .find(|own| own.id == chart.id)?
                .lines
                .iter()
                .find(|own| own.source.counts_the_same(&line.source))?;
            Some(((label.to_owned(), colour), view.means(&own.source, frame)))
        });
        let (legend, values) = found.unzip();
        Lane {
            title: format!("{}: {}", chart.title, line.name),
            legend,
            contents: Contents::Lines(chart.unit, values),
        }
    };
    main.map(lane).collect()
}
