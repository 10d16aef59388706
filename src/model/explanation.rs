//! Why a job waited, and why it went where it did.

use super::{JobId, NodeIx, Refusal, Time};
use serde::{Deserialize, Serialize};

/// What a policy says is holding a job back.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// Too few nodes have what it asks for.
    NoRoom,
    Limit(String),
    /// A rule of the policy's own: what the job waits for, and how things stand.
    Rule(&'static str, String),
    /// So many jobs come first, of which this is the first.
    Ahead(usize, JobId),
    /// There is room, but starting would delay this job, which is promised a start by then.
    Reservation(JobId, Option<Time>),
    /// It has a booking of its own.
    Booked(Time),
    /// The policy keeps the nodes with room for other jobs.
    Declined,
    /// The scheduler has not looked at it yet.
    NextPass,
    /// Its plan runs this task on its VM first.
    PlannedAfter(JobId),
    /// Its inputs arrive then.
    Transfer(Time),
    /// So many workers are connected, and none has room.
    Workers(usize),
    AwaitedWorkers(usize),
}

/// What the scheduler itself would show of a waiting job, where it has such words.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    pub reason: String,
    /// By factor.
    pub priority: Vec<Term>,
}

/// A named part of a score or a priority, or a count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Term {
    pub name: String,
    pub value: f64,
}

impl Term {
    pub fn new(name: &str, value: f64) -> Term {
        Term { name: name.to_owned(), value }
    }
}

/// What was known at the moment that a watched job started or was dropped.
#[derive(Clone, Debug, Default)]
pub struct Decision {
    /// By node: why it could not take the job.
    pub refusals: Vec<Option<Refusal>>,
    /// How the policy chooses among the nodes with room.
    pub rule: String,
    /// The best first, with their scores and terms.
    pub scores: Vec<(NodeIx, f64, Vec<Term>)>,
    pub priority: Vec<Term>,
    /// In place of `refusals`, from a policy with filters of its own: a sentence, and nodes by reason.
    pub own_words: Option<(String, Vec<Term>)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    pub job: String,
    pub sentences: Vec<String>,
    pub stretches: Vec<Stretch>,
    /// Nodes, by why they refused it.
    pub refusals: Vec<Term>,
    pub candidates: Vec<Candidate>,
    /// Whether the replay came to the run's own decision. `None` for a record, and until it is over.
    pub replay_matches: Option<bool>,
    #[serde(skip_serializing_if = "std::ops::Not::not", default)]
    pub unfinished: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stretch {
    pub from_s: f64,
    pub to_s: f64,
    /// What it waited for, in a few words; then as things stood when the stretch began.
    pub cause: String,
    pub detail: String,
    /// As in `Standing`.
    #[serde(skip_serializing_if = "String::is_empty", default)]
    pub reason: String,
    #[serde(skip_serializing_if = "Vec::is_empty", default)]
    pub priority: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub node: String,
    pub chosen: bool,
    pub score: f64,
    pub terms: Vec<Term>,
}
