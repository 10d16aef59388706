//! Figures, findings and pictures, worked out from results alone: nothing here knows the kernel.

mod audit;
mod backtest;
mod charts;
pub mod compare;
mod digest;
mod evidence;
mod figures;
mod findings;
mod metric;
pub mod pool;
mod records;
mod slurm;
pub mod status;
mod status_findings;
pub mod waste;
pub mod workflow;

pub use audit::audit;
pub use charts::run_charts;
pub use digest::digest;
pub use evidence::evidence;
pub use figures::range_figures;
pub use records::{boards, partition_boards, record_charts, tally_board};
pub use slurm::against_baseline;

use crate::model::{Clock, Dataset, Replay, Report};

/// What the input says by itself.
pub fn inspect(dataset: &Dataset) -> Report {
    let mut report = Report { problems: dataset.problems.clone(), ..Report::default() };
    // Beside a record, any jobs are made up.
    if let (Some(trace), None) = (&dataset.trace, &dataset.record) {
        figures::of_workload(&trace.workload, &mut report);
    }
    if let Some(replay) = dataset.recorded() {
        figures::of_history(&replay, &mut report);
        findings::of_history(&replay, &mut report);
        workflow::of_schedule(&replay, false, &mut report);
        pool::of_run(&replay, &mut report);
        slurm::report(&replay, &mut report);
        report
            .findings
            .extend(slurm::generous_limits(&replay).filter(|_| replay.run.stagings.is_empty()));
    }
    if let Some(cluster) = &dataset.stated_cluster() {
        dataset
            .trace
            .iter()
            .for_each(|trace| workflow::of_instance(&trace.workload, cluster, &mut report));
        figures::of_cluster(cluster, dataset.trace.is_none(), &mut report);
    }
    for (name, count) in
        dataset.tallies.iter().flat_map(|tally| &tally.1).filter(|_| dataset.trace.is_none())
    {
        metric::COUNT.add_as(&mut report, name, *count);
    }
    if let Some(record) = &dataset.record {
        records::report(record, &mut report);
    }
    report
}

/// What a simulation gave. `history` is the recorded run of the same jobs, if there is one.
pub fn summarise(replay: &Replay, history: Option<&Replay>) -> Report {
    let mut report = Report { digest: Some(digest(&replay.run)), ..Report::default() };
    figures::of_workload(&replay.workload, &mut report);
    match replay.workload.clock {
        Clock::Load => waste::of_packing(replay, &mut report),
        _ => figures::of_simulation(replay, &mut report),
    }
    if waste::applies(replay) {
        waste::power_figures(replay, &mut report);
    }
    workflow::of_schedule(replay, true, &mut report);
    workflow::of_instance(&replay.workload, &replay.cluster, &mut report);
    figures::of_cluster(&replay.cluster, false, &mut report);
    let violations = audit(replay, true);
    metric::VIOLATIONS.add(&mut report, violations.count as f64);
    report.problems.extend(violations.examples);
    findings::of_simulation(replay, &mut report);
    pool::of_run(replay, &mut report);
    slurm::report(replay, &mut report);
    report
        .findings
        .extend(replay.workload.slurm.as_ref().and_then(|_| slurm::generous_limits(replay)));
    match history {
        Some(imported) if imported.workload.workflow.is_some() => {
            workflow::against_import(imported, &mut report)
        }
        Some(log) if log.workload.pool.is_some() => {
            backtest::compare_pool(replay, log, &mut report)
        }
        Some(log) if replay.workload.clock != Clock::Load => {
            backtest::compare(replay, &log.workload, &log.run, &mut report)
        }
        _ => {}
    }
    report
}
