//! Many runs on all cores. The threads share the input, which no run changes.

use super::inputs::Opened;
use super::progress::Bar;
use crate::analysis::effect::Member;
use crate::engine::{Ensemble, Finished};
use crate::model::Result;
use crate::report::{Report, Results};
use crate::scenario::RunSpec;
use crate::scenario::sweep::Sweep;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub fn measure(opened: &Opened, specs: &[RunSpec]) -> Vec<Result<Report>> {
    let (bar, done) = (Bar::new("simulating"), AtomicUsize::new(0));
    let one = |spec: &RunSpec| {
        let mut finished = opened.simulate(spec)?;
        // Each run of a sweep has a seed of its own, so a what-if is stated against that seed's baseline alone.
        if opened.session.dataset.kind.about().is_twin {
            finished = with_ensemble(opened, finished, Some(1))?;
        }
        let report = finished.anonymised_if(opened.is_anonymous).report;
        bar.show((done.fetch_add(1, Relaxed) + 1) as f64 / specs.len() as f64);
        Ok(report)
    };
    specs.par_iter().with_max_len(1).map(one).collect()
}

/// The runs of a sweep at these positions. A wrong setting is refused before anything runs.
pub fn sweep(opened: &Opened, sweep: &Sweep, positions: &[usize]) -> Result<Results> {
    let specs: Vec<RunSpec> =
        positions.iter().map(|&position| sweep.runs[position].clone()).collect();
    specs.iter().try_for_each(|spec| opened.session.check(spec))?;
    let mut results = Results::new(sweep.grid.clone());
    for ((report, spec), &position) in
        measure(opened, &specs).into_iter().zip(&specs).zip(positions)
    {
        results.add(position, &spec.set, spec.seed, &report?);
    }
    Ok(results)
}

/// Adds to a run's report what its ensemble says, if it has one.
pub fn with_ensemble(opened: &Opened, finished: Finished, seeds: Option<u16>) -> Result<Finished> {
    let session = &opened.session;
    let Some(mut ensemble) = Ensemble::of(session, &finished, seeds.map(usize::from)) else {
        return Ok(finished);
    };
    let missing: Vec<(usize, RunSpec)> =
        ensemble.missing().map(|(position, spec)| (position, spec.clone())).collect();
    let (bar, done) = (Bar::new("other seeds"), AtomicUsize::new(0));
    let one = |(position, spec): &(usize, RunSpec)| {
        let run = opened.simulate(spec)?;
        bar.show((done.fetch_add(1, Relaxed) + 1) as f64 / missing.len() as f64);
        Ok((*position, Member::of(&run.replay, &run.report)))
    };
    // Starting threads would take longer than a single short run.
    let members: Result<Vec<_>> = if missing.len() > 1 {
        missing.par_iter().with_max_len(1).map(one).collect()
    } else {
        missing.iter().map(one).collect()
    };
    for (position, member) in members? {
        ensemble.record(session, position, member);
    }
    Ok(Finished { report: ensemble.report(&finished.report), ..finished })
}
