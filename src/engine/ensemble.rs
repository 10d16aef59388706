//! The further runs that make an answer about a real log firm: other seeds of it, and for a what-if,
//! the baseline under each. This only keeps the books; the caller simulates, in any order.

use super::{Finished, Session};
use crate::analysis::effect::{self, Member};
use crate::analysis::winners;
use crate::model::RunData;
use crate::report::Report;
use crate::scenario::{Prepared, RunSpec};
use crate::what_if::jobs::JITTER;
use std::sync::Arc;

/// An ensemble has as many seeds as make about this many jobs, within the bounds below: chance
/// averages out within a long log, and each of its runs takes longer.
const JOBS_IN_ALL: usize = 100_000;
const MOST_SEEDS: usize = 16;
const FEWEST_FOR_AN_INTERVAL: usize = 3;

/// Seed by seed: the baseline, and then the what-if if there is one.
type Runs = Vec<(RunSpec, Option<Arc<Member>>)>;

pub struct Ensemble {
    log: Option<RunData>,
    /// The run itself.
    replay: RunData,
    runs: Runs,
    runs_per_seed: usize,
}

impl Ensemble {
    /// `None` where there is nothing to add: without a log or proposed files, or for a run that changes nothing and has no chance in it.
    pub fn of(
        session: &Session,
        Finished { prepared, replay, report, .. }: &Finished,
        seeds: Option<usize>,
    ) -> Option<Ensemble> {
        let (runs, runs_per_seed) = plan(session, prepared, seeds)?;
        let log = session.dataset.recorded();
        let mut ensemble = Ensemble { log, replay: replay.clone(), runs, runs_per_seed };
        ensemble.record(session, runs_per_seed - 1, Member::of(replay, report));
        Some(ensemble)
    }

    /// What `missing` will give once this run has finished.
    pub fn upcoming(session: &Session, prepared: &Prepared) -> Vec<RunSpec> {
        let Some((mut runs, runs_per_seed)) = plan(session, prepared, None) else {
            return Vec::new();
        };
        runs.remove(runs_per_seed - 1);
        runs.into_iter().filter(|run| run.1.is_none()).map(|run| run.0).collect()
    }

    /// The runs that are still to be made, with their positions.
    pub fn missing(&self) -> impl Iterator<Item = (usize, &RunSpec)> {
        self.runs
            .iter()
            .enumerate()
            .filter(|(_, run)| run.1.is_none())
            .map(|(position, run)| (position, &run.0))
    }

    pub fn record(&mut self, session: &Session, position: usize, member: Member) {
        let (spec, slot) = &mut self.runs[position];
        let member = slot.insert(Arc::new(member));
        if position.is_multiple_of(self.runs_per_seed) {
            session.cache.keep_member(spec, member.clone());
        }
    }

    /// The run's own report, with what the seeds that are complete say.
    pub fn report(&self, own: &Report) -> Report {
        let mut report = own.clone();
        let known: Vec<&Member> = self.runs.iter().map_while(|run| run.1.as_deref()).collect();
        match (self.runs_per_seed, known.as_chunks().0, &self.log) {
            (1, _, Some(log)) => _ = effect::state_error(log, &known, &mut report),
            (1, ..) | (_, [], _) => {}
            (_, pairs, log) => {
                effect::state_effect(log.as_ref(), &self.replay.workload, pairs, &mut report);
                if !report.changed_lines.is_empty() {
                    report.breakdowns = winners::breakdowns(&self.replay, pairs);
                }
            }
        }
        report
    }
}

/// The runs, with those that are known already, and how many each seed has.
fn plan(session: &Session, prepared: &Prepared, seeds: Option<usize>) -> Option<(Runs, usize)> {
    let (spec, log) =
        (RunSpec { digest: None, ..prepared.spec.clone() }, session.dataset.recorded());
    if log.is_none() && spec.proposed.is_empty() {
        return None;
    }
    // The baseline must have the same jobs, arriving at the same times.
    let generator = session.example.map_or(&[][..], |_| session.dataset.kind.about().generator);
    let mut baseline = RunSpec { set: spec.set.clone(), ..spec.unchanged() };
    baseline
        .set
        .0
        .retain(|key, _| key == JITTER.key || generator.iter().any(|param| param.key == key));
    let jobs = log.as_ref().map_or(&prepared.workload, |log| &log.workload);
    let is_what_if = spec != baseline;
    let jitter =
        if is_what_if { session.what_if_jitter_for(&spec) } else { session.jitter_for(&spec) };
    let is_modelled = session.dataset.kind.about().is_twin && jitter.is_none();
    if !jobs.has_waits() || !prepared.workload.has_waits() || !(is_what_if || is_modelled) {
        return None;
    }
    let fewest = if is_what_if { FEWEST_FOR_AN_INTERVAL } else { 1 };
    let seeds = seeds.unwrap_or((JOBS_IN_ALL / jobs.jobs.len().max(1)).clamp(fewest, MOST_SEEDS));
    let sides = if is_what_if { vec![baseline, spec] } else { vec![spec] };
    let mut runs = Vec::new();
    for step in 0..seeds as u64 {
        for side in &sides {
            let run = RunSpec { seed: side.seed.wrapping_add(step), ..side.clone() };
            let run = run.jittered(jitter.filter(|_| step > 0));
            let known = session.cache.member(&run);
            runs.push((run, known));
        }
    }
    Some((runs, sides.len()))
}
