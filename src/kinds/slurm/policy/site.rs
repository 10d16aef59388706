//! All that stays the same through a run, worked out once and shared by its checkpoints: the
//! partitions, each shape's requests, and what follows from a job's user, account and QOS.

use super::amounts::{TresTable, Weights};
use super::calendar::Calendar;
use super::classes::{Class, Classes};
use super::node_sets::islands;
use super::params::*;
use super::request::{Need, Request};
use super::rules::Rulebook;
use super::select::choose;
use super::shares::Tree;
use super::{Seconds, seconds};
use crate::model::slurm::{Accounting, Partition, Restriction, SlurmJobs};
use crate::model::{
    Clock, Cluster, ClusterData, Job, NodeState, Rng, Settings, Shape, ShapeId, Time, Workload,
};
use crate::parts::nodes::NodeSet;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::ops::Range;
use std::sync::Arc;

pub struct Pool {
    pub name: String,
    pub stated: Partition,
    pub nodes: NodeSet,
    pub is_least_loaded: bool,
    pub billing: Weights,
    /// Partitions that share nodes, or do through others, have the same number here.
    pub island: usize,
}

pub struct Site {
    pub jobs: Arc<SlurmJobs>,
    pub accounting: Arc<Accounting>,
    pub shapes: Vec<Shape>,
    /// The last is the whole cluster, for jobs that name none.
    pub partitions: Vec<Pool>,
    pub requests: Vec<Request>,
    /// By shape: one request for each of its partitions that could ever hold it.
    requests_of: Vec<Range<usize>>,
    pub needs: Vec<Need>,
    pub classes: Vec<Class>,
    pub class_of: FxHashMap<[u32; 4], u32>,
    pub tree: Arc<Tree>,
    pub tres: TresTable,
    pub rulebook: Rulebook,
    pub calendar: Calendar,
    /// By node.
    pub weights: Vec<u32>,
    pub cpu_milli: Vec<i64>,
    /// By node: the next one of another weight.
    pub weight_ends: Vec<u32>,
    /// By row: its array, if it is a task. By array: how many tasks may run at once.
    arrays: Vec<u32>,
    pub throttles: Vec<u32>,
    /// The Unix time of time zero, since Slurm rounds on that clock.
    origin: Seconds,
    pub clock: Clock,
    version: Version,
}

const NO_ARRAY: u32 = u32::MAX;

impl Site {
    pub fn new(workload: &Workload, cluster: &Cluster, settings: &Settings, seed: u64) -> Site {
        let jobs = workload.slurm().cloned().unwrap_or_default();
        let accounting = match &cluster.data {
            ClusterData::Slurm(accounting) => accounting.clone(),
            _ => Arc::default(),
        };
        let tres = TresTable::new(&accounting, has_flag(settings, "max_tres"));
        let pool = |name: &str, stated: Partition, is_member: &dyn Fn(usize) -> bool| {
            let mut nodes = NodeSet::with_capacity(cluster.nodes.len());
            nodes.extend((0..cluster.nodes.len()).filter(|&node| is_member(node)));
            let is_least_loaded = stated.least_loaded || settings.text(&LEAST_LOADED) == "on";
            Pool {
                name: name.into(),
                billing: tres.weights(&stated.billing),
                stated,
                nodes,
                is_least_loaded,
                island: 0,
            }
        };
        let named = accounting.partitions.iter().map(|(name, stated)| {
            let groups: Vec<bool> =
                cluster.groups.iter().map(|group| group.partitions.contains(name)).collect();
            pool(name, stated.clone(), &|node| groups[cluster.nodes[node].group])
        });
        let (arrays, throttles) = find_arrays(workload, &jobs);
        let weights: Vec<u32> =
            (0..cluster.nodes.len()).map(|node| cluster.hardware(node).weight).collect();
        let mut weight_ends = Vec::new();
        for alike in weights.chunk_by(|one, other| one == other) {
            let end = weight_ends.len() + alike.len();
            weight_ends.resize(end, end as u32);
        }
        let mut site = Site {
            partitions: named.chain([pool("", Partition::default(), &|_| true)]).collect(),
            shapes: workload.shapes.clone(),
            requests: Vec::new(),
            requests_of: Vec::new(),
            needs: Vec::new(),
            classes: Vec::new(),
            class_of: FxHashMap::default(),
            tree: Arc::new(Tree::new(&[], [].into_iter())),
            rulebook: Rulebook::new(settings),
            calendar: Calendar::new(&accounting.calendar, cluster),
            weights,
            weight_ends,
            cpu_milli: (0..cluster.nodes.len())
                .map(|node| cluster.hardware(node).cpu_milli)
                .collect(),
            origin: match workload.clock {
                Clock::Dated(origin) => seconds(origin),
                _ => Rng::new(seed, "slurm clock").below(3600) as Seconds,
            },
            clock: workload.clock,
            version: Version::of(settings),
            jobs,
            accounting,
            tres,
            arrays,
            throttles,
        };
        site.add_requests(cluster);
        site.find_islands();
        Classes::add_to(&mut site, workload, settings);
        site
    }

