//! The figures of a bag of tasks that runs through pilots at several sites.

use crate::model::sites::{Study, Trial};
use crate::model::units::Unit::{Count, Percent, Seconds};
use crate::model::units::{counted, duration, share};
use crate::model::{Note, RunData, Time, percentile};
use crate::report::Better::{Higher, Lower, Neither};
use crate::report::metric::{DROPPED, JOBS, MAKESPAN, Metric, metric};
use crate::report::{Chart, Line, Report, mean, palette};

#[rustfmt::skip]
mod table {
    use super::*;

    pub const MEDIAN: Metric = metric("over_seeds.median_makespan_s", "Median over seeds", Seconds, Lower, "Half of the seeds finish the bag sooner.").headline();
    pub const P90: Metric = metric("over_seeds.p90_makespan_s", "90% of seeds under", Seconds, Lower, "Nine seeds in ten finish the bag by then.").headline();
    pub const CHARGED: Metric = metric("core_hours_charged", "Core-hours charged", Count, Lower, "The pilots' cores, in whole nodes, times how long they ran.").headline();
    pub const IDLE: Metric = metric("core_hours_idle", "Core-hours idle", Count, Lower, "The part of that which ran no task.").headline();
    pub const MEANS: [Metric; 4] = [
        metric("over_seeds.mean_first_start_s", "Mean first start", Seconds, Lower, "The wait of the pilot that starts first, over the seeds."),
        metric("over_seeds.mean_last_start_s", "Mean last start", Seconds, Neither, "The wait of the pilot that would start last, over the seeds."),
        metric("over_seeds.mean_core_hours_charged", "Mean charged", Count, Lower, "Core-hours charged, over the seeds."),
        metric("over_seeds.mean_core_hours_idle", "Mean idle", Count, Lower, "Core-hours idle, over the seeds."),
    ];
    pub const ERROR: Metric = metric("prediction.mean_absolute_error_s", "Prediction error", Seconds, Lower, "How far the predicted wait is from the real one, over all sites and seeds.");
    pub const BIAS: Metric = metric("prediction.bias_s", "Prediction bias", Seconds, Neither, "The mean of the predicted wait minus the real one.");
    pub const COVERAGE: Metric = metric("prediction.coverage_pct", "Interval coverage", Percent, Higher, "How often the predictor's 90% interval held the real wait.");
    pub const AT_SITE: [(&str, Metric); 4] = [
        ("mean_wait_s", metric("by_site", "Mean wait at", Seconds, Neither, "Of other people's jobs, after the warm-up.")),
        ("mean_queue_length", metric("by_site", "Mean queue at", Count, Neither, "Other people's jobs that wait.")),
        ("arrivals_per_hour", metric("by_site", "Jobs an hour at", Count, Neither, "The rate that gives the site its load.")),
        ("busy_pct", metric("by_site", "Nodes busy at", Percent, Neither, "The share of its nodes that other people's jobs hold.")),
    ];
}
use table::*;

pub fn report(study: &Study, data: &RunData, report: &mut Report) {
    let [useful, surplus, moving, lost, idle] = crate::parts::pool::figures::core_seconds(data);
    let [charged, idle] = [(useful + surplus + moving + lost + idle) / 3600.0, idle / 3600.0];
    let Study { trials, predictions, queues } = study;
    // The tasks' own waits say little here.
    report.headline_only(&[JOBS, DROPPED, MAKESPAN]);
    let mut ends: Vec<Time> =
        trials.iter().map(|trial| trial.completion.unwrap_or(Time::NEVER)).collect();
    let mut at = |percent: usize| {
        percentile(&mut ends, percent).filter(|&end| end < Time::NEVER).map(Time::as_seconds)
    };
    MEDIAN.add(report, at(50));
    P90.add(report, at(90));
    CHARGED.add(report, charged);
    IDLE.add(report, (idle * 1e6).round() / 1e6);
    let figures = |trial: &Trial| {
        [
            trial.first_start.as_seconds(),
            trial.last_start.as_seconds(),
            trial.charged_core_hours,
            trial.idle_core_hours,
        ]
    };
    MEANS.into_iter().enumerate().for_each(|(part, metric)| {
        metric.add(report, mean(trials.iter().map(|trial| figures(trial)[part])))
    });
    let errors = || predictions.iter().map(|(guess, truth, _)| (*guess - *truth).as_seconds());
    let (error, covered) = (
        mean(errors().map(f64::abs)),
        mean(predictions.iter().map(|prediction| f64::from(u8::from(prediction.2)))),
    );
    ERROR.add(report, error);
    BIAS.add(report, mean(errors()));
    COVERAGE.add(report, 100.0 * covered);
    for queue in queues {
        let values =
            [queue.mean_wait_s, queue.mean_length, queue.arrivals_per_hour, queue.busy_pct];
        AT_SITE
            .into_iter()
            .zip(values)
            .for_each(|((field, metric), value)| metric.add_for(report, &queue.site, field, value));
    }
    let mut say = |code, message: String| report.findings.push(Note::new(code, message));
    say("source-of-waits", match queues.is_empty() {
        true => "Waits are drawn from the measured ones, whatever the pilot's size, and independently at each site.".into(),
        false => "A profile alone underestimates real waits: it leaves out the largest jobs, and arrivals never come in bursts. This is no forecast for a real machine; add a table of measured waits for that.".into(),
    });
    let truth = mean(predictions.iter().map(|prediction| prediction.1.as_seconds()));
    say(
        "prediction-error",
        format!(
            "The predictor is off by {} on average, on waits that average {}. Its 90% interval held {} of them.",
            duration(error),
            duration(truth),
            share(covered, 1.0)
        ),
    );
    let unfinished = ends.iter().filter(|&&end| end == Time::NEVER).count();
    if unfinished > 0 {
        say(
            "wall-time-ran-out",
            format!(
                "In {} of {}, the pilots' wall time ran out before the bag was done.",
                unfinished,
                counted(ends.len() as f64, "seed")
            ),
        );
    }
    let sites = data.cluster.group_sizes().into_iter().filter(|&pilots| pilots > 0).count();
    metric("sites", "Sites", Count, Neither, "Sites that could be chosen.")
        .add(report, sites as f64);
}

pub fn queue_chart(study: &Study) -> Option<Chart> {
    let queues = study.queues.iter().zip(palette::CATEGORIES.into_iter().cycle());
    let lines: Vec<Line> = queues
        .map(|(queue, colour)| Line::sampled(&queue.site, colour, queue.waiting.clone()))
        .collect();
    let help = "Other people's jobs that wait at each site.";
    (!lines.is_empty()).then(|| Chart::new("site-queues", "Sites' queues", help, Count, lines))
}
