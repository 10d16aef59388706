//! Everything that a run can be saved as: the files of `export`, and its figures and pictures.

use super::run_view::RunView;
use crate::draw::sheet::Frame;
use crate::draw::standalone;
use crate::export::{self, Export};
use crate::kinds::{Kind, registry};
use crate::model::{Error, Result, RunData, Span};

const FRAME_WIDTH: f64 = 1200.0;
const TIMELINE_HEIGHT: f64 = 900.0;

/// Their names, what they are, and their extensions. For a PNG, `RunView::output` gives the SVG, which
/// the caller renders with the fonts that it has. The last is of all runs, and the caller's to make.
const OTHERS: [[&str; 3]; 7] = [
    ["metrics", "Every figure", "csv"],
    ["metrics-json", "Every figure, with the findings", "json"],
    ["charts-svg", "The charts, as a drawing", "svg"],
    ["charts-png", "The charts, as an image", "png"],
    ["timeline-svg", "The timeline, as a drawing", "svg"],
    ["timeline-png", "The timeline, as an image", "png"],
    ["scenario", "The inputs and runs, to open again", "toml"],
];

/// Of all runs too.
const REPORT: [&str; 3] =
    ["report", "Use, waste, findings and what-ifs, on one page that prints", "html"];
/// Those that a filter narrows to some of the jobs.
pub const FILTERED: [&str; 5] = ["jobs", "jobs-json", "attempts", "swf", "chrome-trace"];

pub fn outputs() -> impl Iterator<Item = [&'static str; 3]> {
    let tables = registry::exports().map(|export| [export.name, export.about, export.extension]);
    [REPORT].into_iter().chain(tables).chain(OTHERS)
}

#[cfg(not(target_arch = "wasm32"))]
pub fn find_output(name: &str) -> Result<&'static str> {
    let names = || outputs().map(|output| output[0]);
    names()
        .find(|known| known.eq_ignore_ascii_case(name))
        .ok_or_else(|| crate::model::unknown_name("export format", name, names()))
}

impl RunView {
    pub fn offers(&self, name: &str) -> bool {
        match registry::exports().find(|export| export.name == name) {
            Some(export) => {
                registry::exports_of(self.kind).any(|own| own.name == name)
                    && (export.applies)(&self.replay)
            }
            None if name.starts_with("charts") => !self.panels.charts.is_empty(),
            None if name.starts_with("timeline") => !self.replay.run.attempts.is_empty(),
            None => true,
        }
    }

    /// Pictures show `window`, or all of the run.
    #[inline(never)]
    pub fn output(&self, name: &str, window: Option<Span>) -> Result<Vec<u8>> {
        if !self.offers(name) {
            return Err(Error::input(format!("this run cannot be written as {name}")));
        }
        let frame = || Frame {
            window: window.or(self.chosen_window()).or(self.span()).unwrap_or_default(),
            gutter: 110.0,
            width: FRAME_WIDTH,
        };
        let picture = |lanes: Vec<_>| {
            standalone(&frame().svg(&self.label, self.replay.workload.clock, &lanes)).into_bytes()
        };
        let mut bytes = Vec::new();
        match name {
            "metrics" => export::write_metrics(&self.report, &mut bytes)?,
            "metrics-json" => bytes = format!("{:#}\n", self.report.to_json()).into(),
            "charts-svg" | "charts-png" => bytes = picture(self.chart_lanes(frame())),
            "timeline-svg" | "timeline-png" => {
                bytes = picture(
                    self.timeline_lane(&self.label, frame(), TIMELINE_HEIGHT).into_iter().collect(),
                )
            }
            _ => bytes = write_table(self.kind, name, &self.replay)?,
        }
        Ok(bytes)
    }
}

/// One of the exports that need nothing but the run.
pub fn write_table(kind: &dyn Kind, name: &str, replay: &RunData) -> Result<Vec<u8>> {
    find_table(kind, name)?.of(replay)
}

/// One of `FILTERED`, of the jobs that are kept, even if that is none.
#[inline(never)]
pub fn write_kept(
    kind: &dyn Kind,
    name: &str,
    replay: &RunData,
    kept: Option<&[bool]>,
    anonymous: bool,
) -> Result<Vec<u8>> {
    let (export, mut file) = (find_table(kind, name)?, Vec::new());
    if !(export.applies)(replay) {
        return Err(export.refusal());
    }
    let all = if anonymous { replay.anonymised() } else { replay.clone() };
    (export.write)(&kept.map_or_else(|| all.clone(), |kept| all.only(kept)), &mut file)
        .map(|()| file)
}

fn find_table(kind: &dyn Kind, name: &str) -> Result<&'static Export> {
    let is_named = |export: &&Export| export.name == name;
    match (registry::exports_of(kind).find(is_named), registry::exports().find(is_named)) {
        (Some(export), _) => Ok(export),
        (None, Some(foreign)) => Err(foreign.refusal()),
        (None, None) => Err(Error::usage(format!("{name} is not a table of one run"))),
    }
}
