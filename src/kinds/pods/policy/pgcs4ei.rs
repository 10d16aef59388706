//! ScheduleSimPy's PGCS4EI. Nodes are clustered into three size classes, each split by GPU model;
//! a job goes first-fit through them from the smallest class that suits it, on its own models only.

use super::ranking::{self, Candidate, NO_FIT};
use crate::kernel::Policy;
use crate::model::{Cluster, Demand, NodeGroup};
use crate::parts::{Entry, Setup};

pub const ENTRY: Entry = Entry {
    name: "pgcs4ei",
    about: "First fit through three classes of node size, small to large, never on the wrong GPU model.",
    params: &[],
    shared_params: super::PARAMS,
    build,
};

const CLASSES: usize = 3;
const ROUNDS: usize = 20;

fn build(setup: &Setup) -> Box<dyn Policy> {
    let (groups, class) = (&setup.cluster.groups, size_classes(setup.cluster));
    let members =
        |of: usize| (0..groups.len()).filter(|&group| class[group] == of).collect::<Vec<_>>();
    let size = |&group: &usize| (groups[group].cpu_milli, groups[group].memory_mib);
    let smallest =
        |of| members(of).into_iter().min_by_key(size).map(|group| (of, groups[group].clone()));
    let floors: Vec<(usize, NodeGroup)> = (0..CLASSES).filter_map(smallest).collect();
    let first_of_model = |group: usize| {
        members(class[group]).into_iter().find(|&other| groups[other].model == groups[group].model)
    };
    let turn: Vec<usize> = (0..groups.len())
        .map(|group| class[group] * groups.len() + first_of_model(group).unwrap_or(0))
        .collect();
    let score = move |node: &Candidate, job: &Demand| {
        let holds = |(_, floor): &&(usize, NodeGroup)| {
            floor.cpu_milli >= job.cpu_milli && floor.memory_mib >= job.memory_mib
        };
        let first_class = floors.iter().find(holds).map_or(0, |floor| floor.0);
        let is_tried = class[node.free.group] >= first_class && job.wants_model_of(node.free);
        if is_tried { -(turn[node.free.group] as f64) } else { NO_FIT }
    };
    ranking::policy(score, setup)
}

/// Each group's class, from small to large: k-means on CPU and memory, both scaled from 0 to 1.
fn size_classes(cluster: &Cluster) -> Vec<usize> {
    let scaled = |amount: fn(&NodeGroup) -> i64, group: &NodeGroup| {
        let amounts = || cluster.groups.iter().map(amount);
        let least = amounts().min().unwrap_or(0);
        super::fraction(amount(group) - least, amounts().max().unwrap_or(0) - least)
    };
    let points: Vec<[f64; 2]> = cluster
        .groups
        .iter()
        .map(|g| [scaled(|g| g.cpu_milli, g), scaled(|g| g.memory_mib, g)])
        .collect();
    let (sizes, mut class) = (cluster.group_sizes(), Vec::new());
    let mut centres = [[0.25; 2], [0.5; 2], [1.0; 2]];
    for _ in 0..ROUNDS {
        let distance = |point: &[f64; 2], centre: [f64; 2]| {
            (0..2)
                .map(|axis| (point[axis] - centre[axis]) * (point[axis] - centre[axis]))
                .sum::<f64>()
        };
        let nearest = |point| {
            super::first_best((0..CLASSES).map(|of| (-distance(point, centres[of]), of)))
                .unwrap_or(0)
        };
        class = points.iter().map(nearest).collect();
        for (of, centre) in centres.iter_mut().enumerate() {
            let members = || (0..points.len()).filter(|&group| class[group] == of);
            let nodes: usize = members().map(|group| sizes[group]).sum();
            if nodes > 0 {
                *centre = [0, 1].map(|axis| {
                    members().map(|group| points[group][axis] * sizes[group] as f64).sum::<f64>()
                        / nodes as f64
                });
            }
        }
        centres.sort_by(|a, b| (a[0] + a[1]).total_cmp(&(b[0] + b[1])));
    }
    class
}
