//! A simulation in progress, and what it leaves.

use super::memory::Memory;
use crate::kernel::{Checkpoints, Simulation, Ties};
use crate::model::{Dataset, Note, Progress, Replay, Report, Result, withheld};
use crate::scenario::Prepared;
use crate::{analysis, policy};
use std::rc::Rc;

/// Kernel work between two looks at the clock or the progress bar: a millisecond or two.
const SLICE_OF_WORK: i64 = 200_000;

/// A simulation, and before it its baseline if it has one.
pub struct Running {
    prepared: Prepared,
    simulation: Simulation,
    baseline: Option<Box<Running>>,
    baseline_report: Option<Report>,
    /// The share of the work that was the baseline's.
    head_start: f64,
    history: Option<Replay>,
    problems: Vec<Note>,
    caveat: Option<Note>,
    checkpoints: Option<Checkpoints>,
    memory: Memory,
}

pub struct Finished {
    pub prepared: Prepared,
    pub replay: Replay,
    pub report: Report,
    pub checkpoints: Checkpoints,
}

impl Running {
    pub fn new(prepared: Prepared, dataset: &Dataset) -> Running {
        let policy = prepared.entry.instantiate(&prepared.setup());
        let per_event = prepared.settings.text(&policy::TIES) == "per-event";
        let ties = if per_event { Ties::PerEvent } else { Ties::Instant };
        let simulation =
            Simulation::new(prepared.workload.clone(), prepared.cluster.clone(), policy, ties);
        Running {
            prepared,
            simulation,
            baseline: None,
            baseline_report: None,
            head_start: 0.0,
            checkpoints: None,
            history: dataset.recorded(),
            memory: Memory::default(),
            problems: dataset.problems.clone(),
            caveat: dataset.caveat.clone(),
        }
    }

    /// With a baseline that is still to be simulated, or that is known.
    pub(super) fn against(
        self,
        baseline: Option<Running>,
        baseline_report: Option<Report>,
        memory: Memory,
    ) -> Running {
        Running { baseline: baseline.map(Box::new), baseline_report, memory, ..self }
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
            self.baseline_report = baseline.finish().ok().map(|finished| finished.report);
        }
        if self.baseline.is_some() {
            return false;
        }
        self.checkpoints.iter_mut().for_each(|checkpoints| checkpoints.offer(&mut self.simulation));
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
    pub fn settle(&mut self) {
        if let Some(settings) = self.simulation.settle() {
            // Those from before would search on.
            self.checkpoints
                .iter_mut()
                .for_each(|checkpoints| *checkpoints = Checkpoints::default());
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
            memory,
            checkpoints,
            ..
        } = self;
        let run = Rc::new(simulation.finish()?);
        let replay =
            Replay { workload: prepared.workload.clone(), cluster: prepared.cluster.clone(), run };
        let mut report = analysis::summarise(&replay, history.as_ref());
        memory.keep(&prepared.spec, &report, &replay.run);
        baseline_report
            .into_iter()
            .for_each(|baseline| analysis::against_baseline(&mut report, &baseline));
        report.policy = prepared.spec.policy.clone();
        report.problems.extend(problems);
        report.findings.splice(..0, caveat);
        let saved = std::mem::replace(&mut prepared.spec.digest, report.digest.clone());
        if let Some(saved) = saved.filter(|saved| Some(saved) != report.digest.as_ref()) {
            let message = format!(
                "This run differs from the one that was shared (digest {saved}): the engine or the input has changed."
            );
            report.findings.insert(0, Note::new(message));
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
        Finished { report: anonymous_report(&self.report, &replay), replay, ..self }
    }
}

/// Findings name jobs, so a simulation's are made anew from its anonymised replay, and a record's are left out.
pub fn anonymous_report(report: &Report, replay: &Replay) -> Report {
    let findings = if report.policy.is_some() {
        analysis::summarise(replay, None).findings
    } else {
        withheld(&report.findings)
    };
    Report { findings, problems: withheld(&report.problems), ..report.clone() }
}
