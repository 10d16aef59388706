//! A bag of tasks that runs through pilots, which wait in the queues of several supercomputers.

mod examples;
mod figures;
pub mod formats;
mod policy;
mod profiles;
mod settings;

use super::assembly::Assembly;
use super::{About, Kind, Simulable, Subject};
use crate::analysis::audit::Fault;
use crate::analysis::charts;
use crate::model::sites::{Site, bag};
use crate::model::{Result, RunData, Time};
use crate::parts::pool;
use crate::read::Part;
use crate::report::{Panels, Report};
use crate::what_if::{Draft, Offer, Section};
use std::sync::Arc;

pub const KIND: &dyn Kind = &Sites;

const ABOUT: About = About {
    name: "sites",
    job_noun: "task",
    policies: &[
        policy::RANDOM_SITE,
        policy::LEAST_WAIT,
        policy::LEAST_COMPLETION,
        policy::LATE_BINDING,
    ],
    examples: examples::EXAMPLES,
    generator: &[],
    columns: pool::figures::COLUMNS,
    exports: &[pool::catalog::EXPORT],
    groups: &settings::SITES,
    ..About::USUAL
};

struct Sites;

impl Kind for Sites {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn assemble(&self, files: &mut Assembly) -> Result<Subject> {
        let lists = files
            .parts
            .drain(..)
            .filter_map(|(_, part)| if let Part::Sites(sites) = part { Some(sites) } else { None });
        let sites = lists.reduce(formats::site_waits::merge).unwrap_or_default();
        let cluster = Arc::new(Site::cluster(sites.iter().cloned().map(Site::new).collect()));
        // Each run makes its own bag, from its settings.
        let input = Simulable {
            trace: bag(1, Time::SECOND),
            cluster,
            policy: policy::LATE_BINDING.name,
            caveat: None,
        };
        Ok(Subject::Record(Arc::new(sites), Some(input)))
    }

    fn settings(&self, _: &Simulable) -> Offer {
        Offer::default()
            .and(Section::Workload, settings::BAG)
            .and(Section::Cluster, settings::EVERY_SITE)
    }

    fn prepare(&self, run: &mut Draft) -> Result<Option<&'static dyn Kind>> {
        run.edit_cluster(ABOUT.groups)?;
        run.workload = settings::prepare(&mut run.cluster, &run.settings)?;
        Ok(None)
    }

    fn faults(&self, data: &RunData) -> Vec<Fault> {
        pool::audit::faults(data)
    }

    fn figures(&self, data: &RunData, report: &mut Report) {
        pool::figures::figures(data, report);
    }

    fn facts(&self, data: &RunData, attempt: usize) -> Vec<(&'static str, String)> {
        pool::figures::facts(data, attempt)
    }

    fn findings(&self, data: &RunData, _: Option<&RunData>, report: &mut Report) {
        pool::figures::findings(data, report);
        if let Some(study) = data.run.annex.study() {
            figures::report(study, data, report);
        }
    }

    fn panels(&self, data: &RunData) -> Panels {
        let mut panels = pool::figures::panels(data);
        if let Some(chart) = data.run.annex.study().and_then(figures::queue_chart) {
            let before_jobs = panels.charts.iter().position(|chart| chart.id == charts::QUEUE);
            panels.charts.insert(before_jobs.unwrap_or(0), chart);
        }
        panels
    }
}
