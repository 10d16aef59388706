//! What follows from a job's user, account, QOS and partition, worked out once for each combination.

use super::params::*;
use super::rules::{Holder, Rules};
use super::shares::Tree;
use super::site::Site;
use super::{Seconds, seconds};
use crate::model::slurm::{Accounting, PreemptMode, Qos};
use crate::model::{Allocation, Settings, Time, Workload};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::sync::Arc;

pub struct Class {
    pub user: u32,
    /// Its member of the share tree.
    pub member: usize,
    pub partition: usize,
    pub qos: Option<usize>,
    pub rules: Arc<Rules>,
    pub usage_factor: f64,
    /// Its partition's, QOS's and association's priorities, over the largest unless a flag says not to.
    pub factors: [f64; 3],
    /// Before any priority: how far up the chain of QOS that preempt one another it is.
    pub preempt_rank: u32,
    /// Its jobs of a lower priority close no partition and book no nodes.
    pub least_priority_to_book: u32,
    /// Its QOS has `NoReserve`.
    pub never_books: bool,
    pub preempts: bool,
    /// `None` if no class may preempt it.
    pub exposure: Option<Exposure>,
}

impl Class {
    /// What preempting one of its jobs frees of a part.
    pub fn yields(&self, part: Allocation) -> Allocation {
        match self.exposure.map(|exposure| exposure.mode) {
            Some(PreemptMode::Suspend) => Allocation::new(part.node(), part.cpu_milli, 0),
            _ => part,
        }
    }
}

/// How a class's jobs are preempted.
#[derive(Clone, Copy)]
pub struct Exposure {
    pub mode: PreemptMode,
    /// The lowest go first.
    pub standing: u32,
    pub exempt: Seconds,
    pub grace: Seconds,
}

/// What the classes of one site have in common.
pub struct Classes<'a> {
    accounting: &'a Accounting,
    settings: &'a Settings,
    /// What each of a class's `factors` is divided by.
    divisors: [f64; 3],
    /// By QOS.
    preempt_ranks: Vec<u32>,
    preempt: &'a str,
    preempt_mode: PreemptMode,
    exempt: Time,
    least_priority_to_book: u32,
    /// By partition: whether one of a lower tier shares nodes with it, and whether one of a higher tier does.
    neighbours: Vec<(bool, bool)>,
}

