//! What-ifs on Kueue's objects: a proposed file of them, and the setting `quota`.

use super::formats::{self, rules};
use crate::kinds::{Configuration, Dataset, Reconfigured, Simulable};
use crate::model::kubernetes::{CPU, Queues};
use crate::model::{
    ChangedLine, ConfigFile, Error, JobData, Note, Param, ParamKind, Proposal, Result, Workload,
    param, unknown_name,
};
use crate::read::{Format, Parsed, Part, yaml};
use crate::what_if::Draft;
use indexmap::IndexMap;
use serde_json::Value;
use std::sync::Arc;

const NAME: &str = "queues.yaml";

pub const QUOTA: Param = param(
    "quota",
    "Quotas",
    "Other nominal quotas, such as team-a:nvidia.com/gpu=12, team-b:spot:cpu=64. A flavor may stand in the middle.",
    ParamKind::Text,
    "",
);

pub struct Files;

pub fn written(objects: &[Value]) -> String {
    serde_saphyr::to_string_multiple(objects).unwrap_or_default()
}

fn own(workload: &Workload) -> &[Value] {
    workload.kubernetes().map_or(&[], |snapshot| &snapshot.queues.objects)
}

/// The objects that the proposal leaves out stay as they are.
fn overlaid(workload: &Workload, proposal: &Proposal) -> Result<Vec<Value>> {
    if let Some(name) = proposal.0.keys().find(|name| *name != NAME) {
        return Err(unknown_name("proposed file", name, [NAME]));
    }
    let changed: Vec<Value> = yaml::of_text(proposal.0.get(NAME).map_or("", String::as_str))?;
    let titled = own(workload).iter().cloned().chain(changed).map(|it| (rules::title(&it), it));
    Ok(IndexMap::<_, _>::from_iter(titled).into_values().collect())
}

fn replace(workload: &mut Arc<Workload>, objects: &[Value]) -> Result<()> {
    if let JobData::Kubernetes(snapshot) = &mut Arc::make_mut(workload).data {
        let strategies = snapshot.queues.strategies.clone();
        Arc::make_mut(snapshot).queues = Queues { strategies, ..rules::queues(objects)? };
    }
    Ok(())
}

/// Each value by its path. An item of a list goes by its name, if it has one.
fn flatten(path: &str, value: &Value, into: &mut IndexMap<String, String>) {
    let below = |step: &str| format!("{path} {step}");
    match value {
        Value::Object(fields) => {
            let fields = fields.iter().filter(|field| field.0 != "name");
            fields.for_each(|(key, field)| flatten(&below(key), field, into));
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            for (item, number) in items.iter().zip(1..) {
                flatten(&below(item["name"].as_str().unwrap_or(&format!("{number}"))), item, into);
            }
            let names: Vec<&str> = items.iter().filter_map(|item| item["name"].as_str()).collect();
            into.extend((names.len() > 1).then(|| (path.to_owned(), names.join(", "))));
        }
        other => {
            _ = into
                .insert(path.into(), other.as_str().map_or_else(|| other.to_string(), String::from))
        }
    }
}

fn changed_lines(before: &[Value], after: &[Value]) -> Vec<ChangedLine> {
    let [old, new] = [before, after].map(|objects| {
        let mut values = IndexMap::new();
        objects
            .iter()
            .filter(|it| it["spec"].is_object())
            .for_each(|it| flatten(&rules::title(it), &it["spec"], &mut values));
        values
    });
    let paths = new.keys().chain(old.keys().filter(|path| !new.contains_key(*path)));
    let line = |path: &String| {
        let short = path
            .replace(" resourceGroups", " group")
            .replace(" flavors ", " ")
            .replace(" resources ", " ");
        let [before, after] = [&old, &new]
            .map(|it| it.get(path).map(|it| format!("{short}: {it}")).unwrap_or_default());
        let ignored =
            rules::UNMODELLED.into_iter().filter(|key| path.split(' ').any(|step| step == *key));
        ChangedLine {
            file: NAME.into(),
            before,
            after,
            not_modelled: ignored.map(String::from).collect(),
        }
    };
    paths.filter(|path| old.get(*path) != new.get(*path)).map(line).collect()
}

