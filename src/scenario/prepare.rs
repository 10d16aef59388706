//! From an input and a run's settings to the jobs, machines and policy that the kernel is given.

use super::settings::{check, offered};
use super::{RunSpec, hardware, jobs, packing, pool, sites};
use crate::generate::{self, Example};
use crate::model::workflow::Plan;
use crate::model::{Cluster, Dataset, Error, NodeIx, Record, Result, Rng, Settings, Workload};
use crate::policy::{self, Entry, POLICIES, Setup};
use std::rc::Rc;

pub struct Prepared {
    /// As asked for, with the policy named and every value in its usual spelling.
    pub spec: RunSpec,
    pub entry: &'static Entry,
    /// The user's settings over the input's own.
    pub settings: Settings,
    pub workload: Rc<Workload>,
    pub cluster: Rc<Cluster>,
    /// The cluster with its groups edited and nothing else changed, for the editor.
    pub edited: Cluster,
    pub node_order: Vec<NodeIx>,
    pub known_plans: Rc<[Plan]>,
}

impl Prepared {
    pub fn setup(&self) -> Setup<'_> {
        Setup {
            workload: &self.workload,
            seed: self.spec.seed,
            cluster: &self.cluster,
            settings: &self.settings,
            node_order: &self.node_order,
            known_plans: self.known_plans.clone(),
        }
    }
}

/// The policies that can run this input; an error says why none can.
pub fn fitting_policies(dataset: &Dataset) -> Result<Vec<&'static Entry>> {
    let cause = match (&dataset.obstacle, &dataset.trace) {
        _ if !dataset.families().is_empty() => {
            return Ok(POLICIES
                .iter()
                .filter(|entry| dataset.families().contains(&entry.family))
                .collect());
        }
        (Some(obstacle), _) => obstacle,
        _ if matches!(dataset.record, Some(Record::Sweep(_))) => {
            "these are results; open the sweep's own input to make more runs"
        }
        (_, None) if dataset.record.is_none() => {
            "this describes a cluster without jobs; add a job or pod list to simulate it"
        }
        _ => "this input records what happened, and holds no requests that could be simulated",
    };
    Err(Error::input(cause))
}

/// The run's policy, and its settings in their usual spelling.
pub fn checked(
    dataset: &Dataset,
    example: Option<&Example>,
    spec: &RunSpec,
) -> Result<(&'static Entry, Settings)> {
    let entry = choose_policy(dataset, spec)?;
    let offered = offered(dataset, example.is_some(), entry);
    let set = check(&spec.set, &offered, entry.name, &dataset.cluster.clone().unwrap_or_default())?;
    Ok((entry, set))
}

pub fn prepare(dataset: &Dataset, example: Option<&Example>, spec: &RunSpec) -> Result<Prepared> {
    let (entry, set) = checked(dataset, example, spec)?;
    let regenerates = generate::PARAMS.iter().any(|param| set.0.contains_key(param.key));
    let regenerated = example.filter(|_| regenerates).map(|example| example.dataset(&set));
    let dataset = regenerated.as_ref().unwrap_or(dataset);
    let mut settings = dataset.defaults.overlaid(&set);

    let source = dataset.trace.as_ref().map(|trace| trace.workload.clone()).unwrap_or_default();
    let original = dataset.cluster.clone().unwrap_or_default();
    let opening = source.slurm.as_ref().and_then(|jobs| jobs.opening);
    let first_submission =
        opening.or(source.jobs.first().map(|job| job.submit)).unwrap_or_default();
    let mut cluster = hardware::apply(&original, &settings, first_submission)?;
    let mut node_order: Vec<NodeIx> = (0..cluster.nodes.len()).collect();
    let mut workload = match settings.optional(&packing::FILL) {
        _ if cluster.has_sites() => sites::prepare(&mut cluster, &settings)?,
        None => jobs::adjusted(&source, &settings, first_submission, spec.seed),
        Some(fill) => {
            let (mut rng, gpu_milli) = (Rng::new(spec.seed, "packing"), cluster.capacity()[2]);
            let order = packing::draw_order(&source, gpu_milli, fill, &mut rng)?;
            rng.shuffle(&mut node_order);
            cluster.outages.clear();
            settings = settings.overlaid(&Settings::of(policy::DECIDE_AT_ONCE));
            Rc::new(packing::workload_of(&source, &order, gpu_milli))
        }
    };
    pool::adjust(&mut workload, &settings)?;
    let edited = hardware::edit_groups(&original, &settings)?;
    let spec = RunSpec { policy: Some(entry.name.to_owned()), set, ..spec.clone() };
    Ok(Prepared {
        spec,
        entry,
        settings,
        workload,
        cluster: Rc::new(cluster),
        edited,
        node_order,
        known_plans: Rc::default(),
    })
}

fn choose_policy(dataset: &Dataset, spec: &RunSpec) -> Result<&'static Entry> {
    let named = spec.policy.as_deref().map(policy::find).transpose()?;
    let fitting = fitting_policies(dataset)?;
    let entry = named.map_or_else(|| policy::find(dataset.policy.unwrap_or_default()), Ok)?;
    let names: Vec<&str> = fitting.iter().map(|entry| entry.name).collect();
    match names.contains(&entry.name) {
        true => Ok(entry),
        false => Err(Error::usage(format!(
            "{} does not fit this input; use one of {}",
            entry.name,
            names.join(", ")
        ))),
    }
}
