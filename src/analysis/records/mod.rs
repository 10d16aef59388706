//! Figures and pictures for inputs that hold no individual jobs.

mod pool;
mod sites;
mod status;
mod utilization;

pub use status::boards as partition_boards;

use crate::model::{Bar, Board, Chart, Record, Report, Time, palette, units};

pub fn report(record: &Record, report: &mut Report) {
    match record {
        Record::Status(feed) => status::report(feed, report),
        Record::Utilization(log) => utilization::report(log, report),
        Record::Pool(managers) => pool::report(managers, report),
        Record::Sites(sites) => sites::report(sites, report),
    }
}

pub fn record_charts(record: &Record) -> Vec<Chart> {
    match record {
        Record::Status(feed) => status::charts(feed),
        Record::Utilization(log) => utilization::charts(log),
        Record::Pool(_) | Record::Sites(_) => Vec::new(),
    }
}

/// The record at the playhead.
pub fn boards(record: &Record, time: Time) -> Vec<Board> {
    match record {
        Record::Status(feed) => status::boards(feed, time),
        Record::Utilization(log) => utilization::boards(log, time),
        Record::Pool(managers) => managers.iter().flat_map(pool::boards).collect(),
        Record::Sites(sites) => sites::boards(sites),
    }
}

pub fn tally_board((title, counts): &(String, Vec<(String, f64)>)) -> Board {
    let most = counts.iter().map(|count| count.1).fold(0.0, f64::max);
    let bars = counts
        .iter()
        .map(|(name, count)| Bar::single(name, *count, most, palette::BLUE, units::number(*count)));
    Board { title: title.clone(), caption: String::new(), bars: bars.collect() }
}
