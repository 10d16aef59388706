//! Who used what, and how much of it was wasted.
//!
//! Hours fall in the period in which they were held, as in Slurm's `sreport`. A job and its wait are
//! counted once, in the period of its submission. So every sum over the rows is the total.

mod advice;
mod findings;
#[cfg(not(target_arch = "wasm32"))]
mod json;
mod periods;
mod pictures;
mod sums;
mod tables;

pub use advice::advice;
pub use findings::of_measured_use;
pub use pictures::{stacks, waits_by_size};
pub use tables::side_by_side;

use crate::model::columns::{USER, Values};
use crate::model::{Error, JobColumn, JobRow, Result, RunData, Span, Time, unknown_name};
use crate::report::usage::{Rates, UsageQuery};
use indexmap::{IndexMap, IndexSet};
use periods::{Every, Periods};
use rustc_hash::FxBuildHasher;
use std::borrow::Cow;
use sums::{Amounts, Measure, Sums};

/// The jobs that figures are about.
#[derive(Clone, Copy)]
pub struct Jobs<'a> {
    pub data: &'a RunData,
    /// By job; `None` for all.
    pub kept: Option<&'a [bool]>,
}

impl<'a> Jobs<'a> {
    pub fn all(data: &'a RunData) -> Jobs<'a> {
        Jobs { data, kept: None }
    }

    fn rows(self) -> impl Iterator<Item = JobRow<'a>> {
        self.data.rows().filter(move |row| self.kept.is_none_or(|kept| kept[row.job.index()]))
    }

    /// The window that the user chose, or else all time.
    fn chosen(self) -> Span {
        self.data.workload.coverage.chosen
    }

    /// Those submitted in it.
    fn submitted(self) -> impl Iterator<Item = JobRow<'a>> {
        let chosen = self.chosen();
        self.rows().filter(move |row| chosen.contains(self.data.workload[row.job].submit))
    }

    /// From the first submission to the last end, within it.
    pub fn span(self) -> Span {
        let submits = self.data.workload.jobs.iter().map(|job| Span::new(job.submit, job.submit));
        let attempts = self.data.run.attempts.iter().map(|attempt| attempt.span());
        let (all, chosen) =
            (submits.chain(attempts).reduce(Span::union).unwrap_or_default(), self.chosen());
        Span::new(all.from.max(chosen.from), all.to.min(chosen.to))
    }
}

/// What rows are grouped by.
#[derive(Clone, Copy)]
enum Key {
    Column(JobColumn),
    Period(Every),
}

impl Key {
    fn key(self) -> &'static str {
        match self {
            Key::Column(column) => column.key,
            Key::Period(every) => every.key(),
        }
    }

    fn label(self) -> String {
        match self {
            Key::Column(column) if column.label.chars().skip(1).all(|c| !c.is_uppercase()) => {
                column.label.to_lowercase()
            }
            Key::Column(column) => column.label.to_owned(),
            Key::Period(every) => every.key().to_owned(),
        }
    }

    fn is_period(self) -> bool {
        matches!(self, Key::Period(_))
    }

    fn is_number(self) -> bool {
        matches!(self, Key::Column(column) if !matches!(column.values, Values::Category(_) | Values::Text(_)))
    }

    fn all(data: &RunData) -> Vec<Key> {
        let columns = data.workload.named_columns().0.into_iter().map(Key::Column);
        columns.chain(Every::ALL.map(Key::Period)).collect()
    }

    fn usual(data: &RunData) -> Key {
        let columns = data.workload.named_columns();
        let found = ["account", "process", "namespace", USER.key]
            .iter()
            .find_map(|key| columns.find(key).ok());
        Key::Column(found.unwrap_or(USER))
    }

    fn named(data: &RunData, names: &[String]) -> Result<Vec<Key>> {
        let all = Key::all(data);
        let find = |name: &String| {
            let found = all.iter().find(|key| key.key().eq_ignore_ascii_case(name.trim()));
            found.copied().ok_or_else(|| {
                unknown_name("column of this input", name, all.iter().map(|key| key.key()))
            })
        };
        let keys = names.iter().map(find).collect::<Result<Vec<_>>>()?;
        match keys[..] {
            [] => Ok(vec![Key::usual(data)]),
            [_] => Ok(keys),
            [a, b] if a.key() != b.key() && !(a.is_period() && b.is_period()) => Ok(keys),
            _ => Err(Error::usage(
                "group by one or two different keys, of which one may be a period",
            )),
        }
    }
}

/// The key and label of the groupings that a menu offers.
pub fn groupings(data: &RunData) -> Vec<[String; 2]> {
    let is_offered = |key: &Key| match key {
        Key::Column(column) => {
            matches!(column.values, Values::Category(_)) || ["cpus", "gpus"].contains(&column.key)
        }
        Key::Period(_) => true,
    };
    let mut offered = IndexMap::new();
    for key in Key::all(data).into_iter().filter(is_offered) {
        offered.entry(key.label()).or_insert(key.key());
    }
    offered.into_iter().map(|(label, key)| [key.to_owned(), label]).collect()
}