    fn add_requests(&mut self, cluster: &Cluster) {
        let empty: Vec<NodeState> =
            (0..cluster.groups.len()).map(|group| NodeState::empty(cluster, group)).collect();
        let mut least = IndexSet::<Shape, FxBuildHasher>::default();
        let mut node_sets = FxHashMap::<_, (Arc<NodeSet>, u32)>::default();
        let (shapes, anywhere) = (std::mem::take(&mut self.shapes), Restriction::default());
        for (position, shape) in shapes.iter().enumerate() {
            let (need, is_new) = least.insert_full(Need::least_of(shape));
            if is_new {
                self.needs.push(Need::new(&least[need], cluster));
            }
            let only = shape.restriction.as_deref().unwrap_or(&anywhere);
            let groups: Vec<bool> = cluster
                .groups
                .iter()
                .zip(&empty)
                .map(|(group, empty)| only.admits_features(group) && self.needs[need].fits(empty))
                .collect();
            let mut partitions: Vec<usize> = only
                .partitions
                .iter()
                .filter_map(|name| self.accounting.partitions.get_index_of(name))
                .collect();
            if only.partitions.is_empty() {
                partitions.push(self.partitions.len() - 1);
            }
            let first = self.requests.len();
            for partition in partitions {
                let nodes = node_sets
                    .entry((partition, groups.clone(), &only.hosts, &only.barred_hosts))
                    .or_insert_with(|| {
                        let mut nodes = NodeSet::with_capacity(cluster.nodes.len());
                        nodes.extend(self.partitions[partition].nodes.ones().filter(|&node| {
                            groups[cluster.nodes[node].group]
                                && only.admits_host(&cluster.nodes[node].name)
                        }));
                        let least_weight = nodes.ones().map(|node| self.weights[node]).min();
                        (Arc::new(nodes), least_weight.unwrap_or(0))
                    });
                let request = self.request(
                    ShapeId(position as u32),
                    shape,
                    only,
                    [partition, need],
                    nodes.clone(),
                );
                let offer = |node: usize| {
                    request.offer(node, &empty[cluster.nodes[node].group], &self.needs[need])
                };
                let is_possible = match request.spread {
                    None => request.nodes.count_ones(..) >= request.fewest_nodes,
                    Some(_) => {
                        choose(&request, &mut request.nodes.ones().map(offer).collect(), self)
                            .is_some()
                    }
                };
                if is_possible {
                    self.requests.push(request);
                }
            }
            self.requests_of.push(first..self.requests.len());
        }
        self.shapes = shapes;
    }

    /// A partition that no job asks for joins none.
    fn find_islands(&mut self) {
        let used: IndexSet<usize, FxBuildHasher> =
            self.requests.iter().map(|request| request.partition).collect();
        let nodes: Vec<&NodeSet> = used.iter().map(|&own| &self.partitions[own].nodes).collect();
        for (&own, island) in used.iter().zip(islands(&nodes)) {
            self.partitions[own].island = used[island];
        }
    }

