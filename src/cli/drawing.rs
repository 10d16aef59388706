//! A sweep's picture and its tidy table, as files.

use super::inputs::Opened;
use super::save;
use crate::analysis::distribution;
use crate::draw::plot::Plot;
use crate::draw::{results, standalone, with_caption};
use crate::model::{Error, Result, unknown_name};
use crate::report::{Figure, Results, palette};
use crate::scenario::RunSpec;
use rayon::prelude::*;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Drawing {
    /// Draw the results to this file, with the command that made them
    #[arg(long, value_name = "OUT.svg")]
    pub svg: Option<PathBuf>,
    /// Write a row for each figure of each combination, with its 95% interval
    #[arg(long, value_name = "OUT.csv")]
    csv: Option<PathBuf>,
    /// The figure to draw, by its JSON key
    #[arg(long, value_name = "KEY", requires = "svg")]
    metric: Option<String>,
    /// Draw it against this other figure, such as cost
    #[arg(long, value_name = "KEY", requires = "svg", group = "form")]
    across: Option<String>,
    /// Draw a heat map of two varied keys, and not lines
    #[arg(long, requires = "svg", group = "form")]
    heat_map: bool,
    /// Draw a box for the seeds of each combination
    #[arg(long = "box", requires = "svg", group = "form")]
    boxes: bool,
    /// Draw the cumulative distribution of this job column, such as wait_s, under the first seed
    #[arg(long, value_name = "COLUMN", requires = "svg", group = "form")]
    cdf: Option<String>,
    /// Give the horizontal axis a logarithmic scale
    #[arg(long, requires = "svg", conflicts_with = "heat_map")]
    log_x: bool,
    /// Give the vertical axis one
    #[arg(long, requires = "svg", conflicts_with = "heat_map")]
    log_y: bool,
}

/// A combination's name, its input and its first run.
pub type Cell<'a> = (String, &'a Opened, &'a RunSpec);

fn figure<'a>(results: &'a Results, key: &str) -> Result<&'a Figure> {
    let known = || results.metrics.iter();
    let found = known().find(|figure| figure.key == key);
    found.ok_or_else(|| unknown_name("figure", key, known().map(|figure| figure.key.as_str())))
}

fn distributions(key: &str, cells: &[Cell]) -> Result<Plot> {
    if !(1..=palette::CATEGORIES.len()).contains(&cells.len()) {
        return Err(Error::usage("--cdf needs a sweep of its own, of up to 8 combinations"));
    }
    let one = |(name, opened, spec): &Cell| {
        Ok((name.clone(), distribution::of(&opened.simulate(spec)?.replay, key)?))
    };
    Ok(crate::engine::distributions(key, cells.par_iter().map(one).collect::<Result<_>>()?))
}

impl Drawing {
    pub fn write(&self, results: &Results, cells: &[Cell]) -> Result<()> {
        if let Some(path) = &self.csv {
            save(path, &crate::export::tidy(results)?)?;
        }
        let Some(path) = &self.svg else { return Ok(()) };
        let main = results.main_metrics().next().map(|figure| figure.key.as_str());
        let shown = figure(results, self.metric.as_deref().or(main).unwrap_or_default())?;
        let plot = match (&self.cdf, &self.across) {
            (Some(key), _) => Some(distributions(key, cells)?),
            (_, Some(key)) => results::against(results, shown, figure(results, key)?),
            _ if self.boxes => results::boxes(results, shown).map(|boxes| boxes.0),
            _ => results::lines(results, shown).map(|lines| lines.0),
        };
        let mut plot = plot.ok_or_else(|| Error::usage("a picture needs --vary"))?;
        [plot.axes[0].is_log, plot.axes[1].is_log] = [self.log_x, self.log_y];
        let svg = match self.heat_map {
            true => results::heat_map(results, shown, 900.0)
                .ok_or_else(|| Error::usage("a heat map needs two --vary options"))?,
            false => plot.svg_for_print(),
        };
        save(path, standalone(&with_caption(&svg, &command())).as_bytes())
    }
}

/// As it was typed, but for the folders of files, which are nobody else's business.
fn command() -> String {
    let word = |word: std::ffi::OsString| {
        let path = PathBuf::from(word);
        let is_path = path.is_absolute() || path.exists();
        let word =
            path.file_name().filter(|_| is_path).unwrap_or(path.as_os_str()).to_string_lossy();
        let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "=,.:-_/".contains(c));
        shlex::try_quote(&word)
            .ok()
            .filter(|_| !is_plain)
            .map_or_else(|| word.to_string(), String::from)
    };
    ["schedarium".into()]
        .into_iter()
        .chain(std::env::args_os().skip(1).map(word))
        .collect::<Vec<_>>()
        .join(" ")
}
