//! What the page is told about an open session: its files, policies and forms.

use super::Session;
use crate::kinds::{Kind, Simulable, registry};
use crate::model::{Cluster, Mapping, NodeGroup, Param, Provenance, Settings};
use crate::parts::{Entry, custom};
use crate::protocol::{
    Field, FieldKind, FormulaForm, GroupForm, OpenInput, Overview, PolicyForm, Scene,
};
use crate::scenario::{self, Input, RunSpec};
use crate::what_if::hardware;

/// `positions` says where each file stood in the request.
pub fn overview(session: &Session, recorded: Scene, positions: &[usize]) -> Overview {
    let describe = |(index, (input, format)): (usize, (&Input, &&str))| {
        let about = session
            .example
            .map(|example| example.about)
            .or(registry::format(format).map(|format| format.about));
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
    let (dataset, input) = (&session.dataset, session.dataset.simulable().ok());
    let default_policy = input.map(|input| input.policy);
    let has_placed_history = session
        .dataset
        .recorded()
        .is_some_and(|replay| replay.run.is_placed() || dataset.kind.about().is_twin);
    let mut first_runs = Vec::from_iter(session.example.and_then(|example| example.baseline));
    if !has_placed_history && dataset.record().is_none() {
        first_runs.extend(default_policy);
    }
    Overview {
        shows_input: recorded.span.is_some() || dataset.record().is_some(),
        inputs: session.inputs.iter().zip(&session.formats).enumerate().map(describe).collect(),
        recorded,
        sizes: session.sizes(),
        flow: input.map(|input| input.trace.workload.steady_flow()).unwrap_or_default(),
        delays: scenario::Delays::of(&session.dataset),
        results: dataset.record().and_then(|record| serde_json::to_string(record.results()?).ok()),
        embedded: session.embedded_inputs().ok(),
        policies: fitting
            .unwrap_or_default()
            .into_iter()
            .filter_map(|entry| Some(policy_form(session, input?, entry)))
            .collect(),
        default_policy: default_policy.map(String::from),
        hint,
        cluster_is_assumed: dataset
            .cluster()
            .is_some_and(|cluster| cluster.provenance == Provenance::Assumed),
        first_runs: first_runs.into_iter().map(RunSpec::of_policy).collect(),
        title: session.title(),
        has_period: dataset
            .trace()
            .is_some_and(|trace| trace.workload.has_waits() && trace.workload.has_times()),
        has_forecast: dataset.kind.about().looks_ahead
            && input.is_some()
            && session.example.is_none(),
        configuration: (dataset.configuration().ok())
            .and_then(|files| Some(files.main_name(input?)?.into())),
        period: session.period.clone(),
        left_out: Vec::new(),
    }
}

fn policy_form(session: &Session, input: &Simulable, entry: &Entry) -> PolicyForm {
    let offer = scenario::offered(session.dataset.kind, input, session.example.is_some(), entry);
    let mut defaults = session.dataset.defaults.overlaid(&offer.values);
    if session.example.is_none() {
        defaults.set(hardware::PROCESSORS.key, input.cluster.capacity()[0] / 1000);
    }
    let fields = offer
        .settings
        .into_iter()
        .filter(|(_, param)| !(input.cluster.count_only && param.key == custom::SCORE.key))
        .map(|(section, param)| (section, field(param, entry, input, &defaults)))
        .collect();
    PolicyForm { name: entry.name.into(), about: entry.about.into(), fields }
}

fn field(param: &Param, entry: &Entry, input: &Simulable, defaults: &Settings) -> Field {
    let (field, of_node) = (Field::new(param, defaults), param.key == custom::SCORE.key);
    if entry.name != custom::NAME || !(of_node || param.key == custom::ORDER.key) {
        return field;
    }
    let known = if of_node { custom::KNOWN_SCORES } else { custom::KNOWN_ORDERS };
    let known = known.iter().map(|&(name, formula)| (name.into(), formula.into())).collect();
    let names = custom::names(&input.trace.workload, of_node);
    Field { kind: FieldKind::Formula(FormulaForm { names, known }), ..field }
}

pub fn group_forms(kind: &dyn Kind, cluster: &Cluster) -> Vec<GroupForm> {
    if cluster.count_only {
        return Vec::new();
    }
    let editor = kind.about().groups;
    let form = |(group, count): (&NodeGroup, usize)| {
        let mut values = (editor.values)(group);
        values.set(hardware::COUNT.key, count);
        let params = editor.params.iter().filter(|param| values.0.contains_key(param.key));
        let fields = params.map(|param| Field {
            key: hardware::group_key(&group.name, param),
            ..Field::new(param, &values)
        });
        GroupForm { name: group.name.clone(), summary: group.describe(), fields: fields.collect() }
    };
    cluster.groups.iter().zip(cluster.group_sizes()).map(form).collect()
}
