//! Why a pod is pending, in the scheduler's words, and what would let it fit.

use super::super::describe_amount;
use super::books::{Books, Seeker, Tenant};
use crate::model::units::counted;
use crate::model::{Cluster, NodeIx, Term};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The search for pods to move gives up after so many sets, or so many attempts to find them places.
const MOST_SETS: usize = 200_000;
const MOST_RELOCATIONS: usize = 200;
const MOST_MOVES: usize = 16;

pub struct Moves {
    pub node: NodeIx,
    /// Each with its new node.
    pub pods: Vec<(Tenant, NodeIx)>,
}

struct Search<'a> {
    books: &'a mut Books,
    seeker: &'a Seeker,
    sets: usize,
    relocations: usize,
}

impl Books {
    /// How many nodes refuse for each reason, the commonest first.
    pub fn refusals(&self, seeker: &Seeker) -> Vec<Term> {
        let (survey, mut counts) = (self.survey(seeker), BTreeMap::<String, usize>::new());
        for node in (0..self.nodes.len()).filter(|&node| self.nodes[node].is_up) {
            for reason in
                survey.obstacle(node).into_iter().flat_map(|it| self.reasons(seeker, node, it))
            {
                *counts.entry(reason).or_default() += 1;
            }
        }
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|count| Reverse(count.1));
        counts.into_iter().map(|(name, count)| Term { name, value: count as f64 }).collect()
    }

    /// Such as "0/12 nodes are available: 8 Insufficient nvidia.com/gpu, 4 node(s) were unschedulable".
    pub fn availability(&self, seeker: &Seeker) -> String {
        let (survey, up) = (self.survey(seeker), self.nodes.iter().filter(|it| it.is_up).count());
        let fitting = (0..self.nodes.len()).filter(|&node| survey.accepts(node)).count();
        let reasons: Vec<String> =
            self.refusals(seeker).iter().map(|it| format!("{} {}", it.value, it.name)).collect();
        let colon = if reasons.is_empty() { "" } else { ": " };
        format!("{fitting}/{up} nodes are available{colon}{}", reasons.join(", "))
    }

    fn open_nodes<'a>(&'a self, seeker: &'a Seeker) -> impl Iterator<Item = NodeIx> + 'a {
        (0..self.nodes.len())
            .filter(|&it| self.nodes[it].is_up && self.lasting_obstacle(seeker, it).is_none())
    }

    /// The fewest pods that can go elsewhere and so make room. The error says whether the search was complete.
    pub fn fewest_moves(&mut self, seeker: &Seeker) -> Result<Moves, bool> {
        let is_tied = seeker.needs.ties.are_binding();
        let of_node = |node: NodeIx| {
            let short: Vec<_> = self.shortfalls(node, &seeker.needs).collect();
            let helps = |it: &&Tenant| {
                !it.is_pinned && (is_tied || short.iter().any(|own| it.needs.request(own.0) > 0))
            };
            let mut movable: Vec<Tenant> =
                self.nodes[node].tenants.iter().filter(helps).cloned().collect();
            // Those that free most of what is scarcest come first.
            let scarcest = short.iter().max_by_key(|it| {
                1000 * i128::from(it.1) / i128::from(seeker.needs.request(it.0).max(1))
            });
            movable
                .sort_by_key(|it| (Reverse(scarcest.map(|own| it.needs.request(own.0))), it.job));
            let could_free =
                |resource| movable.iter().map(|it| it.needs.request(resource)).sum::<i64>();
            short
                .iter()
                .all(|&(resource, amount)| could_free(resource) >= amount)
                .then_some((node, movable))
        };
        let candidates: Vec<_> = self.open_nodes(seeker).filter_map(of_node).collect();
        let mut search = Search { books: self, seeker, sets: 0, relocations: 0 };
        for size in 1..=MOST_MOVES {
            for (node, movable) in &candidates {
                if let Some(pods) = search.remove(*node, movable, size, &mut Vec::new()) {
                    return Ok(Moves { node: *node, pods });
                }
            }
        }
        Err(!search.is_spent() && candidates.iter().all(|it| it.1.len() <= MOST_MOVES))
    }

    /// A sentence on the least hardware that would let it fit.
    pub fn least_to_add(&self, seeker: &Seeker, cluster: &Cluster) -> String {
        let share = |&(resource, amount): &(usize, i64)| {
            amount as f64 / seeker.needs.request(resource) as f64
        };
        let lack =
            |&node: &NodeIx| self.shortfalls(node, &seeker.needs).map(|it| share(&it)).sum::<f64>();
        let short = self.open_nodes(seeker).filter(|node| lack(node) > 0.0);
        let nearest = short.min_by(|a, b| lack(a).total_cmp(&lack(b))).map(|node| {
            let parts = self
                .shortfalls(node, &seeker.needs)
                .map(|(it, amount)| describe_amount(&self.fleet.resources[it], amount));
            format!(
                "{} lacks the least: {}",
                self.fleet.names[node],
                parts.collect::<Vec<_>>().join(" and ")
            )
        });
        let would_hold = |&group: &usize| {
            let verdict = seeker.needs.verdicts[group];
            seeker.pin.is_none()
                && verdict.taint.is_none()
                && verdict.is_selected
                && seeker
                    .needs
                    .requests
                    .iter()
                    .all(|&(it, amount)| amount <= self.fleet.offered[group][it])
        };
        let size = |&group: &usize| {
            let [cpu, memory, gpu] = cluster.groups[group].amounts();
            (self.fleet.pools[group].cordoned_from.is_some(), gpu, cpu, memory)
        };
        let group = (0..cluster.groups.len()).filter(would_hold).min_by_key(size);
        let added = group.map_or(
            "No node of the kinds that the cluster has could hold it, even empty".into(),
            |group| {
                format!("One more node of the group {} would hold it", cluster.groups[group].name)
            },
        );
        added + &nearest.map(|text| format!("; of today's, {text}")).unwrap_or_default()
    }

    /// Two sentences, without the last full stop. `name` gives a pod's.
    pub fn remedies(
        &mut self,
        seeker: &Seeker,
        cluster: &Cluster,
        name: impl Fn(&Tenant) -> String,
    ) -> String {
        let moves = match self.fewest_moves(seeker) {
            Ok(Moves { node, pods }) => {
                let each: Vec<String> = pods
                    .iter()
                    .map(|(pod, to)| format!("{} to {}", name(pod), self.fleet.names[*to]))
                    .collect();
                let count = counted(pods.len() as f64, "pod");
                format!(
                    "It would fit on {} after moving {count}: {}",
                    self.fleet.names[node],
                    each.join(", ")
                )
            }
            Err(true) => "Moving pods from one node to the others would not make room".into(),
            Err(false) => "A short search found no pods to move that would make room".into(),
        };
        format!("{moves}. {}", self.least_to_add(seeker, cluster))
    }
}

