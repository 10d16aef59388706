//! Which nodes a job gets, and how much of each, as cons_tres chooses without a topology.

use super::node_sets::{common, runs};
use super::request::{Offer, Request};
use super::site::Site;
use crate::model::NodeIx;
use crate::parts::nodes::NodeSet;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::ops::Range;

pub type Taken = SmallVec<[Offer; 2]>;

/// What is still to be found.
struct Wanted<'a> {
    request: &'a Request,
    /// The nodes that it needs at least, and may have at most.
    fewest: usize,
    most: usize,
    /// Both stay at 0 for a job of equal parts, which any node that fits serves in full.
    cpu_milli: i64,
    gpus: u32,
    taken: Taken,
}

impl Wanted<'_> {
    fn new(request: &Request) -> Wanted<'_> {
        let (fewest, taken) = (request.fewest_nodes, Taken::new());
        match request.spread {
            None => Wanted { request, fewest, most: fewest, cpu_milli: 0, gpus: 0, taken },
            Some(all) => Wanted {
                request,
                fewest,
                most: all.most_nodes as usize,
                cpu_milli: all.cpu_milli,
                gpus: all.gpus,
                taken,
            },
        }
    }

    fn is_met(&self) -> bool {
        self.fewest == 0 && self.cpu_milli <= 0 && self.gpus == 0
    }

    fn is_met_by(&self, offer: &Offer) -> bool {
        offer.cpu_milli >= self.cpu_milli && offer.gpus >= self.gpus
    }

    /// Each node gives all that it has, less a task and a GPU for each node still required.
    fn take_from<'a>(&mut self, offers: impl IntoIterator<Item = &'a Offer>) {
        for offer in offers {
            if self.is_met() || self.most == 0 {
                return;
            }
            if self.most == 1 && !self.is_met_by(offer) {
                continue;
            }
            (self.fewest, self.most) = (self.fewest.saturating_sub(1), self.most - 1);
            let cpu_milli = offer
                .cpu_milli
                .min(self.cpu_milli - self.fewest as i64 * self.request.task_cpu_milli)
                .max(0);
            let gpus = offer.gpus.min(self.gpus.saturating_sub(self.fewest as u32));
            (self.cpu_milli, self.gpus) = (self.cpu_milli - cpu_milli, self.gpus - gpus);
            self.taken.push(Offer { cpu_milli, gpus, ..*offer });
        }
    }
}

/// `choose` for the nodes that are in both sets, which all have room. `offers` is only space to work in.
pub fn choose_among(
    request: &Request,
    [roomy, allowed]: [&NodeSet; 2],
    offer: impl Fn(NodeIx) -> Offer,
    offers: &mut Vec<Offer>,
    site: &Site,
) -> Option<Taken> {
    offers.clear();
    if request.spread.is_none()
        && !site.partitions[request.partition].is_least_loaded
        && let Some(run) = best_run(request, runs(roomy, allowed, &site.weight_ends), &offer, site)
    {
        let taken = match request.fewest_nodes {
            1 if !request.takes_first => {
                Taken::from_slice(&[run.map(&offer).min_by_key(|offer| offer.cpu_milli)?])
            }
            count => run.take(count).map(&offer).collect(),
        };
        debug_assert!(
            choose(request, &mut common(roomy, allowed).map(&offer).collect(), site)
                .is_some_and(|all| all.iter().map(|it| it.node).eq(taken.iter().map(|it| it.node)))
        );
        return Some(taken);
    }
    offers.extend(common(roomy, allowed).map(offer));
    choose(request, offers, site)
}

/// The run that `best_fit` begins with for a job of equal parts, if that one holds all of it. No run is
/// weighed further than it takes to lose, and the search ends with one that none can beat.
fn best_run(
    request: &Request,
    runs: impl Iterator<Item = Range<NodeIx>>,
    offer: impl Fn(NodeIx) -> Offer,
    site: &Site,
) -> Option<Range<NodeIx>> {
    let (count, least_cpu) = (request.fewest_nodes, request.least_cpu_milli);
    let ignores_cpus = request.takes_first && count == 1;
    let unbeatable = (request.least_weight, least_cpu * count as i64);
    let (mut best, mut best_rank, mut lightest) = (None, (u32::MAX, i64::MAX), u32::MAX);
    for run in runs {
        let weight = site.weights[run.start];
        lightest = lightest.min(weight);
        if run.len() < count {
            continue;
        }
        let mut weighed = if ignores_cpus { run.end..run.end } else { run.clone() };
        let mut rank = (weight, least_cpu * weighed.len().max(1) as i64);
        while rank < best_rank
            && let Some(node) = weighed.next()
        {
            rank.1 += offer(node).cpu_milli - least_cpu;
        }
        if rank < best_rank {
            (best, best_rank) = (Some(run), rank);
            if rank == unbeatable {
                break;
            }
        }
    }
    best.filter(|_| best_rank.0 == lightest)
}

