//! Worker pools: a manager's record, and a run whose workers come and go.

pub mod check;
pub mod dashboard;
mod diagnose;
mod pilots;
pub mod stats;

use super::metric::{Metric, metric};
use crate::model::Better::{Lower, Neither};
use crate::model::palette::{self, BLUE, GREEN, GREY, ORANGE, RED, SKY};
use crate::model::pool::{Departure, RESOURCES};
use crate::model::units::Unit::{self, Count, Percent};
use crate::model::units::{counted, number, share};
use crate::model::{
    Bar, Board, Chart, Fate, Line, Note, Outcome, Replay, Report, Series, Source, Span, Time,
};
use std::collections::BTreeMap;

#[rustfmt::skip]
mod table {
    use super::*;

    pub const WORKERS: Metric = metric("workers", "Workers", Count, Neither, "Connections of workers; one that returns counts again.");
    pub const CONNECTED: Metric = metric("connected_core_s", "Connected core-s", Count, Lower, "Each worker's cores times the seconds that it was connected.");
    pub const ALLOCATED: Metric = metric("allocated_core_s", "Allocated core-s", Count, Lower, "Each attempt's cores times its seconds.");
    pub const LOST: Metric = metric("lost_core_s", "Lost core-s", Count, Lower, "The same, of the attempts that had to be repeated.");
    pub const WASTED: Metric = metric("wasted_core_hours", "Wasted core-hours", Count, Lower, "Connected cores that were idle, in lost attempts, waiting for data, or given to a task that did not need them.").headline();
    pub const MANAGER_BUSY: Metric = metric("manager_busy_pct", "Manager busy", Percent, Lower, "The share of the run that the manager spent sending and fetching.");
}
use table::*;

/// Millicores, MiB and thousandths of a GPU, each times the microseconds connected within a span.
pub fn connected(Replay { cluster, run, .. }: &Replay, span: Span) -> [i128; 3] {
    run.annex.lives.iter().fold([0; 3], |sum, life| {
        let (amounts, length) =
            (cluster.hardware(life.node).amounts(), i128::from(life.span.overlap(span).0));
        std::array::from_fn(|resource| sum[resource] + i128::from(amounts[resource]) * length)
    })
}

