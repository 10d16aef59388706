//! What a log says of each job beyond its request and its times: what it used, and its name.
//! A column that no job has takes no memory, and a job without a measurement is unknown, never zero.

use super::JobId;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// Of a job's last attempt, over all its nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measured {
    /// User and system time.
    pub cpu_seconds: Option<f64>,
    pub peak_mib: Option<f64>,
    /// Summed over its GPUs, so four busy ones give 400.
    pub gpu_percent: Option<f64>,
    pub joules: Option<f64>,
    /// What each hour of it is charged, in the site's billing units.
    pub billing: Option<f64>,
    /// The memory that it was given. It stands in where the nodes' memory is not counted.
    pub given_mib: Option<f64>,
    /// The same for GPUs, where only processors are.
    pub given_gpus: Option<f64>,
    /// What it was given, where that does not divide evenly among its nodes.
    pub uneven_cpus: Option<f64>,
    pub uneven_gpus: Option<f64>,
}

const FIELDS: usize = 9;

impl Measured {
    fn fields(&mut self) -> [&mut Option<f64>; FIELDS] {
        [
            &mut self.cpu_seconds,
            &mut self.peak_mib,
            &mut self.gpu_percent,
            &mut self.joules,
            &mut self.billing,
            &mut self.given_mib,
            &mut self.given_gpus,
            &mut self.uneven_cpus,
            &mut self.uneven_gpus,
        ]
    }
}

/// A name for each job, where many share one.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    names: IndexSet<String, FxBuildHasher>,
    /// By row: one more than a position in `names`, or 0 for none.
    of_row: Vec<u32>,
}

impl Labels {
    /// `job` is what `TraceBuilder::push` returned.
    pub fn set(&mut self, job: JobId, name: &str) {
        if name.is_empty() {
            return;
        }
        let position = super::intern(&mut self.names, name);
        self.of_row.resize(self.of_row.len().max(job.index() + 1), 0);
        self.of_row[job.index()] = position as u32 + 1;
    }

    pub fn get(&self, row: usize) -> &str {
        let position = self.of_row.get(row).and_then(|position| position.checked_sub(1));
        position.map_or("", |position| &self.names[position as usize])
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Replaces the names with `prefix1`, `prefix2` and so on.
    pub fn number(&mut self, prefix: &str) {
        self.names = (1..=self.names.len()).map(|number| format!("{prefix}{number}")).collect();
    }
}

/// How the people who made these jobs write a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spelling {
    #[default]
    Words,
    Sbatch,
    Nextflow,
}

#[derive(Clone, Debug, Default)]
pub struct Logged {
    /// By field of `Measured`, and then by row. NaN is unknown, as is a row past the end.
    columns: [Vec<f64>; FIELDS],
    /// The name that its user gave it.
    pub names: Labels,
    /// Where the kind has no accounts of its own.
    pub accounts: Labels,
    /// Where they are only names, and no nodes belong to them.
    pub partitions: Labels,
    pub spelling: Spelling,
    /// The log does not say how many CPUs its jobs were given, so their share in use is unknown.
    pub lacks_cpus: bool,
}

impl Logged {
    /// `job` is what `TraceBuilder::push` returned. Negative and endless amounts are unknown.
    pub fn measure(&mut self, job: JobId, mut measured: Measured) {
        for (column, value) in self.columns.iter_mut().zip(measured.fields()) {
            if value.is_none() && column.is_empty() {
                continue;
            }
            let value = value.filter(|value| (0.0..1e18).contains(value));
            if value.is_some() && column.len() <= job.index() {
                column.resize(job.index() + 1, f64::NAN);
            }
            if let Some(cell) = column.get_mut(job.index()) {
                *cell = value.unwrap_or(f64::NAN);
            }
        }
    }

    /// Gives a new job all that `source` has on the job in this row.
    pub fn repeat(&mut self, source: &Logged, row: usize, job: JobId) {
        self.measure(job, source.measured(row));
        self.names.set(job, source.names.get(row));
        self.accounts.set(job, source.accounts.get(row));
        self.partitions.set(job, source.partitions.get(row));
    }

    /// `row` is `Job::row`.
    pub fn measured(&self, row: usize) -> Measured {
        let mut measured = Measured::default();
        for (column, value) in self.columns.iter().zip(measured.fields()) {
            *value = column.get(row).copied().filter(|value| !value.is_nan());
        }
        measured
    }

    /// Whether some job has this field.
    pub fn has(&self, field: fn(Measured) -> Option<f64>) -> bool {
        let mut known = Measured::default();
        for (column, value) in self.columns.iter().zip(known.fields()) {
            *value = column.last().copied();
        }
        field(known).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_measured_is_known_or_stored() {
        let (mut logged, busy) =
            (Logged::default(), Measured { cpu_seconds: Some(7.5), ..Measured::default() });
        logged.measure(JobId(2), busy);
        logged.measure(JobId(900), Measured { peak_mib: Some(-1.0), ..Measured::default() });
        assert_eq!(
            [0, 2, 900].map(|row| logged.measured(row).cpu_seconds),
            [None, Some(7.5), None]
        );
        assert!(logged.has(|job| job.cpu_seconds) && !logged.has(|job| job.peak_mib));
        assert_eq!(logged.columns.iter().map(Vec::len).sum::<usize>(), 3);
    }
}
