//! The figures that runs report: each one's JSON key, name and meaning.

use super::Better::{self, Higher, Lower, Neither};
use super::{Figure, Report};
use crate::model::units::Unit::{self, Count, Percent, Seconds};

#[derive(Clone, Copy)]
pub struct Metric {
    pub key: &'static str,
    pub label: &'static str,
    unit: Unit,
    better: Better,
    help: &'static str,
    headline: bool,
}

pub const fn metric(
    key: &'static str,
    label: &'static str,
    unit: Unit,
    better: Better,
    help: &'static str,
) -> Metric {
    Metric { key, label, unit, better, help, headline: false }
}

impl Report {
    /// Leaves only these among the headline figures.
    pub fn headline_only(&mut self, kept: &[Metric]) {
        for figure in &mut self.figures {
            figure.headline &= kept.iter().any(|metric| metric.key == figure.key);
        }
    }

    /// Takes these off the headline.
    pub fn demote(&mut self, metrics: &[Metric]) {
        for figure in &mut self.figures {
            figure.headline &= metrics.iter().all(|metric| metric.key != figure.key);
        }
    }
}

impl Metric {
    pub const fn headline(self) -> Metric {
        self.headline_if(true)
    }

    pub const fn headline_if(self, headline: bool) -> Metric {
        Metric { headline, ..self }
    }

    pub const fn labelled(self, label: &'static str) -> Metric {
        Metric { label, ..self }
    }

    pub fn in_unit(self, unit: Unit) -> Metric {
        Metric { unit, ..self }
    }

    /// For one of several things, such as a partition: its key is `KEY.NAME.FIELD`.
    pub fn add_for(self, report: &mut Report, name: &str, field: &str, value: f64) {
        self.add_part(report, &format!("{}.{field}", name.replace('.', "_")), name, value);
    }

    /// For one part of it: its key is `KEY.PART`.
    pub fn add_part(self, report: &mut Report, part: &str, label: &str, value: f64) {
        let known = report.figures.len();
        self.add(report, value);
        for figure in &mut report.figures[known..] {
            figure.key += &format!(".{part}");
            figure.label += &format!(" {label}");
        }
    }

    /// Under a key and label made of `name`.
    pub fn add_as(self, report: &mut Report, name: &str, value: f64) {
        self.add(report, value);
        if let Some(figure) = report.figures.last_mut() {
            (figure.key, figure.label) = (name.replace(' ', "_"), name.to_owned());
        }
    }

    /// Beside that figure, if there is one.
    pub fn add_after(self, report: &mut Report, other: Metric, value: impl Into<Option<f64>>) {
        let (known, other) = (
            report.figures.len(),
            report.figures.iter().position(|figure| figure.key == other.key),
        );
        self.add(report, value);
        if let Some(other) = other
            && report.figures.len() > known
        {
            report.figures[other + 1..].rotate_right(1);
        }
    }

    /// Leaves out a figure that is unknown or undefined.
    pub fn add(self, report: &mut Report, value: impl Into<Option<f64>>) {
        let Metric { key, label, unit, better, help, headline } = self;
        let (key, label, help) = (key.into(), label.into(), help.into());
        let value = value.into().filter(|value| value.is_finite());
        report.figures.extend(value.map(|value| Figure {
            key,
            label,
            help,
            unit,
            better,
            headline,
            value,
        }));
    }
}

#[rustfmt::skip]
mod table {
    use super::*;

