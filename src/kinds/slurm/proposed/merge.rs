//! Lays what differs between two readings of a file over what all the input's files said together.

use super::conf::Reading;
use super::some_of;
use crate::kinds::Reconfigured;
use crate::kinds::slurm::policy::params::PREEMPT_MODE;
use crate::kinds::slurm::{assemble, site};
use crate::model::slurm::{Accounting, Association, Limit, Partition, Qos, SlurmConfig};
use crate::model::units::counted;
use crate::model::{Cluster, ClusterData, Error, JobData, NodeGroup, Note, Result, Workload};
use indexmap::{IndexMap, IndexSet};
use std::sync::Arc;

/// Gives `known` those fields of `after` that differ from `before`.
macro_rules! take_changed {
    ($known:ident, $before:ident, $after:ident: $($field:ident),+) => {
        $(if $before.$field != $after.$field {
            $known.$field.clone_from(&$after.$field);
        })+
    };
}

/// A cluster as a file would describe it.
pub fn config_of(cluster: &Cluster) -> SlurmConfig {
    let mut config = SlurmConfig { accounting: cluster.accounting().clone(), ..Default::default() };
    config.members =
        config.accounting.partitions.keys().map(|name| (name.clone(), Vec::new())).collect();
    for node in &cluster.nodes {
        let mut hardware = cluster.groups[node.group].clone();
        for partition in std::mem::take(&mut hardware.partitions) {
            config.members.entry(partition).or_default().push(node.name.clone());
        }
        config.nodes.insert(node.name.clone(), hardware);
    }
    config
}

/// For a change that leaves the nodes alone.
pub fn accounting(site: &mut Reconfigured, edit: impl FnOnce(&mut Accounting)) {
    if let ClusterData::Slurm(accounting) = &mut Arc::make_mut(&mut site.input.cluster).data {
        edit(Arc::make_mut(accounting));
    }
}

pub fn conf(before: &Reading, after: &Reading, site: &mut Reconfigured) -> Result<()> {
    let (old, new) = (&before.settings.0, &after.settings.0);
    for key in old.keys().chain(new.keys()).filter(|&key| old.get(key) != new.get(key)) {
        match new.get(key) {
            Some(value) => site.defaults.set(key, value),
            None => _ = site.defaults.0.remove(key),
        }
    }
    let changes_mode = old.get(PREEMPT_MODE.key) != new.get(PREEMPT_MODE.key);
    let (before, after) = (&before.config, &after.config);
    let mut known = config_of(&site.input.cluster);
    members(&mut known, before, after);
    nodes(&mut known, before, after);
    if known.nodes.is_empty() {
        return Err(Error::input("it leaves no node that is up"));
    }
    rules(&mut known.accounting, &before.accounting, &after.accounting, changes_mode);
    known.nodes.sort_by_cached_key(|name, _| site::natural_order(name));
    let provenance = site.input.cluster.provenance;
    let cluster = Cluster { provenance, ..assemble::cluster_of(&known)? };
    site.notes.extend(idle_nodes(&cluster, before, after));
    whole_nodes(site, &known.accounting);
    default_times(site, &known.accounting);
    site.input.cluster = Arc::new(cluster);
    Ok(())
}

fn nodes(known: &mut SlurmConfig, before: &SlurmConfig, after: &SlurmConfig) {
    let mut added = Vec::new();
    for (name, new) in &after.nodes {
        match (before.nodes.get(name), known.nodes.get_mut(name)) {
            (Some(old), Some(node)) => {
                take_changed!(node, old, new: cpu_milli, memory_mib, gpus, model, model_counts, weight);
                node.features
                    .retain(|one| new.features.contains(one) || !old.features.contains(one));
                for one in new.features.iter().filter(|one| !old.features.contains(one)) {
                    node.features.extend((!node.features.contains(one)).then(|| one.clone()));
                }
            }
            (Some(_), None) => {}
            (None, _) => added.push((name, new)),
        }
    }
    // A new node is like the old ones that the file describes alike, whatever else is known of those.
    let mut alike: Vec<(&NodeGroup, NodeGroup)> = Vec::new();
    for (name, new) in added {
        if alike.iter().all(|(described, _)| *described != new) {
            let mut twins = after.nodes.iter().filter(|(name, _)| before.nodes.contains_key(*name));
            let twin =
                twins.find(|(_, other)| *other == new).and_then(|twin| known.nodes.get(twin.0));
            alike.push((new, twin.unwrap_or(new).clone()));
        }
        let found = alike.iter().find(|(described, _)| *described == new);
        known.nodes.extend(found.map(|(_, hardware)| (name.clone(), hardware.clone())));
    }
    let [was_down, is_down] = [before, after].map(|config| {
        let downtimes = &config.accounting.calendar.downtimes;
        downtimes.iter().map(|one| &one.host).collect::<IndexSet<_>>()
    });
    known.nodes.retain(|name, _| {
        let is_dropped = before.nodes.contains_key(name) && !after.nodes.contains_key(name);
        !is_dropped && (was_down.contains(name) || !is_down.contains(name))
    });
    known.accounting.calendar.downtimes.retain(|one| {
        !one.is_snapshot || !was_down.contains(&one.host) || is_down.contains(&one.host)
    });
}

