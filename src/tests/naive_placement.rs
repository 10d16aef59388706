//! The placement policies against versions with one plain queue, which score every node every time.

use super::cases::{Family, SEEDS, dataset, simulate};
use crate::kinds::registry;
use crate::model::{JobId, NodeGroup, RunData, Settings, Shape, Time};

#[derive(Clone)]
struct Node {
    hardware: NodeGroup,
    cpu: i64,
    memory: i64,
    gpus: Vec<i64>,
}

/// A job, its start, and each of its nodes with a mask of devices.
type Decision = (JobId, Time, Vec<(usize, u64)>);

impl Node {
    fn devices(&self, shape: &Shape) -> Option<u64> {
        let mut usable: Vec<usize> =
            (0..self.gpus.len()).filter(|&g| self.gpus[g] >= shape.gpu_milli.into()).collect();
        usable.sort_by_key(|&g| self.gpus[g]);
        let model_suits = shape.gpus == 0
            || shape.models.is_empty()
            || shape.models.contains(&self.hardware.model);
        let fits = model_suits && self.cpu >= shape.cpu_milli && self.memory >= shape.memory_mib;
        Some(usable.get(..shape.gpus.into()).filter(|_| fits)?.iter().map(|g| 1 << g).sum())
    }

    fn change(&mut self, shape: &Shape, devices: u64, sign: i64) {
        self.cpu += sign * shape.cpu_milli;
        self.memory += sign * shape.memory_mib;
        (0..self.gpus.len())
            .filter(|g| devices >> g & 1 == 1)
            .for_each(|g| self.gpus[g] += sign * i64::from(shape.gpu_milli));
    }

    fn score(&self, policy: &str, shape: &Shape, most_cpu: f64) -> f64 {
        let gpu_left =
            (self.gpus.iter().sum::<i64>() - i64::from(shape.gpus * shape.gpu_milli)) as f64;
        let cpu_left = (self.cpu - shape.cpu_milli) as f64;
        match policy {
            "first-fit" => 0.0,
            "best-fit" => {
                (100.0 * (1.0 - (0.5 * cpu_left / most_cpu + 0.5 * gpu_left / 4000.0))).floor()
            }
            "lrr" => {
                self.cpu as f64 / self.hardware.cpu_milli as f64
                    + self.memory as f64 / self.hardware.memory_mib as f64
            }
            other => panic!("no naive {other}"),
        }
    }
}

fn naive(policy: &str, RunData { workload, cluster, .. }: &RunData, drops: bool) -> Vec<Decision> {
    let node = |h: &NodeGroup| Node {
        hardware: h.clone(),
        cpu: h.cpu_milli,
        memory: h.memory_mib,
        gpus: vec![1000; h.gpus.into()],
    };
    let mut nodes: Vec<Node> =
        (0..cluster.nodes.len()).map(|index| node(cluster.hardware(index))).collect();
    let most_cpu = nodes.iter().map(|node| node.cpu).max().unwrap() as f64;
    let (mut decisions, mut queue): (Vec<Decision>, Vec<JobId>) = Default::default();
    for now in (0..2000).map(Time::seconds) {
        for (job, _, places) in
            decisions.iter().filter(|(job, start, _)| *start + workload[*job].runtime == now)
        {
            places
                .iter()
                .for_each(|&(node, devices)| nodes[node].change(workload.shape(*job), devices, 1));
        }
        queue.extend(workload.ids().filter(|&job| workload[job].submit == now));
        queue.retain(|&job| {
            let shape = workload.shape(job);
            let mut fitting: Vec<_> =
                (0..nodes.len()).filter_map(|n| Some((n, nodes[n].devices(shape)?))).collect();
            fitting.sort_by(|a, b| {
                nodes[b.0]
                    .score(policy, shape, most_cpu)
                    .total_cmp(&nodes[a.0].score(policy, shape, most_cpu))
            });
            let Some(places) = fitting.get(..shape.nodes as usize) else { return !drops };
            places.iter().for_each(|&(node, devices)| nodes[node].change(shape, devices, -1));
            decisions.push((job, now, places.to_vec()));
            false
        });
    }
    decisions
}

#[test]
fn each_equals_its_naive_version() {
    for name in ["first-fit", "best-fit", "lrr"] {
        for (seed, unplaced) in SEEDS.flat_map(|seed| [(seed, "queue"), (seed, "drop")]) {
            let set = Settings::of(&[("unplaced", unplaced)]);
            let (replay, _) = simulate(
                &dataset(Family::Placement, seed, false),
                registry::policy(name).unwrap(),
                &set,
            );
            let decision = |(index, attempt): (usize, &crate::model::Attempt)| {
                (
                    attempt.job,
                    attempt.start,
                    replay
                        .run
                        .allocations_of(index)
                        .iter()
                        .map(|part| (part.node(), part.devices))
                        .collect(),
                )
            };
            let actual: Vec<Decision> =
                replay.run.attempts.iter().enumerate().map(decision).collect();
            assert_eq!(
                actual,
                naive(name, &replay, unplaced == "drop"),
                "{name}, seed {seed}, {unplaced}"
            );
        }
    }
}
