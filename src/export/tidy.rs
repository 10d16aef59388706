//! A sweep as a tidy table: one row for each figure of each combination.

use super::jobs::as_text;
use crate::model::Result;
use crate::report::{Results, interval_of, mean};

/// `low` and `high` bound the 95% interval of the mean, and are empty for a single run.
pub fn tidy(results: &Results) -> Result<Vec<u8>> {
    let (grid, mut bytes) = (&results.grid, Vec::new());
    let mut csv = csv::Writer::from_writer(&mut bytes);
    let keys = grid.vary.iter().map(|axis| as_text(&axis.0).into_owned());
    csv.write_record(keys.chain(["metric", "mean", "low", "high", "runs"].map(String::from)))?;
    for (cell, figure) in
        (0..grid.cells()).flat_map(|cell| results.metrics.iter().map(move |it| (cell, it)))
    {
        let values = results.values(cell, &figure.key);
        // A wait or a slowdown cannot be negative, however wide its interval.
        let floor = if values.iter().all(|&value| value >= 0.0) { 0.0 } else { f64::MIN };
        let ends = interval_of(&values).map(|ends| ends.map(|end| end.max(floor).to_string()));
        let [low, high] = ends.unwrap_or_default();
        let own = [
            as_text(&figure.key).into(),
            mean(&values).to_string(),
            low,
            high,
            values.len().to_string(),
        ];
        if !values.is_empty() {
            csv.write_record(
                grid.values(cell).map(|(_, value)| as_text(value).into_owned()).chain(own),
            )?;
        }
    }
    csv.flush()?;
    drop(csv);
    Ok(bytes)
}