    pub const JOBS: Metric = metric("jobs", "Jobs", Count, Neither, "Jobs in the workload.").headline();
    pub const STARTED: Metric = metric("started", "Started", Count, Higher, "Jobs that started at least once.");
    pub const FINISHED: Metric = metric("finished", "Finished", Count, Higher, "Jobs that ran to an end, good or bad.");
    pub const FAILED: Metric = metric("failed", "Failed", Count, Lower, "Attempts that ended in an error.");
    pub const TIMED_OUT: Metric = metric("timed_out", "Timed out", Count, Lower, "Attempts that were stopped at their time limit.");
    pub const CANCELLED: Metric = metric("cancelled", "Cancelled", Count, Neither, "Jobs that were cancelled, while they ran or while they waited.");
    pub const DROPPED: Metric = metric("dropped", "Dropped", Count, Lower, "Jobs that left the queue without running.");
    pub const ATTEMPTS: Metric = metric("attempts", "Attempts", Count, Neither, "Starts; an evicted job has several.");
    pub const SUM_WAIT: Metric = metric("sum_wait_s", "Sum of waits", Seconds, Lower, "Waits added over all jobs that started.");
    pub const MEAN_WAIT: Metric = metric("mean_wait_s", "Mean wait", Seconds, Lower, "From eligible to first start, over all jobs that started.").headline();
    pub const MEDIAN_WAIT: Metric = metric("median_wait_s", "Median wait", Seconds, Lower, "Half of the jobs waited no longer than this.").headline();
    pub const LATER_WAITS: Metric = metric("sum_requeue_wait_s", "Waits after requeues", Seconds, Lower, "What jobs that were evicted waited for their later starts, in all. The other waits are for first starts.");
    pub const PERIOD: Metric = metric("period_s", "Period covered", Seconds, Neither, "The length of the window that utilization is given for.").headline();
    pub const P95_WAIT: Metric = metric("p95_wait_s", "95% wait under", Seconds, Lower, "Nineteen jobs in twenty waited no longer than this.").headline();
    pub const MAX_WAIT: Metric = metric("max_wait_s", "Longest wait", Seconds, Lower, "The longest that any job waited for its first start.");
    pub const SLOWDOWN: Metric = metric("mean_bounded_slowdown", "Mean slowdown", Count, Lower, "Mean of (wait + run) / run, counting a run as at least 10 s. The best is 1.");
    pub const MAKESPAN: Metric = metric("makespan_s", "Makespan", Seconds, Lower, "From the first submission to the last end.").headline();
    pub const SUM_RUNTIME: Metric = metric("sum_runtime_s", "Sum of run times", Seconds, Neither, "Run times added over all jobs.");
    pub const COST: Metric = metric("cost", "Cost", Count, Lower, "Each VM's busy time times its price. Idle time is free.").headline();
    pub const SAMPLES: Metric = metric("samples", "Samples", Count, Neither, "Moments at which the state was written down.");
    pub const WAIT_BEFORE: Metric = metric("effect.baseline_mean_wait_s", "Before, all seeds", Seconds, Neither, "The simulated baseline's mean wait, over the jobs that start in both, as the mean of all seeds.");
    pub const WAIT_AFTER: Metric = metric("effect.mean_wait_s", "After, all seeds", Seconds, Lower, "The same for the what-if. The change is from the one to the other.");
    pub const EFFECT: Metric = metric("effect.change_pct", "Change in mean wait", Percent, Lower, "Against the simulated baseline, over the jobs that start in both, as the mean of all seeds.");
    pub const EFFECT_LOW: Metric = metric("effect.low_pct", "90% interval, from", Percent, Neither, "How far the change may be off for want of more seeds. The model's own error comes on top.");
    pub const EFFECT_HIGH: Metric = metric("effect.high_pct", "90% interval, to", Percent, Neither, "The other end of that interval.");
    pub const NODES: Metric = metric("nodes", "Nodes", Count, Neither, "Machines in the cluster.");
    pub const PARTITIONS: Metric = metric("partitions", "Partitions", Count, Neither, "Named sets of nodes that jobs are submitted to.");
    pub const COUNT: Metric = metric("", "", Count, Neither, "How many the input describes.").headline();
    pub const CPUS: Metric = metric("cpus", "CPUs", Count, Neither, "Processors in the cluster.");
    pub const PEAK_CPUS: Metric = metric("peak_cpus", "Most CPUs in use", Count, Neither, "The most processors that the log's jobs held at once. It is given only if that is more than the cluster has.");
    pub const GPUS: Metric = metric("gpus", "GPUs", Count, Neither, "GPU devices in the cluster.");
    pub const VIOLATIONS: Metric = metric("violations", "Audit violations", Count, Lower, "Broken rules found by an independent check of the schedule. It must be 0.");
    pub const UTILIZATION: [Metric; 3] = [
        metric("utilization.cpu", "CPU allocated", Percent, Higher, "The share of CPU that jobs held, busy or not.").headline(),
        metric("utilization.memory", "Memory allocated", Percent, Higher, "The share of memory that jobs held, used or not."),
        metric("utilization.gpu", "GPU allocated", Percent, Higher, "The share of GPU that jobs held, busy or not.").headline(),
    ];
}
pub use table::*;
