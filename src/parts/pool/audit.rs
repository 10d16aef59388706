//! The audit of a simulated pool, where a task's allocation and its length depend on its worker.

use crate::analysis::audit::Fault;
use crate::model::{Outcome, RunData, Span};

pub fn faults(replay: &RunData) -> Vec<Fault> {
    let RunData { workload, cluster, run } = replay;
    let (workers, mut faults) = (cluster.workers_by_node(), Vec::new());
    let mut lives: Vec<Vec<Span>> = vec![Vec::new(); workers.len()];
    run.lives().iter().for_each(|life| lives[life.node].push(life.span));
    for (index, attempt) in run.attempts.iter().enumerate() {
        let (held, Some(request)) = (run.allocations_of(index)[0], workload.request(attempt.job))
        else {
            continue;
        };
        let own = &lives[held.node()];
        let life =
            own[..own.partition_point(|life| life.from <= attempt.start)].iter().rev().take(2);
        let (computed, runtime) = (
            run.phases_of(index)[1].length(),
            workload[attempt.job].runtime.scaled(workers[held.node()].slowdown),
        );
        // A category may learn to give less memory than was asked, but never less than a finished task used.
        let peak =
            workload.pool().map_or(0, |tasks| tasks.peaks[workload[attempt.job].row as usize]);
        let memory = if peak == 0 {
            request.asks[1]
        } else {
            (attempt.outcome == Outcome::Completed).then_some(peak.into())
        };
        let needs = [request.asks[0], memory, request.asks[2], request.asks[3]];
        let found = [
            (
                "runs on a worker that is not there",
                !life.clone().any(|life| life.from <= attempt.start && attempt.end <= life.to),
            ),
            (
                "does not hold what it needs",
                needs.iter().zip(held.pool_amounts()).any(|(need, has)| *need > Some(has)),
            ),
            (
                "does not run for its run time",
                if attempt.outcome == Outcome::Evicted {
                    computed > runtime
                } else {
                    computed != runtime
                },
            ),
        ];
        faults.extend(
            found
                .into_iter()
                .filter(|found| found.1)
                .map(|found| (found.0, attempt.job, attempt.start)),
        );
    }
    faults
}
