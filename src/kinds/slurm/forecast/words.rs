//! What holds a waiting job, by Slurm's reason and in plain words.

use super::snapshot::{Obstacle, Snapshot, Status};
use crate::kinds::Hold;
use crate::model::units::counted;
use crate::model::{Cause, JobId, Standing};

/// Whether it names a rule, and not the competition for nodes.
fn is_rule(reason: &str) -> bool {
    ["QOS", "Assoc", "Max", "Licenses", "Reservation", "Partition"]
        .iter()
        .any(|start| reason.starts_with(start))
        || reason.contains("maintenance")
}

fn in_words(reason: &str) -> &'static str {
    match reason {
        "Priority" => "jobs of higher priority",
        "Resources" => "free nodes",
        "None" => "the scheduler's next pass",
        "BeginTime" => "its begin time",
        "Licenses" => "a licence",
        "JobArrayTaskLimit" => "other tasks of its array to end",
        "Reservation" => "its reservation",
        "DependencyNeverSatisfied" => "a dependency that has failed",
        _ if reason.contains("maintenance") => "maintenance to be over",
        _ if reason.starts_with("Partition") => "its partition to admit it",
        _ if is_rule(reason) => "room under a limit",
        _ if reason.contains("Node") => "nodes that are down, drained or reserved",
        _ => "what Slurm's reason names",
    }
}

/// `job` is `None` for the new one. `squeue`'s reason comes before the model's.
pub fn hold(
    snapshot: &Snapshot,
    job: Option<JobId>,
    parents: &[JobId],
    seen: Option<&(Cause, Standing)>,
) -> Hold {
    let listed = job.and_then(|job| snapshot.listed(job)).map(|listed| listed.reason.as_str());
    let listed = listed.filter(|reason| !["", "None"].contains(reason));
    let wait = job.and_then(|job| match &snapshot.status[job.index()] {
        Status::Waiting(wait) => Some(wait),
        _ => None,
    });
    let parents: Vec<JobId> =
        parents.iter().copied().filter(|&parent| snapshot.is_unfinished(parent)).collect();
    let (modelled, own_words) = match (wait.and_then(|wait| wait.obstacle), &parents[..], seen) {
        (Some(Obstacle::Held), ..) if snapshot.is_cut => {
            ("NotEligible", Some("a hold or a dependency that the log does not name".into()))
        }
        (Some(Obstacle::Held), ..) => ("JobHeld", Some("its release".into())),
        (Some(Obstacle::Dependency), ..) => {
            ("Dependency", Some("a dependency that cannot be foreseen".into()))
        }
        (_, &[only], _) => {
            ("Dependency", Some(format!("job {} to end", snapshot.workload().name(only))))
        }
        (_, [_, ..], _) => {
            ("Dependency", Some(format!("{} to end", counted(parents.len() as f64, "job"))))
        }
        _ if wait.is_some_and(|wait| wait.eligible > snapshot.now()) => ("BeginTime", None),
        (_, _, Some((Cause::Limit(limit), standing))) => {
            (&*standing.reason, Some(format!("room under {limit}")))
        }
        (_, _, Some((_, standing))) => (&*standing.reason, None),
        (_, _, None) => ("None", None),
    };
    let reason = listed.unwrap_or(modelled);
    let agrees = reason == modelled || reason.starts_with("JobHeld");
    Hold {
        reason: reason.into(),
        waits_for: own_words.filter(|_| agrees).unwrap_or_else(|| in_words(reason).into()),
        is_unmodelled: is_rule(reason) && ["Priority", "Resources", "None"].contains(&modelled),
    }
}
