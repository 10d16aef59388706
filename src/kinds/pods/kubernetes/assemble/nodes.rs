//! Nodes form one group if no pod can tell them apart but by name.

use super::super::gpus::{self, MODEL_LABELS};
use super::pods::Gathered;
use crate::model::kubernetes::{HOSTNAME, ListedNode, MEMORY, NodePool, Snapshot};
use crate::model::units::counted;
use crate::model::{Cluster, Machine, NodeGroup, Note, Result, Span, Time};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

fn hardware(node: &ListedNode) -> (NodeGroup, NodePool) {
    let (gpu_units, devices) = gpus::units(&node.allocatable, &node.labels);
    let model = MODEL_LABELS.into_iter().find_map(|key| node.labels.get(key));
    let (cpu_milli, memory_mib) = gpus::cpu_and_memory(&node.allocatable);
    let mut allocatable = node.allocatable.clone();
    allocatable.retain(|_, amount| *amount > 0);
    let group = NodeGroup::new(cpu_milli, memory_mib, devices, model.map_or("", String::as_str));
    (group, NodePool { allocatable, gpu_units, taints: node.taints.clone(), ..NodePool::default() })
}

/// For jobs that are not Kubernetes's, or for none.
pub fn plain(nodes: &[ListedNode], has_jobs: bool, problems: &mut Vec<Note>) -> Result<Cluster> {
    let mut cluster = Cluster::default();
    let is_skipped = |node: &ListedNode| node.is_cordoned && nodes.iter().any(|it| !it.is_cordoned);
    for node in nodes.iter().filter(|node| !is_skipped(node)) {
        let (group, pool) = hardware(node);
        let mig_gb = gpus::mig_gigabytes(&group.model, &pool.gpu_units);
        cluster.add_node(node.name.clone(), NodeGroup { mig_gb, ..group })?;
    }
    let tainted = nodes.iter().filter(|node| has_jobs && !node.taints.is_empty()).count();
    for (code, count, what) in [
        ("cordoned-node", nodes.len() - cluster.nodes.len(), "skipped: cordoned"),
        ("taints-ignored", tainted, "with taints, which only Kubernetes's own pods heed"),
    ] {
        problems.extend(
            (count > 0)
                .then(|| Note::new(code, format!("{} {what}", counted(count as f64, "node")))),
        );
    }
    Ok(cluster)
}

/// `None` without nodes. Times count from `origin`.
pub fn cluster(
    nodes: &[ListedNode],
    pods: &[Gathered],
    origin: Time,
    snapshot: &mut Snapshot,
) -> Result<Option<Cluster>> {
    let (mut tested, mut asked) = (FxHashSet::from_iter(MODEL_LABELS), FxHashSet::default());
    for template in snapshot.templates.iter() {
        let spread = template.spread.iter().map(|spread| &spread.topology_key);
        let terms = template.neighbours.iter().map(|term| &term.topology_key);
        tested.extend(template.selected_keys().chain(spread).chain(terms).map(String::as_str));
        asked.extend(template.requests.keys().map(String::as_str));
    }
    tested.extend(
        snapshot.queues.flavors.iter().flat_map(|it| it.node_labels.keys()).map(String::as_str),
    );
    asked.extend(snapshot.profile.fit_resources.iter().map(|resource| resource.0.as_str()));
    let mut last_bound = FxHashMap::<&str, Time>::default();
    for pod in pods.iter().filter(|pod| pod.pod.pin.is_none()) {
        if let Some((node, start)) = pod.pod.home.as_deref().zip(pod.start) {
            last_bound.entry(node).and_modify(|last| *last = start.max(*last)).or_insert(start);
        }
    }
    let (mut cluster, mut hostnames) = (Cluster::default(), Vec::new());
    let mut first_bytes = FxHashMap::default();
    // The usual names go to the groups that take pods.
    let mut order: Vec<usize> = (0..nodes.len()).collect();
    order.sort_by_key(|&node| nodes[node].is_cordoned);
    for node in order.iter().map(|&node| &nodes[node]) {
        let (mut group, mut pool) = hardware(node);
        let is_kept = |key: &str| key != HOSTNAME && tested.contains(key);
        pool.labels = node
            .labels
            .iter()
            .filter(|it| is_kept(it.0))
            .map(|(key, it)| (key.clone(), it.clone()))
            .collect();
        pool.allocatable.retain(|name, _| {
            !name.contains(['/', '-']) || gpus::is_gpu(name) || asked.contains(&**name)
        });
        // Nodes of one type differ by a few pages of memory, which would make a group of each.
        if let Some(bytes) = pool.allocatable.get_mut(MEMORY) {
            *bytes = *first_bytes.entry(group.memory_mib).or_insert(*bytes);
        }
        if node.is_cordoned {
            let since =
                node.cordoned_at.max(last_bound.get(&*node.name).map(|&last| last + Time(1)));
            pool.cordoned_from = Some(since.map_or(Span::ALWAYS.from, |since| since - origin));
            group.name += "-cordoned";
        }
        group.machine = Machine::Kubernetes(Arc::new(pool));
        cluster.add_node(node.name.clone(), group)?;
        hostnames.extend(
            node.labels
                .get(HOSTNAME)
                .filter(|&label| *label != node.name)
                .map(|label| (node.name.clone(), label.clone())),
        );
    }
    let mut numbered: Vec<_> = order.into_iter().zip(cluster.nodes).collect();
    numbered.sort_by_key(|node| node.0);
    cluster.nodes = numbered.into_iter().map(|node| node.1).collect();
    snapshot.hostnames.extend(hostnames);
    Ok((!nodes.is_empty()).then_some(cluster))
}
