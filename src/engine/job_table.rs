//! The job table. The order of a million rows is worked out once, and the page asks for a screenful.

use crate::model::columns::{self, Values};
use crate::model::{JobColumn, JobId, JobRow, RunData, Tries, Workload};
use crate::protocol::{JobOrder, JobRows};

pub struct JobTable {
    columns: Vec<JobColumn>,
    tries: Vec<Tries>,
    /// By job: whether it passes the formula.
    kept: Option<Vec<bool>>,
    order: Option<JobOrder>,
    jobs: Vec<JobId>,
}

impl JobTable {
    pub fn new(data: &RunData, kept: Option<Vec<bool>>) -> JobTable {
        JobTable {
            columns: JobTable::columns(&data.workload),
            tries: data.tries(),
            kept,
            order: None,
            jobs: Vec::new(),
        }
    }

    pub fn columns(workload: &Workload) -> Vec<JobColumn> {
        workload.columns().into_iter().filter(|column| column.is_listed).collect()
    }

    fn row<'a>(&self, data: &'a RunData, job: JobId) -> JobRow<'a> {
        JobRow { data, job, tries: self.tries[job.index()] }
    }

    fn arrange(&mut self, data: &RunData, order: &JobOrder) {
        let (text, row) = (order.filter.trim().as_bytes(), |job| self.row(data, job));
        let holds = |cell: &str| {
            cell.as_bytes().windows(text.len()).any(|part| part.eq_ignore_ascii_case(text))
        };
        let passes = |&job: &JobId| {
            text.is_empty()
                || self
                    .columns
                    .iter()
                    .any(|column| column.text(row(job)).is_some_and(|cell| holds(&cell)))
        };
        let is_kept = |job: &JobId| self.kept.as_ref().is_none_or(|kept| kept[job.index()]);
        let mut jobs: Vec<JobId> = data.workload.ids().filter(is_kept).filter(passes).collect();
        // Jobs are in order of submission already.
        let column = self
            .columns
            .iter()
            .find(|column| column.key == order.column && column.key != columns::SUBMIT.key);
        match column.map(|column| column.values) {
            Some(Values::Category(read)) => jobs.sort_by_cached_key(|&job| read(row(job))),
            // Shorter first, so that numbers come in their order.
            Some(Values::Text(read)) => jobs.sort_by_cached_key(|&job| {
                let text = read(row(job));
                (text.len(), text)
            }),
            Some(Values::Summary { rank, .. }) => jobs.sort_by_cached_key(|&job| rank(row(job))),
            Some(Values::Instant(read) | Values::Length(read)) => {
                jobs.sort_by_cached_key(|&job| read(row(job)))
            }
            Some(Values::Number(_, read)) => {
                let value = |job| read(row(job)).unwrap_or(f64::MIN);
                jobs.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
            }
            None => {}
        }
        if order.descending {
            jobs.reverse();
        }
        (self.jobs, self.order) = (jobs, Some(order.clone()));
    }

    /// Their cells are in the order of `columns`.
    #[inline(never)]
    pub fn rows(
        &mut self,
        data: &RunData,
        order: &JobOrder,
        first: usize,
        count: usize,
    ) -> JobRows {
        if self.order.as_ref() != Some(order) {
            self.arrange(data, order);
        }
        let cells = |&job: &JobId| {
            (job, self.columns.iter().map(|column| column.describe(self.row(data, job))).collect())
        };
        JobRows {
            total: self.jobs.len(),
            rows: self.jobs.iter().skip(first).take(count).map(cells).collect(),
        }
    }
}
