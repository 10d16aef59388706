//! The gathered pods as jobs, with what happened to them.

use super::super::gpus::{self, MODEL_LABELS};
use super::super::{OPEN_TAIL, kueue, pools};
use super::pods::Gathered;
use crate::model::kubernetes::{Admission, KubernetesRun, Snapshot, Template};
use crate::model::units::counted;
use crate::model::{
    Allocation, Annex, Attempt, Clock, Cluster, Fate, JobState, NewJob, NodeIx, Note, Shape, Span,
    Time, Trace, TraceBuilder, Unstarted, Via,
};
use rustc_hash::FxHashMap;

fn shape(template: &Template, cluster: Option<&Cluster>) -> Shape {
    let pools = cluster.iter().flat_map(|cluster| &cluster.groups).map(|group| group.node_pool());
    let (count, milli) =
        gpus::asked(&template.requests, pools.filter(|it| pools::admits(it, template)));
    let tests = template.required.iter().flatten().flat_map(|term| term.requirements());
    let on_model =
        tests.filter(|test| MODEL_LABELS.contains(&&*test.key)).flat_map(|it| it.allowed());
    let selected = MODEL_LABELS.iter().find_map(|key| template.node_selector.get(*key));
    let models = selected.into_iter().chain(on_model.flatten()).cloned().collect();
    let (cpu_milli, memory_mib) = gpus::cpu_and_memory(&template.requests);
    Shape { models, ..Shape::cpu_only(cpu_milli, memory_mib).with_gpus(count, milli) }
}

/// What a pod holds on a node of this group, if that is known. `hosts::place` chooses the devices.
fn held(host: NodeIx, template: &Template, group: Option<(&Cluster, usize)>) -> Vec<Allocation> {
    let pool = group.map(|(cluster, group)| cluster.groups[group].node_pool());
    let (count, milli) = gpus::asked(&template.requests, pool.into_iter());
    gpus::allocations(host, &template.requests, (0..count as u8).map(|device| (device, milli)))
}

/// Gives a node to each pod that ran and is no longer listed: one that is sure to have had room, if any is.
fn infer_nodes(
    pods: &[Gathered],
    shapes: &[Shape],
    cluster: &Cluster,
    snapshot: &Snapshot,
) -> FxHashMap<usize, NodeIx> {
    let stay = |pod: &Gathered| {
        let (shape, end) = (&shapes[pod.pod.template], pod.end.unwrap_or(Time::NEVER));
        Some((
            Span::new(pod.start?, end),
            [shape.cpu_milli, shape.memory_mib, shape.total_gpu_milli()],
        ))
    };
    let index: FxHashMap<&str, NodeIx> =
        cluster.nodes.iter().map(|it| &*it.name).zip(0..).collect();
    let mut stays = vec![Vec::new(); cluster.nodes.len()];
    for pod in pods {
        if let Some(&node) = pod.pod.home.as_ref().and_then(|name| index.get(&**name)) {
            stays[node].extend(stay(pod));
        }
    }
    let mut unknown: Vec<usize> =
        (0..pods.len()).filter(|&row| pods[row].pod.home.is_none()).collect();
    unknown.sort_by_key(|&row| pods[row].start);
    let flavors: FxHashMap<usize, _> = pods
        .iter()
        .filter_map(|it| Some((it.pod.workload?.0, &it.admission.as_ref()?.1)))
        .collect();
    let (mut inferred, mut next, count) = (FxHashMap::default(), 0, cluster.nodes.len());
    for (row, (span, own)) in unknown.into_iter().filter_map(|row| Some((row, stay(&pods[row])?))) {
        let admission = pods[row].pod.workload.and_then(|own| flavors.get(&own.0)?.get(own.1));
        let is_given = |at: &usize| {
            admission.is_some_and(|it| {
                it.values().any(|name| *name == snapshot.queues.flavors[*at].name)
            })
        };
        let given: Vec<usize> = (0..snapshot.queues.flavors.len()).filter(is_given).collect();
        let template = kueue::with_flavors(snapshot, pods[row].pod.template, &given);
        let mut open: Vec<bool> =
            cluster.groups.iter().map(|it| pools::admits(it.node_pool(), &template)).collect();
        if !open.contains(&true) {
            open.fill(true);
        }
        let mut admitted =
            (next..count).chain(0..next).filter(|&node| open[cluster.nodes[node].group]);
        let first = admitted.clone().next().unwrap_or(next);
        let has_room = |&node: &NodeIx| {
            stays[node].retain(|other| other.0.to > span.from);
            let during = || stays[node].iter().filter(|other| other.0.from < span.to);
            let room = cluster.hardware(node).amounts();
            (0..3).all(|it| during().map(|other| other.1[it]).sum::<i64>() + own[it] <= room[it])
        };
        next = admitted.find(has_room).unwrap_or(first);
        stays[next].push((span, own));
        inferred.insert(row, next);
    }
    inferred
}

