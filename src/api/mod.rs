//! The library's public interface. Every name here is promised to later releases.

mod stepping;

pub use stepping::{Job, Policy, Simulation};

use crate::cli::{self, Opened};
use crate::engine::Finished;
use crate::kinds::Kind;
use crate::model::RunData;
use crate::model::columns::Values;
use crate::report::Report;
use crate::scenario::link::Link;
use crate::scenario::{self, RunSpec};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// Why an input, a setting or a policy's action was refused.
#[derive(Debug)]
pub struct Error(crate::model::Error);

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl std::error::Error for Error {}

type Result<T> = std::result::Result<T, Error>;

/// Open files. Cloning is cheap, and threads can share them.
#[derive(Clone)]
pub struct Input(Arc<Opened>);

/// A policy, its settings and a seed. The default is the input as it is, under the policy that fits it.
#[derive(Clone, Debug, Default)]
pub struct Scenario {
    spec: RunSpec,
    /// Otherwise a link keeps its own seed.
    has_seed: bool,
}

impl Scenario {
    /// With a built-in policy, by its name.
    pub fn policy(self, name: &str) -> Scenario {
        Scenario { spec: RunSpec { policy: Some(name.into()), ..self.spec }, ..self }
    }

    /// With a setting, as `--set` takes it.
    pub fn set(mut self, key: &str, value: impl ToString) -> Scenario {
        self.spec.set.set(key, value);
        self
    }

    /// With this seed for all that is random.
    pub fn seed(self, seed: u64) -> Scenario {
        Scenario { spec: RunSpec { seed, ..self.spec }, has_seed: true }
    }
}

impl Input {
    /// Opens what the command line takes: files, a folder, `example:NAME`, a scenario file or a link.
    pub fn open(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Input> {
        let paths = inputs.into_iter().map(|path| path.as_ref().to_owned()).collect();
        cli::open_paths(paths).map(|opened| Input(Arc::new(opened))).map_err(Error)
    }

    /// Simulates a built-in policy. A link's or a scenario file's own run is what the scenario changes.
    pub fn run(&self, Scenario { spec: own, has_seed }: &Scenario) -> Result<Run> {
        let saved = self.0.saved_run().cloned().unwrap_or_default();
        let saved = own.policy.as_ref().map_or_else(|| saved.clone(), |name| saved.under(name));
        let seed = if *has_seed { own.seed } else { saved.seed };
        let spec = RunSpec { set: saved.set.overlaid(&own.set), seed, digest: None, ..saved };
        self.run_of(self.0.simulate(&spec))
    }

    /// Simulates your own policy, on the jobs and machines that the scenario's settings give.
    pub fn run_policy(&self, scenario: &Scenario, policy: &mut impl Policy) -> Result<Run> {
        let mut simulation = self.begin(scenario)?;
        while simulation.advance() {
            policy.schedule(&mut simulation)?;
        }
        simulation.finish()
    }

    /// The same, for a caller that drives the loop itself.
    pub fn begin(&self, scenario: &Scenario) -> Result<Simulation> {
        Simulation::new(self, scenario).map_err(Error)
    }

    /// For the Python package, and not promised: a copy whose work ends early once `stop` is set.
    #[doc(hidden)]
    pub fn stopping_on(&self, stop: &Arc<std::sync::atomic::AtomicBool>) -> Input {
        Input(Arc::new(self.0.stopping_on(stop)))
    }

    /// For the Python package, and not promised: the JSON of a command, given its options.
    #[doc(hidden)]
    pub fn ask(&self, command: &[String]) -> Result<String> {
        cli::answer(&self.0, command).map_err(Error)
    }

    fn run_of(&self, finished: crate::model::Result<Finished>) -> Result<Run> {
        let Finished { prepared, replay, report, .. } = finished.map_err(Error)?;
        Ok(Run {
            input: self.clone(),
            spec: prepared.spec,
            kind: prepared.kind,
            replay,
            report,
            is_own: false,
        })
    }
}

/// A finished and audited simulation.
pub struct Run {
    input: Input,
    spec: RunSpec,
    kind: &'static dyn Kind,
    replay: RunData,
    report: Report,
    is_own: bool,
}

/// One value for each job, in order of submission.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// Times are in seconds. NaN stands for no value, as for the start of a job that never started.
    Numbers(Vec<f64>),
    /// Empty for no value.
    Texts(Vec<String>),
}

impl Run {
    /// By its JSON key, such as `mean_wait_s` or `utilization.cpu`.
    pub fn figure(&self, key: &str) -> Option<f64> {
        self.report.figures.iter().find(|figure| figure.key == key).map(|figure| figure.value)
    }

    /// A hash of the whole schedule.
    pub fn digest(&self) -> &str {
        self.report.digest.as_deref().unwrap_or_default()
    }

    /// What `schedarium run --json` prints of this one run, without the further seeds of an ensemble.
    pub fn to_json(&self) -> String {
        self.report.to_json().to_string()
    }

    /// The job columns of the `jobs` export, by key.
    pub fn columns(&self) -> Vec<(&'static str, Column)> {
        let (data, mut all) = (&self.replay, Vec::new());
        let rows: Vec<_> = data.rows().collect();
        for column in crate::export::job_columns(data) {
            let values = match column.values {
                Values::Category(_) | Values::Text(_) => Column::Texts(
                    rows.iter().map(|&row| column.text(row).unwrap_or_default().into()).collect(),
                ),
                _ => Column::Numbers(
                    rows.iter().map(|&row| column.number(row).unwrap_or(f64::NAN)).collect(),
                ),
            };
            all.push((column.key, values));
        }
        all
    }

    /// The URL fragment that opens it in the page. A policy of your own has none.
    pub fn link(&self) -> Option<String> {
        let (session, runs) = (&self.input.0.session, vec![self.spec.clone()]);
        let (inputs, period) = (session.inputs.clone(), session.period.clone());
        let scenario = scenario::Scenario { inputs, runs, period, baseline: None };
        (!self.is_own).then(|| Link { shown: 1, scenario, view: None }.to_fragment())
    }

    /// Its utilization and queue over time, as SVG.
    pub fn chart(&self) -> Result<String> {
        let Run { spec, kind, replay, report, .. } = self;
        let view = crate::engine::RunView::new(*kind, replay.clone(), spec.label(), report.clone());
        view.output("charts-svg", None)
            .map(|bytes| String::from_utf8_lossy(&bytes).into())
            .map_err(Error)
    }
}
