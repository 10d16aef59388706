//! Parallel jobs on a pool of processors, with the habits seen in real logs: sizes are mostly
//! powers of two, run times are lognormal, and users ask for round, generous time limits.

use super::{Recipe, daily_arrivals, draw_user};
use crate::model::{Cluster, NewJob, Rng, Shape, Time, Trace, TraceBuilder};

const LIMIT_MINUTES: [i64; 9] = [10, 30, 60, 120, 240, 360, 480, 720, 1440];

/// `widest` is the largest job, as a share of the machine.
pub fn generate(mut recipe: Recipe, widest: f64) -> (Trace, Cluster) {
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

/// The round limit that a user picks to cover so many seconds.
pub fn round_limit(seconds: f64) -> Time {
    let minutes = LIMIT_MINUTES.into_iter().find(|&minutes| minutes as f64 * 60.0 >= seconds);
    Time::seconds(minutes.unwrap_or(1440) * 60)
}
