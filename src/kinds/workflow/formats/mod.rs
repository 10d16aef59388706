//! Workflow instances, and the schedules that go with them.

pub mod costs;
pub mod dag;
pub mod dax;
pub mod schedule;
pub mod wfformat;

use crate::model::workflow::{DagBuilder, File, TaskIx, Vm};
use crate::model::{Clock, Cluster, Error, Note, Result};
use crate::read::problems::Problems;
use crate::read::{Contents, Part, Role};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

const INSTANCE: Role = Role::One("instance");

/// About thirty years, and an exabyte.
const MAX_TIME: f64 = 1e9;
const MAX_SIZE: f64 = 1e18;

fn clamped(value: f64, most: f64, what: &'static str, problems: &mut Problems) -> Result<f64> {
    if value.is_nan() || value > most {
        return Err(Error::input(format!("{value:e} is not a {what} that a workflow could have")));
    }
    if value < 0.0 {
        problems.count("negative-value", what, "below zero, taken as 0", 0);
    }
    Ok(if value > 0.0 { value } else { 0.0 })
}

fn time(value: f64, problems: &mut Problems) -> Result<f64> {
    clamped(value, MAX_TIME, "run time", problems)
}

fn size(value: f64, problems: &mut Problems) -> Result<f64> {
    clamped(value, MAX_SIZE, "file size", problems)
}

/// A task without a run time takes a second, so that the workflow's shape still shows.
fn time_or_assumed(value: Option<f64>, problems: &mut Problems) -> Result<f64> {
    if value.is_none() {
        problems.count("no-run-time", "task", "without a run time, taken as 1 s", 0);
    }
    time(value.unwrap_or(1.0), problems)
}

/// `align_ID0000012` and `align7` are both of the type `align`.
fn kind_of(name: &str) -> &str {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.strip_suffix("ID").unwrap_or(stem).trim_end_matches(['_', '-', '.', ' '])
}

/// A task's files by name, with their sizes in bytes.
#[derive(Default)]
struct Uses<'a> {
    inputs: Vec<(&'a str, f64)>,
    outputs: Vec<(&'a str, f64)>,
}

/// Several tasks may write one name, with different sizes. A task reads what its parents wrote
/// under that name; any other input is there from the start.
fn connect_files(builder: &mut DagBuilder, mut uses: Vec<Uses>) {
    builder.edges.sort_unstable_by_key(|edge| (edge.1, edge.0));
    builder.edges.dedup();
    let mut written = FxHashMap::<&str, SmallVec<[(TaskIx, usize); 1]>>::default();
    written.reserve(uses.iter().map(|uses| uses.outputs.len()).sum());
    for (task, Uses { outputs, .. }) in uses.iter().enumerate() {
        for &(name, size) in outputs {
            let versions = written.entry(name).or_default();
            if versions.last().is_none_or(|version| version.0 != task) {
                versions.push((task, builder.add_output(task, size)));
            }
        }
    }
    let DagBuilder { dag, edges, .. } = builder;
    let mut by_child = edges.chunk_by(|a, b| a.1 == b.1).peekable();
    for (task, Uses { inputs, .. }) in uses.iter_mut().enumerate() {
        let parents = by_child.next_if(|edges| edges[0].1 == task).unwrap_or_default();
        inputs.sort_by_key(|input| input.0);
        inputs.dedup_by_key(|input| input.0);
        dag.tasks[task].inputs.reserve(inputs.len());
        for &(name, size) in inputs.iter() {
            let (read, versions) =
                (&mut dag.tasks[task].inputs, written.get(name).into_iter().flatten());
            let known = read.len();
            read.extend(
                versions.filter(|v| parents.binary_search(&(v.0, task)).is_ok()).map(|v| v.1),
            );
            if read.len() == known {
                read.push(dag.files.len());
                dag.files.push(File { size, ..File::default() });
            }
        }
    }
    dag.in_bytes = true;
}

/// Without machines of its own, it gets the reference platform.
fn instance(
    builder: DagBuilder,
    clock: Clock,
    vms: Option<Cluster>,
    problems: Problems,
) -> Result<Contents> {
    let mut problems = problems.finish(true, "tasks")?;
    problems.extend(vms.is_none().then(|| {
        Note::new("assumed-cluster", "no machines were given: assumed four VMs of speed 1, 1.5, 2 and 3, joined at 12.5 MB/s and free of charge")
    }));
    let trace = builder.finish(clock, clock == Clock::Slots)?;
    let cluster = Some(Arc::new(vms.unwrap_or_else(Vm::reference_platform)));
    Ok(Contents::new(Part::Jobs { trace, policy: "heft", cluster }, problems))
}
