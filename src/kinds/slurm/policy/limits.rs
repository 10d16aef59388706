//! What the jobs under each limit hold, and whether one more would pass it.

use super::Seconds;
use super::amounts::{Amounts, NODE, UNIT};
use super::meter::{Charge, Meter, Period};
use super::rules::{Counter, Rule, Rules};
use super::site::Site;
use crate::model::slurm::Measure;
use crate::model::{Allocation, NodeIx};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// In thousandths.
#[derive(Clone, Default)]
struct Tally {
    held: i64,
    /// For a limit on time. Few counters have one.
    timed: Option<Box<Timed>>,
    /// For a limit on nodes, which counts each once: the jobs on each.
    nodes: FxHashMap<NodeIx, u32>,
}

#[derive(Clone, Default)]
struct Timed {
    /// Amounts times the seconds to their limits, from the last period or from a later start.
    ahead: i128,
    /// What the jobs that started since the last period hold, and that times their starts.
    recent: i64,
    recent_starts: i128,
    used: Meter,
}

/// A running job, as limits see it.
pub struct Holding<'a> {
    pub amounts: &'a Amounts,
    pub parts: &'a [Allocation],
    pub start: Seconds,
    pub limit: Seconds,
    pub usage_factor: f64,
}

#[derive(Clone)]
pub struct Limits {
    site: Rc<Site>,
    /// By counter.
    tallies: Vec<Tally>,
    timed: Vec<usize>,
    /// When the last priority period ended.
    period: Seconds,
    /// `AccountingStorageEnforce=safe`: a job starts only if it could finish within the time left.
    is_safe: bool,
}

impl Limits {
    pub fn new(site: Rc<Site>, is_safe: bool) -> Limits {
        let (mut tallies, mut timed) =
            (vec![Tally::default(); site.rulebook.counters.len()], Vec::new());
        for (position, counter) in site.rulebook.counters.iter().enumerate() {
            if matches!(counter.measure, Measure::MinutesAhead | Measure::MinutesUsed) {
                tallies[position].timed = Some(Box::default());
                timed.push(position);
            }
        }
        Limits { site, tallies, timed, period: Seconds::MIN, is_safe }
    }

    fn counter(&self, rule: &Rule) -> &Counter {
        &self.site.rulebook.counters[rule.counter]
    }

    /// Whether what is used under some limit only goes down with time.
    pub fn has_budgets(&self) -> bool {
        self.timed
            .iter()
            .any(|&counter| self.site.rulebook.counters[counter].measure == Measure::MinutesUsed)
    }

    /// The first rule that the job would break with nothing else running.
    pub fn first_outgrown<'a>(
        &self,
        rules: &'a Rules,
        asked: &Amounts,
        limit: Seconds,
        has_run: bool,
    ) -> Option<&'a Rule> {
        let each = rules.each.iter().filter(|rule| !(has_run && rule.is_recorded));
        each.chain(&rules.jobs).chain(&rules.resources).find(|rule| {
            let counter = self.counter(rule);
            let amount = asked[counter.tres];
            match counter.measure {
                Measure::Held => amount > rule.cap,
                Measure::EachNode => {
                    i128::from(amount) * i128::from(UNIT)
                        > i128::from(rule.cap) * i128::from(asked[NODE])
                }
                Measure::Least => amount < rule.cap,
                Measure::MinutesUsed if !self.is_safe => false,
                _ => i128::from(amount) * i128::from(limit) > 60 * i128::from(rule.cap),
            }
        })
    }

    /// The first of these rules that one more job would break. Until its `parts` are known, its
    /// nodes may all be ones that are counted already.
    pub fn first_reached<'a>(
        &self,
        rules: &'a [Rule],
        asked: &Amounts,
        limit: Seconds,
        parts: Option<&[NodeIx]>,
    ) -> Option<&'a Rule> {
        rules.iter().find(|rule| {
            let (counter, tally) = (self.counter(rule), &self.tallies[rule.counter]);
            let amount = asked[counter.tres];
            let Some(timed) = &tally.timed else {
                let more = match parts {
                    _ if counter.tres != NODE => amount,
                    Some(nodes) => {
                        nodes.iter().filter(|node| !tally.nodes.contains_key(node)).count() as i64
                            * UNIT
                    }
                    None => amount - tally.held,
                };
                return more > 0 && tally.held + more > rule.cap;
            };
            let (own, cap) = (i128::from(amount) * i128::from(limit), 60 * i128::from(rule.cap));
            let used = (timed.used.total * UNIT as f64) as i128;
            amount > 0
                && match counter.measure {
                    Measure::MinutesAhead => timed.ahead + own > cap,
                    _ if self.is_safe => used + timed.ahead + own > cap,
                    _ => used >= cap,
                }
        })
    }

    /// A job starts or ends.
    pub fn count(&mut self, rules: &Rules, job: &Holding, charge: &Charge) {
        let sign = charge.sign;
        for &position in &rules.running_counters {
            let (tres, tally) =
                (self.site.rulebook.counters[position].tres, &mut self.tallies[position]);
            let amount = sign * job.amounts[tres];
            if let Some(timed) = &mut tally.timed {
                let from = job.start.max(self.period);
                timed.ahead += i128::from(amount) * i128::from(job.start + job.limit - from);
                if job.start >= self.period {
                    timed.recent += amount;
                    timed.recent_starts += i128::from(amount) * i128::from(job.start);
                }
                timed.used.charge((job.amounts[tres] as f64 * job.usage_factor) as i64, charge);
            } else if tres == NODE {
                for part in job.parts {
                    let jobs = tally.nodes.entry(part.node()).or_default();
                    *jobs = jobs.saturating_add_signed(sign as i32);
                    if *jobs == 0 {
                        tally.nodes.remove(&part.node());
                    }
                }
                tally.held = tally.nodes.len() as i64 * UNIT;
                continue;
            }
            tally.held += amount;
        }
    }

    /// Time ahead is counted down only here, and at each job's end.
    pub fn close_period(&mut self, period: &Period) {
        let before = i128::from(self.period);
        for &position in &self.timed {
            let tally = &mut self.tallies[position];
            if let Some(timed) = &mut tally.timed {
                let since = i128::from(tally.held - timed.recent) * before + timed.recent_starts;
                timed.ahead -= i128::from(tally.held) * i128::from(period.end) - since;
                (timed.recent, timed.recent_starts) = (0, 0);
                timed.used.close(period);
            }
        }
        self.period = period.end;
    }

    /// The counter that keeps one more waiting job from gaining age; otherwise the job is counted.
    pub fn try_accrue(&mut self, rules: &Rules) -> Result<(), usize> {
        if let Some(full) =
            rules.accrual.iter().find(|rule| self.tallies[rule.counter].held + UNIT > rule.cap)
        {
            return Err(full.counter);
        }
        for &counter in &rules.accrual_counters {
            self.tallies[counter].held += UNIT;
        }
        Ok(())
    }

    pub fn stop_accruing(&mut self, rules: &Rules) {
        for &counter in &rules.accrual_counters {
            self.tallies[counter].held -= UNIT;
        }
    }
}
