use super::cases::{Family, dataset, prepare, variations};
use crate::engine::{Explaining, Running};
use crate::kinds::registry;
use std::collections::BTreeSet;

/// Slices of a few steps leave checkpoints everywhere, in the middle of passes too.
#[test]
fn every_replay_reaches_the_recorded_decision() {
    let mut causes = BTreeSet::new();
    for entry in registry::policies() {
        for (seed, set) in
            (0..3).flat_map(|seed| variations(entry).into_iter().map(move |set| (seed, set)))
        {
            let dataset = dataset(Family::of(entry), seed, true);
            let mut running =
                Running::new(prepare(&dataset, entry, &set), &dataset, Default::default())
                    .keeping_checkpoints(true);
            while !running.advance_by(70) {}
            let finished = running.finish().unwrap();
            let replay = &finished.replay;
            for job in replay.workload.ids() {
                let mut explaining = Explaining::new(replay, &finished.checkpoints, job).unwrap();
                while !explaining.advance(1000) {}
                let (told, case) = (
                    explaining.explanation(),
                    format!("{}, seed {seed}, {set:?}, {job:?}", entry.name),
                );
                assert_eq!(told.replay_matches, Some(true), "{case}");
                if let Some(first) = replay.run.attempts.iter().find(|attempt| attempt.job == job) {
                    let explained: f64 =
                        told.stretches.iter().map(|stretch| stretch.to_s - stretch.from_s).sum();
                    assert!(
                        (explained - (first.start - replay.workload[job].submit).as_seconds())
                            .abs()
                            < 1e-4,
                        "{case}: {told:?}"
                    );
                }
                causes.extend(told.stretches.into_iter().map(|stretch| stretch.cause));
            }
        }
    }
    for cause in [
        "a dependency",
        "a limit",
        "jobs ahead",
        "a reservation",
        "scattered GPUs",
        "its VM",
        "its inputs",
        "room on a worker",
    ] {
        assert!(causes.contains(cause), "no case waits for {cause}");
    }
}
