//! One future, while it is simulated.

use crate::kernel::{Policy, Simulation, State};
use crate::kinds::Future;
use crate::model::{Cause, Fate, JobId, Outcome, Result, Standing, Time, Workload};
use crate::scenario::Prepared;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Kernel work between two looks at who has started.
const SLICE_OF_WORK: i64 = 20_000;
/// A policy walks its queue to say why a job waits. It is asked for so many steps, and after that
/// only once for each user and partition.
const STEPS_FOR_REASONS: usize = 200_000;

pub type Seen = Option<(Cause, Standing)>;

/// What became of one job. `Time::NEVER` stands for never.
#[derive(Clone)]
pub struct Course {
    pub start: Time,
    pub end: Time,
    /// Why it was refused, if it was.
    pub fate: Option<Fate>,
    /// What the policy said of it at first, if it was asked and the job was in its queue.
    pub seen: Seen,
}

pub struct Sample {
    /// Of the waiting jobs that were asked for, and last of the new one.
    pub courses: Vec<Course>,
    pub horizon: Time,
}

pub struct Unfolding {
    simulation: Simulation,
    workload: Arc<Workload>,
    now: Time,
    /// By position among the courses.
    watched: Vec<Option<JobId>>,
    /// The jobs whose starts are still to come, and the new one until it ends.
    open: FxHashMap<JobId, usize>,
    /// The new job, how much of its run time its limit cuts off, and its latest attempt.
    new: Option<(JobId, Time, Option<usize>)>,
    /// The first of the watched jobs whose reason is still wanted.
    first_to_ask: usize,
    /// How many attempts and refusals have been looked at.
    counted: [usize; 2],
    sample: Sample,
}

impl Unfolding {
    /// `waiting` are positions in the future's rows. The new job's reason is always asked for.
    pub fn new(
        prepared: &Prepared,
        future: Future,
        now: Time,
        waiting: &[usize],
        wants_reasons: bool,
    ) -> Unfolding {
        let workload = prepared.workload.clone();
        let mut by_row = vec![None; workload.names.len()];
        workload.ids().for_each(|job| by_row[workload[job].row as usize] = Some(job));
        let rows = waiting.iter().map(|&position| future.rows[position]);
        let rows = rows.chain(future.new.map(|new| Some(new.0)));
        let watched: Vec<Option<JobId>> = rows.map(|row| by_row[row? as usize]).collect();
        let never = Course { start: Time::NEVER, end: Time::NEVER, fate: None, seen: None };
        Unfolding {
            simulation: prepared.simulation(),
            open: watched.iter().zip(0..).filter_map(|(job, at)| Some(((*job)?, at))).collect(),
            new: future.new.and_then(|(row, cut)| Some((by_row[row as usize]?, cut, None))),
            first_to_ask: if wants_reasons { 0 } else { waiting.len() },
            counted: [0; 2],
            sample: Sample { courses: vec![never; watched.len()], horizon: future.horizon },
            workload,
            now,
            watched,
        }
    }

    /// Simulates a little further; true once all that is watched is settled.
    pub fn advance(&mut self) -> bool {
        let Unfolding { simulation, workload, now, watched, first_to_ask, sample, .. } = self;
        let is_over = simulation.advance_while(SLICE_OF_WORK, |state, policy| {
            if *first_to_ask < watched.len() && state.now() >= *now {
                let first = std::mem::replace(first_to_ask, watched.len());
                ask(&watched[first..], &mut sample.courses[first..], workload, state, policy);
            }
            true
        });
        self.take_note();
        is_over || (self.open.is_empty() && self.first_to_ask == self.watched.len())
    }

    fn take_note(&mut self) {
        let (run, courses) = (self.simulation.so_far(), &mut self.sample.courses);
        for (index, attempt) in run.attempts.iter().enumerate().skip(self.counted[0]) {
            let Some(&position) = self.open.get(&attempt.job) else { continue };
            courses[position].start = courses[position].start.min(attempt.start);
            match &mut self.new {
                Some((job, _, latest)) if *job == attempt.job => *latest = Some(index),
                _ => _ = self.open.remove(&attempt.job),
            }
        }
        for left in &run.unstarted[self.counted[1]..] {
            if let Some(position) = self.open.remove(&left.job) {
                courses[position].fate = Some(left.fate);
            }
        }
        if let Some((job, cut, Some(latest))) = self.new
            && run.attempts[latest].outcome.is_final()
            && let Some(position) = self.open.remove(&job)
            && run.attempts[latest].outcome == Outcome::Completed
        {
            courses[position].end = run.attempts[latest].end + cut;
        }
        self.counted = [run.attempts.len(), run.unstarted.len()];
    }

    /// Simulates what is left.
    pub fn finish(mut self) -> Result<Sample> {
        while !self.advance() {}
        self.simulation.fault().map_or(Ok(self.sample), Err)
    }
}

fn ask(
    jobs: &[Option<JobId>],
    courses: &mut [Course],
    workload: &Workload,
    state: &State,
    policy: &dyn Policy,
) {
    let (mut asks_left, mut latest) =
        (STEPS_FOR_REASONS / jobs.len(), FxHashMap::<_, Seen>::default());
    for (job, course) in jobs.iter().zip(courses) {
        let Some(job) = job.filter(|&job| state.is_queued(job)) else { continue };
        let known =
            latest.entry((workload[job].user, workload.shape(job).partition())).or_default();
        if asks_left > 0 || known.is_none() {
            asks_left = asks_left.saturating_sub(1);
            *known = Some((policy.why_waiting(job, state), policy.standing(job, state)));
        }
        course.seen = known.clone();
    }
}
