//! One open input, and the simulations made of it.

use super::run_cache::RunCache;
use super::{Finished, OpenFile, RunView, Running};
use crate::generate::Example;
use crate::kinds::{self, Dataset, registry};
use crate::model::{Error, Period, Result, Settings};
use crate::report::Report;
use crate::scenario::{self, Delays, Input, MAX_EMBEDDED_BYTES, RunSpec};
use crate::what_if::hardware;

pub struct Session {
    pub inputs: Vec<Input>,
    /// By input.
    pub formats: Vec<&'static str>,
    pub dataset: Dataset,
    /// What its figures cover, if the user chose that.
    pub period: Period,
    pub example: Option<&'static Example>,
    pub(super) cache: RunCache,
    /// The inputs with their contents.
    embedded: Option<Vec<Input>>,
}

impl Session {
    pub fn of_files(files: Vec<OpenFile>) -> Result<Session> {
        let is_small =
            files.iter().map(|file| file.reference.bytes).sum::<u64>() <= MAX_EMBEDDED_BYTES;
        let embed =
            |file: &OpenFile| Some(Input::File(file.reference.embedding(file.bytes.as_ref()?)));
        let embedded = if is_small { files.iter().map(embed).collect() } else { None };
        let (inputs, parsed): (_, Vec<_>) =
            files.into_iter().map(|file| (Input::File(file.reference), file.parsed)).unzip();
        let formats = parsed.iter().map(|file| file.format.name).collect();
        let dataset = kinds::combine(parsed)?;
        Ok(Session {
            inputs,
            formats,
            dataset,
            example: None,
            embedded,
            cache: RunCache::default(),
            period: Period::default(),
        })
    }

    pub fn of_example(name: &str) -> Result<Session> {
        let (kind, example) = registry::example(name)?;
        let (inputs, dataset) = (
            vec![Input::Example(example.name.into())],
            Dataset::of_example(kind, example, &Settings::default()),
        );
        Ok(Session {
            inputs,
            formats: vec!["example"],
            dataset,
            example: Some(example),
            embedded: None,
            cache: RunCache::default(),
            period: Period::default(),
        })
    }

    pub fn cover(&mut self, period: &Period) -> Result<()> {
        if *period != self.period {
            let chosen = super::period::resolve(period, &self.dataset)?;
            self.dataset.edit_coverage(|coverage| coverage.chosen = chosen);
            (self.period, self.cache) = (period.clone(), RunCache::default());
        }
        Ok(())
    }

    pub fn inspect(&self) -> Report {
        let formats = self.formats.iter().map(|name| name.to_string()).collect();
        Report { formats, ..self.dataset.inspect() }
    }

    pub fn title(&self) -> String {
        let names = self.inputs.iter().map(|input| match input {
            Input::File(file) => file.name.as_str(),
            Input::Example(_) => self.example.map_or("", |example| example.question),
        });
        names.collect::<Vec<_>>().join(" + ")
    }

    pub fn embedded_inputs(&self) -> Result<Vec<Input>> {
        self.embedded.clone().ok_or_else(|| {
            Error::usage(
                "only files can be put into a link, and only 48 KiB together; gzip them first",
            )
        })
    }

    /// The settings that size the cluster, with their values.
    pub fn sizes(&self) -> Vec<(String, u64)> {
        let Some(cluster) = self.dataset.cluster() else { return Vec::new() };
        if cluster.count_only {
            return vec![(hardware::PROCESSORS.key.into(), cluster.capacity()[0] as u64 / 1000)];
        }
        cluster
            .groups
            .iter()
            .zip(cluster.group_sizes())
            .map(|(group, size)| (hardware::group_key(&group.name, &hardware::COUNT), size as u64))
            .collect()
    }

    /// Whether the policy and the settings are known and in range.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn check(&self, spec: &RunSpec) -> Result<()> {
        scenario::checked(&self.dataset, self.example, spec).map(drop)
    }

    pub fn input_view(&self) -> RunView {
        RunView::of_input(&self.dataset, self.inspect())
    }

    pub fn view(&self, Finished { prepared, replay, report, checkpoints }: Finished) -> RunView {
        let mut view = RunView::new(prepared.kind, replay, prepared.spec.label(), report);
        if self.example.is_some() {
            view.show_policy_at_work();
        }
        view.checkpoints = checkpoints;
        view
    }

    pub fn start(&self, spec: &RunSpec) -> Result<Running> {
        let mut prepared = scenario::prepare(&self.dataset, self.example, spec)?;
        prepared.known_plans = self.cache.plans(&prepared);
        Ok(Running::new(prepared, &self.dataset, self.cache.clone()))
    }

    /// Seconds by which arrivals must be delayed at random for this run's seeds to differ.
    pub fn jitter_for(&self, spec: &RunSpec) -> Option<f64> {
        let policy = spec.policy.as_deref().unwrap_or(self.dataset.simulable().ok()?.policy);
        let is_random = (self.dataset.kind.about().is_random)(
            policy,
            &self.dataset.defaults.overlaid(&spec.set),
        );
        if is_random { None } else { Delays::of(&self.dataset).usual }
    }

    /// The same for the two sides of a what-if.
    pub fn what_if_jitter_for(&self, spec: &RunSpec) -> Option<f64> {
        self.jitter_for(spec).or_else(|| Delays::of(&self.dataset).against_ties(spec))
    }
}
