//! A workload with some of its jobs submitted once more. The repeats get new rows after the
//! source's, so its own jobs can still be paired with those of any other run.

use super::slurm::Particulars;
use super::{Job, JobData, JobId, Names, Span, Time, Workload};
use std::sync::Arc;

pub struct Repeat {
    pub job: JobId,
    /// From the job's own submission.
    pub shift: Time,
    /// Among the repeats of that job, from 1.
    pub number: u32,
}

impl Workload {
    /// From the first submission to the last, without what came before the log's window opened.
    pub fn steady_flow(&self) -> Span {
        let submit = |job: Option<&Job>| job.map_or(Time::ZERO, |job| job.submit);
        let (first, last) = (submit(self.jobs.first()), submit(self.jobs.last()));
        self.coverage.window(Span::new(self.opening.unwrap_or(first).max(first), last))
    }

    /// It ran, and is not bound to the time of a reservation.
    pub fn can_repeat(&self, job: JobId) -> bool {
        let (row, only) = (self[job].row, &self.shape(job).restriction);
        self.coverage.pending.get(row as usize) != Some(&true)
            && self.left_out.binary_search(&row).is_err()
            && only.as_ref().is_none_or(|only| only.reservation.is_empty())
    }

    /// A repeat depends on no other job, but is held for as long as its original was.
    pub fn with_repeats(&self, repeats: &[Repeat]) -> Workload {
        let (mut all, mut names) = (self.clone(), Names::clone(&self.names));
        let rows = || repeats.iter().map(|repeat| self[repeat.job].row as usize);
        for &Repeat { job, shift, number } in repeats {
            let row = names.push(&format!("copy{number}-{}", self.name(job)));
            all.jobs.push(Job { submit: self[job].submit + shift, row, ..self[job] });
            Arc::make_mut(&mut all.logged).repeat(&self.logged, self[job].row as usize, JobId(row));
            if let JobData::Slurm(jobs) = &mut all.data {
                let jobs = Arc::make_mut(jobs);
                jobs.jobs.push(jobs.jobs[self[job].row as usize]);
                if let Some(&own) = jobs.particulars.get(&self[job].row) {
                    jobs.particulars.insert(row, Particulars { interruption: None, ..own });
                }
            }
        }
        all.holds = extended(&self.holds, self.names.len(), rows());
        all.states = extended(&self.states, self.names.len(), rows());
        all.names = Arc::new(names);
        all.jobs.sort_by_key(|job| job.submit);
        let mut id_of_row = vec![JobId(0); all.names.len()];
        for id in all.ids() {
            id_of_row[all[id].row as usize] = id;
        }
        for (parent, child) in &mut all.dependencies {
            [*parent, *child] = [*parent, *child].map(|job| id_of_row[self[job].row as usize]);
        }
        all
    }
}

/// A column by row, which may stop short of `length`, with some of its rows once more.
fn extended<T: Copy + Default>(
    column: &[T],
    length: usize,
    rows: impl Iterator<Item = usize>,
) -> Arc<[T]> {
    if column.is_empty() {
        return Arc::new([]);
    }
    (0..length).chain(rows).map(|row| column.get(row).copied().unwrap_or_default()).collect()
}
