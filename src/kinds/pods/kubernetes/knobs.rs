//! What a search for advice may change: quotas and the rules of queues, node groups, and the scoring.

use super::formats::{self, rules};
use super::proposed::{quantity, quotas_in, written};
use super::{KUEUE, describe_amount, gpus, kueue, pools};
use crate::kinds::pods::policy::kube;
use crate::model::kubernetes::{CPU, Queue, Quota, Scaling};
use crate::model::units::{counted, duration};
use crate::model::{Cluster, NodeGroup, Param};
use crate::read::yaml;
use crate::what_if::changes::{Change, Knob, Present};
use crate::what_if::hardware::group_key;
use serde_json::Value;

/// Quota moves among so many queues at most: those with most of it.
const MOST_QUEUES: usize = 6;

fn knob(topic: &'static str, key: String, changes: impl IntoIterator<Item = Change>) -> Knob {
    Knob { key, topic, changes: changes.into_iter().collect() }
}

fn editing(
    change: Change,
    queue: &Queue,
    edit: impl Fn(&mut Value) + Send + Sync + 'static,
) -> Change {
    let name = queue.name.clone();
    change.editing(move |text| {
        let mut objects: Vec<Value> = yaml::of_text(text).unwrap_or_default();
        let is_it = |it: &&mut Value| {
            it["kind"] == "ClusterQueue" && rules::name(it) == name && it["spec"].is_object()
        };
        objects.iter_mut().filter(is_it).for_each(&edit);
        written(&objects)
    })
}

pub fn all(present: &Present) -> Vec<Knob> {
    let Some(snapshot) =
        present.data.workload.kubernetes().filter(|_| super::is_twin(present.policy))
    else {
        return Vec::new();
    };
    let mut knobs = groups(&present.data.cluster);
    if present.settings.text(&kube::STRATEGY) != "most-allocated" {
        let mut change = Change::new(
            "Pack pods: score nodes by MostAllocated, with a weight of 3 for GPUs.".into(),
        )
        .setting(kube::STRATEGY.key, "most-allocated")
        .setting(kube::WEIGHTS[2].key, 3);
        change.command =
            Some("in the scheduler's profile, set the scoringStrategy of NodeResourcesFit".into());
        knobs.push(knob("scoring", kube::STRATEGY.key.into(), [change]));
    }
    let queues = &snapshot.queues.queues;
    if present.policy == KUEUE.name && !queues.is_empty() {
        knobs.extend(moves(queues));
        knobs.extend(queues.iter().flat_map(rules_of));
        let other = if present.settings.text(&kueue::FAIR_SHARING) == "on" { "off" } else { "on" };
        let mut change = Change::new(format!("Turn fair sharing {other}."))
            .setting(kueue::FAIR_SHARING.key, other);
        change.command = Some("change fairSharing in Kueue's configuration".into());
        knobs.push(knob("queues", kueue::FAIR_SHARING.key.into(), [change]));
    }
    knobs
}

/// A part of one queue's quota of a flavor goes to another, so the sum stays what the nodes have.
fn moves(queues: &[Queue]) -> Vec<Knob> {
    let has_gpus = queues.iter().flat_map(Queue::quotas).any(|quota| gpus::is_gpu(&quota.resource));
    let is_main =
        |it: &&Quota| if has_gpus { gpus::is_gpu(&it.resource) } else { it.resource == CPU };
    let mut largest: Vec<&Queue> = queues.iter().collect();
    largest.sort_by_key(|queue| {
        std::cmp::Reverse(queue.quotas().filter(is_main).map(|it| it.nominal).max())
    });
    largest.truncate(MOST_QUEUES);
    let mut knobs = Vec::new();
    for (&giver, main) in
        largest.iter().flat_map(|queue| queue.quotas().filter(is_main).map(move |it| (queue, it)))
    {
        let lists_it = |queue: &&&Queue| {
            queue.name != giver.name
                && queue.quotas().any(|it| it.flavor == main.flavor && it.resource == main.resource)
        };
        let unit = if main.resource == CPU { 1000 } else { 1 };
        let mut amounts: Vec<i64> = [8, 4, 2]
            .iter()
            .map(|part| main.nominal / part / unit * unit)
            .filter(|&it| it > 0)
            .collect();
        amounts.dedup();
        let pairs = largest
            .iter()
            .filter(lists_it)
            .flat_map(|taker| amounts.iter().map(move |&it| (taker, it)));
        let changes = pairs.map(|(taker, amount)| {
            let (what, flavor) = (describe_amount(&main.resource, amount), &main.flavor);
            let sentence = format!("Move {what} of the flavor {flavor}, with a like share of its other resources, from {} to {}.", giver.name, taker.name);
            let is_shared = |own: &&Quota| own.flavor == *flavor && taker.quotas().any(|it| it.flavor == own.flavor && it.resource == own.resource);
            let part = |own: &Quota| {
                let step = match &*own.resource { CPU => 1000, name if super::is_bytes(name) => 1 << 30, _ => 1 };
                (own.resource.clone(), (i128::from(own.nominal) * i128::from(amount) / i128::from(main.nominal)) as i64 / step * step)
            };
            let parts: Vec<(String, i64)> = giver.quotas().filter(is_shared).map(part).collect();
            [(giver, -1), (*taker, 1)].into_iter().fold(Change::new(sentence), |change, (queue, sign)| {
                let (parts, flavor) = (parts.clone(), flavor.clone());
                editing(change, queue, move |object| shift(object, &flavor, &parts, sign))
            })
        });
        knobs.push(knob("quotas", format!("{}.{}", giver.name, main.flavor), changes));
    }
    knobs
}

