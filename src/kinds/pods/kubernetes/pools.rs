//! Node groups: their settings, the labels of added ones, and which pods each admits.

use super::gpus::{self, MODEL_LABELS, is_same_model};
use crate::model::kubernetes::{
    CPU, HOSTNAME, MEMORY, NODE_NAME, NodePool, PODS, Scaling, Snapshot, Template,
};
use crate::model::slurm::Restriction;
use crate::model::{
    Cluster, Error, Machine, NodeGroup, Param, ParamKind, Result, Settings, Shape, ShapeId, Time,
    Workload, param,
};
use crate::what_if::hardware::{
    COUNT, CPUS, GPUS, GroupEditor, MEMORY as MEMORY_GIB, MIG, MODEL, PARTITIONS, PRESET, SERVERS,
    SPEED,
};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use std::sync::Arc;

const NODE_COUNT: ParamKind = ParamKind::Integer { min: 0, max: 200_000 };
const SECONDS: ParamKind = ParamKind::Number { min: 0.0, max: 1e7 };

#[rustfmt::skip]
mod table {
    use super::*;
    pub const PRICE: Param = param("price", "Price per hour", "What one node costs for each hour that it is there or starting.", ParamKind::Number { min: 0.0, max: 1e9 }, "0");
    pub const MIN: Param = param("min", "Autoscale: fewest", "The autoscaler keeps at least so many nodes.", NODE_COUNT, "");
    pub const MAX: Param = param("max", "Autoscale: most", "The autoscaler adds nodes for pending pods, up to so many.", NODE_COUNT, "");
    pub const STARTUP: Param = param("startup_s", "Start-up time (s)", "From asking for a node until it takes pods.", SECONDS, "180");
    pub const IDLE: Param = param("idle_s", "Idle time (s)", "A node that has been empty for so long is removed.", SECONDS, "600");
}
pub use table::*;

pub const EDITOR: GroupEditor = GroupEditor {
    params: &[
        COUNT, CPUS, MEMORY_GIB, GPUS, MODEL, PRICE, MIN, MAX, STARTUP, IDLE, MIG, PARTITIONS,
        SPEED, PRESET,
    ],
    values,
    edit_all: SERVERS.edit_all,
    edit,
};

fn values(group: &NodeGroup) -> Settings {
    let (mut values, pool) = ((SERVERS.values)(group), group.node_pool());
    values.set(PRICE.key, pool.price);
    for param in [MIN, MAX, STARTUP, IDLE] {
        values.set(param.key, param.default);
    }
    if let Some(Scaling { min, max, startup, idle, .. }) = pool.scaling {
        let own = [min as f64, max as f64, startup.as_seconds(), idle.as_seconds()];
        [MIN, MAX, STARTUP, IDLE].iter().zip(own).for_each(|(param, it)| values.set(param.key, it));
    }
    values
}

fn edit(cluster: &mut Cluster, name: &str, edit: &Settings) -> Result<()> {
    let find = |cluster: &Cluster, name: &str| cluster.groups.iter().position(|it| it.name == name);
    // Older links count a time-sliced GPU once for each slice, in the group's name too.
    let is_sliced = |group: &&NodeGroup| {
        let slices = format!("{}x", group.node_pool().gpu_units.len());
        name.strip_prefix(&slices).is_some_and(|rest| group.name.ends_with(&format!("x{rest}")))
    };
    let former = cluster.groups.iter().find(is_sliced).filter(|_| find(cluster, name).is_none());
    let name = former.map_or(name, |group| &group.name).to_owned();
    let model = find(cluster, &name).map(|group| cluster.groups[group].model.clone());
    (SERVERS.edit)(cluster, &name, edit)?;
    let Some(position) = find(cluster, &name) else { return Ok(()) };
    let (count, group) = (cluster.group_sizes()[position], &mut cluster.groups[position]);
    let mut pool = group.node_pool().clone();
    if model.as_ref() != Some(&group.model) {
        pool.labels.retain(|key, _| !MODEL_LABELS.contains(&key.as_str()));
    }
    pool.price = edit.optional(&PRICE).unwrap_or(pool.price);
    if let [Some(_), _] | [_, Some(_)] = [MIN, MAX].map(|param| edit.optional(&param)) {
        let min = edit.number(&MIN) as usize;
        let max = edit.optional(&MAX).map_or(count.max(min), |max| max as usize);
        if min > max {
            return Err(Error::usage(format!("the group {name} has a min above its max")));
        }
        let [startup, idle] = [STARTUP, IDLE].map(|param| Time::from_seconds(edit.number(&param)));
        pool.scaling = Some(Scaling { min, max, initial: count.clamp(min, max), startup, idle });
    }
    group.machine = Machine::Kubernetes(Arc::new(pool));
    Ok(())
}

