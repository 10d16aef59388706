//! One pod's turn: the search for a node, and what follows if there is none.

use super::super::{gpus, open_length};
use super::Scheduler;
use super::books::{Seeker, Tenant};
use super::queue::Class;
use super::score;
use crate::kernel::State;
use crate::model::{Decision, JobId, NodeIx, Term, Via};

const SCORES_TOLD: usize = 4;
/// A sampling search wants at least so many nodes.
const FEWEST_SOUGHT: usize = 100;

impl Scheduler {
    pub(super) fn try_pod(&mut self, job: JobId, class: Class, state: &mut State) {
        let (seeker, kept) = (self.seeker(job, class, state), class.nominated.map(|it| it.1));
        let nomination = kept.and_then(|node| self.books.remove(node, job));
        let is_up = |node: NodeIx| self.books.nodes[node].is_up;
        // A DaemonSet's pods come and go with a node that scales, so here they simply stay.
        let is_home = |&node: &NodeIx| {
            (is_up(node) || class.pin.is_some() && state.nodes()[node].up)
                && self.books.has_room(&seeker, node)
        };
        let home = class.home.filter(is_home);
        let ready = home.or(kept.filter(|&node| is_up(node) && self.books.fits(&seeker, node)));
        if ready.is_some() && state.is_watched(job) {
            let rule = match home {
                Some(_) => "It went to the node that it really ran on, which had room.",
                None => "It went to the node that was kept for it.",
            };
            self.note_decision(&seeker, rule, Vec::new(), state);
        }
        let chosen = ready.or_else(|| self.search(&seeker, state));
        if let Some((node, nomination)) = kept.zip(nomination) {
            self.books.add(node, nomination);
            let is_awaited = self.autoscaler.as_ref().is_some_and(|own| own.is_starting(node))
                || self.leaving.iter().any(|victim| self.running.get(&victim.1) == Some(&node));
            if chosen.is_none() && is_awaited {
                return self.queue.set_aside(class);
            }
            self.vacate(node, job, state.now());
        }
        match chosen {
            Some(node) => self.bind(&seeker, node, state),
            None if kept.is_some() => {
                self.queue.reclassify(job, Class { nominated: None, ..class })
            }
            None => self.make_room(&seeker, class, state),
        }
    }

    fn search(&mut self, seeker: &Seeker, state: &mut State) -> Option<NodeIx> {
        let (count, survey) = (self.books.nodes.len(), self.books.survey(seeker));
        let percent = match self.books.fleet.snapshot.profile.percent_scored {
            _ if !self.rules.samples => 100,
            0 => 50usize.saturating_sub(count / 125).max(5),
            stated => stated,
        };
        let (enough, mut seen) = ((count * percent / 100).max(FEWEST_SOUGHT), 0);
        let nodes: Vec<NodeIx> = match seeker.pin {
            Some(pin) => {
                Vec::from_iter(Some(pin).filter(|&pin| pin < count && survey.accepts(pin)))
            }
            None => {
                let order = (self.cursor..count).chain(0..self.cursor).inspect(|_| seen += 1);
                order.filter(|&node| survey.accepts(node)).take(enough).collect()
            }
        };
        self.cursor = (self.cursor + seen) % count.max(1);
        state.spend(seen + 5 * nodes.len());
        let columns = self.rules.scoring.columns(&self.books, seeker, &nodes);
        let totals = score::totals(&columns, nodes.len());
        let highest = *totals.iter().max()?;
        let mut best = (0..nodes.len()).filter(|&at| totals[at] == highest);
        let chosen = if self.rules.samples { self.rng.pick(best) } else { best.next() }?;
        if state.is_watched(seeker.job) {
            let mut order: Vec<usize> = (0..nodes.len()).collect();
            order.sort_by_key(|&at| (at != chosen, -totals[at]));
            let terms =
                |at: usize| columns.iter().map(|it| Term::new(it.0, it.1[at] as f64)).collect();
            let scores = order
                .into_iter()
                .take(SCORES_TOLD)
                .map(|at| (nodes[at], totals[at] as f64, terms(at)));
            self.note_decision(seeker, "The highest score wins:", scores.collect(), state);
        }
        Some(nodes[chosen])
    }

    fn note_decision(
        &self,
        seeker: &Seeker,
        rule: &str,
        scores: Vec<(NodeIx, f64, Vec<Term>)>,
        state: &mut State,
    ) {
        let own_words = Some((self.books.availability(seeker), self.books.refusals(seeker)));
        state.note_decision(Decision {
            rule: rule.into(),
            scores,
            own_words,
            ..Decision::default()
        });
    }

    fn bind(&mut self, seeker: &Seeker, node: NodeIx, state: &mut State) {
        let (job, now, units) =
            (seeker.job, state.now(), self.books.free_units(node, &seeker.needs));
        let all = &self.books.fleet.pool(node).gpu_units;
        let held = units.iter().map(|&unit| &all[usize::from(unit)]).map(|unit| (unit.1, unit.2));
        let parts = gpus::allocations(node, &seeker.needs.template.requests, held);
        let via = if self.queue.has_earlier(job) { Via::Backfilled } else { Via::InOrder };
        let open = self.pod(job, state).is_open.then(|| open_length(self.rules.horizon, now));
        let attempt = state.start_lasting(job, &parts, via, |runtime| open.unwrap_or(runtime));
        self.books.add(node, Tenant { attempt: Some(attempt), units, ..seeker.as_tenant() });
        self.running.insert(job, node);
        self.queue.remove(job);
        (self.has_bound, self.next_tick) = (true, now + self.rules.tick);
        if let Some(autoscaler) = &mut self.autoscaler {
            autoscaler.note_change(&self.books, node, now);
        }
    }

    /// By preemption, or else with a new node.
    fn make_room(&mut self, seeker: &Seeker, class: Class, state: &mut State) {
        state.spend(10 * self.books.nodes.len());
        let (job, found) = (seeker.job, self.books.cheapest_victims(seeker, self.cursor));
        let added = || self.autoscaler.as_mut()?.node_for(&self.books, seeker);
        let Some(node) = found.as_ref().map(|found| found.0).or_else(added) else {
            if self.rules.drops {
                self.queue.remove(job);
                self.note_end(job, state);
                return state.reject(job);
            }
            return self.queue.set_aside(class);
        };
        let nominated = Class { nominated: Some((job, node)), ..class };
        self.books.add(node, seeker.as_tenant());
        self.queue.reclassify(job, nominated);
        self.queue.set_aside(nominated);
        for victim in found.into_iter().flat_map(|found| found.1) {
            if let Some(own) = self.queue.class_of(victim.job) {
                self.vacate(node, victim.job, state.now());
                self.queue.reclassify(victim.job, Class { nominated: None, ..own });
            } else if self.leaving.iter().all(|other| other.1 != victim.job) {
                self.leaving.insert((state.now() + victim.needs.template.grace, victim.job));
            }
        }
    }
}
