//! Why a setting did nothing, or less than its user will expect.

use crate::model::units::{counted, number};
use crate::model::{
    Cluster, Demand, NodeState, Note, Provenance, Refusal, RunData, Settings, Time,
};
use crate::what_if::hardware::{OUTAGE_NODES, OUTAGE_PARAMS};

use std::collections::BTreeMap;

/// `original` is the cluster before the settings in `set` changed it.
pub fn notes(set: &Settings, original: &Cluster, data: &RunData) -> Vec<Note> {
    if set.is_empty() {
        return Vec::new();
    }
    let mut notes = Vec::from_iter(idle_outage(set, original, data));
    let (before, after) = (original.group_sizes(), data.cluster.group_sizes());
    // Pilots and VMs are chosen by rules of their own, and not by what a job asks for.
    if data.run.stagings.is_empty() {
        let grown = (0..after.len())
            .filter(|&group| after[group] > before.get(group).copied().unwrap_or(0));
        notes.extend(grown.filter_map(|group| unusable_group(group, data)));
    }
    let nobody_waited = data.workload.has_waits()
        && data.run.unstarted.is_empty()
        && data.run.attempts.iter().all(|attempt| attempt.wait() == Time::ZERO);
    if original.provenance == Provenance::Assumed && nobody_waited {
        notes.push(Note::new("roomy-assumed-cluster", "The input names no cluster, so one was made up that is large enough for all jobs at once. Settings cannot shorten waits of zero: add your node list, or give the real number of nodes."));
    }
    notes
}

fn idle_outage(
    set: &Settings,
    original: &Cluster,
    RunData { workload, cluster, run }: &RunData,
) -> Option<Note> {
    if !set.has_any(OUTAGE_PARAMS) {
        return None;
    }
    let end = run.attempts.iter().map(|attempt| attempt.end).max().unwrap_or_default();
    let why = match cluster.outages.last() {
        _ if set.number(&OUTAGE_NODES) == 0.0 => format!(
            "no nodes go down until you set \"{}\" ({})",
            OUTAGE_NODES.label, OUTAGE_NODES.key
        ),
        Some(outage) if outage.span.length() == Time::ZERO => "it lasts no time".into(),
        Some(outage) if outage.span.from >= end => format!(
            "it begins at {}, and the last job ends at {}",
            workload.clock.instant(outage.span.from),
            workload.clock.instant(end)
        ),
        _ if cluster.outages.len() <= original.outages.len() && !workload.clock.is_time() => {
            "the packing test has no times".into()
        }
        _ => return None,
    };
    Some(Note::new("outage-without-effect", format!("The outage has no effect: {why}.")))
}

/// Added nodes that most of the jobs they were meant for cannot use: the GPU jobs, if they have GPUs.
pub fn unusable_group(group: usize, RunData { workload, cluster, .. }: &RunData) -> Option<Note> {
    let (hardware, node) = (&cluster.groups[group], NodeState::empty(cluster, group));
    let (mut meant, mut refused) = (0, BTreeMap::<Refusal, u64>::new());
    for (shape, count) in workload.shapes.iter().zip(workload.shape_counts()) {
        if (shape.gpus > 0) == (hardware.gpus > 0) {
            meant += count;
            if let Some(refusal) =
                node.refusal(&Demand::new(shape, cluster, workload.takes_any_model))
            {
                *refused.entry(refusal).or_default() += count;
            }
        }
    }
    let (name, noun) = (&hardware.name, if hardware.gpus > 0 { "GPU job" } else { "CPU-only job" });
    let all_refused: u64 = refused.values().sum();
    let message = match refused.into_iter().max_by_key(|refusal| refusal.1) {
        None if meant == 0 && hardware.gpus > 0 => {
            format!("No job asks for a GPU, so the GPUs of the added {name} nodes stay idle.")
        }
        None if meant == 0 => {
            format!("All jobs ask for a GPU, so they cannot use the added {name} nodes.")
        }
        Some((commonest, _)) if 2 * all_refused > meant => {
            let why = match commonest {
                Refusal::Model => format!("they ask for another GPU model than {}", hardware.model),
                Refusal::Partition => "they are submitted to other partitions".into(),
                Refusal::Feature => "they ask for features that those nodes lack".into(),
                _ => "they are larger than those nodes".into(),
            };
            format!(
                "{} of the {} cannot use the added {name} nodes, mostly because {why}.",
                number(all_refused as f64),
                counted(meant as f64, noun)
            )
        }
        _ => return None,
    };
    Some(Note::new("added-nodes-unusable", message))
}
