//! Pods on GPU nodes, drawn from a mix of kinds.

use crate::generate::{Recipe, daily_arrivals, draw_user};
use crate::model::{Cluster, NewJob, Shape, Time, Trace, TraceBuilder};

pub struct Pod {
    pub name: &'static str,
    pub shape: Shape,
    pub median_minutes: f64,
}

/// A kind of pod, with its weight in a mix. `gpus` below 1 is a share of one GPU.
pub fn pod(
    weight: f64,
    name: &'static str,
    cpus: i64,
    gib: i64,
    gpus: f64,
    median_minutes: f64,
) -> (f64, Pod) {
    let (devices, milli) =
        if gpus < 1.0 { (1, (gpus * 1000.0).round() as u16) } else { (gpus as u16, 1000) };
    let shape = Shape::cpu_only(cpus * 1000, gib * 1024).with_gpus(devices, milli);
    (weight, Pod { name, shape, median_minutes })
}

/// The offered load is measured in GPU time.
pub fn generate(mut recipe: Recipe, mix: &[(f64, Pod)], cluster: Cluster) -> (Trace, Cluster) {
    let rng = &mut recipe.rng;
    let draw = |_| {
        let kind = rng.weighted(mix);
        (kind, rng.lognormal(kind.median_minutes * 60.0, 0.7).ceil())
    };
    let pods: Vec<(&Pod, f64)> = (0..recipe.jobs).map(draw).collect();
    let work: f64 =
        pods.iter().map(|(kind, seconds)| kind.shape.total_gpu_milli() as f64 * seconds).sum();
    let mean_gap = work / (cluster.capacity()[2] as f64 * recipe.offered_load * recipe.jobs as f64);
    let arrivals = daily_arrivals(rng.fork(), mean_gap);
    let mut trace = TraceBuilder::default();
    for (number, ((kind, seconds), submit)) in (1..).zip(pods.into_iter().zip(arrivals)) {
        let (name, user) = (format!("{}-{number}", kind.name), draw_user(rng));
        let runtime = Time::from_seconds(seconds);
        trace.push(
            NewJob { name: &name, user: &user, submit, runtime, estimate: runtime },
            kind.shape.clone(),
        );
    }
    (trace.finish(), cluster)
}
