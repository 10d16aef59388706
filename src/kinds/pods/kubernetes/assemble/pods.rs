//! The pods to simulate. A Workload, or a Job in a queue, stands for its pods, since Kueue admits
//! it whole; any other Job does so only where none of its pods is listed.

use super::super::formats::{PORT, rules};
use super::super::gpus::{self, MODEL_LABELS};
use crate::model::Time;
use crate::model::kubernetes::{
    Batch, CPU, HOSTNAME, Labels, ListedPod, MEMORY, Meta, Objects, Pod, QueuedWorkload, Snapshot,
    Template,
};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde_json::Value;
use std::sync::Arc;

const QUEUE_LABEL: &str = "kueue.x-k8s.io/queue-name";
const GROUP_LABEL: &str = "kueue.x-k8s.io/pod-group-name";
const PRIORITY_LABEL: &str = "kueue.x-k8s.io/priority-class";
const BUILT_IN_CLASSES: [(&str, i64); 2] =
    [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];

/// Times are Unix times.
pub struct Gathered {
    pub name: String,
    pub pod: Pod,
    pub submit: Time,
    pub start: Option<Time>,
    pub end: Option<Time>,
    pub deadline: Option<Time>,
    pub failed: bool,
    /// What it asks for, before `loosen`: only for pods without Kubernetes's nodes.
    pub asks: Option<Arc<Template>>,
    /// Of the first pod of a workload that was admitted: when, and each set's flavor by resource.
    pub admission: Option<(Time, Vec<Labels>)>,
}

struct Gatherer<'a> {
    rules: &'a [Value],
    snapshot: &'a mut Snapshot,
    /// The pod labels that some selector tests.
    tested: FxHashSet<String>,
    templates: IndexSet<Arc<Template>, FxBuildHasher>,
    /// Pods whose rules were dropped for want of nodes.
    loosened: u64,
    all: Vec<Gathered>,
}

type Key = (String, String, String);

fn key(kind: &str, meta: &Meta) -> Key {
    (meta.namespace.clone(), kind.into(), meta.name.clone())
}

fn owner_key(meta: &Meta) -> Option<Key> {
    meta.owner.clone().map(|(kind, name)| (meta.namespace.clone(), kind, name))
}

fn full_name(meta: &Meta) -> String {
    format!("{}/{}", meta.namespace, meta.name).trim_start_matches('/').into()
}

/// Bare pods that name a queue become workloads: one for each group, or else for each pod.
fn workloads_of_pods(
    objects: &mut Objects,
    by_owner: &FxHashMap<Key, usize>,
) -> FxHashMap<usize, usize> {
    let (mut groups, mut of_pod) = (FxHashMap::default(), FxHashMap::default());
    for (position, pod) in objects.pods.iter().enumerate() {
        let (meta, Some(queue)) = (&pod.meta, pod.meta.labels.get(QUEUE_LABEL)) else { continue };
        if owner_key(meta).is_some_and(|owner| by_owner.contains_key(&owner)) {
            continue;
        }
        let name = meta.labels.get(GROUP_LABEL).unwrap_or(&meta.name);
        let listed =
            [("Pod", &meta.name), ("Workload", name)].into_iter().find_map(|(kind, name)| {
                by_owner.get(&(meta.namespace.clone(), kind.into(), name.clone()))
            });
        let batch = *listed.unwrap_or_else(|| {
            groups.entry((meta.namespace.clone(), name.clone())).or_insert_with(|| {
                let meta = Meta { name: name.clone(), owner: None, ..meta.clone() };
                objects.batches.push(Batch {
                    meta,
                    times: pod.times,
                    queue: queue.clone(),
                    ..Batch::default()
                });
                objects.batches.len() - 1
            })
        });
        if listed.is_none() {
            objects.batches[batch].sets.push((pod.template.clone(), 1));
        }
        of_pod.insert(position, batch);
    }
    of_pod
}

