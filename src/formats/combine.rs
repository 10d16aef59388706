//! Puts several files together: jobs from one, nodes from another.

use super::{FORMATS, Parsed, Role, assumed, hosts, pool, site_waits, slurm, workflow};
use crate::model::slurm::SlurmConfig;
use crate::model::units::counted;
use crate::model::workflow::Locations;
use crate::model::{Allocation, Cluster, Dataset, Error, Note, Record, Replay, Result, Trace};
use std::rc::Rc;

pub fn combine(mut files: Vec<Parsed>) -> Result<Dataset> {
    for (position, file) in files.iter().enumerate() {
        let clashes = |other: &&Parsed| !other.format.role.combines_with(file.format.role);
        if let Some(other) = files[..position].iter().find(clashes) {
            let (this, that) = (file.format.name, other.format.name);
            let cause = format!(
                "this file ({this}) does not combine with {} ({that}); open one of them",
                other.file
            );
            return Err(Error::input(cause).in_file(&file.file));
        }
    }
    // The order of the registry decides between files that disagree, not the order they were given in.
    files.sort_by_key(|file| FORMATS.iter().position(|format| format.name == file.format.name));
    let is_slurm = files.iter().any(|file| matches!(file.format.role, Role::Slurm(_)));
    let (mut all, mut config) = (Dataset::default(), SlurmConfig::default());
    let schedule = take_schedule(&mut files);
    for Parsed { contents: part, file, .. } in files {
        all.trace = all.trace.or(part.trace);
        all.cluster = all.cluster.or(part.cluster);
        all.record = match (all.record, part.record) {
            (Some(Record::Sites(sites)), Some(Record::Sites(waits))) => {
                Some(Record::Sites(site_waits::merge(sites, waits)))
            }
            (Some(Record::Sweep(results)), Some(Record::Sweep(shard))) => {
                Some(Record::Sweep(results.merge(shard).map_err(|error| error.in_file(&file))?))
            }
            (first, second) => first.or(second),
        };
        all.policy = all.policy.or(part.policy);
        all.obstacle = all.obstacle.or(part.obstacle);
        all.defaults = part.defaults.overlaid(&all.defaults);
        all.problems.extend(part.problems);
        all.mappings.extend(part.mappings);
        all.tallies.extend(part.tallies);
        part.slurm.into_iter().for_each(|part| config.absorb(part));
    }
    if let Some((schedule, locations)) = schedule {
        workflow::attach(&mut all, &schedule, &locations)?;
    }
    if is_slurm {
        slurm::assemble(&mut all, config)?;
    }
    if let Some(trace) = &mut all.trace {
        place_history(trace, all.cluster.as_deref(), &mut all.problems)?;
        match &all.cluster {
            _ if all.policy.is_none() => {}
            None if let Some(tasks) = &trace.workload.pool => {
                all.problems.push(Note::new(
                    "no workers were given: assumed four that are large enough for any task",
                ));
                all.cluster = Some(Rc::new(pool::assumed_workers(tasks)));
            }
            Some(_) if trace.workload.pool.is_some() => {}
            Some(cluster) => ignore_unstated(trace, cluster, &mut all.problems),
            None => all.cluster = Some(Rc::new(assume_cluster(trace, &mut all.problems))),
        }
    }
    Ok(all)
}

/// Beside its instance, a schedule is no trace of its own. Of two, the one that is only a schedule
/// gives the tasks, and the other the files' locations.
fn take_schedule(files: &mut [Parsed]) -> Option<(Replay, Locations)> {
    files.iter().find(|file| file.contents.policy.is_some())?;
    let (mut schedule, mut located) = (None, Vec::new());
    for Parsed { contents, .. } in files {
        let Some(locations) = contents.locations.take() else { continue };
        schedule = contents.recorded().map(|replay| (replay, locations.vm_numbers)).or(schedule);
        located.extend(locations.files);
        *contents =
            Dataset { problems: std::mem::take(&mut contents.problems), ..Dataset::default() };
    }
    schedule.map(|(replay, vm_numbers)| (replay, Locations { vm_numbers, files: located }))
}

fn assume_cluster(trace: &Trace, problems: &mut Vec<Note>) -> Cluster {
    let cluster = assumed::cluster(&trace.workload);
    problems.push(Note::new(format!(
        "no nodes were given: assumed {} with {}, sized to the jobs' peak demand. Edit them, or add a node list",
        counted(cluster.nodes.len() as f64, "node"),
        counted(cluster.gpus() as f64, "GPU"),
    )));
    cluster
}

/// A history that names all its nodes is put on them; any other is left unplaced.
fn place_history(
    trace: &mut Trace,
    cluster: Option<&Cluster>,
    problems: &mut Vec<Note>,
) -> Result<()> {
    let Some(run) = trace.recorded.as_mut().filter(|_| !trace.hosts.is_empty()) else {
        return Ok(());
    };
    let Some(cluster) = cluster.filter(|_| run.is_placed()) else {
        Rc::make_mut(run)
            .allocations
            .iter_mut()
            .for_each(|part| *part = part.on(Allocation::UNKNOWN_NODE));
        return Ok(());
    };
    let whole = hosts::place(Rc::make_mut(run), &trace.hosts, cluster)?;
    if let Some(first) = whole.nodes.get(cluster.nodes.len()) {
        let nodes = counted((whole.nodes.len() - cluster.nodes.len()) as f64, "node");
        problems.push(Note::new(format!("the history uses {nodes} missing from the node list, such as {}; simulations go without", first.name)));
    }
    trace.recorded_on = Some(Rc::new(whole));
    Ok(())
}

/// A node list without a memory or CPU column would otherwise fit no job.
fn ignore_unstated(trace: &mut Trace, cluster: &Cluster, problems: &mut Vec<Note>) {
    let [no_cpu, no_memory, _] = cluster.capacity().map(|total| total == 0);
    let shapes = &trace.workload.shapes;
    let unmet = [
        ("CPUs", no_cpu && shapes.iter().any(|s| s.cpu_milli > 0)),
        ("memory", no_memory && shapes.iter().any(|s| s.memory_mib > 0)),
    ];
    for (resource, _) in unmet.into_iter().filter(|unmet| unmet.1) {
        problems.push(Note::new(format!(
            "the nodes state no {resource}, so what the jobs ask of that is ignored"
        )));
        for shape in &mut Rc::make_mut(&mut trace.workload).shapes {
            (shape.cpu_milli, shape.memory_mib) = (
                if no_cpu { 0 } else { shape.cpu_milli },
                if no_memory { 0 } else { shape.memory_mib },
            );
        }
    }
}
