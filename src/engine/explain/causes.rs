//! The causes of a wait, in words.

use crate::kernel::State;
use crate::model::units::{counted, number};
use crate::model::{Cause, JobId, Refusal, RunData, Standing, Stretch, Term, Time};
use std::collections::BTreeMap;

/// From its submission until the simulation has it in the queue.
pub fn before_the_queue(
    RunData { workload, run, .. }: &RunData,
    job: JobId,
    eligible: Time,
) -> Vec<Stretch> {
    let parents: Vec<JobId> =
        workload.dependencies.iter().filter(|edge| edge.1 == job).map(|edge| edge.0).collect();
    let last = run
        .attempts
        .iter()
        .take_while(|_| !parents.is_empty())
        .find(|a| a.end == eligible && parents.binary_search(&a.job).is_ok());
    let (cause, detail) = match last {
        Some(last) => (
            "a dependency",
            format!(
                "it depends on {}, of which {} ended last.",
                counted(parents.len() as f64, "job"),
                workload.name(last.job)
            ),
        ),
        None => ("a hold", "it was not yet eligible.".to_owned()),
    };
    let stretch = Stretch {
        from_s: workload[job].submit.as_seconds(),
        to_s: eligible.as_seconds(),
        cause: cause.into(),
        detail,
        ..Stretch::default()
    };
    let pending =
        workload.pending_until(job).filter(|&until| until > eligible).map(|until| Stretch {
            from_s: eligible.as_seconds(),
            to_s: until.as_seconds(),
            cause: "its turn in the real queue".into(),
            detail: "the log shows it still pending when it was taken.".into(),
            ..Stretch::default()
        });
    (eligible > workload[job].submit).then_some(stretch).into_iter().chain(pending).collect()
}

/// Nodes, by why they refuse.
pub fn tally(refusals: impl Iterator<Item = Refusal>) -> Vec<Term> {
    let mut counts = BTreeMap::new();
    refusals.for_each(|refusal| *counts.entry(refusal).or_insert(0.0) += 1.0);
    let words = [
        "down",
        "in another partition",
        "without its features",
        "with another GPU model",
        "short of GPUs",
        "short of CPUs",
        "short of memory",
    ];
    counts.into_iter().map(|(refusal, count)| Term::new(words[refusal as usize], count)).collect()
}

pub fn listed(refusals: &[Term]) -> String {
    refusals
        .iter()
        .map(|term| format!("{} {}", number(term.value), term.name))
        .collect::<Vec<_>>()
        .join(", ")
}

/// What it waits for, and a sentence on how things stand.
pub fn describe(
    cause: Cause,
    job: JobId,
    state: &State,
    replay: &RunData,
) -> (&'static str, String) {
    let (name, instant) =
        (|job| replay.workload.name(job), |time| replay.workload.clock.instant(time));
    match cause {
        Cause::NoRoom => lack_of_room(job, state),
        Cause::Limit(limit) => ("a limit", format!("starting would have passed {limit}.")),
        Cause::Rule(what, detail) => (what, detail + "."),
        Cause::Ahead(count, first) => (
            "jobs ahead",
            format!(
                "{} came before it, of which {} was first.",
                counted(count as f64, "job"),
                name(first)
            ),
        ),
        Cause::Reservation(holder, time) => {
            let when = time
                .map(|time| format!(", which was promised a start by {}", instant(time)))
                .unwrap_or_default();
            let whom = if time.is_some() { "job" } else { "a job ahead of it, such as" };
            (
                "a reservation",
                format!(
                    "there was room, but by its time limit it could have delayed {whom} {}{when}.",
                    name(holder)
                ),
            )
        }
        Cause::Booked(time) => (
            "a reservation",
            format!(
                "there was room, but not for its whole time limit between the bookings of others. Its own was for {}.",
                instant(time)
            ),
        ),
        Cause::Declined => (
            "a better place",
            "some nodes had room, but the policy kept them for other jobs.".into(),
        ),
        Cause::NextPass => (
            "the scheduler's next pass",
            "there was room, and the scheduler had not come to it yet.".into(),
        ),
        Cause::PlannedAfter(other) => {
            ("its VM", format!("the plan runs {} there first.", name(other)))
        }
        Cause::Transfer(time) => (
            "its inputs",
            format!("they were on their way from another VM, until {}.", instant(time)),
        ),
        Cause::Workers(0) => ("a worker to join", "none was connected.".into()),
        Cause::Workers(count) => (
            "room on a worker",
            format!("none of the {} connected had its allocation free.", number(count as f64)),
        ),
        Cause::AwaitedWorkers(count) => (
            "a worker to join",
            format!("the manager held all tasks until {} more had joined.", number(count as f64)),
        ),
    }
}

/// A sentence to follow that, or nothing.
pub fn tell_standing(Standing { reason, priority }: &Standing) -> String {
    let terms: Vec<String> =
        priority.iter().map(|term| format!("{} {}", term.name, number(term.value))).collect();
    let total = number(priority.iter().map(|term| term.value).sum());
    match (reason.is_empty(), terms.is_empty()) {
        (true, _) => String::new(),
        (false, true) => format!(" The scheduler's reason was \"{reason}\"."),
        (false, false) => format!(
            " The scheduler's reason was \"{reason}\", at priority {total}: {}.",
            terms.join(", ")
        ),
    }
}

fn lack_of_room(job: JobId, state: &State) -> (&'static str, String) {
    let (demand, nodes) = (state.demand_of(job), state.nodes());
    if state.cluster().count_only {
        let [asked, free] =
            [demand.cpu_milli, nodes[0].free_cpu_milli].map(|milli| milli as f64 / 1000.0);
        return (
            "free processors",
            format!(
                "it needs {}, and {} free.",
                counted(asked, "processor"),
                if free == 1.0 { "1 was".into() } else { number(free) + " were" }
            ),
        );
    }
    let refusals = listed(&tally(nodes.iter().filter_map(|node| node.refusal(demand))));
    let suiting = || {
        nodes.iter().filter(|node| node.up && demand.may_use(node) && demand.wants_model_of(node))
    };
    let (free, needed) = (
        suiting().map(|node| node.free_gpu_milli()).sum::<i64>(),
        demand.gpu_total() * demand.nodes as i64,
    );
    if needed > 0
        && free >= needed
        && suiting().filter(|node| node.has_gpus_for(demand)).count() < demand.nodes
    {
        let over =
            counted(suiting().filter(|node| node.free_gpu_milli() > 0).count() as f64, "node");
        return (
            "scattered GPUs",
            format!(
                "{} would have been enough, but lay scattered over {over}. Nodes: {refusals}.",
                counted(free as f64 / 1000.0, "free GPU")
            ),
        );
    }
    let fitting = nodes.iter().filter(|node| node.fits(demand)).count();
    let room = if fitting == 0 {
        "no node had room".into()
    } else {
        format!("it needs {} nodes, and {fitting} had room", demand.nodes)
    };
    ("free nodes", format!("{room}. Nodes: {refusals}."))
}
