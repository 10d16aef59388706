//! Measures a run against a goal and its guards. Which jobs count is settled once, in the run that
//! changes nothing, so that no option can gain by changing who is counted.

use crate::analysis::waits::{Waits, few_making_half};
use crate::engine::Finished;
use crate::formula;
use crate::model::columns::{GPUS, USER};
use crate::model::units::Unit;
use crate::model::{
    Error, JobColumn, Outcome, Period, Result, RunData, Span, Time, permille, unknown_name,
};
use crate::report::{Figure, Report};
use crate::scenario::Goal;
use crate::scenario::advice::{Guard, Terms, Trial};
use crate::scenario::waiting::{Statistic, WaitFigure};
use std::collections::BTreeMap;

/// The goal's jobs are cut into so many stretches of time, and the search sees every second one. Two
/// halves would set a busy week against a quiet one.
const STRETCHES: usize = 6;
/// The columns whose values a goal may name before "jobs".
const SORTS: [&str; 5] = ["partition", "queue", "account", "qos", "user"];

/// Rows of the source.
type Rows = Vec<usize>;

enum Gauge {
    Waits(Statistic, Rows),
    /// A figure of the whole run, by its key.
    Figure(String),
    Groups(Vec<Rows>),
}

pub struct Judge {
    pub figure: String,
    pub unit: Unit,
    goal: Gauge,
    /// The goal's jobs that the search sees, and the others, if they can be parted.
    pub parts: Option<[Rows; 2]>,
    pub unseen_periods: Vec<Period>,
    /// As in `Trial::guarded`.
    guarded: Vec<Gauge>,
    /// What the last of those groups jobs by.
    pub owner: JobColumn,
    /// All that started.
    pub rows: Rows,
}

impl Judge {
    pub fn new(terms: &Terms, Finished { replay: data, report, .. }: &Finished) -> Result<Judge> {
        let waits = Waits::of(data);
        let rows: Rows =
            (0..data.workload.names.len()).filter(|&row| waits.get(row).is_some()).collect();
        let columns = data.workload.named_columns();
        let groups =
            |column: JobColumn| Gauge::Groups(groups(data, &waits, column).into_values().collect());
        let of_guard = |guard: &Guard| match guard {
            Guard::Bound(goal) => gauge(goal, data, &waits, report).map(|found| found.0),
            Guard::Longer { column, .. } => {
                columns.find(if column == "job" { "id" } else { column }).map(groups)
            }
        };
        let mut guarded: Vec<Gauge> = terms.guards.iter().map(of_guard).collect::<Result<_>>()?;
        let owner = columns.find("account").or_else(|_| columns.find("queue")).unwrap_or(USER);
        guarded.push(groups(owner));
        let (goal, figure) = gauge(&terms.goal, data, &waits, report)?;
        let (parts, unseen_periods) = match &goal {
            Gauge::Waits(_, rows) => parted(data, rows).unzip(),
            _ => (None, None),
        };
        let (unseen_periods, unit) = (unseen_periods.unwrap_or_default(), figure.unit);
        Ok(Judge { figure: figure.label, unit, goal, parts, unseen_periods, guarded, owner, rows })
    }

    pub fn counts(&self, row: usize) -> bool {
        if let Gauge::Waits(_, rows) = &self.goal { rows.binary_search(&row).is_ok() } else { true }
    }

    /// How many jobs make up half of a mean wait that is the goal, if they are only a few.
    pub fn few_behind_mean(&self, data: &RunData) -> Option<usize> {
        let Gauge::Waits(Statistic::Mean, rows) = &self.goal else { return None };
        let waits = Waits::of(data);
        few_making_half(rows.iter().filter_map(|&row| waits.get(row)).collect())
    }

    pub fn trial(&self, Finished { replay: data, report, .. }: &Finished) -> Result<Trial> {
        let waits = Waits::of(data);
        let read = |gauge: &Gauge| match gauge {
            Gauge::Waits(statistic, rows) => Ok(vec![over(*statistic, &waits, rows)]),
            Gauge::Groups(all) => {
                Ok(all.iter().map(|rows| over(Statistic::Mean, &waits, rows)).collect())
            }
            Gauge::Figure(key) => match report.value(key) {
                Some(value) => Ok(vec![value]),
                None => Err(Error::input(format!("a run gave no {key}"))),
            },
        };
        let (whole, mean_wait) = (read(&self.goal)?[0], over(Statistic::Mean, &waits, &self.rows));
        let [seen, unseen, seen_mean] = match (&self.goal, &self.parts) {
            (&Gauge::Waits(statistic, _), Some([seen, unseen])) => {
                [(statistic, seen), (statistic, unseen), (Statistic::Mean, seen)]
                    .map(|(statistic, rows)| over(statistic, &waits, rows))
            }
            _ => [whole, whole, 0.0],
        };
        let is_lost = |outcome| matches!(outcome, Outcome::Evicted | Outcome::Cancelled);
        let narrowed = |figures: Vec<f64>| figures.into_iter().map(|own| own as f32).collect();
        Ok(Trial {
            seen,
            unseen,
            whole,
            seen_mean,
            mean_wait,
            refused: self.rows.iter().filter(|&&row| waits.get(row).is_none()).count(),
            lost_runs: (data.run.attempts.iter())
                .filter(|own| is_lost(own.outcome) && own.outcome != data.workload.ending(own.job))
                .count(),
            guarded: self
                .guarded
                .iter()
                .map(|gauge| read(gauge).map(narrowed))
                .collect::<Result<_>>()?,
        })
    }

