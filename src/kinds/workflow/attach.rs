//! Puts an imported schedule on its instance. `check` then holds the one against the other.

use crate::kinds::assembly::Assembly;
use crate::kinds::{Simulable, Subject};
use crate::model::workflow::{Locations, PlannedRun, Timing, name_in_schedule};
use crate::model::{
    Annex, Attempt, Cluster, Error, JobId, NodeIx, Note, Result, Run, RunData, Time, Trace, units,
};
use crate::read::Part;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Beside its instance, a schedule is no trace of its own. Of two, the one that is only a schedule
/// gives the tasks, and the other the files' locations.
pub fn assemble(files: &mut Assembly) -> Result<Subject> {
    let (mut schedule, mut locations) = (None, Locations::default());
    for (_, part) in &mut files.parts {
        if let Part::Schedule(tasks, own) = part {
            if let Some(tasks) = tasks.take() {
                (schedule, locations.vm_numbers) =
                    (Some(tasks), std::mem::take(&mut own.vm_numbers));
            }
            locations.files.append(&mut own.files);
        }
    }
    let mut subject = files.subject()?;
    match (&mut subject, schedule) {
        (
            Subject::Simulable(input),
            Some((Trace { workload, recorded: Some(run), .. }, cluster)),
        ) => {
            attach(input, &RunData { workload, cluster, run }, &locations, &mut files.problems)?;
        }
        (Subject::Machines(_), Some((trace, cluster))) => {
            let obstacle = "a schedule alone can only be shown; add its workflow to check it and to plan a better one".into();
            subject = Subject::Log { trace, cluster: Some(cluster), obstacle };
        }
        _ => {}
    }
    Ok(subject)
}

fn attach(
    Simulable { trace, cluster, .. }: &mut Simulable,
    schedule: &RunData,
    locations: &Locations,
    problems: &mut Vec<Note>,
) -> Result<()> {
    let Some(workflow) = trace.workload.workflow() else { return Ok(()) };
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
        problems.push(Note::new("unknown-tasks", message).naming(first));
    }
    let timing = Timing::new(workflow, cluster);
    let mut stated = vec![None; timing.tasks()];
    for &(file, vm) in &locations.files {
        if let Some(writer) = timing.dag.files.get(file).and_then(|file| file.writer) {
            stated[writer] = Some(known_vm(vm, cluster)?);
        }
    }
    let stores_are_guessed = timing.blocking && locations.files.is_empty();
    let stores = stage(&mut run, &timing, &stated);
    run.annex = Annex::Workflow(PlannedRun { stores, stores_are_guessed, ..PlannedRun::default() });
    (trace.recorded, trace.recorded_on) = (Some(Arc::new(run)), Some(cluster.clone()));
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

/// Splits each task into its phases, and gives where its outputs are.
/// Outputs of no stated place are taken to have gone wherever
/// explains the task's duration, its own VM first.
fn stage(run: &mut Run, timing: &Timing, stated: &[Option<NodeIx>]) -> Vec<NodeIx> {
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
    stores
}
