//! Makes one cluster of the configuration files and the log, and fits the log's requests to it.

use super::formats::config::{conf, sinfo, unmodelled};
use super::formats::sacct;
use super::{accrual, conf_text, fairshare, preempted, requests, site};
use crate::kinds::assembly::Assembly;
use crate::kinds::{Simulable, Subject};
use crate::model::slurm::{SACCT_COMMAND, SlurmConfig};
use crate::model::units::counted;
use crate::model::{Cluster, ClusterData, NodeGroup, Note, Provenance, Result, Run, Trace};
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
    files.problems.extend(super::proposed::rival_tables(&files.sources));
    let setting = |key| {
        let mut texts = files.beginnings.iter().filter(|file| file.1.role != sacct::TEXT.role);
        texts.find_map(|file| conf_text::setting(&file.2.text, key)).map(str::to_lowercase)
    };
    let tracks_gpus =
        setting("AccountingStorageTRES").is_some_and(|list| list.contains("gres/gpu"));
    let cluster_name = setting("ClusterName");
    for partition in config.accounting.partitions.values_mut() {
        let own = &mut partition.default_cpu_memory_mib;
        *own = own.or(config.default_cpu_memory_mib);
    }
    sacct::join(files, &config.accounting, cluster_name.as_deref())?;
    let sizes_are_least =
        node_lists == 1 && files.problems.iter().any(|note| note.code == sinfo::AT_LEAST);
    let mut log = files.parts.iter_mut().find_map(|(_, part)| match part {
        Part::Jobs { trace, .. } => Some((trace, true)),
        Part::Log { trace, .. } => Some((trace, false)),
        _ => None,
    });
    config.unmodelled.extend(
        log.iter()
            .filter_map(|log| log.0.workload.slurm())
            .flat_map(|jobs| jobs.unmodelled.clone()),
    );
    files.problems.extend(unmodelled::note(&config.unmodelled));
    files.problems.extend(site::unknown_parents(&config.accounting));
    config.accounting.fairshare = fairshare::settings_of(&files.defaults);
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
        if *is_replayable {
            files.problems.extend(preempted::notes(trace, &config.accounting, &files.defaults));
        }
        if !tracks_gpus {
            files.problems.extend(leave_out_untracked_gpus(trace, &mut config));
        }
    }
    if config.nodes.is_empty() {
        files.tallies.extend(tally(&config));
        return files.subject();
    }
    config.nodes.sort_by_cached_key(|name, _| site::natural_order(name));
    let mut cluster = Cluster { provenance, ..cluster_of(&config)? };
    if let Some((trace, _)) = &mut log {
        requests::fit(trace, &cluster, &config, &mut files.problems);
    }
    site::fit_to_log(log.map(|log| log.0), &mut cluster, &files.defaults, &mut files.problems);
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
        Subject::Simulable(mut input) => {
            site::recover_usage(&mut input, &mut files.problems);
            files.problems.extend(accrual::infer(&config, &input, &mut files.defaults));
            Subject::Simulable(input)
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
    let mut asked = trace
        .workload
        .shapes
        .iter()
        .flat_map(|shape| &shape.restriction)
        .flat_map(|only| &only.counted);
    let shares_gpus = asked.any(|item| config.gpu_shares.contains_key(&item.0));
    let is_known = shares_gpus || trace.workload.uses_gpus() || trace.workload.slurm()?.gpus_lost;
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

pub fn cluster_of(config: &SlurmConfig) -> Result<Cluster> {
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