/// A group that is new is like one with its GPU model, or else has what all its sort have in common.
fn describe_new(pool: &mut NodePool, group: &NodeGroup, cluster: &Cluster) {
    let is_alike = |other: &&NodeGroup| (other.gpus > 0) == (group.gpus > 0);
    let known = || cluster.groups.iter().filter(|it| !it.node_pool().allocatable.is_empty());
    let twin = known().filter(is_alike).find(|other| is_same_model(&other.model, &group.model));
    let Some(model) = twin.or(known().find(is_alike)).or(known().next()) else { return };
    let NodePool { labels, taints, allocatable, .. } = model.node_pool().clone();
    pool.labels = labels;
    if is_alike(&model) {
        (pool.taints, pool.allocatable) = (taints, allocatable);
    }
    if twin.is_none() {
        let rivals = || known().filter(|other| is_alike(other) || !is_alike(&model));
        let is_common = |key: &str, value: &String| {
            rivals().all(|other| other.node_pool().labels.get(key) == Some(value))
        };
        pool.labels.retain(|key, value| {
            key.starts_with("topology.") || is_common(key, value) && !MODEL_LABELS.contains(&&**key)
        });
        pool.taints.retain(|taint| rivals().all(|other| other.node_pool().taints.contains(taint)));
    }
}

/// Gives each group the labels and resources that go with its hardware, which settings may have changed.
pub fn complete(cluster: &mut Cluster, snapshot: &Snapshot) {
    let mut named = IndexSet::<(&str, &str)>::new();
    for template in snapshot.templates.iter() {
        let tests = template.required.iter().flatten().flat_map(|term| term.requirements());
        let listed = tests.flat_map(|test| test.values.iter().map(|value| (&test.key, value)));
        let pairs = template.node_selector.iter().chain(listed).map(|(key, it)| (&**key, &**it));
        named.extend(pairs.filter(|pair| MODEL_LABELS.contains(&pair.0)));
    }
    let of_flavors = snapshot.queues.flavors.iter().flat_map(|flavor| &flavor.node_labels);
    named.extend(of_flavors.map(|(key, value)| (&**key, &**value)));
    for position in 0..cluster.groups.len() {
        let group = &cluster.groups[position];
        let mut pool = group.node_pool().clone();
        let is_new = pool.allocatable.is_empty();
        if is_new {
            describe_new(&mut pool, group, cluster);
        }
        let has_model = MODEL_LABELS.iter().any(|key| pool.labels.contains_key(*key));
        for key in MODEL_LABELS.into_iter().filter(|_| !has_model && !group.model.is_empty()) {
            let known = || named.iter().filter(|pair| pair.0 == key).map(|pair| pair.1);
            let exact = known().find(|name| name.eq_ignore_ascii_case(&group.model));
            let spelt = exact.or_else(|| known().find(|name| is_same_model(name, &group.model)));
            pool.labels.insert(key.into(), spelt.unwrap_or(&group.model).into());
        }
        let devices = pool.gpu_units.iter().map(|unit| u16::from(unit.1) + 1).max().unwrap_or(0);
        let is_cut_up = pool.gpu_units.iter().any(|unit| unit.0.contains("mig-"));
        if devices > group.gpus || (devices < group.gpus && !is_cut_up) || is_new {
            let name = gpus::WHOLE.into_iter().find(|name| pool.allocatable.contains_key(*name));
            let name = name.unwrap_or(gpus::WHOLE[0]);
            pool.allocatable.retain(|name, _| !gpus::is_gpu(name));
            pool.allocatable.insert(name.into(), group.gpus.into());
            pool.gpu_units = gpus::units(&pool.allocatable, &Default::default()).0;
        }
        if gpus::cpu_and_memory(&pool.allocatable).1 != group.memory_mib {
            pool.allocatable.insert(MEMORY.into(), group.memory_mib << 20);
        }
        pool.allocatable.insert(CPU.into(), group.cpu_milli);
        // A list that does not say sets no limit.
        pool.allocatable.entry(PODS.into()).or_insert(i64::from(i32::MAX));
        let group = &mut cluster.groups[position];
        (group.machine, group.features) =
            (Machine::Kubernetes(Arc::new(pool)), vec![format!("g{position}")]);
    }
}

