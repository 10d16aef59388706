//! Small random workloads, with times so coarse that events often coincide.

use crate::engine::Running;
use crate::kinds::{Dataset, Kind, Simulable, Subject, registry};
use crate::model::mig::MigRequest;
use crate::model::workflow::{DagBuilder, Task, Vm};
use crate::model::*;
use crate::parts::Entry;
use crate::report::Report;
use crate::scenario::{self, Prepared, RunSpec};
use std::sync::Arc;

pub const SEEDS: std::ops::Range<u64> = 0..60;

/// The kinds that have policies, in the order of the registry.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Batch,
    Slurm,
    Placement,
    Workflow,
    Pool,
    Sites,
    Kubernetes,
}

impl Family {
    pub fn of(entry: &Entry) -> Family {
        let lists =
            |kind: &&dyn Kind| kind.about().policies.iter().any(|own| own.name == entry.name);
        [
            Family::Batch,
            Family::Slurm,
            Family::Placement,
            Family::Workflow,
            Family::Pool,
            Family::Sites,
            Family::Kubernetes,
        ][registry::KINDS.iter().position(lists).unwrap()]
    }

    pub fn dataset(self, trace: Trace, cluster: Cluster) -> Dataset {
        let kind = registry::KINDS[self as usize];
        let policy = kind.about().policies[0].name;
        Dataset::new(
            kind,
            Subject::Simulable(Simulable {
                trace,
                cluster: Arc::new(cluster),
                policy,
                caveat: None,
            }),
        )
    }
}

/// `rich` adds what the naive schedulers do not know: dependencies, outages and MIG.
pub fn dataset(family: Family, seed: u64, rich: bool) -> Dataset {
    let rng = &mut Rng::new(seed, "test");
    match family {
        Family::Workflow => return workflow(rng),
        Family::Pool => return pool(rng),
        Family::Kubernetes => return super::kubernetes::dataset(rng),
        Family::Sites => {
            let (kind, example) = registry::example("sites").unwrap();
            return Dataset {
                defaults: Settings::of(&[("seed", &seed.to_string())]),
                ..Dataset::of_example(kind, example, &Settings::default())
            };
        }
        _ => {}
    }
    let mut cluster = if family == Family::Batch {
        Cluster::pool(16)
    } else {
        nodes(rng, rich && family == Family::Placement)
    };
    let mut trace = TraceBuilder::default();
    for number in 0..80 {
        let (submit, runtime) =
            (Time::seconds(rng.below(150) as i64), Time::seconds(1 + rng.below(20) as i64));
        let estimate = runtime + Time::seconds(rng.below(3) as i64 * rng.below(15) as i64);
        let runtime = if rich && rng.chance(0.05) { Time::ZERO } else { runtime };
        let shape = if cluster.count_only {
            Shape::cpu_only(1000 + 1000 * rng.below(17).min(rng.below(20)) as i64, 0)
        } else {
            pod(rng, rich)
        };
        let only = slurm::Restriction {
            partitions: vec![["low", "high"][number % 2].into()],
            exclusive: number % 9 == 0,
            ..Default::default()
        };
        let shape = if family == Family::Slurm {
            Shape { restriction: Some(Box::new(only)), mig: None, ..shape }
        } else {
            shape
        };
        let job = trace
            .push(NewJob { name: &number.to_string(), user: "", submit, runtime, estimate }, shape);
        if rich && number > 0 && rng.chance(0.2) {
            trace.dependencies.push((JobId(rng.below(number) as u32), job));
        }
    }
    for _ in 0..if rich && !cluster.count_only { 4 } else { 0 } {
        let from = Time::seconds(rng.below(150) as i64);
        let to =
            if rng.chance(0.1) { Time::NEVER } else { from + Time::seconds(rng.below(40) as i64) };
        cluster
            .outages
            .push(Outage { node: rng.below(cluster.nodes.len()), span: Span::new(from, to) });
    }
    if family == Family::Slurm {
        let tiers = [("low", 1), ("high", 2)]
            .map(|(name, tier)| (name.to_owned(), slurm::Partition { tier, ..Default::default() }));
        cluster.data = ClusterData::Slurm(Arc::new(slurm::Accounting {
            partitions: tiers.into(),
            ..Default::default()
        }));
        cluster
            .groups
            .iter_mut()
            .for_each(|group| group.partitions = vec!["low".into(), "high".into()]);
        let jobs = (0..80)
            .map(|_| slurm::SlurmJob {
                account: 0,
                qos: 0,
                limit: Some(Time::seconds(1 + rng.below(30) as i64)),
                replayed: true,
            })
            .collect();
        trace.data = JobData::Slurm(Arc::new(slurm::SlurmJobs {
            jobs,
            accounts: ["a".into()].into(),
            qos: ["q".into()].into(),
            ..Default::default()
        }));
        trace.holds = (0..80).map(|_| Time::seconds(rng.below(2) as i64 * 5)).collect();
    }
    family.dataset(trace.finish(), cluster)
}

