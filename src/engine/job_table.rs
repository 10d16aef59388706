//! The job table. The order of a million rows is worked out once, and the page asks for a screenful.

use crate::model::{JobId, Replay, Time, Tries};
use crate::protocol::{JobOrder, JobRows};

pub struct JobTable {
    tries: Vec<Tries>,
    order: Option<JobOrder>,
    jobs: Vec<JobId>,
}

impl JobTable {
    pub fn new(replay: &Replay) -> JobTable {
        JobTable { tries: replay.tries(), order: None, jobs: Vec::new() }
    }

    fn node<'a>(&self, Replay { cluster, run, .. }: &'a Replay, job: JobId) -> &'a str {
        let part =
            self.tries[job.index()].last.and_then(|attempt| run.allocations_of(attempt).first());
        part.and_then(|part| cluster.nodes.get(part.node())).map_or("", |node| &node.name)
    }

    fn arrange(&mut self, replay: &Replay, order: &JobOrder) {
        let (Replay { workload, run, .. }, text) = (replay, order.filter.trim().to_lowercase());
        let holds = |cell: &str| {
            cell.as_bytes()
                .windows(text.len())
                .any(|part| part.eq_ignore_ascii_case(text.as_bytes()))
        };
        let texts = |job: JobId| {
            [
                workload.name(job),
                workload.user(job),
                self.node(replay, job),
                self.tries[job.index()].outcome(run),
            ]
        };
        let mut jobs: Vec<JobId> = workload
            .ids()
            .filter(|&job| text.is_empty() || texts(job).into_iter().any(holds))
            .collect();
        let ran = |job: JobId| {
            self.tries[job.index()].last.map(|attempt| run.attempts[attempt].span().length())
        };
        match order.column {
            // Shorter first, so that numbers come in their order.
            0 => jobs.sort_by_key(|&job| (workload.name(job).len(), workload.name(job))),
            1 => jobs.sort_by_cached_key(|&job| workload.user(job)),
            2 => jobs.sort_by_cached_key(|&job| {
                (
                    workload.shape(job).total_gpu_milli(),
                    workload.shape(job).cpu_milli * i64::from(workload.shape(job).nodes),
                )
            }),
            4 => jobs.sort_by_cached_key(|&job| self.tries[job.index()].wait),
            5 => jobs.sort_by_cached_key(|&job| ran(job)),
            6 | 7 => jobs.sort_by_cached_key(|&job| texts(job)[order.column - 4]),
            _ => {}
        }
        if order.descending {
            jobs.reverse();
        }
        (self.jobs, self.order) = (jobs, Some(order.clone()));
    }

    /// In the order of `JobOrder::COLUMNS`.
    pub fn rows(
        &mut self,
        replay: &Replay,
        order: &JobOrder,
        first: usize,
        count: usize,
    ) -> JobRows {
        if self.order.as_ref() != Some(order) {
            self.arrange(replay, order);
        }
        let Replay { workload, run, .. } = replay;
        let length =
            |time: Option<Time>| time.map(|time| workload.clock.length(time)).unwrap_or_default();
        let row = |&job: &JobId| {
            let tries = self.tries[job.index()];
            let cells = [
                workload.name(job).into(),
                workload.user(job).into(),
                workload.describe_request(job),
                workload.clock.instant(workload[job].submit),
                length(tries.wait),
                length(tries.last.map(|attempt| run.attempts[attempt].span().length())),
                self.node(replay, job).into(),
                tries.outcome(run).into(),
            ];
            (job, cells.into())
        };
        JobRows {
            total: self.jobs.len(),
            rows: self.jobs.iter().skip(first).take(count).map(row).collect(),
        }
    }
}
