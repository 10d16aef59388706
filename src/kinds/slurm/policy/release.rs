//! When and where Slurm expects a job to start. It does not try the job after each running job's
//! end, but releases them in batches of ever wider windows, so bookings land late.

use super::controller::Controller;
use super::machines::{Due, End, Machines, Tenant};
use super::node_sets::{common, have_in_common};
use super::params::*;
use super::request::Offer;
use super::select::{Taken, choose, choose_among};
use super::{Seconds, seconds};
use crate::kernel::State;
use crate::model::Settings;
use crate::parts::nodes::NodeSet;

/// The first window (see `bf_window_linear` in slurm.conf(5)).
const FIRST_WINDOW: Seconds = 30;

#[derive(Clone, Default)]
pub struct Releases {
    /// 0 doubles the window.
    window_growth: Seconds,
    /// How long a job past its limit is expected to linger.
    overrun: Seconds,
    /// A trial first removes the jobs that end by its time, and none that ends after the next trial's.
    trials_are_bounded: bool,
    /// The start is the last end on the chosen nodes, and not that of the whole batch.
    lands_on_time: bool,
    /// The nodes that have room, or may have once jobs are preempted. Kept only to save allocating it.
    roomy: NodeSet,
    offers: Vec<Offer>,
    /// By the width of a window, in powers of two: how many ends were inside the last such one.
    counts: [usize; 32],
}

/// A job's trial on the nodes that are unbooked from some time on.
pub struct Trial<'a> {
    pub lane: usize,
    pub usable: &'a NodeSet,
    pub from: Seconds,
    /// The next trial's time, if there is one.
    pub later: Option<Seconds>,
    /// A later start is of no use.
    pub latest: Seconds,
}

impl Releases {
    pub fn new(settings: &Settings) -> Releases {
        let version = Version::of(settings);
        Releases {
            window_growth: settings.number(&BF_WINDOW_LINEAR) as Seconds,
            overrun: (settings.number(&KILL_WAIT) + 60.0 * settings.number(&OVER_TIME_LIMIT))
                as Seconds,
            trials_are_bounded: version >= Version::NEW_BACKFILL,
            lands_on_time: version >= Version::EXACT_LANDING,
            ..Releases::default()
        }
    }

