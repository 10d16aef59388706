//! From the futures to percentiles, and to how far they can be trusted.

use super::{Forecasting, Sample};
use crate::kinds::Hold;
use crate::model::units::{counted, share};
use crate::model::{Fate, Note, Time, percentile};
use crate::report::forecast::{Choice, Forecast, JobForecast, NEW, Range, roughly};
use std::collections::BTreeSet;

/// The scheduler's timers alone move a start by about this much.
const NOISE: Time = Time::seconds(60);
/// The futures share the model's own errors, so their spread is too narrow. A range for 80% of real
/// starts spans these percentiles of them, and so much more at either end (see `docs/validation.md`).
const OF_FUTURES: [usize; 3] = [5, 50, 95];
const MODEL_ERROR_PERCENT: i64 = 5;

impl Forecasting {
    /// `samples` are by task.
    pub fn conclude(&self, samples: &[Sample]) -> Forecast {
        let (outlook, main) = (&*self.outlook, &samples[..self.futures]);
        let log = &self.log;
        let ahead = |time: Option<Time>| time.map(|time| (time - outlook.now()).max(Time::ZERO));
        let one = |(course, &position): (usize, &usize)| {
            let waiting = &outlook.waiting()[position];
            let hold = outlook.hold(Some(position), main[0].courses[course].seen.as_ref());
            JobForecast {
                id: log.name(waiting.job).into(),
                in_log: Some(waiting.job),
                user: log.user(waiting.job).into(),
                request: log.shape(waiting.job).describe(),
                promised: ahead(waiting.promised),
                started: ahead(waiting.started),
                ..self.job(main, course, hold, waiting.is_held)
            }
        };
        let mut jobs: Vec<JobForecast> = self.wanted.iter().enumerate().map(one).collect();
        jobs.sort_by_key(|job| job.starts[1].unwrap_or(Time::NEVER));
        let mut findings = outlook.notes();
        findings.extend(
            unmodelled(&jobs)
                .into_iter()
                .chain(self.beyond_horizon(main, &jobs))
                .chain(score(&jobs)),
        );
        if let Some(asked) = outlook.variants().first() {
            let course = self.wanted.len();
            let hold = |sample: &Sample| outlook.hold(None, sample.courses[course].seen.as_ref());
            let holds: Vec<Hold> = main.iter().map(hold).collect();
            let count =
                |own: &&Hold| holds.iter().filter(|other| other.reason == own.reason).count();
            let hold = holds.iter().max_by_key(count).cloned().unwrap_or_default();
            let own = self.job(main, course, hold, false);
            jobs.insert(0, JobForecast { id: NEW.into(), request: asked.request.clone(), ..own });
        }
        Forecast {
            now: outlook.now(),
            clock: log.clock,
            futures: self.futures,
            running: outlook.running(),
            waiting: outlook.waiting().len(),
            choices: self.choices(samples),
            jobs,
            findings,
        }
    }

    pub(super) fn range(&self, times: impl Iterator<Item = Time>) -> Range {
        let mut times: Vec<Time> = times.collect();
        OF_FUTURES.map(|percent| {
            let time = percentile(&mut times, percent).filter(|&time| time < Time::NEVER)?;
            let (ahead, outwards) = (time - self.outlook.now(), percent.cmp(&50) as i64);
            Some(ahead + Time(ahead.0.max(0) / 100 * MODEL_ERROR_PERCENT * outwards))
        })
    }

    fn job(&self, samples: &[Sample], course: usize, hold: Hold, is_held: bool) -> JobForecast {
        let courses = || samples.iter().map(|sample| &sample.courses[course]);
        let starts = self.range(courses().map(|course| course.start));
        let mut job = JobForecast {
            starts,
            reason: hold.reason,
            waits_for: hold.waits_for,
            ..JobForecast::default()
        };
        match courses().find_map(|course| course.fate) {
            _ if starts[1].is_some() => job.is_too_early = hold.is_unmodelled,
            Some(fate) if !is_held => {
                let (reason, waits_for) = match fate {
                    Fate::OverLimit => ("OverLimit", "a limit to be raised"),
                    _ => ("BadConstraints", "nodes that could hold it"),
                };
                (job.obstacle, job.waits_for) = (fate.describe().into(), waits_for.into());
                if job.reason == "None" {
                    job.reason = reason.into();
                }
            }
            _ => job.obstacle = format!("it waits for {}", job.waits_for),
        }
        job
    }

    fn choices(&self, samples: &[Sample]) -> Vec<Choice> {
        let courses = |variant: usize| {
            samples[variant * self.futures..][..self.futures]
                .iter()
                .filter_map(|sample| sample.courses.last())
        };
        let variants = self.outlook.variants().iter().enumerate();
        let mut choices: Vec<Choice> = variants
            .map(|(position, variant)| Choice {
                change: variant.change.clone(),
                condition: variant.condition.clone(),
                starts: self.range(courses(position).map(|course| course.start)),
                ends: self.range(courses(position).map(|course| course.end)),
                sooner_in: courses(position)
                    .zip(courses(0))
                    .filter(|(own, asked)| own.end + NOISE < asked.end)
                    .count(),
            })
            .collect();
        choices.retain(|choice| choice.change.is_empty() || choice.starts[1].is_some());
        choices.sort_by_key(|choice| choice.ends[1].unwrap_or(Time::NEVER));
        choices
    }

    fn beyond_horizon(&self, samples: &[Sample], jobs: &[JobForecast]) -> Option<Note> {
        let horizon = self.range(samples.iter().map(|sample| sample.horizon))[1]?;
        let late = jobs.iter().filter(|job| job.starts[2] > Some(horizon)).count();
        (late > 0).then(|| Note::new("forecast-horizon", format!(
            "New arrivals are drawn for the next {} only, so the ranges of {} that may start after that could end too early.",
            roughly(horizon),
            counted(late as f64, "job")
        )))
    }
}

fn unmodelled(jobs: &[JobForecast]) -> Option<Note> {
    let early = || jobs.iter().filter(|job| job.is_too_early);
    let reasons: BTreeSet<&str> = early().map(|job| job.reason.as_str()).collect();
    (!reasons.is_empty()).then(|| Note::new("forecast-unknown-rule", format!(
        "The scheduler holds {} by a rule that the files do not show ({}), so expect a later start. Add the tables of associations and QOS, and the reservations.",
        counted(early().count() as f64, "job"),
        Vec::from_iter(reasons).join("; ")
    )))
}

/// Where the log goes on: how good this forecast would have been.
fn score(jobs: &[JobForecast]) -> Option<Note> {
    let known: Vec<(Range, Time, Time)> =
        jobs.iter().filter_map(|job| Some((job.starts, job.starts[1]?, job.started?))).collect();
    let mut errors: Vec<Time> =
        known.iter().map(|&(_, median, real)| (median - real).max(real - median)).collect();
    let mut waits: Vec<Time> = known.iter().map(|known| known.2).collect();
    let (error, wait) = percentile(&mut errors, 50).zip(percentile(&mut waits, 50))?;
    let is_within = |(range, _, real): &&(Range, Time, Time)| {
        range[0] <= Some(*real) && range[2].is_none_or(|last| *real <= last)
    };
    Some(Note::new(
        "forecast-score",
        format!(
            "The rest of the log shows the starts of {}: {} lie within their ranges, where 80% should on average. The median error is {}, and the median wait {}. Jobs wait for the same things, so judge by several moments.",
            counted(known.len() as f64, "job"),
            share(known.iter().filter(is_within).count() as f64, known.len() as f64),
            roughly(error),
            roughly(wait),
        ),
    ))
}