pub fn gather(objects: &mut Objects, snapshot: &mut Snapshot) -> Vec<Gathered> {
    // By the object that owns pods: the batch that stands for them.
    let mut by_owner = FxHashMap::<Key, usize>::default();
    let numbered = || objects.batches.iter().enumerate();
    for (position, batch) in numbered().filter(|(_, batch)| batch.is_workload) {
        by_owner.extend(
            owner_key(&batch.meta)
                .into_iter()
                .chain([key("Workload", &batch.meta)])
                .map(|it| (it, position)),
        );
    }
    for (position, job) in numbered().filter(|(_, batch)| !batch.is_workload) {
        let above = owner_key(&job.meta).and_then(|owner| by_owner.get(&owner).copied());
        by_owner.entry(key("Job", &job.meta)).or_insert(above.unwrap_or(position));
    }
    // A manifest with `generateName` makes a new job each time. No real name ends in a hyphen.
    let is_named = |meta: &Meta| !meta.name.is_empty() && !meta.name.ends_with('-');
    let is_covered: Vec<bool> = numbered()
        .map(|(position, it)| {
            !it.is_workload && is_named(&it.meta) && by_owner[&key("Job", &it.meta)] != position
        })
        .collect();
    let of_pod = workloads_of_pods(objects, &by_owner);
    let Objects { pods, batches, rules, latest, unmodelled, .. } = objects;
    let templates = pods
        .iter()
        .map(|pod| &pod.template)
        .chain(batches.iter().flat_map(|it| &it.sets).map(|set| &set.0));
    let selectors = templates.flat_map(|template| {
        let of_spread = template.spread.iter().flat_map(|spread| &spread.label_selector);
        of_spread.chain(template.neighbours.iter().flat_map(|term| &term.label_selector))
    });
    let tested = selectors.flat_map(|selector| selector.keys()).cloned().collect();
    snapshot.latest = latest.unwrap_or_default();
    let mut own = Gatherer {
        rules,
        snapshot,
        tested,
        templates: IndexSet::default(),
        loosened: 0,
        all: Vec::new(),
    };
    let mut members: Vec<Vec<ListedPod>> = vec![Vec::new(); batches.len()];
    let mut is_replaced = is_covered;
    is_replaced.resize(batches.len(), false);
    for (position, pod) in std::mem::take(pods).into_iter().enumerate() {
        let owner = || by_owner.get(&owner_key(&pod.meta)?);
        match of_pod.get(&position).or_else(owner).copied() {
            Some(batch) if !batches[batch].queue.is_empty() => members[batch].push(pod),
            batch => {
                if let Some(batch) = batch {
                    is_replaced[batch] = true;
                }
                own.add_pod(pod);
            }
        }
    }
    for ((batch, members), _) in batches.iter().zip(members).zip(is_replaced).filter(|it| !it.1) {
        own.add_batch(batch, members);
    }
    if own.loosened > 0 {
        unmodelled.insert(
            ("pod", "with selectors, spread or resources that need the nodes from kubectl".into()),
            own.loosened,
        );
    }
    own.snapshot.templates = own.templates.into_iter().collect();
    own.all
}

/// Without Kubernetes's own nodes, only CPU, memory, whole GPUs and their model can be matched.
fn loosen(template: &mut Template) {
    let gpus: i64 = template.requests.iter().filter(|it| gpus::is_gpu(it.0)).map(|it| it.1).sum();
    template.requests.retain(|name, _| [CPU, MEMORY].contains(&&**name) || name.starts_with(PORT));
    template.requests.extend((gpus > 0).then(|| (gpus::WHOLE[0].to_owned(), gpus)));
    let is_model = |key: &str| gpus > 0 && MODEL_LABELS.contains(&key);
    template.node_selector.retain(|key, _| is_model(key));
    for term in template.required.iter_mut().flatten() {
        term.match_expressions.retain(|test| is_model(&test.key));
        term.match_fields.clear();
    }
    template.required.take_if(|terms| terms.iter().any(|term| term.is_empty()));
    template.spread.retain(|it| it.topology_key == HOSTNAME || template.has_default_spread);
    template.neighbours.retain(|term| term.topology_key == HOSTNAME);
}

