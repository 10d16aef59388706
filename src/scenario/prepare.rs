//! From an input and a run's settings to the jobs, machines and policy that the kernel is given.

use super::RunSpec;
use super::settings::{check, offered};
use crate::generate::Example;
use crate::kernel::{Policy, Simulation, Ties};
use crate::kinds::{Dataset, Kind, Reconfigured, Simulable, registry};
use crate::model::workflow::Plan;
use crate::model::{ChangedLine, Cluster, Error, NodeIx, Note, Result, Settings, Workload};
use crate::parts::backfill::TIES;
use crate::parts::{Entry, Setup, custom};
use crate::what_if::{Draft, hardware};
use std::sync::Arc;

pub struct Prepared {
    /// As asked for, with the policy named and every value in its usual spelling.
    pub spec: RunSpec,
    pub kind: &'static dyn Kind,
    pub entry: &'static Entry,
    /// The user's settings over the input's own.
    pub settings: Settings,
    pub workload: Arc<Workload>,
    pub cluster: Arc<Cluster>,
    /// The cluster with its groups edited and nothing else changed, for the editor.
    pub edited: Cluster,
    pub node_order: Vec<NodeIx>,
    pub known_plans: Arc<[Plan]>,
    /// What its proposed files change, and what must be said of that.
    pub changed_lines: Vec<ChangedLine>,
    pub notes: Vec<Note>,
}

impl Prepared {
    pub fn simulation(&self) -> Simulation {
        let setup = Setup {
            workload: &self.workload,
            seed: self.spec.seed,
            cluster: &self.cluster,
            settings: &self.settings,
            node_order: &self.node_order,
            known_plans: self.known_plans.clone(),
        };
        self.simulation_under(self.kind.policy(self.entry, &setup))
    }

    pub fn simulation_under(&self, policy: Box<dyn Policy>) -> Simulation {
        let ties =
            if self.settings.text(&TIES) == "per-event" { Ties::PerEvent } else { Ties::Instant };
        Simulation::new(self.workload.clone(), self.cluster.clone(), policy, ties)
    }
}

/// The policies that can run this input; an error says why none can.
pub fn fitting_policies(dataset: &Dataset) -> Result<Vec<&'static Entry>> {
    dataset.simulable().map(|_| registry::policies_for(dataset.kind))
}

/// `input` under the run's proposed files, if it has any.
fn reconfigured(
    dataset: &Dataset,
    input: &Simulable,
    spec: &RunSpec,
) -> Result<Option<Reconfigured>> {
    if spec.proposed.is_empty() {
        return Ok(None);
    }
    dataset.configuration()?.apply(dataset, input, &spec.proposed).map(Some)
}

/// The run's policy, and its settings in their usual spelling.
pub fn checked(
    dataset: &Dataset,
    example: Option<&Example>,
    spec: &RunSpec,
) -> Result<(&'static Entry, Settings)> {
    let (entry, input) = (choose_policy(dataset, spec)?, dataset.simulable()?);
    let proposed = reconfigured(dataset, input, spec)?;
    let input = proposed.as_ref().map_or(input, |site| &site.input);
    let offer = offered(dataset.kind, input, example.is_some(), entry);
    Ok((
        entry,
        check(&spec.set, &offer.settings, entry.name, &input.cluster, dataset.kind.about().groups)?,
    ))
}

pub fn prepare(dataset: &Dataset, example: Option<&Example>, spec: &RunSpec) -> Result<Prepared> {
    let ((entry, set), about) = (checked(dataset, example, spec)?, dataset.kind.about());
    let regenerated = match example {
        Some(example) if set.has_any(about.generator) => {
            Some(Dataset::of_example(dataset.kind, example, &set))
        }
        _ => None,
    };
    let input = regenerated.as_ref().unwrap_or(dataset).simulable()?;
    let proposed = reconfigured(dataset, input, spec)?;
    let (input, defaults) =
        proposed.as_ref().map_or((input, &dataset.defaults), |site| (&site.input, &site.defaults));
    let mut draft = Draft {
        workload: input.trace.workload.clone(),
        cluster: Cluster::clone(&input.cluster),
        node_order: Vec::new(),
        settings: defaults.overlaid(&set),
        seed: spec.seed,
        policy: entry.name,
        notes: Vec::new(),
    };
    if let Some(chosen) = dataset.trace().map(|own| own.workload.coverage.chosen)
        && chosen != draft.workload.coverage.chosen
    {
        Arc::make_mut(&mut draft.workload).coverage.chosen = chosen;
    }
    let kind = dataset.kind.prepare(&mut draft)?.unwrap_or(dataset.kind);
    let Draft { mut workload, cluster, mut node_order, settings, notes, .. } = draft;
    if node_order.is_empty() {
        node_order.extend(0..cluster.nodes.len());
    }
    // A kind may have made the jobs afresh.
    if let Some(own) = Arc::get_mut(&mut workload) {
        (own.job_noun, own.own_columns) = (about.job_noun, about.columns);
    }
    if entry.name == custom::NAME {
        custom::check(&workload, &cluster, &settings)?;
    }
    let edited = hardware::edit_groups(&input.cluster, about.groups, &settings)?;
    let (changed_lines, mut said) =
        proposed.map(|site| (site.lines, site.notes)).unwrap_or_default();
    said.extend(notes);
    Ok(Prepared {
        spec: RunSpec { policy: Some(entry.name.to_owned()), set, ..spec.clone() },
        kind,
        entry,
        edited,
        settings,
        workload,
        cluster: Arc::new(cluster),
        node_order,
        known_plans: Arc::default(),
        changed_lines,
        notes: said,
    })
}

fn choose_policy(dataset: &Dataset, spec: &RunSpec) -> Result<&'static Entry> {
    let named = spec.policy.as_deref().map(registry::policy).transpose()?;
    let fitting = fitting_policies(dataset)?;
    let entry = named.map_or_else(|| registry::policy(dataset.simulable()?.policy), Ok)?;
    let names: Vec<&str> = fitting.iter().map(|entry| entry.name).collect();
    fitting.into_iter().find(|own| own.name == entry.name).ok_or_else(|| {
        Error::usage(format!(
            "{} does not fit this input; use one of {}",
            entry.name,
            names.join(", ")
        ))
    })
}