impl Classes<'_> {
    pub fn add_to(site: &mut Site, workload: &Workload, settings: &Settings) {
        let (accounting, jobs) = (site.accounting.clone(), site.jobs.clone());
        let mut keys = IndexSet::<[u32; 4], FxBuildHasher>::default();
        for job in workload.jobs.iter().chain(jobs.withdrawn.iter().map(|left| &left.job)) {
            for request in site.requests_of(job.shape) {
                keys.insert(site.class_key(job, site.requests[request].partition));
            }
        }
        // Few users have an association for each partition, so most classes share their member.
        let by_partition = accounting.associations.iter().any(|row| !row.partition.is_empty());
        let owner = |&[user, account, _, partition]: &[u32; 4]| {
            [user, account, if by_partition { partition } else { 0 }]
        };
        let mut members: IndexMap<[u32; 3], usize, FxBuildHasher> =
            keys.iter().map(|key| (owner(key), 0)).collect();
        let name = |&[user, account, partition]: &[u32; 3]| {
            [
                &jobs.accounts[account as usize],
                &workload.users[user as usize],
                &site.partitions[partition as usize].name,
            ]
            .map(String::as_str)
        };
        let tree = Arc::new(Tree::new(&accounting.associations, members.keys().map(name)));
        for (owner, member) in &mut members {
            *member = tree.find(name(owner));
        }
        let common = Classes::new(site, &accounting, settings);
        let recorded = jobs.recorded_under.as_deref().unwrap_or(&accounting);
        let qos_by_name: Vec<_> =
            jobs.qos.iter().map(|name| accounting.qos.get_index_of(name)).collect();
        let mut known_rules = FxHashMap::default();
        for key @ &[user, account, qos, partition] in &keys {
            let (member, stated) =
                (members[&owner(key)], &site.partitions[partition as usize].stated);
            let lineage: Vec<usize> =
                tree.lineage(member).filter_map(|above| tree.members[above].stated).collect();
            let holder = Holder {
                user: user as usize,
                account: account as usize,
                member,
                lineage: &lineage,
                partition: Some(partition as usize)
                    .filter(|&partition| partition < accounting.partitions.len()),
                qos: qos_by_name[qos as usize],
            };
            let limiting =
                holder.partition.filter(|_| !stated.limits.is_empty() || !stated.qos.is_empty());
            let rules = known_rules.entry((member, qos, limiting)).or_insert_with(|| {
                Arc::new(site.rulebook.rules(&holder, &accounting, recorded, &site.tres))
            });
            site.classes.push(common.class(site, &holder, partition as usize, rules.clone()));
        }
        (site.class_of, site.tree) = (keys.into_iter().zip(0..).collect(), tree);
    }

    fn new<'a>(site: &Site, accounting: &'a Accounting, settings: &'a Settings) -> Classes<'a> {
        let largest = [
            ("part", accounting.partitions.values().map(|partition| partition.job_factor).max()),
            ("qos", accounting.qos.values().map(|qos| qos.priority).max()),
            ("assoc", accounting.associations.iter().map(|row| row.priority).max()),
        ];
        let (preempt, named) =
            (settings.text(&PREEMPT), &site.partitions[..site.partitions.len() - 1]);
        let neighbours = named.iter().map(|own| {
            let tiers = || {
                named
                    .iter()
                    .filter(|other| !other.nodes.is_disjoint(&own.nodes))
                    .map(|other| other.stated.tier)
            };
            let is_on = preempt == "partition";
            (
                is_on && tiers().any(|tier| tier < own.stated.tier),
                is_on && tiers().any(|tier| tier > own.stated.tier),
            )
        });
        Classes {
            divisors: largest.map(|(factor, largest)| match largest {
                Some(largest @ 1..) if is_normalised(settings, factor) => largest.into(),
                _ => 1.0,
            }),
            preempt_ranks: if preempt == "qos" {
                preempt_ranks(&accounting.qos)
            } else {
                Vec::new()
            },
            preempt_mode: PreemptMode::parse(settings.text(&PREEMPT_MODE))
                .unwrap_or(PreemptMode::Off),
            exempt: Time::from_seconds(60.0 * settings.number(&PREEMPT_EXEMPT)),
            least_priority_to_book: settings.number(&BF_MIN_PRIORITY) as u32,
            neighbours: neighbours.chain([(false, false)]).collect(),
            accounting,
            settings,
            preempt,
        }
    }

    fn class(&self, site: &Site, holder: &Holder, partition: usize, rules: Arc<Rules>) -> Class {
        let (stated, none) = (&site.partitions[partition].stated, Qos::default());
        let (name, qos) = holder
            .qos
            .and_then(|qos| self.accounting.qos.get_index(qos))
            .map_or(("", &none), |(name, qos)| (name, qos));
        let mut levels = [self.accounting.qos.get(&stated.qos).unwrap_or(&none), qos];
        if qos.has_flag("overpartqos") {
            levels.reverse();
        }
        let rows = || holder.lineage.iter().map(|&row| &self.accounting.associations[row]);
        let own_priority =
            rows().map(|row| row.priority).find(|&priority| priority > 0).unwrap_or(0);
        let priorities = [stated.job_factor, qos.priority, own_priority];
        let (preempts, is_exposed, mode, standing, grace) = match self.preempt {
            "qos" => {
                let is_exposed = self
                    .accounting
                    .qos
                    .values()
                    .any(|other| other.preempts.iter().any(|own| own == name));
                (!qos.preempts.is_empty(), is_exposed, qos.preempt_mode, qos.priority, qos.grace)
            }
            _ => (
                self.neighbours[partition].0,
                self.neighbours[partition].1,
                stated.preempt_mode,
                stated.tier,
                stated.grace,
            ),
        };
        let exposure = Exposure {
            mode: mode.unwrap_or(self.preempt_mode),
            standing,
            exempt: seconds(
                levels.iter().find_map(|level| level.preempt_exempt).unwrap_or(self.exempt),
            ),
            grace: seconds(grace),
        };
        let threshold = qos
            .least_priority_to_book
            .or_else(|| rows().find_map(|row| row.least_priority_to_book));
        Class {
            user: holder.user as u32,
            member: holder.member,
            partition,
            qos: holder.qos,
            rules,
            usage_factor: qos.usage_factor.unwrap_or(1.0),
            factors: std::array::from_fn(|factor| {
                f64::from(priorities[factor]) / self.divisors[factor]
            }),
            preempt_rank: holder
                .qos
                .and_then(|qos| self.preempt_ranks.get(qos))
                .copied()
                .unwrap_or(0),
            least_priority_to_book: threshold
                .filter(|_| self.settings.text(&LIMITS) != "off")
                .unwrap_or(self.least_priority_to_book),
            never_books: qos.has_flag("noreserve"),
            preempts,
            exposure: (is_exposed && exposure.mode != PreemptMode::Off).then_some(exposure),
        }
    }
}

/// Slurm sorts a job ahead of those that it could preempt, pair by pair, which is not one order.
/// Here a QOS ranks by the longest chain that it preempts. One outside all chains ranks with the
/// QOS nearest below it in priority, so that priority decides between the two.
fn preempt_ranks(all: &IndexMap<String, Qos>) -> Vec<u32> {
    const LONGEST_CHAIN: usize = 64;
    let mut ranks = vec![0; all.len()];
    let mut is_chained = vec![false; all.len()];
    for _ in 0..all.len().min(LONGEST_CHAIN) {
        for (own, (name, qos)) in all.iter().enumerate() {
            for (other, _, victim) in qos.preempts.iter().filter_map(|victim| all.get_full(victim))
            {
                if !victim.preempts.contains(name) {
                    ranks[own] = ranks[own].max(ranks[other] + 1);
                    (is_chained[own], is_chained[other]) = (true, true);
                }
            }
        }
    }
    let rank = |own: usize| {
        let below = (0..all.len())
            .filter(|&other| is_chained[other] && all[other].priority <= all[own].priority);
        let nearest = below.map(|other| (all[other].priority, ranks[other])).max();
        if is_chained[own] { ranks[own] } else { nearest.map_or(0, |nearest| nearest.1) }
    };
    (0..all.len()).map(|own| rank(own).min(LONGEST_CHAIN as u32)).collect()
}
