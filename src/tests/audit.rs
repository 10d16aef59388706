//! The audit must be able to fail: each kind of damage to a sound run is caught.

use super::cases::{Family, dataset, simulate};
use crate::analysis::audit;
use crate::kinds::registry;
use crate::model::*;
use std::sync::Arc;

fn audit(data: &RunData) -> audit::Violations {
    audit::of_simulation(data, registry::KINDS[Family::Placement as usize].faults(data))
}

fn catches(expected: &str, damage: impl Fn(&mut Run, &mut Workload, &mut Cluster)) {
    let (mut replay, _) = simulate(
        &dataset(Family::Placement, 1, false),
        registry::policy("best-fit").unwrap(),
        &Settings::default(),
    );
    assert_eq!(audit(&replay).count, 0);
    damage(
        Arc::make_mut(&mut replay.run),
        Arc::make_mut(&mut replay.workload),
        Arc::make_mut(&mut replay.cluster),
    );
    let found = audit(&replay).examples;
    assert!(found.iter().any(|note| note.message.contains(expected)), "{expected}: {found:?}");
}

#[test]
fn order_and_accounting() {
    catches("starts before it may", |run, _, _| run.shift(Time(-1)));
    catches("not accounted for", |run, _, _| run.attempts[3].outcome = Outcome::Evicted);
    catches("does not run for its run time", |run, _, _| {
        run.attempts[3].end = run.attempts[3].start
    });
    catches("before a parent", |run, jobs, _| {
        jobs.dependencies.push((run.attempts[9].job, run.attempts[0].job))
    });
}

#[test]
fn capacity_and_requests() {
    catches("beyond its capacity", |_, _, cluster| {
        cluster.groups.iter_mut().for_each(|group| group.cpu_milli /= 4)
    });
    catches("beyond its capacity", |_, _, cluster| {
        cluster.groups.iter_mut().for_each(|group| group.memory_mib /= 4)
    });
    catches("does not hold what it asked for", |run, _, _| run.allocations[0].cpu_milli -= 1);
    catches("does not hold what it asked for", |_, _, cluster| {
        cluster.groups[1].model = "P100".into()
    });
    catches("is down", |_, _, cluster| {
        cluster.outages.push(Outage { node: 2, span: Span::new(Time::ZERO, Time::NEVER) })
    });
}

#[test]
fn one_overfull_gpu_on_a_node_with_room() {
    catches("beyond its capacity", |run, _, _| {
        run.allocations
            .iter_mut()
            .filter(|part| part.devices.count_ones() == 1)
            .for_each(|part| part.devices = 1)
    });
}
