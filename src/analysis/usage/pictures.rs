//! Usage as stacked columns, and waits as a heat map.

use super::periods::Every;
use super::sums::CORE_HOURS;
use super::tables::shown;
use super::{Jobs, Key, Usage};
use crate::model::units::{Unit, counted, duration};
use crate::model::{Time, percentile};
use crate::report::usage::{HeatMap, Stacks};
use crate::report::{Cell, Table, palette};

/// Of a chart whose columns are not periods.
const MAX_COLUMNS: usize = 24;
/// The upper ends of the heat map's classes.
const CPUS: [(f64, &str); 7] = [
    (1.0, "1 CPU"),
    (4.0, "2–4 CPUs"),
    (16.0, "5–16 CPUs"),
    (64.0, "17–64 CPUs"),
    (256.0, "65–256 CPUs"),
    (1024.0, "257–1,024 CPUs"),
    (f64::MAX, "more CPUs"),
];
const SECONDS: [(f64, &str); 5] = [
    (600.0, "up to 10 min"),
    (3600.0, "up to 1 h"),
    (21_600.0, "up to 6 h"),
    (86_400.0, "up to 1 d"),
    (f64::MAX, "longer"),
];

/// The figure that ranks `usage`, if it adds up. With one key, time or the usual column is the other.
pub fn stacks(jobs: Jobs, usage: &Usage) -> Option<Stacks> {
    let keys = match usage.keys[..] {
        [period @ Key::Period(_)] => vec![period, Key::usual(jobs.data)],
        [column] => vec![Key::Period(Every::fitting(jobs.span())), column],
        [column, period @ Key::Period(_)] => vec![period, column],
        _ => usage.keys.clone(),
    };
    let measure = usage.sort.filter(|sort| sort.unit == Unit::Count).unwrap_or(CORE_HOURS);
    let split = Usage { rates: usage.rates, ..Usage::by(jobs, keys).ok()? };
    let mut totals = split.names.each_ref().map(|names| vec![0.0; names.len()]);
    let values =
        || split.rows.iter().map(|row| (row.at, split.value(measure, &row.sums).unwrap_or(0.0)));
    for (at, value) in values() {
        totals[0][at[0]] += value;
        totals[1][at[1]] += value;
    }
    // By position in `names`: its place in the chart, where the smallest share the last.
    let largest = |key: usize, most: usize| {
        let mut order: Vec<usize> =
            (0..totals[key].len()).filter(|&at| totals[key][at] > 0.0).collect();
        order.sort_by(|&a, &b| totals[key][b].total_cmp(&totals[key][a]));
        let (mut places, mut names) = (vec![None; totals[key].len()], Vec::new());
        for (rank, at) in order.into_iter().enumerate() {
            places[at] = Some(rank.min(most));
            if rank <= most {
                names.push(
                    if rank < most { shown(&split.names[key][at]) } else { "others" }.to_owned(),
                );
            }
        }
        (places, names)
    };
    let (column_of, columns) = match split.keys[0] {
        Key::Period(_) => ((0..totals[0].len()).map(Some).collect(), split.names[0].clone()),
        Key::Column(_) => largest(0, MAX_COLUMNS),
    };
    let (part_of, names) = largest(1, palette::CATEGORIES.len());
    let colours = palette::CATEGORIES.into_iter().chain([palette::GREY]);
    let mut parts: Vec<_> = names
        .into_iter()
        .zip(colours)
        .map(|(name, colour)| (name, colour, vec![0.0; columns.len()]))
        .collect();
    for (at, value) in values() {
        if let Some((column, part)) = column_of[at[0]].zip(part_of[at[1]]) {
            parts[part].2[column] += value;
        }
    }
    let title = format!("{} by {}", measure.label, split.grouping());
    (!parts.is_empty()).then_some(Stacks { title, columns, parts })
}

/// The median wait by a job's CPUs and its run time. The shade follows the logarithm of the wait.
pub fn waits_by_size(jobs: Jobs) -> Option<HeatMap> {
    let mut waits: [[Vec<Time>; SECONDS.len()]; CPUS.len()] = Default::default();
    let class =
        |bounds: &[(f64, &str)], value: f64| bounds.partition_point(|bound| bound.0 < value);
    for row in jobs.submitted().filter(|row| jobs.data.workload.counts_wait_of(row.job)) {
        if let Some((wait, last)) = row.tries.wait.zip(row.tries.last) {
            let ran = row.run_time().unwrap_or_default().as_seconds();
            waits[class(&CPUS, row.held(last)[0])][class(&SECONDS, ran)].push(wait);
        }
    }
    let medians = waits.map(|row| {
        row.map(|mut waits| Some((percentile(&mut waits, 50)?.as_seconds(), waits.len())))
    });
    let longest = medians.iter().flatten().flatten().map(|cell| cell.0).reduce(f64::max)?;
    let depth = |seconds: f64| libm::log1p(seconds / 60.0);
    let header = ["Size and run time"].into_iter().chain(SECONDS.map(|class| class.1));
    let table = Table {
        title: "Median wait by size and run time".into(),
        header: header.map(String::from).collect(),
        rows: Vec::new(),
    };
    let mut map = HeatMap { table, shades: Vec::new() };
    for (cells, (_, size)) in
        medians.iter().zip(CPUS).filter(|(cells, _)| cells.iter().any(Option::is_some))
    {
        let text = |(median, count): (f64, usize)| {
            format!("{} ({})", duration(median), counted(count as f64, "job"))
        };
        let texts = cells.map(|cell| Cell::from(cell.map(text).unwrap_or_default()));
        let shades =
            cells.map(|cell| cell.map_or(0.0, |cell| depth(cell.0) / depth(longest).max(1.0)));
        map.table.rows.push([size.into()].into_iter().chain(texts).collect());
        map.shades.push([0.0].into_iter().chain(shades).collect());
    }
    jobs.data.workload.has_waits().then_some(map)
}
