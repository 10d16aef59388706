//! Explains a job by simulating its wait again, from the last checkpoint before it.

mod causes;
mod decision;

use crate::kernel::{Checkpoints, Policy, Simulation, State};
use crate::model::units::share;
use crate::model::{Allocation, Error, Explanation, JobId, Result, RunData, Span, Stretch, Time};
use indexmap::IndexMap;

/// The policy is asked at most this often during one wait.
const LOOKS: i64 = 2000;
const STRETCHES_TOLD: usize = 6;

pub struct Explaining {
    pub job: JobId,
    replay: RunData,
    simulation: Simulation,
    /// From eligible to its first start, or to being dropped.
    wait: Span,
    attempt: Option<usize>,
    next_look: Time,
    stretches: Vec<Stretch>,
    is_over: bool,
}

impl Explaining {
    pub fn new(replay: &RunData, checkpoints: &Checkpoints, job: JobId) -> Result<Explaining> {
        let run = &replay.run;
        let attempt = run.attempts.iter().position(|attempt| attempt.job == job);
        let left = run.unstarted.iter().position(|left| left.job == job);
        let started =
            attempt.map(|index| Span::new(run.attempts[index].queued, run.attempts[index].start));
        let missing = || Error::input("that job is not in this run");
        let wait = started.or(left.map(|index| run.unstarted[index].span)).ok_or_else(missing)?;
        let mut simulation = checkpoints
            .resume(run, wait.from, [attempt, left].map(|count| count.unwrap_or(usize::MAX)))
            .ok_or_else(missing)?;
        simulation.watch(job);
        let stretches = causes::before_the_queue(replay, job, wait.from);
        Ok(Explaining {
            job,
            replay: replay.clone(),
            simulation,
            wait,
            attempt,
            next_look: wait.from,
            stretches,
            is_over: false,
        })
    }

    /// Replays for about so much work; true once the decision is reached.
    pub fn advance(&mut self, work: i64) -> bool {
        let Explaining { job, replay, simulation, wait, next_look, stretches, .. } = self;
        let mut look = |state: &State, policy: &dyn Policy| {
            if state.now() >= *next_look && state.now() < wait.to && state.is_queued(*job) {
                *next_look = state.now() + Time(wait.length().0 / LOOKS);
                let (cause, detail) =
                    causes::describe(policy.why_waiting(*job, state), *job, state, replay);
                let standing = policy.standing(*job, state);
                if stretches
                    .last()
                    .is_none_or(|last| last.cause != cause || last.reason != standing.reason)
                {
                    let from_s = state.now().as_seconds();
                    if let Some(last) = stretches.last_mut() {
                        last.to_s = from_s;
                    }
                    stretches.push(Stretch {
                        from_s,
                        to_s: wait.to.as_seconds(),
                        cause: cause.into(),
                        detail: detail + &causes::tell_standing(&standing),
                        reason: standing.reason,
                        priority: standing.priority,
                    });
                }
            }
            state.is_watched(*job)
        };
        self.is_over = self.is_over || simulation.advance_while(work, &mut look);
        self.is_over
    }

    /// As far as the replay has come.
    pub fn explanation(&self) -> Explanation {
        let RunData { workload, run, .. } = &self.replay;
        let mut told = Explanation {
            job: workload.name(self.job).into(),
            stretches: self.stretches.clone(),
            unfinished: !self.is_over,
            ..Explanation::default()
        };
        told.sentences = self.tell_wait();
        if self.is_over
            && let Some(watch) = self.simulation.state().watched()
        {
            let recorded: &[Allocation] =
                self.attempt.map_or(&[], |attempt| run.allocations_of(attempt));
            // A job that was still waiting at the end was never decided on.
            let matches =
                watch.decision.as_ref().map_or(self.attempt.is_none(), |(time, parts)| {
                    *time == self.wait.to && parts == recorded
                });
            told.replay_matches = Some(matches);
            decision::tell(&self.replay, self.job, self.attempt, &watch.reasons, &mut told);
            told.sentences.extend((!matches).then(|| "The replay came to another decision than the run. This is a fault in Schedarium.".into()));
        }
        told
    }

    fn tell_wait(&self) -> Vec<String> {
        let (clock, length) =
            (self.replay.workload.clock, |stretch: &Stretch| stretch.to_s - stretch.from_s);
        // As in every figure, the wait counts from when the job became eligible.
        let eligible =
            self.stretches.partition_point(|stretch| stretch.to_s <= self.wait.from.as_seconds());
        let (held, stretches) = self.stretches.split_at(eligible);
        let tell_hold = |hold: &Stretch| {
            format!(
                "It became eligible {} after its submission, which does not count as waiting: {}",
                clock.unit().format(length(hold)),
                hold.detail
            )
        };
        let mut sentences: Vec<String> =
            held.iter().filter(|hold| length(hold) > 0.0).map(tell_hold).collect();
        let whole: f64 = stretches.iter().map(length).sum();
        if whole == 0.0 {
            sentences
                .insert(0, if self.is_over { "It did not wait." } else { "Replaying…" }.into());
            return sentences;
        }
        let mut totals = IndexMap::<&str, f64>::new();
        stretches
            .iter()
            .for_each(|stretch| *totals.entry(&stretch.cause).or_default() += length(stretch));
        totals.sort_by(|_, a, _, b| b.total_cmp(a));
        let parts: Vec<String> = totals
            .iter()
            .map(|(cause, &seconds)| {
                if totals.len() == 1 {
                    format!("for {cause}")
                } else {
                    format!("{} for {cause}", share(seconds, whole))
                }
            })
            .collect();
        sentences.insert(
            0,
            format!("It waited {}, {}.", clock.length(self.wait.length()), parts.join(", ")),
        );
        let mut longest: Vec<&Stretch> = stretches.iter().collect();
        longest.sort_by(|a, b| length(b).total_cmp(&length(a)));
        longest.truncate(STRETCHES_TOLD);
        longest.sort_by(|a, b| a.from_s.total_cmp(&b.from_s));
        let mut previous = "";
        sentences.extend(longest.iter().map(|s| {
            let repeats = std::mem::replace(&mut previous, &s.detail) == s.detail;
            format!(
                "From {}, for {}: {}",
                clock.instant(Time::from_seconds(s.from_s)),
                clock.unit().format(length(s)),
                if repeats { "likewise." } else { &s.detail }
            )
        }));
        sentences.extend(
            (stretches.len() > STRETCHES_TOLD)
                .then(|| format!("Those are the longest of {} stretches.", stretches.len())),
        );
        sentences
    }
}
