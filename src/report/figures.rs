//! The figures and findings of a trace or a run. The page, the table and the JSON all come from here.

use super::metric::{
    EFFECT, EFFECT_HIGH, EFFECT_LOW, MAKESPAN, MEAN_WAIT, Metric, WAIT_AFTER, WAIT_BEFORE,
};
use super::{Breakdown, Change};
use crate::model::units::{Unit, decimals, signed_percent};
use crate::model::{ChangedLine, Note, Period, Settings};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Better {
    Lower,
    Higher,
    #[default]
    Neither,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// Its JSON key; a dot nests it, as in `utilization.cpu`.
    pub key: String,
    pub label: String,
    pub help: String,
    pub unit: Unit,
    pub better: Better,
    /// Shown above the charts.
    pub headline: bool,
    pub value: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Of a simulation.
    pub policy: Option<String>,
    pub digest: Option<String>,
    /// Of the input, one for each file.
    pub formats: Vec<String>,
    pub figures: Vec<Figure>,
    pub findings: Vec<Note>,
    pub problems: Vec<Note>,
    /// What the figures cover, if that is less than the whole log.
    pub window: Option<Period>,
    /// The backtest of each partition.
    pub partitions: Vec<PartitionBacktest>,
    /// Of a what-if with an effect: the digest of the run that changes nothing.
    pub baseline_digest: Option<String>,
    /// Of a run with proposed files.
    pub changed_lines: Vec<ChangedLine>,
    /// Who wins and who loses by them.
    pub breakdowns: Vec<Breakdown>,
}

/// Over a partition's jobs that started both in the log and in the simulation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartitionBacktest {
    pub name: String,
    pub jobs: usize,
    pub recorded_mean_wait_s: f64,
    pub mean_wait_s: f64,
}

impl Figure {
    /// `None` if it is the same.
    pub fn change_from(&self, before: f64) -> Option<Change> {
        let rose = (self.value != before).then_some(self.value > before)?;
        let size = match self.unit {
            Unit::Percent => format!("{} points", decimals((self.value - before).abs(), 2)),
            unit if before == 0.0 => unit.format(self.value.abs()),
            _ => {
                let percent = (100.0 * (self.value / before - 1.0)).abs();
                format!(
                    "{}%",
                    decimals(percent, usize::from(percent < 10.0) + usize::from(percent < 0.1))
                )
            }
        };
        let is_better =
            (self.better != Better::Neither).then_some(rose == (self.better == Better::Higher));
        Some(Change { text: format!("{}{size}", if rose { "+" } else { "−" }), is_better })
    }
}

impl Report {
    /// For one run among several.
    pub fn to_json_with(&self, set: &Settings, seed: u64) -> Value {
        let mut document = self.to_json();
        (document["set"], document["seed"]) = (json!(set), json!(seed));
        document
    }

    /// Whether its effect is stated against that run.
    pub fn has_effect_against(&self, baseline: &Report) -> bool {
        self.baseline_digest.is_some() && self.baseline_digest == baseline.digest
    }

    /// The value to show beside `change_of`. An effect is between the means of all seeds, which this
    /// run's own mean wait may be far from.
    pub fn text_of(&self, figure: &Figure, baseline: &Report) -> String {
        match self.of(WAIT_BEFORE).zip(self.of(WAIT_AFTER)) {
            Some((before, after))
                if figure.key == MEAN_WAIT.key && self.has_effect_against(baseline) =>
            {
                format!("{} → {}", figure.unit.format(before), figure.unit.format(after))
            }
            _ => figure.unit.format(figure.value),
        }
    }

    /// One of its figures against the baseline's. Against the run that changes nothing, a what-if has one
    /// change in waits: its effect. A single seed's change in other waits would only contradict that.
    pub fn change_of(&self, figure: &Figure, baseline: &Report) -> Option<Change> {
        let has_effect = self.has_effect_against(baseline);
        match self.of(EFFECT) {
            Some(change) if has_effect && figure.key == MEAN_WAIT.key => {
                let interval = self.of(EFFECT_LOW).zip(self.of(EFFECT_HIGH));
                let is_clear = interval.is_some_and(|(low, high)| low > 0.0 || high < 0.0);
                Some(Change {
                    text: effect_text(change, interval),
                    is_better: is_clear.then_some(change < 0.0),
                })
            }
            Some(_) if has_effect && figure.unit == Unit::Seconds && figure.key != MAKESPAN.key => {
                None
            }
            _ => figure.change_from(baseline.value(&figure.key)?),
        }
    }

    pub fn of(&self, metric: Metric) -> Option<f64> {
        self.value(metric.key)
    }

    /// For a key that the user, or another report, names.
    pub fn value(&self, key: &str) -> Option<f64> {
        self.figures.iter().find(|figure| figure.key == key).map(|figure| figure.value)
    }

    /// The document that `--json` prints and `window.schedarium` returns.
    pub fn to_json(&self) -> Value {
        let mut document = match &self.policy {
            Some(policy) => json!({ "policy": policy }),
            None => json!({ "formats": self.formats }),
        };
        for figure in &self.figures {
            let slot = figure.key.split('.').fold(&mut document, |parent, key| &mut parent[key]);
            let is_whole = figure.value.fract() == 0.0 && figure.value.abs() < 9e15;
            *slot = if is_whole { json!(figure.value as i64) } else { json!(figure.value) };
        }
        if let Some(window) = &self.window {
            document["window"] = json!(window);
        }
        if !self.partitions.is_empty() {
            document["backtest"]["by_partition"] = json!(self.partitions);
        }
        for Breakdown { by, groups } in &self.breakdowns {
            document["effect"][format!("by_{by}")] = json!(groups);
        }
        if !self.changed_lines.is_empty() {
            document["changed_lines"] = json!(self.changed_lines);
        }
        if let Some(digest) = &self.digest {
            document["digest"] = json!(digest);
        }
        document["findings"] = self.findings.iter().map(note_to_json).collect();
        document["problems"] = self.problems.iter().map(note_to_json).collect();
        document
    }
}

pub fn note_to_json(note: &Note) -> Value {
    let at = note.at.map(|time| time.as_seconds());
    let fields = [
        ("code", json!(note.code)),
        ("message", json!(note.message)),
        ("file", json!(note.file)),
        ("line", json!(note.line)),
        ("at_s", json!(at)),
    ];
    let present = fields.into_iter().filter(|(_, value)| !value.is_null());
    present.map(|(key, value)| (key.to_owned(), value)).collect::<Map<_, _>>().into()
}

/// "−30% (−34% to −26%)". Ends that would round to one number, and so seem certain, are rounded outwards.
pub fn effect_text(change: f64, interval: Option<(f64, f64)>) -> String {
    let range = interval.map(|(low, high)| {
        let is_narrow = low < high && signed_percent(low) == signed_percent(high);
        let (low, high) = if is_narrow { (low.floor(), high.ceil()) } else { (low, high) };
        format!(" ({} to {})", signed_percent(low), signed_percent(high))
    });
    signed_percent(change) + &range.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_interval_keeps_two_ends() {
        assert_eq!(effect_text(-87.1, Some((-87.3, -86.9))), "−87% (−88% to −86%)");
        assert_eq!(effect_text(-30.0, Some((-34.2, -26.4))), "−30% (−34% to −26%)");
        assert_eq!(effect_text(5.2, Some((5.2, 5.2))), "+5% (+5% to +5%)");
    }
}
