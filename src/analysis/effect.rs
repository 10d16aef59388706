//! What an ensemble says: how far the model is from the log, and what a what-if changes. Timing alone
//! moves one run's mean wait by tens of percent, so a single pair of runs says little.

use super::backtest;
use super::waits::Waits;
use crate::model::units::Unit::{Count, Percent, Seconds};
use crate::model::units::{counted, duration, share, signed_percent};
use crate::model::{JobId, Note, RunData, Workload};
use crate::report::Better::{Lower, Neither};
use crate::report::metric::{
    DROPPED, EFFECT, EFFECT_HIGH, EFFECT_LOW, MEAN_WAIT, Metric, WAIT_AFTER, WAIT_BEFORE, metric,
};
use crate::report::{Report, effect_text, margin};

#[rustfmt::skip]
mod table {
    use super::*;
    pub const SEEDS: Metric = metric("effect.seeds", "Seeds", Count, Neither, "How many times the what-if and its baseline were each simulated.");
    pub const REFUSED: Metric = metric("effect.refused_jobs", "Jobs refused", Count, Lower, "Jobs that start in the baseline and not in the what-if. The change leaves them out.");
    pub const ENSEMBLE_ERROR: Metric = metric("backtest.ensemble_error_pct", "Error over all seeds", Percent, Neither, "How far the mean wait of all seeds, with no setting changed, is from the recorded one.");
    pub const BASELINE_WAIT: Metric = metric("baseline.mean_wait_s", "Baseline mean wait", Seconds, Neither, "The same policy and seed with no setting changed.");
    pub const BASELINE_CHANGE: Metric = metric("baseline.change_pct", "Change from baseline", Percent, Lower, "The same as the change in mean wait.");
    pub const BASELINE_ERROR: Metric = metric("baseline.error_pct", "Baseline against the log", Percent, Neither, "How far the baseline's mean wait is from the recorded one, under this seed.");
}
pub use table::*;

/// Percent. A replay whose makespan is further from the log's is no sound basis for a what-if.
const POOR_REPLAY: f64 = 10.0;
/// Percent. Where a smaller difference comes from is not worth a sentence.
const NOTABLE: f64 = 5.0;

/// What is kept of one run of an ensemble.
#[derive(Debug)]
pub struct Member {
    pub waits: Waits,
    pub digest: Option<String>,
    mean_wait: Option<f64>,
    error: Option<f64>,
    makespan_error: Option<f64>,
}

impl Member {
    pub fn of(data: &RunData, report: &Report) -> Member {
        Member::new(Waits::of(data), report)
    }

    pub fn new(waits: Waits, report: &Report) -> Member {
        Member {
            waits,
            makespan_error: report.of(backtest::MAKESPAN_ERROR),
            digest: report.digest.clone(),
            mean_wait: report.of(MEAN_WAIT),
            error: report.of(backtest::ERROR),
        }
    }
}

/// Adds the ensemble's error and its verdict by partition, and gives that error.
pub fn state_error(log: &RunData, baselines: &[&Member], report: &mut Report) -> f64 {
    if log.workload.lacks_ended_jobs {
        return f64::NAN;
    }
    let waits: Vec<&Waits> = baselines.iter().map(|member| &member.waits).collect();
    let (real, simulated) = (Waits::of(log), Waits::mean_of(&waits));
    let [recorded, own] = real.paired_means(&simulated);
    let error = 100.0 * (own / recorded - 1.0);
    ENSEMBLE_ERROR.add_after(report, backtest::ERROR, error);
    backtest::state_trust(&backtest::by_partition(&log.workload, &real, &simulated), report);
    let Some(note) = report.findings.iter_mut().find(|note| note.code == backtest::CODE) else {
        return error;
    };
    if baselines.len() == 1 {
        note.message +=
            " This is one seed, and timing alone moves a run: another seed shows how far.";
    } else if error.is_finite() {
        note.message += &format!(
            " The mean of {} seeds is {} ({}).",
            baselines.len(),
            duration(own),
            signed_percent(error)
        );
        if error.abs() >= NOTABLE
            && let Some(few) = real.few_behind_difference(&simulated)
        {
            note.message += &format!(
                " Half of that error comes from {}, so it may be chance.",
                counted(few as f64, "job")
            );
        }
    }
    error
}