    /// In the order of the last figures of `Trial::guarded`. `named` is `data`, or its anonymous copy.
    pub fn owner_names(&self, data: &RunData, named: &RunData) -> Vec<String> {
        let jobs: BTreeMap<usize, _> =
            data.workload.ids().map(|job| (data.workload[job].row as usize, job)).collect();
        let name = |rows: Rows| {
            self.owner.text(named.request_row(jobs[&rows[0]])).unwrap_or_default().into()
        };
        groups(data, &Waits::of(data), self.owner).into_values().map(name).collect()
    }
}

/// Zero if none of the jobs started.
fn over(statistic: Statistic, waits: &Waits, rows: &[usize]) -> f64 {
    let mut waits: Vec<f64> = rows.iter().filter_map(|&row| waits.get(row)).collect();
    match statistic {
        Statistic::Mean => waits.iter().sum::<f64>() / waits.len().max(1) as f64,
        Statistic::Permille(thousandths) => permille(&mut waits, thousandths).unwrap_or(0.0),
    }
}

fn groups(data: &RunData, waits: &Waits, column: JobColumn) -> BTreeMap<String, Rows> {
    let mut groups = BTreeMap::<String, Rows>::new();
    for row in data.rows().filter(|row| waits.get(row.source_row()).is_some()) {
        let name = column.text(row).map_or_else(|| column.describe(row), String::from);
        groups.entry(name).or_default().push(row.source_row());
    }
    groups
}

fn gauge(goal: &Goal, data: &RunData, waits: &Waits, report: &Report) -> Result<(Gauge, Figure)> {
    let Some(wanted) = goal.waits.as_ref().filter(|_| data.workload.has_waits()) else {
        let figure = goal.figure(report)?;
        let label = format!("figure \"{}\"", figure.label);
        return Ok((Gauge::Figure(figure.key.clone()), Figure { label, ..figure.clone() }));
    };
    let mut rows = chosen(wanted, data)?;
    rows.retain(|&row| waits.get(row).is_some());
    if rows.is_empty() {
        return Err(Error::usage(format!("no job that starts is among the {}", wanted.jobs())));
    }
    rows.sort_unstable();
    let figure = Figure {
        key: format!("the {}", wanted.name()),
        label: format!("{} of {}", wanted.name(), wanted.jobs()),
        unit: Unit::Seconds,
        value: over(wanted.statistic, waits, &rows),
        ..Figure::default()
    };
    goal.check_unit(&figure)?;
    Ok((Gauge::Waits(wanted.statistic, rows), figure))
}

fn chosen(wanted: &WaitFigure, data: &RunData) -> Result<Rows> {
    let passes = formula::select(data, &wanted.formula)?;
    let columns: Vec<JobColumn> =
        SORTS.iter().filter_map(|key| data.workload.column(key)).collect();
    let values = |column: JobColumn| data.rows().filter_map(move |row| column.text(row));
    let has_gpus = ["cpu", "gpu"].iter().position(|word| word.eq_ignore_ascii_case(&wanted.sort));
    let named = columns.iter().find(|&&column| values(column).any(|name| name == wanted.sort));
    if !wanted.sort.is_empty() && has_gpus.is_none() && named.is_none() {
        let mut known: Vec<_> = columns.iter().flat_map(|&column| values(column)).collect();
        known.sort_unstable();
        known.dedup();
        let known = ["GPU", "CPU"].into_iter().chain(known.iter().map(|name| &**name));
        return Err(unknown_name("partition, account, QOS or user", &wanted.sort, known));
    }
    let rows = data.rows().filter(|&row| {
        let is_of_sort = match (has_gpus, named) {
            _ if wanted.sort.is_empty() => true,
            (Some(has), _) => (GPUS.number(row) > Some(0.0)) == (has == 1),
            (_, column) => {
                column.and_then(|own| own.text(row)).is_some_and(|name| name == wanted.sort)
            }
        };
        is_of_sort && passes.as_ref().is_none_or(|passes| passes[row.job.index()])
    });
    Ok(rows.map(|row| row.source_row()).collect())
}

/// The jobs that the search sees and the others, with the others' stretches of time. Jobs that were
/// submitted together stay together. `None` if that leaves either part with under a fifth of them.
fn parted(RunData { workload, .. }: &RunData, rows: &[usize]) -> Option<([Rows; 2], Vec<Period>)> {
    let is_counted = |row: u32| rows.binary_search(&(row as usize)).is_ok();
    let jobs: Vec<_> = workload.jobs.iter().filter(|job| is_counted(job.row)).collect();
    let mut cuts: Vec<Time> =
        (0..STRETCHES).map(|at| jobs[at * jobs.len() / STRETCHES].submit).collect();
    cuts.push(jobs.last()?.submit + Time::SECOND);
    cuts.dedup();
    let mut parts = [Rows::new(), Rows::new()];
    for job in &jobs {
        parts[(cuts.partition_point(|&cut| cut <= job.submit) - 1) % 2].push(job.row as usize);
    }
    let stretches = cuts.windows(2).skip(1).step_by(2);
    let periods = stretches.map(|ends| Period::of(Span::new(ends[0], ends[1]), workload.clock));
    parts.iter().all(|part| 5 * part.len() >= jobs.len()).then(|| (parts, periods.collect()))
}
