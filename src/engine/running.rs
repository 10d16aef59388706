//! A simulation in progress, and what it leaves.

use super::no_effect;
use super::run_cache::RunCache;
use crate::kernel::{Checkpoints, Simulation};
use crate::kinds::{self, Dataset};
use crate::model::{Cluster, Note, Progress, Result, RunData};
use crate::report::Report;
use crate::scenario::Prepared;
use std::sync::Arc;

/// Kernel work between two looks at the clock or the progress bar: a millisecond or two.
const SLICE_OF_WORK: i64 = 200_000;

pub struct Running {
    prepared: Prepared,
    simulation: Simulation,
    history: Option<RunData>,
    /// The input's own, before any setting changed it.
    original: Arc<Cluster>,
    problems: Vec<Note>,
    caveat: Option<Note>,
    checkpoints: Option<Checkpoints>,
    cache: RunCache,
}

pub struct Finished {
    pub prepared: Prepared,
    pub replay: RunData,
    pub report: Report,
    pub checkpoints: Checkpoints,
}

impl Running {
    pub fn new(prepared: Prepared, dataset: &Dataset, cache: RunCache) -> Running {
        Running {
            simulation: prepared.simulation(),
            prepared,
            history: dataset.recorded(),
            original: dataset.cluster().cloned().unwrap_or_default(),
            problems: dataset.problems.clone(),
            caveat: dataset.simulable().ok().and_then(|input| input.caveat.clone()),
            checkpoints: None,
            cache,
        }
    }

    /// So that its jobs can be explained.
    pub fn keeping_checkpoints(self, keeps: bool) -> Running {
        Running { checkpoints: keeps.then(Checkpoints::default), ..self }
    }

    /// Simulates a little further; true once the run is over.
    pub fn advance(&mut self) -> bool {
        self.advance_by(SLICE_OF_WORK)
    }

    pub fn advance_by(&mut self, work: i64) -> bool {
        if let Some(checkpoints) = &mut self.checkpoints {
            checkpoints.offer(&mut self.simulation);
        }
        self.simulation.advance(work)
    }

    pub fn prepared(&self) -> &Prepared {
        &self.prepared
    }

    pub fn progress(&self) -> Progress {
        self.simulation.progress()
    }

    /// Makes a search take the best that it has so far, and the run's settings say so.
    pub fn take_best(&mut self) {
        if let Some(settings) = self.simulation.take_best() {
            // Those from before would search on.
            if let Some(checkpoints) = &mut self.checkpoints {
                *checkpoints = Checkpoints::default();
            }
            let spec = &mut self.prepared.spec;
            (spec.set, spec.digest) = (spec.set.overlaid(&settings), None);
        }
    }

    /// Simulates what is left, then audits and measures the run.
    pub fn finish(mut self) -> Result<Finished> {
        while !self.advance() {}
        let Running {
            mut prepared,
            simulation,
            history,
            original,
            problems,
            caveat,
            checkpoints,
            cache,
        } = self;
        let run = Arc::new(simulation.finish()?);
        let replay =
            RunData { workload: prepared.workload.clone(), cluster: prepared.cluster.clone(), run };
        let mut report = kinds::summarise(prepared.kind, &replay, history.as_ref());
        cache.keep_plans(&prepared, &replay.run);
        report.policy = prepared.spec.policy.clone();
        report.problems.extend(problems);
        report.findings.splice(
            ..0,
            caveat.into_iter().chain(no_effect::notes(&prepared.spec.set, &original, &replay)),
        );
        report.findings.splice(..0, prepared.notes.clone());
        report.changed_lines = prepared.changed_lines.clone();
        let saved = std::mem::replace(&mut prepared.spec.digest, report.digest.clone());
        if let Some(saved) = saved.filter(|saved| Some(saved) != report.digest.as_ref()) {
            let message = format!(
                "This run differs from the one that was shared (digest {saved}): the engine or the input has changed."
            );
            report.findings.insert(0, Note::new("digest-differs", message));
        }
        Ok(Finished { prepared, replay, report, checkpoints: checkpoints.unwrap_or_default() })
    }
}

/// For a policy outside the library.
#[cfg(not(any(target_arch = "wasm32", fuzzing)))]
impl Running {
    pub fn under(self, policy: Box<dyn crate::kernel::Policy>) -> Running {
        Running { simulation: self.prepared.simulation_under(policy), ..self }
    }

    pub fn workload(&self) -> &Arc<crate::model::Workload> {
        &self.prepared.workload
    }

    pub fn state(&self) -> &crate::kernel::State {
        self.simulation.state()
    }

    pub fn state_mut(&mut self) -> &mut crate::kernel::State {
        self.simulation.state_mut()
    }
}
