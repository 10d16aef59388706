//! Pods on GPU nodes, placed one by one as they arrive: Kubernetes, the Alibaba traces and the edge model.

mod edge;
mod edge_log;
mod examples;
pub mod formats;
pub mod kubernetes;
pub mod packing;
mod policy;

use super::assembly::Assembly;
use super::{About, Kind, Simulable, Subject};
use crate::analysis::audit::{self, Fault};
use crate::analysis::{backtest, findings};
use crate::model::columns::LOGGED_ACCOUNT;
use crate::model::{Result, RunData};
use crate::report::Report;
use crate::what_if::{Draft, Offer, Section, hardware};

pub const KIND: &dyn Kind = &Pods;

const ABOUT: About = About {
    name: "placement",
    policies: &[
        policy::first_fit::ENTRY,
        policy::best_fit::ENTRY,
        policy::lrr::ENTRY,
        policy::bra::ENTRY,
        policy::dics::ENTRY,
        policy::pgcs4ei::ENTRY,
        policy::random::ENTRY,
        policy::dot_product::ENTRY,
        policy::gpu_packing::ENTRY,
        policy::gpu_clustering::ENTRY,
        policy::fgd::ENTRY,
        policy::pwr::ENTRY,
        policy::kube::ENTRY,
        policy::foresight::ENTRY,
        policy::custom::ENTRY,
    ],
    examples: examples::EXAMPLES,
    columns: &[LOGGED_ACCOUNT],
    is_random: |name, settings| {
        name == policy::random::ENTRY.name || settings.optional(&packing::FILL).is_some()
    },
    ..About::USUAL
};

struct Pods;

impl Kind for Pods {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn assemble(&self, files: &mut Assembly) -> Result<Subject> {
        kubernetes::assemble(files)
    }

    fn settings(&self, input: &Simulable) -> Offer {
        let offer = Offer::of_load(&input.trace.workload);
        let offer = match input.trace.workload.edge() {
            Some(_) => offer
                .and(Section::Workload, &[edge::SLOWDOWN])
                .and(Section::Cluster, &[hardware::BASELINE]),
            None => offer,
        };
        offer.and(Section::Workload, packing::PARAMS).and_fewer_nodes()
    }

    fn prepare(&self, run: &mut Draft) -> Result<Option<&'static dyn Kind>> {
        if let Some(fill) = run.settings.optional(&packing::FILL) {
            run.edit_cluster(ABOUT.groups)?;
            return packing::fill_up(run, fill).map(Some);
        }
        run.edit(ABOUT.groups)?;
        edge::prepare(run);
        Ok(None)
    }

    fn faults(&self, data: &RunData) -> Vec<Fault> {
        audit::unmet_requests(data, |job, lacks_gpu| edge::runtime(&data.workload, job, lacks_gpu))
    }

    fn findings(&self, data: &RunData, log: Option<&RunData>, report: &mut Report) {
        findings::of_queue(data, report);
        report.findings.extend(edge::mismatched(data));
        findings::of_order(data, report);
        if let Some(log) = log {
            backtest::compare(data, log, report);
        }
    }
}
