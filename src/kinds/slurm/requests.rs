//! Fits the log's requests to the cluster.

use crate::model::slurm::SlurmConfig;
use crate::model::units::counted;
use crate::model::{Cluster, JobData, NodeGroup, Note, Shape, Time, Trace, WHOLE_GPU, Workload};
use std::collections::BTreeMap;
use std::sync::Arc;

pub fn fit(trace: &mut Trace, cluster: &Cluster, config: &SlurmConfig, problems: &mut Vec<Note>) {
    let workload = Arc::make_mut(&mut trace.workload);
    let counts = workload.shape_counts();
    let mut relaxed = BTreeMap::<_, u64>::new();
    for (shape, count) in workload.shapes.iter_mut().zip(counts) {
        share_gpu(shape, config);
        for what in fit_shape(shape, cluster, config) {
            *relaxed.entry(what).or_default() += count;
        }
    }
    problems.extend(relaxed.into_iter().map(|(what, jobs)| {
        Note::new(
            "request-relaxed",
            format!(
                "{} with {what} that no node is known to have; that is ignored",
                counted(jobs as f64, "job")
            ),
        )
    }));
    if config.ignores_memory || cluster.capacity()[1] == 0 {
        for shape in &mut workload.shapes {
            shape.memory_mib = 0;
            if let Some(only) = &mut shape.restriction {
                only.memory_follows_cpus = false;
            }
        }
        for part in trace.recorded.iter_mut().flat_map(|run| &mut Arc::make_mut(run).allocations) {
            part.memory_mib = 0;
        }
    }
    apply_default_limits(workload, cluster);
    if !config.gpu_shares.is_empty() {
        record_shared_gpus(trace);
    }
}

/// Shards and MPS are parts of one GPU, on the nodes that have the feature of that name.
fn share_gpu(shape: &mut Shape, config: &SlurmConfig) {
    let Some(only) = shape.restriction.as_mut().filter(|_| shape.gpus == 0) else { return };
    let Some((name, count, each)) = only
        .counted
        .iter()
        .find_map(|(name, count)| Some((name, *count, config.gpu_shares.get(name)?)))
    else {
        return;
    };
    let share = f64::from(count) / f64::from(shape.nodes) / each;
    (shape.gpus, shape.gpu_milli) = (1, ((share * 1000.0) as u16).clamp(1, WHOLE_GPU));
    only.features =
        if only.features.is_empty() { name.clone() } else { format!("({})&{name}", only.features) }
            .into();
}

fn record_shared_gpus(trace: &mut Trace) {
    let Some(run) = trace.recorded.as_mut().map(Arc::make_mut) else { return };
    for index in 0..run.attempts.len() {
        let shape = trace.workload.shape(run.attempts[index].job);
        for part in run.allocations_of_mut(index).iter_mut().filter(|part| part.devices == 0) {
            *part = part.with_gpus(shape.gpus, shape.gpu_milli);
        }
    }
}

/// Returns what had to be given up.
fn fit_shape(shape: &mut Shape, cluster: &Cluster, config: &SlurmConfig) -> Vec<&'static str> {
    let (mut relaxed, Some(only)) = (Vec::new(), &mut shape.restriction) else { return Vec::new() };
    let groups: Vec<&NodeGroup> =
        cluster.groups.iter().filter(|group| only.admits_partition(group)).collect();
    if !groups.is_empty() && !groups.iter().any(|group| only.admits_features(group)) {
        only.features = Arc::default();
        relaxed.push("features");
    }
    if !groups.is_empty()
        && !shape.models.is_empty()
        && !groups.iter().any(|group| group.has_one_of(&shape.models))
    {
        shape.models.clear();
        relaxed.push("a GPU type");
    }
    if !only.hosts.iter().all(|host| config.nodes.contains_key(host)) {
        only.hosts.clear();
        relaxed.push("a node's name");
    }
    let partitions =
        || only.partitions.iter().filter_map(|name| cluster.accounting().partitions.get(name));
    let cpu_memory = partitions()
        .next()
        .and_then(|first| first.default_cpu_memory_mib)
        .or(config.default_cpu_memory_mib);
    // Twice the request is only a hardware thread's sibling; a whole node for less than that is --exclusive.
    let fills_node = groups.iter().any(|group| group.cpu_milli == shape.cpu_milli);
    let asked = only.asked_cpu_milli.filter(|&asked| fills_node && 2 * asked < shape.cpu_milli);
    only.exclusive = asked.is_some() || partitions().next().is_some_and(|first| first.exclusive);
    // sacct prints memory to four digits or so.
    let is_default = |mib: i64| {
        (mib * shape.cpu_milli / 1000 - shape.memory_mib).abs() <= shape.memory_mib / 200
    };
    only.memory_follows_cpus |=
        !only.exclusive && cpu_memory.is_some_and(|mib| is_default(mib.min(1 << 30)));
    shape.cpu_milli = asked.unwrap_or(shape.cpu_milli);
    relaxed
}

fn apply_default_limits(workload: &mut Workload, cluster: &Cluster) {
    let Workload { jobs, shapes, data: JobData::Slurm(slurm), .. } = workload else { return };
    for job in jobs.iter_mut().filter(|job| slurm.jobs[job.row as usize].limit.is_none()) {
        let partition = shapes[job.shape.index()]
            .partition()
            .and_then(|name| cluster.accounting().partitions.get(name));
        job.estimate = job
            .estimate
            .max(partition.and_then(|partition| partition.default_limit).unwrap_or(Time::ZERO));
    }
}
