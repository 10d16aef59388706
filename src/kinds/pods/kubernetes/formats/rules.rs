//! The objects that set the rules: Kueue's queues, priority classes and the scheduler's profile.

use super::fields::{amount, list, text, typed};
use crate::kinds::pods::kubernetes::gpus;
use crate::kinds::pods::policy::kube;
use crate::model::kubernetes::{CPU, Flavor, MEMORY, Profile, Queue, QueueSpec, Queues, Quota};
use crate::model::{Error, Result, Settings};
use serde_json::Value;

pub const KINDS: [&str; 8] = [
    "ClusterQueue",
    "Cohort",
    "ResourceFlavor",
    "LocalQueue",
    "PriorityClass",
    "WorkloadPriorityClass",
    "KubeSchedulerConfiguration",
    "Configuration",
];
/// Those of them that can be proposed.
const OF_QUEUES: usize = 3;

pub const UNMODELLED: [&str; 5] = [
    "namespaceSelector",
    "admissionChecks",
    "admissionChecksStrategy",
    "admissionScope",
    "topologyName",
];

pub fn is_configuration(text: &str) -> bool {
    text.contains("config.kueue.x-k8s.io/") || text.contains("kubescheduler.config.k8s.io/")
}

pub fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

/// Such as "ClusterQueue team-a".
pub fn title(object: &Value) -> String {
    format!("{} {}", text(&object["kind"]), name(object))
}

pub fn of_kind<'a>(rules: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    rules.iter().filter(move |object| object["kind"] == kind)
}

fn quotas(group: &Value) -> Result<Vec<Quota>> {
    let mut all = Vec::new();
    for flavor in list(&group["flavors"]) {
        for one in list(&flavor["resources"]) {
            let resource = text(&one["name"]);
            let limit = |key| one.get(key).map(|written| amount(resource, written)).transpose();
            all.push(Quota {
                flavor: text(&flavor["name"]).into(),
                resource: resource.into(),
                nominal: limit("nominalQuota")?.unwrap_or(0),
                borrowing_limit: limit("borrowingLimit")?,
                lending_limit: limit("lendingLimit")?,
            });
        }
    }
    Ok(all)
}

/// One of Kueue's words. The first of `known` is the default, for which this gives an empty text.
fn word<'a>(parent: &'a Value, key: &str, known: &[&str]) -> Result<&'a str> {
    match text(&parent[key]) {
        word if word.is_empty() || word == known[0] => Ok(""),
        word if known.contains(&word) => Ok(word),
        word => Err(Error::input(format!("{key} is \"{word}\", not one of {}", known.join(", ")))),
    }
}

fn queue(object: &Value) -> Result<Queue> {
    let spec = &object["spec"];
    let (choice, evicts) = (&spec["flavorFungibility"], &spec["preemption"]);
    let parent = ["cohortName", "cohort", "parentName", "parent"].map(|key| text(&spec[key]));
    let borrows = &evicts["borrowWithinCohort"];
    let within = ["Never", "LowerPriority", "LowerOrNewerEqualPriority"];
    let is_set = |parent, key, known: &[&str]| word(parent, key, known).map(|it| !it.is_empty());
    let weight = spec["fairSharing"].get("weight").map(|it| amount(CPU, it)).transpose()?;
    let own = QueueSpec {
        parent: parent.into_iter().find(|name| !name.is_empty()).unwrap_or_default().into(),
        is_strict: is_set(spec, "queueingStrategy", &["BestEffortFIFO", "StrictFIFO"])?,
        is_stopped: is_set(spec, "stopPolicy", &["None", "Hold", "HoldAndDrain"])?,
        weight: weight.map_or(1.0, |milli| milli as f64 / 1000.0),
        stops_at_borrowing: choice["whenCanBorrow"] != "TryNextFlavor",
        stops_at_preemption: ["MayStopSearch", "Preempt"]
            .contains(&text(&choice["whenCanPreempt"])),
        prefers_preemption: choice["preference"] == "PreemptionOverBorrowing",
        preempts_within: word(evicts, "withinClusterQueue", &within)?.into(),
        reclaims: word(evicts, "reclaimWithinCohort", &["Never", "LowerPriority", "Any"])?.into(),
        borrows_by_eviction: is_set(borrows, "policy", &["Never", "LowerPriority"])?
            .then(|| borrows["maxPriorityThreshold"].as_i64().unwrap_or(i64::MAX)),
    };
    let groups = list(&spec["resourceGroups"]).iter().map(quotas).collect::<Result<_>>()?;
    Ok(Queue { name: name(object).into(), spec: own, groups })
}

