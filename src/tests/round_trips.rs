//! Every export that can be read opens again with the figures of its run, as far as it can hold them.

use crate::engine::{RunView, Session, read_file};
use crate::kinds::registry;
use crate::model::{Outcome, Settings};
use crate::report::Report;
use crate::scenario::{RunSpec, fitting_policies};
use rayon::prelude::*;

/// An example with more jobs adds only time.
const MOST_JOBS: usize = 10_000;
/// The others only draw.
const READABLE: [&str; 8] =
    ["jobs", "jobs-json", "attempts", "swf", "schedule", "event-log", "status-feed", "catalog"];

fn reopened(bytes: &[u8]) -> Session {
    let file = read_file("export", &mut &*bytes, 0, &Settings::default(), &mut |_| ()).unwrap();
    Session::of_files(vec![file]).unwrap()
}

/// Each figure that the export holds: its key, its value, and how far rounding or sampling may move it.
fn expected(export: &str, view: &RunView) -> Vec<(&'static str, Option<f64>, f64)> {
    let (report, data): (&Report, _) = (&view.report, &view.replay);
    let same = |keys: &[&'static str]| {
        Vec::from_iter(keys.iter().map(|&key| (key, report.value(key), 1e-6)))
    };
    let within = |key, slack: f64| vec![(key, report.value(key), slack)];
    let started = data.tries().iter().filter(|tries| tries.count > 0).count() as f64;
    let only_started = vec![("jobs", Some(started), 0.0)];
    let waits = same(&["mean_wait_s", "p95_wait_s", "max_wait_s"]);
    let span = data.run.span().to.as_seconds();
    // Where workers come and go, a run's utilization is of those that were there.
    let has_fixed_nodes = data.run.lives().is_empty();
    let figures = match export {
        "jobs" | "jobs-json" => {
            vec![same(&["jobs", "started", "finished", "failed", "makespan_s"]), waits]
        }
        "attempts" => {
            vec![only_started, same(&["finished", "failed", "attempts", "makespan_s"]), waits]
        }
        "swf" => {
            // It counts a wait from the submission to the last attempt, in whole seconds.
            let waits =
                data.rows().filter_map(|row| Some(row.start()? - data.workload[row.job].submit));
            let mean = waits.map(|wait| wait.as_seconds()).sum::<f64>() / started;
            vec![only_started, within("makespan_s", 2.0), vec![("mean_wait_s", Some(mean), 1.0)]]
        }
        "schedule" => vec![same(&["jobs", "finished", "nodes", "gpus"]), within("makespan_s", 1.0)],
        "event-log" => vec![
            same(&["jobs", "finished"]),
            within("makespan_s", span / 100.0 + 1.5),
            if has_fixed_nodes { within("utilization.cpu", 2.0) } else { Vec::new() },
        ],
        "status-feed" if data.cluster.count_only => vec![vec![("partitions", Some(1.0), 0.0)]],
        "status-feed" => vec![same(&["nodes", "gpus"])],
        _ => vec![same(&["jobs", "attempts"])],
    };
    figures.concat()
}

#[test]
fn every_readable_export_of_every_example_opens_again_with_the_same_figures() {
    let mut runs = Vec::new();
    for (_, example) in registry::examples() {
        let session = Session::of_example(example.name).unwrap();
        if session.dataset.trace().unwrap().workload.jobs.len() <= MOST_JOBS {
            let other = fitting_policies(&session.dataset).unwrap()[0].name;
            runs.extend(
                [example.policy, other].map(|policy| (example.name, policy, Settings::default())),
            );
        }
    }
    runs.dedup();
    let outage =
        Settings::of(&[("outage_nodes", "3"), ("outage_start_h", "20"), ("outage_hours", "5")]);
    runs.push(("slurm", "slurm", outage));
    let check = |(example, policy, set): &(&str, &str, Settings)| {
        let session = Session::of_example(example).unwrap();
        let spec = RunSpec { set: set.clone(), ..RunSpec::of_policy(policy) };
        let view = session.view(session.start(&spec).unwrap().finish().unwrap());
        let evicts = view.replay.run.attempts.iter().any(|it| it.outcome == Outcome::Evicted);
        assert!(set.is_empty() || evicts, "the outage evicts no job");
        let (mut faults, mut checked) = (Vec::new(), Vec::new());
        for export in READABLE.into_iter().filter(|export| view.offers(export)) {
            let again = reopened(&view.output(export, None).unwrap()).inspect();
            for (key, value, slack) in expected(export, &view) {
                let (Some(value), found) = (value, again.value(key)) else { continue };
                checked.push(export);
                if found.is_none_or(|found| (found - value).abs() > slack) {
                    faults.push(format!(
                        "{example}, {policy}, {export}: {key} is {found:?}, not {value}"
                    ));
                }
            }
        }
        (faults, checked)
    };
    let (faults, checked): (Vec<_>, Vec<_>) = runs.par_iter().map(check).unzip();
    assert!(faults.concat().is_empty(), "{:#?}", faults.concat());
    assert!(READABLE.iter().all(|export| checked.concat().contains(export)));
}
