//! Figures and pictures for inputs that hold no individual jobs.

mod sites;
mod status;
mod utilization;

pub use status::boards as partition_boards;

use super::metric::{COUNT, Metric, metric};
use super::pool::{dashboard, stats};
use crate::model::{Bar, Better, Board, Chart, Note, Record, Report, Time, palette, units};

const SAMPLES: Metric =
    metric("samples", "Samples", units::Unit::Count, Better::Neither, "Rows in the log.");

pub fn report(record: &Record, report: &mut Report) {
    match record {
        Record::Status(feed) => status::report(feed, report),
        Record::Utilization(log) => utilization::report(log, report),
        Record::Pool(managers) => dashboard::report(managers, report),
        Record::PoolStats(log) => {
            dashboard::report(&[log.at(Time::NEVER)], report);
            SAMPLES
                .add(report, log.columns.values().map(|series| series.points.len() as f64).next());
        }
        Record::Sites(sites) => sites::report(sites, report),
        Record::Sweep(results) => {
            let (present, all) = (results.runs.len(), results.grid.runs());
            COUNT.add_as(report, "runs", present as f64);
            report.findings.extend((present < all).then(|| {
                Note::new(format!(
                    "Only {present} of the sweep's {all} runs are here: some shards are missing."
                ))
            }));
        }
    }
}

pub fn record_charts(record: &Record) -> Vec<Chart> {
    match record {
        Record::Status(feed) => status::charts(feed),
        Record::Utilization(log) => utilization::charts(log),
        Record::PoolStats(log) => stats::charts(log),
        Record::Pool(_) | Record::Sites(_) | Record::Sweep(_) => Vec::new(),
    }
}

/// The record at the playhead.
pub fn boards(record: &Record, time: Time) -> Vec<Board> {
    match record {
        Record::Status(feed) => status::boards(feed, time),
        Record::Utilization(log) => utilization::boards(log, time),
        Record::Pool(managers) => managers.iter().flat_map(dashboard::boards).collect(),
        Record::PoolStats(log) => dashboard::boards(&log.at(time)),
        Record::Sites(sites) => sites::boards(sites),
        Record::Sweep(_) => Vec::new(),
    }
}

pub fn tally_board((title, counts): &(String, Vec<(String, f64)>)) -> Board {
    let most = counts.iter().map(|count| count.1).fold(0.0, f64::max);
    let bars = counts
        .iter()
        .map(|(name, count)| Bar::single(name, *count, most, palette::BLUE, units::number(*count)));
    Board { title: title.clone(), caption: String::new(), bars: bars.collect() }
}
