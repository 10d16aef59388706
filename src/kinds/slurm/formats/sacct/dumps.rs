//! Makes one log of all the dumps that are open, and of one cluster.

use super::{history, queue_join};
use crate::kinds::assembly::Assembly;
use crate::model::slurm::Accounting;
use crate::model::{Note, Result};
use crate::read::job_log::{self, JobLog};
use crate::read::problems::Problems;
use std::collections::BTreeSet;

/// How many clusters a message names.
const NAMED: usize = 8;

/// Replaces the dumps among the parts with their jobs. `named` is the configuration's `ClusterName`.
pub fn join(files: &mut Assembly, accounting: &Accounting, named: Option<&str>) -> Result<()> {
    let dumps = files.take_job_logs();
    let logs: Vec<&JobLog> = dumps.iter().map(|dump| &*dump.1).collect();
    if logs.is_empty() {
        return Ok(());
    }
    let clusters: BTreeSet<&str> = logs.iter().flat_map(|log| log.clusters()).collect();
    let listed = Vec::from_iter(clusters.iter().copied().take(NAMED)).join(", ");
    let chosen = named.and_then(|name| clusters.iter().find(|it| it.eq_ignore_ascii_case(name)));
    let mut obstacle = logs.iter().find_map(|log| log.obstacle.clone());
    match (clusters.len(), chosen, named) {
        (2.., Some(chosen), _) => files.problems.push(Note::new("other-clusters", format!(
            "the log holds jobs of several clusters ({listed}); only those of {chosen} are read, since the configuration names it"
        ))),
        (2.., None, _) => {
            let question = format!(
                "the log holds jobs of several clusters ({listed}), which share no queue. Which one is meant? \
                 Add its slurm.conf, or a file with the line ClusterName=NAME"
            );
            files.problems.push(Note::new("several-clusters", &question));
            obstacle.get_or_insert(question);
        }
        (1, None, Some(named)) => files.problems.push(Note::new(
            "other-cluster-name",
            format!("the log is of the cluster {listed}, but the configuration of {named}"),
        )),
        _ => {}
    }
    let mut problems = Problems::default();
    let whole: Vec<&JobLog> =
        logs.iter().copied().filter(|log| !queue_join::only_adds(log)).collect();
    let mut entries = job_log::merge(&whole, chosen.copied(), &mut problems);
    let queue = queue_join::join(&logs, &entries, accounting)?;
    entries.extend(job_log::merge(&[&queue.added], None, &mut problems));
    let obstacle = obstacle.or(queue.obstacle.clone());
    let mut jobs = history::build(&logs, &entries, accounting, obstacle, &mut problems)?;
    queue.attach(&mut jobs);
    files.problems.extend(queue.note.clone());
    files.note_of_logs(&dumps, problems)?;
    files.parts.insert(0, (dumps[0].0.clone(), jobs));
    Ok(())
}
