//! How things stand in a run when its snapshot was taken, or at its end: who is pending, and why.

use super::kueue::{self, Kueue};
use super::scheduler::books::{Books, Seeker, Tenant};
use super::scheduler::fleet::{Fleet, Needs};
use crate::model::kubernetes::{Admission, Snapshot};
use crate::model::{Fate, JobId, NodeIx, RunData, Span, Time};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::Arc;

pub struct Standing<'a> {
    data: &'a RunData,
    snapshot: &'a Arc<Snapshot>,
    time: Time,
    books: Books,
    kueue: Option<Kueue>,
    admitted: FxHashMap<usize, &'a Admission>,
    needs: FxHashMap<(usize, Vec<usize>), Rc<Needs>>,
}

/// The pods that wait from before the snapshot until the others are taken to end; without a
/// snapshot, those that never start.
pub fn pending(RunData { workload, run, .. }: &RunData) -> Vec<JobId> {
    let never =
        run.unstarted.iter().filter(|left| left.fate != Fate::Withdrawn).map(|left| left.job);
    let waits_it_out = |queued: Time, start: Time| {
        workload.taken_at.is_some_and(|now| queued <= now) && start >= super::horizon(workload)
    };
    let late = run.attempts.iter().filter(|it| waits_it_out(it.queued, it.start)).map(|it| it.job);
    let mut all: Vec<JobId> = never.chain(late).collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// The moment that "now" stands for. In a simulation, that is once the pending pods have had their chance.
pub fn moment(RunData { workload, run, .. }: &RunData) -> Option<Time> {
    let is_recorded = run.attempts.first().is_some_and(|it| it.via == crate::model::Via::Recorded);
    workload
        .taken_at
        .map(|now| if is_recorded { now } else { super::horizon(workload) - Time::SECOND })
}

impl<'a> Standing<'a> {
    /// `None` without nodes.
    pub fn of(data: &'a RunData) -> Option<Standing<'a>> {
        let RunData { workload, cluster, run } = data;
        let snapshot =
            workload.kubernetes().filter(|_| !cluster.nodes.is_empty() && run.is_placed())?;
        let (time, admissions) =
            (moment(data).unwrap_or(run.span().to), &run.annex.kubernetes().admissions);
        let holds =
            |span: Span| span.contains(time) || workload.taken_at.is_none() && span.to >= time;
        let stuck: Vec<usize> = (run.unstarted.iter())
            .filter_map(|left| Some(snapshot.pods[workload[left.job].row as usize].workload?.0))
            .collect();
        let is_held = |it: &&Admission| {
            it.span.contains(time) || holds(it.span) && stuck.contains(&it.workload)
        };
        let admitted: FxHashMap<_, _> =
            admissions.iter().filter(is_held).map(|it| (it.workload, it)).collect();
        let has_kueue = !snapshot.queues.queues.is_empty() && run.annex.kubernetes().has_queues;
        let mut own = Standing {
            data,
            snapshot,
            time,
            books: Books::new(Rc::new(Fleet::new(snapshot, cluster))),
            kueue: has_kueue.then(|| Kueue::at(snapshot, admissions.iter().filter(is_held))),
            admitted,
            needs: FxHashMap::default(),
        };
        own.books.nodes.iter_mut().for_each(|book| book.is_up = run.lives().is_empty());
        run.lives()
            .iter()
            .filter(|life| holds(life.span))
            .for_each(|life| own.books.nodes[life.node].is_up = true);
        for (index, attempt) in
            run.attempts.iter().enumerate().filter(|(_, it)| it.span().contains(time))
        {
            let tenant = own.seeker(attempt.job).as_tenant();
            own.books.add(run.allocations_of(index)[0].node(), tenant);
        }
        Some(own)
    }

    fn seeker(&mut self, job: JobId) -> Seeker {
        let (snapshot, fleet) = (self.snapshot, &self.books.fleet);
        let pod = &snapshot.pods[self.data.workload[job].row as usize];
        // Of several pod sets, an admission does not say which has which flavor.
        let alone = pod.workload.filter(|it| snapshot.workloads[it.0].sets.len() == 1);
        let uses = alone.and_then(|it| self.admitted.get(&it.0)).map_or(&[][..], |it| &it.uses);
        let needs = self.needs.entry((pod.template, kueue::flavors_of(snapshot, uses)));
        let needs = needs.or_insert_with_key(|(template, flavors)| {
            Rc::new(fleet.needs(*template, kueue::with_flavors(snapshot, *template, flavors)))
        });
        let pin = pod.pin.as_ref().map(|name| fleet.find(name).unwrap_or(NodeIx::MAX));
        Seeker { job, needs: needs.clone(), pin, now: self.time }
    }

    /// In whole sentences.
    pub fn why_pending(&mut self, job: JobId) -> String {
        let RunData { workload, cluster, .. } = self.data;
        let queued = self.snapshot.pods[workload[job].row as usize].workload;
        if let Some(reason) = queued.and_then(|it| self.kueue.as_ref()?.why_held(it.0)) {
            return reason + ".";
        }
        let seeker = self.seeker(job);
        if seeker.needs.template.is_gated {
            return "It has a scheduling gate, or its Job is suspended.".into();
        }
        let (availability, survey) = (self.books.availability(&seeker), self.books.survey(&seeker));
        if (0..cluster.nodes.len()).any(|node| survey.accepts(node)) {
            return format!(
                "{availability}. So it is new, or something that is not modelled holds it, such as a volume or a device claim."
            );
        }
        let name = |tenant: &Tenant| workload.name(tenant.job).to_owned();
        format!("{availability}. {}.", self.books.remedies(&seeker, cluster, name))
    }
}
