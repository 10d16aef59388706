//! Runs side by side, and who wins and loses from one to another.

use super::figures::first_attempts;
use crate::model::units::{counted, number};
use crate::model::{Attempt, JobId, RunData, Shape, Time, percentile};
use crate::report::{Better, Cell, Figure, Report, Table};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Of the users, groups or jobs that gain most, and as many that lose most.
const LISTED: usize = 5;
pub const PERCENTILES: [usize; 7] = [10, 25, 50, 75, 90, 95, 99];

/// A row for each run.
pub fn metrics_table(runs: &[(&str, &Report)], baseline: usize) -> Table {
    let mut shown: Vec<&Figure> = Vec::new();
    for figure in runs
        .iter()
        .rev()
        .flat_map(|run| &run.1.figures)
        .filter(|figure| figure.headline && figure.better != Better::Neither)
    {
        shown.extend(shown.iter().all(|known| known.key != figure.key).then_some(figure));
    }
    let row = |(label, report): &(&str, &Report)| {
        let cell = |wanted: &&Figure| {
            let Some(figure) = report.figures.iter().find(|figure| figure.key == wanted.key) else {
                return Cell::default();
            };
            Cell {
                text: report.text_of(figure, runs[baseline].1),
                change: report.change_of(figure, runs[baseline].1),
            }
        };
        [Cell::from(*label)].into_iter().chain(shown.iter().map(cell)).collect()
    };
    let header = ["Run".to_owned()]
        .into_iter()
        .chain(shown.iter().map(|figure| figure.label.clone()))
        .collect();
    Table {
        title: format!("Changes are against {}", runs[baseline].0),
        header,
        rows: runs.iter().map(row).collect(),
    }
}

/// Seconds, at `PERCENTILES`; empty if nothing started, or waits mean nothing here.
pub fn wait_distribution(RunData { workload, run, .. }: &RunData) -> Vec<f64> {
    if !workload.has_waits() {
        return Vec::new();
    }
    let mut waits: Vec<Time> =
        first_attempts(workload, run).map(|attempt| attempt.wait()).collect();
    PERCENTILES
        .iter()
        .filter_map(|&percent| Some(percentile(&mut waits, percent)?.as_seconds()))
        .collect()
}

/// The jobs of `after` that started in both, with their waits before and after. Where waits mean
/// nothing, as in a workflow, their starts stand in.
fn pairs(before: &RunData, after: &RunData) -> Vec<(JobId, [f64; 2])> {
    let seconds = |attempt: &Attempt| {
        if after.workload.has_waits() { attempt.wait() } else { attempt.start }.as_seconds()
    };
    let earlier = first_attempts(&before.workload, &before.run);
    let later = first_attempts(&after.workload, &after.run);
    if Arc::ptr_eq(&before.workload.names, &after.workload.names) {
        let mut by_row = vec![None; before.workload.names.len()];
        earlier.for_each(|attempt| {
            by_row[before.workload[attempt.job].row as usize] = Some(seconds(attempt))
        });
        return later
            .filter_map(|a| {
                Some((a.job, [by_row[after.workload[a.job].row as usize]?, seconds(a)]))
            })
            .collect();
    }
    let by_name: FxHashMap<&str, f64> =
        earlier.map(|attempt| (before.workload.name(attempt.job), seconds(attempt))).collect();
    later
        .filter_map(|a| Some((a.job, [*by_name.get(after.workload.name(a.job))?, seconds(a)])))
        .collect()
}

/// The largest gains, and then the largest losses.
fn extremes<T>(mut items: Vec<T>, change: impl Fn(&T) -> f64) -> Vec<T> {
    items.sort_by(|a, b| change(a).total_cmp(&change(b)));
    items.drain(
        LISTED.min(items.len())..items.len().saturating_sub(LISTED).max(LISTED.min(items.len())),
    );
    items
}

/// Sizes go up in fours, and all those with GPUs come last.
pub fn size_class(shape: &Shape) -> (i64, &'static str) {
    let (milli, noun) = match shape.total_gpu_milli() {
        0 => (shape.cpu_milli * i64::from(shape.nodes), "CPU"),
        milli => (milli, "GPU"),
    };
    let fours = (milli as u64).div_ceil(1000).max(1).next_power_of_two().ilog2().div_ceil(2);
    (i64::from(fours) + 100 * i64::from(noun == "GPU"), noun)
}

pub fn size_name(class: i64, noun: &str) -> String {
    format!("to {}", counted(4f64.powi((class % 100) as i32), noun))
}

pub fn winners_and_losers<'a>(before: &RunData, after: &'a RunData) -> Vec<Table> {
    if !after.workload.clock.is_time() {
        return Vec::new();
    }
    let (workload, pairs) = (&after.workload, pairs(before, after));
    let (unit, what) = (workload.clock.unit(), if workload.has_waits() { "wait" } else { "start" });
    let waits = |[before, after]: [f64; 2]| {
        let figure = Figure { unit, better: Better::Lower, value: after, ..Figure::default() };
        [
            unit.format(before).into(),
            Cell { text: unit.format(after), change: figure.change_from(before) },
        ]
    };
    // Groups have a number, which orders them, and a name.
    let grouped = |noun: &str,
                   by_change: bool,
                   group: &dyn Fn(JobId) -> (i64, &'a str),
                   name: &dyn Fn(i64, &str) -> String| {
        let mut sums = BTreeMap::<_, (f64, [f64; 2])>::new();
        for &(job, [before, after]) in &pairs {
            let (count, sum) = sums.entry(group(job)).or_default();
            (*count, *sum) = (*count + 1.0, [sum[0] + before, sum[1] + after]);
        }
        let means: Vec<_> = sums
            .into_iter()
            .map(|(key, (count, sum))| (name(key.0, key.1), count, sum.map(|sum| sum / count)))
            .collect();
        let means =
            if by_change { extremes(means, |group| group.2[1] - group.2[0]) } else { means };
        let rows = means.into_iter().map(|(name, count, means)| {
            [name.into(), number(count).into()].into_iter().chain(waits(means)).collect()
        });
        Table {
            title: format!("Mean {what} by {}", noun.to_lowercase()),
            header: [noun, "Jobs", "Before", "After"].map(String::from).into(),
            rows: rows.collect(),
        }
    };
    let mut tables = vec![
        grouped(workload.user_label, true, &|job| (0, workload.user(job)), &|_, user| user.into()),
        grouped(
            "Partition",
            true,
            &|job| (0, workload.shape(job).partition().unwrap_or_default()),
            &|_, partition| partition.into(),
        ),
        grouped("Size", false, &|job| size_class(workload.shape(job)), &size_name),
    ];
    tables.retain(|table| table.rows.len() > 1);
    let moved = extremes(pairs.iter().filter(|pair| pair.1[0] != pair.1[1]).collect(), |pair| {
        pair.1[1] - pair.1[0]
    });
    let rows: Vec<Vec<Cell>> = moved
        .into_iter()
        .map(|&(job, pair)| [workload.name(job).into()].into_iter().chain(waits(pair)).collect())
        .collect();
    tables.extend((!rows.is_empty()).then(|| Table {
        title: format!("Jobs whose {what} moved most"),
        header: ["Job", "Before", "After"].map(String::from).into(),
        rows,
    }));
    tables
}
