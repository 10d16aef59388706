//! A simulation in progress, and what it leaves.

use super::run_cache::RunCache;
use crate::analysis::{self, withheld};
use crate::kernel::{Checkpoints, Simulation};
use crate::kinds::{self, Dataset, Kind};
use crate::model::{Note, Progress, Result, RunData};
use crate::report::Report;
use crate::scenario::Prepared;
use std::sync::Arc;

/// Kernel work between two looks at the clock or the progress bar: a millisecond or two.
const SLICE_OF_WORK: i64 = 200_000;

/// A simulation, and before it its baseline if it has one.
pub struct Running {
    prepared: Prepared,
    simulation: Simulation,
    baseline: Option<Box<Running>>,
    baseline_report: Option<Result<Report>>,
    /// The share of the work that was the baseline's.
    head_start: f64,
    history: Option<RunData>,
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
    pub fn new(prepared: Prepared, dataset: &Dataset) -> Running {
        let simulation = prepared.simulation();
        Running {
            prepared,
            simulation,
            baseline: None,
            baseline_report: None,
            head_start: 0.0,
            checkpoints: None,
            history: dataset.recorded(),
            cache: RunCache::default(),
            problems: dataset.problems.clone(),
            caveat: dataset.simulable().ok().and_then(|input| input.caveat.clone()),
        }
    }

    /// With a baseline that is still to be simulated, or that is known.
    pub fn against(
        self,
        baseline: Option<Running>,
        baseline_report: Option<Report>,
        cache: RunCache,
    ) -> Running {
        Running {
            baseline: baseline.map(Box::new),
            baseline_report: baseline_report.map(Ok),
            cache,
            ..self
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
        if let Some(baseline) = self.baseline.take_if(|baseline| baseline.advance()) {
            self.head_start = 0.5;
            self.baseline_report = Some(baseline.finish().map(|finished| finished.report));
        }
        if self.baseline.is_some() {
            return false;
        }
        if matches!(self.baseline_report, Some(Err(_))) {
            return true;
        }
        if let Some(checkpoints) = &mut self.checkpoints {
            checkpoints.offer(&mut self.simulation);
        }
        self.simulation.advance(work)
    }

    pub fn progress(&self) -> Progress {
        let own = self.simulation.progress();
        match &self.baseline {
            Some(baseline) => (baseline.progress().done / 2.0).into(),
            None => Progress { done: self.head_start + (1.0 - self.head_start) * own.done, ..own },
        }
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
            baseline_report,
            history,
            problems,
            caveat,
            cache,
            checkpoints,
            ..
        } = self;
        let baseline_report = baseline_report.transpose()?;
        let run = Arc::new(simulation.finish()?);
        let replay =
            RunData { workload: prepared.workload.clone(), cluster: prepared.cluster.clone(), run };
        let mut report = kinds::summarise(prepared.kind, &replay, history.as_ref());
        cache.keep(&prepared, &report, &replay.run);
        if let Some(baseline) = baseline_report {
            analysis::against_baseline(&mut report, &baseline);
        }
        report.policy = prepared.spec.policy.clone();
        report.problems.extend(problems);
        report.findings.splice(..0, caveat);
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

#[cfg(not(target_arch = "wasm32"))]
impl Finished {
    pub fn anonymised_if(self, anonymous: bool) -> Finished {
        if !anonymous {
            return self;
        }
        let replay = self.replay.anonymised();
        Finished {
            report: anonymous_report(self.prepared.kind, &self.report, &replay),
            replay,
            ..self
        }
    }
}

/// Findings name jobs, so a simulation's are made anew from its anonymised replay, and a record's are left out.
pub fn anonymous_report(kind: &dyn Kind, report: &Report, replay: &RunData) -> Report {
    let findings = if report.policy.is_some() {
        kinds::summarise(kind, replay, None).findings
    } else {
        withheld(&report.findings)
    };
    Report { findings, problems: withheld(&report.problems), ..report.clone() }
}
