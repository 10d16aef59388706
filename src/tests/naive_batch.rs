//! The batch policies against versions that tick second by second and recompute everything.

use super::cases::{Family, SEEDS, dataset, simulate};
use crate::kinds::registry;
use crate::model::Settings;

const SIZE: i64 = 16;
const HORIZON: usize = 5000;

#[derive(Clone, Copy)]
struct Job {
    submit: usize,
    runtime: usize,
    estimate: usize,
    size: i64,
    start: Option<usize>,
}

/// Free processors in each second: jobs that have not ended by `now` hold theirs to their estimate.
fn plan(jobs: &[Job], now: usize) -> Vec<i64> {
    let mut free = vec![SIZE; HORIZON];
    for job in jobs {
        if let Some(start) = job.start.filter(|start| start + job.runtime > now) {
            free[start..start + job.estimate].iter_mut().for_each(|left| *left -= job.size);
        }
    }
    free
}

fn earliest(jobs: &[Job], job: Job, now: usize) -> usize {
    let free = plan(jobs, now);
    (now..)
        .find(|&start| free[start..start + job.estimate].iter().all(|&left| left >= job.size))
        .unwrap()
}

fn queue_pass(policy: &str, jobs: &mut [Job], now: usize) {
    let mut queue: Vec<usize> =
        (0..jobs.len()).filter(|&j| jobs[j].submit <= now && jobs[j].start.is_none()).collect();
    while !queue.is_empty() && earliest(jobs, jobs[queue[0]], now) == now {
        jobs[queue.remove(0)].start = Some(now);
    }
    if policy == "fcfs" || queue.is_empty() {
        return;
    }
    // A job may backfill if it fits now and the head could still start as soon as before.
    let head = jobs[queue.remove(0)];
    let promised = earliest(jobs, head, now);
    queue.sort_by_key(|&j| if policy == "sjbf" { jobs[j].estimate } else { 0 });
    for j in queue {
        jobs[j].start = Some(now);
        if plan(jobs, now)[now] < 0 || earliest(jobs, head, now) > promised {
            jobs[j].start = None;
        }
    }
}

fn conservative_pass(jobs: &mut [Job], now: usize, any_ended: bool) {
    for j in 0..jobs.len() {
        if jobs[j].submit == now || (any_ended && jobs[j].start > Some(now)) {
            jobs[j].start = None;
            jobs[j].start = Some(earliest(jobs, jobs[j], now));
        }
    }
}

#[test]
fn each_equals_its_naive_version() {
    for name in ["fcfs", "easy", "sjbf", "conservative"] {
        for seed in SEEDS {
            let (replay, _) = simulate(
                &dataset(Family::Batch, seed, false),
                registry::policy(name).unwrap(),
                &Settings::default(),
            );
            let mut started = replay.run.attempts.clone();
            started.sort_by_key(|attempt| attempt.job);
            let possible = replay
                .workload
                .ids()
                .filter(|&job| replay.workload.shape(job).cpu_milli <= SIZE * 1000);
            let mut jobs: Vec<Job> = possible
                .map(|id| {
                    let job = replay.workload[id];
                    let [submit, runtime, estimate] = [job.submit, job.runtime, job.estimate]
                        .map(|time| time.as_seconds() as usize);
                    Job {
                        submit,
                        runtime,
                        estimate,
                        size: replay.workload.shape(id).cpu_milli / 1000,
                        start: None,
                    }
                })
                .collect();
            for now in 0..HORIZON / 2 {
                let any_ended = jobs
                    .iter()
                    .any(|job| job.start.is_some_and(|start| start + job.runtime == now));
                if name == "conservative" {
                    conservative_pass(&mut jobs, now, any_ended);
                } else if any_ended || jobs.iter().any(|job| job.submit == now) {
                    queue_pass(name, &mut jobs, now);
                }
            }
            let actual: Vec<_> =
                started.iter().map(|attempt| Some(attempt.start.as_seconds() as usize)).collect();
            assert_eq!(
                actual,
                jobs.iter().map(|job| job.start).collect::<Vec<_>>(),
                "{name}, seed {seed}"
            );
        }
    }
}