fn shift(queue: &mut Value, flavor: &str, parts: &[(String, i64)], sign: i64) {
    for (_, quota) in quotas_in(queue).filter(|(own, _)| own == flavor) {
        if let Some((name, part)) = parts.iter().find(|part| quota["name"] == *part.0) {
            let now = formats::amount(name, &quota["nominalQuota"]).unwrap_or(0);
            quota["nominalQuota"] = quantity(name, (now + sign * part).max(0));
        }
    }
}

fn rules_of(queue: &Queue) -> Vec<Knob> {
    let (name, spec, mut knobs) = (&queue.name, &queue.spec, Vec::new());
    let mut offer = |key: &str, sentence: String, edit: fn(&mut Value)| {
        knobs.push(knob(
            "queues",
            format!("{name}.{key}"),
            [editing(Change::new(sentence), queue, edit)],
        ));
    };
    fn lift(queue: &mut Value, key: &str) {
        quotas_in(queue)
            .filter_map(|(_, quota)| quota.as_object_mut())
            .for_each(|quota| _ = quota.shift_remove(key));
    }
    if queue.quotas().any(|quota| quota.borrowing_limit.is_some()) {
        offer("borrowing", format!("Lift the borrowing limits of {name}."), |it| {
            lift(it, "borrowingLimit")
        });
    }
    if queue.quotas().any(|quota| quota.lending_limit.is_some()) {
        offer("lending", format!("Lift the lending limits of {name}."), |it| {
            lift(it, "lendingLimit")
        });
    }
    if spec.is_strict {
        let sentence =
            format!("Let workloads in {name} pass one that does not fit: BestEffortFIFO.");
        offer("strategy", sentence, |it| it["spec"]["queueingStrategy"] = "BestEffortFIFO".into());
    }
    if spec.reclaims.is_empty() && !spec.parent.is_empty() {
        offer(
            "reclaim",
            format!("Let {name} take back what it has lent: reclaimWithinCohort Any."),
            |it| {
                let mut preemption =
                    it["spec"]["preemption"].as_object().cloned().unwrap_or_default();
                preemption.insert("reclaimWithinCohort".into(), "Any".into());
                it["spec"]["preemption"] = preemption.into();
            },
        );
    }
    knobs
}

/// Only those that scale: more fixed nodes are a purchase.
fn groups(cluster: &Cluster) -> Vec<Knob> {
    let of_group = |group: &NodeGroup| {
        let Scaling { min, max, idle, .. } = group.node_pool().scaling?;
        let name = &group.name;
        let choices =
            |param: Param, mut values: Vec<usize>, now: usize, words: &dyn Fn(usize) -> String| {
                values.retain(|&value| value != now);
                values.dedup();
                let change =
                    |value| Change::new(words(value)).setting(&group_key(name, &param), value);
                knob("groups", group_key(name, &param), values.into_iter().map(change))
            };
        let (nodes, idle) =
            (|count: usize| counted(count as f64, "node"), idle.as_seconds() as usize);
        // The two ranges do not overlap, so any pair of changes is sound.
        let middle = min.max(max / 2);
        Some([
            choices(pools::MIN, vec![0, min / 2, (min + 1).min(middle), middle], min, &|it| {
                format!("Keep at least {} in {name}.", nodes(it))
            }),
            choices(pools::MAX, vec![middle.max(1), max + max.div_ceil(4), 2 * max], max, &|it| {
                format!("Let {name} grow to {}.", nodes(it))
            }),
            choices(pools::IDLE, vec![120, 600, 1800, 3600], idle, &|it| {
                format!("Remove the nodes of {name} after {} empty.", duration(it as f64))
            }),
        ])
    };
    cluster.groups.iter().filter_map(of_group).flatten().collect()
}
