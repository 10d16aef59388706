//! What the page is told about an open session: its files, policies and forms.

use super::Session;
use crate::formats;
use crate::model::{Cluster, Mapping, NodeGroup, Provenance, Record};
use crate::policy::Entry;
use crate::protocol::{Field, GroupForm, OpenInput, Overview, PolicyForm, Scene};
use crate::scenario::{self, Input, RunSpec, hardware};

/// `positions` says where each file stood in the request.
pub fn overview(session: &Session, recorded: Scene, positions: &[usize]) -> Overview {
    let describe = |(index, (input, format)): (usize, (&Input, &&str))| {
        let about = session
            .example
            .map(|example| example.about)
            .or(formats::find(format).map(|format| format.about));
        let is_own = |mapping: &&Mapping| matches!(input, Input::File(file) if file.columns == mapping.to_settings());
        let mapping = session.dataset.mappings.iter().find(is_own).cloned();
        let position = positions.get(index).copied().unwrap_or(0);
        OpenInput {
            input: input.clone(),
            format: format.to_string(),
            about: about.unwrap_or_default().into(),
            position,
            mapping,
        }
    };
    let fitting = scenario::fitting_policies(&session.dataset);
    let hint = fitting.as_ref().err().map(ToString::to_string);
    let default_policy = session.dataset.policy.filter(|_| hint.is_none());
    let has_placed_history = session
        .dataset
        .recorded()
        .is_some_and(|replay| replay.run.is_placed() || replay.workload.slurm.is_some());
    let first_runs =
        session.example.and_then(|example| example.baseline).into_iter().chain(
            default_policy.filter(|_| !has_placed_history && session.dataset.record.is_none()),
        );
    Overview {
        shows_input: recorded.span.is_some() || session.dataset.record.is_some(),
        inputs: session.inputs.iter().zip(&session.formats).enumerate().map(describe).collect(),
        recorded,
        sizes: session.sizes(),
        jitter: scenario::sweep::usual_jitter(&session.dataset),
        results: if let Some(Record::Sweep(results)) = &session.dataset.record {
            serde_json::to_string(results).ok()
        } else {
            None
        },
        embedded: session.embedded_inputs().ok(),
        policies: fitting
            .unwrap_or_default()
            .into_iter()
            .map(|entry| policy_form(session, entry))
            .collect(),
        default_policy: default_policy.map(String::from),
        hint,
        cluster_is_assumed: session
            .dataset
            .cluster
            .as_ref()
            .is_some_and(|cluster| cluster.provenance == Provenance::Assumed),
        first_runs: first_runs.map(RunSpec::of_policy).collect(),
        title: session.title(),
    }
}

fn policy_form(session: &Session, entry: &Entry) -> PolicyForm {
    let mut defaults = session.dataset.defaults.clone();
    if let Some(cluster) = session.dataset.cluster.as_ref().filter(|_| session.example.is_none()) {
        defaults.set(hardware::PROCESSORS.key, cluster.capacity()[0] / 1000);
    }
    if let Some(workflow) =
        session.dataset.trace.as_ref().and_then(|trace| trace.workload.workflow.as_ref())
    {
        defaults.set(
            scenario::workflow::MODEL.key,
            if workflow.blocking { "wf-gpu" } else { "classic" },
        );
    }
    let offered = scenario::offered(&session.dataset, session.example.is_some(), entry);
    let fields = offered
        .into_iter()
        .map(|(section, param)| (section, Field::new(param, &defaults)))
        .collect();
    PolicyForm { name: entry.name.into(), about: entry.about.into(), fields }
}

pub fn group_forms(cluster: &Cluster) -> Vec<GroupForm> {
    let form = |(group, count): (&NodeGroup, usize)| {
        let values = hardware::group_settings(group, count);
        let params =
            hardware::group_params(cluster).filter(|param| values.0.contains_key(param.key));
        let fields = params.map(|param| Field {
            key: hardware::group_key(&group.name, param),
            ..Field::new(param, &values)
        });
        GroupForm { name: group.name.clone(), summary: group.describe(), fields: fields.collect() }
    };
    cluster.groups.iter().zip(cluster.group_sizes()).filter(|_| !cluster.pooled).map(form).collect()
}
