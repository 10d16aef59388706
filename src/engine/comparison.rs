//! Several runs against a baseline, as tables, as one sheet, and as a report.

use super::lanes;
use super::run_view::RunView;
use crate::analysis::compare;
use crate::analysis::distribution::{self, Distribution};
use crate::draw::plot::{Axis, Curve, Plot, Point};
use crate::draw::results;
use crate::draw::sheet::Frame;
use crate::model::Result;
use crate::model::units::Unit;
use crate::report::{Rgb, Table, palette};

const TIMELINE_HEIGHT: f64 = 130.0;
/// The baseline's, the shown run's, and then others'.
const TIMELINES: usize = 4;

pub struct Comparison<'a> {
    pub runs: Vec<&'a RunView>,
    /// Positions among the runs. Winners and losers are those of `shown`.
    pub baseline: usize,
    pub shown: usize,
}

impl Comparison<'_> {
    fn coloured(&self) -> impl Iterator<Item = (&str, Rgb, &RunView)> {
        self.runs
            .iter()
            .zip(palette::CATEGORIES.into_iter().cycle())
            .map(|(&view, colour)| (view.label.as_str(), colour, view))
    }

    pub fn metrics(&self) -> Table {
        compare::metrics_table(
            &self.runs.iter().map(|view| (view.label.as_str(), &view.report)).collect::<Vec<_>>(),
            self.baseline,
        )
    }

    pub fn winners_and_losers(&self, run: usize) -> Vec<Table> {
        let (report, baseline) = (&self.runs[run].report, &self.runs[self.baseline].report);
        if run == self.baseline {
            Vec::new()
        } else if report.has_effect_against(baseline) && !report.breakdowns.is_empty() {
            report.winners_and_losers()
        } else {
            compare::winners_and_losers(&self.runs[self.baseline].replay, &self.runs[run].replay)
        }
    }

    pub fn waits(&self) -> Option<Plot> {
        let waits = self.coloured().map(|(label, colour, view)| {
            (label.to_owned(), colour, compare::wait_distribution(&view.replay))
        });
        results::distributions(&compare::PERCENTILES, waits)
    }

    pub fn distributions(&self, key: &str) -> Result<Plot> {
        let one = |view: &&RunView| Ok((view.label.clone(), distribution::of(&view.replay, key)?));
        Ok(distributions(key, self.runs.iter().map(one).collect::<Result<_>>()?))
    }

    pub fn sheet(&self, frame: Frame) -> String {
        let baseline = self.runs[self.baseline];
        let mut lanes = lanes::overlaid(&self.coloured().collect::<Vec<_>>(), baseline, frame);
        let mut drawn: Vec<usize> = (0..self.runs.len()).collect();
        drawn.sort_by_key(|run| ![self.baseline, self.shown].contains(run));
        drawn.truncate(TIMELINES);
        drawn.sort_unstable();
        lanes.extend(drawn.into_iter().filter_map(|run| {
            self.runs[run].timeline_lane(&self.runs[run].label, frame, TIMELINE_HEIGHT)
        }));
        frame.svg("The runs on one time axis", baseline.replay.workload.clock, &lanes)
    }
}

/// Of one job column, in at least one run.
pub fn distributions(key: &str, runs: Vec<(String, Distribution)>) -> Plot {
    let axes = [
        Axis::new(&runs[0].1.label, runs[0].1.unit),
        Axis::new("Jobs with no more", Unit::Percent),
    ];
    let curve = |((name, own), colour): ((String, Distribution), Rgb)| {
        let points = own.points.into_iter().map(|at| Point { at, ..Point::default() }).collect();
        Curve { name, colour, points }
    };
    let curves = runs.into_iter().zip(palette::CATEGORIES.into_iter().cycle()).map(curve).collect();
    Plot { title: format!("Distribution of {key}"), axes, curves }
}
