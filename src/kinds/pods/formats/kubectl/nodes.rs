//! A node offers what is allocatable.

use super::{Amounts, MODEL_LABELS, Metadata, Quantities, each_item};
use crate::model::mig::MigRequest;
use crate::model::{Cluster, NodeGroup, Result};
use crate::read::Contents;
use crate::read::json::Document;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    unschedulable: bool,
    taints: Vec<serde::de::IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    allocatable: Option<Quantities>,
    capacity: Quantities,
}

pub fn read(document: Document) -> Result<Contents> {
    let mut cluster = Cluster::default();
    let problems = each_item(document, |node: &Node, problems| {
        if node.spec.unschedulable {
            problems.count("cordoned-node", "node", "skipped: cordoned", 0);
            return Ok(());
        }
        if !node.spec.taints.is_empty() {
            problems.count("taints-ignored", "node", "with taints, which simulations ignore", 0);
        }
        cluster.add_node(node.metadata.name.clone(), hardware(node)?).map(drop)
    })?;
    problems.with_nodes(cluster)
}

fn hardware(node: &Node) -> Result<NodeGroup> {
    let amounts =
        Amounts::parse(node.status.allocatable.as_ref().unwrap_or(&node.status.capacity))?;
    let label = |name: &str| node.metadata.labels.get(name);
    let model = MODEL_LABELS.into_iter().find_map(label).map_or("", String::as_str);
    let instances = amounts.mig_instances()?;
    let mig_gb = (!instances.is_empty()).then(|| gpu_gigabytes(model, &instances));
    // A MIG node lists instances, not GPUs; each GPU has seven compute slices.
    let partitioned =
        (instances.iter().map(|(profile, count)| f64::from(profile.compute) * count).sum::<f64>()
            / 7.0)
            .ceil();
    let labelled = match (mig_gb, label("nvidia.com/gpu.count")) {
        (Some(_), Some(count)) => count.parse().ok(),
        _ => None,
    };
    let gpus = f64::max(amounts.gpus() + partitioned, labelled.unwrap_or(0.0));
    Ok(NodeGroup {
        mig_gb,
        ..NodeGroup::new(amounts.cpu_milli(), amounts.memory_mib() as i64, gpus as u16, model)
    })
}

fn gpu_gigabytes(model: &str, instances: &[(MigRequest, f64)]) -> u8 {
    let only_on_40 = instances.iter().any(|(request, _)| request.profile(80).is_none());
    if only_on_40 || model.to_uppercase().contains("40GB") { 40 } else { 80 }
}
