//! The steps of a search for advice, which the page directs.

use crate::model::Result;
use crate::scenario::advice::{Advice, Findings, Space, Task, Trial};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum AdviceStep {
    Begin,
    Try(Task),
    Conclude(Findings),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum AdviceReply {
    Space(Space),
    Trial(Result<Trial>),
    /// With names, and without.
    Advice(Box<[Advice; 2]>),
}
