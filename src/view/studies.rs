//! The sweep, the searches for a size and for advice, and the check for noise, as links hold them: what was asked,
//! and not what came of it, since the same question always gives the same answer.

use crate::scenario::RunSpec;
use crate::scenario::advice::Brief;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Studies {
    pub sweep: Option<SweepPlan>,
    /// The key of the figure that the sweep's picture shows; empty for the first.
    pub figure: String,
    pub heat_map: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub log: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub boxes: bool,
    /// The job column whose distribution the comparison shows; empty for the percentiles of waits.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub distribution: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub log_distribution: bool,
    pub size: Option<SizePlan>,
    pub price: Option<f64>,
    pub noise: bool,
    /// The run whose maintenance was tried all through a week.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maintenance: Option<RunSpec>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<Brief>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SweepPlan {
    pub base: RunSpec,
    /// Two keys with their values as typed; an empty key varies nothing.
    pub vary: [(String, String); 2],
    pub seeds: usize,
    /// The name and size in bytes of each further trace that it is run on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub traces: Vec<(String, u64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SizePlan {
    pub base: RunSpec,
    pub goal: String,
    pub group: String,
}

impl Studies {
    pub fn is_empty(&self) -> bool {
        *self == Studies::default()
    }
}
