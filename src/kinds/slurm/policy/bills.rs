//! Whom the attempts of a finished run are billed to, by the same rules as while it is simulated.

use super::amounts::BILLING;
use super::seconds;
use super::shares::{Shares, Tree};
use super::site::Site;
use super::usage::{Periods, opening_shares};
use crate::model::{InBatches, RunData, Settings, Time};

/// Each period reads every member's meter. To keep within so many, a long log of many users gets longer periods.
const MOST_READINGS: usize = 20_000_000;
const FEWEST_PERIODS: usize = 2000;

pub struct Bills<'a> {
    data: &'a RunData,
    settings: &'a Settings,
    site: Site,
    by_attempt: Vec<Option<(u32, i64)>>,
}

impl<'a> Bills<'a> {
    pub fn new(data: &'a RunData, settings: &'a Settings) -> Bills<'a> {
        let site = Site::new(&data.workload, &data.cluster, settings, 0);
        let mut by_attempt = Vec::with_capacity(data.run.attempts.len());
        (0..data.run.attempts.len()).each_in_batches(|at| by_attempt.push(bill(&site, data, at)));
        Bills { data, settings, site, by_attempt }
    }

    pub fn tree(&self) -> &Tree {
        &self.site.tree
    }

    /// An attempt's member of the share tree, and its thousandths of billing.
    pub fn of(&self, attempt: usize) -> Option<(usize, i64)> {
        self.by_attempt[attempt].map(|(member, billing)| (member as usize, billing))
    }

    /// The shares after the run's last whole priority period. `look` sees them after each period,
    /// but no more often than every `step`.
    pub fn replay(&self, step: Time, mut look: impl FnMut(Time, &mut Shares)) -> Shares {
        let RunData { run, workload, .. } = self.data;
        let (span, mut shares) = (run.span(), opening_shares(&self.site, self.settings));
        let most_periods = (MOST_READINGS / self.tree().members.len()).max(FEWEST_PERIODS);
        let mut periods = Periods::new(self.settings, span.from, workload.clock)
            .no_shorter_than(Time::seconds(seconds(span.length()) / most_periods as i64));
        let mut next_look = span.from;
        run.changes().each_in_batches(|(time, starts, attempt)| {
            while let Some(period) = periods.close(time) {
                shares.close_period(&period);
                let end = periods.due - periods.length;
                if end >= next_look {
                    look(end, &mut shares);
                    next_look = end + step;
                }
            }
            if let Some((member, billing)) = self.of(attempt) {
                let (start, sign) =
                    (seconds(run.attempts[attempt].start), if starts { 1 } else { -1 });
                shares.charge(member, billing, &periods.charge(start, sign, time));
            }
        });
        shares
    }
}

fn bill(site: &Site, data: &RunData, attempt: usize) -> Option<(u32, i64)> {
    let parts = data.run.allocations_of(attempt);
    let job = &data.workload[data.run.attempts[attempt].job];
    let partitions = || site.requests_of(job.shape).map(|request| site.requests[request].partition);
    let holds_it = |&partition: &usize| {
        parts.iter().all(|part| site.partitions[partition].nodes.contains(part.node()))
    };
    let partition = partitions().find(holds_it).or(partitions().next())?;
    let class = &site.classes[site.class_in(job, partition)];
    let (shape, weights) = (&site.shapes[job.shape.index()], &site.partitions[partition].billing);
    let amounts = site.tres.held(shape, parts, &data.cluster, weights);
    Some((class.member as u32, (amounts[BILLING] as f64 * class.usage_factor) as i64))
}
