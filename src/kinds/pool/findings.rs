//! The figures and findings of a pool's run, logged or simulated.

use crate::analysis::backtest;
use crate::model::pool::{Departure, RESOURCES, amount};
use crate::model::units::Unit::{Count, Percent};
use crate::model::units::{self, counted, number, share};
use crate::model::{Note, Outcome, RunData};
use crate::parts::pool::figures::{core_seconds, departures};
use crate::report::Better::{Lower, Neither};
use crate::report::Report;
use crate::report::metric::{MAKESPAN, Metric, metric};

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

pub fn of_run(replay: &RunData, report: &mut Report) {
    let run = &replay.run;
    let [useful, surplus, moving, lost, idle] = core_seconds(replay);
    let (allocated, departures) = (useful + surplus + moving + lost, departures(replay));

    WORKERS.add(report, run.lives().len() as f64);
    WASTED.add(report, (allocated + idle - useful) / 3600.0);
    for (metric, value) in [(CONNECTED, allocated + idle), (ALLOCATED, allocated), (LOST, lost)] {
        metric.add(report, value);
    }
    let busy = run.annex.pool().manager_busy.as_seconds() / report.of(MAKESPAN).unwrap_or(0.0);
    MANAGER_BUSY.add(report, 100.0 * busy.min(1.0));
    for (&departure, &count) in
        departures.iter().filter(|(departure, _)| **departure != Departure::Open)
    {
        let key = ["released", "idled_out", "aborted", "lost", "cancelled"][departure as usize];
        metric("departures", "Workers", Count, Neither, "Workers that left for this reason.")
            .add_part(report, key, departure.describe(), count);
    }
    let mut say = |code, applies: bool, message: String| {
        report.findings.extend(applies.then(|| Note::new(code, message)))
    };
    say(
        "manager-load",
        busy > 0.5 && busy.is_finite(),
        format!(
            "The manager is the bottleneck: it sends and fetches {} of the time, so more workers will not help.",
            share(busy.min(1.0), 1.0)
        ),
    );
    say(
        "idle-cores",
        idle > 0.25 * (allocated + idle),
        format!("{} of the connected cores' time was idle.", share(idle, allocated + idle)),
    );
    say(
        "surplus-cores",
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
        "worker-departures",
        !unplanned.is_empty(),
        format!("Of {} that left: {}.", counted(left, "worker"), unplanned.join(", ")),
    );
    let count =
        |outcome| run.attempts.iter().filter(|attempt| attempt.outcome == outcome).count() as f64;
    say(
        "outgrew-allocation",
        count(Outcome::Exhausted) > 0.0,
        format!(
            "{} outgrew the first allocation, and ran again with the most.",
            counted(count(Outcome::Exhausted), "attempt")
        ),
    );
    say(
        "failed-tasks",
        count(Outcome::Failed) > 0.0,
        format!("{} failed.", counted(count(Outcome::Failed), "task")),
    );
    say(
        "log-ends-early",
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
fn holds_unasked(RunData { workload, cluster, run }: &RunData) -> Option<Note> {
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
        if !states_less && asks != [None; 4] {
            return None;
        }
        whole.map(|(resource, has)| (index, amount(RESOURCES[resource], has as f64)))
    };
    let mut holders = (0..run.attempts.len()).filter_map(unasked);
    let (first, amount) = holders.next()?;
    let (attempt, count) = (&run.attempts[first], counted(1.0 + holders.count() as f64, "attempt"));
    let name = workload.name(attempt.job);
    Some(Note::new("holds-unasked", format!("{count} held all of a resource without asking for it: task {name} held its worker's {amount}.")).at(attempt.start))
}

/// In a log: a task that was left waiting, and that no worker was large enough for.
fn never_fitted(replay: &RunData) -> Option<Note> {
    let RunData { workload, cluster, run } = replay;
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
    let waiting = run.unstarted.iter().filter(|left| !left.fate.is_dropped());
    let mut misfits = waiting
        .filter(|left| workload.request(left.job).is_some_and(|request| !fits(request.asks)));
    let first = misfits.next()?;
    let (count, name) = (counted(1.0 + misfits.count() as f64, "task"), workload.name(first.job));
    Some(
        Note::new(
            "fits-no-worker",
            format!(
                "{count} fitted no worker: task {name} asks for {}.",
                replay.describe_request(first.job)
            ),
        )
        .at(first.span.from),
    )
}

/// A pool is judged by its makespan.
pub fn against_log(simulated: &RunData, log: &RunData, report: &mut Report) {
    backtest::compare(simulated, log, report);
    report.findings.retain(|note| note.code != backtest::CODE);
    let end = |replay: &RunData| {
        replay.run.attempts.iter().map(|attempt| attempt.end).max().unwrap_or_default().as_seconds()
    };
    let (real, own) = (end(log), end(simulated));
    let is_whole = log.run.unstarted.is_empty()
        && log.run.attempts.iter().all(|attempt| attempt.outcome != Outcome::Open);
    if is_whole && real > 0.0 {
        let error = 100.0 * (own / real - 1.0);
        backtest::MAKESPAN_ERROR.add(report, error);
        let message = format!(
            "The log's makespan is {}; this run gives {} ({}).",
            units::duration(real),
            units::duration(own),
            units::signed_percent(error)
        );
        report.findings.insert(0, Note::new("backtest-makespan", message));
    }
}
