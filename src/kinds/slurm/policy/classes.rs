//! What follows from a job's user, account, QOS and partition, worked out once for each combination.

use super::limits::{Limits, Rule};
use super::params::*;
use super::shares::ShareTree;
use crate::kernel::State;
use crate::model::slurm::{Partition, Qos, SlurmJobs};
use crate::model::{Cluster, JobId, Settings, Time};
use crate::parts::Setup;
use crate::parts::nodes::NodeSet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

pub struct PartitionRules {
    pub stated: Partition,
    pub nodes: NodeSet,
    pub capacity: [i64; 3],
}

#[derive(Clone)]
pub struct Class {
    pub user: u32,
    /// Its member of the share tree.
    pub member: usize,
    pub partition: usize,
    pub qos: Arc<(String, Qos)>,
    /// The weighted partition, QOS and association factors.
    pub standing: f64,
    pub rules: Arc<[Rule]>,
}

#[derive(Clone)]
pub struct Classes {
    jobs: Arc<SlurmJobs>,
    users: Arc<[String]>,
    settings: Arc<Settings>,
    /// The last is the whole cluster, for jobs that name none.
    pub partitions: Arc<[PartitionRules]>,
    /// By shape.
    partition_of: Arc<[usize]>,
    known: FxHashMap<(u32, u32, u32, usize), usize>,
    pub list: Vec<Class>,
}

fn partition_rules(cluster: &Cluster, name: Option<&String>, stated: Partition) -> PartitionRules {
    let mut rules = PartitionRules {
        stated,
        nodes: NodeSet::with_capacity(cluster.nodes.len()),
        capacity: [0; 3],
    };
    for node in (0..cluster.nodes.len())
        .filter(|&node| name.is_none_or(|name| cluster.hardware(node).partitions.contains(name)))
    {
        let hardware = cluster.hardware(node);
        rules.nodes.insert(node);
        rules.capacity.iter_mut().zip(hardware.amounts()).for_each(|(sum, amount)| *sum += amount);
    }
    rules
}

impl Classes {
    pub fn new(Setup { workload, cluster, settings, .. }: &Setup) -> (Classes, ShareTree) {
        let (jobs, accounting) =
            (workload.slurm().cloned().unwrap_or_default(), cluster.accounting());
        let named = accounting
            .partitions
            .iter()
            .map(|(name, stated)| partition_rules(cluster, Some(name), stated.clone()));
        let partitions: Arc<[_]> =
            named.chain([partition_rules(cluster, None, Partition::default())]).collect();
        let partition_of = workload.shapes.iter().map(|shape| {
            shape
                .partition()
                .and_then(|name| accounting.partitions.get_index_of(name))
                .unwrap_or(partitions.len() - 1)
        });
        let mut pairs = FxHashSet::default();
        let owners = workload
            .jobs
            .iter()
            .map(|job| (jobs.jobs[job.row as usize].account, job.user))
            .filter(|&pair| pairs.insert(pair));
        let seen = owners.map(|(account, user)| {
            (jobs.accounts[account as usize].as_str(), workload.users[user as usize].as_str())
        });
        let dampening =
            (settings.text(&FAIRSHARE) == "classic").then(|| settings.number(&DAMPENING));
        let tree = ShareTree::new(&accounting.associations, seen, dampening);
        let (users, settings, partition_of) = (
            workload.users.as_slice().into(),
            Arc::new((*settings).clone()),
            partition_of.collect(),
        );
        (
            Classes {
                jobs,
                users,
                settings,
                partitions,
                partition_of,
                known: FxHashMap::default(),
                list: Vec::new(),
            },
            tree,
        )
    }

    /// What the scheduler takes the job's length to be. The job may outlive it.
    pub fn limit(&self, job: JobId, state: &State) -> Time {
        self.jobs.jobs[state.identity(job).0].limit.unwrap_or(Time::NEVER).min(state.estimate(job))
    }

    /// The position of the job's class in `list`.
    pub fn of(
        &mut self,
        job: JobId,
        tree: &ShareTree,
        limits: &mut Limits,
        state: &State,
    ) -> usize {
        let ((row, user), partition) =
            (state.identity(job), self.partition_of[state.shape_of(job).index()]);
        let key = (user, self.jobs.jobs[row].account, self.jobs.jobs[row].qos, partition);
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let accounting = state.cluster().accounting();
        let member = tree.find(&self.jobs.accounts[key.1 as usize], &self.users[user as usize]);
        let (name, stated) = (&self.jobs.qos[key.2 as usize], &self.partitions[partition].stated);
        let qos = accounting
            .qos
            .get(name)
            .cloned()
            .unwrap_or(Qos { usage_factor: 1.0, ..Qos::default() });
        let own_priority = tree
            .lineage(member)
            .map(|(_, row)| row.priority)
            .find(|&priority| priority > 0)
            .unwrap_or(0);
        let factors = [
            (
                &WEIGHT_PARTITION,
                "part",
                stated.job_factor,
                accounting.partitions.values().map(|p| p.job_factor).max(),
            ),
            (
                &WEIGHT_QOS,
                "qos",
                qos.priority,
                accounting.qos.values().map(|qos| qos.priority).max(),
            ),
            (
                &WEIGHT_ASSOC,
                "assoc",
                own_priority,
                accounting.associations.iter().map(|row| row.priority).max(),
            ),
        ];
        let weighted = factors.map(|(weight, flag, value, largest)| {
            let divisor =
                largest.filter(|_| is_normalised(&self.settings, flag)).unwrap_or(1).max(1);
            self.settings.number(weight) * f64::from(value) / f64::from(divisor)
        });
        let mut levels = [&stated.qos, name]
            .map(|name| accounting.qos.get_full(name).map(|(position, _, qos)| (position, qos)));
        if qos.overrides_partition {
            levels.reverse();
        }
        let rules = limits
            .rules(
                levels.into_iter().flatten().collect(),
                tree.lineage(member).collect(),
                user,
                key.1,
            )
            .into();
        self.list.push(Class {
            user,
            member,
            partition,
            qos: Arc::new((name.clone(), qos)),
            standing: weighted.iter().sum(),
            rules,
        });
        self.known.insert(key, self.list.len() - 1);
        self.list.len() - 1
    }
}

pub fn is_normalised(settings: &Settings, factor: &str) -> bool {
    let flags = settings.text(&UNNORMALISED).to_ascii_lowercase();
    !flags.contains(&format!("no_normal_{factor}")) && !flags.contains("no_normal_all")
}
