//! How a job stands or ended, in Slurm's words, which serve every kind of scheduling.

use super::{Fate, JobId, JobRow, Outcome, Time, Via, Workload};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobState {
    Completed,
    Failed,
    Cancelled,
    Timeout,
    OutOfMemory,
    Deadline,
    BootFail,
    Revoked,
    SpecialExit,
    NodeFail,
    Preempted,
    Requeued,
    Resizing,
    Running,
    Suspended,
    Pending,
    /// Slurm's database never heard of its end.
    Runaway,
    /// A simulation found no way to run it.
    Dropped,
}

/// In the order of `JobState`: its word, the short code of `squeue`, and how its attempt ends in a record.
const STATES: [(JobState, &str, &str, Outcome); 18] = [
    (JobState::Completed, "COMPLETED", "CD", Outcome::Completed),
    (JobState::Failed, "FAILED", "F", Outcome::Failed),
    (JobState::Cancelled, "CANCELLED", "CA", Outcome::Cancelled),
    (JobState::Timeout, "TIMEOUT", "TO", Outcome::TimedOut),
    (JobState::OutOfMemory, "OUT_OF_MEMORY", "OOM", Outcome::Failed),
    (JobState::Deadline, "DEADLINE", "DL", Outcome::Failed),
    (JobState::BootFail, "BOOT_FAIL", "BF", Outcome::Failed),
    (JobState::Revoked, "REVOKED", "RV", Outcome::Failed),
    (JobState::SpecialExit, "SPECIAL_EXIT", "SE", Outcome::Failed),
    (JobState::NodeFail, "NODE_FAIL", "NF", Outcome::Evicted),
    (JobState::Preempted, "PREEMPTED", "PR", Outcome::Evicted),
    (JobState::Requeued, "REQUEUED", "RQ", Outcome::Evicted),
    (JobState::Resizing, "RESIZING", "RS", Outcome::Evicted),
    (JobState::Running, "RUNNING", "R", Outcome::Open),
    (JobState::Suspended, "SUSPENDED", "S", Outcome::Open),
    (JobState::Pending, "PENDING", "PD", Outcome::Open),
    (JobState::Runaway, "RUNAWAY", "RUNAWAY", Outcome::TimedOut),
    (JobState::Dropped, "DROPPED", "DROPPED", Outcome::Open),
];

impl JobState {
    /// From its word or code, in any case. Fixed widths may have cut the word short.
    pub fn parse(text: &str) -> Option<JobState> {
        let begins = |word: &str| {
            text.len() > 3 && word.get(..text.len()).is_some_and(|it| it.eq_ignore_ascii_case(text))
        };
        let found = STATES
            .iter()
            .find(|state| state.1 == text || begins(state.1) || state.2.eq_ignore_ascii_case(text));
        found.map(|state| state.0)
    }

    pub fn word(self) -> &'static str {
        STATES[self as usize].1
    }

    /// Of an attempt that a record leaves in this state.
    pub fn outcome(self) -> Outcome {
        STATES[self as usize].3
    }

    /// Of a simulated attempt that runs its course; `None` if the state does not say how the job ends.
    pub fn ending(self) -> Option<Outcome> {
        match self {
            JobState::NodeFail => Some(Outcome::Failed),
            JobState::Preempted => Some(Outcome::Cancelled),
            _ => Some(self.outcome()).filter(|outcome| outcome.is_final()),
        }
    }

    pub fn of(outcome: Outcome) -> JobState {
        match outcome {
            Outcome::Completed => JobState::Completed,
            Outcome::Failed => JobState::Failed,
            Outcome::TimedOut => JobState::Timeout,
            Outcome::Cancelled => JobState::Cancelled,
            Outcome::Evicted | Outcome::Exhausted => JobState::Requeued,
            Outcome::Suspended => JobState::Suspended,
            Outcome::Open => JobState::Running,
        }
    }
}

impl Workload {
    /// As the source states it.
    pub fn state(&self, job: JobId) -> Option<JobState> {
        self.states.get(self[job].row as usize).copied().flatten()
    }

    /// How the job ends if a simulation lets it run its course: as it really did.
    pub fn ending(&self, job: JobId) -> Outcome {
        self.state(job).and_then(JobState::ending).unwrap_or(Outcome::Completed)
    }

    /// For a job that was still pending when the log was taken: that time. It cannot have started earlier.
    pub fn pending_until(&self, job: JobId) -> Option<Time> {
        let taken_at = self.taken_at?;
        (self.state(job) == Some(JobState::Pending)).then_some(taken_at)
    }
}

impl JobRow<'_> {
    /// In this run. The source's own word stands wherever the run agrees with it.
    pub fn state(self) -> JobState {
        let workload = &self.data.workload;
        let stated = workload.state(self.job);
        let attempt = match (self.tries.fate, self.last_attempt()) {
            (None, Some(attempt)) => attempt,
            (None | Some(Fate::NeverStarted), _) => return stated.unwrap_or(JobState::Pending),
            (Some(Fate::Withdrawn), _) => return stated.unwrap_or(JobState::Cancelled),
            (Some(_), _) => return JobState::Dropped,
        };
        let is_cut_short = attempt.outcome == Outcome::Cancelled
            && attempt.via != Via::Recorded
            && self.run_time() < Some(workload[self.job].runtime);
        let agrees = |state: &JobState| {
            [Outcome::Open, state.outcome()].contains(&attempt.outcome)
                || state.ending() == Some(attempt.outcome)
        };
        match is_cut_short {
            true => JobState::Preempted,
            false => stated.filter(agrees).unwrap_or(JobState::of(attempt.outcome)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_state_is_read_from_its_word_and_its_code() {
        for (state, word, code, _) in STATES {
            assert_eq!(state.word(), word);
            assert_eq!([word, &code.to_lowercase()].map(JobState::parse), [Some(state); 2]);
        }
        assert_eq!(JobState::parse("OUT_OF_ME"), Some(JobState::OutOfMemory));
        assert_eq!(["", "COM", "COMPLETED."].map(JobState::parse), [None; 3]);
    }
}
