//! A node offers what is allocatable.

use super::fields::{amounts, list, meta, text, time, typed};
use crate::model::Result;
use crate::model::kubernetes::{ListedNode, Objects, Taint};
use serde_json::Value;

const CORDON_TAINT: &str = "node.kubernetes.io/unschedulable";

pub fn read(metadata: &Value, spec: &Value, status: &Value, found: &mut Objects) -> Result<()> {
    let (meta, mut taints) = (meta(metadata)?, typed::<Vec<Taint>>(spec, "taints")?);
    let cordon = list(&spec["taints"]).iter().find(|taint| taint["key"] == CORDON_TAINT);
    taints.retain(|taint| taint.key != CORDON_TAINT);
    let offered = status.get("allocatable").unwrap_or(&status["capacity"]);
    let version = text(&status["nodeInfo"]["kubeletVersion"]).split('.').nth(1);
    found.nodes.push(ListedNode {
        name: meta.name,
        labels: meta.labels,
        taints,
        allocatable: amounts(offered)?,
        is_cordoned: spec["unschedulable"] == true || cordon.is_some(),
        cordoned_at: cordon.map_or(Ok(None), |taint| time(&taint["timeAdded"]))?,
        minor_version: version.and_then(|minor| minor.parse().ok()),
    });
    Ok(())
}
