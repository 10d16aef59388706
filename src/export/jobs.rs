//! A run's jobs as CSV.

use super::Export;
use crate::model::{Allocation, Fate, Replay, Result, Span, Time};
use std::borrow::Cow;
use std::io::Write;

pub const EXPORT: Export = Export {
    name: "jobs",
    about: "Each job's times and nodes",
    extension: "csv",
    applies: |replay| !replay.workload.jobs.is_empty(),
    write,
};

const HEADER: [&str; 11] = [
    "id", "submit_s", "start_s", "end_s", "nodes", "wait_s", "outcome", "attempts", "user", "cpus",
    "gpus",
];

/// Stops a spreadsheet from taking a name for a formula.
pub fn as_text(cell: &str) -> Cow<'_, str> {
    let is_formula =
        cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}").into() } else { cell.into() }
}

/// One row for each job, in order of submission, with its last attempt. Dropped jobs have no times.
fn write(replay: &Replay, out: &mut dyn Write) -> Result<()> {
    let Replay { workload, cluster, run } = replay;
    // By job: its last attempt, the first one's wait, and how many there were.
    let mut attempts = vec![(None, None, 0u32); workload.jobs.len()];
    for (index, attempt) in run.attempts.iter().enumerate() {
        let (last, wait, count) = &mut attempts[attempt.job.index()];
        (*last, *wait, *count) = (Some(index), wait.or(Some(attempt.wait())), *count + 1);
    }
    let mut fates = vec![None; workload.jobs.len()];
    run.unstarted.iter().for_each(|left| fates[left.job.index()] = Some(left.fate));

    let mut csv = csv::Writer::from_writer(out);

    csv.write_record(HEADER)?;
    for job in workload.ids() {
        let (last, wait, count) = attempts[job.index()];
        let seconds =
            |time: Option<Time>| time.map(|time| time.as_seconds().to_string()).unwrap_or_default();
        let span: Option<Span> = last.map(|index| run.attempts[index].span());
        let mut nodes: Vec<_> = last
            .into_iter()
            .flat_map(|index| run.allocations_of(index))
            .map(Allocation::node)
            .collect();
        nodes.dedup();
        let names: Vec<&str> =
            nodes.iter().filter_map(|&node| Some(cluster.nodes.get(node)?.name.as_str())).collect();
        let names = names.join(" ");
        let outcome = match (fates[job.index()], last) {
            (None, Some(index)) => run.attempts[index].outcome.describe(),
            (None | Some(Fate::NeverStarted), _) => "never started",
            (Some(_), _) => "dropped",
        };
        let shape = workload.shape(job);
        // A workflow's task takes a GPU wherever it finds one.
        let taken =
            last.filter(|_| workload.workflow.is_some()).map(|index| run.amounts_of(index)[2]);
        let gpu_milli = taken.unwrap_or(shape.total_gpu_milli());
        let row: [&str; HEADER.len()] = [
            &as_text(workload.name(job)),
            &seconds(Some(workload[job].submit)),
            &seconds(span.map(|span| span.from)),
            &seconds(span.map(|span| span.to)),
            &as_text(&names),
            &seconds(wait),
            outcome,
            &count.to_string(),
            &as_text(workload.user(job)),
            &(shape.cpu_milli as f64 * f64::from(shape.nodes) / 1000.0).to_string(),
            &(gpu_milli as f64 / 1000.0).to_string(),
        ];
        csv.write_record(row)?;
    }
    Ok(csv.flush()?)
}