fn workflow(rng: &mut Rng) -> Dataset {
    let mut builder = DagBuilder::default();
    for task in 0..80 {
        let parents: Vec<usize> = (0..rng.below(3).min(task)).map(|_| rng.below(task)).collect();
        builder.edges.extend(parents.iter().map(|&parent| (parent, task)));
        let times = Task {
            cpu_time: rng.below(8) as f64,
            gpu_time: rng.below(3) as f64,
            inputs: parents,
            ..Task::default()
        };
        builder.add_task(&task.to_string(), "", times).unwrap();
        builder.add_output(task, rng.below(30) as f64);
    }
    let vm = |vm: usize| Vm {
        gpu_slowdown: (vm % 2) as f64,
        price: vm as f64,
        ..Vm::of_speed(1.0 + vm as f64, 7.0)
    };
    let (trace, cluster) = (
        builder.finish(Clock::Elapsed, false).unwrap(),
        Vm::cluster((0..1 + rng.below(4)).map(vm)),
    );
    Dataset {
        defaults: Settings::of(&[("iterations", "1")]),
        ..Family::Workflow.dataset(trace, cluster)
    }
}

fn pool(rng: &mut Rng) -> Dataset {
    let (mut tasks, mut cluster) = (pool::PoolBuilder::default(), nodes(rng, false));
    for number in 0..80 {
        let mut ask =
            |most: usize, unit: i64| rng.chance(0.7).then(|| unit * (1 + rng.below(most) as i64));
        let asks = [ask(3, 3), ask(2, 6000), ask(2, 300), ask(1, 1).filter(|_| number % 4 == 0)];
        let request = pool::Request {
            category: ["a", "b"][number % 2].into(),
            asks,
            priority: rng.below(2) as i64,
            ..Default::default()
        };
        let [submit, runtime] = [150, 20].map(|most| Time::seconds(rng.below(most) as i64));
        tasks.push(
            NewJob { name: &number.to_string(), submit, runtime, ..NewJob::default() },
            &request,
            (300 << rng.below(6)) as u32,
        );
    }
    for node in cluster.nodes.clone() {
        let joins = Time::seconds(rng.below(60) as i64);
        let leaves = rng
            .chance(0.3)
            .then(|| (joins + Time::seconds(rng.below(100) as i64), pool::Departure::Lost));
        let worker = pool::Worker {
            joins,
            leaves,
            disk_mb: 1000,
            slowdown: [1.0, 1.0, 5.0][rng.below(3)],
            idle_timeout: None,
        };
        cluster.set_worker(node.name, worker);
    }
    Family::Pool.dataset(tasks.finish(), cluster)
}

fn nodes(rng: &mut Rng, rich: bool) -> Cluster {
    let group = |rng: &mut Rng, gpus, model| {
        (
            1 + rng.below(2),
            NodeGroup::new(8000 << rng.below(3), 16_384 << rng.below(2), gpus, model),
        )
    };
    let mut groups = [group(rng, 0, ""), group(rng, 2, "T4"), group(rng, 4, "A100")];
    groups[2].1.mig_gb = (rich && rng.chance(0.5)).then_some(40);
    Cluster::of_groups(groups)
}

