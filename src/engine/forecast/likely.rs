//! The likely future: the one whose starts lie nearest to the medians, simulated in full behind the
//! recent past, so that it can be drawn and its jobs explained.

use super::{Forecasting, Sample};
use crate::engine::run_cache::RunCache;
use crate::engine::{Finished, RunView, Running};
use crate::model::units::capitalised;
use crate::model::{Explanation, JobId, Result, Span, Time, Via};
use crate::report::Source;
use crate::report::forecast::{Forecast, roughly};
use crate::report::metric::VIOLATIONS;
use std::sync::Arc;

const SHORTEST_SHOWN: Time = Time::seconds(3 * 3600);
/// Of the time ahead: how much of the past is shown with it.
const PAST_SHOWN: f64 = 0.3;

impl Forecasting {
    /// With the stretch that is worth showing.
    pub fn likely(&self, samples: &[Sample]) -> Result<(Running, Span)> {
        let (main, now) = (&samples[..self.futures], self.outlook.now());
        let median = |course: usize| self.range(main.iter().map(|it| it.courses[course].start))[1];
        let medians: Vec<Option<Time>> = (0..main[0].courses.len()).map(median).collect();
        let distance = |&task: &usize| {
            let pairs = main[task].courses.iter().zip(&medians);
            let gaps = pairs.filter_map(|(own, &median)| Some(own.start.0 - (now + median?).0));
            gaps.map(i64::unsigned_abs).fold(0, u64::saturating_add)
        };
        let task = (0..self.futures).min_by_key(distance).unwrap_or(0);
        let starts = main[task].courses.iter().map(|course| course.start);
        let last = starts.filter(|&start| start < Time::NEVER).max().unwrap_or(now);
        let ahead = (last - now).scaled(1.1).max(SHORTEST_SHOWN);
        let shown = Span::new((now - ahead.scaled(PAST_SHOWN)).max(Time::ZERO), now + ahead);
        let (future, prepared) = self.prepare(task, Some(shown))?;
        Ok((Running::new(prepared, &self.dataset_of(&future), RunCache::default()), shown))
    }
}

impl RunView {
    /// The figures and the sampled charts of such a run would mix the past with made-up jobs.
    pub fn of_future(finished: Finished, forecast: Arc<Forecast>, shown: Span) -> RunView {
        let Finished { prepared, replay, mut report, .. } = finished;
        report.figures.retain(|figure| figure.key == VIOLATIONS.key);
        report.findings.clear();
        let mut view = RunView::new(prepared.kind, replay, "the likely future".into(), report);
        view.panels.charts.retain(|chart| {
            chart.lines.iter().all(|line| !matches!(line.source, Source::Sampled(_)))
        });
        view.panels.cards.clear();
        RunView { forecast: Some(forecast), future: Some(shown), ..view }
    }

    /// The moment that divides its past from its future, if it is a likely future.
    pub fn now(&self) -> Option<Time> {
        self.future.and(self.forecast.as_ref()).map(|forecast| forecast.now)
    }

    /// `None` unless it is a likely future.
    pub fn foretell(&self, job: JobId) -> Option<Explanation> {
        let (now, forecast, workload) =
            (self.now()?, self.forecast.as_ref()?, &self.replay.workload);
        let submit = workload.jobs.get(job.index())?.submit;
        let (name, attempts) = (workload.name(job), &self.replay.run.attempts);
        let first = attempts.iter().find(|attempt| attempt.job == job);
        let sentences = match (forecast.jobs.iter().find(|own| own.id == name), first) {
            (Some(own), _) => {
                let here = first.map(|it| format!("In the future drawn here, it will start in {}.", roughly(it.start - now)));
                [forecast.tell(own), Vec::from_iter(here)].concat()
            }
            _ if submit > now => vec![
                "Nobody has submitted this job. It stands for the work that will arrive, and copies a recent job.".into(),
            ],
            (None, Some(attempt)) if attempt.end > now => vec![format!(
                "It is running. In the future drawn here, it will leave its nodes in {}, going by the run times of jobs like it.",
                roughly(attempt.end - now)
            )],
            (None, _) => vec!["It had ended before this forecast was made.".into()],
        };
        Some(Explanation { job: name.into(), sentences, ..Explanation::default() })
    }

    /// Puts a job's card into the future tense, from its first fact that is still to come.
    pub fn put_in_future_tense(&self, job: JobId, facts: &mut Vec<(String, String)>) {
        let Some(now) = self.now() else { return };
        let attempts = self.replay.run.attempts.iter().filter(|attempt| attempt.job == job);
        if attempts.clone().next_back().is_some_and(|last| last.end <= now) {
            return;
        }
        let has_started = attempts.clone().all(|attempt| attempt.via == Via::Recorded);
        let is_submitted = self.replay.workload[job].submit <= now;
        facts.retain(|(label, _)| label != "State");
        for (label, value) in facts {
            let verb = match label.as_str() {
                "Submitted" if !is_submitted => "arrive",
                "Waited" if !has_started => "wait",
                "Started" if !has_started => "start",
                "Never started" => "never start",
                "Ran" => {
                    *value = value.replace(", completed", "").replace(", ", ", and be ");
                    "run"
                }
                _ => continue,
            };
            *label = capitalised(&format!("will {verb}"));
        }
    }
}
