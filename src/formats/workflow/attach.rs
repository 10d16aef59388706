//! Puts an imported schedule on its instance. `analysis` then checks the one against the other.

use crate::model::workflow::{Locations, Timing, name_in_schedule};
use crate::model::{
    Attempt, Cluster, Dataset, Error, JobId, NodeIx, Note, Replay, Result, Run, Time, units,
};
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub fn attach(all: &mut Dataset, schedule: &Replay, locations: &Locations) -> Result<()> {
    let (Some(trace), Some(cluster)) = (&mut all.trace, &all.cluster) else { return Ok(()) };
    let Some(workflow) = &trace.workload.workflow else { return Ok(()) };
    let workload = &trace.workload;
    let tasks: FxHashMap<String, JobId> =
        workload.ids().map(|job| (name_in_schedule(workload.name(job)), job)).collect();
    let (mut run, mut strangers) = (Run::default(), Vec::new());
    for (index, attempt) in schedule.run.attempts.iter().enumerate() {
        let (name, held) =
            (schedule.workload.name(attempt.job), schedule.run.allocations_of(index)[0]);
        match tasks.get(name) {
            Some(&job) => {
                let held = held.on(known_vm(locations.vm_numbers[held.node()], cluster)?);
                run.push(
                    Attempt::new(job, attempt.start, attempt.span(), attempt.outcome, attempt.via),
                    &[held],
                );
            }
            None => strangers.push(name),
        }
    }
    if let Some(first) = strangers.first() {
        let message = format!(
            "the schedule has {} that the workflow lacks, such as {first}",
            units::counted(strangers.len() as f64, "task")
        );
        if strangers.len() > run.attempts.len() {
            return Err(Error::input(message + "; the two do not belong together"));
        }
        all.problems.push(Note::new(message));
    }
    let timing = Timing::new(workflow, cluster);
    let mut stated = vec![None; timing.tasks()];
    for &(file, vm) in &locations.files {
        if let Some(writer) = timing.dag.files.get(file).and_then(|file| file.writer) {
            stated[writer] = Some(known_vm(vm, cluster)?);
        }
    }
    run.annex.stores_are_guessed = timing.blocking && locations.files.is_empty();
    stage(&mut run, &timing, &stated);
    (trace.recorded, trace.recorded_on) = (Some(Rc::new(run)), Some(cluster.clone()));
    Ok(())
}

fn known_vm(number: usize, cluster: &Cluster) -> Result<NodeIx> {
    match cluster.nodes.len() {
        count if number < count => Ok(number),
        count => Err(Error::input(format!(
            "the schedule uses VM {number}, and the workflow has VMs 0 to {}",
            count - 1
        ))),
    }
}

/// Splits each task into its phases. Outputs of no stated place are taken to have gone wherever
/// explains the task's duration, its own VM first.
fn stage(run: &mut Run, timing: &Timing, stated: &[Option<NodeIx>]) {
    let mut attempt_of = vec![None; timing.tasks()];
    run.attempts
        .iter()
        .enumerate()
        .for_each(|(index, attempt)| attempt_of[attempt.job.index()] = Some(index));
    let mut stores = vec![0; timing.tasks()];
    run.stagings = vec![Default::default(); run.attempts.len()];
    for (task, index) in timing.dag.order.iter().filter_map(|&task| Some((task, attempt_of[task]?)))
    {
        let (vm, length) =
            (run.allocations_of(index)[0].node(), run.attempts[index].span().length());
        let phases = |to| timing.phases(task, vm, to, &stores, 1.0);
        let explains = |&to: &NodeIx| phases(to).iter().sum::<f64>() == length.as_seconds();
        let to = stated[task]
            .or_else(|| [vm].into_iter().chain(timing.machines()).find(explains))
            .unwrap_or(vm);
        let [read, _, write] = phases(to).map(Time::from_seconds);
        run.stagings[index] = [read.min(length), write.min(length - read.min(length))];
        stores[task] = to;
    }
    run.annex.stores = stores;
}
