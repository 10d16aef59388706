//! The page's filter, and its Usage tab.

use super::{Comparison, RunView};
use crate::analysis::usage::{self, Jobs, Usage};
use crate::formula;
use crate::model::Result;
use crate::report::Table;
use crate::report::usage::{UsagePage, UsageQuery};

/// Of a table in the page, and of the notes.
const MOST_ROWS: usize = 400;

/// A filter, and by job whether it passes.
#[derive(Default)]
pub struct Filtered {
    filter: String,
    pub kept: Option<Vec<bool>>,
}

impl RunView {
    /// Works the filter out, unless it is the last one.
    pub(super) fn filter_by(&mut self, filter: &str) -> Result<()> {
        if self.filtered.filter != filter {
            (self.filtered, self.job_table) = (Filtered::default(), None);
            self.filtered =
                Filtered { kept: formula::select(&self.replay, filter)?, filter: filter.into() };
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn usage(&self, query: &UsageQuery) -> Result<UsagePage> {
        let jobs = Jobs { data: &self.replay, kept: self.filtered.kept.as_deref() };
        let usage = Usage::of(jobs, query)?;
        let mut advice =
            if self.report.policy.is_none() { usage::advice(jobs) } else { Vec::new() };
        advice.truncate(MOST_ROWS);
        Ok(UsagePage {
            groupings: usage::groupings(&self.replay),
            by: usage.keys(),
            rankings: usage.rankings(&self.replay.cluster, MOST_ROWS),
            stacks: usage::stacks(jobs, &usage),
            waits: usage::waits_by_size(jobs),
            caveats: usage.caveats(&self.replay).into_iter().map(|note| note.message).collect(),
            figures: usage.figure_keys(),
            advice,
        })
    }
}

impl Comparison<'_> {
    pub fn usage(&self, query: &UsageQuery, filter: &str) -> Result<Table> {
        let of_run = |view: &&RunView| {
            let kept = formula::select(&view.replay, filter)?;
            Ok((
                view.label.clone(),
                Usage::of(Jobs { data: &view.replay, kept: kept.as_deref() }, query)?,
            ))
        };
        let runs = self.runs.iter().map(of_run).collect::<Result<Vec<_>>>()?;
        Ok(usage::side_by_side(&runs, MOST_ROWS))
    }
}
