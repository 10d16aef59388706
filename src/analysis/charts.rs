//! The charts that a run has.

use super::waste;
use crate::model::units::Unit;
use crate::model::{CAUSES, Chart, Clock, Line, Replay, Rgb, Series, Source, Time, palette};

pub const RESOURCES: [(&str, Rgb); 3] =
    [("CPU", palette::BLUE), ("Memory", palette::GREEN), ("GPU", palette::ORANGE)];

pub fn run_charts(replay: &Replay) -> Vec<Chart> {
    let mut charts = match replay.run.is_placed() {
        _ if replay.workload.pool.is_some() => super::pool::charts(replay),
        true => vec![utilization(replay)],
        false => amounts(replay),
    };
    let is_packing = replay.workload.clock == Clock::Load;
    let fragmentation = waste::applies(replay).then(|| fragmentation(replay));
    charts.extend(jobs(replay));
    // It is the point of a packing test, and an aside to a timed run.
    fragmentation.into_iter().for_each(|chart| {
        charts.insert(
            if is_packing { 1 } else { charts.len() },
            Chart { folded: !is_packing, ..chart },
        )
    });
    charts
}

fn utilization(replay: &Replay) -> Chart {
    let (capacity, baseline) = (replay.cluster.capacity(), replay.cluster.baseline());
    let line = |resource: usize| {
        let scale = 100.0 / capacity[resource] as f64;
        let source = Source::Held { resource, scale, offset: scale * baseline[resource] as f64 };
        Line::new(RESOURCES[resource].0, RESOURCES[resource].1, source)
    };
    let lines = (0..3).filter(|&resource| capacity[resource] > 0).map(line).collect();
    Chart::new(
        "Utilization",
        "The share of the cluster that is allocated to jobs, busy or not.",
        Unit::Percent,
        lines,
    )
}

fn fragmentation(replay: &Replay) -> Chart {
    const SAMPLES: u32 = 500;
    let colours = [palette::ORANGE, palette::BLUE, palette::INDIGO, palette::PINK, palette::GREY];
    let causes = CAUSES.into_iter().zip(colours).zip(waste::series_by_cause(replay, SAMPLES));
    let lines = causes
        .filter(|(_, series)| series.peak() > 0.0)
        .map(|((name, colour), series)| Line::sampled(name, colour, series));
    let help = "The share of all GPU that is free and that a usual pod could not use, by cause.";
    Chart::new("Fragmentation", help, Unit::Percent, lines.collect()).stacked()
}

/// Without nodes there is no capacity to divide by.
fn amounts(replay: &Replay) -> Vec<Chart> {
    let chart = |resource: usize| {
        let (name, colour) = RESOURCES[resource];
        let line = Line::new(name, colour, Source::Held { resource, scale: 0.001, offset: 0.0 });
        Chart::new(
            &format!("{name}s allocated"),
            "What the running jobs asked for.",
            Unit::Count,
            vec![line],
        )
    };
    [0, 2]
        .into_iter()
        .filter(|&resource| resource == 0 || replay.workload.uses_gpus())
        .map(chart)
        .collect()
}

fn jobs(Replay { workload, run, .. }: &Replay) -> Vec<Chart> {
    let mut lines = vec![Line::new("Running", palette::BLUE, Source::Running)];
    if workload.has_waits() {
        lines.push(Line::new("Waiting", palette::PINK, Source::Waiting));
    }
    let help = "How many jobs run and wait.";
    let mut charts =
        vec![Chart::new(if lines.len() > 1 { "Queue" } else { "Jobs" }, help, Unit::Count, lines)];
    // On VMs it only repeats the utilization.
    charts[0].folded = workload.workflow.is_some();
    if !run.unstarted.is_empty() {
        let mut times: Vec<Time> = run.unstarted.iter().map(|left| left.span.to).collect();
        times.sort_unstable();
        let counts = times.into_iter().zip(1..).map(|(time, count)| (time, f64::from(count)));
        let points = [(run.span().from - Time(1), 0.0)].into_iter().chain(counts).collect();
        let line = Line::sampled("Dropped so far", palette::RED, Series { points });
        // A total that dwarfs the queue would flatten it, so it gets a chart of its own.
        match run.unstarted.len() > 50 && workload.clock != Clock::Load {
            true => charts.push(Chart::new(
                "Dropped",
                "Jobs that left the queue without running.",
                Unit::Count,
                vec![line],
            )),
            false => charts[0].lines.push(line),
        }
    }
    charts
}
