//! Makes room for a job by ending others of lower standing.

use super::classes::Class;
use super::controller::Controller;
use super::params::*;
use crate::kernel::State;
use crate::model::{NodeIx, Settings, Time, Via};
use crate::parts::nodes::NodeSet;

#[derive(Clone)]
pub struct Preemption {
    by_qos: bool,
    mode: String,
    exempt: Time,
    youngest_first: bool,
}

/// A running attempt that may be ended, in the order they are taken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Victim {
    rank: (i64, usize),
    attempt: usize,
    requeue: bool,
}

impl Preemption {
    pub fn new(settings: &Settings) -> Option<Preemption> {
        (settings.text(&PREEMPT) != "off").then(|| Preemption {
            by_qos: settings.text(&PREEMPT) == "qos",
            mode: settings.text(&PREEMPT_MODE).to_owned(),
            exempt: Time::from_seconds(60.0 * settings.number(&PREEMPT_EXEMPT)),
            youngest_first: settings.text(&PREEMPT_ORDER) == "youngest",
        })
    }

    fn victim(
        &self,
        attempt: usize,
        by: &Class,
        books: &mut Controller,
        state: &State,
    ) -> Option<Victim> {
        let (job, start) = state.started(attempt);
        let class = books.class_of(job, state);
        let (class, partitions) = (&books.classes.list[class], &books.classes.partitions);
        let (partition, (name, qos)) = (&partitions[class.partition].stated, &*class.qos);
        let (yields, standing, mode) = match self.by_qos {
            true => (
                by.qos.1.preempts.contains(name) && !qos.preempts.contains(&by.qos.0),
                qos.priority,
                &qos.preempt_mode,
            ),
            false => (
                partition.tier < partitions[by.partition].stated.tier,
                partition.tier,
                &partition.preempt_mode,
            ),
        };
        let mode = mode.as_ref().unwrap_or(&self.mode);
        let rank = if self.youngest_first {
            (-start.0, 0)
        } else {
            (standing.into(), state.allocations(attempt).len())
        };
        (yields && mode != "off" && state.now() - start >= self.exempt).then_some(Victim {
            rank,
            attempt,
            requeue: mode == "requeue",
        })
    }

    /// The victims that would let the job fit this node; `None` if not even all of them would.
    fn clear(
        &self,
        node: NodeIx,
        position: usize,
        books: &mut Controller,
        state: &State,
    ) -> Option<Vec<Victim>> {
        let (job, mut free) = (books.queue[position], state.nodes()[node].clone());
        let (demand, by) = (state.demand(job.shape), books.class(&job).clone());
        let tenants = books.forecast.tenants(node).to_vec();
        let mut victims: Vec<_> = tenants
            .iter()
            .filter_map(|tenant| {
                Some((self.victim(tenant.attempt, &by, books, state)?, tenant.holds))
            })
            .collect();
        victims.sort_by_key(|victim| victim.0);
        let mut needed = Vec::new();
        for (victim, holds) in victims {
            if !free.fits(demand) {
                free.give_back(&holds);
                needed.push(victim);
            }
        }
        free.fits(demand).then_some(needed)
    }

    /// Starts the job at this position on the `allowed` nodes whose worst victim ranks lowest.
    pub fn try_start(
        &self,
        position: usize,
        allowed: &NodeSet,
        books: &mut Controller,
        state: &mut State,
    ) -> bool {
        let job = books.queue[position];
        let (class, partitions) = (books.class(&job), &books.classes.partitions);
        let has_lower_tier = || {
            partitions[..partitions.len() - 1]
                .iter()
                .any(|other| other.stated.tier < partitions[class.partition].stated.tier)
        };
        let may_preempt =
            if self.by_qos { !class.qos.1.preempts.is_empty() } else { has_lower_tier() };
        if !may_preempt {
            return false;
        }
        state.spend(20 * books.running);
        let demand = state.demand(job.shape);
        let usable = allowed.ones().filter(|&node| demand.may_use(&state.nodes()[node]));
        let mut options: Vec<(Vec<Victim>, NodeIx)> = usable
            .filter_map(|node| Some((self.clear(node, position, books, state)?, node)))
            .collect();
        options.sort_by_key(|(victims, node)| {
            (victims.last().map(|victim| victim.rank), victims.len(), *node)
        });
        let Some(chosen) = options.get(..demand.nodes) else { return false };
        let mut victims: Vec<Victim> = chosen.iter().flat_map(|option| option.0.clone()).collect();
        victims.sort_unstable();
        victims.dedup();
        for victim in victims {
            state.preempt(victim.attempt, victim.requeue);
            books.account(victim.attempt, -1, state);
        }
        books.try_start(position, allowed, Via::InOrder, state)
    }
}
