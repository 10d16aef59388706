//! Parallel jobs on a pool of processors, with the habits seen in real logs: sizes are mostly
//! powers of two, run times are lognormal, and users ask for round, generous time limits.

use crate::generate::{Example, Recipe, daily_arrivals, draw_user, round_limit};
use crate::model::{Cluster, NewJob, Rng, Shape, Time, Trace, TraceBuilder};

pub const EXAMPLES: &[Example] = &[
    Example {
        name: "backfill",
        question: "Does backfilling help?",
        about: "A week on 128 processors. Small jobs slip into the gaps that big ones leave.",
        policy: "easy",
        baseline: Some("fcfs"),
        settings: &[("jobs", "600"), ("size", "128"), ("offered_load", "0.9")],
        generate: |recipe| generate(recipe, 0.5),
    },
    Example {
        name: "wide-jobs",
        question: "Who pays for a shorter queue?",
        about: "Some jobs need the whole machine. A booking for everyone, against shortest first.",
        policy: "conservative",
        baseline: Some("sjbf"),
        settings: &[("jobs", "500"), ("size", "64"), ("offered_load", "0.85")],
        generate: |recipe| generate(recipe, 1.0),
    },
    Example {
        name: "year",
        question: "What does a whole year look like?",
        about: "200,000 jobs on 4,096 processors. Zoom from the year down to one job.",
        policy: "easy",
        baseline: None,
        settings: &[("jobs", "200000"), ("size", "4096"), ("offered_load", "0.93")],
        generate: |recipe| generate(recipe, 0.125),
    },
];

/// `widest` is the largest job, as a share of the machine.
fn generate(mut recipe: Recipe, widest: f64) -> (Trace, Cluster) {
    let widest = (recipe.size as f64 * widest).max(1.0) as i64;
    let jobs: Vec<_> = (0..recipe.jobs).map(|_| draw_job(&mut recipe.rng, widest)).collect();
    let work: f64 =
        jobs.iter().map(|(processors, runtime, _)| *processors as f64 * runtime.as_seconds()).sum();
    let mean_gap = work / (recipe.size as f64 * recipe.offered_load * recipe.jobs as f64);
    let arrivals = daily_arrivals(recipe.rng.fork(), mean_gap);
    let mut trace = TraceBuilder::default();
    for (number, ((processors, runtime, estimate), submit)) in
        (1..).zip(jobs.into_iter().zip(arrivals))
    {
        let (name, user) = (format!("{number}"), draw_user(&mut recipe.rng));
        let job = NewJob { name: &name, user: &user, submit, runtime, estimate };
        trace.push(job, Shape::cpu_only(processors * 1000, 0));
    }
    (trace.finish(), Cluster::pool(recipe.size as i64))
}

/// Processors, run time and time limit.
fn draw_job(rng: &mut Rng, widest: i64) -> (i64, Time, Time) {
    let power = 1i64 << rng.below(widest.ilog2() as usize + 1);
    let processors =
        if rng.chance(0.2) { power - rng.below(power as usize / 2) as i64 } else { power };
    let seconds = rng.lognormal(3600.0, 1.1).clamp(30.0, 86_400.0).round();
    (processors, Time::from_seconds(seconds), round_limit(seconds * rng.between(1.0, 3.0)))
}
