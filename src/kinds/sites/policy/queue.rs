//! One site's batch queue: other people's jobs arrive at random, in its profile's sizes.
//! It counts whole nodes, one to a processor of a pool.

use super::params::{BACKGROUND, OVERESTIMATE, RUNTIMES, SCHEDULER};
use crate::kernel::{Simulation, Ties};
use crate::model::sites::{QueueFigures, Site};
use crate::model::{
    Attempt, Cluster, NewJob, Result, Rng, RunData, Series, Settings, Shape, Span, Time,
    TraceBuilder,
};
use crate::parts::backfill::Backfill;
use std::sync::Arc;

/// The user of our own jobs.
const PILOT: &str = "pilot";
/// Points of the queue's length that are kept for its chart.
const POINTS_KEPT: usize = 20_000;
/// Arrivals stop short of the end of the clock.
const LONGEST_SECONDS: f64 = 8e9;

pub struct Queue {
    pub site: Site,
    /// Each size's share, with its nodes and mean seconds.
    sizes: Vec<(f64, (i64, f64))>,
    /// Seconds between arrivals.
    mean_gap: f64,
    jobs: usize,
    backfill: Backfill,
    lognormal: bool,
    overestimate: f64,
}

/// So many equal pilots.
#[derive(Clone, Copy)]
pub struct Order {
    pub count: usize,
    pub nodes: i64,
    pub wall_time: Time,
}

impl Queue {
    pub fn new(site: &Site, settings: &Settings) -> Queue {
        let sizes = site.profile.sizes.iter().map(|size| {
            (
                size.share,
                (
                    site.nodes_for(size.charged_cores.into()).clamp(1, site.nodes),
                    3600.0 * size.mean_hours,
                ),
            )
        });
        let sizes: Vec<_> = sizes.collect();
        let node_seconds: f64 =
            sizes.iter().map(|(share, (nodes, seconds))| share * *nodes as f64 * seconds).sum();
        let mean_gap = node_seconds / (site.load * site.nodes as f64);
        Queue {
            site: site.clone(),
            sizes,
            mean_gap,
            jobs: settings.number(&BACKGROUND).min(LONGEST_SECONDS / mean_gap).max(10.0) as usize,
            backfill: if settings.text(&SCHEDULER) == "easy" {
                Backfill::InArrivalOrder
            } else {
                Backfill::Never
            },
            lognormal: settings.text(&RUNTIMES) == "lognormal",
            overestimate: settings.number(&OVERESTIMATE),
        }
    }

    /// When the warm-up ends, and the pilots are submitted.
    pub fn opening(&self) -> Time {
        Time::from_seconds(self.mean_gap * (self.jobs / 10) as f64)
    }

    /// The stream depends on the seed and the site alone, so every policy meets the same jobs.
    fn background(&self, seed: u64, count: usize) -> (TraceBuilder, Time) {
        let (mut rng, mut trace, mut now) =
            (Rng::new(seed, &self.site.profile.name), TraceBuilder::default(), 0.0);
        for _ in 0..count {
            now += rng.exponential(self.mean_gap);
            let &(nodes, mean) = rng.weighted(&self.sizes);
            let runtime = Time::from_seconds(if self.lognormal {
                rng.lognormal(mean * libm::exp(-0.5), 1.0)
            } else {
                rng.exponential(mean)
            });
            let job = NewJob {
                submit: Time::from_seconds(now),
                runtime,
                estimate: runtime.scaled(self.overestimate),
                ..NewJob::default()
            };
            trace.push(job, Shape::cpu_only(nodes * 1000, 0));
        }
        (trace, Time::from_seconds(now))
    }

    fn simulate(&self, mut trace: TraceBuilder, order: Order) -> Result<RunData> {
        for _ in 0..order.count {
            let pilot = NewJob {
                user: PILOT,
                submit: self.opening(),
                runtime: order.wall_time,
                ..NewJob::default()
            };
            trace.push(pilot, Shape::cpu_only(order.nodes * 1000, 0));
        }
        let (workload, cluster) =
            (trace.finish().workload, Arc::new(Cluster::pool(self.site.nodes)));
        let mut simulation = Simulation::new(
            workload.clone(),
            cluster.clone(),
            self.backfill.policy(&cluster),
            Ties::Instant,
        );
        simulation.advance(i64::MAX);
        Ok(RunData { workload, cluster, run: Arc::new(simulation.finish()?) })
    }

    /// Simulated only as far as it takes the pilots to start.
    pub fn with_pilots(&self, seed: u64, order: Order) -> Result<RunData> {
        let mut count = self.jobs / 8;
        loop {
            let (trace, last_arrival) = self.background(seed, count);
            let replay = self.simulate(trace, order)?;
            if count >= self.jobs
                || pilot_waits(&replay).all(|wait| self.opening() + wait < last_arrival)
            {
                return Ok(replay);
            }
            count = (2 * count).min(self.jobs);
        }
    }

    /// The waits that the pilots would have if no more jobs came, and all used their whole time limits.
    pub fn replayed(
        &self,
        RunData { workload, run, .. }: &RunData,
        order: Order,
    ) -> Result<RunData> {
        let (mut trace, now) = (TraceBuilder::default(), self.opening());
        let mut present: Vec<&Attempt> =
            run.attempts.iter().filter(|a| a.queued < now && a.end > now).collect();
        present.sort_by_key(|attempt| (attempt.start >= now, attempt.job));
        for attempt in present {
            let runtime = workload[attempt.job].estimate - (now - attempt.start.min(now));
            trace.push(
                NewJob { submit: now, runtime, ..NewJob::default() },
                workload.shape(attempt.job).clone(),
            );
        }
        self.simulate(trace, order)
    }

    pub fn figures(&self, seed: u64) -> Result<QueueFigures> {
        let (trace, last_arrival) = self.background(seed, self.jobs);
        let RunData { run, .. } =
            self.simulate(trace, Order { count: 0, nodes: 0, wall_time: Time::ZERO })?;
        let window = Span::new(self.opening(), last_arrival);
        let share = |span: Span| span.overlap(window).as_seconds() / window.length().as_seconds();
        let waits: Vec<f64> = run
            .attempts
            .iter()
            .filter(|a| a.queued >= window.from)
            .map(|a| a.wait().as_seconds())
            .collect();
        let busy: f64 = run
            .attempts
            .iter()
            .enumerate()
            .map(|(index, a)| share(a.span()) * run.amounts_of(index)[0] as f64)
            .sum();
        let queueing = run.attempts.iter().filter(|a| a.start > window.from.max(a.queued));
        let mut waiting = Series::of_spans(queueing.clone().map(|a| {
            (Span::new(a.queued.max(window.from) - window.from, a.start - window.from), 1.0)
        }));
        waiting.points.truncate(POINTS_KEPT);
        Ok(QueueFigures {
            site: self.site.profile.name.clone(),
            arrivals_per_hour: 3600.0 / self.mean_gap,
            mean_wait_s: waits.iter().sum::<f64>() / waits.len() as f64,
            mean_length: queueing.map(|a| share(Span::new(a.queued, a.start))).sum(),
            busy_pct: busy / (10.0 * self.site.nodes as f64),
            waiting,
        })
    }
}

pub fn pilot_waits(RunData { workload, run, .. }: &RunData) -> impl Iterator<Item = Time> {
    run.attempts.iter().filter(|attempt| workload.user(attempt.job) == PILOT).map(Attempt::wait)
}
