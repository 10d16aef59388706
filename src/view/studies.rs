//! The sweep, the search for a size and the check for noise, as links hold them: what was asked,
//! and not what came of it, since the same question always gives the same answer.

use crate::scenario::RunSpec;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Studies {
    pub sweep: Option<SweepPlan>,
    /// The key of the figure that the sweep's picture shows; empty for the first.
    pub figure: String,
    pub heat_map: bool,
    pub size: Option<SizePlan>,
    pub price: Option<f64>,
    pub noise: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SweepPlan {
    pub base: RunSpec,
    /// Two keys with their values as typed; an empty key varies nothing.
    pub vary: [(String, String); 2],
    pub seeds: usize,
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
