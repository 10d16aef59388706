use super::cases::{Family, SEEDS, dataset, prepare, simulate, variations};
use crate::kinds::{Dataset, Subject, registry};
use crate::model::{ClusterData, Outcome, Settings, Time};
use crate::parts::Entry;
use std::sync::Arc;

fn for_every_case(mut check: impl FnMut(&Dataset, &Entry, &Settings, &str)) {
    for entry in registry::policies() {
        // The textbook policies run on Slurm's nodes as well as on a pool.
        let families = [Family::of(entry)]
            .into_iter()
            .chain((Family::of(entry) == Family::Batch).then_some(Family::Slurm));
        // A search takes a thousand times as long as the others.
        let seeds = SEEDS.step_by(if entry.name == "grasp" { 15 } else { 1 });
        for (family, seed) in
            families.flat_map(|family| seeds.clone().map(move |seed| (family, seed)))
        {
            let dataset = dataset(family, seed, true);
            for set in variations(entry) {
                check(&dataset, entry, &set, &format!("{}, seed {seed}, {set:?}", entry.name));
            }
        }
    }
}

#[test]
fn every_policy_passes_the_audit() {
    let (mut evictions, mut instances) = (0, 0);
    for_every_case(|dataset, entry, set, case| {
        let (replay, report) = simulate(dataset, entry, set);
        assert_eq!(report.value("violations"), Some(0.0), "{case}: {:?}", report.problems);
        assert_eq!(
            report.value("finished").unwrap() + report.value("dropped").unwrap(),
            80.0,
            "{case}"
        );
        assert!(
            report.value("lower_bound.makespan_s").is_none_or(|bound| set.0.contains_key("noise")
                || report.value("makespan_s") >= Some(bound - 1e-4)),
            "{case}"
        );
        if let Some(study) = replay.run.annex.study() {
            // The formula that the other seeds use agrees with the kernel.
            let end = replay
                .run
                .attempts
                .iter()
                .map(|a| a.end)
                .max()
                .filter(|_| replay.run.unstarted.is_empty());
            assert_eq!(study.trials[0].completion, end, "{case}");
        }
        evictions += replay.run.attempts.iter().filter(|a| a.outcome == Outcome::Evicted).count();
        instances += replay.run.allocations.iter().filter(|part| part.slices != 0).count();
    });
    assert!(evictions > 100 && instances > 100, "the cases do not cover evictions and MIG");
}

#[test]
fn shifting_all_times_shifts_the_result() {
    // Whole days, because Slurm rounds its bookings to the clock.
    let by = Time::seconds(12 * 86_400);
    for_every_case(|dataset, entry, set, case| {
        // A factory's cycles, and a site's warm-up, count from time zero.
        if Family::of(entry) == Family::Sites || set.0.contains_key("factory") {
            return;
        }
        let mut later = dataset.clone();
        let Subject::Simulable(input) = &mut later.subject else { unreachable!() };
        let cluster = Arc::make_mut(&mut input.cluster);
        let workers = if let ClusterData::Pool(workers) = &mut cluster.data {
            workers.values_mut().collect()
        } else {
            Vec::new()
        };
        for worker in workers {
            (worker.joins, worker.leaves) =
                (worker.joins + by, worker.leaves.map(|(time, why)| (time + by, why)));
        }
        Arc::make_mut(&mut input.trace.workload).jobs.iter_mut().for_each(|job| job.submit += by);
        for outage in &mut cluster.outages {
            (outage.span.from, outage.span.to) = (outage.span.from + by, outage.span.to + by);
        }
        let mut expected = (*simulate(dataset, entry, set).0.run).clone();
        expected.shift(by);
        assert_eq!(*simulate(&later, entry, set).0.run, expected, "{case}");
    });
}

#[test]
fn pausing_and_resuming_from_a_checkpoint_changes_nothing() {
    for_every_case(|dataset, entry, set, case| {
        let mut simulation = prepare(dataset, entry, set).simulation();
        let mut pauses = 0;
        while !simulation.advance(1) {
            pauses += 1;
            if pauses % 97 == 0 {
                simulation = simulation.clone();
            }
        }
        assert_eq!(simulation.finish().unwrap(), *simulate(dataset, entry, set).0.run, "{case}");
    });
}
