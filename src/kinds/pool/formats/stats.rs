//! The stats log of Work Queue and the performance log of TaskVine: a `# timestamp` header, then
//! rows of counters. Columns get the names that the catalog has for them.

use crate::model::{Clock, Error, PoolStats, Result, Time};
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::{Contents, Format, Part, Reader, Role};
use std::sync::Arc;

pub const FORMAT: Format = Format {
    name: "pool-stats",
    about: "A Work Queue stats log, or a TaskVine performance log",
    role: Role::Whole,
    readers: &[Reader::Lines { matches: |line| header(line).is_some(), read }],
};

fn header(line: &str) -> Option<Vec<String>> {
    let mut names = line.trim_start().strip_prefix('#')?.split_whitespace().map(str::to_lowercase);
    names.next().filter(|first| first == "timestamp")?;
    let mut names: Vec<String> = names.map(catalog_name).collect();
    let position = |name: &str| names.iter().position(|other| other == name);
    position("workers_connected")?;
    // Version 7.1 names these two in the opposite order to their values.
    if let Some((blocked, aborted)) =
        position("workers_blacklisted").zip(position("workers_fast_aborted"))
    {
        names.swap(blocked, aborted);
    }
    Some(names)
}

fn catalog_name(name: String) -> String {
    match name.split_once('_') {
        Some(("total", resource)) => format!("{resource}_total"),
        Some(("committed", resource)) => format!("{resource}_inuse"),
        Some(("max", resource)) => format!("{resource}_largest"),
        _ => name.replace("time_execute", "time_workers_execute"),
    }
}

fn read(lines: &mut Lines) -> Result<Contents> {
    let (mut stats, mut problems, mut names) =
        (PoolStats::default(), Problems::default(), Vec::new());
    let mut origin = None;
    lines.each(&mut problems, |line, _, _| {
        if let Some(header) = header(line) {
            names = header;
        }
        if names.is_empty() || !line.starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(());
        }
        let numbers: Option<Vec<f64>> = line
            .split_whitespace()
            .map(|word| word.parse().ok().filter(|n: &f64| n.is_finite()))
            .collect();
        let numbers = numbers.filter(|numbers| numbers.len() == names.len() + 1);
        let numbers =
            numbers.ok_or_else(|| Error::input(format!("expected {} numbers", names.len() + 1)))?;
        let time = Time::checked(numbers[0] / 1e6)
            .ok_or_else(|| Error::input("the timestamp is not in microseconds"))?;
        let time = time - *origin.get_or_insert(time);
        names.iter().zip(&numbers[1..]).for_each(|(name, &value)| {
            stats.columns.entry(name.clone()).or_default().push(time, value)
        });
        Ok(())
    })?;
    stats.columns.values_mut().for_each(|series| series.points.sort_by_key(|point| point.0));
    stats.clock = origin.map(Clock::Dated).unwrap_or_default();
    let problems = problems.finish(origin.is_some(), "rows")?;
    Ok(Contents::new(Part::Record(Arc::new(stats)), problems))
}