/// Of two objects with one name, the first stands.
pub fn queues(rules: &[Value]) -> Result<Queues> {
    let (mut all, mut seen) = (Queues::default(), std::collections::BTreeSet::new());
    for object in rules {
        let kind = text(&object["kind"]);
        if !KINDS[..OF_QUEUES].contains(&kind) || !seen.insert((kind, name(object))) {
            continue;
        }
        let named =
            |error: Error| Error::input(format!("{kind} \"{}\": {}", name(object), error.cause()));
        match kind {
            "ClusterQueue" => all.queues.push(queue(object).map_err(named)?),
            "Cohort" => all.cohorts.push(queue(object).map_err(named)?),
            _ => {
                let flavor: Flavor = typed(object, "spec").map_err(named)?;
                all.flavors.push(Flavor { name: name(object).into(), ..flavor });
            }
        }
        all.objects.push(object.clone());
    }
    for cohort in &all.cohorts {
        let parent = |own: &&Queue| all.cohorts.iter().find(|it| it.name == own.spec.parent);
        if std::iter::successors(Some(cohort), parent).nth(all.cohorts.len()).is_some() {
            return Err(Error::input(format!(
                "the parents of the cohort \"{}\" form a cycle",
                cohort.name
            )));
        }
    }
    let listed =
        of_kind(rules, "Configuration").map(|it| list(&it["fairSharing"]["preemptionStrategies"]));
    all.strategies = listed.flatten().map(|strategy| text(strategy).into()).collect();
    Ok(all)
}

/// What a queue's spec has that the model does not use.
pub fn unmodelled(object: &Value) -> Vec<&'static str> {
    let is_stated = |value: &Value| match value {
        Value::Object(fields) => !fields.is_empty(),
        Value::Array(items) => !items.is_empty(),
        other => !other.is_null(),
    };
    UNMODELLED.into_iter().filter(|key| is_stated(&object["spec"][key])).collect()
}

pub fn has_fair_sharing(rules: &[Value]) -> bool {
    let mut stated = of_kind(rules, "Configuration").map(|object| &object["fairSharing"]);
    stated.any(|sharing| sharing.is_object() && sharing["enable"] != false)
}

/// The default scheduler's, with the settings of `kube` that it implies.
pub fn profile(rules: &[Value]) -> (Profile, Settings) {
    let (mut own, mut settings) = (Profile::default(), Settings::default());
    let Some(whole) = of_kind(rules, "KubeSchedulerConfiguration").next() else {
        return (own, settings);
    };
    let profiles = list(&whole["profiles"]);
    let default = profiles.iter().find(|it| it["schedulerName"] == "default-scheduler");
    let profile = default.or(profiles.first()).unwrap_or(&Value::Null);
    let percent =
        [profile, whole].into_iter().find_map(|it| it["percentageOfNodesToScore"].as_u64());
    own.percent_scored = percent.unwrap_or(0).min(100) as usize;
    let weight = |of: &Value| of["weight"].as_i64().unwrap_or(1).clamp(1, 100);
    for plugins in ["multiPoint", "score"].map(|point| &profile["plugins"][point]) {
        for plugin in list(&plugins["disabled"]) {
            if plugin["name"] == "*" {
                own.weights.clear();
            }
            own.weights.insert(text(&plugin["name"]).into(), 0);
        }
        let enabled = list(&plugins["enabled"]).iter();
        own.weights.extend(enabled.map(|plugin| (text(&plugin["name"]).into(), weight(plugin))));
    }
    let balance = own.weights.get("NodeResourcesBalancedAllocation").or(own.weights.get("*"));
    settings.set(kube::BALANCE_WEIGHT.key, balance.copied().unwrap_or(1));
    let arguments = |name: &str| {
        let found = list(&profile["pluginConfig"]).iter().find(|plugin| plugin["name"] == name);
        found.map_or(&Value::Null, |plugin| &plugin["args"])
    };
    let balanced = list(&arguments("NodeResourcesBalancedAllocation")["resources"]).iter();
    own.balanced_resources = balanced.map(|resource| text(&resource["name"]).into()).collect();
    let strategy = &arguments("NodeResourcesFit")["scoringStrategy"];
    match text(&strategy["type"]) {
        "MostAllocated" => settings.set(kube::STRATEGY.key, "most-allocated"),
        "RequestedToCapacityRatio" => {
            let point = |it: &Value| {
                let [x, y] = ["utilization", "score"].map(|key| it[key].as_i64().unwrap_or(0));
                format!("{x}:{y}")
            };
            let points = list(&strategy["requestedToCapacityRatio"]["shape"]).iter().map(point);
            settings.set(kube::STRATEGY.key, "requested-to-capacity");
            settings.set(kube::CURVE.key, points.collect::<Vec<_>>().join(" "));
        }
        _ => {}
    }
    let resources = list(&strategy["resources"]);
    for param in kube::WEIGHTS.iter().filter(|_| !resources.is_empty()) {
        settings.set(param.key, 0);
    }
    for resource in resources {
        match text(&resource["name"]) {
            CPU => settings.set(kube::WEIGHTS[0].key, weight(resource)),
            MEMORY => settings.set(kube::WEIGHTS[1].key, weight(resource)),
            name if gpus::WHOLE.contains(&name) => {
                settings.set(kube::WEIGHTS[2].key, weight(resource))
            }
            name => own.fit_resources.push((name.into(), weight(resource))),
        }
    }
    (own, settings)
}
