//! Makes one cluster of the configuration files and the log, and fits the log's requests to it.

use super::conf_text;
use super::formats::config::{conf, sinfo};
use super::formats::sacct;
use crate::kinds::assembly::Assembly;
use crate::kinds::{Simulable, Subject};
use crate::model::slurm::{SACCT_COMMAND, SlurmConfig};
use crate::model::units::counted;
use crate::model::{
    Cluster, ClusterData, JobData, NodeGroup, Note, Provenance, Result, Run, Shape, Time, Trace,
    Workload,
};
use crate::read::budget::Budget;
use crate::read::{Part, assumed, hosts};
use crate::report::Tally;
use indexmap::{IndexMap, IndexSet};
use std::collections::BTreeMap;
use std::sync::Arc;

pub fn assemble(files: &mut Assembly) -> Result<Subject> {
    let (mut config, mut node_lists) = (SlurmConfig::default(), 0);
    for (_, part) in &mut files.parts {
        if let Part::SlurmConfig(part) = part {
            node_lists += usize::from(!part.nodes.is_empty());
            config.absorb(std::mem::take(part));
        }
    }
    warn_of_cut_off(files, &config);
    let setting = |key| {
        let mut texts = files.beginnings.iter().filter(|file| file.1.role != sacct::TEXT.role);
        texts.find_map(|file| conf_text::setting(&file.2.text, key)).map(str::to_lowercase)
    };
    let tracks_gpus =
        setting("AccountingStorageTRES").is_some_and(|list| list.contains("gres/gpu"));
    let cluster_name = setting("ClusterName");
    sacct::join(files, &config.accounting, cluster_name.as_deref())?;
    let sizes_are_least =
        node_lists == 1 && files.problems.iter().any(|note| note.code == sinfo::AT_LEAST);
    let mut log = files.parts.iter_mut().find_map(|(_, part)| match part {
        Part::Jobs { trace, .. } => Some((trace, true)),
        Part::Log { trace, .. } => Some((trace, false)),
        _ => None,
    });
    let mut provenance = Provenance::Stated;
    if let Some((trace, is_replayable)) = &log {
        let placed = trace.recorded.as_deref().filter(|run| run.is_placed());
        if config.nodes.is_empty() && *is_replayable {
            provenance = Provenance::Assumed;
            let how = infer_nodes(trace, placed, &mut config);
            let nodes = counted(config.nodes.len() as f64, "node");
            files.problems.push(Note::new("assumed-cluster", format!("no nodes were given: inferred {nodes} and their partitions from the log, {how}. Add slurm.conf for the real ones")));
        }
        match placed {
            Some(run) => infer_members(trace, run, &mut config),
            None if config.members.is_empty() => open_all_partitions(trace, &mut config),
            None => {}
        }
        if let (Some(run), true) = (placed, sizes_are_least) {
            raise_to_peaks(trace, run, &mut config);
        }
        if !tracks_gpus {
            files.problems.extend(leave_out_untracked_gpus(trace, &mut config));
        }
    }
    if config.nodes.is_empty() {
        files.tallies.extend(tally(&config));
        return files.subject();
    }
    let cluster = Cluster { provenance, ..cluster_of(&config)? };
    if let Some((trace, _)) = &mut log {
        fit_requests(trace, &cluster, &config, &mut files.problems);
    }
    files.parts.push((String::new(), Part::Nodes(cluster)));
    Ok(match files.subject()? {
        Subject::Simulable(Simulable { trace, cluster, .. })
            if cluster.gpus() > 0 && trace.workload.slurm().is_some_and(|jobs| jobs.gpus_lost) =>
        {
            let obstacle = format!(
                "the cluster has GPUs, and the dump's TRES columns are truncated, so GPU requests are lost. Export it with: {SACCT_COMMAND}"
            );
            Subject::Log { trace, cluster: Some(cluster), obstacle }
        }
        subject => subject,
    })
}

/// Of a configuration without nodes.
fn tally(config: &SlurmConfig) -> Option<Tally> {
    let counts = [
        ("partitions", config.members.len()),
        ("associations", config.accounting.associations.len()),
        ("qualities of service", config.accounting.qos.len()),
    ];
    let counts: Vec<_> = counts
        .into_iter()
        .filter(|item| item.1 > 0)
        .map(|(name, count)| (name.into(), count as f64))
        .collect();
    (!counts.is_empty()).then_some(Tally { title: "Configuration", counts })
}

