//! The part of a link that says how the scenario is being looked at.

use super::Studies;
use crate::model::{Span, Time};
use crate::protocol::{JobOrder, Selection};
use crate::report::Colouring;
use crate::report::forecast::ForecastQuery;
use crate::report::usage::UsageQuery;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ViewState {
    /// None: everything.
    pub window: Option<Span>,
    pub playhead: Option<Time>,
    pub selection: Option<Selection>,
    pub colouring: Option<Colouring>,
    pub rows: RowOptions,
    /// How far the rows are scrolled, in CSS pixels.
    pub scroll: f64,
    pub tab: Tab,
    /// The formula that jobs must pass.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub filter: String,
    pub usage: UsageQuery,
    /// What the Forecast tab is asked, once it has been opened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forecast: Option<ForecastQuery>,
    /// The Jobs tab's order, unless it is the usual one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jobs: Option<JobOrder>,
    #[serde(skip_serializing_if = "Studies::is_empty")]
    pub studies: Studies,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RowOptions {
    /// Whether nodes are opened into their GPUs; none leaves it to the cluster.
    pub open: Option<bool>,
    /// The nodes that are the other way.
    pub toggled: BTreeSet<u32>,
    pub show_unused: bool,
    /// Each step doubles the height of the rows.
    pub zoom: i8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Tab {
    #[default]
    Run,
    Usage,
    Forecast,
    Compare,
    Jobs,
    Sweep,
    Size,
    Maintenance,
    Advice,
}

impl Tab {
    /// In the order of the page, under the kind of question that they answer.
    pub const GROUPS: [(&str, &[Tab]); 4] = [
        ("What happened", &[Tab::Run, Tab::Usage, Tab::Jobs]),
        ("What is next", &[Tab::Forecast]),
        ("What if", &[Tab::Compare, Tab::Sweep, Tab::Maintenance]),
        ("What to do", &[Tab::Advice, Tab::Size]),
    ];

    /// Its name, and the question that it answers.
    pub fn words(self) -> [&'static str; 2] {
        match self {
            Tab::Run => ["Overview", "How busy was it, and how long did jobs wait?"],
            Tab::Usage => ["Usage", "Who used it, and who asked for more than they used?"],
            Tab::Jobs => ["Jobs", "What became of each job?"],
            Tab::Forecast => ["Forecast", "When will a waiting job start?"],
            Tab::Compare => ["Compare", "Which run does better, and for whom?"],
            Tab::Sweep => ["Sweep", "How do the figures follow a setting?"],
            Tab::Maintenance => ["Maintenance", "When does taking nodes out cost least?"],
            Tab::Advice => ["Advice", "What should we change, or buy?"],
            Tab::Size => ["Size", "How many nodes does a goal need?"],
        }
    }
}
