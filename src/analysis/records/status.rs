//! A dashboard of partitions.

use crate::analysis::metric::{GPUS, Metric, NODES, PARTITIONS, metric};
use crate::analysis::status_findings;
use crate::model::Better::Neither;
use crate::model::units::Unit::Count;
use crate::model::{
    Bar, Board, Chart, Line, PartitionStatus, Report, Rgb, Series, StatusFeed, Time, palette,
};
use indexmap::IndexMap;

const SAMPLES: Metric =
    metric("samples", "Samples", Count, Neither, "Moments at which the state was written down.");
const PENDING: Metric =
    metric("pending", "Pending at the end", Count, Neither, "Jobs pending in the newest sample.")
        .headline();
const RUNNING: Metric =
    metric("running", "Running at the end", Count, Neither, "Jobs running in the newest sample.")
        .headline();

const USERS_NAMED: usize = 6;
const RESOURCE_LABELS: [&str; 3] = ["Nodes", "Cores", "GPUs"];
/// In the order of `PartitionStatus::STATES`.
const STATES: [(&str, Rgb); 5] = [
    ("working", palette::BLUE),
    ("idle", palette::GREY),
    ("draining", palette::ORANGE),
    ("down", palette::RED),
    ("not responding", palette::INDIGO),
];

fn overall(feed: &StatusFeed, pick: impl Fn(&PartitionStatus) -> &Series + Clone) -> Series {
    Series::sum(feed.partitions.iter().map(pick))
}

pub fn report(feed: &StatusFeed, report: &mut Report) {
    let pending = overall(feed, |partition| &partition.pending);
    let newest = |resource: usize| {
        feed.partitions.iter().flat_map(|p| &p.resources[resource]).map(Series::last).sum::<f64>()
    };
    PARTITIONS.headline().add(report, feed.partitions.len() as f64);
    SAMPLES.add(report, pending.points.len() as f64);
    PENDING.add(report, pending.last());
    RUNNING.add(report, overall(feed, |partition| &partition.running).last());
    NODES.headline().add(report, newest(0));
    GPUS.add(report, newest(2));
    report.findings.extend(status_findings::findings(feed));
}

pub fn charts(feed: &StatusFeed) -> Vec<Chart> {
    let by_partition = |title, pick: fn(&PartitionStatus) -> &Series| {
        let busy = feed
            .partitions
            .iter()
            .zip(palette::CATEGORIES.into_iter().cycle())
            .filter(|(p, _)| pick(p).peak() > 0.0);
        let lines = busy.map(|(partition, colour)| {
            Line::sampled(&partition.name, colour, pick(partition).clone())
        });
        Chart::new(title, "By partition.", Count, lines.collect()).stacked()
    };
    let by_state = |resource: usize| {
        let states = STATES
            .iter()
            .enumerate()
            .map(|(state, look)| (look, overall(feed, move |p| &p.resources[resource][state])));
        let lines = states
            .filter(|(_, series)| series.peak() > 0.0)
            .map(|(look, series)| Line::sampled(look.0, look.1, series));
        Chart::new(
            RESOURCE_LABELS[resource],
            "By state, added over the partitions.",
            Count,
            lines.collect(),
        )
        .stacked()
    };
    let charts = [
        by_partition("Pending jobs", |p| &p.pending),
        by_partition("Running jobs", |p| &p.running),
        by_state(1),
        by_state(2),
    ];
    charts.into_iter().filter(|chart| !chart.lines.is_empty()).collect()
}

pub fn boards(feed: &StatusFeed, time: Time) -> Vec<Board> {
    let (mut boards, empty): (Vec<Board>, Vec<Board>) = feed
        .partitions
        .iter()
        .map(|partition| board(partition, time))
        .partition(|board| !board.bars.is_empty());
    if !empty.is_empty() {
        let names: Vec<String> = empty.into_iter().map(|board| board.title).collect();
        boards.push(Board {
            title: "No nodes and no jobs".into(),
            caption: names.join(", "),
            bars: Vec::new(),
        });
    }
    boards
}

fn board(partition: &PartitionStatus, time: Time) -> Board {
    let by_user = |label, total: &Series, users: &IndexMap<String, Series>| {
        let users = users.iter().filter(|(name, _)| !name.is_empty());
        let mut named: Vec<_> = users
            .map(|(name, jobs)| (name.as_str(), jobs.at(time), palette::of_name(name)))
            .collect();
        named.sort_by(|a, b| b.1.total_cmp(&a.1));
        named.truncate(USERS_NAMED);
        let rest = total.at(time) - named.iter().map(|user| user.1).sum::<f64>();
        Bar::divided(label, Count, named.into_iter().chain([("others", rest, palette::GREY)]))
    };
    let by_state = RESOURCE_LABELS.iter().zip(&partition.resources).map(|(label, states)| {
        Bar::divided(
            label,
            Count,
            STATES.iter().zip(states).map(|(look, series)| (look.0, series.at(time), look.1)),
        )
    });
    let mut bars: Vec<Bar> = by_state.filter(|bar| bar.full > 0.0).collect();
    let caption = if bars.is_empty() { "No nodes" } else { "" };
    let jobs = [
        by_user("Pending", &partition.pending, &partition.pending_users),
        by_user("Running", &partition.running, &partition.running_users),
    ];
    bars.extend(jobs.into_iter().filter(|bar| bar.full > 0.0));
    Board { title: partition.name.clone(), caption: caption.into(), bars }
}
