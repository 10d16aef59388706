//! How jobs enter and leave the queue: refusals, arrays and their throttles, and limits on accrual.

use super::controller::Controller;
use super::queue::{LaneKey, Member, Slot, Who};
use super::{Seconds, seconds};
use crate::kernel::State;
use crate::model::{Fate, Job, ShapeId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// The limit of a job that has none.
const YEAR: Seconds = 365 * 86_400;

/// Tasks wait in one slot if they are alike in this: array, shape, limit, and whether they gain age.
type TaskKind = (usize, ShapeId, Seconds, bool);

#[derive(Clone, Default)]
pub struct Admission {
    /// `PriorityFlags=ACCRUE_ALWAYS`: age counts from submission, and no limit stops it.
    pub accrues_always: bool,
    array_slots: FxHashMap<TaskKind, usize>,
    kinds: FxHashMap<usize, TaskKind>,
    /// Slots that a limit keeps from gaining age, as (its counter, order, slot); and the counter by slot.
    ageless: BTreeSet<(usize, u32, usize)>,
    kept_by: FxHashMap<usize, usize>,
    /// By position among the withdrawn jobs.
    withdrawn_slots: FxHashMap<usize, usize>,
    /// What is put right once the pass is over: empty slots, and counters of accrual that have room.
    emptied: Vec<usize>,
    relieved: Vec<usize>,
}

impl Controller {
    pub fn job(&self, who: Who, state: &State) -> Job {
        match who {
            Who::Job(job) => state.described(job),
            Who::Withdrawn(position) => self.site.jobs.withdrawn[position].job,
        }
    }

    /// The lanes that it waits in; none if its partitions are down. An error if it could never run.
    fn lanes_for(&mut self, job: &Job, limit: Seconds) -> Result<SmallVec<[usize; 1]>, Fate> {
        let (site, particulars) = (&*self.site, self.site.jobs.particulars(job.row));
        let (mut lanes, mut refusal) = (SmallVec::new(), Some(Fate::Impossible));
        // A job without a limit of its own gets the longest that is allowed.
        let stated_limit = if limit < YEAR && site.jobs.jobs[job.row as usize].limit.is_some() {
            limit
        } else {
            0
        };
        for position in site.requests_of(job.shape) {
            let request = &site.requests[position];
            let class = site.class_in(job, request.partition);
            let (own, stated) = (&site.classes[class], &site.partitions[request.partition].stated);
            if self
                .limits
                .first_outgrown(
                    &own.rules,
                    &request.asked,
                    stated_limit,
                    !particulars.never_started,
                )
                .is_some()
                || request
                    .licences
                    .iter()
                    .any(|&(licence, count)| count > site.accounting.licences[licence])
            {
                refusal = refusal.and(Some(Fate::OverLimit));
                continue;
            }
            refusal = None;
            if stated.is_down {
                continue;
            }
            let limit_in_key = if self.queue.formula.is_relative_to_time { limit } else { 0 };
            let key =
                LaneKey { class, request: position, nice: particulars.nice, limit: limit_in_key };
            lanes.push(self.queue.lane(key, |lane, formula| {
                lane.precedence = own.preempt_rank << 17
                    | u32::from(request.reservation.is_some()) << 16
                    | stated.tier.min(0xffff);
                lane.partition = request.partition;
                lane.gate = request
                    .reservation
                    .map_or(request.partition, |name| site.partitions.len() + name);
                lane.fixed_priority =
                    formula.fixed(own, request, particulars.nice, limit).iter().sum();
                let fairshare =
                    if formula.fairshare > 0.0 { self.shares.factor(own.member) } else { 0.0 };
                lane.base_priority = lane.fixed_priority + formula.fairshare * fairshare;
            }));
        }
        refusal.map_or(Ok(lanes), Err)
    }

    /// A job becomes eligible. One that was requeued has left its array's slot for good.
    pub fn admit(&mut self, member: Member, is_requeued: bool, state: &State) -> Result<(), Fate> {
        let (job, now) = (self.job(member.who, state), seconds(state.now()));
        // A job that the log shows pending reaches the policy late, with the age that it had then.
        let since = match member.who {
            Who::Job(id) if !is_requeued => seconds(state.queued_at(id)),
            _ => now,
        };
        let limit = self.site.limit(&job);
        let lanes = self.lanes_for(&job, limit)?;
        let Some(&first) = lanes.first() else { return Ok(()) };
        let rules = &self.site.classes[self.queue.lanes[first].key.class].rules;
        let (accrued, kept_by) = match self.admission.accrues_always {
            true => (Some(if is_requeued { now } else { seconds(job.submit) }), None),
            false => self
                .limits
                .try_accrue(rules)
                .map_or_else(|counter| (None, Some(counter)), |()| (Some(since), None)),
        };
        // Under a limit on accrual, Slurm splits off each task that gains age.
        let stands_alone = is_requeued
            || (accrued.is_some() && !rules.accrual.is_empty() && !self.admission.accrues_always);
        let array = self.site.array_of(&job);
        let kind = array
            .filter(|_| !stands_alone)
            .map(|array| (array, job.shape, limit, accrued.is_some()));
        let joined = kind.and_then(|kind| self.admission.array_slots.get(&kind).copied());
        if let Some(slot) = joined.filter(|&slot| self.queue.slots[slot].lanes == lanes) {
            self.queue.slots[slot].members.push_back(member);
            self.note_slot(member, slot);
            return Ok(());
        }
        let slot = self
            .queue
            .add(member, Slot { lanes, limit, eligible: since, accrued, array, ..Slot::default() });
        self.note_slot(member, slot);
        if let Some(kind) = kind.filter(|_| joined.is_none()) {
            self.admission.array_slots.insert(kind, slot);
            self.admission.kinds.insert(slot, kind);
        }
        if let Some(counter) = kept_by {
            self.keep_ageless(slot, counter);
        }
        Ok(())
    }

    fn note_slot(&mut self, member: Member, slot: usize) {
        if let Who::Withdrawn(position) = member.who {
            self.admission.withdrawn_slots.insert(position, slot);
        }
    }

    fn keep_ageless(&mut self, slot: usize, counter: usize) {
        self.forget_ageless(slot);
        self.admission.ageless.insert((counter, self.queue.slots[slot].order, slot));
        self.admission.kept_by.insert(slot, counter);
    }

    fn forget_ageless(&mut self, slot: usize) {
        if let Some(counter) = self.admission.kept_by.remove(&slot) {
            self.admission.ageless.remove(&(counter, self.queue.slots[slot].order, slot));
        }
    }

    /// Takes a member out of its slot, as it starts or is withdrawn.
    pub fn dismiss(&mut self, slot: usize, position: usize) {
        let own = &mut self.queue.slots[slot];
        if let Some(Member { who: Who::Withdrawn(position), .. }) = own.members.remove(position) {
            self.admission.withdrawn_slots.remove(&position);
        }
        own.preempted_at = None;
        if own.members.is_empty() {
            self.admission.emptied.push(slot);
        }
        if own.accrued.is_some() && !self.admission.accrues_always {
            let rules = &self.site.classes[self.queue.lanes[own.lanes[0]].key.class].rules;
            self.limits.stop_accruing(rules);
            self.admission.relieved.extend(&rules.accrual_counters);
        }
    }

    /// The job at this position among the withdrawn leaves, if it is still there.
    pub fn withdraw(&mut self, position: usize) {
        let Some(&slot) = self.admission.withdrawn_slots.get(&position) else { return };
        let mut members = self.queue.slots[slot].members.iter();
        if let Some(at) = members.position(|member| member.who == Who::Withdrawn(position)) {
            self.dismiss(slot, at);
        }
    }

    /// Between passes: closes the empty slots, and lets further jobs gain age.
    pub fn tidy(&mut self, now: Seconds) {
        loop {
            while let Some(slot) = self.admission.emptied.pop() {
                if self.queue.slots[slot].array.is_some()
                    && let Some(kind) = self.admission.kinds.remove(&slot)
                {
                    self.admission.array_slots.remove(&kind);
                }
                if self.queue.slots[slot].accrued.is_none() {
                    self.forget_ageless(slot);
                }
                self.queue.remove(slot);
            }
            let Some(counter) = self.admission.relieved.pop() else { return };
            self.begin_accrual(counter, now);
        }
    }

    /// The first job that waits for this counter, and for no other, begins to gain age.
    fn begin_accrual(&mut self, counter: usize, now: Seconds) {
        while let Some(&(_, _, slot)) =
            self.admission.ageless.range((counter, 0, 0)..(counter + 1, 0, 0)).next()
        {
            let own = &mut self.queue.slots[slot];
            match self
                .limits
                .try_accrue(&self.site.classes[self.queue.lanes[own.lanes[0]].key.class].rules)
            {
                Err(full) if full == counter => return,
                Err(full) => self.keep_ageless(slot, full),
                Ok(()) => {
                    let Some(member) = own.members.pop_front() else { return };
                    if own.members.is_empty() {
                        self.admission.emptied.push(slot);
                    }
                    let Slot { limit, eligible, array, .. } = *own;
                    let split = Slot {
                        lanes: own.lanes.clone(),
                        limit,
                        eligible,
                        accrued: Some(now),
                        array,
                        ..Slot::default()
                    };
                    let split = self.queue.add(member, split);
                    return self.note_slot(member, split);
                }
            }
        }
    }
}
