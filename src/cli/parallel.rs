//! Many runs on all cores. A session cannot cross threads, so each thread opens the inputs once for itself.

use super::args::Inputs;
use super::inputs::{self, Opened};
use super::progress::Bar;
use crate::model::{Report, Result, Results};
use crate::scenario::RunSpec;
use crate::scenario::sweep::Sweep;
use rayon::prelude::*;
use std::cell::OnceCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

thread_local! {
    static OWN: OnceCell<Result<Opened>> = const { OnceCell::new() };
}

pub fn measure(arguments: &Inputs, opened: &Opened, specs: &[RunSpec]) -> Vec<Result<Report>> {
    let (bar, done) = (Bar::new("simulating"), AtomicUsize::new(0));
    let one = |opened: &Opened, spec: &RunSpec| {
        let report =
            opened.session.start(spec)?.finish()?.anonymised_if(opened.is_anonymous).report;
        bar.show((done.fetch_add(1, Relaxed) + 1) as f64 / specs.len() as f64);
        Ok(report)
    };
    // A pipe can be read only once.
    if specs.len() == 1
        || rayon::current_num_threads() == 1
        || arguments.inputs.iter().any(|path| path.exists() && !path.is_file())
    {
        return specs.iter().map(|spec| one(opened, spec)).collect();
    }
    let in_thread = |spec| {
        OWN.with(|own| {
            one(own.get_or_init(|| inputs::open(arguments)).as_ref().map_err(Clone::clone)?, spec)
        })
    };
    specs.par_iter().with_max_len(1).map(in_thread).collect()
}

/// The runs of a sweep at these positions. A wrong setting is refused before anything runs.
pub fn sweep(
    arguments: &Inputs,
    opened: &Opened,
    sweep: &Sweep,
    positions: &[usize],
) -> Result<Results> {
    let specs: Vec<RunSpec> =
        positions.iter().map(|&position| sweep.runs[position].clone()).collect();
    specs.iter().try_for_each(|spec| opened.session.check(spec))?;
    let mut results = Results::new(sweep.grid.clone());
    for ((report, spec), &position) in
        measure(arguments, opened, &specs).into_iter().zip(&specs).zip(positions)
    {
        results.add(position, &spec.set, spec.seed, &report?);
    }
    Ok(results)
}