    /// `Machines::look_ahead` must have been called for the lane's need.
    pub fn first_fit(
        &mut self,
        trial: &Trial,
        books: &mut Controller,
        state: &State,
    ) -> Option<(Seconds, Taken)> {
        let Controller { site, queue, machines, preemption, .. } = books;
        let (now, key) = (seconds(state.now()), queue.lanes[trial.lane].key);
        let (class, request) = (&site.classes[key.class], &site.requests[key.request]);
        let (need, preempts) = (&site.needs[request.need], preemption.has_victims_for(class));
        let is_victim = |victim: u32, due: Due| {
            preempts && preemption.may_take(class, victim as usize, due.attempt(), site, state)
        };
        let Releases { roomy, offers, counts, .. } = self;
        let mut test = |machines: &mut Machines, released: Due, with_victims: bool| {
            if with_victims {
                roomy.clone_from(trial.usable);
            } else {
                machines.ready_by(request.need, released, roomy);
            }
            if !have_in_common(roomy, trial.usable, request.fewest_nodes) {
                return None;
            }
            if !with_victims && !request.counts_gpus() {
                let offer = |node| request.cpu_offer(node, machines.free_by(node, released, state));
                return choose_among(request, [roomy, trial.usable], offer, offers, site);
            }
            offers.clear();
            for node in common(roomy, trial.usable) {
                let free = machines.without(node, state, |tenant: &Tenant| {
                    match with_victims && is_victim(tenant.class, tenant.due) {
                        true => Some(site.classes[tenant.class as usize].yields(tenant.holds)),
                        false => (tenant.due <= released).then_some(tenant.holds),
                    }
                });
                offers.extend(need.fits(&free).then(|| request.offer(node, &free, need)));
            }
            choose(request, offers, site)
        };
        let skips_ahead = self.trials_are_bounded && trial.from > now;
        let gone = if skips_ahead { Due::by(trial.from) } else { Due::ALREADY };
        // No test passes before enough nodes have room.
        let soonest = match preempts {
            true => Due::ALREADY,
            false => machines.ready_on(request.need, trial.usable, request.fewest_nodes)?,
        };
        let at_once = if skips_ahead || !preempts { None } else { test(machines, gone, false) };
        if gone >= soonest
            && let Some(taken) = at_once.or_else(|| test(machines, gone, preempts))
        {
            return Some((trial.from, taken));
        }
        let bound = trial.later.filter(|_| self.trials_are_bounded);
        let all = machines.ends();
        let count =
            bound.map_or(all.len(), |bound| all.partition_point(|end| end.due.end() <= bound));
        let ends = &machines.ends()[..count];
        let first = if skips_ahead { ends.partition_point(|end| end.due <= gone) } else { 0 };
        let stays = |end: &End| !is_victim(end.class, end.due);
        let matters = |end: &End| end.touches(trial.usable, state) && stays(end);
        let mut next = first + ends[first..].iter().position(matters)?;
        let base = site.round_down(ends[next].due.end(), FIRST_WINDOW) + FIRST_WINDOW;
        // The search begins with the last batch that may end before that.
        let spare = (soonest.end() - base - 1).max(FIRST_WINDOW);
        let mut window = match self.window_growth {
            0 => FIRST_WINDOW << (spare / FIRST_WINDOW).ilog2(),
            growth => spare - (spare - FIRST_WINDOW) % growth,
        };
        loop {
            let ends = &machines.ends()[..count];
            // The batch ends with a job on the usable nodes whose successor, on any node, is outside the window.
            let counted = &mut counts[window.ilog2() as usize % counts.len()];
            *counted = count_by(ends, base + window, *counted);
            let inside = next.max(*counted);
            let edge = (next..inside).rfind(|&position| stays(&ends[position])).unwrap_or(next);
            let last = (edge..ends.len()).find(|&position| matters(&ends[position]));
            let last = last.or_else(|| (next..edge).rfind(|&position| matters(&ends[position])))?;
            let released = ends[last].due;
            if !self.lands_on_time && released.end() > trial.latest {
                return None;
            }
            if released >= soonest
                && let Some(taken) = test(machines, released, preempts)
            {
                let on_chosen = taken.iter().flat_map(|offer| machines.tenants(offer.node));
                let waited_for = on_chosen.filter(|tenant| {
                    tenant.due <= released && !is_victim(tenant.class, tenant.due)
                });
                let end = match self.lands_on_time {
                    true => waited_for.map(|tenant| tenant.due).max().unwrap_or(released).end(),
                    false => released.end(),
                };
                let start = if end <= now { (end + self.overrun).max(now + 1) } else { end };
                return (start <= trial.latest).then_some((start.max(trial.from), taken));
            }
            let ends = &machines.ends()[..count];
            next = (last + 1..ends.len()).find(|&position| stays(&ends[position]))?;
            if released.end() > trial.latest {
                return None;
            }
            let wanted = (window + 1).max(ends[next].due.end() - base);
            while window < wanted {
                window += match self.window_growth {
                    0 => window,
                    growth => (wanted - window + growth - 1) / growth * growth,
                };
            }
        }
    }
}

/// How many of these are by that time. That is mostly close to the `guess`.
fn count_by(ends: &[End], time: Seconds, guess: usize) -> usize {
    const CLOSE: usize = 8;
    let is_by = |end: &End| end.due.end() <= time;
    let is_passed = |&position: &usize| ends.get(position).is_some_and(is_by);
    let from = guess.checked_sub(CLOSE).filter(is_passed).unwrap_or(0);
    let to = if is_passed(&(guess + CLOSE)) { ends.len() } else { ends.len().min(guess + CLOSE) };
    from + ends[from..to].partition_point(is_by)
}