/// While `known` still has its old nodes.
fn members(known: &mut SlurmConfig, before: &SlurmConfig, after: &SlurmConfig) {
    for name in IndexSet::<&String>::from_iter(before.members.keys().chain(after.members.keys())) {
        let [old, new] = [before, after].map(|config| {
            let hosts = config.members.get(name).map_or(&[][..], Vec::as_slice);
            match hosts.iter().any(|host| host.eq_ignore_ascii_case("all")) {
                true => known.nodes.keys().chain(config.nodes.keys()).collect(),
                false => IndexSet::<&String>::from_iter(hosts),
            }
        });
        let hosts = known.members.entry(name.clone()).or_default();
        let is_dropped = !after.members.contains_key(name);
        hosts.retain(|host| !is_dropped && (new.contains(host) || !old.contains(host)));
        hosts.extend(new.difference(&old).map(|&host| host.clone()));
    }
}

fn rules(known: &mut Accounting, before: &Accounting, after: &Accounting, changes_mode: bool) {
    for (name, new) in &after.partitions {
        let own = known.partitions.entry(name.clone()).or_insert_with(|| new.clone());
        match before.partitions.get(name) {
            Some(old) => partition(own, old, new),
            None => own.clone_from(new),
        }
        // scontrol prints the cluster's mode as if each partition had set it.
        if changes_mode {
            own.preempt_mode = new.preempt_mode;
        }
    }
    for name in before.licences.keys().chain(after.licences.keys()) {
        if before.licences.get(name) != after.licences.get(name) {
            known.licences.insert(name.clone(), after.licences.get(name).copied().unwrap_or(0));
        }
    }
    take_changed!(known, before, after: tres_weights);
}

fn partition(known: &mut Partition, before: &Partition, after: &Partition) {
    take_changed!(known, before, after: tier, job_factor, default_limit, qos, exclusive, least_loaded);
    take_changed!(known, before, after: is_down, preempt_mode, grace, billing);
    limits(&mut known.limits, &before.limits, &after.limits);
}

pub fn qos(known: &mut Qos, before: &Qos, after: &Qos) {
    take_changed!(known, before, after: priority, preempts, preempt_mode, preempt_exempt, grace);
    take_changed!(known, before, after: flags, usage_factor, limit_factor, least_priority_to_book);
    limits(&mut known.limits, &before.limits, &after.limits);
}

pub fn association(known: &mut Association, before: &Association, after: &Association) {
    take_changed!(known, before, after: parent, shares, priority, least_priority_to_book);
    limits(&mut known.limits, &before.limits, &after.limits);
}

fn limits(known: &mut Vec<Limit>, before: &[Limit], after: &[Limit]) {
    let lifted = before.iter().filter(|limit| !after.contains(limit));
    let set = after.iter().filter(|limit| !before.contains(limit));
    for changed in lifted.chain(set.clone()) {
        known.retain(|own| {
            (own.scope, own.measure, &own.tres) != (changed.scope, changed.measure, &changed.tres)
        });
    }
    known.extend(set.cloned());
}

/// The jobs of a partition that begins or ceases to be `OverSubscribe=EXCLUSIVE`.
fn whole_nodes(site: &mut Reconfigured, new: &Accounting) {
    let old = &site.input.cluster.accounting().partitions;
    let changed: IndexMap<&String, bool> = (new.partitions.iter())
        .filter(|(name, own)| own.exclusive != old.get(*name).is_some_and(|old| old.exclusive))
        .map(|(name, own)| (name, own.exclusive))
        .collect();
    if changed.is_empty() {
        return;
    }
    let shapes = &mut Arc::make_mut(&mut site.input.trace.workload).shapes;
    for only in shapes.iter_mut().filter_map(|shape| shape.restriction.as_mut()) {
        if let Some(&is_exclusive) = only.partitions.first().and_then(|name| changed.get(name)) {
            only.exclusive = is_exclusive;
        }
    }
}

/// The jobs without a limit of their own take their partition's new default.
fn default_times(site: &mut Reconfigured, new: &Accounting) {
    let old = &site.input.cluster.accounting().partitions;
    for (name, own) in &new.partitions {
        let Some(before) = old.get(name).filter(|old| old.default_limit != own.default_limit)
        else {
            continue;
        };
        let Workload { jobs, shapes, data: JobData::Slurm(slurm), .. } =
            Arc::make_mut(&mut site.input.trace.workload)
        else {
            return;
        };
        let (mut changed, mut killed) = (0.0, 0.0);
        for job in jobs.iter_mut().filter(|job| {
            slurm.jobs[job.row as usize].limit.is_none()
                && shapes[job.shape.index()].partition() == Some(name)
        }) {
            job.estimate = own.default_limit.unwrap_or_default().max(job.runtime);
            changed += 1.0;
            killed += f64::from(own.default_limit.is_some_and(|limit| limit < job.runtime));
        }
        // Without a DefaultTime the default is MaxTime, whose change speaks for itself.
        if changed == 0.0 && before.limits != own.limits {
            continue;
        }
        let mut message = format!(
            "The new default time of {name} applies to {} without a limit in the log. The others keep theirs, since the log does not say which took the old default.",
            counted(changed, "job")
        );
        if killed > 0.0 {
            message += &format!(
                " Slurm would end {} at that limit, but the model runs them to their end.",
                counted(killed, "job")
            );
        }
        site.notes.push(Note::new("default-time", message));
    }
}

fn idle_nodes(cluster: &Cluster, before: &SlurmConfig, after: &SlurmConfig) -> Option<Note> {
    let idle: Vec<&str> = (cluster.nodes.iter())
        .filter(|node| cluster.groups[node.group].partitions.is_empty())
        .filter(|node| {
            after.nodes.contains_key(&node.name) && !before.nodes.contains_key(&node.name)
        })
        .map(|node| node.name.as_str())
        .collect();
    (!idle.is_empty()).then(|| {
        let names = some_of(&idle);
        let message = format!(
            "These new nodes are in no partition, so they stay idle: {names}. Add them to a partition's Nodes."
        );
        Note::new("nodes-without-partition", message)
    })
}
