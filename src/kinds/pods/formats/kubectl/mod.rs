//! What `kubectl get nodes -o json` and `kubectl get pods -A -o json` print.

mod nodes;
mod pods;

use crate::model::mig::MigRequest;
use crate::model::{Error, Result};
use crate::read::json::Document;
use crate::read::problems::Problems;
use crate::read::{Format, Reader, Role, values};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::BTreeMap;

pub const NODES: Format = Format {
    name: "kubectl-nodes",
    about: "The output of kubectl get nodes -o json",
    role: Role::One("nodes"),
    readers: &[Reader::Json { matches: |head| lists(head, "Node"), read: nodes::read }],
};

pub const PODS: Format = Format {
    name: "kubectl-pods",
    about: "The output of kubectl get pods -A -o json",
    role: Role::One("jobs"),
    readers: &[Reader::Json { matches: |head| lists(head, "Pod"), read: pods::read }],
};

/// The node labels that name a GPU model: NVIDIA's feature discovery, GKE, EKS and the generic one.
const MODEL_LABELS: [&str; 4] = [
    "nvidia.com/gpu.product",
    "cloud.google.com/gke-accelerator",
    "k8s.amazonaws.com/accelerator",
    "accelerator",
];
const GPU_RESOURCES: [&str; 2] = ["nvidia.com/gpu", "amd.com/gpu"];

/// The first `kind` that is not a plain list decides, since later ones belong to owners and
/// references. With keys in another order those come first, and then containers mark a pod.
fn lists(head: &str, kind: &str) -> bool {
    let kinds = || head.split("\"kind\"").skip(1).filter_map(|rest| rest.split('"').nth(1));
    let listed = match head.contains("\"containers\"") && kinds().any(|found| found == "Pod") {
        true => Some("Pod"),
        false => kinds().find(|found| *found != "List"),
    };
    head.contains("\"items\"") && listed.is_some_and(|found| found.trim_end_matches("List") == kind)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: String,
    namespace: String,
    labels: BTreeMap<String, String>,
    creation_timestamp: Option<String>,
}

/// Visits each item; one that `visit` refuses is counted and skipped.
fn each_item<T: DeserializeOwned>(
    document: Document,
    mut visit: impl FnMut(&T, &mut Problems) -> Result<()>,
) -> Result<Problems> {
    #[derive(Deserialize)]
    struct List<T> {
        items: Vec<T>,
    }
    let mut problems = Problems::default();
    for (item, position) in document.parse::<List<T>>()?.items.iter().zip(1..) {
        if let Err(error) = visit(item, &mut problems) {
            problems.unreadable(Error::input(format!("item {position}: {}", error.cause())), 0);
        }
    }
    Ok(problems)
}

/// Quantities by resource name, as written.
type Quantities = BTreeMap<String, Value>;

#[derive(Clone, Default)]
struct Amounts(BTreeMap<String, f64>);

impl Amounts {
    fn parse(quantities: &Quantities) -> Result<Amounts> {
        let amount = |(name, value): (&String, &Value)| {
            let amount =
                values::quantity(&value.as_str().map_or_else(|| value.to_string(), String::from));
            Ok((
                name.clone(),
                amount.ok_or_else(|| Error::input(format!("{name} is {value}, not a quantity")))?,
            ))
        };
        Ok(Amounts(quantities.iter().map(amount).collect::<Result<_>>()?))
    }

    fn merged(mut self, other: &Amounts, merge: fn(f64, f64) -> f64) -> Amounts {
        for (name, &amount) in &other.0 {
            self.0
                .entry(name.clone())
                .and_modify(|own| *own = merge(*own, amount))
                .or_insert(amount);
        }
        self
    }

    fn get(&self, name: &str) -> f64 {
        self.0.get(name).copied().unwrap_or(0.0)
    }

    fn cpu_milli(&self) -> i64 {
        (self.get("cpu").min(1e9) * 1000.0).round() as i64
    }

    fn memory_mib(&self) -> f64 {
        self.get("memory") / f64::from(1 << 20)
    }

    fn gpus(&self) -> f64 {
        GPU_RESOURCES.iter().map(|name| self.get(name)).sum()
    }

    fn mig_instances(&self) -> Result<Vec<(MigRequest, f64)>> {
        let named = self.0.iter().filter(|(_, count)| **count > 0.0);
        let profiles =
            named.filter_map(|(name, &count)| Some((name.strip_prefix("nvidia.com/mig-")?, count)));
        let unknown = |name| {
            Error::input(format!("{name} is not a MIG profile of a 40 GB or 80 GB A100 or H100"))
        };
        profiles
            .map(|(name, count)| Ok((MigRequest::parse(name).ok_or_else(|| unknown(name))?, count)))
            .collect()
    }
}
