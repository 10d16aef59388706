//! One open input, and the simulations made of it.

use super::OpenFile;
use super::memory::Memory;
use crate::generate::{self, Example};
use crate::kernel::{Simulation, Ties};
use crate::model::{Dataset, Note, Progress, Replay, Report, Result, Settings};
use crate::scenario::{self, Input, Prepared, RunSpec};
use crate::{analysis, formats, policy};
use std::rc::Rc;

/// Kernel work between two looks at the clock or the progress bar: a millisecond or two.
const SLICE_OF_WORK: i64 = 200_000;

pub struct Session {
    pub inputs: Vec<Input>,
    /// By input.
    pub formats: Vec<&'static str>,
    pub dataset: Dataset,
    pub example: Option<&'static Example>,
    memory: Memory,
}

impl Session {
    pub fn of_files(files: Vec<OpenFile>) -> Result<Session> {
        let (inputs, parsed): (_, Vec<_>) =
            files.into_iter().map(|file| (Input::File(file.reference), file.parsed)).unzip();
        let formats = parsed.iter().map(|file| file.format.name).collect();
        let mut dataset = formats::combine(parsed)?;
        generate::complete(&mut dataset);
        Ok(Session { inputs, formats, dataset, example: None, memory: Memory::default() })
    }

    pub fn of_example(name: &str) -> Result<Session> {
        let example = generate::find(name)?;
        let (inputs, dataset) =
            (vec![Input::Example(example.name.into())], example.dataset(&Settings::default()));
        Ok(Session {
            inputs,
            formats: vec!["example"],
            dataset,
            example: Some(example),
            memory: Memory::default(),
        })
    }

    pub fn inspect(&self) -> Report {
        let formats = self.formats.iter().map(|name| name.to_string()).collect();
        Report { formats, ..analysis::inspect(&self.dataset) }
    }

    /// For a what-if on a Slurm log: the run to state it against, which changes no setting.
    fn baseline_for(&self, spec: &RunSpec) -> Option<RunSpec> {
        let is_slurm_log = self
            .dataset
            .trace
            .as_ref()
            .is_some_and(|trace| trace.workload.slurm.is_some() && trace.recorded.is_some());
        (is_slurm_log && !spec.set.is_empty()).then(|| RunSpec {
            set: Settings::default(),
            digest: None,
            ..spec.clone()
        })
    }

    pub fn start(&self, spec: &RunSpec) -> Result<Running> {
        let mut prepared = scenario::prepare(&self.dataset, self.example, spec)?;
        prepared.known_plans = self.memory.plans(&prepared.spec);
        let wanted = self.baseline_for(&prepared.spec);
        let baseline_report = wanted.as_ref().and_then(|baseline| self.memory.report(baseline));
        let baseline =
            wanted.filter(|_| baseline_report.is_none()).map(|baseline| self.start(&baseline));
        Ok(Running {
            baseline: baseline.transpose()?.map(Box::new),
            baseline_report,
            memory: self.memory.clone(),
            ..Running::new(prepared, &self.dataset)
        })
    }
}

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
    memory: Memory,
}

pub struct Finished {
    pub prepared: Prepared,
    pub replay: Replay,
    pub report: Report,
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
            history: dataset.recorded(),
            memory: Memory::default(),
            problems: dataset.problems.clone(),
            caveat: dataset.caveat.clone(),
        }
    }

    /// Simulates a little further; true once the run is over.
    pub fn advance(&mut self) -> bool {
        if let Some(baseline) = self.baseline.take_if(|baseline| baseline.advance()) {
            self.head_start = 0.5;
            self.baseline_report = baseline.finish().ok().map(|finished| finished.report);
        }
        self.baseline.is_none() && self.simulation.advance(SLICE_OF_WORK)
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
        Ok(Finished { prepared, replay, report })
    }
}