/// Core-seconds: useful, given but not needed, waiting for data, lost, and idle.
fn core_seconds(replay: &Replay) -> [f64; 5] {
    let Replay { workload, run, .. } = replay;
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

fn departures(replay: &Replay) -> BTreeMap<Departure, f64> {
    let mut counts = BTreeMap::new();
    replay
        .run
        .annex
        .lives
        .iter()
        .for_each(|life| *counts.entry(life.departure).or_insert(0.0) += 1.0);
    counts
}

pub fn of_run(replay: &Replay, report: &mut Report) {
    let Replay { workload, run, .. } = replay;
    if workload.pool.is_none() {
        return;
    }
    let [useful, surplus, moving, lost, idle] = core_seconds(replay);
    let (allocated, departures) = (useful + surplus + moving + lost, departures(replay));
    if let Some(study) = &run.annex.study {
        return pilots::report(study, [(allocated + idle) / 3600.0, idle / 3600.0], replay, report);
    }
    WORKERS.add(report, run.annex.lives.len() as f64);
    WASTED.add(report, (allocated + idle - useful) / 3600.0);
    [(CONNECTED, allocated + idle), (ALLOCATED, allocated), (LOST, lost)]
        .into_iter()
        .for_each(|(metric, value)| metric.add(report, value));
    let busy = run.annex.manager_busy.as_seconds() / report.value("makespan_s").unwrap_or(0.0);
    MANAGER_BUSY.add(report, 100.0 * busy.min(1.0));
    for (&departure, &count) in
        departures.iter().filter(|(departure, _)| **departure != Departure::Open)
    {
        let key = ["released", "idled_out", "aborted", "lost", "cancelled"][departure as usize];
        metric("departures", "Workers", Count, Neither, "Workers that left for this reason.")
            .add_part(report, key, departure.describe(), count);
    }
    let mut say = |applies: bool, message: String| {
        report.findings.extend(applies.then(|| Note::new(message)))
    };
    say(
        busy > 0.5 && busy.is_finite(),
        format!(
            "The manager is the bottleneck: it sends and fetches {} of the time, so more workers will not help.",
            share(busy.min(1.0), 1.0)
        ),
    );
    say(
        idle > 0.25 * (allocated + idle),
        format!("{} of the connected cores' time was idle.", share(idle, allocated + idle)),
    );
    say(
        surplus > 0.1 * allocated,
        format!(
            "{} of the allocated cores went to tasks that did not need them.",
            share(surplus, allocated)
        ),
    );
    let left: f64 = departures
        .iter()
        .filter(|(departure, _)| **departure != Departure::Open)
        .map(|(_, count)| count)
        .sum();
    let unplanned = [Departure::IdledOut, Departure::Aborted, Departure::Lost].into_iter();
    let unplanned: Vec<String> = unplanned
        .filter_map(|why| Some(format!("{} {}", number(*departures.get(&why)?), why.describe())))
        .collect();
    say(
        !unplanned.is_empty(),
        format!("Of {} that left: {}.", counted(left, "worker"), unplanned.join(", ")),
    );
    let count =
        |outcome| run.attempts.iter().filter(|attempt| attempt.outcome == outcome).count() as f64;
    say(
        count(Outcome::Exhausted) > 0.0,
        format!(
            "{} outgrew the first allocation, and ran again with the most.",
            counted(count(Outcome::Exhausted), "attempt")
        ),
    );
    say(
        count(Outcome::Failed) > 0.0,
        format!("{} failed.", counted(count(Outcome::Failed), "task")),
    );
    say(
        count(Outcome::Open) > 0.0,
        format!(
            "The log ends in mid-run, with {} still open.",
            counted(count(Outcome::Open), "attempt")
        ),
    );
    report.findings.extend(holds_unasked(replay));
    report.findings.extend(never_fitted(replay));
}

/// The first task that states something, and is still given all of another resource that it could share.
fn holds_unasked(Replay { workload, cluster, run }: &Replay) -> Option<Note> {
    let unasked = |index: usize| {
        let (asks, held) =
            (workload.request(run.attempts[index].job)?.asks, run.allocations_of(index)[0]);
        let [cores, memory, gpus] = cluster.hardware(held.node()).amounts();
        let has = [(3, gpus / 1000), (0, cores / 1000), (1, memory)];
        let states_less = has.iter().any(|&(resource, has)| {
            asks[resource].is_some_and(|asked| asked > 0 && 2 * asked <= has)
        });
        let whole = has.into_iter().find(|&(resource, has)| {
            asks[resource].is_none() && has > 1 && held.pool_amounts()[resource] == has
        });
        whole
            .filter(|_| states_less || asks == [None; 4])
            .map(|(resource, has)| (index, diagnose::amount(RESOURCES[resource], has as f64)))
    };
    let mut holders = (0..run.attempts.len()).filter_map(unasked);
    let (first, amount) = holders.next()?;
    let (attempt, count) = (&run.attempts[first], counted(1.0 + holders.count() as f64, "attempt"));
    let name = workload.name(attempt.job);
    Some(Note::new(format!("{count} held all of a resource without asking for it: task {name} held its worker's {amount}.")).at(attempt.start))
}

/// In a log: a task that was left waiting, and that no worker was large enough for.
fn never_fitted(Replay { workload, cluster, run }: &Replay) -> Option<Note> {
    let mut sizes: Vec<_> = cluster
        .workers_by_node()
        .iter()
        .enumerate()
        .map(|(node, worker)| cluster.worker_size(node, worker))
        .collect();
    sizes.sort_unstable();
    sizes.dedup();
    let fits = |asks: [Option<i64>; 4]| {
        sizes.iter().any(|size| asks.iter().zip(size).all(|(asked, &has)| *asked <= Some(has)))
    };
    let waiting = run.unstarted.iter().filter(|left| left.fate == Fate::NeverStarted);
    let mut misfits = waiting
        .filter(|left| workload.request(left.job).is_some_and(|request| !fits(request.asks)));
    let first = misfits.next()?;
    let (count, name) = (counted(1.0 + misfits.count() as f64, "task"), workload.name(first.job));
    Some(
        Note::new(format!(
            "{count} fitted no worker: task {name} asks for {}.",
            workload.describe_request(first.job)
        ))
        .at(first.span.from),
    )
}

/// What is allocated beside what is connected, for each resource that the workers have.
pub fn charts(replay: &Replay) -> Vec<Chart> {
    let Replay { cluster, run, .. } = replay;
    let connected = |amount: &dyn Fn(usize) -> f64| {
        Series::of_spans(run.annex.lives.iter().map(|life| (life.span, amount(life.node))))
    };
    let resources = [
        ("Cores", Count, 0.001, BLUE),
        ("Memory", Unit::Mebibytes, 1.0, GREEN),
        ("GPUs", Count, 0.001, ORANGE),
    ];
    let present =
        resources.into_iter().enumerate().filter(|(resource, _)| cluster.capacity()[*resource] > 0);
    let mut charts: Vec<Chart> = present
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
                    title,
                    "What the tasks hold, beside what the connected workers have.",
                    unit,
                    lines,
                )
            }
        })
        .collect();
    let queues = run
        .annex
        .study
        .iter()
        .flat_map(|study| &study.queues)
        .zip(palette::CATEGORIES.into_iter().cycle());
    let queues: Vec<Line> = queues
        .map(|(queue, colour)| Line::sampled(&queue.site, colour, queue.waiting.clone()))
        .collect();
    charts.extend((!queues.is_empty()).then(|| {
        Chart::new("Sites' queues", "Other people's jobs that wait at each site.", Count, queues)
    }));
    charts
}

pub fn board(replay: &Replay) -> Option<Board> {
    replay.workload.pool.as_ref().filter(|_| !replay.run.annex.lives.is_empty())?;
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
    Some(Board { title: "Where the workers' time went".into(), caption: String::new(), bars })
}
