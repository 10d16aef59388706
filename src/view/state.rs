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
    pub const ALL: [Tab; 9] = [
        Tab::Run,
        Tab::Usage,
        Tab::Forecast,
        Tab::Compare,
        Tab::Jobs,
        Tab::Sweep,
        Tab::Size,
        Tab::Maintenance,
        Tab::Advice,
    ];

    pub fn label(self) -> &'static str {
        ["Run", "Usage", "Forecast", "Compare", "Jobs", "Sweep", "Size", "Maintenance", "Advice"]
            [self as usize]
    }
}
