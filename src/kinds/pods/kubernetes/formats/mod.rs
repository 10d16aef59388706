//! Kubernetes objects in JSON or YAML: lists of any kinds, and several documents in a file.

mod batch;
mod fields;
mod node;
mod pod;
pub mod rules;

pub use fields::amount;
pub use pod::PORT;

use crate::model::kubernetes::Objects;
use crate::model::{Error, Result};
use crate::read::problems::Problems;
use crate::read::{Contents, Format, Part, Reader, Role, yaml};
use serde::Deserialize;
use serde_json::Value;
use std::sync::Arc;

/// Its readers read the other three too: only the whole file tells which of the four it is.
pub const CLUSTER: Format = Format {
    name: "kubernetes",
    about: "A Kubernetes cluster: nodes with pods or jobs, and any other objects, in JSON or YAML",
    role: Role::One("cluster"),
    readers: &[
        Reader::Json { matches: is_json, read: |document| contents(document.parse_all()?) },
        Reader::Text { starts: yaml_start, read: |lines| contents(yaml::documents(lines)?) },
    ],
};

pub const NODES: Format = Format {
    name: "kubectl-nodes",
    about: "The output of kubectl get nodes, in JSON or YAML",
    role: Role::One("nodes"),
    readers: &[],
};

pub const PODS: Format = Format {
    name: "kubectl-pods",
    about: "The output of kubectl get pods -A, in JSON or YAML",
    role: Role::One("jobs"),
    readers: &[],
};

pub const QUEUES: Format = Format {
    name: "kueue-queues",
    about: "Kueue's ClusterQueues, cohorts and flavors",
    role: Role::Many("queues"),
    readers: &[],
};

pub const OTHERS: Format = Format {
    name: "kubernetes-objects",
    about: "Other Kubernetes objects: Jobs, Workloads, priority classes or a scheduler profile",
    role: Role::Many("objects"),
    readers: &[],
};

const KINDS: [&str; 5] = ["Node", "Pod", "Job", "Workload", "List"];

fn is_json(head: &str) -> bool {
    let mut kinds = head.split("\"kind\"").skip(1).filter_map(|rest| rest.split('"').nth(1));
    let has = |key: &str| head.contains(&format!("\"{key}\""));
    has("apiVersion") && (has("kind") || has("metadata"))
        || (has("items") || has("metadata"))
            && kinds.any(|kind| {
                let kind = kind.strip_suffix("List").filter(|it| !it.is_empty()).unwrap_or(kind);
                KINDS.contains(&kind) || rules::KINDS.contains(&kind)
            })
}

fn yaml_start(head: &str) -> Option<usize> {
    let has =
        |key: &str| head.lines().any(|line| line.trim_start_matches([' ', '-']).starts_with(key));
    let keys = ["apiVersion:", "kind:", "items:", "metadata:", "spec:"];
    let first = head.lines().position(|line| keys.iter().any(|key| line.starts_with(key)));
    first.filter(|_| has("kind:") && (has("apiVersion:") || has("metadata:")))
}

/// An object or a list. Each item is reduced as it is parsed, since a large cluster's list has gigabytes.
#[derive(Deserialize)]
#[serde(from = "Document")]
struct Item(Reduced);

enum Reduced {
    List(Vec<Item>),
    One(Result<Box<Objects>>),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    api_version: Value,
    kind: Value,
    metadata: Value,
    spec: Value,
    status: Value,
    items: Option<Vec<Item>>,
    /// Of priority classes, the two configurations, and a ConfigMap that holds one.
    value: Value,
    global_default: Value,
    preemption_policy: Value,
    profiles: Value,
    percentage_of_nodes_to_score: Value,
    fair_sharing: Value,
    data: Value,
}

impl From<Document> for Item {
    fn from(mut document: Document) -> Item {
        if let Some(items) = document.items.take() {
            return Item(Reduced::List(items));
        }
        let name = fields::text(&document.metadata["name"]).to_owned();
        let named = |error: Error| Error::input(format!("\"{name}\": {}", error.cause()));
        Item(Reduced::One(reduce(document).map(Box::new).map_err(named)))
    }
}

