//! What measured use says in sentences, and how much of the log it speaks for.

use super::sums::{
    CORE_HOURS, CPU_USED, GPU_HOURS, MEMORY_USED, Measure, WASTED_CORES, WASTED_MEMORY,
};
use super::tables::shown;
use super::{Jobs, Key, Usage};
use crate::model::columns::USER;
use crate::model::units::Unit::Percent;
use crate::model::units::{counted, number, share};
use crate::model::{Note, RunData, Spelling};
use crate::report::Better::Higher;
use crate::report::Report;
use crate::report::metric::{Metric, metric};

/// Below this share in use, in percent, the waste is a finding.
const POOR: f64 = 50.0;

const CPU: Metric = metric(
    CPU_USED.key,
    CPU_USED.label,
    Percent,
    Higher,
    "CPU time, as a share of the core-hours of the jobs that were measured.",
)
.headline();
const MEMORY: Metric = metric(
    MEMORY_USED.key,
    MEMORY_USED.label,
    Percent,
    Higher,
    "Peak memory, as a share of what the measured jobs were given, weighted by run time.",
);

/// The figures and findings of a log that measured its jobs.
pub fn of_measured_use(log: &RunData, report: &mut Report) {
    if !log.workload.logged.has(|job| job.cpu_seconds.or(job.peak_mib)) {
        return;
    }
    let Ok(usage) = Usage::by(Jobs::all(log), vec![Key::Column(USER)]) else { return };
    let mut judge =
        |metric: Metric, used: Measure, wasted: Measure, code, [what, hours]: [&str; 2]| {
            let (percent, all) =
                (usage.value(used, &usage.total)?, usage.value(wasted, &usage.total)?);
            metric.add(report, percent);
            let worst = *usage.ranked(wasted).first()?;
            let mut message = format!(
                "The measured jobs used {} of their {what}, and left {} {hours} unused.",
                share(percent, 100.0),
                number(all)
            );
            if let Some((_, name)) = usage.values(worst).find(|(_, name)| !name.is_empty()) {
                message += &format!(
                    " {} of that is {}'s, whose jobs used {}.",
                    share(usage.value(wasted, &worst.sums)?, all),
                    shown(name),
                    share(usage.value(used, &worst.sums)?, 100.0),
                );
            }
            (percent < POOR).then(|| report.findings.push(Note::new(code, message)))
        };
    judge(CPU, CPU_USED, WASTED_CORES, "idle-cpus", ["CPUs", "core-hours"]);
    judge(MEMORY, MEMORY_USED, WASTED_MEMORY, "unused-memory", ["memory", "GiB-hours"]);
}

impl Usage {
    /// The totals in a sentence or two, with the largest row's part in them.
    pub fn summary(&self) -> String {
        let hours = |measure, sums| self.value(measure, sums).unwrap_or(0.0);
        let (cores, gpus) = (hours(CORE_HOURS, &self.total), hours(GPU_HOURS, &self.total));
        let of_gpus =
            if gpus > 0.0 { format!(" and {} GPU-hours", number(gpus)) } else { String::new() };
        let mut text = format!(
            "{} held {} core-hours{of_gpus}.",
            counted(self.total.jobs as f64, "job"),
            number(cores)
        );
        for (measure, all, what) in
            [(CORE_HOURS, cores, "core-hours"), (GPU_HOURS, gpus, "GPU-hours")]
        {
            if let [largest, _, ..] = self.ranked(measure)[..]
                && let Some((key, name)) = self.values(largest).next()
                && all > 0.0
                && !name.is_empty()
            {
                let part = share(hours(measure, &largest.sums), all);
                text += &format!(" The {} {name} had the most {what}, {part}.", key.label());
            }
        }
        text
    }

    /// What a reader must know before trusting these figures.
    pub fn caveats(&self, data: &RunData) -> Vec<Note> {
        let (amounts, logged) = (&self.total.amounts, &data.workload.logged);
        let mut notes = Vec::new();
        let known = [
            ("CPU use", amounts.measured[0], amounts.held[0], "core-hours"),
            ("Memory use", amounts.measured[1], amounts.held[1], "memory held"),
            ("GPU use", amounts.measured[2], amounts.held[2], "GPU-hours"),
            ("Energy", amounts.metered, amounts.held[0], "core-hours"),
        ];
        for (what, part, whole, of) in known {
            if part > 0.0 && part < 0.9995 * whole {
                let message = format!(
                    "{what} is known for {} of the {of}; its figures leave out the rest.",
                    share(part, whole)
                );
                notes.push(Note::new("partly-measured", message));
            }
        }
        if logged.lacks_cpus {
            let message = "The log does not say how many CPUs its jobs were given. Core-hours count one each, and the share in use is unknown.";
            notes.push(Note::new("cpus-unknown", message));
        }
        if !logged.has(|job| job.cpu_seconds.or(job.peak_mib)) {
            let remedy = match logged.spelling {
                Spelling::Sbatch => {
                    " Export it without -X, and with the columns TotalCPU, TRESUsageInTot and JobName."
                }
                _ => "",
            };
            notes.push(Note::new(
                "not-measured",
                format!(
                    "The input does not say how much CPU time or memory its jobs used.{remedy}"
                ),
            ));
        }
        if self.rates.carbon.is_some() && amounts.metered == 0.0 {
            notes.push(Note::new(
                "no-energy",
                "No energy was measured, so there are no emissions to state.",
            ));
        }
        if let Some(opening) =
            data.workload.opening.filter(|&opening| Jobs::all(data).chosen().from < opening)
        {
            let message = format!(
                "The log lacks the jobs that ended before about {}, so the hours before then are incomplete.",
                data.workload.clock.instant(opening)
            );
            notes.push(Note::new("hours-before-opening", message));
        }
        notes
    }
}
