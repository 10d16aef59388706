//! Where the time of workers that come and go went, and the charts of a run on them.

use crate::analysis::charts::{self, ALLOCATED};
use crate::analysis::figures::connected;
use crate::analysis::findings;
use crate::model::columns::{self, Values};
use crate::model::pool::{Departure, Request};
use crate::model::units::Unit::{self, Count};
use crate::model::{JobColumn, Outcome, RunData, Series, Span, Time};
use crate::report::metric::{MEDIAN_WAIT, P95_WAIT};
use crate::report::palette::{self, BLUE, GREEN, GREY, ORANGE, RED, SKY};
use crate::report::{Bar, BarCard, Chart, Colouring, Line, Panels, Report, Source};
use std::collections::BTreeMap;

/// Core-seconds: useful, given but not needed, waiting for data, lost, and idle.
pub fn core_seconds(replay: &RunData) -> [f64; 5] {
    let RunData { workload, run, .. } = replay;
    let [mut useful, mut surplus, mut moving, mut lost] = [0.0; 4];
    for (index, attempt) in run.attempts.iter().enumerate() {
        let (cores, length) =
            (run.amounts_of(index)[0] as f64 / 1000.0, attempt.span().length().as_seconds());
        let needed = workload
            .request(attempt.job)
            .and_then(|request| request.busy_cores)
            .map_or(cores, |busy| cores.min(busy as f64));
        let computing = run.phases_of(index)[1].length().as_seconds();
        match attempt.outcome.is_repeated() {
            true => lost += cores * length,
            false => {
                useful += needed * computing;
                surplus += (cores - needed) * computing;
                moving += cores * (length - computing);
            }
        }
    }
    let all = connected(replay, Span::new(Time::ZERO, Time::NEVER))[0] as f64 / 1e9;
    [useful, surplus, moving, lost, (all - useful - surplus - moving - lost).max(0.0)]
}

pub fn departures(replay: &RunData) -> BTreeMap<Departure, f64> {
    let mut counts = BTreeMap::new();
    replay.run.lives().iter().for_each(|life| *counts.entry(life.departure).or_insert(0.0) += 1.0);
    counts
}

/// What is allocated beside what is connected, for each resource that the workers have.
fn charts(replay: &RunData) -> Vec<Chart> {
    let RunData { cluster, run, .. } = replay;
    let connected = |amount: &dyn Fn(usize) -> f64| {
        Series::of_spans(run.lives().iter().map(|life| (life.span, amount(life.node))))
    };
    let resources = [
        ("Cores", Count, 0.001, BLUE),
        ("Memory", Unit::Mebibytes, 1.0, GREEN),
        ("GPUs", Count, 0.001, ORANGE),
    ];
    let present =
        resources.into_iter().enumerate().filter(|(resource, _)| cluster.capacity()[*resource] > 0);
    present
        .map(|(resource, (title, unit, scale, colour))| {
            let total = Line::sampled(
                "Connected",
                GREY,
                connected(&|node| scale * cluster.hardware(node).amounts()[resource] as f64),
            );
            let lines = vec![
                total,
                Line::new("Allocated", colour, Source::Held { resource, scale, offset: 0.0 }),
            ];
            Chart {
                folded: resource == 1,
                ..Chart::new(
                    ALLOCATED[resource],
                    title,
                    "What the tasks hold, beside what the connected workers have.",
                    unit,
                    lines,
                )
            }
        })
        .collect()
}

fn card(replay: &RunData) -> Option<BarCard> {
    if replay.run.lives().is_empty() {
        return None;
    }
    let uses = [
        ("useful", BLUE),
        ("not needed", ORANGE),
        ("waiting for data", SKY),
        ("lost", RED),
        ("idle", GREY),
    ];
    let hours = uses
        .into_iter()
        .zip(core_seconds(replay))
        .map(|((name, colour), seconds)| (name, (seconds / 3.6).round() / 1000.0, colour));
    let colours = [GREEN, GREY, ORANGE, RED, palette::PINK, BLUE];
    let left = departures(replay)
        .into_iter()
        .map(|(why, count)| (why.describe(), count, colours[why as usize]));
    let bars = vec![Bar::divided("Core-hours", Count, hours), Bar::divided("Workers", Count, left)];
    Some(BarCard { title: "Where the workers' time went".into(), caption: String::new(), bars })
}

pub fn panels(replay: &RunData) -> Panels {
    let RunData { workload, cluster, run } = replay;
    let has_losses = run.attempts.iter().any(|attempt| attempt.outcome != Outcome::Completed);
    let states_first = has_losses || workload.users.len() <= 2;
    let offered = [
        (Colouring::State, states_first),
        (Colouring::User, workload.users.len() > 1),
        (Colouring::Job, true),
        (Colouring::State, !states_first),
        (Colouring::Gpu, workload.uses_gpus()),
        (Colouring::Phase, true),
        (Colouring::Wait, workload.has_waits()),
    ];
    Panels {
        charts: [charts(replay), charts::jobs(replay)].concat(),
        cards: Vec::from_iter(card(replay)),
        colourings: offered.into_iter().filter(|offer| offer.1).map(|offer| offer.0).collect(),
        infers_gpus: cluster.gpus() > 0,
        ..Panels::default()
    }
}

/// A task's request may leave any resource unstated.
pub const COLUMNS: &[JobColumn] = &[JobColumn {
    values: Values::Summary {
        text: |row| row.data.workload.request(row.job).map(Request::describe).unwrap_or_default(),
        rank: |row| [row.shape().total_gpu_milli(), row.shape().cpu_milli],
    },
    ..columns::ASKS
}];

pub fn facts(replay: &RunData, attempt: usize) -> Vec<(&'static str, String)> {
    let asks = replay.run.allocations_of(attempt)[0].pool_amounts().map(Some);
    vec![("Given", Request { asks, ..Request::default() }.describe())]
}

/// Of a simulation.
pub fn figures(replay: &RunData, report: &mut Report) {
    crate::analysis::figures::of_simulation(replay, report);
    report.demote(&[MEDIAN_WAIT, P95_WAIT]);
}

/// Of a simulation.
pub fn findings(replay: &RunData, report: &mut Report) {
    findings::of_dropped(replay, |_| "it fits no worker", report);
    findings::of_order(replay, report);
}
