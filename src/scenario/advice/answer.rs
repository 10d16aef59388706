//! What a search found, as the terminal, the page and the report all show it.

use crate::draw::html::Page;
use crate::draw::plot::Plot;
use crate::model::units::{Unit, capitalised, number};
use crate::model::{Note, Period};
use crate::report::{Cell, Table, effect_text};
use crate::scenario::RunSpec;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    pub goal: String,
    pub guards: Vec<String>,
    /// The name of the goal's figure.
    pub figure: String,
    pub unit: Unit,
    pub verdict: String,
    pub baseline: GoalFigure,
    /// The best first.
    pub options: Vec<AdvisedOption>,
    /// Of a purchase: price against result, and the run of each point.
    pub plot: Option<(Plot, Vec<RunSpec>)>,
    /// The jobs submitted in these were kept from the search, and give the figures.
    pub reported_on: Vec<Period>,
    pub tried: usize,
    pub seeds: usize,
    pub was_stopped: bool,
    pub notes: Vec<Note>,
}

/// The goal's figure under the fresh seeds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GoalFigure {
    /// Their mean and its 90% interval, over the jobs that the search did not see.
    pub value: f64,
    pub low: f64,
    pub high: f64,
    pub meets_goal: bool,
    pub whole_log_value: f64,
    pub by_seed: Vec<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AdvisedOption {
    pub changes: Vec<String>,
    pub price: f64,
    pub estimate: GoalFigure,
    /// The change in percent from the baseline, with its 90% interval; none from a baseline of zero.
    pub effect: Option<[f64; 3]>,
    /// What it does to the other jobs.
    pub side_effects: Vec<String>,
    pub run: RunSpec,
    /// The whole configuration file, and its changed lines, which begin with `-` or `+`.
    pub file: Option<String>,
    pub patch: Vec<String>,
    /// What that file cannot hold.
    pub commands: Vec<String>,
}

impl Advice {
    fn cells(&self, estimate: &GoalFigure) -> [Cell; 3] {
        let [value, low, high, whole] =
            [estimate.value, estimate.low, estimate.high, estimate.whole_log_value]
                .map(|figure| self.unit.format(figure));
        let figure = if low == high { value } else { format!("{value} ({low} to {high})") };
        [figure, whole, if estimate.meets_goal { "met" } else { "missed" }.into()].map(Cell::from)
    }

    pub fn table(&self) -> Table {
        let has_prices = self.plot.is_some();
        let row = |name: String, price: f64, estimate: &GoalFigure, effect: Option<[f64; 3]>| {
            let [figure, whole, goal] = self.cells(estimate);
            let change = effect.map(|[change, low, high]| {
                effect_text(change, (low != high).then_some((low, high)))
            });
            let price = has_prices.then(|| number(price).into());
            let rest = [figure, change.unwrap_or_default().into(), goal, whole];
            [Cell::from(name)].into_iter().chain(price).chain(rest).collect()
        };
        let options = self.options.iter().zip(1..).map(|(option, number)| {
            row(format!("Option {number}"), option.price, &option.estimate, option.effect)
        });
        let figure = capitalised(&self.figure);
        let header = ["Choice"].into_iter().chain(has_prices.then_some("Price"));
        Table {
            title: String::new(),
            header: header
                .chain([&figure, "Change", "Goal", "Whole log"])
                .map(String::from)
                .collect(),
            rows: [row("No change".into(), 0.0, &self.baseline, None)]
                .into_iter()
                .chain(options)
                .collect(),
        }
    }

    pub fn write(&self, page: &mut Page) {
        page.heading(&format!("Advice: {}", self.goal));
        page.paragraph(&self.verdict);
        page.table(&self.table());
        if let Some((plot, _)) = &self.plot {
            page.plot(plot);
        }
        for (option, number) in self.options.iter().zip(1..) {
            page.heading(&format!("Option {number}"));
            page.list(option.changes.iter().map(String::as_str));
            page.paragraph(&option.side_effects.join(" "));
            page.code(&[&option.patch[..], &option.commands].concat());
        }
        page.heading("How sure the advice is");
        page.list(self.notes.iter().map(|note| note.message.as_str()));
    }
}
