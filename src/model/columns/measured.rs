//! The columns of what a log measured, and each job's use against what it held.

use super::Values::{Category, Length, Number};
use super::{JobColumn, JobRow, column};
use crate::model::units::Unit::{Count, Mebibytes, Percent};
use crate::model::{Measured, Time, Workload};
use std::sync::Arc;

pub const JOULES_PER_KWH: f64 = 3.6e6;

pub const NAME: JobColumn =
    column("name", "name", Category(|row| row.data.workload.logged.names.get(row.source_row())))
        .listed()
        .present_if(|workload| !workload.logged.names.is_empty())
        .anonymised_by(|workload| Arc::make_mut(&mut workload.logged).names.number("name"));

/// For the kinds that have no accounts of their own.
pub const LOGGED_ACCOUNT: JobColumn = column(
    "account",
    "account",
    Category(|row| row.data.workload.logged.accounts.get(row.source_row())),
)
.listed()
.present_if(|workload| !workload.logged.accounts.is_empty())
.anonymised_by(|workload| Arc::make_mut(&mut workload.logged).accounts.number("account"));

pub const COLUMNS: &[JobColumn] = &[
    NAME,
    column(
        "cpu_time_s",
        "CPU time",
        Length(|row| row.measured().cpu_seconds.map(Time::from_seconds)),
    )
    .present_if(|workload| workload.logged.has(|job| job.cpu_seconds)),
    column("cpu_efficiency_pct", "CPU used", Number(Percent, |row| percent(row, 0)))
        .listed()
        .present_if(|workload| {
            workload.logged.has(|job| job.cpu_seconds) && !workload.logged.lacks_cpus
        }),
    column("peak_memory_mib", "peak memory", Number(Mebibytes, |row| row.measured().peak_mib))
        .present_if(has_peaks),
    column("memory_efficiency_pct", "memory used", Number(Percent, |row| percent(row, 1)))
        .listed()
        .present_if(has_peaks),
    column("gpu_efficiency_pct", "GPU used", Number(Percent, |row| percent(row, 2)))
        .listed()
        .present_if(|workload| workload.logged.has(|job| job.gpu_percent)),
    column(
        "energy_kwh",
        "energy (kWh)",
        Number(Count, |row| Some(row.measured().joules? / JOULES_PER_KWH)),
    )
    .present_if(|workload| workload.logged.has(|job| job.joules)),
    column("billing", "billing", Number(Count, |row| row.measured().billing))
        .present_if(|workload| workload.logged.has(|job| job.billing)),
];

fn has_peaks(workload: &Workload) -> bool {
    workload.logged.has(|job| job.peak_mib)
}

fn percent(row: JobRow, resource: usize) -> Option<f64> {
    let held = row.held(row.tries.last?)[resource];
    Some(100.0 * row.used()[resource]? / held).filter(|_| held > 0.0)
}

impl JobRow<'_> {
    pub fn measured(self) -> Measured {
        self.data.workload.logged.measured(self.source_row())
    }

    /// CPUs and GPUs, from thousandths. A shape has equal parts, so a total that was rounded to make
    /// them equal is put back as the log has it.
    fn unrounded(self, cpu_milli: i64, gpu_milli: i64) -> [f64; 2] {
        let (logged, shape) = (self.measured(), self.shape());
        let exact = |milli: i64, known: [Option<f64>; 2], rounding: f64| {
            let is_near = |known: &f64| (milli as f64 - 1000.0 * known).abs() < rounding;
            known.into_iter().flatten().find(is_near).unwrap_or(milli as f64 / 1000.0)
        };
        let (spread, nodes) = (shape.spread(), f64::from(shape.nodes));
        let cpus = [logged.uneven_cpus, spread.map(|all| all.cpu_milli as f64 / 1000.0)];
        let gpus = [logged.uneven_gpus, spread.map(|all| all.gpus.into()).filter(|&it| it > 0.0)];
        [exact(cpu_milli, cpus, nodes), exact(gpu_milli, gpus, 1000.0 * nodes)]
    }

    /// The CPUs and GPUs of its request, over all its nodes.
    pub fn asked(self) -> [f64; 2] {
        let shape = self.shape();
        self.unrounded(shape.cpu_milli * i64::from(shape.nodes), shape.total_gpu_milli())
    }

    /// The CPUs, MiB and GPUs of one of its attempts.
    pub fn held(self, attempt: usize) -> [f64; 3] {
        let [cpu_milli, mib, gpu_milli] = self.data.run.amounts_of(attempt);
        let ([cpus, gpus], logged) = (self.unrounded(cpu_milli, gpu_milli), self.measured());
        [
            cpus,
            if mib > 0 { mib as f64 } else { logged.given_mib.unwrap_or(0.0) },
            logged.given_gpus.filter(|_| gpu_milli == 0).unwrap_or(gpus),
        ]
    }

    /// The CPUs that it kept busy on average, its peak in MiB, and the GPUs that it kept busy.
    pub fn used(self) -> [Option<f64>; 3] {
        let (logged, workload) = (self.measured(), &self.data.workload);
        let seconds = workload[self.job].runtime.as_seconds();
        let is_known = seconds > 0.0 && !workload.logged.lacks_cpus;
        [
            logged.cpu_seconds.filter(|_| is_known).map(|busy| busy / seconds),
            logged.peak_mib,
            logged.gpu_percent.map(|percent| percent / 100.0),
        ]
    }
}