    fn request(
        &self,
        id: ShapeId,
        shape: &Shape,
        only: &Restriction,
        [partition, need]: [usize; 2],
        (nodes, least_weight): (Arc<NodeSet>, u32),
    ) -> Request {
        let (spread, count) = (shape.spread(), i64::from(shape.nodes));
        let mut totals =
            [count * shape.cpu_milli, count * shape.memory_mib, count, shape.total_gpu_milli()];
        if let Some(all) = spread {
            let fewest = i64::from(all.fewest_nodes);
            let memory =
                if only.memory_follows_cpus { all.memory_mib } else { fewest * shape.memory_mib };
            let gpus =
                if all.gpus > 0 { 1000 * i64::from(all.gpus) } else { totals[3] / count * fewest };
            totals = [all.cpu_milli, memory, fewest, gpus];
        }
        let licence = |(name, count): &(String, u32)| {
            Some((
                self.accounting.licences.get_index_of(name.strip_prefix("license/")?)?,
                i64::from(*count),
            ))
        };
        let task_cpu_milli =
            if shape.nodes == 1 && spread.is_none() { shape.cpu_milli } else { 1000 };
        let (fills_tasks, is_capped) = match shape.gpus {
            0 => (self.version.offers_whole_tasks() && !only.exclusive, only.has_tasks_per_node),
            _ => (true, only.has_equal_parts),
        };
        let has_one_node =
            only.has_one_node || self.partitions[partition].stated.has_one_node_a_job();
        let request = Request {
            shape: id,
            partition,
            reservation: self.calendar.names.get_index_of(&*only.reservation),
            nodes,
            takes_first: has_one_node && self.version >= Version::FIRST_FIT,
            is_pinned: !only.hosts.is_empty(),
            need,
            fewest_nodes: totals[2].max(1) as usize,
            spread,
            task_cpu_milli: only.task_cpu_milli.unwrap_or(task_cpu_milli).max(1),
            most_cpu_milli: (fills_tasks && spread.is_none() && only.task_cpu_milli.is_some())
                .then_some(if is_capped { shape.cpu_milli } else { i64::MAX }),
            memory_rate: (only.memory_follows_cpus && totals[1] > 0)
                .then_some((totals[1], totals[0])),
            asked: self.tres.asked(shape, totals, &self.partitions[partition].billing),
            licences: only.counted.iter().filter_map(licence).collect(),
            least_weight,
            least_cpu_milli: 0,
        };
        Request { least_cpu_milli: request.least_offer(&self.needs[need]), ..request }
    }

    pub fn requests_of(&self, shape: ShapeId) -> Range<usize> {
        self.requests_of[shape.index()].clone()
    }

    pub fn class_key(&self, job: &Job, partition: usize) -> [u32; 4] {
        let own = &self.jobs.jobs[job.row as usize];
        [job.user, own.account, own.qos, partition as u32]
    }

    pub fn class_in(&self, job: &Job, partition: usize) -> usize {
        self.class_of[&self.class_key(job, partition)] as usize
    }

    pub fn array_of(&self, job: &Job) -> Option<usize> {
        self.arrays
            .get(job.row as usize)
            .filter(|&&array| array != NO_ARRAY)
            .map(|&array| array as usize)
    }

    /// What the scheduler takes the job's length to be. The job may outlive it.
    pub fn limit(&self, job: &Job) -> Seconds {
        let limit = self.jobs.jobs[job.row as usize].limit.unwrap_or(Time::NEVER).min(job.estimate);
        seconds(limit.round_up(Time::SECOND))
    }

    pub fn round_down(&self, time: Seconds, step: Seconds) -> Seconds {
        time - (time + self.origin).rem_euclid(step)
    }
}

fn find_arrays(workload: &Workload, jobs: &SlurmJobs) -> (Vec<u32>, Vec<u32>) {
    let (mut throttles, mut arrays) = (IndexMap::<&str, u32, FxBuildHasher>::default(), Vec::new());
    for row in 0..workload.names.len() {
        if let Some((array, _)) = workload.names.get(row as u32).split_once('_') {
            let entry = throttles.entry(array);
            arrays.resize(row, NO_ARRAY);
            arrays.push(entry.index() as u32);
            entry.or_insert_with(|| jobs.throttles.get(array).copied().unwrap_or(u32::MAX));
        }
    }
    (arrays, throttles.into_values().collect())
}
