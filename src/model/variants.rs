//! What only one kind of scheduling knows of its jobs, nodes, cluster and runs. Only that kind asks
//! for it; shared code asks the kind.

use super::kubernetes::{KubernetesRun, NodePool, Snapshot};
use super::pool::{Life, PoolRun, PoolTasks, Worker};
use super::sites::{Site, Study};
use super::slurm::{Accounting, SlurmJobs};
use super::workflow::{Plan, PlannedRun, Vm, Workflow};
use super::{Cluster, NodeGroup, NodeIx, Run, Slowdown, Span, Time, Workload};
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

#[derive(Clone, Debug, Default)]
pub enum JobData {
    #[default]
    Plain,
    Edge(Slowdown),
    Slurm(Arc<SlurmJobs>),
    Workflow(Workflow),
    Pool(Arc<PoolTasks>),
    Kubernetes(Arc<Snapshot>),
}

/// What a node is.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Machine {
    #[default]
    Server,
    Vm(Vm),
    /// A pilot at this site.
    Pilot(Site),
    Kubernetes(Arc<NodePool>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum ClusterData {
    #[default]
    Plain,
    Slurm(Arc<Accounting>),
    /// By node name.
    Pool(BTreeMap<String, Worker>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Annex {
    #[default]
    Plain,
    Workflow(PlannedRun),
    Pool(PoolRun),
    Pilots(PoolRun, Arc<Study>),
    /// Conservative backfilling had more jobs waiting than this many bookings.
    FewBookings(usize),
    /// From this time on, the model of Slurm thinned out its backfill cycles.
    ThinnedBackfill(Time),
    Kubernetes(KubernetesRun),
}

impl Workload {
    pub fn edge(&self) -> Option<&Slowdown> {
        if let JobData::Edge(slowdown) = &self.data { Some(slowdown) } else { None }
    }

    pub fn slurm(&self) -> Option<&Arc<SlurmJobs>> {
        if let JobData::Slurm(jobs) = &self.data { Some(jobs) } else { None }
    }

    pub fn kubernetes(&self) -> Option<&Arc<Snapshot>> {
        if let JobData::Kubernetes(snapshot) = &self.data { Some(snapshot) } else { None }
    }

    pub fn workflow(&self) -> Option<&Workflow> {
        if let JobData::Workflow(workflow) = &self.data { Some(workflow) } else { None }
    }

    pub fn pool(&self) -> Option<&Arc<PoolTasks>> {
        if let JobData::Pool(tasks) = &self.data { Some(tasks) } else { None }
    }
}

impl NodeGroup {
    /// Empty for a group that is not Kubernetes's.
    pub fn node_pool(&self) -> &NodePool {
        static NONE: LazyLock<NodePool> = LazyLock::new(NodePool::default);
        if let Machine::Kubernetes(pool) = &self.machine { pool } else { &NONE }
    }

    pub fn vm(&self) -> Option<&Vm> {
        if let Machine::Vm(vm) = &self.machine { Some(vm) } else { None }
    }

    pub fn site(&self) -> Option<&Site> {
        if let Machine::Pilot(site) = &self.machine { Some(site) } else { None }
    }
}

impl Cluster {
    /// Empty for a cluster that is not Slurm's.
    pub fn accounting(&self) -> &Accounting {
        static NONE: LazyLock<Accounting> = LazyLock::new(Accounting::default);
        if let ClusterData::Slurm(accounting) = &self.data { accounting } else { &NONE }
    }

    /// With or without nodes.
    pub fn partition_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.accounting().partitions.keys().map(String::as_str)
    }

    /// Each account with its parent, which is empty if no file says.
    pub fn account_parents(&self) -> impl Iterator<Item = (&str, &str)> {
        let accounts = self.accounting().associations.iter().filter(|one| one.user.is_empty());
        accounts.map(|one| (&*one.account, one.parent.as_deref().unwrap_or("")))
    }

    pub fn worker(&self, name: &str) -> Option<Worker> {
        if let ClusterData::Pool(workers) = &self.data { workers.get(name).copied() } else { None }
    }

    /// Makes it a pool, if it is none yet.
    pub fn set_worker(&mut self, name: String, worker: Worker) {
        match &mut self.data {
            ClusterData::Pool(workers) => _ = workers.insert(name, worker),
            other => *other = ClusterData::Pool([(name, worker)].into()),
        }
    }
}

impl Annex {
    /// Empty for a run whose nodes do not come and go.
    pub fn pool(&self) -> &PoolRun {
        static NONE: LazyLock<PoolRun> = LazyLock::new(PoolRun::default);
        match self {
            Annex::Pool(pool) | Annex::Pilots(pool, _) => pool,
            Annex::Kubernetes(own) => &own.nodes,
            _ => &NONE,
        }
    }

    /// Empty for a run that is not Kubernetes's.
    pub fn kubernetes(&self) -> &KubernetesRun {
        static NONE: LazyLock<KubernetesRun> = LazyLock::new(KubernetesRun::default);
        if let Annex::Kubernetes(own) = self { own } else { &NONE }
    }

    /// Empty for a run that is not a workflow's.
    pub fn workflow(&self) -> &PlannedRun {
        static NONE: LazyLock<PlannedRun> = LazyLock::new(PlannedRun::default);
        if let Annex::Workflow(planned) = self { planned } else { &NONE }
    }

    pub fn study(&self) -> Option<&Study> {
        if let Annex::Pilots(_, study) = self { Some(study) } else { None }
    }
}

impl Run {
    /// When nodes were there, in order for each node. Empty if all were there throughout.
    pub fn lives(&self) -> &[Life] {
        &self.annex.pool().lives
    }

    /// Whether those lives are an autoscaler's doing, and not workers that connect.
    pub fn is_autoscaled(&self) -> bool {
        !self.annex.kubernetes().nodes.lives.is_empty()
    }

    /// When files moved to or from a node, if a log says.
    pub fn transfers(&self) -> &[(NodeIx, Span)] {
        &self.annex.pool().transfers
    }

    /// What a search found: its best plan, and then the front from the fastest to the cheapest.
    pub fn plans(&self) -> &Arc<[Plan]> {
        &self.annex.workflow().plans
    }
}
