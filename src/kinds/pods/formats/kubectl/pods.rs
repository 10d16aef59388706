//! A pod asks for its effective request, as the Kubernetes documentation defines it.

use super::{Amounts, MODEL_LABELS, Metadata, Quantities, each_item};
use crate::kinds::pods::formats::pod_list::{Pod, Pods};
use crate::model::{Error, Result, Shape, Time};
use crate::read::Contents;
use crate::read::json::Document;
use crate::read::values;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    containers: Vec<Container>,
    init_containers: Vec<Container>,
    overhead: Quantities,
    resources: Resources,
    node_name: String,
    node_selector: BTreeMap<String, String>,
    affinity: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    resources: Resources,
    restart_policy: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resources {
    requests: Quantities,
    limits: Quantities,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: String,
    start_time: Option<String>,
    container_statuses: Vec<Value>,
}

impl Resources {
    /// A limit stands in for a missing request; GPUs usually have only that.
    fn requested(&self) -> Result<Amounts> {
        Ok(Amounts::parse(&self.limits)?
            .merged(&Amounts::parse(&self.requests)?, |_, request| request))
    }
}

impl Spec {
    /// Init containers run one at a time, beside the sidecars listed before them.
    fn effective_request(&self) -> Result<Amounts> {
        let add = |a, b| a + b;
        let (mut running, mut at_start) = (Amounts::default(), Amounts::default());
        for container in &self.init_containers {
            let with_it = running.clone().merged(&container.resources.requested()?, add);
            at_start = at_start.merged(&with_it, f64::max);
            if container.restart_policy == "Always" {
                running = with_it;
            }
        }
        for container in &self.containers {
            running = running.merged(&container.resources.requested()?, add);
        }
        let own = running
            .merged(&at_start, f64::max)
            .merged(&Amounts::parse(&self.resources.requests)?, |_, of_pod| of_pod);
        Ok(own.merged(&Amounts::parse(&self.overhead)?, add))
    }

    /// From the node selector, or else from required node affinity.
    fn models(&self) -> Vec<String> {
        if let Some(model) = MODEL_LABELS.iter().find_map(|label| self.node_selector.get(*label)) {
            return vec![model.clone()];
        }
        let items = |list: &'_ Value| list.as_array().cloned().unwrap_or_default();
        let terms = items(
            &self.affinity["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"],
        );
        let tests = terms.iter().flat_map(|term| items(&term["matchExpressions"]));
        let on_model = tests.filter(|test| {
            test["operator"] == "In" && MODEL_LABELS.iter().any(|label| test["key"] == *label)
        });
        on_model
            .flat_map(|test| items(&test["values"]))
            .filter_map(|model| model.as_str().map(String::from))
            .collect()
    }

    fn shape(&self) -> Result<Shape> {
        let amounts = self.effective_request()?;
        let base = Shape {
            models: self.models(),
            ..Shape::cpu_only(amounts.cpu_milli(), amounts.memory_mib().ceil() as i64)
        };
        match amounts.mig_instances()?[..] {
            [] => base.with_gpu_milli((amounts.gpus() * 1000.0) as i64),
            [(profile, count)] if amounts.gpus() == 0.0 && count <= 64.0 => {
                Ok(base.with_mig(count as u16, profile))
            }
            _ => Err(Error::input("it asks for several kinds of GPU or MIG instance at once")),
        }
    }
}

fn time(text: &str) -> Result<Time> {
    values::date(text).ok_or_else(|| Error::input(format!("\"{text}\" is not a time")))
}

pub fn read(document: Document) -> Result<Contents> {
    let mut pods = Pods::new(true);
    let problems = each_item(document, |Item { metadata, spec, status }: &Item, problems| {
        if spec.node_selector.keys().any(|label| !MODEL_LABELS.contains(&label.as_str())) {
            problems.count(
                "selectors-ignored",
                "pod",
                "with node selectors on other things than the GPU model, which simulations ignore",
                0,
            );
        }
        let submit =
            metadata.creation_timestamp.as_deref().map(time).transpose()?.unwrap_or_default();
        // The kubelet's clock may be a little behind the API server's.
        let start =
            status.start_time.as_deref().map(time).transpose()?.map(|start| start.max(submit));
        let start = start.or((!spec.node_name.is_empty()).then_some(submit));
        let finishes = status.container_statuses.iter().filter_map(|status| {
            values::date(status["state"]["terminated"]["finishedAt"].as_str()?)
        });
        let is_over = matches!(status.phase.as_str(), "Succeeded" | "Failed");
        let end = is_over.then(|| finishes.chain(start).fold(submit, Time::max));
        let name = format!("{}/{}", metadata.namespace, metadata.name);
        let pod = Pod::new(name.trim_start_matches('/'), spec.shape()?, submit);
        let (user, node) = (metadata.namespace.clone(), spec.node_name.clone());
        pods.add(
            Pod { user, node, start, end, failed: status.phase == "Failed", ..pod },
            0,
            problems,
        )
    })?;
    pods.finish(problems)
}