impl Search<'_> {
    fn is_spent(&self) -> bool {
        self.sets > MOST_SETS || self.relocations > MOST_RELOCATIONS
    }

    /// Tries each way to take `left` more of `movable` off the node. The books are as before when it returns.
    fn remove(
        &mut self,
        node: NodeIx,
        movable: &[Tenant],
        left: usize,
        gone: &mut Vec<Tenant>,
    ) -> Option<Vec<(Tenant, NodeIx)>> {
        self.sets += 1;
        if left == 0 {
            return self.books.fits(self.seeker, node).then(|| self.relocate(node, gone))?;
        }
        let most =
            |resource| movable.iter().map(|it| it.needs.request(resource)).max().unwrap_or(0);
        if self
            .books
            .shortfalls(node, &self.seeker.needs)
            .any(|(it, amount)| most(it).saturating_mul(left as i64) < amount)
        {
            return None;
        }
        for (position, tenant) in
            movable.iter().enumerate().take((movable.len() + 1).saturating_sub(left))
        {
            if self.is_spent() {
                break;
            }
            gone.extend(self.books.remove(node, tenant.job));
            let found = self.remove(node, &movable[position + 1..], left - 1, gone);
            self.books.add(node, gone.pop()?);
            if found.is_some() {
                return found;
            }
        }
        None
    }

    fn relocate(&mut self, node: NodeIx, gone: &[Tenant]) -> Option<Vec<(Tenant, NodeIx)>> {
        self.relocations += 1;
        self.books.add(node, self.seeker.as_tenant());
        let mut placed = Vec::new();
        for tenant in gone {
            let seeker = Seeker {
                job: tenant.job,
                needs: tenant.needs.clone(),
                pin: None,
                now: self.seeker.now,
            };
            let (books, survey) = (&*self.books, self.books.survey(&seeker));
            // The tightest place leaves most for the rest.
            let left = |to: &NodeIx| {
                tenant
                    .needs
                    .requests
                    .iter()
                    .rev()
                    .map(|it| books.free(*to, it.0))
                    .collect::<Vec<_>>()
            };
            let Some(to) = (0..books.nodes.len()).filter(|&to| survey.accepts(to)).min_by_key(left)
            else {
                break;
            };
            self.books.add(to, tenant.clone());
            placed.push((tenant.clone(), to));
        }
        placed.iter().for_each(|(tenant, to)| _ = self.books.remove(*to, tenant.job));
        self.books.remove(node, self.seeker.job);
        (placed.len() == gone.len()).then_some(placed)
    }
}
