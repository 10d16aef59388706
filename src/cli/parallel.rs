//! Many runs on all cores. The threads share the input, which no run changes.

use super::inputs::Opened;
use super::progress::Bar;
use crate::model::Result;
use crate::report::{Report, Results};
use crate::scenario::RunSpec;
use crate::scenario::sweep::Sweep;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub fn measure(opened: &Opened, specs: &[RunSpec]) -> Vec<Result<Report>> {
    let (bar, done) = (Bar::new("simulating"), AtomicUsize::new(0));
    let one = |spec: &RunSpec| {
        let report =
            opened.session.start(spec)?.finish()?.anonymised_if(opened.is_anonymous).report;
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
