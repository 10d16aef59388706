//! What a group of jobs held, used and waited, and the figures that follow from that.

use crate::analysis::figures::sum_seconds;
use crate::model::columns::JOULES_PER_KWH;
use crate::model::units::Unit::{self, Count, Percent, Seconds};
use crate::model::{JobRow, Outcome, Result, Time, percentile, unknown_name};
use crate::report::usage::Rates;

const HOUR: f64 = 3600.0;
/// Of core-seconds, MiB-seconds and GPU-seconds.
const PER_HOUR: [f64; 3] = [HOUR, 1024.0 * HOUR, HOUR];
/// A limit this long stands for none.
const NO_LIMIT: Time = Time::seconds(365 * 86_400);

/// Amounts that add up. The arrays are of CPUs, MiB and GPUs, each times seconds.
#[derive(Clone, Copy, Default)]
pub struct Amounts {
    pub held: [f64; 3],
    /// Of the jobs whose use is known: what they held, used, and left unused.
    pub measured: [f64; 3],
    used: [f64; 3],
    wasted: [f64; 3],
    /// Seconds run and seconds allowed, of the jobs whose limit is known.
    timed: [f64; 2],
    billing: Option<f64>,
    joules: Option<f64>,
    /// The core-seconds of the jobs whose energy is known.
    pub metered: f64,
}

impl Amounts {
    /// For each second of an attempt. A log measures only a job's last run, of which a suspension makes two attempts.
    pub fn rate_of(row: JobRow, index: usize, has_limits: bool) -> Amounts {
        let (attempt, job) = (&row.data.run.attempts[index], &row.data.workload[row.job]);
        let (held, logged) = (row.held(index), row.measured());
        let mut rate = Amounts { held, billing: logged.billing, ..Amounts::default() };
        let is_last_run = row.tries.last == Some(index) || attempt.outcome == Outcome::Suspended;
        if !is_last_run || job.runtime == Time::ZERO {
            return rate;
        }
        for (resource, used) in row.used().into_iter().enumerate() {
            if let Some(used) = used.filter(|_| held[resource] > 0.0) {
                (rate.measured[resource], rate.used[resource]) = (held[resource], used);
                rate.wasted[resource] = (held[resource] - used).max(0.0);
            }
        }
        if let Some(joules) = logged.joules {
            (rate.joules, rate.metered) = (Some(joules / job.runtime.as_seconds()), held[0]);
        }
        // Where a log states no limit, the estimate is the run time.
        let has_limit =
            job.estimate > job.runtime || (has_limits && attempt.outcome == Outcome::TimedOut);
        if has_limit && job.estimate < NO_LIMIT && attempt.outcome != Outcome::Open {
            rate.timed = [1.0, job.estimate.as_seconds() / job.runtime.as_seconds()];
        }
        rate
    }

    pub fn add(&mut self, other: &Amounts, times: f64) {
        let add_all = |sums: &mut [f64], parts: &[f64]| {
            for (sum, part) in sums.iter_mut().zip(parts) {
                *sum += part * times;
            }
        };
        add_all(&mut self.held, &other.held);
        add_all(&mut self.measured, &other.measured);
        add_all(&mut self.used, &other.used);
        add_all(&mut self.wasted, &other.wasted);
        add_all(&mut self.timed, &other.timed);
        self.metered += other.metered * times;
        for (sum, part) in [(&mut self.billing, other.billing), (&mut self.joules, other.joules)] {
            if let Some(part) = part {
                *sum.get_or_insert(0.0) += part * times;
            }
        }
    }

    fn hours(&self, resource: usize) -> f64 {
        self.held[resource] / PER_HOUR[resource]
    }

    fn efficiency(&self, resource: usize) -> Option<f64> {
        let held = self.measured[resource];
        (held > 0.0).then(|| 100.0 * self.used[resource] / held)
    }

    fn wasted_hours(&self, resource: usize) -> Option<f64> {
        (self.measured[resource] > 0.0).then(|| self.wasted[resource] / PER_HOUR[resource])
    }

    fn cost(&self, rates: Rates) -> Option<f64> {
        let of = |price: Option<f64>, resource| price.unwrap_or(0.0) * self.hours(resource);
        rates.core_hour.or(rates.gpu_hour).map(|_| of(rates.core_hour, 0) + of(rates.gpu_hour, 2))
    }

    fn kwh(&self) -> Option<f64> {
        Some(self.joules? / JOULES_PER_KWH)
    }
}

#[derive(Clone, Default)]
pub struct Sums {
    pub jobs: u64,
    pub amounts: Amounts,
    pub waits: Vec<Time>,
    /// The mean, the median and the 95th percentile, once `closed`.
    typical_waits: [Option<f64>; 3],
}