/// `gpu` for `gpu-07`.
fn stem(host: &str) -> &str {
    Some(host.trim_end_matches(|c: char| !c.is_alphabetic()))
        .filter(|stem| !stem.is_empty())
        .unwrap_or("node")
}

/// Returns how they were sized.
fn infer_nodes(trace: &Trace, placed: Option<&Run>, config: &mut SlurmConfig) -> &'static str {
    let Some(run) = placed else {
        let cluster = assumed::cluster(&trace.workload);
        config.nodes.extend(
            cluster
                .nodes
                .iter()
                .map(|node| (node.name.clone(), cluster.groups[node.group].clone())),
        );
        open_all_partitions(trace, config);
        return "sized to the jobs' peak demand, since it names no nodes";
    };
    let peaks = hosts::peaks(run, trace.hosts.len());
    let class = |host: usize| {
        (
            stem(&trace.hosts[host]),
            (peaks[host][0] as u64).div_ceil(1000),
            (peaks[host][2] as u64).div_ceil(1000).min(64),
        )
    };
    // Nodes alike in name, CPUs and GPUs are taken to have the same memory too.
    let mut memory = BTreeMap::new();
    for (host, peak) in peaks.iter().enumerate() {
        memory.entry(class(host)).and_modify(|most| *most = peak[1].max(*most)).or_insert(peak[1]);
    }
    for (host, name) in trace.hosts.iter().enumerate() {
        let model = trace
            .workload
            .slurm()
            .and_then(|jobs| jobs.host_models.get(&host))
            .map_or("", String::as_str);
        let (_, cpus, gpus) = class(host);
        config.nodes.insert(
            name.clone(),
            NodeGroup::new(cpus as i64 * 1000, memory[&class(host)], gpus as u16, model),
        );
    }
    config.nodes.sort_keys();
    "each as large as the most that ran on it at once, which is a lower bound"
}

fn open_all_partitions(trace: &Trace, config: &mut SlurmConfig) {
    let restrictions = trace.workload.shapes.iter().flat_map(|shape| &shape.restriction);
    let partitions = restrictions.flat_map(|only| &only.partitions);
    config.members = partitions.map(|name| (name.clone(), vec!["ALL".to_owned()])).collect();
}

/// Makes each node at least as large as the most that ran on it at once.
fn raise_to_peaks(trace: &Trace, run: &Run, config: &mut SlurmConfig) {
    for (host, [cpu_milli, memory_mib, _]) in
        trace.hosts.iter().zip(hosts::peaks(run, trace.hosts.len()))
    {
        if let Some(node) = config.nodes.get_mut(host) {
            node.cpu_milli = node.cpu_milli.max((cpu_milli as u64).next_multiple_of(1000) as i64);
            if node.memory_mib > 0 {
                node.memory_mib = node.memory_mib.max(memory_mib);
            }
        }
    }
}

/// By default Slurm's accounting does not track GPUs, and they would seem never to be used.
fn leave_out_untracked_gpus(trace: &Trace, config: &mut SlurmConfig) -> Option<Note> {
    let gpus: f64 = config.nodes.values().map(|node| f64::from(node.gpus)).sum();
    let is_known = trace.workload.uses_gpus() || trace.workload.slurm()?.gpus_lost;
    if gpus == 0.0 || is_known {
        return None;
    }
    for node in config.nodes.values_mut() {
        (node.gpus, node.model) = (0, String::new());
    }
    Some(Note::new(
        "gpus-not-tracked",
        format!(
            "the nodes have {}, but no job of the log has any, so GPUs are left out of all figures and simulations, \
         and jobs that wait for them will wait too little. Slurm records them only with AccountingStorageTRES=gres/gpu",
            counted(gpus, "GPU")
        ),
    ))
}

