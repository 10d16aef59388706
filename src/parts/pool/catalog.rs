//! The record that a pool's manager would send its catalog at the end of a run, in the text view.

use crate::export::Export;
use crate::model::pool::{Departure, RESOURCES};
use crate::model::{Attempt, Clock, Outcome, Result, RunData, Time};
use std::io::Write;

pub const EXPORT: Export = Export {
    name: "catalog",
    about: "A pool's catalog record at the end of the run",
    extension: "txt",
    applies: |replay| !replay.run.attempts.is_empty(),
    write,
};

fn write(RunData { workload, cluster, run }: &RunData, out: &mut dyn Write) -> Result<()> {
    let end = run.attempts.iter().map(|attempt| attempt.end).max().unwrap_or_default();
    let origin = if let Clock::Dated(origin) = workload.clock { origin } else { Time::ZERO };
    let count = |wanted: &dyn Fn(Outcome) -> bool| {
        run.attempts.iter().filter(|attempt| wanted(attempt.outcome)).count() as i64
    };
    let micros = |wanted: &dyn Fn(&Attempt) -> bool| {
        (0..run.attempts.len())
            .filter(|&index| wanted(&run.attempts[index]))
            .map(|index| run.phases_of(index)[1].length().0)
            .fold(0, i64::saturating_add)
    };
    let joined = || {
        run.lives()
            .iter()
            .filter(|life| life.departure != Departure::Cancelled && life.span.from <= end)
    };
    let left = |why: Departure| {
        joined().filter(|life| life.span.to < end && life.departure == why).count() as i64
    };
    let connected: Vec<usize> =
        joined().filter(|life| life.span.to >= end).map(|life| life.node).collect();
    let open: Vec<_> = (0..run.attempts.len())
        .filter(|&index| run.attempts[index].outcome == Outcome::Open)
        .map(|index| run.allocations_of(index)[0])
        .collect();
    let busy_workers =
        connected.iter().filter(|&&node| open.iter().any(|held| held.node() == node)).count()
            as i64;
    let (executed, busy) = (
        micros(&|attempt| !matches!(attempt.outcome, Outcome::Evicted | Outcome::Open)),
        run.annex.pool().manager_busy.min(end).0,
    );
    let (workers, all) = (connected.len() as i64, joined().count() as i64);
    let fields = [
        ("starttime", origin.0 / 1_000_000),
        ("lastheardfrom", (origin + end).0 / 1_000_000),
        ("workers_connected", workers),
        ("workers_busy", busy_workers),
        ("workers_idle", workers - busy_workers),
        ("workers_joined", all),
        ("workers_removed", all - workers),
        ("workers_released", left(Departure::Released)),
        ("workers_idled_out", left(Departure::IdledOut)),
        ("workers_fast_aborted", left(Departure::Aborted)),
        ("workers_lost", left(Departure::Lost)),
        ("tasks_submitted", workload.jobs.len() as i64),
        ("tasks_waiting", run.unstarted.len() as i64),
        ("tasks_on_workers", open.len() as i64),
        ("tasks_dispatched", run.attempts.len() as i64),
        ("tasks_done", count(&|outcome| matches!(outcome, Outcome::Completed | Outcome::Failed))),
        ("tasks_failed", count(&|outcome| outcome == Outcome::Failed)),
        ("tasks_cancelled", count(&|outcome| outcome == Outcome::Cancelled)),
        ("tasks_exhausted_attempts", count(&|outcome| outcome == Outcome::Exhausted)),
        ("time_send", busy),
        ("time_receive", 0),
        ("time_polling", end.0 - busy),
        ("time_workers_execute", executed),
        ("time_workers_execute_good", micros(&|attempt| attempt.outcome == Outcome::Completed)),
        ("capacity_tasks", executed.checked_div(busy).map_or(10, |tasks| (tasks + 1).max(10))),
    ];
    writeln!(out, "type wq_master\nproject schedarium")?;
    fields.into_iter().try_for_each(|(key, value)| writeln!(out, "{key} {value}"))?;
    let plans = cluster.workers_by_node();
    for (resource, name) in RESOURCES.into_iter().enumerate() {
        let sizes = connected.iter().map(|&node| cluster.worker_size(node, &plans[node])[resource]);
        let in_use: i64 = open.iter().map(|held| held.pool_amounts()[resource]).sum();
        writeln!(
            out,
            "{name}_total {}\n{name}_largest {}\n{name}_inuse {in_use}",
            sizes.clone().sum::<i64>(),
            sizes.max().unwrap_or(0)
        )?;
    }
    Ok(())
}
