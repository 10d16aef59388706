//! The charts' values as the worker sends them: one mean for each pixel column.

use crate::model::Span;
use crate::model::units::Unit;
use crate::protocol::Scene;
use crate::ui::shell::store::Shared;
use crate::view::viewport;

pub type Points = Vec<(f64, f64)>;

pub struct Columns {
    pub scene: Shared<Scene>,
    pub window: Span,
    /// By chart, line and column.
    pub values: Vec<Vec<Vec<f32>>>,
}

impl Columns {
    /// Each line of a chart within a window, as (fraction of the width, value); piled up if it is stacked.
    pub fn points(&self, chart: usize, window: Span) -> Vec<Points> {
        let (Some(lines), Some(look)) = (self.values.get(chart), self.scene.charts.get(chart))
        else {
            return Vec::new();
        };
        let count = lines.first().map_or(0, Vec::len);
        let x = |column: usize| {
            viewport::fraction(
                window,
                viewport::time_at(self.window, (column as f64 + 0.5) / count as f64),
            )
        };
        let shown: Vec<(usize, f64)> = (0..count)
            .map(|column| (column, x(column)))
            .filter(|(_, x)| (0.0..=1.0).contains(x))
            .collect();
        let line = |line: usize| {
            let below = if look.stacked { 0 } else { line };
            shown
                .iter()
                .map(|&(column, x)| {
                    (x, lines[below..=line].iter().map(|values| f64::from(values[column])).sum())
                })
                .collect()
        };
        (0..lines.len()).map(line).collect()
    }

    /// Each line's name and its mean over a span, as text.
    pub fn readings(&self, chart: usize, span: Span) -> Vec<(String, String)> {
        let (Some(lines), Some(look)) = (self.values.get(chart), self.scene.charts.get(chart))
        else {
            return Vec::new();
        };
        let mean = |values: &[f32]| {
            let column = |time| {
                ((viewport::fraction(self.window, time) * values.len() as f64) as usize)
                    .min(values.len() - 1)
            };
            let part = &values[column(span.from)..=column(span.to)];
            f64::from(part.iter().sum::<f32>()) / part.len() as f64
        };
        look.lines
            .iter()
            .zip(lines)
            .map(|(line, values)| (line.name.clone(), reading(look.unit, mean(values))))
            .collect()
    }
}

pub fn reading(unit: Unit, value: f64) -> String {
    unit.format((value * 10.0).round() / 10.0)
}