fn warn_of_cut_off(files: &mut Assembly, config: &SlurmConfig) {
    let is_unknown =
        |host: &String| !host.eq_ignore_ascii_case("all") && !config.nodes.contains_key(host);
    let last_member = config.members.last().and_then(|(_, hosts)| hosts.last());
    let names_unknown_node = !config.nodes.is_empty() && last_member.is_some_and(is_unknown);
    for (file, format, beginning) in &files.beginnings {
        if format.name == conf::CONF.name && beginning.is_whole_file {
            let note = conf_text::cut_off(&beginning.text, names_unknown_node);
            files.problems.extend(note.map(|note| Note { file: Some(file.clone()), ..note }));
        }
    }
}

/// A partition that no file describes has the nodes that its jobs ran on.
fn infer_members(trace: &Trace, run: &Run, config: &mut SlurmConfig) {
    let mut seen = IndexSet::new();
    for (index, attempt) in run.attempts.iter().enumerate() {
        if let Some(partition) = trace
            .workload
            .shape(attempt.job)
            .partition()
            .filter(|name| !config.members.contains_key(*name))
        {
            seen.extend(run.allocations_of(index).iter().map(|part| (partition, part.node())));
        }
    }
    for (partition, host) in seen {
        config.members.entry(partition.to_owned()).or_default().push(trace.hosts[host].clone());
    }
}

fn cluster_of(config: &SlurmConfig) -> Result<Cluster> {
    let mut nodes: IndexMap<String, NodeGroup> = config.nodes.clone();
    let (mut accounting, mut budget) = (config.accounting.clone(), Budget::default());
    for (partition, hosts) in &config.members {
        let everywhere = hosts.iter().any(|host| host.eq_ignore_ascii_case("all"));
        let members: IndexSet<usize> = if everywhere {
            (0..nodes.len()).collect()
        } else {
            hosts.iter().filter_map(|host| nodes.get_index_of(host)).collect()
        };
        budget.spend(members.len(), partition.len())?;
        for node in members {
            nodes[node].partitions.push(partition.clone());
        }
        accounting.partitions.entry(partition.clone()).or_default();
    }
    let mut cluster =
        Cluster { data: ClusterData::Slurm(Arc::new(accounting)), ..Cluster::default() };
    for (name, hardware) in nodes {
        let hardware = NodeGroup { name: stem(&name).to_owned(), ..hardware };
        cluster.add_node(name, hardware)?;
    }
    Ok(cluster)
}

fn fit_requests(
    trace: &mut Trace,
    cluster: &Cluster,
    config: &SlurmConfig,
    problems: &mut Vec<Note>,
) {
    let workload = Arc::make_mut(&mut trace.workload);
    let counts = workload.shape_counts();
    let mut relaxed = BTreeMap::<_, u64>::new();
    for (shape, count) in workload.shapes.iter_mut().zip(counts) {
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
        workload.shapes.iter_mut().for_each(|shape| shape.memory_mib = 0);
        trace
            .recorded
            .iter_mut()
            .flat_map(|run| &mut Arc::make_mut(run).allocations)
            .for_each(|part| part.memory_mib = 0);
    }
    apply_default_limits(workload, cluster);
}

/// Returns what had to be given up.
fn fit_shape(shape: &mut Shape, cluster: &Cluster, config: &SlurmConfig) -> Vec<&'static str> {
    let (mut relaxed, Some(only)) = (Vec::new(), &mut shape.restriction) else { return Vec::new() };
    let groups: Vec<&NodeGroup> =
        cluster.groups.iter().filter(|group| only.admits_partition(group)).collect();
    if !groups.is_empty() && !groups.iter().any(|group| only.admits_features(group)) {
        only.features.clear();
        relaxed.push("features");
    }
    if !groups.is_empty()
        && !shape.models.is_empty()
        && !groups.iter().any(|group| group.has_one_of(&shape.models))
    {
        shape.models.clear();
        relaxed.push("a GPU type");
    }
    // Twice the request is only a hardware thread's sibling; a whole node for less than that is --exclusive.
    let fills_node = groups.iter().any(|group| group.cpu_milli == shape.cpu_milli);
    let asked = only.asked_cpu_milli.filter(|&asked| fills_node && 2 * asked < shape.cpu_milli);
    let partitions = &cluster.accounting().partitions;
    only.exclusive = asked.is_some()
        || config.whole_nodes
        || only.partitions.iter().any(|name| partitions.get(name).is_some_and(|p| p.exclusive));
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