/// The change in percent, as the ratio of the two means, with its 90% interval if there are several pairs.
pub fn change(means: &[[f64; 2]]) -> (f64, Option<(f64, f64)>) {
    let [before, after] = mean_of(means);
    let ratio = if after == before { 1.0 } else { after / before };
    let margin = margin(means.iter().map(|pair| pair[1] - ratio * pair[0]));
    // A rise from nothing has no percentage, and so no interval.
    let margin = margin.filter(|_| ratio.is_finite());
    let margin = margin.map(|margin| if margin == 0.0 { 0.0 } else { margin / before });
    let percent = |ratio: f64| 100.0 * (ratio.max(0.0) - 1.0);
    (percent(ratio), margin.map(|margin| (percent(ratio - margin), percent(ratio + margin))))
}

/// A sentence, after a space, if the mean's change is clear and yet some seeds go against it. The
/// interval is that of the mean, but a real cluster lives through only one of its possible courses.
pub fn dissent(means: &[[f64; 2]]) -> String {
    let (percent, interval) = change(means);
    let against = means.iter().filter(|[before, after]| (after - before) * percent < 0.0).count();
    if against == 0 || interval.is_none_or(|(low, high)| low * high <= 0.0) {
        return String::new();
    }
    format!(
        " In {against} of the {} seeds it goes the other way, so one real period of this length may not show it.",
        means.len()
    )
}

pub fn mean_of(means: &[[f64; 2]]) -> [f64; 2] {
    [0, 1].map(|side| means.iter().map(|pair| pair[side]).sum::<f64>() / means.len() as f64)
}

/// States a what-if against the same simulation with nothing changed. Each pair is one seed's baseline
/// and what-if, and the first is the report's own, whose jobs are `workload`.
pub fn state_effect(
    log: Option<&RunData>,
    workload: &Workload,
    pairs: &[[&Member; 2]],
    report: &mut Report,
) {
    let [baseline, own] = pairs[0];
    backtest::restate_for_what_if(report);
    let baselines: Vec<&Member> = pairs.iter().map(|pair| pair[0]).collect();
    let error = log.map_or(f64::NAN, |log| state_error(log, &baselines, report));
    let workload = log.map_or(workload, |log| &log.workload);
    let means: Vec<[f64; 2]> =
        pairs.iter().map(|[before, after]| before.waits.paired_means(&after.waits)).collect();
    let (percent, interval) = change(&means);
    let is_refused = |&job: &JobId| {
        let row = workload[job].row as usize;
        baseline.waits.get(row).is_some() && own.waits.get(row).is_none()
    };
    let refused: Vec<JobId> = workload.ids().filter(is_refused).collect();

    report.baseline_digest = baseline.digest.clone();
    let [before, after] = mean_of(&means);
    WAIT_BEFORE.add(report, before);
    WAIT_AFTER.add(report, after);
    EFFECT.add(report, percent);
    EFFECT_LOW.add(report, interval.map(|interval| interval.0));
    EFFECT_HIGH.add(report, interval.map(|interval| interval.1));
    SEEDS.add(report, pairs.len() as f64);
    REFUSED.headline_if(!refused.is_empty()).add(report, refused.len() as f64);
    BASELINE_WAIT.add(report, baseline.mean_wait);
    BASELINE_CHANGE.add(report, percent);
    BASELINE_ERROR.add(report, baseline.error);
    if !refused.is_empty() {
        report.demote(&[DROPPED]);
    }

    let is_same = pairs.iter().all(|[before, after]| before.digest == after.digest);
    let mut notes = Vec::from_iter(refusal(workload, &baseline.waits, &refused));
    notes.extend(baseline.makespan_error.filter(|error| error.abs() > POOR_REPLAY).map(|error| {
        Note::new("poor-replay", format!(
            "With nothing changed, the replay's makespan is {} against the log's. So the model lacks something that this pool did, and the what-if is only a hint.",
            signed_percent(error)
        ))
    }));
    if is_same {
        notes.push(Note::new("no-effect", "This changes nothing: every job starts when and where it does in the simulated baseline, so none was held back by what you changed."));
    } else if before.is_finite() {
        notes.push(sentence(pairs, &means, error));
    }
    // A poor match with the log comes before the change, and only a refusal before that.
    let after_warning = usize::from(
        refused.is_empty()
            && report.findings.first().is_some_and(|note| note.code == backtest::DISTRUST),
    );
    report.findings.splice(after_warning..after_warning, notes);
}

