//! Makes jobs, nodes and a history of the objects of all files.

mod history;
mod nodes;
mod pods;

use super::formats::{self, rules};
use super::{KUEUE, kueue, pools, proposed, scheduler};
use crate::kinds::assembly::Assembly;
use crate::kinds::pods::policy::kube;
use crate::kinds::{Source, Subject};
use crate::model::kubernetes::{Objects, Snapshot};
use crate::model::units::counted;
use crate::model::{Cluster, Error, JobData, Note, Result, Settings, Trace, WHOLE_GPU, Workload};
use crate::read::{Part, assumed};
use std::sync::Arc;

/// From here on the scheduler stops once it has found enough nodes.
const SAMPLES_FROM: usize = 100;
/// The release in which the balance score became that of the change.
const SCORES_CHANGE_FROM: u32 = 36;

/// Without Kubernetes's pods among the files, the input stays plain, with these nodes if there are any.
pub fn assemble(files: &mut Assembly) -> Result<Subject> {
    let mut all = Objects::default();
    for (_, part) in files.parts.extract_if(.., |(_, part)| matches!(part, Part::Kubernetes(_))) {
        if let Part::Kubernetes(objects) = part {
            formats::merge(&mut all, Arc::unwrap_or_clone(objects));
        }
    }
    drop_repeats(&mut all, &mut files.problems);
    let has_other_jobs = files.parts.iter().any(|(_, part)| !matches!(part, Part::Nodes(_)));
    if all.pods.is_empty() && all.batches.is_empty() {
        if !all.nodes.is_empty() {
            let cluster = nodes::plain(&all.nodes, has_other_jobs, &mut files.problems)?;
            files.parts.insert(0, (String::new(), Part::Nodes(cluster)));
        }
        if has_other_jobs && !all.rules.is_empty() {
            files.problems.push(Note::new("not-modelled", "queues, priorities and profiles apply only to Kubernetes's own pods, so they are ignored"));
        }
        return files.subject();
    }
    if has_other_jobs {
        return Err(Error::input(
            "Kubernetes's pods do not combine with another list of jobs; open one of them",
        ));
    }
    let given = files.parts.drain(..).find_map(|(_, part)| match part {
        Part::Nodes(cluster) => Some(cluster),
        _ => None,
    });
    let (trace, cluster, defaults) = build(all, given, &mut files.problems)?;
    files.defaults = defaults.overlaid(&files.defaults);
    let queues = trace.workload.kubernetes().map(|own| own.queues.clone()).unwrap_or_default();
    if !queues.queues.is_empty() {
        let text = proposed::written(&queues.objects).into();
        files.sources.push(Source { file: String::new(), format: &formats::QUEUES, text });
    }
    let policy = if queues.queues.is_empty() { kube::ENTRY.name } else { KUEUE.name };
    let cluster = Some(Arc::new(cluster));
    files.parts.push((String::new(), Part::Jobs { trace, policy, cluster }));
    files.kind = Some(super::KIND);
    files.subject()
}

/// Two files may list the same object.
fn drop_repeats(all: &mut Objects, problems: &mut Vec<Note>) {
    let count = |all: &Objects| all.nodes.len() + all.pods.len() + all.batches.len();
    let (before, mut seen) = (count(all), rustc_hash::FxHashSet::default());
    let mut is_new = |kind: u8, namespace: &str, name: &str| {
        name.is_empty() || name.ends_with('-') || seen.insert((kind, format!("{namespace}/{name}")))
    };
    all.nodes.retain(|node| is_new(0, "", &node.name));
    all.pods.retain(|pod| is_new(1, &pod.meta.namespace, &pod.meta.name));
    all.batches
        .retain(|it| is_new(2 + u8::from(it.is_workload), &it.meta.namespace, &it.meta.name));
    let mut repeats = before - count(all);
    let queues: Vec<_> = rules::of_kind(&all.rules, "ClusterQueue").map(rules::name).collect();
    repeats += queues.len() - std::collections::BTreeSet::from_iter(&queues).len();
    if repeats > 0 {
        let message =
            format!("{} listed a second time; the first stands", counted(repeats as f64, "object"));
        problems.push(Note::new("repeated-objects", message));
    }
}

/// `given` are nodes from a file of another format. The settings are those that the objects imply.
pub fn build(
    mut all: Objects,
    given: Option<Cluster>,
    problems: &mut Vec<Note>,
) -> Result<(Trace, Cluster, Settings)> {
    let ((profile, mut defaults), queues) =
        (rules::profile(&all.rules), rules::queues(&all.rules)?);
    for key in queues.objects.iter().flat_map(rules::unmodelled) {
        all.count_unmodelled(1, "object", format!("of Kueue's with {key}"));
    }
    let mut snapshot =
        Snapshot { queues, profile, has_labels: !all.nodes.is_empty(), ..Snapshot::default() };
    let listed = pods::gather(&mut all, &mut snapshot);
    if listed.is_empty() {
        return Err(Error::input("the jobs have no pods"));
    }
    let origin = listed.iter().map(|pod| pod.submit).min().unwrap_or_default();
    let own = nodes::cluster(&all.nodes, &listed, origin, &mut snapshot)?;
    let is_live = listed.iter().any(|pod| pod.start.is_some() && pod.end.is_none());
    let mut trace = history::trace(listed, origin, own.as_ref(), &mut snapshot, problems);
    let workload = Arc::make_mut(&mut trace.workload);
    let mut cluster = own.or(given).unwrap_or_else(|| assume_cluster(workload, problems));
    pools::complete(&mut cluster, &snapshot);
    workload.taken_at = is_live.then_some(snapshot.latest);
    workload.data = JobData::Kubernetes(Arc::new(snapshot));
    pools::restrict(workload, &cluster);

    if is_live {
        defaults.set(scheduler::PLACEMENT.key, "recorded");
    }
    if all.nodes.len() >= SAMPLES_FROM {
        defaults.set(kube::SEARCH.key, "sampled");
    }
    if all.nodes.iter().any(|node| node.minor_version >= Some(SCORES_CHANGE_FROM)) {
        defaults.set(kube::BALANCE.key, "change");
    }
    if rules::has_fair_sharing(&all.rules) {
        defaults.set(kueue::FAIR_SHARING.key, "on");
    }
    for ((noun, what), count) in all.unmodelled.into_iter().filter(|entry| entry.1 > 0) {
        problems.push(Note::new(
            "not-modelled",
            format!("not modelled: {} {what}", counted(count as f64, noun)),
        ));
    }
    Ok((trace, cluster, defaults))
}

/// Nodes that no file describes have whole GPUs only.
fn assume_cluster(workload: &Workload, problems: &mut Vec<Note>) -> Cluster {
    let mut whole = workload.clone();
    whole
        .shapes
        .iter_mut()
        .filter(|shape| shape.gpus > 0)
        .for_each(|shape| shape.gpu_milli = WHOLE_GPU);
    let mut cluster = assumed::cluster(&whole);
    cluster.groups.iter_mut().for_each(|group| group.memory_mib += 1024);
    problems.push(assumed::note(&cluster));
    cluster
}