fn pod(rng: &mut Rng, rich: bool) -> Shape {
    let base = Shape::cpu_only(1000 << rng.below(4), 2048 << rng.below(3));
    let mut shape = match rng.below(if rich { 5 } else { 4 }) {
        0 => base,
        1 => base.with_gpus(1 << rng.below(3), WHOLE_GPU),
        2 | 3 => base.with_gpus(1, [250, 400, 700][rng.below(3)]),
        _ => base.with_mig(
            1 + rng.below(2) as u16,
            MigRequest::parse(["1g.5gb+me", "2g.10gb", "3g.20gb"][rng.below(3)]).unwrap(),
        ),
    };
    shape.models.extend(rng.chance(0.2).then(|| "T4".to_owned()));
    shape.nodes += u32::from(rng.chance(0.1));
    shape
}

/// Each way of running that a family has.
pub fn variations(entry: &Entry) -> Vec<Settings> {
    let mut all = variations_of(Family::of(entry));
    if entry.name == crate::parts::custom::NAME {
        for backfill in ["none", "easy", "conservative", "any"] {
            let score =
                if matches!(Family::of(entry), Family::Placement) && backfill != "conservative" {
                    "spread"
                } else {
                    ""
                };
            let with =
                |order| Settings::of(&[("order", order), ("backfill", backfill), ("score", score)]);
            all.extend(["SJF", "WFP3"].map(with));
        }
    }
    all
}

fn variations_of(family: Family) -> Vec<Settings> {
    let pairs: &[_] = match family {
        Family::Batch => &[("ties", "instant"), ("ties", "per-event")],
        Family::Slurm => &[
            ("backfill", "on"),
            ("backfill", "off"),
            ("preempt", "partition"),
            ("max_jobs_per_user", "2"),
            ("bf_interval", "1"),
        ],
        Family::Pool => &[
            ("selection", "worst"),
            ("selection", "rand"),
            ("idle_timeout_s", "3"),
            ("fast_abort", "1.5"),
            ("category_mode", "max-throughput"),
            ("lifetime_s", "30"),
            ("factory", "on"),
            ("input_mb", "100"),
        ],
        Family::Sites => {
            let small = Settings::of(&[
                ("tasks", "80"),
                ("pilot_cores", "8"),
                ("seeds", "1"),
                ("background_jobs", "400"),
            ]);
            return [("predictor", "replay"), ("group.campus.count", "3"), ("pilot_hours", "0.5")]
                .map(|pair| small.overlaid(&Settings::of(&[pair])))
                .into();
        }
        Family::Kubernetes => {
            let scales = Settings::of(&[
                ("group.cpu-8c-16g.max", "3"),
                ("group.cpu-8c-16g.startup_s", "4"),
                ("group.cpu-8c-16g.idle_s", "2"),
            ]);
            let others = [
                ("fair_sharing", "off"),
                ("fair_sharing", "on"),
                ("unplaced", "drop"),
                ("outage_nodes", "2"),
            ];
            let outage = Settings::of(&[("outage_start_h", "0.01"), ("outage_hours", "0.005")]);
            return others
                .map(|pair| outage.overlaid(&Settings::of(&[pair])))
                .into_iter()
                .chain([scales])
                .collect();
        }
        Family::Workflow => &[("model", "classic"), ("model", "wf-gpu"), ("noise", "0.3")],
        Family::Placement => &[("unplaced", "queue"), ("unplaced", "drop"), ("tick_ms", "500")],
    };
    pairs.iter().map(|&pair| Settings::of(&[pair])).collect()
}

pub fn prepare(dataset: &Dataset, entry: &Entry, set: &Settings) -> Prepared {
    scenario::prepare(
        dataset,
        None,
        &RunSpec {
            set: set.clone(),
            seed: dataset.defaults.0.get("seed").map_or(0, |seed| seed.parse().unwrap()),
            ..RunSpec::of_policy(entry.name)
        },
    )
    .unwrap()
}

pub fn simulate(dataset: &Dataset, entry: &Entry, set: &Settings) -> (RunData, Report) {
    let finished =
        Running::new(prepare(dataset, entry, set), dataset, Default::default()).finish().unwrap();
    (finished.replay, finished.report)
}