impl Sums {
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a Sums>) -> Sums {
        let mut all = Sums::default();
        for part in parts {
            all.jobs += part.jobs;
            all.amounts.add(&part.amounts, 1.0);
            all.waits.extend(&part.waits);
        }
        all.closed()
    }

    pub fn closed(mut self) -> Sums {
        let count = self.waits.len() as f64;
        let mean = (count > 0.0).then(|| sum_seconds(self.waits.iter().copied()) / count);
        let [median, p95] =
            [50, 95].map(|rank| percentile(&mut self.waits, rank).map(Time::as_seconds));
        Sums { typical_waits: [mean, median, p95], ..self }
    }
}

/// One figure of a row.
#[derive(Clone, Copy)]
pub struct Measure {
    pub key: &'static str,
    pub label: &'static str,
    pub unit: Unit,
    pub read: fn(&Sums, Rates) -> Option<f64>,
}

const fn measure(
    key: &'static str,
    label: &'static str,
    unit: Unit,
    read: fn(&Sums, Rates) -> Option<f64>,
) -> Measure {
    Measure { key, label, unit, read }
}

#[rustfmt::skip]
mod table {
    use super::*;

    pub const CORE_HOURS: Measure = measure("core_hours", "Core-hours", Count, |sums, _| Some(sums.amounts.hours(0)));
    pub const GPU_HOURS: Measure = measure("gpu_hours", "GPU-hours", Count, |sums, _| Some(sums.amounts.hours(2)));
    pub const MEAN_WAIT: Measure = measure("mean_wait_s", "Mean wait", Seconds, |sums, _| sums.typical_waits[0]);
    pub const CPU_USED: Measure = measure("cpu_efficiency_pct", "CPU used", Percent, |sums, _| sums.amounts.efficiency(0));
    pub const WASTED_CORES: Measure = measure("wasted_core_hours", "Idle core-hours", Count, |sums, _| sums.amounts.wasted_hours(0));
    pub const MEMORY_USED: Measure = measure("memory_efficiency_pct", "Memory used", Percent, |sums, _| sums.amounts.efficiency(1));
    pub const WASTED_MEMORY: Measure = measure("wasted_memory_gib_hours", "Unused GiB-hours", Count, |sums, _| sums.amounts.wasted_hours(1));

    pub const OF_USE: &[Measure] = &[
        measure("jobs", "Jobs", Count, |sums, _| Some(sums.jobs as f64)),
        CORE_HOURS,
        GPU_HOURS,
        measure("billing_hours", "Billing-hours", Count, |sums, _| Some(sums.amounts.billing? / HOUR)),
        measure("cost", "Cost", Count, |sums, rates| sums.amounts.cost(rates)),
        measure("energy_kwh", "kWh", Count, |sums, _| sums.amounts.kwh()),
        measure("emissions_kg", "kg CO₂e", Count, |sums, rates| Some(sums.amounts.kwh()? * rates.carbon?)),
        MEAN_WAIT,
        measure("median_wait_s", "Median wait", Seconds, |sums, _| sums.typical_waits[1]),
        measure("p95_wait_s", "95% wait under", Seconds, |sums, _| sums.typical_waits[2]),
    ];

    pub const OF_WASTE: &[Measure] = &[
        WASTED_CORES,
        CPU_USED,
        WASTED_MEMORY,
        MEMORY_USED,
        measure("wasted_gpu_hours", "Idle GPU-hours", Count, |sums, _| sums.amounts.wasted_hours(2)),
        measure("gpu_efficiency_pct", "GPU used", Percent, |sums, _| sums.amounts.efficiency(2)),
        measure("unused_limit_hours", "Unused hours of limit", Count, |sums, _| {
            let [ran, allowed] = sums.amounts.timed;
            (allowed > 0.0).then(|| (allowed - ran) / HOUR)
        }),
        measure("time_efficiency_pct", "Limit used", Percent, |sums, _| {
            let [ran, allowed] = sums.amounts.timed;
            (allowed > 0.0).then(|| 100.0 * ran / allowed)
        }),
    ];
}
pub use table::*;

pub fn measures() -> impl Iterator<Item = Measure> {
    OF_USE.iter().chain(OF_WASTE).copied()
}

pub fn find_measure(key: &str) -> Result<Measure> {
    let found = measures().find(|measure| measure.key.eq_ignore_ascii_case(key.trim()));
    found.ok_or_else(|| unknown_name("figure", key, measures().map(|measure| measure.key)))
}
