//! What a record says of a job's request beyond its totals: how it divides over nodes, what else it
//! needs, and what it waits for.

use super::log::Record;
use super::submit_line::SubmitLine;
use crate::kinds::slurm::formats::config::syntax::{self, Tres};
use crate::model::slurm::{Interruption, Particulars, Restriction, SlurmJobs, Spread};
use crate::model::{JobState, MAX_NODES, Result, Shape};
use crate::read::budget::Budget;
use crate::read::job_log;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

/// Options that change scheduling and are not modelled.
const UNMODELLED: [&str; 7] =
    ["time-min", "prefer", "deadline", "contiguous", "switches", "spread-job", "distribution"];

pub const SEVERAL_QOS: &str = "a job's further QOS";

/// The totals that a job asked for and was given. Records that agree in them may share one.
#[derive(Default)]
pub struct Request {
    pub asked: Tres,
    pub given: Tres,
    /// Of the first record that says little more: its partition, its count of hosts, and its shape.
    plain: OnceCell<(String, usize, Shape)>,
}

impl Request {
    pub fn new(asked: Tres, given: Tres) -> Rc<Request> {
        Rc::new(Request { asked, given, plain: OnceCell::new() })
    }
}

/// The shape of a record that names so many hosts, and the options that `note` reads.
pub fn read<'a>(
    record: &'a Record,
    hosts: usize,
    budget: &mut Budget,
) -> Result<(Cow<'a, Shape>, String)> {
    let (line, plain) = (SubmitLine::parse(record.submit_line), &record.request.plain);
    let further = [record.constraints, record.reservation, record.licences];
    let is_plain = line.is_bare() && further.iter().all(|text| text.is_empty());
    let options = remaining_options(&line, &record.id);
    if let Some((partition, count, shape)) = plain.get()
        && is_plain
        && (*count, &**partition) == (hosts, record.partition)
    {
        return Ok((Cow::Borrowed(shape), options));
    }
    let mut shape = equal_parts(record, hosts)?;
    refine(&mut shape, record, &line, budget)?;
    if is_plain {
        plain.get_or_init(|| (record.partition.into(), hosts, shape.clone()));
    }
    Ok((Cow::Owned(shape), options))
}

/// Most are empty, and those need no memory of their own.
fn shared(text: &str) -> Arc<str> {
    if text.is_empty() { Arc::default() } else { text.into() }
}

/// What it was given, or else asked for, spread evenly over its nodes.
fn equal_parts(record: &Record, hosts: usize) -> Result<Shape> {
    let Request { asked, given, .. } = &*record.request;
    let nodes = if hosts > 0 {
        hosts as f64
    } else {
        given.nodes.or(asked.nodes).unwrap_or(1.0).clamp(1.0, MAX_NODES as f64)
    };
    let each = |total: Option<f64>, scale: f64| total.map(|total| (total * scale / nodes) as i64);
    let cpu_milli = each(given.cpus.or(asked.cpus), 1000.0).unwrap_or(1000);
    let gpus = (given.gpus().or(asked.gpus()).unwrap_or(0.0) / nodes).ceil() as i64;
    let shape =
        Shape::cpu_only(cpu_milli, each(given.memory_mib.or(asked.memory_mib), 1.0).unwrap_or(0))
            .with_gpu_milli(gpus * 1000)?;
    let restriction = Restriction {
        partitions: syntax::split_list(record.partition).map(String::from).collect(),
        features: shared(record.constraints),
        asked_cpu_milli: each(asked.cpus, 1000.0).filter(|&asked| asked < cpu_milli),
        ..Restriction::default()
    };
    Ok(Shape {
        nodes: nodes as u32,
        models: asked.gpu_types.clone(),
        restriction: Some(Box::new(restriction)),
        ..shape
    })
}

/// `shape` has the record's totals in equal parts.
fn refine(
    shape: &mut Shape,
    record: &Record,
    line: &SubmitLine,
    budget: &mut Budget,
) -> Result<()> {
    let Request { asked, given, .. } = &*record.request;
    let spread = spread(shape, record, line);
    let Some(only) = &mut shape.restriction else { return Ok(()) };
    only.reservation = shared(record.reservation);
    only.task_cpu_milli = match line.count("cpus-per-task") {
        Some(cpus) => Some(i64::from(cpus) * 1000),
        None => (line.has("ntasks") || line.has("ntasks-per-node")).then_some(1000),
    }
    .filter(|&task| task <= shape.cpu_milli && spread.is_none_or(|all| all.cpu_milli % task == 0));
    // Memory for each node would have grown with the nodes.
    let is_same_on_more_nodes =
        asked.nodes.is_some() && asked.nodes < given.nodes && asked.memory_mib == given.memory_mib;
    only.memory_follows_cpus = line.has("mem-per-cpu") || is_same_on_more_nodes;
    only.has_one_node = line.count("ntasks") == Some(1) || line.count("nodes") == Some(1);
    only.has_tasks_per_node = line.has("ntasks-per-node");
    only.has_equal_parts = only.has_tasks_per_node || (only.has_one_node && line.has("ntasks"));
    only.spread = spread;
    only.billing = given.billing.or(asked.billing).map(|billing| billing as u32);
    only.counted = if given.counted.is_empty() { &asked.counted } else { &given.counted }.clone();
    let named =
        line.get("licenses").into_iter().chain([record.licences]).flat_map(syntax::split_list);
    for (name, count) in named.filter_map(syntax::licence) {
        let name = format!("license/{name}");
        if only.counted.iter().all(|known| known.0 != name) {
            only.counted.push((name, count));
        }
    }
    // The log names only the partition in which it ran.
    let partitions = || syntax::split_list(line.get("partition").unwrap_or_default());
    if only.partitions.len() == 1 && partitions().any(|name| name == only.partitions[0]) {
        let others: Vec<String> =
            partitions().filter(|&name| name != only.partitions[0]).map(String::from).collect();
        only.partitions.extend(others);
    }
    let mut hosts = |option| match line.get(option) {
        Some(list) if !list.contains('/') => syntax::host_list(list, budget),
        _ => Ok(Vec::new()),
    };
    (only.hosts, only.barred_hosts) = (hosts("nodelist")?, hosts("exclude")?);
    if only.hosts.len() < shape.nodes as usize {
        only.hosts.clear();
    }
    Ok(())
}