impl Gatherer<'_> {
    fn class(&self, kind: &'static str, name: &str) -> Option<&Value> {
        let is_it = |class: &&Value| match name {
            "" => class["globalDefault"] == true,
            name => rules::name(class) == name,
        };
        rules::of_kind(self.rules, kind).find(is_it)
    }

    fn intern(&mut self, mut template: Template, count: i64) -> (usize, Option<Arc<Template>>) {
        template.labels.retain(|key, _| self.tested.contains(key));
        let name = std::mem::take(&mut template.priority_class);
        let class = self.class("PriorityClass", &name);
        let built_in = BUILT_IN_CLASSES.iter().find(|class| class.0 == name).map(|class| class.1);
        let stated = class
            .and_then(|class| class["value"].as_i64())
            .filter(|it| it.unsigned_abs() <= 1 << 31);
        template.priority = template.priority.or(stated).or(built_in);
        template.never_preempts |= class.is_some_and(|class| class["preemptionPolicy"] == "Never");
        let asks = (!self.snapshot.has_labels).then(|| Arc::new(template.clone()));
        if let Some(asks) = &asks {
            loosen(&mut template);
            self.loosened += if **asks == template { 0 } else { count as u64 };
        }
        (self.templates.insert_full(Arc::new(template)).0, asks)
    }

    fn add_pod(&mut self, ListedPod { meta, times, template, node, pin }: ListedPod) {
        let (template, asks) = self.intern(template, 1);
        let pin = pin.filter(|_| self.snapshot.has_labels);
        let submit = times.created.or(times.start).unwrap_or(self.snapshot.latest);
        self.all.push(Gathered {
            name: full_name(&meta),
            start: times.start.or(node.as_ref().map(|_| submit)),
            pod: Pod { template, pin, home: node, workload: None, is_open: false },
            submit,
            end: times.end,
            deadline: times.deadline,
            failed: times.failed,
            asks,
            admission: None,
        });
    }

    fn cluster_queue(&self, batch: &Batch) -> String {
        let is_its = |queue: &&Value| {
            let namespace = queue["metadata"]["namespace"].as_str().unwrap_or_default();
            let is_default = |name: &str| ["", "default"].contains(&name);
            rules::name(queue) == batch.queue
                && (namespace == batch.meta.namespace
                    || is_default(namespace) && is_default(&batch.meta.namespace))
        };
        let local = rules::of_kind(self.rules, "LocalQueue").find(is_its);
        let admitted = batch.admission.as_ref().map(|admission| admission.0.as_str());
        local
            .and_then(|queue| queue["spec"]["clusterQueue"].as_str())
            .or(admitted)
            .unwrap_or(&batch.queue)
            .into()
    }

    /// `members` are its listed pods, which tell the nodes.
    fn add_batch(&mut self, batch: &Batch, mut members: Vec<ListedPod>) {
        let Batch { meta, times, sets, .. } = batch;
        let own_name =
            meta.owner.as_ref().filter(|_| batch.is_workload).map_or(&meta.name, |it| &it.1);
        let name =
            full_name(&Meta { name: own_name.clone(), labels: Labels::new(), ..meta.clone() });
        let count: i64 = sets.iter().map(|set| set.1).sum();
        let is_queued = !batch.queue.is_empty() && count > 0;
        let workload = is_queued.then_some(self.snapshot.workloads.len());
        // The last is taken first: those that still run, and then the latest.
        members.sort_by_key(|pod| (pod.times.end.is_none(), pod.node.is_some(), pod.times.start));
        let submit = times.created.or(times.start).unwrap_or(self.snapshot.latest);
        let flavors = batch.admission.as_ref().map(|it| it.1.clone()).unwrap_or_default();
        let (mut admission, mut queued) = (times.start.map(|start| (start, flavors)), Vec::new());
        let first = self.all.len();
        for (set, (template, copies)) in sets.iter().enumerate() {
            let is_gated = template.is_gated || batch.is_inactive && !is_queued;
            let (position, asks) = self.intern(Template { is_gated, ..template.clone() }, *copies);
            queued.push((position, *copies, template.requests.clone()));
            for _ in 0..*copies {
                let alike =
                    members.iter().rposition(|pod| pod.template.requests == template.requests);
                let member = alike.or(members.len().checked_sub(1)).map(|at| members.remove(at));
                let member = member.filter(|_| times.start.is_some());
                let start = member.as_ref().map_or(times.start, |pod| match times.end {
                    None => pod.times.start.map(|start| start.max(submit)),
                    Some(_) => times.start,
                });
                let end = times
                    .end
                    .or(member.as_ref().and_then(|pod| pod.times.end))
                    .map(|it| it.max(start.unwrap_or(submit)));
                self.all.push(Gathered {
                    name: if count > 1 {
                        format!("{name}-{}", self.all.len() - first)
                    } else {
                        name.clone()
                    },
                    pod: Pod {
                        template: position,
                        home: member.and_then(|pod| pod.node),
                        workload: workload.map(|it| (it, set)),
                        ..Pod::default()
                    },
                    submit,
                    start,
                    end,
                    deadline: times.deadline,
                    failed: times.failed,
                    asks: asks.clone(),
                    admission: admission.take(),
                });
            }
        }
        if is_queued {
            let class = meta
                .labels
                .get(PRIORITY_LABEL)
                .and_then(|name| self.class("WorkloadPriorityClass", name));
            let of_class = class
                .and_then(|class| class["value"].as_i64())
                .filter(|it| it.unsigned_abs() <= 1 << 31);
            let of_pods = queued.iter().find_map(|set| self.templates[set.0].priority);
            let priority = batch.priority.or(of_class).or(of_pods).unwrap_or(0);
            let queue = self.cluster_queue(batch);
            self.snapshot.workloads.push(QueuedWorkload {
                queue,
                priority,
                sets: queued,
                is_active: !batch.is_inactive,
            });
        }
    }
}
