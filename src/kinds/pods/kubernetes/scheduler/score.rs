//! kube-scheduler's score plugins, in its integer arithmetic. Each gives a node from 0 to 100.

use super::super::gpus;
use super::books::{Books, Seeker};
use super::fleet::{CPU_AT, Fleet, MEMORY_AT};
use crate::kinds::pods::policy::kube::{self, Resource, Strategy};
use crate::model::{NodeIx, Settings};

/// With the word that explanations use, and its default weight.
const PLUGINS: [(&str, &str, i64); 6] = [
    ("NodeResourcesFit", "fit", 1),
    ("NodeResourcesBalancedAllocation", "balance", 1),
    ("TaintToleration", "taints", 3),
    ("NodeAffinity", "node affinity", 2),
    ("PodTopologySpread", "spread", 2),
    ("InterPodAffinity", "pod affinity", 2),
];

pub struct Scoring {
    strategy: Strategy,
    weights: [i64; PLUGINS.len()],
    /// By position in `Fleet::resources`; the first with their weights.
    fitted: Vec<(usize, i64)>,
    balanced: Vec<usize>,
    scores_change: bool,
    /// By position: whether it is left out for a pod that does not ask for it.
    is_extended: Vec<bool>,
}

/// A plugin's word, and its weighted score of each node.
pub type Column = (&'static str, Vec<i64>);

impl Scoring {
    pub fn new(fleet: &Fleet, settings: &Settings) -> Scoring {
        let (profile, find) =
            (&fleet.snapshot.profile, |name: &str| fleet.resources.get_index_of(name));
        let stated = |name: &str| profile.weights.get(name).or(profile.weights.get("*")).copied();
        let mut weights = PLUGINS.map(|(name, _, default)| stated(name).unwrap_or(default));
        weights[1] = settings.number(&kube::BALANCE_WEIGHT) as i64;
        let [cpu, memory, gpu] = kube::WEIGHTS.map(|weight| settings.number(&weight) as i64);
        let mut fitted = vec![(CPU_AT, cpu), (MEMORY_AT, memory)];
        fitted.extend(gpus::WHOLE.into_iter().filter_map(|name| Some((find(name)?, gpu))));
        fitted
            .extend(profile.fit_resources.iter().filter_map(|(name, it)| Some((find(name)?, *it))));
        fitted.retain(|resource| resource.1 > 0);
        let strategy = Strategy::of(settings);
        let balanced = match &profile.balanced_resources[..] {
            _ if matches!(strategy, Strategy::BalanceOnly) => {
                fitted.iter().map(|it| it.0).collect()
            }
            [] => vec![CPU_AT, MEMORY_AT],
            names => names.iter().filter_map(|name| find(name)).collect(),
        };
        let is_extended = |name: &String| name.contains('/') || name.starts_with("hugepages-");
        Scoring {
            strategy,
            weights,
            fitted,
            balanced,
            scores_change: settings.text(&kube::BALANCE) == "change",
            is_extended: fleet.resources.iter().map(is_extended).collect(),
        }
    }

    /// A plugin that cannot tell the nodes apart for this pod has no column.
    pub fn columns(&self, books: &Books, seeker: &Seeker, nodes: &[NodeIx]) -> Vec<Column> {
        let (fleet, needs) = (&books.fleet, &seeker.needs);
        let each = |value: &dyn Fn(NodeIx) -> i64| {
            nodes.iter().map(|&node| value(node)).collect::<Vec<_>>()
        };
        let soft_taints = scaled(each(&|node| needs.verdicts[fleet.group_of[node]].soft_taints));
        let columns = [
            Some(self.fit(books, seeker, nodes)),
            self.balance(books, seeker, nodes),
            soft_taints.map(|all| all.into_iter().map(|score| 100 - score).collect()),
            scaled(each(&|node| fleet.preference(needs, node))),
            spread(books, seeker, nodes),
            pod_affinity(books, seeker, nodes),
        ];
        let weighted =
            |((column, weight), plugin): ((Option<Vec<i64>>, i64), (_, &'static str, _))| {
                Some((
                    plugin.1,
                    column.filter(|_| weight > 0)?.into_iter().map(|it| it * weight).collect(),
                ))
            };
        columns.into_iter().zip(self.weights).zip(PLUGINS).filter_map(weighted).collect()
    }

    fn fit(&self, books: &Books, seeker: &Seeker, nodes: &[NodeIx]) -> Vec<i64> {
        let needs = &seeker.needs;
        let asked =
            |at: usize| needs.template.scored.get(at).copied().unwrap_or_else(|| needs.request(at));
        let counted: Vec<(usize, i64, i64)> =
            (self.fitted.iter().map(|&(at, weight)| (at, weight, asked(at))))
                .filter(|&(at, _, asked)| asked > 0 || !self.is_extended[at])
                .collect();
        let score = |&node: &NodeIx| {
            let (book, offered) =
                (&books.nodes[node], &books.fleet.offered[books.fleet.group_of[node]]);
            self.strategy.fit(counted.iter().filter(|it| offered[it.0] > 0).map(
                |&(at, weight, asked)| {
                    let held = book.scored.get(at).copied().unwrap_or_else(|| book.used(at));
                    Resource {
                        weight,
                        allocatable: offered[at],
                        requested: held.saturating_add(asked),
                    }
                },
            ))
        };
        nodes.iter().map(score).collect()
    }

    fn balance(&self, books: &Books, seeker: &Seeker, nodes: &[NodeIx]) -> Option<Vec<i64>> {
        let counted: Vec<(usize, i64)> =
            (self.balanced.iter().map(|&at| (at, seeker.needs.request(at))))
                .filter(|&(at, asked)| asked > 0 || !self.is_extended[at])
                .collect();
        counted.iter().find(|resource| resource.1 > 0)?;
        let score = |&node: &NodeIx| {
            let offered = &books.fleet.offered[books.fleet.group_of[node]];
            let with = |pods: i64| {
                let fraction = move |&(at, asked): &(usize, i64)| {
                    ((books.nodes[node].used(at) + pods * asked) as f64 / offered[at] as f64)
                        .min(1.0)
                };
                kube::balance(counted.iter().filter(|it| offered[it.0] > 0).map(fraction))
            };
            if self.scores_change { 50 + (50 + with(1) - with(0)) / 2 } else { with(1) }
        };
        Some(nodes.iter().map(score).collect())
    }
}

pub fn totals(columns: &[Column], count: usize) -> Vec<i64> {
    (0..count).map(|at| columns.iter().map(|column| column.1[at]).sum()).collect()
}

/// So that the highest has 100; `None` if all are 0.
fn scaled(scores: Vec<i64>) -> Option<Vec<i64>> {
    let highest = scores.iter().copied().max().filter(|&highest| highest > 0)?;
    Some(scores.into_iter().map(|score| 100 * score / highest).collect())
}

fn spread(books: &Books, seeker: &Seeker, nodes: &[NodeIx]) -> Option<Vec<i64>> {
    let rules = &seeker.needs.ties.soft_spread;
    rules.first()?;
    let demanded = if seeker.needs.template.has_default_spread { &[][..] } else { rules };
    let has_labels =
        |&node: &NodeIx| demanded.iter().all(|it| books.domain(it.census, node).is_some());
    let mut crowding: Vec<Option<f64>> =
        nodes.iter().map(|node| has_labels(node).then_some(0.0)).collect();
    for rule in rules {
        let is_by_host = books.fleet.topology.layers[rule.census.layer].is_by_host;
        let sums = books.take(rule.census, |node| {
            is_by_host || books.spreads_over(seeker, rule, demanded, node)
        });
        // The nodes without the label count as one more domain.
        let mut is_there = vec![false; sums.len() + 1];
        for &node in nodes.iter().filter(|node| has_labels(node)) {
            is_there[books.domain(rule.census, node).unwrap_or(sums.len())] = true;
        }
        let weight = libm::log((is_there.iter().filter(|&&it| it).count() + 2) as f64);
        for (sum, &node) in crowding.iter_mut().zip(nodes) {
            if let Some((sum, domain)) = sum.as_mut().zip(books.domain(rule.census, node)) {
                *sum += f64::from(sums[domain]) * weight + f64::from(rule.max_skew - 1);
            }
        }
    }
    let crowding: Vec<Option<i64>> =
        crowding.iter().map(|sum| sum.map(|it| it.round() as i64)).collect();
    let (least, most) = (*crowding.iter().flatten().min()?, *crowding.iter().flatten().max()?);
    let score = |own: i64| (100 * (most + least - own)).checked_div(most).unwrap_or(100);
    Some(crowding.into_iter().map(|own| own.map_or(0, score)).collect())
}

fn pod_affinity(books: &Books, seeker: &Seeker, nodes: &[NodeIx]) -> Option<Vec<i64>> {
    let mut pulls =
        seeker.needs.ties.pulls.iter().filter(|pull| !books.is_empty(pull.0.crowd)).peekable();
    pulls.peek()?;
    let mut scores = vec![0; nodes.len()];
    for &(census, weight) in pulls {
        let sums = books.take(census, |_| true);
        for (score, &node) in scores.iter_mut().zip(nodes) {
            *score +=
                books.domain(census, node).map_or(0, |domain| weight * i64::from(sums[domain]));
        }
    }
    let (least, most) = (*scores.iter().min()?, *scores.iter().max()?);
    let score = |own: i64| (100.0 * ((own - least) as f64 / (most - least) as f64)) as i64;
    (most > least).then(|| scores.into_iter().map(score).collect())
}