/// Times count from `origin` in the result.
pub fn trace(
    pods: Vec<Gathered>,
    origin: Time,
    cluster: Option<&Cluster>,
    snapshot: &mut Snapshot,
    problems: &mut Vec<Note>,
) -> Trace {
    let shapes: Vec<Shape> = snapshot.templates.iter().map(|it| shape(it, cluster)).collect();
    let inferred = cluster.map(|it| infer_nodes(&pods, &shapes, it, snapshot)).unwrap_or_default();
    let nodes = cluster.iter().flat_map(|cluster| &cluster.nodes);
    let group_of: FxHashMap<&str, usize> = nodes.map(|node| (&*node.name, node.group)).collect();
    let (mut trace, mut rows, mut admissions) = (TraceBuilder::default(), Vec::new(), Vec::new());
    let (now, mut open) = (snapshot.latest - origin, 0);
    trace.user_label = "Namespace";
    if origin > Time::ZERO {
        trace.clock = Clock::Dated(origin);
    }
    for (row, mut one) in pods.into_iter().enumerate() {
        let template = one.asks.as_ref().unwrap_or(&snapshot.templates[one.pod.template]);
        let [start, end] = [one.start, one.end].map(|time| time.map(|time| time - origin));
        let (submit, last) = (one.submit - origin, end.unwrap_or(now + OPEN_TAIL));
        let planned = one.deadline.filter(|_| start.is_none() && end.is_none());
        one.pod.is_open = end.is_none() && planned.is_none();
        open += usize::from(one.pod.is_open);
        let runtime = planned.unwrap_or(last - start.unwrap_or(submit)).max(Time::ZERO);
        let job = NewJob {
            name: &one.name,
            user: &template.namespace,
            submit,
            runtime,
            estimate: runtime,
        };
        let own = one
            .asks
            .as_ref()
            .map_or_else(|| shapes[one.pod.template].clone(), |it| shape(it, None));
        let job = trace.push(job, own);
        let state = match (start, end) {
            (_, Some(_)) if one.failed => JobState::Failed,
            (_, Some(_)) => JobState::Completed,
            (Some(_), None) => JobState::Running,
            (None, None) => JobState::Pending,
        };
        trace.set_state(job, Some(state));
        if let Some(start) = start {
            let guessed = cluster.zip(inferred.get(&row)).map(|(all, &node)| &all.nodes[node].name);
            let name = one.pod.home.as_ref().or(guessed);
            let host = name.map_or(Allocation::UNKNOWN_NODE, |name| trace.host(name));
            let group = cluster.zip(name.and_then(|name| group_of.get(&**name).copied()));
            let attempt = Attempt::new(
                job,
                submit,
                Span::new(start, last.max(start)),
                state.outcome(),
                Via::Recorded,
            );
            trace.recorded.push(attempt, &held(host, template, group));
        } else {
            let fate = if end.is_some() { Fate::Withdrawn } else { Fate::NeverStarted };
            trace.recorded.unstarted.push(Unstarted { job, span: Span::new(submit, last), fate });
        }
        if let Some(((from, flavors), (workload, _))) = one.admission.zip(one.pod.workload) {
            let uses = kueue::recorded_uses(snapshot, workload, &flavors);
            admissions.push(Admission { workload, span: Span::new(from - origin, last), uses });
        }
        rows.push(one.pod);
    }
    (snapshot.pods, snapshot.latest) = (rows.into(), now);
    trace.recorded.annex =
        Annex::Kubernetes(KubernetesRun { admissions, has_queues: true, ..Default::default() });
    for (code, count, what) in [
        (
            "unfinished-replayed",
            open,
            "had not ended. Nothing says when they will, so they run until an hour after the last time in the files, and for an hour at least",
        ),
        (
            "nodes-inferred",
            inferred.len(),
            "ran for a Job or Workload and are not listed, so their nodes are inferred",
        ),
    ] {
        problems.extend(
            (count > 0)
                .then(|| Note::new(code, format!("{} {what}", counted(count as f64, "pod")))),
        );
    }
    trace.finish()
}