impl Configuration for Files {
    fn name_of(&self, format: &Format) -> Option<&'static str> {
        (format.name == formats::QUEUES.name).then_some(NAME)
    }

    fn main_name(&self, input: &Simulable) -> Option<&'static str> {
        (!own(&input.trace.workload).is_empty()).then_some(NAME)
    }

    fn files(&self, dataset: &Dataset, proposal: &Proposal) -> Result<Vec<ConfigFile>> {
        let objects = overlaid(&dataset.simulable()?.trace.workload, proposal)?;
        match objects.is_empty() {
            true => Err(Error::usage("the input has none of Kueue's queues")),
            false => {
                Ok(vec![ConfigFile { name: NAME.into(), text: written(&objects), is_given: true }])
            }
        }
    }

    fn propose(&self, dataset: &Dataset, file: &Parsed) -> Result<Proposal> {
        let (Some(_), Part::Kubernetes(objects)) = (self.name_of(file.format), &file.contents.part)
        else {
            let format = file.format.name;
            return Err(Error::input(format!(
                "only Kueue's ClusterQueues, cohorts and flavors can be proposed, and this is {format}"
            )));
        };
        if let Some(skipped) = file.contents.problems.first() {
            return Err(Error::input(&skipped.message));
        }
        let (workload, mut changed) =
            (&dataset.simulable()?.trace.workload, rules::queues(&objects.rules)?.objects);
        changed.retain(|object| !own(workload).contains(object));
        let proposal = Proposal([(NAME.to_owned(), written(&changed))].into());
        rules::queues(&overlaid(workload, &proposal)?).map(|_| proposal)
    }

    fn apply(
        &self,
        dataset: &Dataset,
        input: &Simulable,
        proposal: &Proposal,
    ) -> Result<Reconfigured> {
        let (mut input, objects) = (input.clone(), overlaid(&input.trace.workload, proposal)?);
        let (lines, mut notes) = (changed_lines(own(&input.trace.workload), &objects), Vec::new());
        replace(&mut input.trace.workload, &objects)?;
        let ignored = std::collections::BTreeSet::from_iter(
            lines.iter().flat_map(|it| it.not_modelled.clone()),
        );
        if !ignored.is_empty() {
            let names = Vec::from_iter(ignored).join(", ");
            notes.push(Note::new(
                "proposed-not-modelled",
                format!(
                    "The model does not use these changes, so the effect leaves them out: {names}."
                ),
            ));
        }
        if lines.is_empty() {
            notes.push(Note::new(
                "proposed-unchanged",
                "No value of the proposal differs from the input's own.",
            ));
        }
        Ok(Reconfigured { input, defaults: dataset.defaults.clone(), lines, notes })
    }
}

/// Each quota in a queue's object, with its flavor.
pub fn quotas_in(queue: &mut Value) -> impl Iterator<Item = (String, &mut Value)> {
    fn each<'a>(
        parent: &'a mut Value,
        path: &str,
    ) -> impl Iterator<Item = &'a mut Value> + use<'a> {
        parent.pointer_mut(path).and_then(Value::as_array_mut).into_iter().flatten()
    }
    each(queue, "/spec/resourceGroups").flat_map(|group| each(group, "/flavors")).flat_map(
        |flavor| {
            let name = flavor["name"].as_str().unwrap_or_default().to_owned();
            each(flavor, "/resources")
                .filter(|quota| quota.is_object())
                .map(move |quota| (name.clone(), quota))
        },
    )
}

/// As a manifest would have it.
pub fn quantity(resource: &str, amount: i64) -> Value {
    match resource {
        CPU if amount % 1000 == 0 => (amount / 1000).into(),
        CPU => format!("{amount}m").into(),
        name if super::is_bytes(name) && amount % (1 << 30) == 0 => {
            format!("{}Gi", amount >> 30).into()
        }
        _ => amount.into(),
    }
}

pub fn apply_quota(run: &mut Draft) -> Result<()> {
    let items =
        run.settings.text(&QUOTA).split([',', ';']).map(str::trim).filter(|it| !it.is_empty());
    let (mut objects, mut is_changed) = (own(&run.workload).to_vec(), false);
    for item in items {
        let refuse = |cause: &str| Error::usage(format!("the quota \"{item}\" {cause}"));
        let (path, amount) = item.split_once('=').unwrap_or_default();
        let (queue, flavor, resource) = match path.split(':').map(str::trim).collect::<Vec<_>>()[..]
        {
            [queue, resource] => (queue, None, resource),
            [queue, flavor, resource] => (queue, Some(flavor), resource),
            _ => return Err(refuse("is not of the form QUEUE:RESOURCE=AMOUNT")),
        };
        let is_queue = |object: &Value| object["kind"] != "ResourceFlavor";
        let position = objects.iter().position(|it| is_queue(it) && rules::name(it) == queue);
        let position = position.ok_or_else(|| {
            unknown_name("queue", queue, objects.iter().filter(|it| is_queue(it)).map(rules::name))
        })?;
        let mut found: Vec<_> = quotas_in(&mut objects[position])
            .filter(|(own, quota)| quota["name"] == resource && flavor.is_none_or(|it| it == own))
            .collect();
        let amount = formats::amount(resource, &amount.trim().into())
            .map_err(|_| refuse("has no quantity after the ="))?;
        match &mut found[..] {
            [(_, quota)] => quota["nominalQuota"] = quantity(resource, amount),
            [] => return Err(refuse("is of a resource or flavor that the queue does not list")),
            _ => {
                return Err(refuse(
                    "could be of several flavors; write QUEUE:FLAVOR:RESOURCE=AMOUNT",
                ));
            }
        }
        is_changed = true;
    }
    if is_changed { replace(&mut run.workload, &objects) } else { Ok(()) }
}
