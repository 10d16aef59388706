//! What a proposed configuration changes, and who wins and who loses by it.

use super::{Cell, Change, Report, Table, effect_text};
use crate::model::units::{capitalised, duration, number};
use serde::{Deserialize, Serialize};

/// A table of more groups shows so many of those that gain most, and as many that lose most.
const LISTED: usize = 6;
/// Below this mean wait, a change in percent would make much of a few seconds.
const LEAST_FOR_PERCENT_S: f64 = 60.0;
/// A smaller change reads as 0%, and makes no winner or loser, however sure it is.
const LEAST_PERCENT: f64 = 0.5;

/// The effect on the groups of one job column, such as the accounts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Breakdown {
    /// The column's key, or `size`.
    pub by: String,
    /// Sizes go upwards, and other groups from the largest gain to the largest loss.
    pub groups: Vec<GroupEffect>,
}

/// Waits are means of all seeds, over the group's jobs that start in both runs. Intervals are of 90%.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GroupEffect {
    pub name: String,
    /// Those that start in the baseline.
    pub jobs: usize,
    pub refused_jobs: usize,
    pub baseline_mean_wait_s: Option<f64>,
    pub mean_wait_s: Option<f64>,
    pub change_s: Option<f64>,
    pub low_s: Option<f64>,
    pub high_s: Option<f64>,
    pub change_pct: Option<f64>,
    pub low_pct: Option<f64>,
    pub high_pct: Option<f64>,
}

impl GroupEffect {
    fn change(&self) -> Option<Change> {
        let seconds = self.change_s?;
        let signed =
            |seconds: f64| format!("{}{}", if seconds > 0.0 { "+" } else { "" }, duration(seconds));
        let (text, interval) = match (self.change_pct, self.low_s.zip(self.high_s)) {
            (_, Some((0.0, 0.0))) => ("none".into(), None),
            (Some(percent), _) if self.baseline_mean_wait_s? >= LEAST_FOR_PERCENT_S => {
                let interval = self.low_pct.zip(self.high_pct);
                (effect_text(percent, interval), interval)
            }
            (_, None) => (signed(seconds), None),
            (_, Some((low, high))) => {
                let text = format!("{} ({} to {})", signed(seconds), signed(low), signed(high));
                (text, Some((low, high)))
            }
        };
        let is_clear = interval.is_some_and(|(low, high)| low > 0.0 || high < 0.0)
            && self.change_pct.is_none_or(|percent| percent.abs() >= LEAST_PERCENT);
        Some(Change { text, is_better: is_clear.then_some(seconds < 0.0) })
    }
}

impl Breakdown {
    fn table(&self) -> Table {
        let refuses = self.groups.iter().any(|group| group.refused_jobs > 0);
        let is_shown = |&(position, group): &(usize, &GroupEffect)| {
            self.by == "size"
                || position < LISTED
                || position + LISTED >= self.groups.len()
                || group.refused_jobs > 0
        };
        let row = |(_, group): (usize, &GroupEffect)| {
            let wait = |seconds: Option<f64>| seconds.map(duration).unwrap_or_default().into();
            let change = group.change();
            let verdict = match change.as_ref().and_then(|change| change.is_better) {
                Some(true) => "wins",
                Some(false) => "loses",
                None => "",
            };
            let mut cells: Vec<Cell> =
                vec![group.name.as_str().into(), number(group.jobs as f64).into()];
            cells.extend(refuses.then(|| number(group.refused_jobs as f64).into()));
            cells.extend([wait(group.baseline_mean_wait_s), wait(group.mean_wait_s)]);
            cells.push(Cell { text: verdict.into(), change });
            cells
        };
        let rows: Vec<_> = self.groups.iter().enumerate().filter(is_shown).map(row).collect();
        let mut title = format!("Mean wait by {}", self.by);
        if rows.len() < self.groups.len() {
            title += &format!(": the {} of {} that move most", rows.len(), self.groups.len());
        }
        let mut header = vec![capitalised(&self.by), "Jobs".into()];
        header.extend(refuses.then(|| "Refused".into()));
        header.extend(["Before", "After", "Change (90% interval)"].map(String::from));
        Table { title, header, rows }
    }
}

impl Report {
    pub fn winners_and_losers(&self) -> Vec<Table> {
        self.breakdowns.iter().filter(|own| own.groups.len() > 1).map(Breakdown::table).collect()
    }

    /// As `diff` prints them, under the name of each file.
    pub fn diff(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for file in self.changed_lines.chunk_by(|one, other| one.file == other.file) {
            lines.push(format!("Changed lines of {}", file[0].file));
            for line in file {
                let sides = [('-', &line.before), ('+', &line.after)];
                let sides = sides.into_iter().filter(|(_, text)| !text.is_empty());
                lines.extend(sides.map(|(sign, text)| format!("{sign} {text}")));
                if !line.not_modelled.is_empty() {
                    lines.push(format!("! not modelled: {}", line.not_modelled.join(", ")));
                }
            }
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_winner_needs_a_change_that_is_sure_and_visible() {
        let verdict = |percent: f64, margin: f64| {
            let [change, low, high] = [percent, percent - margin, percent + margin].map(Some);
            let group = GroupEffect {
                baseline_mean_wait_s: Some(100.0),
                change_s: change,
                low_s: low,
                high_s: high,
                change_pct: change,
                low_pct: low,
                high_pct: high,
                ..GroupEffect::default()
            };
            group.change().unwrap().is_better
        };
        assert_eq!([verdict(-2.0, 1.0), verdict(2.0, 1.0)], [Some(true), Some(false)]);
        assert_eq!([verdict(-2.0, 3.0), verdict(-0.4, 0.1)], [None, None]);
    }
}
