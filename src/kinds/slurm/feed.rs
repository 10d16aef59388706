//! A dashboard of partitions.

use crate::analysis::status;
use crate::analysis::status::cards::{RESOURCE_LABELS, STATES};
use crate::model::units::Unit::Count;
use crate::model::{Clock, PartitionStatus, Series, StatusFeed, Time};
use crate::report::Better::Neither;
use crate::report::metric::{GPUS, Metric, NODES, PARTITIONS, SAMPLES, metric};
use crate::report::{BarCard, Chart, Line, Record, Report, palette};

const PENDING: Metric =
    metric("pending", "Pending at the end", Count, Neither, "Jobs pending in the newest sample.")
        .headline();
const RUNNING: Metric =
    metric("running", "Running at the end", Count, Neither, "Jobs running in the newest sample.")
        .headline();

fn overall(feed: &StatusFeed, pick: impl Fn(&PartitionStatus) -> &Series + Clone) -> Series {
    Series::sum(feed.partitions.iter().map(pick))
}

fn report(feed: &StatusFeed, report: &mut Report) {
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
    report.findings.extend(status::findings(feed));
}

fn charts(feed: &StatusFeed) -> Vec<Chart> {
    let by_partition = |id, title, pick: fn(&PartitionStatus) -> &Series| {
        let busy = feed
            .partitions
            .iter()
            .zip(palette::CATEGORIES.into_iter().cycle())
            .filter(|(p, _)| pick(p).peak() > 0.0);
        let lines = busy.map(|(partition, colour)| {
            Line::sampled(&partition.name, colour, pick(partition).clone())
        });
        Chart::new(id, title, "By partition.", Count, lines.collect()).stacked()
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
            PartitionStatus::RESOURCES[resource],
            RESOURCE_LABELS[resource],
            "By state, added over the partitions.",
            Count,
            lines.collect(),
        )
        .stacked()
    };
    let charts = [
        by_partition("pending", "Pending jobs", |p| &p.pending),
        by_partition("running", "Running jobs", |p| &p.running),
        by_state(1),
        by_state(2),
    ];
    charts.into_iter().filter(|chart| !chart.lines.is_empty()).collect()
}

impl Record for StatusFeed {
    fn report(&self, into: &mut Report) {
        report(self, into);
    }

    fn charts(&self) -> Vec<Chart> {
        charts(self)
    }

    fn cards(&self, time: Time) -> Vec<BarCard> {
        status::cards::at(self, time)
    }

    fn clock(&self) -> Clock {
        self.clock
    }

    fn opens_at_end(&self) -> bool {
        true
    }
}
