//! What a log does not tell about the jobs that were preempted.

use super::policy::params::PREEMPT_MODE;
use crate::model::slurm::{Accounting, PreemptMode};
use crate::model::units::counted;
use crate::model::{JobState, Note, Outcome, Settings, Trace};

pub fn notes(trace: &Trace, accounting: &Accounting, settings: &Settings) -> Vec<Note> {
    let mut notes = Vec::new();
    let lost = trace.workload.states.iter().filter(|&&state| state == Some(JobState::Preempted));
    if let count @ 1.. = lost.count() {
        notes.push(Note::new("cut-short", format!(
            "{} preempted and never run again, whose full run time the log does not show. Simulations \
             stop where the log does, which flatters a change that would have spared them",
            counted(count as f64, "job")
        )));
    }
    let mut modes = (accounting.partitions.values().map(|partition| partition.preempt_mode))
        .chain(accounting.qos.values().map(|qos| qos.preempt_mode))
        .chain([PreemptMode::parse(settings.text(&PREEMPT_MODE))]);
    if modes.any(|mode| mode == Some(PreemptMode::Suspend)) {
        let mut attempts = trace.recorded.iter().flat_map(|run| &run.attempts);
        let cause = match attempts.any(|attempt| attempt.outcome == Outcome::Suspended) {
            true => "",
            false => {
                ". The log shows none; without the column Elapsed, their pauses count as run time"
            }
        };
        notes.push(Note::new("suspension", format!(
            "this cluster suspends jobs, which the model follows only roughly, since it counts a node's cores and does not tell them apart{cause}"
        )));
    }
    notes
}
