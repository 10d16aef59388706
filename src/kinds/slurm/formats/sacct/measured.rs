//! What jobs used, folded from their steps as Slurm's `seff` does: CPU time is the sum over the
//! steps, and memory is the largest step's sum over its tasks.
//!
//! Slurm prints 0 for what it did not gather, and a job's totals are whole only once it has ended.

use super::log::Record;
use super::requests::Request;
use crate::model::{JobId, Logged, Measured};
use crate::read::problems::Problems;
use crate::read::sizes::{BYTES_PER_MIB, measured_mebibytes};
use crate::read::values;
use serde_json::Value;

/// In lower case, in the order of `Field`.
const NAMES: [&str; 12] = [
    "totalcpu",
    "usercpu",
    "systemcpu",
    "maxrss",
    "averss",
    "ntasks",
    "nnodes",
    "tresusageintot",
    "consumedenergyraw",
    "consumedenergy",
    "alloctres",
    "jobname",
];

#[derive(Clone, Copy)]
enum Field {
    TotalCpu,
    UserCpu,
    SystemCpu,
    MaxRss,
    AveRss,
    Tasks,
    Nodes,
    Usage,
    EnergyRaw,
    Energy,
    Given,
    Name,
}

/// Where a dump has those columns.
pub struct UseColumns([Option<usize>; NAMES.len()]);

fn positive(amount: Option<f64>) -> Option<f64> {
    amount.filter(|&amount| amount > 0.0)
}

fn join(a: Option<f64>, b: Option<f64>, both: fn(f64, f64) -> f64) -> Option<f64> {
    a.into_iter().chain(b).reduce(both)
}

/// One item of a list such as `cpu=4,mem=2G`.
#[inline]
fn item<'a>(list: &'a str, key: &str) -> Option<&'a str> {
    let follows_key = |&at: &usize| {
        list[..at].strip_suffix(key).is_some_and(|rest| rest.is_empty() || rest.ends_with(','))
    };
    let at = memchr::memchr_iter(b'=', list.as_bytes()).find(follows_key)?;
    list[at + 1..].split([',']).next()
}

impl UseColumns {
    /// `names` are in lower case.
    pub fn new(names: &[String]) -> UseColumns {
        UseColumns(NAMES.map(|wanted| names.iter().position(|name| name == wanted)))
    }

    fn cell<'a>(&self, cells: &[&'a str], field: Field) -> &'a str {
        self.0[field as usize].and_then(|at| cells.get(at).copied()).unwrap_or_default()
    }

    pub fn name<'a>(&self, cells: &[&'a str]) -> &'a str {
        self.cell(cells, Field::Name)
    }

    /// What one row says, be it a job's or a step's.
    pub fn read(&self, cells: &[&str]) -> Measured {
        // A final plus sign marks a cell that was cut.
        let cell = |field| {
            Some(self.cell(cells, field)).filter(|text| !text.is_empty() && !text.ends_with('+'))
        };
        let number = |field| positive(cell(field)?.parse().ok());
        let seconds = |field| Some(values::clock_duration(cell(field)?)?.as_seconds());
        let mib = |text: Option<&str>| positive(measured_mebibytes(text?));
        let (usage, given) = (cell(Field::Usage).unwrap_or(""), cell(Field::Given).unwrap_or(""));
        let by_parts = || Some(seconds(Field::UserCpu)? + seconds(Field::SystemCpu).unwrap_or(0.0));
        let by_tasks = || match number(Field::Tasks) {
            Some(tasks) => Some(tasks * mib(cell(Field::AveRss)).or(mib(cell(Field::MaxRss)))?),
            None => Some(mib(cell(Field::MaxRss))? * number(Field::Nodes).unwrap_or(1.0)),
        };
        let joules = number(Field::EnergyRaw)
            .or_else(|| values::quantity(&cell(Field::Energy)?.replace('K', "k")))
            .or_else(|| item(given, "energy")?.parse().ok());
        Measured {
            cpu_seconds: positive(seconds(Field::TotalCpu).or_else(by_parts)),
            peak_mib: mib(item(usage, "mem")).or_else(by_tasks),
            gpu_percent: item(usage, "gres/gpuutil").and_then(|percent| percent.parse().ok()),
            joules: positive(joules),
            billing: item(given, "billing").and_then(|billing| billing.parse().ok()),
            ..Measured::default()
        }
    }

    /// The same, with a warning if the step may have had more tasks than are counted.
    pub fn of_step(
        &self,
        id: &str,
        cells: &[&str],
        line: u64,
        problems: &mut Problems,
    ) -> Measured {
        let says = |field| !self.cell(cells, field).is_empty();
        let is_of_srun = id.ends_with(|c: char| c.is_ascii_digit());
        if is_of_srun && says(Field::MaxRss) && !says(Field::Tasks) && !says(Field::Usage) {
            let why = "without NTasks or TRESUsageInTot; taken as one task on each node, which may understate memory";
            problems.count("uncounted-tasks", "step", why, line);
        }
        self.read(cells)
    }
}