fn sentence(pairs: &[[&Member; 2]], means: &[[f64; 2]], error: f64) -> Note {
    let ([before, after], (percent, interval), seeds) =
        (mean_of(means), change(means), means.len());
    let mut message = format!(
        "Against the simulated baseline, the mean wait of the same jobs goes from {} to {}",
        duration(before),
        duration(after)
    );
    message += &match interval {
        _ if !percent.is_finite() => ".".into(),
        None => format!(
            ": {}. That is one seed, and timing alone moves a run.",
            effect_text(percent, None)
        ),
        Some((low, high)) => {
            let chance = if low <= 0.0 && high >= 0.0 {
                " That could be chance.".into()
            } else if percent.abs() < NOTABLE {
                dissent(means)
            } else {
                dissent(means) + &narrow_basis(pairs).unwrap_or_default()
            };
            format!(
                ": {}, as the mean of {seeds} seeds with its 90% interval.{chance} \
                 The interval covers chance, and not what the model lacks.",
                effect_text(percent, interval)
            )
        }
    };
    if error.is_finite() {
        message += &format!(" The baseline itself is {} against the log.", signed_percent(error));
    }
    Note::new("what-if", message)
}

/// Every seed has the same jobs, so a narrow interval can rest on a handful of them.
fn narrow_basis(pairs: &[[&Member; 2]]) -> Option<String> {
    let [before, after] = [0, 1]
        .map(|side| Waits::mean_of(&Vec::from_iter(pairs.iter().map(|pair| &pair[side].waits))));
    let jobs = counted(before.few_behind_difference(&after)? as f64, "job");
    Some(format!(" Half of it comes from {jobs}, so another period may show much more or less."))
}

/// The work that a what-if turns away, as a share of all that the baseline runs.
fn refusal(workload: &Workload, baseline: &Waits, refused: &[JobId]) -> Option<Note> {
    if refused.is_empty() {
        return None;
    }
    let work = |jobs: &[JobId]| {
        jobs.iter().fold([0.0; 2], |[cores, gpus], &job| {
            let (shape, seconds) = (workload.shape(job), workload[job].runtime.as_seconds());
            [
                cores + seconds * shape.cpu_milli as f64 * f64::from(shape.nodes),
                gpus + seconds * shape.total_gpu_milli() as f64,
            ]
        })
    };
    let started: Vec<JobId> =
        workload.ids().filter(|&job| baseline.get(workload[job].row as usize).is_some()).collect();
    let ([cores, gpus], [all_cores, all_gpus]) = (work(refused), work(&started));
    let of_gpus = if gpus > 0.0 {
        format!("{} of the GPU-hours and ", share(gpus, all_gpus))
    } else {
        String::new()
    };
    Some(Note::new(
        "refused",
        format!(
            "This change refuses {} that the baseline runs: {of_gpus}{} of the core-hours. The comparison leaves them out, and the others gain from their absence.",
            counted(refused.len() as f64, "job"),
            share(cores, all_cores)
        ),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeds_against_a_clear_change_are_counted() {
        let seeds = |afters: &[f64]| dissent(&Vec::from_iter(afters.iter().map(|&it| [100.0, it])));
        assert!(seeds(&[70.0, 75.0, 80.0, 70.0, 75.0, 80.0, 100.0, 102.0]).contains("1 of the 8"));
        assert_eq!(seeds(&[70.0, 75.0, 80.0]), "");
        assert_eq!(seeds(&[70.0, 125.0, 80.0]), "");
    }
}
