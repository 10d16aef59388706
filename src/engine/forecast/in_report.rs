//! A forecast as it is passed on: in the HTML report, and without names.

use crate::draw::html::Page;
use crate::model::Workload;
use crate::model::units::number;
use crate::report::forecast::{Forecast, JobForecast};

const MOST_ROWS: usize = 200;

impl Forecast {
    /// `log` is the anonymised workload of its log.
    pub fn anonymised(&self, log: &Workload) -> Forecast {
        let mut forecast = self.clone();
        for job in &mut forecast.jobs {
            let logged = job.in_log.filter(|logged| logged.index() < log.jobs.len());
            job.user = logged.map_or("", |logged| log.user(logged)).into();
            if let Some(logged) = logged {
                job.id = log.name(logged).into();
            }
            // The words for a limit name its user or account.
            if job.waits_for.contains("limit of") {
                job.obstacle = job.obstacle.replace(&job.waits_for, "room under a limit");
                job.waits_for = "room under a limit".into();
            }
        }
        forecast
    }

    pub fn write(&self, page: &mut Page) {
        page.heading("When will it start");
        page.paragraph(&self.introduction());
        if let Some(new) = self.new_job() {
            page.paragraph(&format!("A new job asks for {}.", new.request));
            page.list(self.tell(new).iter().chain(&self.suggestion()).map(String::as_str));
            page.table(&self.choices_table());
        }
        let waiting: Vec<&JobForecast> = self.waiting_jobs().collect();
        if !waiting.is_empty() {
            page.table(&self.table(&waiting[..waiting.len().min(MOST_ROWS)]));
        }
        if waiting.len() > MOST_ROWS {
            let all = number(waiting.len() as f64);
            page.paragraph(&format!("These are the first {MOST_ROWS} of {all} to start."));
        }
        page.list(self.findings.iter().map(|note| note.message.as_str()));
    }
}