/// Steps overlap, and energy is metered by the node, so only their CPU times add up.
fn with_step(steps: Measured, step: Measured) -> Measured {
    Measured {
        cpu_seconds: join(steps.cpu_seconds, step.cpu_seconds, |a, b| a + b),
        peak_mib: join(steps.peak_mib, step.peak_mib, f64::max),
        gpu_percent: join(steps.gpu_percent, step.gpu_percent, f64::max),
        joules: join(steps.joules, step.joules, f64::max),
        ..steps
    }
}

/// A job's own row has the sums over its steps, where `sacct` was asked for steps.
fn folded(job: Measured, steps: Measured) -> Measured {
    Measured {
        cpu_seconds: job.cpu_seconds.or(steps.cpu_seconds),
        peak_mib: steps.peak_mib.or(job.peak_mib),
        gpu_percent: steps.gpu_percent.or(job.gpu_percent),
        joules: job.joules.or(steps.joules),
        ..job
    }
}

/// The job whose steps come next.
#[derive(Default)]
pub struct Folding {
    id: String,
    /// `None` for a row that was skipped, or whose use is not to be known.
    job: Option<JobId>,
    own: Measured,
    steps: Measured,
    /// A MIG instance reports no use, however busy it is.
    has_mig: bool,
}

impl Folding {
    /// For each job's row, whether or not it is kept.
    pub fn begin(&mut self, id: &str) {
        id.clone_into(&mut self.id);
        (self.job, self.steps) = (None, Measured::default());
    }

    /// For a job that started.
    pub fn keep(&mut self, job: JobId, record: &Record, nodes: u32, logged: &mut Logged) {
        let (Record { measured, end, .. }, Request { given, asked, .. }) =
            (record, &*record.request);
        let uneven = |total: Option<f64>| total.filter(|total| total % f64::from(nodes) != 0.0);
        let is_mig = |kind: &String| kind.contains("g.") && kind.ends_with("gb");
        let so_far = Measured { billing: measured.billing, ..Measured::default() };
        self.own = Measured {
            given_mib: given.memory_mib.or(asked.memory_mib),
            uneven_cpus: uneven(given.cpus),
            uneven_gpus: uneven(given.gpus()),
            ..if end.is_some() { *measured } else { so_far }
        };
        self.job = end.and(Some(job));
        self.has_mig = given.gpu_types.iter().any(is_mig);
        self.write(job, logged);
    }

    pub fn add_step(
        &mut self,
        id: &str,
        step: Measured,
        logged: &mut Logged,
        line: u64,
        problems: &mut Problems,
    ) {
        if id.split('.').next() != Some(&self.id) {
            if step.cpu_seconds.or(step.peak_mib).is_some() {
                let why = "not below a row of the same job, so left out of measured use";
                problems.count("stray-step", "step", why, line);
            }
        } else if let Some(job) = self.job {
            self.steps = with_step(self.steps, step);
            self.write(job, logged);
        }
    }

    fn write(&self, job: JobId, logged: &mut Logged) {
        let mut all = folded(self.own, self.steps);
        if all.peak_mib.is_none() {
            all.given_mib = None;
        }
        if self.has_mig {
            all.gpu_percent = None;
        }
        logged.measure(job, all);
    }
}

/// A job of `sacct --json`. Slurm lists what a step's tasks took in under `requested`, in bytes.
pub fn of_json(job: &Value) -> Measured {
    let number = |value: &Value| {
        let bare =
            value.as_f64().or_else(|| value["number"].as_f64().filter(|_| value["set"] == true));
        bare.filter(|number| (0.0..1e18).contains(number))
    };
    let amount = |list: &Value, kind: &str, name: &str| {
        let is_wanted =
            |item: &&Value| item["type"] == kind && item["name"].as_str().unwrap_or("") == name;
        number(&list.as_array()?.iter().find(is_wanted)?["count"])
    };
    let seconds = |of: &Value| {
        let total = &of["time"]["total"];
        positive(Some(number(&total["seconds"])? + number(&total["microseconds"])? / 1e6))
    };
    let step = |step: &Value| {
        let usage = &step["tres"]["requested"]["total"];
        Measured {
            cpu_seconds: seconds(step),
            peak_mib: positive(amount(usage, "mem", "")).map(|bytes| bytes / BYTES_PER_MIB),
            gpu_percent: amount(usage, "gres", "gpuutil"),
            joules: positive(number(&step["statistics"]["energy"]["consumed"])),
            ..Measured::default()
        }
    };
    let given = &job["tres"]["allocated"];
    let own = Measured {
        cpu_seconds: seconds(job),
        joules: positive(amount(given, "energy", "")),
        billing: amount(given, "billing", ""),
        ..Measured::default()
    };
    let steps = job["steps"].as_array().into_iter().flatten().map(step);
    folded(own, steps.fold(Measured::default(), with_step))
}