struct Row {
    /// By key: a position in `Usage::names`.
    at: [usize; 2],
    sums: Sums,
}

pub struct Usage {
    keys: Vec<Key>,
    /// By key: its values. Periods are in order.
    names: [Vec<String>; 2],
    rows: Vec<Row>,
    total: Sums,
    sort: Option<Measure>,
    rates: Rates,
}

impl Usage {
    pub fn of(jobs: Jobs, query: &UsageQuery) -> Result<Usage> {
        if !jobs.data.workload.clock.is_time()
            || !jobs.data.workload.has_times() && jobs.data.run.attempts.is_empty()
        {
            return Err(Error::input("this run has no times, so it has no hours to add up"));
        }
        let Rates { core_hour, gpu_hour, carbon } = query.rates;
        if [core_hour, gpu_hour, carbon]
            .into_iter()
            .flatten()
            .any(|rate| !(0.0..1e12).contains(&rate))
        {
            return Err(Error::usage("prices and the carbon factor must be numbers from 0 up"));
        }
        let sort = query.sort.as_deref().map(sums::find_measure).transpose()?;
        let usage = Usage::by(jobs, Key::named(jobs.data, &query.by)?)?;
        Ok(Usage { sort, rates: query.rates, ..usage })
    }

    fn by(jobs: Jobs, keys: Vec<Key>) -> Result<Usage> {
        let (RunData { workload, run, .. }, chosen) = (jobs.data, jobs.chosen());
        let (mut periods, period_key) =
            (Periods::one(chosen), keys.iter().position(|key| key.is_period()));
        if let Some(Key::Period(every)) = period_key.map(|position| keys[position]) {
            periods = Periods::of(every, jobs.span(), workload.clock)?;
        }
        let mut values: [IndexSet<Cow<str>, FxBuildHasher>; 2] = Default::default();
        let mut groups = IndexMap::<[usize; 2], Sums, FxBuildHasher>::default();
        let place = |mut at: [usize; 2], period| {
            if let Some(position) = period_key {
                at[position] = period;
            }
            at
        };
        let mut placed = vec![None; workload.jobs.len()];
        for row in jobs.rows() {
            let mut at = [0; 2];
            for (position, key) in keys.iter().enumerate() {
                if let Key::Column(column) = key {
                    let number =
                        || column.number(row).map_or(String::new(), |number| number.to_string());
                    at[position] = values[position]
                        .insert_full(column.text(row).unwrap_or_else(|| number().into()))
                        .0;
                }
            }
            placed[row.job.index()] = Some((at, row.tries));
            let submit = workload[row.job].submit;
            if chosen.contains(submit) {
                let sums = groups.entry(place(at, periods.position(submit))).or_default();
                sums.jobs += 1;
                if workload.has_waits() && workload.counts_wait_of(row.job) {
                    sums.waits.extend(row.tries.wait);
                }
            }
        }
        let has_limits = workload.column("limit_s").is_some();
        for (index, attempt) in run.attempts.iter().enumerate() {
            let Some((at, tries)) = placed[attempt.job.index()] else { continue };
            let rate = Amounts::rate_of(
                JobRow { data: jobs.data, job: attempt.job, tries },
                index,
                has_limits,
            );
            let within = Span::new(attempt.start.max(chosen.from), attempt.end.min(chosen.to));
            for (period, length) in periods.split(within) {
                groups
                    .entry(place(at, period))
                    .or_default()
                    .amounts
                    .add(&rate, Time::as_seconds(length));
            }
        }
        let mut names = values.map(|values| values.into_iter().map(Cow::into_owned).collect());
        if let Some(position) = period_key {
            names[position] = periods.names;
        }
        let rows: Vec<Row> =
            groups.into_iter().map(|(at, sums)| Row { at, sums: sums.closed() }).collect();
        let total = Sums::of(rows.iter().map(|row| &row.sums));
        Ok(Usage { keys, names, rows, total, sort: None, rates: Rates::default() })
    }

    pub fn keys(&self) -> Vec<String> {
        self.keys.iter().map(|key| key.key().to_owned()).collect()
    }

    fn value(&self, measure: Measure, sums: &Sums) -> Option<f64> {
        (measure.read)(sums, self.rates)
    }

    /// By period if there are any, and then the largest first.
    fn ranked(&self, measure: Measure) -> Vec<&Row> {
        let period = self.keys.iter().position(|key| key.is_period());
        let when = |row: &Row| period.map(|position| row.at[position]);
        let size = |row: &Row| self.value(measure, &row.sums).unwrap_or(f64::MIN);
        let mut rows: Vec<&Row> = self.rows.iter().collect();
        rows.sort_by(|a, b| when(a).cmp(&when(b)).then_with(|| size(b).total_cmp(&size(a))));
        rows
    }

    /// Each of a row's keys, with its value.
    fn values<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = (Key, &'a str)> {
        let named = |(position, &key): (usize, &Key)| {
            (key, self.names[position][row.at[position]].as_str())
        };
        self.keys.iter().enumerate().map(named)
    }
}
