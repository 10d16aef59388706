//! `sacctmgr show qos` prints the limit on accrual only if it is asked to, and a log does not state it.
//! But the limit shows in who was served when, so a short log is replayed under several.

use super::policy::params::{LIMITS, MAX_JOBS_ACCRUE, WEIGHT_AGE};
use super::{KIND, policy};
use crate::analysis::waits::Waits;
use crate::kernel::{Simulation, Ties};
use crate::kinds::Simulable;
use crate::model::slurm::{Measure, Scope, SlurmConfig};
use crate::model::units::duration;
use crate::model::{Cluster, CompactSort, Note, RunData, Settings};
use crate::parts::Setup;
use crate::what_if::Draft;
use std::sync::Arc;

/// Limits are set by hand, and so are round.
const CANDIDATES: [usize; 13] = [1, 2, 3, 4, 5, 8, 10, 15, 20, 25, 30, 50, 100];
/// Opening a log replays it up to twenty times, which for a longer one would take seconds.
const MOST_JOBS: usize = 5000;
/// A limit is taken if it leaves at most this much of the error.
const ERROR_LEFT: f64 = 2.0 / 3.0;
/// The first seed chooses a limit, and these confirm it.
const OTHER_SEEDS: [u64; 3] = [1, 2, 3];

/// For a site whose table of QOS lacks the column, and whose associations have no such limit either.
/// One that is found goes into `defaults`.
pub fn infer(config: &SlurmConfig, input: &Simulable, defaults: &mut Settings) -> Option<Note> {
    let mut stated = config.accounting.associations.iter().flat_map(|own| &own.limits);
    if config.shows_accrual != Some(false)
        || defaults.number(&WEIGHT_AGE) == 0.0
        || stated.any(|limit| (limit.scope, limit.measure) == (Scope::User, Measure::Accruing))
    {
        return None;
    }
    let advice = "Add the column to the format, or use the script that collects a site's files";
    let Some((limit, [before, after])) = best_limit(input, defaults) else {
        return Some(Note::new(
            "no-accrual-limits",
            format!(
                "the QOS have no column MaxJobsAccruePU, so every waiting job is taken to gain age. If your site limits that, users with \
             long queues are served too soon here. {advice}"
            ),
        ));
    };
    defaults.set(MAX_JOBS_ACCRUE.key, limit);
    Some(Note::new(
        "inferred-accrual-limit",
        format!(
            "the QOS have no column MaxJobsAccruePU, so it is inferred: at most {limit} of a user's waiting jobs gain age. With that, a job's replayed wait \
             is off by {} on average, and without it by {}. The number was fitted to this log, so it may be a little wrong, and it flatters the backtest. {advice}",
            duration(after),
            duration(before),
        ),
    ))
}

/// With the error in seconds, without it and with it.
#[inline(never)]
fn best_limit(input: &Simulable, defaults: &Settings) -> Option<(usize, [f64; 2])> {
    let workload = input.trace.workload.clone();
    if workload.jobs.len() > MOST_JOBS || defaults.text(&LIMITS) == "off" {
        return None;
    }
    let log =
        RunData { workload, cluster: input.cluster.clone(), run: input.trace.recorded.clone()? };
    let (real, deepest) = (Waits::of(&log), deepest_queue_of_a_user(&log));
    let errors = |limit: usize, seeds: &[u64]| {
        let mut settings = defaults.clone();
        settings.set(MAX_JOBS_ACCRUE.key, limit);
        let runs =
            seeds.iter().map(|&seed| Some(real.distances(&replayed(input, &settings, seed)?)));
        Some(Waits::mean_of(&Vec::from_iter(&runs.collect::<Option<Vec<_>>>()?)))
    };
    let binding = &CANDIDATES[..CANDIDATES.partition_point(|&limit| limit < deepest)];
    let unlimited = binding.first().and_then(|_| errors(0, &[0]))?;
    let error_left = |&limit: &usize| {
        let [before, after] = unlimited.paired_means(&errors(limit, &[0])?);
        (after < ERROR_LEFT * before).then_some((limit, after / before))
    };
    let (limit, _) = binding.iter().filter_map(error_left).min_by(|a, b| a.1.total_cmp(&b.1))?;
    let (without, with) = (errors(0, &OTHER_SEEDS)?, errors(limit, &OTHER_SEEDS)?);
    let [before, after] = without.paired_means(&with);
    // Any change makes a few jobs just fit or just miss, and that can pass for a better match.
    (after < ERROR_LEFT * before && without.few_behind_difference(&with).is_none())
        .then_some((limit, [before, after]))
}

/// The most jobs that one user had waiting at once.
fn deepest_queue_of_a_user(RunData { workload, run, .. }: &RunData) -> usize {
    let started = run.attempts.iter().map(|attempt| (attempt.job, attempt.queued, attempt.start));
    let others = run.unstarted.iter().map(|left| (left.job, left.span.from, left.span.to));
    let mut changes = Vec::new();
    for (job, from, to) in started.chain(others) {
        changes.extend([(workload[job].user, from, 1), (workload[job].user, to, -1)]);
    }
    changes.sort_compactly_by_key(|&change| change);
    let depths = changes.iter().scan(0, |depth: &mut isize, change| {
        *depth += change.2;
        Some(*depth)
    });
    depths.max().unwrap_or(0) as usize
}

fn replayed(input: &Simulable, settings: &Settings, seed: u64) -> Option<Waits> {
    let mut draft = Draft {
        workload: input.trace.workload.clone(),
        cluster: Cluster::clone(&input.cluster),
        node_order: Vec::from_iter(0..input.cluster.nodes.len()),
        settings: settings.clone(),
        seed,
        policy: policy::ENTRY.name,
        notes: Vec::new(),
    };
    KIND.prepare(&mut draft).ok()?;
    let Draft { workload, cluster, node_order, settings, .. } = draft;
    let setup = Setup {
        workload: &workload,
        seed,
        cluster: &cluster,
        settings: &settings,
        node_order: &node_order,
        known_plans: Arc::default(),
    };
    let (policy, cluster) = (KIND.policy(&policy::ENTRY, &setup), Arc::new(cluster));
    let mut simulation = Simulation::new(workload.clone(), cluster.clone(), policy, Ties::Instant);
    while !simulation.advance(i64::MAX) {}
    Some(Waits::of(&RunData { workload, cluster, run: Arc::new(simulation.finish().ok()?) }))
}
