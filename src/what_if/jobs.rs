//! What-ifs on the jobs: more load, better time limits.

use crate::model::{Cluster, Param, ParamKind, Rng, Settings, Time, Workload};
use std::sync::Arc;

pub const LOAD: Param = Param {
    key: "load",
    label: "Load factor",
    help: "Jobs arrive this many times as fast.",
    kind: ParamKind::Number { min: 0.001, max: 1e6 },
    default: "1",
};

pub const JITTER: Param = Param {
    key: "jitter_s",
    label: "Jitter (s)",
    help: "Each job becomes eligible later, by a random time up to this. It shows how much of a result is chance.",
    kind: ParamKind::Number { min: 0.0, max: 1e6 },
    default: "0",
};

pub const ESTIMATES: Param = Param {
    key: "estimates",
    label: "Time limits",
    help: "What the scheduler is told: the time users asked for, or the true run time (an oracle).",
    kind: ParamKind::Choice(&["requested", "exact"]),
    default: "requested",
};

pub const LIMIT_ACCURACY: Param = Param {
    key: "limit_accuracy",
    label: "Limit accuracy",
    help: "Moves each time limit this part of the way to the true run time, from 0 to 1.",
    kind: ParamKind::Number { min: 0.0, max: 1.0 },
    default: "0",
};

/// The jobs that a run simulates; the source itself if nothing changes. The load factor applies
/// from `start` on.
pub fn adjusted(
    source: &Arc<Workload>,
    settings: &Settings,
    start: Time,
    seed: u64,
) -> Arc<Workload> {
    let accuracy =
        if settings.text(&ESTIMATES) == "exact" { 1.0 } else { settings.number(&LIMIT_ACCURACY) };
    let (load, mut workload) = (settings.number(&LOAD), source.clone());
    if let Some(most) = settings.optional(&JITTER).filter(|&most| most > 0.0) {
        let mut rng = Rng::new(seed, "jitter");
        let held = |row| {
            source.holds.get(row).copied().unwrap_or_default()
                + Time::from_seconds(rng.between(0.0, most))
        };
        Arc::make_mut(&mut workload).holds = (0..source.names.len()).map(held).collect();
    }
    if load != 1.0 || accuracy > 0.0 {
        let under_load =
            |time: Time| time.min(start) + (time - start).max(Time::ZERO).scaled(1.0 / load);
        let workload = Arc::make_mut(&mut workload);
        workload.taken_at = workload.taken_at.map(under_load);
        workload.coverage.move_with(under_load);
        for job in &mut workload.jobs {
            job.submit = under_load(job.submit);
            job.estimate = job.runtime + (job.estimate - job.runtime).scaled(1.0 - accuracy);
        }
    }
    workload
}

/// No job outlives its estimate, so one that may land on a slower node is expected to need that long.
pub fn allow_for_slow_nodes(workload: &mut Arc<Workload>, cluster: &Cluster) {
    for group in &cluster.groups {
        let Some(speed) = group.speed.filter(|&speed| speed < 1.0) else { continue };
        let Workload { jobs, shapes, .. } = Arc::make_mut(workload);
        for job in jobs {
            let only = shapes[job.shape.index()].restriction.as_ref();
            if only.is_none_or(|only| only.admits_partition(group)) {
                job.estimate = job.estimate.max(job.runtime.scaled(1.0 / speed));
            }
        }
    }
}