/// `offers` are in the order of their nodes. If a first choice leaves the job short, the poorest
/// nodes are left out and it is made again.
pub fn choose(request: &Request, offers: &mut Vec<Offer>, site: &Site) -> Option<Taken> {
    while suffice(request, offers) {
        let mut wanted = Wanted::new(request);
        if site.partitions[request.partition].is_least_loaded {
            least_loaded(&mut wanted, offers, site);
        } else if request.takes_first && request.needs_one_node() {
            wanted.take_from(offers.iter().min_by_key(|offer| site.weights[offer.node]));
        } else {
            best_fit(&mut wanted, offers, site);
        }
        if wanted.is_met() {
            wanted.taken.sort_unstable_by_key(|offer| offer.node);
            return Some(wanted.taken);
        }
        let worth = |offer: &Offer| (offer.gpus, offer.cpu_milli);
        let (poorest, mut spare) =
            (offers.iter().map(worth).min()?, offers.len() - request.fewest_nodes);
        if spare == 0 {
            return None;
        }
        offers.retain(|offer| {
            let goes = spare > 0 && worth(offer) == poorest;
            spare -= usize::from(goes);
            !goes
        });
    }
    None
}

/// Whether there are enough nodes, with enough between them.
pub fn suffice(request: &Request, offers: &[Offer]) -> bool {
    offers.len() >= request.fewest_nodes
        && request.spread.is_none_or(|all| {
            offers.iter().map(|offer| offer.cpu_milli).sum::<i64>() >= all.cpu_milli
                && offers.iter().map(|offer| offer.gpus).sum::<u32>() >= all.gpus
        })
}

/// Nodes form runs of neighbours of equal weight. The lowest weight goes first, then the run with
/// the fewest free CPUs that suffice, or else with the most. A last node is the best fit in its run.
fn best_fit(wanted: &mut Wanted, offers: &[Offer], site: &Site) {
    let mut runs = SmallVec::<[(u32, Range<usize>, i64); 16]>::new();
    for (position, offer) in offers.iter().enumerate() {
        let weight = site.weights[offer.node];
        match runs.last_mut() {
            Some((own, run, cpu))
                if *own == weight && offers[position - 1].node + 1 == offer.node =>
            {
                (run.end, *cpu) = (position + 1, *cpu + offer.cpu_milli);
            }
            _ => runs.push((weight, position..position + 1, offer.cpu_milli)),
        }
    }
    while !wanted.is_met() && wanted.most > 0 {
        let rank = |(weight, run, cpu): &(u32, Range<usize>, i64)| {
            let suffices = run.len() >= wanted.fewest && *cpu >= wanted.cpu_milli;
            (*weight, if suffices { Ok(*cpu) } else { Err(Reverse(*cpu)) })
        };
        let Some(best) = (0..runs.len()).min_by_key(|&run| rank(&runs[run])) else { return };
        let run = &offers[runs.remove(best).1];
        let whole = run.iter().filter(|offer| wanted.is_met_by(offer));
        match whole.min_by_key(|offer| offer.cpu_milli) {
            Some(tightest) if wanted.fewest <= 1 => wanted.take_from([tightest]),
            _ => wanted.take_from(run),
        }
    }
}

/// The lowest weight first, then the highest ratio of free to total CPUs.
fn least_loaded(wanted: &mut Wanted, offers: &[Offer], site: &Site) {
    let ratio =
        |offer: &Offer| f64::from(offer.free_cpu_milli) / site.cpu_milli[offer.node].max(1) as f64;
    let mut order = offers.to_vec();
    order.sort_by(|a, b| {
        site.weights[a.node].cmp(&site.weights[b.node]).then(ratio(b).total_cmp(&ratio(a)))
    });
    wanted.take_from(&order);
}
