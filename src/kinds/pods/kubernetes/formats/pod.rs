//! A pod, and the template of one.

use super::fields::{amounts, list, meta, seconds, since, text, time, typed};
use crate::model::kubernetes::{
    Amounts, CPU, HOSTNAME, ListedPod, MEMORY, Meta, NODE_NAME, Objects, PodTerm, Selector, Spread,
    Template, Times,
};
use crate::model::{Result, Time};
use serde_json::Value;

/// Before the protocol and number of a host port, in the name of the resource that stands for it.
pub const PORT: &str = "port ";
/// A label that no real pod can have, for the default spread to select a controller's pods by.
const OWNER_LABEL: &str = " owner";
/// What the fit score counts for a container that states no request: 100 millicores and 200 MiB.
const ASSUMED: [(&str, i64); 2] = [(CPU, 100), (MEMORY, 200 << 20)];
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

fn merged(mut own: Amounts, other: &Amounts, merge: fn(i64, i64) -> i64) -> Amounts {
    for (name, &amount) in other {
        own.entry(name.clone()).and_modify(|it| *it = merge(*it, amount)).or_insert(amount);
    }
    own
}

/// Init containers run one at a time, beside the sidecars listed before them. A limit stands in for
/// a missing request, and `assumed` for both.
fn effective_request(spec: &Value, assumed: &[(&str, i64)]) -> Result<Amounts> {
    let of_container = |container: &Value| {
        let mut all: Amounts = assumed.iter().map(|&(name, it)| (name.to_owned(), it)).collect();
        all.extend(amounts(&container["resources"]["limits"])?);
        all.extend(amounts(&container["resources"]["requests"])?);
        Ok::<_, crate::model::Error>(all)
    };
    let (mut running, mut at_start) = (Amounts::new(), Amounts::new());
    for container in list(&spec["initContainers"]) {
        let with_it = merged(running.clone(), &of_container(container)?, i64::saturating_add);
        at_start = merged(at_start, &with_it, i64::max);
        if container["restartPolicy"] == "Always" {
            running = with_it;
        }
    }
    for container in list(&spec["containers"]) {
        running = merged(running, &of_container(container)?, i64::saturating_add);
    }
    let mut own = merged(running, &at_start, i64::max);
    let is_pod_level = |name: &str| [CPU, MEMORY].contains(&name) || name.starts_with("hugepages-");
    let of_pod = amounts(&spec["resources"]["requests"])?;
    own.extend(of_pod.into_iter().filter(|(name, _)| is_pod_level(name)));
    let mut own = merged(own, &amounts(&spec["overhead"])?, i64::saturating_add);
    own.values_mut().for_each(|amount| *amount = (*amount).min(1 << 52));
    own.retain(|_, amount| *amount > 0);
    Ok(own)
}

fn host_ports(spec: &Value) -> impl Iterator<Item = (String, i64)> {
    let sidecars =
        list(&spec["initContainers"]).iter().filter(|it| it["restartPolicy"] == "Always");
    let ports = list(&spec["containers"]).iter().chain(sidecars).flat_map(|it| list(&it["ports"]));
    ports.filter_map(|port| {
        let key = if spec["hostNetwork"] == true { "containerPort" } else { "hostPort" };
        let number = port[key].as_i64().filter(|&number| number > 0)?;
        Some((format!("{PORT}{} {number}", port["protocol"].as_str().unwrap_or("TCP")), 1))
    })
}

fn neighbours(affinity: &Value) -> Result<Vec<PodTerm>> {
    let mut all = Vec::new();
    for (name, repels) in [("podAffinity", false), ("podAntiAffinity", true)] {
        let required: Vec<PodTerm> = typed(&affinity[name], REQUIRED)?;
        all.extend(required.into_iter().map(|term| PodTerm { repels, ..term }));
        for one in list(&affinity[name][PREFERRED]) {
            all.push(PodTerm {
                repels,
                weight: Some(weight(one)),
                ..typed(one, "podAffinityTerm")?
            });
        }
    }
    Ok(all)
}

fn weight(term: &Value) -> i64 {
    term["weight"].as_i64().unwrap_or(1).clamp(0, 100)
}

/// The scheduler spreads the pods of one ReplicaSet or StatefulSet over hosts and zones.
fn spread_by_default(template: &mut Template, (kind, name): &(String, String)) {
    if !template.spread.is_empty()
        || !["ReplicaSet", "StatefulSet", "ReplicationController"].contains(&kind.as_str())
    {
        return;
    }
    let label = (OWNER_LABEL.to_owned(), format!("{kind}/{name}"));
    let selector = Selector { match_labels: [label.clone()].into(), ..Selector::default() };
    let over = |(key, max_skew): (&str, i32)| Spread {
        max_skew,
        topology_key: key.into(),
        when_unsatisfiable: "ScheduleAnyway".into(),
        label_selector: Some(selector.clone()),
        ..Spread::default()
    };
    template.spread = [(HOSTNAME, 3), ("topology.kubernetes.io/zone", 5)].map(over).into();
    template.has_default_spread = true;
    template.labels.extend([label]);
}

