//! The one table of what is known of each job. The Jobs table, search, colours, cards, exports and
//! anonymising all read it, so a new column is one declaration: in `shared`, or in its kind.
//!
//! A column reads the workload and the run, and stores nothing.

mod measured;
mod named;
mod shared;

pub use measured::{JOULES_PER_KWH, LOGGED_ACCOUNT};
pub use shared::{ASKS, ATTEMPTS, GPUS, ID, OUTCOME, STARTED_HOW, STATE, SUBMIT, USER};

use super::units::Unit;
use super::{Attempt, JobId, Outcome, RunData, Shape, Time, Tries, Workload};
use std::borrow::Cow;

/// One job of a run.
#[derive(Clone, Copy)]
pub struct JobRow<'a> {
    pub data: &'a RunData,
    pub job: JobId,
    pub tries: Tries,
}

/// A column's type, and how to read it.
#[derive(Clone, Copy, Debug)]
pub enum Values {
    /// One of a few names, such as an account. Jobs can be grouped and coloured by it.
    Category(fn(JobRow<'_>) -> &str),
    Text(fn(JobRow<'_>) -> Cow<'_, str>),
    /// Other columns put into words. It sorts by `rank`, and is neither searched nor exported.
    Summary {
        text: fn(JobRow) -> String,
        rank: fn(JobRow) -> [i64; 2],
    },
    Number(Unit, fn(JobRow) -> Option<f64>),
    Instant(fn(JobRow) -> Option<Time>),
    Length(fn(JobRow) -> Option<Time>),
}

#[derive(Clone, Copy, Debug)]
pub struct JobColumn {
    /// Its name in exports, links and formulas.
    pub key: &'static str,
    pub label: &'static str,
    pub values: Values,
    /// Whether the Jobs table shows it.
    pub is_listed: bool,
    /// Whether this input has it.
    pub is_present: fn(&Workload) -> bool,
    /// For a column that names people or their work: replaces the names with numbers.
    pub anonymise: Option<fn(&mut Workload)>,
}

/// A column that every input has, and that the Jobs table leaves out.
pub const fn column(key: &'static str, label: &'static str, values: Values) -> JobColumn {
    JobColumn { key, label, values, is_listed: false, is_present: |_| true, anonymise: None }
}

impl JobColumn {
    pub const fn listed(self) -> JobColumn {
        JobColumn { is_listed: true, ..self }
    }

    pub const fn present_if(self, is_present: fn(&Workload) -> bool) -> JobColumn {
        JobColumn { is_present, ..self }
    }

    pub const fn anonymised_by(self, anonymise: fn(&mut Workload)) -> JobColumn {
        JobColumn { anonymise: Some(anonymise), ..self }
    }

    /// Whether it names what a job is submitted under, such as its account, and not how it ended.
    pub fn is_of_request(&self) -> bool {
        matches!(self.values, Values::Category(_))
            && ![OUTCOME.key, STATE.key, STARTED_HOW.key].contains(&self.key)
    }

    pub fn is_amount(&self) -> bool {
        matches!(self.values, Values::Number(..) | Values::Length(_))
    }

    /// `None` for a column that holds no names.
    pub fn text<'a>(&self, row: JobRow<'a>) -> Option<Cow<'a, str>> {
        match self.values {
            Values::Category(read) => Some(read(row).into()),
            Values::Text(read) => Some(read(row)),
            _ => None,
        }
    }

    /// Times are in seconds. `None` for text, and where the job has no value.
    pub fn number(&self, row: JobRow) -> Option<f64> {
        match self.values {
            Values::Number(_, read) => read(row),
            Values::Instant(read) | Values::Length(read) => read(row).map(Time::as_seconds),
            _ => None,
        }
    }

    /// For people; empty where the job has no value.
    pub fn describe(&self, row: JobRow) -> String {
        let clock = row.data.workload.clock;
        let text = match self.values {
            Values::Category(_) | Values::Text(_) => self.text(row).map(Cow::into_owned),
            Values::Summary { text, .. } => Some(text(row)),
            Values::Number(unit, read) => read(row).map(|value| unit.format(value)),
            Values::Instant(read) => read(row).map(|time| clock.instant(time)),
            Values::Length(read) => read(row).map(|time| clock.length(time)),
        };
        text.unwrap_or_default()
    }
}

impl Workload {
    /// Those that this input has. A kind's column takes the place of a shared one with its key; its others follow the user.
    pub fn columns(&self) -> Vec<JobColumn> {
        let mut columns = [shared::COLUMNS, measured::COLUMNS, &[STARTED_HOW]].concat();
        (columns[0].label, columns[1].label) = (self.job_noun, self.user_label);
        let mut next = 2;
        for &own in self.own_columns {
            match columns.iter_mut().find(|shared| shared.key == own.key) {
                Some(shared) => *shared = own,
                None => {
                    columns.insert(next, own);
                    next += 1;
                }
            }
        }
        columns.retain(|column| (column.is_present)(self));
        columns
    }

    pub fn column(&self, key: &str) -> Option<JobColumn> {
        self.columns().into_iter().find(|column| column.key == key)
    }
}

impl RunData {
    /// For the columns that do not depend on what became of the job.
    pub fn request_row(&self, job: JobId) -> JobRow<'_> {
        JobRow { data: self, job, tries: Tries::default() }
    }

    /// Every job, in order of submission.
    pub fn rows(&self) -> impl Iterator<Item = JobRow<'_>> {
        self.workload.ids().zip(self.tries()).map(|(job, tries)| JobRow { data: self, job, tries })
    }

    /// What a job asks for, in its kind's words.
    pub fn describe_request(&self, job: JobId) -> String {
        let own = self.workload.own_columns.iter().find(|column| column.key == ASKS.key);
        own.unwrap_or(&ASKS).describe(self.request_row(job))
    }
}

impl<'a> JobRow<'a> {
    pub fn shape(self) -> &'a Shape {
        self.data.workload.shape(self.job)
    }

    /// Its position in the source, which keys a kind's side tables.
    pub fn source_row(self) -> usize {
        self.data.workload[self.job].row as usize
    }

    pub fn last_attempt(self) -> Option<&'a Attempt> {
        Some(&self.data.run.attempts[self.tries.last?])
    }

    /// Its last attempt, with those that were only suspended before it.
    fn last_run(self) -> Option<&'a [Attempt]> {
        let (attempts, last) = (&self.data.run.attempts, self.tries.last?);
        let is_part = |part: &&Attempt| part.outcome == Outcome::Suspended && part.job == self.job;
        Some(&attempts[last - attempts[..last].iter().rev().take_while(is_part).count()..=last])
    }

    pub fn start(self) -> Option<Time> {
        Some(self.last_run()?[0].start)
    }

    pub fn run_time(self) -> Option<Time> {
        Some(self.last_run()?.iter().fold(Time::ZERO, |sum, part| sum + part.span().length()))
    }
}
