//! The rules that tie a pod to other pods: spread, affinity and anti-affinity.
//!
//! A crowd is a set of pods that some rule counts. A layer divides the nodes into domains by one label.

use super::fleet::Fleet;
use crate::model::kubernetes::{HOSTNAME, PodTerm, Selector, Template};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

/// Of a node without the label.
pub const NO_DOMAIN: u32 = u32::MAX;

#[derive(Default)]
pub struct Topology {
    pub layers: Vec<Layer>,
    pub crowds: usize,
    /// By template.
    pub ties: Vec<Ties>,
}

pub struct Layer {
    /// By node.
    pub domain_of: Vec<u32>,
    pub domains: usize,
    pub is_by_host: bool,
}

/// One crowd, counted in the domains of one layer.
#[derive(Clone, Copy)]
pub struct Census {
    pub crowd: usize,
    pub layer: usize,
}

#[derive(Clone, Default)]
pub struct Ties {
    /// The crowds that the pod is in.
    pub joins: Vec<usize>,
    pub hard_spread: Vec<SpreadRule>,
    pub soft_spread: Vec<SpreadRule>,
    /// Required affinity. The crowd is that of the pods that match all terms.
    pub near: Vec<Census>,
    /// Required anti-affinity: its own, and that of other pods to it.
    pub apart: Vec<Census>,
    pub shunned: Vec<Census>,
    /// All that counts in the score of pod affinity, with its weight.
    pub pulls: Vec<(Census, i64)>,
}

#[derive(Clone)]
pub struct SpreadRule {
    pub census: Census,
    pub max_skew: i32,
    pub min_domains: usize,
    pub counts_itself: bool,
    pub honours_affinity: bool,
    pub honours_taints: bool,
}

impl Ties {
    /// Whether other pods' places can keep it out of a node with room.
    pub fn are_binding(&self) -> bool {
        self.hard_spread.len() + self.near.len() + self.apart.len() + self.shunned.len() > 0
    }
}

/// The namespaces, or `None` for all; and the selector, or `None` for no pod.
type Match = (Option<Vec<String>>, Option<Selector>);

#[derive(PartialEq, Eq, Hash)]
enum Crowd {
    Matching(Vec<Match>),
    /// The pods that have this term: what it matches, its layer, its weight and whether it repels.
    Having(Match, usize, Option<i64>, bool),
}

fn of_term(term: &PodTerm, template: &Template) -> Match {
    let namespaces = match (&term.namespace_selector, &term.namespaces[..]) {
        (Some(_), _) => None,
        (None, []) => Some(vec![template.namespace.clone()]),
        (None, listed) => Some(listed.to_vec()),
    };
    (namespaces, term.label_selector.clone())
}

fn matches((namespaces, selector): &Match, template: &Template) -> bool {
    namespaces.as_ref().is_none_or(|all| all.contains(&template.namespace))
        && selector.as_ref().is_some_and(|selector| selector.matches(&template.labels))
}

/// Required affinity counts 1 in the scores of the pods that it seeks.
fn pull(weight: Option<i64>, repels: bool) -> i64 {
    weight.unwrap_or(1) * if repels { -1 } else { 1 }
}

#[derive(Default)]
struct Lists<'a> {
    crowds: IndexSet<Crowd>,
    keys: IndexSet<&'a str>,
}

impl<'a> Lists<'a> {
    fn census(&mut self, all: Vec<Match>, key: &'a str) -> Census {
        Census {
            crowd: self.crowds.insert_full(Crowd::Matching(all)).0,
            layer: self.keys.insert_full(key).0,
        }
    }

    fn own_ties(&mut self, template: &'a Template) -> Ties {
        let mut ties = Ties::default();
        for spread in &template.spread {
            // Here an empty selector counts no pod.
            let selector = spread.label_selector.clone().filter(|selector| !selector.is_empty());
            let rule = SpreadRule {
                census: self.census(
                    vec![(Some(vec![template.namespace.clone()]), selector)],
                    &spread.topology_key,
                ),
                max_skew: spread.max_skew.clamp(1, 1 << 20),
                min_domains: spread.min_domains,
                counts_itself: spread
                    .label_selector
                    .as_ref()
                    .is_some_and(|it| it.matches(&template.labels)),
                honours_affinity: spread.node_affinity_policy != "Ignore",
                honours_taints: spread.node_taints_policy == "Honor",
            };
            match spread.when_unsatisfiable == "ScheduleAnyway" {
                true => ties.soft_spread.push(rule),
                false => ties.hard_spread.push(rule),
            }
        }
        let is_sought = |term: &&PodTerm| term.weight.is_none() && !term.repels;
        let sought: Vec<Match> =
            template.neighbours.iter().filter(is_sought).map(|it| of_term(it, template)).collect();
        for term in &template.neighbours {
            let own = of_term(term, template);
            let all = if is_sought(&term) { sought.clone() } else { vec![own.clone()] };
            let census = self.census(all, &term.topology_key);
            match (term.weight, term.repels) {
                (None, false) => ties.near.push(census),
                (None, true) => ties.apart.push(census),
                (weight, repels) => ties.pulls.push((census, pull(weight, repels))),
            }
            ties.joins.push(
                self.crowds
                    .insert_full(Crowd::Having(own, census.layer, term.weight, term.repels))
                    .0,
            );
        }
        ties
    }
}

impl Topology {
    pub fn new(fleet: &Fleet) -> Topology {
        let (templates, mut lists) = (&fleet.snapshot.templates, Lists::default());
        let mut ties: Vec<Ties> =
            templates.iter().map(|template| lists.own_ties(template)).collect();
        // By one label that a crowd's selector demands, so that a template meets few crowds.
        let mut by_label = FxHashMap::<Option<(&String, &String)>, Vec<usize>>::default();
        for (position, crowd) in lists.crowds.iter().enumerate() {
            let first = match crowd {
                Crowd::Matching(all) => &all[0],
                Crowd::Having(own, ..) => own,
            };
            let label = first.1.as_ref().and_then(|selector| selector.match_labels.iter().next());
            by_label.entry(label).or_default().push(position);
        }
        for (template, ties) in templates.iter().zip(&mut ties) {
            let labels = template.labels.iter().map(Some).chain([None]);
            for &crowd in labels.filter_map(|label| by_label.get(&label)).flatten() {
                match &lists.crowds[crowd] {
                    Crowd::Matching(all) if all.iter().all(|it| matches(it, template)) => {
                        ties.joins.push(crowd)
                    }
                    &Crowd::Having(ref own, layer, weight, repels) if matches(own, template) => {
                        match (weight, repels) {
                            (None, true) => ties.shunned.push(Census { crowd, layer }),
                            _ => ties.pulls.push((Census { crowd, layer }, pull(weight, repels))),
                        }
                    }
                    _ => {}
                }
            }
        }
        let layer = |&key: &&str| {
            let mut values = IndexMap::<&str, ()>::new();
            let domain = |node| {
                fleet.label(node, key).map_or(NO_DOMAIN, |it| values.insert_full(it, ()).0 as u32)
            };
            let domain_of = (0..fleet.names.len()).map(domain).collect();
            Layer { domain_of, domains: values.len(), is_by_host: key == HOSTNAME }
        };
        Topology {
            layers: lists.keys.iter().map(layer).collect(),
            crowds: lists.crowds.len(),
            ties,
        }
    }
}
