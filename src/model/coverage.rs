//! The stretch of a log, and the jobs in it, that figures cover.

use super::{Clock, JobId, Span, Time, Workload};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// As the user typed it: dates, or for a log without dates, lengths of time from its time zero.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Period {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
}

impl Period {
    pub fn is_empty(&self) -> bool {
        *self == Period::default()
    }

    /// To the second.
    pub fn of(span: Span, clock: Clock) -> Period {
        Period { since: Some(clock.exact(span.from)), until: Some(clock.exact(span.to)) }
    }
}

#[derive(Clone, Debug)]
pub struct Coverage {
    /// What the log really covers. Before and after, it holds only a few stragglers.
    pub found: Span,
    /// What the user asked for. Only jobs that were submitted within it count.
    pub chosen: Span,
    /// By row, or empty: the job was still waiting when the log was taken. It is simulated, but has
    /// no real wait to compare with, so its wait does not count.
    pub pending: Arc<[bool]>,
}

impl Default for Coverage {
    fn default() -> Coverage {
        Coverage { found: Span::ALWAYS, chosen: Span::ALWAYS, pending: Arc::default() }
    }
}

impl Coverage {
    /// The part of `whole` that figures cover. Each end that was chosen replaces the one that was found.
    pub fn window(&self, whole: Span) -> Span {
        let from =
            if self.chosen.from == Span::ALWAYS.from { self.found.from } else { self.chosen.from };
        let to = if self.chosen.to == Span::ALWAYS.to { self.found.to } else { self.chosen.to };
        let from = from.clamp(whole.from, whole.to.max(whole.from));
        Span::new(from, to.min(whole.to).max(from))
    }

    /// The same stretches, after the jobs' submissions have been moved.
    pub fn move_with(&mut self, moved: impl Fn(Time) -> Time) {
        for span in [&mut self.found, &mut self.chosen] {
            for end in [&mut span.from, &mut span.to] {
                if ![Span::ALWAYS.from, Span::ALWAYS.to].contains(end) {
                    *end = moved(*end);
                }
            }
        }
    }
}

impl Workload {
    /// Whether it was submitted within the chosen period.
    pub fn covers(&self, job: JobId) -> bool {
        self.coverage.chosen.contains(self[job].submit)
    }

    pub fn counts_wait_of(&self, job: JobId) -> bool {
        self.covers(job) && self.coverage.pending.get(self[job].row as usize) != Some(&true)
    }
}
