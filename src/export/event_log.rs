//! A run as the ScheduleSimPy edge scheduler would have logged it.

use super::Export;
use crate::model::{Error, Result, RunData, Time};
use serde_json::{Value, json};
use std::io::Write;

pub const EXPORT: Export = Export {
    name: "event-log",
    about: "Utilization and task counts of a timed run on known nodes, in the edge scheduler's log format",
    extension: "json",
    applies: |replay| {
        replay.workload.clock.is_time()
            && !replay.run.attempts.is_empty()
            && !replay.cluster.nodes.is_empty()
    },
    write,
};

/// The scheduler's own interval. A run too long for that is sampled at a multiple of it.
const INTERVAL: Time = Time(200_000);
const MAX_SAMPLES: f64 = 10_000.0;

/// How many of the times are at or before each later question.
fn counter(times: impl Iterator<Item = Time>) -> impl Fn(Time) -> usize {
    let mut times: Vec<Time> = times.collect();
    times.sort_unstable();
    move |now| times.partition_point(|&time| time <= now)
}

fn write(RunData { workload, cluster, run }: &RunData, out: &mut dyn Write) -> Result<()> {
    let arrived = counter(workload.jobs.iter().map(|job| job.submit));
    let finished = counter(
        run.attempts.iter().filter(|attempt| attempt.outcome.is_final()).map(|attempt| attempt.end),
    );
    let waits = || {
        run.attempts
            .iter()
            .map(|a| (a.queued, a.start))
            .chain(run.unstarted.iter().map(|u| (u.span.from, u.span.to)))
    };
    let (joined, left) = (counter(waits().map(|wait| wait.0)), counter(waits().map(|wait| wait.1)));
    let end = run.span().to;
    let step = end.scaled(1.0 / MAX_SAMPLES).max(Time(1)).round_up(INTERVAL);

    let (mut entries, mut sums) = (Vec::<Value>::new(), [0.0; 3]);
    let (mut held, capacity, mut changes) =
        (cluster.baseline(), cluster.capacity(), run.changes().peekable());
    for now in (0..=end.round_up(step).0 / step.0).map(|sample| Time(sample * step.0)) {
        while let Some((_, starts, attempt)) = changes.next_if(|change| change.0 <= now) {
            held.iter_mut()
                .zip(run.amounts_of(attempt))
                .for_each(|(held, amount)| *held += if starts { amount } else { -amount });
        }
        let shares = [0, 1, 2]
            .map(|resource| 100.0 * held[resource] as f64 / capacity[resource].max(1) as f64);
        // The closing sample is left out of the means.
        if now < end {
            sums = [0, 1, 2].map(|resource| sums[resource] + shares[resource]);
        }
        let ([cpu, memory, gpu], queued) = (shares, joined(now) - left(now));
        let counts =
            format!("todo_num:{queued} finish_num:{} total_num:{}", finished(now), arrived(now));
        entries.push(json!({"timestamp": now.as_seconds(), "cluster_state": format!("cpu:{cpu:.2}% mem:{memory:.2}% gpu:{gpu:.2}% {counts}")}));
    }
    let [cpu, memory, gpu] =
        sums.map(|sum| format!("{:.2}%", sum / entries.len().saturating_sub(1).max(1) as f64));
    entries.push(json!({"avg_cpu_utilization:": cpu, "avg_mem_utilization:": memory, "avg_gpu_utilization:": gpu}));
    serde_json::to_writer_pretty(out, &entries).map_err(|error| Error::input(error.to_string()))
}
