//! The log gives only a job's totals and its nodes. Where equal parts would have overfilled a node,
//! the parts were not equal: this moves CPUs between them, and marks the job as one that can spread.

use crate::model::slurm::Spread;
use crate::model::{Cluster, CompactSort, NodeIx, Run, Shape, ShapeId, Trace};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::Arc;

const CPU: i64 = 1000;

/// A part of a running job on several nodes.
#[derive(Clone, Copy)]
struct Tenant {
    attempt: usize,
    /// The least that has been free on the node since it started.
    slack: i64,
}

struct Sweep<'a> {
    run: &'a mut Run,
    /// By host.
    free: Vec<i64>,
    tenants: Vec<Vec<Tenant>>,
}

pub fn divide(trace: &mut Trace, cluster: &Cluster) {
    let Some(run) = trace
        .recorded
        .as_mut()
        .filter(|run| run.is_placed() && run.allocations.len() > run.attempts.len())
    else {
        return;
    };
    let sizes: FxHashMap<&str, i64> = cluster
        .nodes
        .iter()
        .map(|node| (node.name.as_str(), cluster.groups[node.group].cpu_milli))
        .collect();
    let free = trace
        .hosts
        .iter()
        .map(|host| sizes.get(host.as_str()).copied().unwrap_or(i64::MAX / 2))
        .collect();
    let changes: Vec<(bool, u32)> =
        run.changes().map(|(_, starts, attempt)| (starts, attempt as u32)).collect();
    let mut sweep =
        Sweep { run: Arc::make_mut(run), free, tenants: vec![Vec::new(); trace.hosts.len()] };
    let (workload, mut uneven) = (&trace.workload, BTreeSet::<ShapeId>::new());
    for (starts, attempt) in changes {
        sweep.enter(attempt as usize, starts);
        for position in 0..if starts { sweep.run.allocations_of(attempt as usize).len() } else { 0 }
        {
            let host = sweep.run.allocations_of(attempt as usize)[position].node();
            if sweep.free[host] >= 0 {
                continue;
            }
            // Those known to spread give way first, and then the latest.
            let shape_of = |tenant: &Tenant| workload[sweep.run.attempts[tenant.attempt].job].shape;
            let mut order: Vec<(ShapeId, usize)> = sweep.tenants[host]
                .iter()
                .rev()
                .map(|tenant| (shape_of(tenant), tenant.attempt))
                .collect();
            order.retain(|(shape, _)| !workload.shapes[shape.index()].has_equal_parts());
            order.sort_compactly_by_key(|(shape, _)| {
                workload.shapes[shape.index()].spread().is_none() && !uneven.contains(shape)
            });
            for (shape, other) in order {
                let memory_follows = workload.shapes[shape.index()]
                    .restriction
                    .as_ref()
                    .is_some_and(|only| only.memory_follows_cpus);
                if sweep.relieve(host, other, memory_follows) {
                    uneven.insert(shape);
                }
            }
        }
    }
    if !uneven.is_empty() {
        let shapes = &mut Arc::make_mut(&mut trace.workload).shapes;
        for shape in uneven {
            let_spread(&mut shapes[shape.index()]);
        }
    }
}

fn let_spread(shape: &mut Shape) {
    let nodes = shape.nodes;
    let [cpu_milli, memory_mib] =
        [shape.cpu_milli, shape.memory_mib].map(|each| each * i64::from(nodes));
    if let Some(only) = &mut shape.restriction {
        only.spread.get_or_insert(Spread {
            cpu_milli,
            memory_mib,
            gpus: 0,
            fewest_nodes: nodes,
            most_nodes: nodes,
        });
    }
}

impl Sweep<'_> {
    fn enter(&mut self, attempt: usize, starts: bool) {
        let parts = self.run.allocations_of(attempt);
        for part in parts {
            let (free, tenants) = (&mut self.free[part.node()], &mut self.tenants[part.node()]);
            *free += if starts { -part.cpu_milli } else { part.cpu_milli };
            if !starts {
                tenants.retain(|tenant| tenant.attempt != attempt);
                continue;
            }
            if parts.len() > 1 {
                tenants.push(Tenant { attempt, slack: *free });
            }
            for tenant in tenants {
                tenant.slack = tenant.slack.min(*free);
            }
        }
    }

    /// Moves CPUs of an attempt from an overfull host to its other hosts; true if any moved.
    fn relieve(&mut self, host: NodeIx, attempt: usize, memory_follows: bool) -> bool {
        let parts = self.run.allocations_of_mut(attempt);
        let Some(from) = parts.iter().position(|part| part.node() == host) else { return false };
        let before = parts[from].cpu_milli;
        for to in (0..parts.len()).filter(|&to| to != from) {
            let other = parts[to].node();
            let slack = self.tenants[other]
                .iter()
                .find(|tenant| tenant.attempt == attempt)
                .map_or(0, |tenant| tenant.slack);
            let moved = slack.min(-self.free[host]).min(parts[from].cpu_milli - CPU);
            if moved <= 0 {
                continue;
            }
            if memory_follows {
                let mib =
                    (i64::from(parts[from].memory_mib) * moved / parts[from].cpu_milli) as u32;
                (parts[from].memory_mib, parts[to].memory_mib) =
                    (parts[from].memory_mib - mib, parts[to].memory_mib.saturating_add(mib));
            }
            for (position, node, change) in [(from, host, -moved), (to, other, moved)] {
                parts[position].cpu_milli += change;
                self.free[node] -= change;
            }
            for tenant in &mut self.tenants[other] {
                tenant.slack -= moved;
            }
            for tenant in &mut self.tenants[host] {
                tenant.slack = tenant.slack.max(self.free[host].min(0));
            }
        }
        parts[from].cpu_milli < before
    }
}
