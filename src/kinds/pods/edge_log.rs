//! An online scheduler's utilization log.

use crate::analysis::charts::RESOURCES;
use crate::model::units::{Unit, counted, number, share};
use crate::model::{Note, Time, UtilizationLog};
use crate::report::metric::{DROPPED, FINISHED, JOBS, MAKESPAN, SAMPLES, UTILIZATION};
use crate::report::{Bar, BarCard, Chart, Line, Record, Report, palette};

fn report(log: &UtilizationLog, report: &mut Report) {
    let samples = &log.utilization[0].points;
    let counts = !log.arrived.points.is_empty();
    let summary = |key: &str| log.summary.get(key).copied();
    JOBS.add(report, counts.then(|| log.arrived.last()));
    FINISHED
        .headline()
        .add(report, counts.then(|| log.finished.last()).or(summary("total_finish_task_num")));
    let lost = log.arrived.last() - log.finished.last() - log.queued.last();
    // Before the end, running tasks cannot be told from lost ones: neither is counted.
    if counts && log.closed && lost > 0.0 {
        DROPPED.headline().add(report, lost);
        report.findings.push(Note::new("lost-tasks", format!(
            "{} of {} ({}) were lost: they arrived, and are neither finished nor queued at the end. \
             The scheduler throws away a task that fits nowhere, and the log does not say so.",
            number(lost),
            counted(log.arrived.last(), "task"),
            share(lost, log.arrived.last()),
        )));
    }
    for ((metric, series), key) in
        UTILIZATION.into_iter().zip(&log.utilization).zip(["cpu", "mem", "gpu"])
    {
        let counted = &series.points[..series.points.len().saturating_sub(log.closed.into())];
        let mean = counted.iter().map(|point| point.1).sum::<f64>() / counted.len() as f64;
        let mean = Some((mean * 100.0).round() / 100.0).filter(|mean| mean.is_finite());
        metric.headline().add(report, mean.or(summary(&format!("avg_{key}_utilization"))));
    }
    SAMPLES.add(report, samples.len() as f64);
    MAKESPAN
        .headline_if(false)
        .add(report, samples.last().map(|last| (last.0 - samples[0].0).as_seconds()));
}

fn charts(log: &UtilizationLog) -> Vec<Chart> {
    let lines = RESOURCES
        .iter()
        .zip(&log.utilization)
        .map(|(look, series)| Line::sampled(look.0, look.1, series.clone()));
    let help = "The share of the cluster that is allocated, baseline load included.";
    let totals = vec![
        Line::sampled("Arrived", palette::PINK, log.arrived.clone()),
        Line::sampled("Finished", palette::BLUE, log.finished.clone()),
    ];
    let queue = vec![Line::sampled("Waiting", palette::PINK, log.queued.clone())];
    let charts = [
        (
            &log.utilization[0],
            Chart::new("utilization", "Utilization", help, Unit::Percent, lines.collect()),
        ),
        (
            &log.arrived,
            Chart::new(
                "totals",
                "Tasks so far",
                "The gap is tasks that run, wait or were lost.",
                Unit::Count,
                totals,
            ),
        ),
        (
            &log.queued,
            Chart::new("queue", "Queue", "Tasks waiting for a decision.", Unit::Count, queue),
        ),
    ];
    charts
        .into_iter()
        .filter(|(series, _)| !series.points.is_empty())
        .map(|(_, chart)| chart)
        .collect()
}

fn cards(log: &UtilizationLog, time: Time) -> Vec<BarCard> {
    if log.utilization[0].points.is_empty() {
        let bars = log
            .summary
            .iter()
            .map(|(key, &value)| Bar::single(key, 0.0, 0.0, palette::GREY, number(value)));
        return vec![BarCard {
            title: "Summary".into(),
            caption: "As the file states it".into(),
            bars: bars.collect(),
        }];
    }
    let gauges = RESOURCES.iter().zip(&log.utilization).map(|(look, series)| {
        Bar::single(look.0, series.at(time), 100.0, look.1, Unit::Percent.format(series.at(time)))
    });
    let mut cards = vec![BarCard {
        title: "Allocated".into(),
        caption: "At the playhead".into(),
        bars: gauges.collect(),
    }];
    if !log.arrived.points.is_empty() {
        let (finished, queued) = (log.finished.at(time), log.queued.at(time));
        let rest = ("running or lost", log.arrived.at(time) - finished - queued, palette::RED);
        let parts =
            [("finished", finished, palette::BLUE), ("waiting", queued, palette::PINK), rest];
        let bar = Bar { full: log.arrived.last(), ..Bar::divided("Arrived", Unit::Count, parts) };
        cards.push(BarCard {
            title: "Tasks".into(),
            caption: "Up to the playhead".into(),
            bars: vec![bar],
        });
    }
    cards
}

impl Record for UtilizationLog {
    fn report(&self, into: &mut Report) {
        report(self, into);
    }

    fn charts(&self) -> Vec<Chart> {
        charts(self)
    }

    fn cards(&self, time: Time) -> Vec<BarCard> {
        cards(self, time)
    }
}
