//! kube-scheduler's filters, in its order.

use super::super::formats::PORT;
use super::books::{Books, Seeker};
use super::topology::{Census, SpreadRule};
use crate::model::NodeIx;
use crate::model::kubernetes::PODS;

/// Why a node cannot take a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Cordon,
    /// A position among the node's taints.
    Taint(usize),
    Selector,
    Resources,
    SpreadLabel,
    Spread,
    Affinity,
    AntiAffinity,
    OthersAntiAffinity,
}

/// Where the pods that a seeker's rules count are. It holds until the books change.
pub struct Survey<'a> {
    books: &'a Books,
    seeker: &'a Seeker,
    /// For each rule: by domain, and the least of any domain.
    spread: Vec<(Vec<i32>, i32)>,
    near: Vec<Vec<i32>>,
    /// It would be the first of pods that seek one another.
    is_pioneer: bool,
    apart: Vec<(Census, Vec<i32>, Obstacle)>,
}

impl Books {
    /// Whether a rule of spread counts the pods on this node. `rules` must all find their labels on it.
    pub fn spreads_over(
        &self,
        seeker: &Seeker,
        rule: &SpreadRule,
        rules: &[SpreadRule],
        node: NodeIx,
    ) -> bool {
        self.nodes[node].is_up
            && rules.iter().all(|rule| self.domain(rule.census, node).is_some())
            && (!rule.honours_affinity
                || seeker.pin.is_none_or(|pin| pin == node)
                    && self.fleet.is_selected(&seeker.needs, node))
            && (!rule.honours_taints
                || seeker.needs.verdicts[self.fleet.group_of[node]].taint.is_none())
    }

    pub fn survey<'a>(&'a self, seeker: &'a Seeker) -> Survey<'a> {
        let ties = &seeker.needs.ties;
        let spread = |rule: &SpreadRule| {
            let counts = |node: NodeIx| self.spreads_over(seeker, rule, &ties.hard_spread, node);
            let sums = self.take(rule.census, counts);
            let mut is_eligible = vec![false; sums.len()];
            for node in 0..self.nodes.len() {
                if let Some(domain) = self.domain(rule.census, node) {
                    is_eligible[domain] = is_eligible[domain] || counts(node);
                }
            }
            let eligible = || sums.iter().zip(&is_eligible).filter(|it| *it.1).map(|it| *it.0);
            let least = if eligible().count() < rule.min_domains { None } else { eligible().min() };
            (sums, least.unwrap_or(0))
        };
        let near: Vec<Vec<i32>> =
            ties.near.iter().map(|&census| self.take(census, |_| true)).collect();
        let own = ties.apart.iter().map(|&census| (census, Obstacle::AntiAffinity));
        let others = ties.shunned.iter().map(|&census| (census, Obstacle::OthersAntiAffinity));
        let apart = own.chain(others).filter(|(census, _)| !self.is_empty(census.crowd));
        Survey {
            books: self,
            seeker,
            spread: ties.hard_spread.iter().map(spread).collect(),
            is_pioneer: ties.near.first().is_some_and(|first| ties.joins.contains(&first.crowd))
                && near.iter().flatten().all(|&count| count == 0),
            near,
            apart: apart.map(|(census, why)| (census, self.take(census, |_| true), why)).collect(),
        }
    }

    /// What no other pod's coming or going can change.
    pub fn lasting_obstacle(&self, seeker: &Seeker, node: NodeIx) -> Option<Obstacle> {
        let (needs, group) = (&seeker.needs, self.fleet.group_of[node]);
        let is_cordoned =
            self.fleet.pools[group].cordoned_from.is_some_and(|from| from <= seeker.now);
        if seeker.pin.is_some_and(|pin| pin != node) {
            Some(Obstacle::Selector)
        } else if is_cordoned && !needs.tolerates_cordon {
            Some(Obstacle::Cordon)
        } else if let Some(taint) = needs.verdicts[group].taint {
            Some(Obstacle::Taint(taint))
        } else {
            (!self.fleet.is_selected(needs, node)).then_some(Obstacle::Selector)
        }
    }

    pub fn has_room(&self, seeker: &Seeker, node: NodeIx) -> bool {
        seeker.needs.requests.iter().all(|&(resource, amount)| amount <= self.free(node, resource))
    }

    /// For one node; `survey` serves many.
    pub fn fits(&self, seeker: &Seeker, node: NodeIx) -> bool {
        self.has_room(seeker, node)
            && self.lasting_obstacle(seeker, node).is_none()
            && (!seeker.needs.ties.are_binding() || self.survey(seeker).obstacle(node).is_none())
    }

    /// In the scheduler's words. A node may lack several resources.
    pub fn reasons(&self, seeker: &Seeker, node: NodeIx, obstacle: Obstacle) -> Vec<String> {
        let reason = match obstacle {
            Obstacle::Cordon => "were unschedulable".into(),
            Obstacle::Taint(position) => {
                let taint = &self.fleet.pool(node).taints[position];
                format!("had untolerated taint {{{}: {}}}", taint.key, taint.value)
            }
            Obstacle::Selector => "didn't match Pod's node affinity/selector".into(),
            Obstacle::Resources => {
                let short =
                    || self.shortfalls(node, &seeker.needs).map(|it| &*self.fleet.resources[it.0]);
                if !short().any(|name| name.starts_with(PORT)) {
                    let lacks = |name| match name {
                        PODS => "Too many pods".into(),
                        name => format!("Insufficient {name}"),
                    };
                    return short().map(lacks).collect();
                }
                "didn't have free ports for the requested pod ports".into()
            }
            Obstacle::SpreadLabel => {
                "didn't match pod topology spread constraints (missing required label)".into()
            }
            Obstacle::Spread => "didn't match pod topology spread constraints".into(),
            Obstacle::Affinity => "didn't match pod affinity rules".into(),
            Obstacle::AntiAffinity => "didn't match pod anti-affinity rules".into(),
            Obstacle::OthersAntiAffinity => {
                "didn't satisfy existing pods anti-affinity rules".into()
            }
        };
        vec![format!("node(s) {reason}")]
    }
}

impl Survey<'_> {
    /// Whether the node is up is not asked.
    pub fn obstacle(&self, node: NodeIx) -> Option<Obstacle> {
        let Survey { books, seeker, .. } = *self;
        if let Some(obstacle) = books.lasting_obstacle(seeker, node) {
            return Some(obstacle);
        }
        if !books.has_room(seeker, node) {
            return Some(Obstacle::Resources);
        }
        let ties = &seeker.needs.ties;
        for (rule, (sums, least)) in ties.hard_spread.iter().zip(&self.spread) {
            match books.domain(rule.census, node) {
                None => return Some(Obstacle::SpreadLabel),
                Some(domain)
                    if sums[domain] + i32::from(rule.counts_itself) - least > rule.max_skew =>
                {
                    return Some(Obstacle::Spread);
                }
                Some(_) => {}
            }
        }
        let is_met = |(&census, sums): (&Census, &Vec<i32>)| {
            books.domain(census, node).is_some_and(|domain| sums[domain] > 0 || self.is_pioneer)
        };
        if !ties.near.iter().zip(&self.near).all(is_met) {
            return Some(Obstacle::Affinity);
        }
        let mut apart = self.apart.iter();
        let broken = apart
            .find(|(census, sums, _)| books.domain(*census, node).is_some_and(|it| sums[it] > 0));
        broken.map(|rule| rule.2)
    }

    pub fn accepts(&self, node: NodeIx) -> bool {
        self.books.nodes[node].is_up && self.obstacle(node).is_none()
    }
}
