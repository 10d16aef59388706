//! Which tracks the timeline shows, and where. All lengths are CSS pixels.

use super::RowOptions;
use crate::report::{Row, Strip, TrackIx};

const LOWEST_LINE: f64 = 5.0;
const TALLEST_LINE: f64 = 56.0;
const NODE_GAP: f64 = 3.0;

/// A node's CPU, one of its GPUs, or a pool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub strip: Strip,
    pub row: usize,
    pub gpu: Option<usize>,
    /// Whether its node is opened into its GPUs.
    pub open: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub lines: Vec<Line>,
    pub height: f64,
}

/// A machine with one GPU says all on one line.
pub fn opens_by_default(rows: &[Row]) -> bool {
    rows.iter().any(|row| row.gpus > 1)
}

impl Layout {
    /// Fits the lines into `room` if they stay legible.
    pub fn new(rows: &[Row], options: &RowOptions, room: f64) -> Layout {
        let all_open = options.open.unwrap_or_else(|| opens_by_default(rows));
        let is_open = |index: usize| {
            rows[index].gpus > 0 && all_open != options.toggled.contains(&(index as u32))
        };
        let is_shown = |&index: &usize| {
            rows[index].used || (options.show_unused && rows[index].counted_units == 0)
        };
        let shown: Vec<usize> = (0..rows.len()).filter(is_shown).collect();
        let gpu_lines = |index| if is_open(index) { usize::from(rows[index].gpus) } else { 0 };
        let count: usize = shown.iter().map(|&index| 1 + gpu_lines(index)).sum();
        let fitting = ((room - NODE_GAP * shown.len() as f64) / count as f64).floor();
        let count_only = rows.iter().any(|row| row.counted_units > 0);
        let line = if count_only { fitting } else { fitting.clamp(LOWEST_LINE, TALLEST_LINE) };
        let line = (line * 2f64.powi(options.zoom.clamp(-2, 12).into())).round().max(2.0);

        let mut layout = Layout::default();
        for index in shown {
            let row = &rows[index];
            for gpu in [None].into_iter().chain((0..gpu_lines(index)).map(Some)) {
                let track = gpu.map_or(row.cpu_track, |device| row.gpu_track(device));
                let strip = Strip { track, top: layout.height, height: line };
                layout.lines.push(Line { strip, row: index, gpu, open: is_open(index) });
                layout.height += line;
            }
            layout.height += NODE_GAP;
        }
        layout
    }

    /// The lines that reach into `top..bottom`.
    pub fn between(&self, top: f64, bottom: f64) -> &[Line] {
        let first = self.lines.partition_point(|line| line.strip.top + line.strip.height <= top);
        &self.lines[first..self.lines.partition_point(|line| line.strip.top <= bottom).max(first)]
    }

    pub fn strip_of(&self, track: TrackIx) -> Option<Strip> {
        let position = self.lines.binary_search_by_key(&track, |line| line.strip.track);
        position.ok().map(|position| self.lines[position].strip)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows() -> Vec<Row> {
        let row = |cpu_track, used| Row {
            name: String::new(),
            cpu_track,
            has_memory: true,
            gpus: 2,
            counted_units: 0,
            used,
        };
        vec![row(0, true), row(4, false), row(8, true)]
    }

    fn tracks(options: &RowOptions) -> Vec<u32> {
        Layout::new(&rows(), options, 300.0).lines.iter().map(|line| line.strip.track).collect()
    }

    #[test]
    fn nodes_open_into_their_gpus_and_unused_ones_hide() {
        assert_eq!(tracks(&RowOptions::default()), [0, 2, 3, 8, 10, 11]);
        let options =
            RowOptions { open: Some(false), toggled: [2].into(), show_unused: true, zoom: 0 };
        assert_eq!(tracks(&options), [0, 4, 8, 10, 11]);
    }
}
