//! Whom the attempts of a finished run are billed to, by the same rules as while it is simulated.

use super::amounts::BILLING;
use super::shares::{Shares, Tree};
use super::site::Site;
use super::usage::{Periods, opening_shares};
use crate::model::{RunData, Settings, Time};

pub struct Bills<'a> {
    data: &'a RunData,
    settings: &'a Settings,
    site: Site,
}

impl<'a> Bills<'a> {
    pub fn new(data: &'a RunData, settings: &'a Settings) -> Bills<'a> {
        Bills { data, settings, site: Site::new(&data.workload, &data.cluster, settings, 0) }
    }

    pub fn tree(&self) -> &Tree {
        &self.site.tree
    }

    /// An attempt's member of the share tree, and its thousandths of billing.
    pub fn of(&self, attempt: usize) -> Option<(usize, i64)> {
        let (site, parts) = (&self.site, self.data.run.allocations_of(attempt));
        let job = &self.data.workload[self.data.run.attempts[attempt].job];
        let partitions =
            || site.requests_of(job.shape).map(|request| site.requests[request].partition);
        let holds_it = |&partition: &usize| {
            parts.iter().all(|part| site.partitions[partition].nodes.contains(part.node()))
        };
        let partition = partitions().find(holds_it).or(partitions().next())?;
        let class = &site.classes[site.class_in(job, partition)];
        let amounts = site.tres.held(
            &site.shapes[job.shape.index()],
            parts,
            &self.data.cluster,
            &site.partitions[partition].billing,
        );
        Some((class.member, (amounts[BILLING] as f64 * class.usage_factor) as i64))
    }

    /// Shows the shares at the end of each priority period, or of each `step` if that is longer.
    pub fn replay(&self, step: Time, mut look: impl FnMut(Time, &mut Shares)) {
        let (span, mut shares) = (self.data.run.span(), opening_shares(&self.site, self.settings));
        let mut periods = Periods::new(self.settings, span.from, self.data.workload.clock)
            .no_shorter_than(step, self.settings);
        for (time, starts, attempt) in self.data.run.changes() {
            while let Some((end, decay)) = periods.close(time) {
                shares.close_period(end, decay);
                look(end, &mut shares);
            }
            if let Some((member, billing)) = self.of(attempt) {
                shares.change_rate(member, if starts { billing } else { -billing }, time);
            }
        }
    }
}
