//! Some of a run's jobs, as a run of their own.

use super::{Attempt, JobId, Run, RunData, Unstarted, Workload};
use std::sync::Arc;

impl RunData {
    /// `kept` is by job. It is for tables of jobs and attempts, and leaves out the run's annex.
    pub fn only(&self, kept: &[bool]) -> RunData {
        let mut workload = Workload {
            jobs: Vec::new(),
            dependencies: Vec::new(),
            ..Workload::clone(&self.workload)
        };
        let mut ids = vec![None; kept.len()];
        for job in self.workload.ids().filter(|job| kept[job.index()]) {
            ids[job.index()] = Some(JobId(workload.jobs.len() as u32));
            workload.jobs.push(self.workload[job]);
        }
        let mut run = Run::default();
        for (index, &attempt) in self.run.attempts.iter().enumerate() {
            if let Some(job) = ids[attempt.job.index()] {
                let Attempt { queued, outcome, via, .. } = attempt;
                let own = Attempt::new(job, queued, attempt.span(), outcome, via);
                run.push(own, self.run.allocations_of(index));
            }
        }
        let renumbered =
            |left: &Unstarted| Some(Unstarted { job: ids[left.job.index()]?, ..*left });
        run.unstarted = self.run.unstarted.iter().filter_map(renumbered).collect();
        RunData { workload: Arc::new(workload), cluster: self.cluster.clone(), run: Arc::new(run) }
    }
}