/// `count` pods have it, and what they ask for that is not modelled goes to `found`.
pub fn template(meta: &Meta, spec: &Value, count: u64, found: &mut Objects) -> Result<Template> {
    let (nodes, scored) = (&spec["affinity"]["nodeAffinity"], effective_request(spec, &ASSUMED)?);
    let preferred = list(&nodes[PREFERRED]).iter();
    let mut gates = list(&spec["schedulingGates"]).iter();
    let mut own = Template {
        namespace: meta.namespace.clone(),
        labels: meta.labels.clone(),
        requests: effective_request(spec, &[])?,
        scored: [CPU, MEMORY].map(|name| scored.get(name).copied().unwrap_or(0)),
        priority: spec["priority"].as_i64().map(|it| it.clamp(i32::MIN.into(), i32::MAX.into())),
        priority_class: text(&spec["priorityClassName"]).into(),
        never_preempts: spec["preemptionPolicy"] == "Never",
        grace: seconds(&spec["terminationGracePeriodSeconds"]).unwrap_or(Time::seconds(30)),
        tolerations: typed(spec, "tolerations")?,
        node_selector: typed(spec, "nodeSelector")?,
        required: typed(&nodes[REQUIRED], "nodeSelectorTerms")?,
        preferred: preferred
            .map(|term| Ok((weight(term), typed(term, "preference")?)))
            .collect::<Result<_>>()?,
        spread: typed(spec, "topologySpreadConstraints")?,
        has_default_spread: false,
        neighbours: neighbours(&spec["affinity"])?,
        is_gated: gates.any(|gate| !text(&gate["name"]).starts_with("kueue.x-k8s.io/")),
        is_replaced: meta.owner.is_some(),
    };
    own.requests.extend(host_ports(spec));
    for spread in &mut own.spread {
        let keys = std::mem::take(&mut spread.match_label_keys);
        let same =
            keys.into_iter().filter_map(|key| Some((key.clone(), meta.labels.get(&key)?.clone())));
        if let Some(selector) = &mut spread.label_selector {
            selector.match_labels.extend(same);
        }
    }
    if let Some(owner) = &meta.owner {
        spread_by_default(&mut own, owner);
    }
    let is_claim = |volume: &Value| {
        ["persistentVolumeClaim", "ephemeral"].iter().any(|it| volume[it].is_object())
    };
    let selects_namespaces =
        |term: &PodTerm| term.namespace_selector.as_ref().is_some_and(|it| !it.is_empty());
    for (what, applies) in [
        (
            "with resourceClaims, whose devices are not counted",
            !list(&spec["resourceClaims"]).is_empty(),
        ),
        (
            "with volume claims, whose zones and limits are ignored",
            list(&spec["volumes"]).iter().any(is_claim),
        ),
        (
            "for another scheduler, placed as kube-scheduler would",
            !["", "default-scheduler"].contains(&text(&spec["schedulerName"])),
        ),
        (
            "whose affinity selects namespaces by label, taken as all namespaces",
            own.neighbours.iter().any(selects_namespaces),
        ),
    ] {
        if applies {
            found.count_unmodelled(count, "pod", what);
        }
    }
    Ok(own)
}

/// Takes a DaemonSet's choice of node out of the template, so that its pods can share one.
fn take_pin(template: &mut Template) -> Option<String> {
    let [term] = template.required.as_deref()? else { return None };
    let ([field], []) = (&term.match_fields[..], &term.match_expressions[..]) else { return None };
    let [node] = field.allowed().filter(|_| field.key == NODE_NAME)? else { return None };
    let node = node.clone();
    template.required = None;
    Some(node)
}

pub fn read(metadata: &Value, spec: &Value, status: &Value, found: &mut Objects) -> Result<()> {
    let meta = meta(metadata)?;
    let mut template = template(&meta, spec, 1, found)?;
    let node = spec["nodeName"].as_str().filter(|name| !name.is_empty()).map(String::from);
    let belongs_to_node =
        meta.owner.as_ref().is_some_and(|it| ["Node", "DaemonSet"].contains(&&*it.0));
    let pin = take_pin(&mut template).or(node.clone().filter(|_| belongs_to_node));
    let created = time(&metadata["creationTimestamp"])?;
    let bound = since(status, "PodScheduled")?.or(time(&status["startTime"])?);
    // The kubelet's clock may be a little behind the API server's.
    let start =
        bound.or(created.filter(|_| node.is_some())).map(|it| it.max(created.unwrap_or(it)));
    let containers = ["containerStatuses", "initContainerStatuses"].map(|key| list(&status[key]));
    let finishes = (containers.into_iter().flatten())
        .filter_map(|own| time(&own["state"]["terminated"]["finishedAt"]).ok()?);
    let failed = status["phase"] == "Failed";
    let is_over = failed || status["phase"] == "Succeeded";
    let end = finishes.chain(start).chain(created).max().filter(|_| is_over);
    let deadline = seconds(&spec["activeDeadlineSeconds"]);
    found.latest = start.max(end);
    let times = Times { created, start, end, deadline, failed };
    found.pods.push(ListedPod { meta, times, template, node, pin });
    Ok(())
}