fn remaining_options(line: &SubmitLine, id: &str) -> String {
    let throttle = [id, line.get("array").unwrap_or_default()]
        .into_iter()
        .find_map(|text| text.split_once(['%']));
    if throttle.is_none() && line.is_bare() {
        return String::new();
    }
    let mut options = Vec::from_iter(
        throttle.map(|(_, most)| format!("--array=%{}", most.trim_end_matches(']'))),
    );
    options.extend(line.is_interactive.then(|| "--no-requeue".into()));
    options
        .extend(line.get("qos").filter(|qos| qos.contains(',')).map(|qos| format!("--qos={qos}")));
    let kept = ["nice", "requeue", "no-requeue", "dependency"].into_iter().chain(UNMODELLED);
    options.extend(kept.filter_map(|name| Some(format!("--{name}={}", line.get(name)?))));
    if options.is_empty() { String::new() } else { format!("sbatch {}", options.join(" ")) }
}

/// A job's parts may differ if it asked for tasks and not for nodes, if it got more nodes than it
/// asked for, or if its totals do not divide by its nodes.
fn spread(shape: &Shape, record: &Record, line: &SubmitLine) -> Option<Spread> {
    let (Request { asked, given, .. }, nodes) = (&*record.request, shape.nodes);
    let cpus = given.cpus.or(asked.cpus)? as u32;
    let gpus = given.gpus().or(asked.gpus()).unwrap_or(0.0) as u32;
    let fewest_nodes = asked.nodes.map_or(nodes, |asked| (asked as u32).clamp(1, nodes));
    let has_node_count = line.has("nodes") || line.has("nodelist");
    let tasks = line.count("ntasks").filter(|&tasks| tasks > 1);
    let is_uneven = !cpus.is_multiple_of(nodes) || !gpus.is_multiple_of(nodes);
    if line.has("ntasks-per-node") && !is_uneven || line.has("exclusive") || cpus < nodes {
        return None;
    }
    // GPUs count for each node or in all, which the log tells only for the nodes that the job had.
    let (fewest_nodes, most_nodes) = match tasks {
        _ if gpus > 0 || has_node_count => (nodes, nodes),
        Some(tasks) => (fewest_nodes, tasks.max(nodes)),
        None if fewest_nodes < nodes => (fewest_nodes, cpus),
        None => (nodes, nodes),
    };
    let is_free =
        fewest_nodes < most_nodes || (nodes > 1 && tasks.is_some_and(|tasks| tasks > nodes));
    (is_free || is_uneven).then(|| Spread {
        cpu_milli: i64::from(cpus) * 1000,
        memory_mib: given.memory_mib.or(asked.memory_mib).unwrap_or(0.0) as i64,
        gpus: if !gpus.is_multiple_of(nodes) && gpus > nodes { gpus } else { 0 },
        fewest_nodes,
        most_nodes,
    })
}

/// Notes what one record of the job at this row says.
pub fn note(jobs: &mut SlurmJobs, row: u32, record: &job_log::Record) {
    let (line, known) = (SubmitLine::parse(record.options), jobs.particulars(row));
    let never_started = record.start.is_none() && known.interruption.is_none();
    let particulars = Particulars {
        nice: line.get("nice").map_or(0, |nice| nice.parse().unwrap_or(100)),
        requeues: if line.has("no-requeue") {
            Some(false)
        } else {
            line.has("requeue").then_some(true)
        },
        never_started,
        never_eligible: never_started
            && (record.held || (record.eligible.is_none() && line.has("dependency"))),
        interruption: match record.state {
            Some(JobState::Preempted) => Some(Interruption::Preempted),
            Some(JobState::NodeFail) => Some(Interruption::NodeFailed),
            Some(JobState::Requeued) => Some(Interruption::Requeued),
            _ => known.interruption,
        },
    };
    if particulars != known {
        jobs.particulars.insert(row, particulars);
    }
    if let Some(most @ 1..) =
        line.get("array").and_then(|most| most.trim_start_matches('%').parse::<u32>().ok())
        && let Some((array, _)) = record.name.split_once('_')
    {
        jobs.throttles.entry(array.to_owned()).or_insert(most);
    }
    if let Some(dependency) = line.get("dependency") {
        jobs.stated_dependencies.insert(row, dependency.to_owned());
    }
    for option in UNMODELLED.into_iter().filter(|option| line.has(option)) {
        jobs.unmodelled.insert(format!("--{option}"));
    }
    if line.has("qos") {
        jobs.unmodelled.insert(SEVERAL_QOS.into());
    }
    if record.name.contains('+') {
        jobs.unmodelled.insert("heterogeneous jobs' common start".into());
    }
    if record.shape.restriction.as_ref().is_some_and(|only| only.features.contains(['[', '*'])) {
        jobs.unmodelled.insert("counts and brackets in constraints".into());
    }
}
