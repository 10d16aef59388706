//! The answers to the page's questions about one run.

use super::job_table::JobTable;
use super::outputs::{FILTERED, write_kept};
use super::{Explaining, RunView, details};
use crate::analysis::{self, status};
use crate::model::{Explanation, JobId, Result, Span, Time};
use crate::protocol::{Moment, Question, Reply};
use crate::report::{Chart, Piece};
use crate::tiles;

const MAX_COLUMNS: usize = 16_384;
/// Of a replay, between two of the page's questions: some tens of milliseconds.
const EXPLAINING_WORK: i64 = 2_000_000;

impl RunView {
    #[inline(never)]
    fn explain(&mut self, job: JobId) -> Result<Explanation> {
        if let Some(told) = self.foretell(job) {
            return Ok(told);
        }
        if self.report.policy.is_none() && job.index() < self.replay.workload.jobs.len() {
            return Ok(analysis::evidence(
                &self.replay,
                job,
                self.kind.why_pending(&self.replay, job),
            ));
        }
        let begun = self.explaining.take().filter(|explaining| explaining.job == job);
        let explaining = self.explaining.insert(
            begun.map_or_else(|| Explaining::new(&self.replay, &self.checkpoints, job), Ok)?,
        );
        explaining.advance(EXPLAINING_WORK);
        Ok(explaining.explanation())
    }

    pub fn answer(&mut self, question: Question) -> Result<(Reply, Vec<u8>)> {
        let mut bytes = Vec::new();
        let reply = match question {
            Question::Charts { window, columns } => {
                Reply::Columns(self.columns(window, columns.clamp(1, MAX_COLUMNS)))
            }
            Question::Legend(colouring) => Reply::Legend(self.keys(colouring)),
            Question::Filter(filter) => {
                self.filter_by(&filter)?;
                Reply::Passed(
                    self.filtered
                        .kept
                        .as_ref()
                        .map(|kept| kept.iter().filter(|&&kept| kept).count()),
                )
            }
            Question::Usage { query, filter } => {
                // `Question::Filter` says what is wrong with a filter, and a wrong one passes all jobs.
                _ = self.filter_by(&filter);
                Reply::Usage(Box::new(self.usage(&query)?))
            }
            Question::Tile(spec) => {
                _ = self.filter_by(&spec.filter);
                let painter = self.painter(spec.colouring).keeping(self.filtered.kept.as_deref());
                let (pixels, marks) = tiles::render(&self.timeline, &painter, &spec);
                bytes = pixels;
                Reply::Marks(marks)
            }
            Question::Moment { time, colouring } => {
                bytes.extend(self.pieces(time, colouring).into_iter().flat_map(Piece::to_bytes));
                let values = self
                    .columns(Span::new(time, time + Time(1)), 1)
                    .iter()
                    .map(|lines| lines.concat())
                    .collect();
                let mut cards = self
                    .record
                    .as_ref()
                    .map_or_else(|| self.panels.cards.clone(), |record| record.cards(time));
                if self.panels.shows_partitions {
                    cards.extend(status::cards::at(
                        &status::feed(&self.replay, &[time], self.activity.near(time)),
                        time,
                    ));
                }
                let graph = self
                    .panels
                    .graph
                    .iter()
                    .flat_map(|graph| graph.activity(&self.replay.run, time))
                    .collect();
                Reply::Moment(Moment { values, cards, graph })
            }
            Question::Probe { track, near, at } => {
                Reply::Card(details::probe(self, track, near, at))
            }
            Question::Describe { selection, time } => {
                Reply::Card(details::describe(self, selection, time))
            }
            Question::Find(text) => Reply::Card(details::find(self, &text)),
            Question::Locate(identity) => Reply::Card(details::locate(self, &identity)),
            Question::Step { from, forward: true } => {
                Reply::Time(self.event_times().filter(|&time| time > from).min())
            }
            Question::Step { from, forward: false } => {
                Reply::Time(self.event_times().filter(|&time| time < from).max())
            }
            Question::Export { name, anonymous, filter, .. } if FILTERED.contains(&&*name) => {
                self.filter_by(&filter)?;
                let kept = self.filtered.kept.as_deref();
                bytes = write_kept(self.kind, &name, &self.replay, kept, anonymous)?;
                Reply::Done
            }
            Question::Export { name, window, anonymous, .. } => {
                bytes = anonymous
                    .then(|| self.anonymised())
                    .as_ref()
                    .unwrap_or(self)
                    .output(&name, window)?;
                Reply::Done
            }
            Question::Explain(job) => Reply::Explained(Box::new(self.explain(job)?)),
            Question::Jobs { order, first, count } => {
                _ = self.filter_by(&order.formula);
                let table = self
                    .job_table
                    .get_or_insert_with(|| JobTable::new(&self.replay, self.filtered.kept.clone()));
                Reply::Jobs(table.rows(&self.replay, &order, first, count))
            }
        };
        Ok((reply, bytes))
    }

    fn columns(&self, window: Span, count: usize) -> Vec<Vec<Vec<f32>>> {
        let chart = |chart: &Chart| {
            chart
                .lines
                .iter()
                .map(|line| self.activity.means(&line.source, window, count))
                .collect()
        };
        self.panels.charts.iter().map(chart).collect()
    }
}
