//! The charts that a run has.

use super::waste;
use crate::model::units::Unit;
use crate::model::{CAUSES, Fate, RunData, Series, Time};
use crate::report::{Chart, Line, Rgb, Source, palette};

pub const RESOURCES: [(&str, Rgb); 3] =
    [("CPU", palette::BLUE), ("Memory", palette::GREEN), ("GPU", palette::ORANGE)];

/// The id of the chart of running and waiting jobs.
pub const QUEUE: &str = "queue";
/// The ids of the charts of what is allocated, by resource.
pub const ALLOCATED: [&str; 3] = ["cpus", "memory", "gpus"];

/// What is allocated, and the queue.
pub fn of_run(replay: &RunData) -> Vec<Chart> {
    let allocated =
        if replay.run.is_placed() { vec![utilization(replay)] } else { amounts(replay) };
    [allocated, jobs(replay)].concat()
}

fn utilization(replay: &RunData) -> Chart {
    let (capacity, baseline) = (replay.cluster.capacity(), replay.cluster.baseline());
    let line = |resource: usize| {
        let scale = 100.0 / capacity[resource] as f64;
        let source = Source::Held { resource, scale, offset: scale * baseline[resource] as f64 };
        Line::new(RESOURCES[resource].0, RESOURCES[resource].1, source)
    };
    let lines = (0..3).filter(|&resource| capacity[resource] > 0).map(line).collect();
    Chart::new(
        "utilization",
        "Utilization",
        "The share of the cluster that is allocated to jobs, busy or not.",
        Unit::Percent,
        lines,
    )
}

pub fn fragmentation(replay: &RunData) -> Chart {
    const SAMPLES: u32 = 500;
    let colours = [palette::ORANGE, palette::BLUE, palette::INDIGO, palette::PINK, palette::GREY];
    let causes = CAUSES.into_iter().zip(colours).zip(waste::series_by_cause(replay, SAMPLES));
    let lines = causes
        .filter(|(_, series)| series.peak() > 0.0)
        .map(|((name, colour), series)| Line::sampled(name, colour, series));
    let help = "The share of all GPU that is free and that a usual job could not use, by cause.";
    Chart::new("fragmentation", "Fragmentation", help, Unit::Percent, lines.collect()).stacked()
}

/// Without nodes there is no capacity to divide by.
fn amounts(replay: &RunData) -> Vec<Chart> {
    let chart = |resource: usize| {
        let (name, colour) = RESOURCES[resource];
        let line = Line::new(name, colour, Source::Held { resource, scale: 0.001, offset: 0.0 });
        Chart::new(
            ALLOCATED[resource],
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

pub fn jobs(RunData { workload, run, .. }: &RunData) -> Vec<Chart> {
    let mut lines = vec![Line::new("Running", palette::BLUE, Source::Running)];
    if workload.has_waits() {
        lines.push(Line::new("Waiting", palette::PINK, Source::Waiting));
    }
    let help = "How many jobs run and wait.";
    let mut charts = vec![Chart::new(
        QUEUE,
        if lines.len() > 1 { "Queue" } else { "Jobs" },
        help,
        Unit::Count,
        lines,
    )];

    // A record's jobs are cancelled and a simulation's dropped; one that still waits is neither.
    let gone = run.unstarted.iter().filter(|left| left.fate != Fate::NeverStarted);
    let mut times: Vec<Time> = gone.map(|left| left.span.to).collect();
    if !times.is_empty() {
        let (title, label) = match run.unstarted.iter().any(|left| left.fate.is_dropped()) {
            true => ("Dropped", "Dropped so far"),
            false => ("Cancelled while waiting", "Cancelled so far"),
        };
        let count = times.len();
        times.sort_unstable();
        let counts = times.into_iter().zip(1..).map(|(time, count)| (time, f64::from(count)));
        let points = [(run.span().from - Time(1), 0.0)].into_iter().chain(counts).collect();
        let line = Line::sampled(label, palette::RED, Series { points });
        // A total that dwarfs the queue would flatten it, so it gets a chart of its own.
        match count > 50 && workload.clock.is_time() {
            true => charts.push(Chart::new(
                "dropped",
                title,
                "Jobs that left the queue without running.",
                Unit::Count,
                vec![line],
            )),
            false => charts[0].lines.push(line),
        }
    }
    charts
}