/// As far as a group's own labels tell: tests of a node's name pass.
pub fn admits(pool: &NodePool, template: &Template) -> bool {
    let label = |key: &str| {
        (key != HOSTNAME && key != NODE_NAME).then(|| pool.labels.get(key).map(String::as_str))
    };
    let offers = |name: &String| !gpus::is_gpu(name) || pool.allocatable.get(name) > Some(&0);
    pool.taints.iter().all(|taint| !taint.is_hard() || template.tolerates(taint))
        && template.selects(&label)
        && template.requests.keys().all(offers)
}

/// Tells the policies that know nothing of labels which groups each pod may use. A pod may always
/// use the group that it really ran on, and no other that is cordoned. A pod in a queue
/// has the tolerations that any flavor would give it.
pub fn restrict(workload: &mut Workload, cluster: &Cluster) {
    let Some(snapshot) = workload.kubernetes().cloned() else { return };
    let group_of: FxHashMap<&str, usize> =
        cluster.nodes.iter().map(|node| (node.name.as_str(), node.group)).collect();
    let (mut shapes, mut known) = (IndexSet::<Shape>::new(), FxHashMap::default());
    let Workload { jobs, shapes: former, .. } = workload;
    for job in jobs {
        let pod = &snapshot.pods[job.row as usize];
        let home = pod.pin.as_ref().or(pod.home.as_ref()).and_then(|name| group_of.get(&**name));
        let key = (pod.template, home.copied(), pod.pin.is_some(), pod.workload.is_some());
        job.shape = *known.entry(key).or_insert_with(|| {
            let mut template = Template::clone(&snapshot.templates[pod.template]);
            let flavors = snapshot.queues.flavors.iter().filter(|_| pod.workload.is_some());
            template.tolerations.extend(flavors.flat_map(|flavor| flavor.tolerations.clone()));
            let is_open = |(position, group): &(usize, &NodeGroup)| {
                let pool = group.node_pool();
                home == Some(position)
                    || pod.pin.is_none() && pool.cordoned_from.is_none() && admits(pool, &template)
            };
            let open = cluster.groups.iter().enumerate().filter(is_open);
            let names: Vec<&str> = open.map(|(_, group)| &*group.features[0]).collect();
            let features = if names.is_empty() { "none".into() } else { names.join("|") };
            let only = (names.len() < cluster.groups.len()).then(|| {
                Box::new(Restriction { features: features.into(), ..Restriction::default() })
            });
            let shape = Shape {
                restriction: only,
                models: Vec::new(),
                ..former[job.shape.index()].clone()
            };
            ShapeId(shapes.insert_full(shape).0 as u32)
        });
    }
    *former = shapes.into_iter().collect();
}