fn reduce(mut object: Document) -> Result<Objects> {
    let mut found = Objects::default();
    [&mut object.metadata, &mut object.spec].into_iter().for_each(fields::drop_nulls);
    let Document { metadata, spec, status, .. } = &object;
    // The API's own lists give their items no kind.
    let kind = match fields::text(&object.kind) {
        "" if spec["containers"].is_array() => "Pod",
        "" if status["allocatable"].is_object() || status["capacity"].is_object() => "Node",
        kind => kind,
    };
    let group = fields::text(&object.api_version);
    let is_of = |own: &str| group.is_empty() || group.starts_with(own);
    match kind {
        "Node" => node::read(metadata, spec, status, &mut found)?,
        "Pod" => pod::read(metadata, spec, status, &mut found)?,
        "Job" if is_of("batch/") => batch::job(metadata, spec, status, &mut found)?,
        "Workload" if is_of("kueue.") => batch::workload(metadata, spec, status, &mut found)?,
        "List" => {}
        "ConfigMap" => {
            let texts = object.data.as_object().into_iter().flat_map(|data| data.values());
            for text in texts.map(fields::text).filter(|text| rules::is_configuration(text)) {
                let inner: Vec<Value> = yaml::of_text(text)?;
                found.rules.extend(inner);
            }
        }
        kind if rules::KINDS.contains(&kind) => {
            let mut kept = serde_json::json!({
                "apiVersion": object.api_version, "kind": kind,
                "metadata": { "name": metadata["name"], "namespace": metadata["namespace"] },
                "spec": spec, "value": object.value, "globalDefault": object.global_default,
                "preemptionPolicy": object.preemption_policy, "profiles": object.profiles,
                "percentageOfNodesToScore": object.percentage_of_nodes_to_score,
                "fairSharing": object.fair_sharing,
            });
            fields::drop_nulls(&mut kept);
            // Kueue writes a queue's share only while fair sharing is on.
            if status["fairSharing"].is_object() {
                found.rules.push(serde_json::json!({ "kind": "Configuration", "fairSharing": {} }));
            }
            found.rules.push(kept);
        }
        "" => return Err(Error::input("it has no kind")),
        kind => found.count_unmodelled(1, "object", format!("of the kind {kind}")),
    }
    found.latest = found.latest.max(fields::latest(metadata, status));
    Ok(found)
}

/// Adds the second's objects after the first's.
pub fn merge(all: &mut Objects, more: Objects) {
    all.nodes.extend(more.nodes);
    all.pods.extend(more.pods);
    all.batches.extend(more.batches);
    all.rules.extend(more.rules);
    all.latest = all.latest.max(more.latest);
    for ((noun, what), count) in more.unmodelled {
        all.count_unmodelled(count, noun, what);
    }
}

fn gather(items: Vec<Item>, all: &mut Objects, problems: &mut Problems) {
    for Item(item) in items {
        match item {
            Reduced::List(items) => gather(items, all, problems),
            Reduced::One(Ok(objects)) => merge(all, *objects),
            Reduced::One(Err(error)) => problems.unreadable(error, 0),
        }
    }
}

/// The objects of made-up documents, which are known to be sound.
pub fn objects_of(documents: impl Iterator<Item = Value>) -> Objects {
    let (mut all, items) = (Objects::default(), documents.flat_map(serde_json::from_value));
    gather(items.collect(), &mut all, &mut Problems::default());
    all
}

fn contents(items: Vec<Item>) -> Result<Contents> {
    let (mut all, mut problems) = (Objects::default(), Problems::default());
    gather(items, &mut all, &mut problems);
    let generated = all.batches.iter().flat_map(|batch| &batch.sets).map(|set| set.1 as usize);
    problems.budget.spend(generated.sum(), 0)?;
    let queues = rules::queues(&all.rules)?;
    let has =
        [all.nodes.len(), all.pods.len(), all.batches.len(), all.rules.len()].map(|it| it > 0);
    let format = match has {
        [true, false, false, false] => &NODES,
        [false, true, false, false] => &PODS,
        [true, true, ..] | [true, _, true, _] => &CLUSTER,
        [false, false, false, true] if !queues.objects.is_empty() => &QUEUES,
        _ => &OTHERS,
    };
    let is_usable = has.contains(&true) || !all.unmodelled.is_empty();
    let notes = problems.finish(is_usable, "objects")?;
    Ok(Contents::new(Part::Kubernetes(Arc::new(all)), notes).with_format(format))
}
