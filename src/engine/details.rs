//! Cards: the facts about one job, node or range.

use super::stage::Stage;
use crate::analysis::{self, workflow::Schedule};
use crate::model::pool::Request;
use crate::model::units::{self, counted};
use crate::model::{Clock, JobId, Mark, Replay, Span, Time, TrackIx, Via};
use crate::protocol::{Card, Selection};
use std::collections::BTreeMap;

/// The most nodes, jobs or attempts that a card lists.
const LISTED: usize = 6;

type Facts = Vec<(String, String)>;

pub fn describe(stage: &Stage, selection: Selection, time: Time) -> Option<Card> {
    match selection {
        Selection::Job(job) => job_card(stage, job),
        Selection::Node(node) => node_card(stage, node as usize, time),
        Selection::Range(span) => Some(range_card(&stage.replay, span)),
    }
}

/// The job whose bar is nearest to the middle of `near`, or else the node.
pub fn probe(stage: &Stage, track: TrackIx, near: Span, at: f32) -> Option<Card> {
    let time = near.from + near.length().scaled(0.5);
    let bars = stage
        .timeline
        .bars(track, near)
        .filter(|(_, _, band)| (band.offset..=band.offset + band.size).contains(&at));
    let distance = |span: &Span| (span.from - time).max(time - span.to + Time(1)).max(Time::ZERO);
    match bars.min_by_key(|(_, span, _)| distance(span)) {
        Some((attempt, ..)) => job_card(stage, stage.replay.run.attempts[attempt].job),
        None => node_card(stage, stage.timeline.row_of(track)?, time),
    }
}

/// The job of that name, or else the first whose name or user contains it.
pub fn find(stage: &Stage, text: &str) -> Option<Card> {
    let (workload, text) = (&stage.replay.workload, text.trim());
    let exact = workload.ids().find(|&job| workload.name(job).eq_ignore_ascii_case(text));
    let partial = || {
        workload
            .ids()
            .find(|&job| workload.name(job).contains(text) || workload.user(job).contains(text))
    };
    job_card(stage, exact.or_else(partial)?)
}

fn listed(mut items: Vec<String>) -> String {
    if items.len() > LISTED {
        items[LISTED - 1] = format!("and {} more", items.len() - LISTED + 1);
        items.truncate(LISTED);
    }
    items.join(", ")
}

fn job_card(stage: &Stage, job: JobId) -> Option<Card> {
    let Replay { workload, run, cluster } = &stage.replay;
    let (details, clock) = (workload.jobs.get(job.index())?, workload.clock);
    let mut facts = Facts::new();
    let mut add = |label: &str, value: String| {
        facts.extend((!value.is_empty()).then(|| (label.to_owned(), value)))
    };
    add(workload.user_label, workload.user(job).to_owned());
    let dag = workload.workflow.as_ref().map(|workflow| &workflow.dag);
    let [parents, children] =
        dag.map_or([&[][..]; 2], |dag| [&dag.parents[job.index()], &dag.children[job.index()]]);
    let names = |edges: &[(usize, f64)]| {
        listed(edges.iter().map(|edge| workload.name(JobId(edge.0 as u32)).to_owned()).collect())
    };
    add("Parents", names(parents));
    add("Children", names(children));
    if dag.is_none() {
        add("Asks for", workload.describe_request(job));
    }
    if stage.critical.get(job.index()) == Some(&true) {
        add("Critical", "any delay here delays the end".into());
    }
    if details.estimate > details.runtime {
        add("Time limit", clock.length(details.estimate));
    }
    if !workload.lacks_waits {
        add("Submitted", clock.instant(details.submit));
    }
    let attempts: Vec<usize> =
        (0..run.attempts.len()).filter(|&index| run.attempts[index].job == job).collect();
    for &index in attempts.iter().rev().take(LISTED).rev() {
        let attempt = &run.attempts[index];
        if workload.has_waits() {
            add("Waited", clock.length(attempt.wait()));
        }
        if clock != Clock::Load {
            let how = match attempt.via {
                Via::Backfilled => ", ahead of an earlier job",
                Via::Planned => ", as booked",
                Via::Recorded | Via::InOrder => "",
            };
            add("Started", clock.instant(attempt.start) + how);
            add(
                "Ran",
                format!(
                    "{}, {}",
                    clock.length(attempt.span().length()),
                    attempt.outcome.describe()
                ),
            );
        }
        if workload.pool.is_some() {
            add(
                "Given",
                Request {
                    asks: run.allocations_of(index)[0].pool_amounts().map(Some),
                    ..Request::default()
                }
                .describe(),
            );
        }
        let [read, compute, write] = run.phases_of(index).map(|phase| phase.length());
        if read + write > Time::ZERO {
            [("Reading", read), ("Computing", compute), ("Writing", write)]
                .into_iter()
                .for_each(|(label, time)| add(label, clock.length(time)));
            let store = run.annex.stores.get(job.index());
            add("Outputs on", store.map(|&vm| cluster.nodes[vm].name.clone()).unwrap_or_default());
        }
        let places =
            run.allocations_of(index).iter().filter(|_| !cluster.pooled).filter_map(|part| {
                let devices: Vec<String> =
                    part.device_list().map(|device| device.to_string()).collect();
                let slices = match part.slices {
                    0 => String::new(),
                    mask => format!(", MIG slices {} to {}", mask.trailing_zeros(), mask.ilog2()),
                };
                let gpus = if devices.is_empty() {
                    String::new()
                } else {
                    format!(" (GPU {}{slices})", devices.join(" "))
                };
                Some(cluster.nodes.get(part.node())?.name.clone() + &gpus)
            });
        add("On", listed(places.collect()));
    }
    let left = run.unstarted.iter().find(|left| left.job == job);
    if let Some(left) = left {
        add("Never started", left.fate.describe().to_owned());
    }
    let bars = attempts.iter().flat_map(|&index| marks(stage, index));
    let spans = attempts
        .iter()
        .map(|&index| Span::new(run.attempts[index].queued, run.attempts[index].end));
    let span = spans.chain(left.map(|left| left.span)).reduce(Span::union);
    Some(Card {
        selection: Selection::Job(job),
        title: format!(
            "{} {}",
            if dag.is_some() || workload.pool.is_some() { "Task" } else { "Job" },
            workload.name(job)
        ),
        arrows: arrows(stage, job, parents, children),
        facts,
        span,
        marks: bars.collect(),
    })
}

fn marks(stage: &Stage, attempt: usize) -> impl Iterator<Item = Mark> {
    let span = stage.replay.run.attempts[attempt].span();
    stage.timeline.bands_of(attempt).into_iter().map(move |band| Mark {
        band,
        span,
        text: String::new(),
        on_light: false,
    })
}

/// From a task's parents to it, and on to its children.
fn arrows(
    stage: &Stage,
    job: JobId,
    parents: &[(usize, f64)],
    children: &[(usize, f64)],
) -> Vec<[Mark; 2]> {
    const MOST_ARROWS: usize = 100;
    let Some(schedule) = Schedule::of(&stage.replay) else { return Vec::new() };
    let bar = |task| marks(stage, schedule.attempt_of(task)?).next();
    let into = parents.iter().take(MOST_ARROWS).map(|parent| (parent.0, job.index()));
    let out = children.iter().take(MOST_ARROWS).map(|child| (job.index(), child.0));
    into.chain(out).filter_map(|(from, to)| Some([bar(from)?, bar(to)?])).collect()
}

fn node_card(stage: &Stage, node: usize, time: Time) -> Option<Card> {
    let Replay { workload, run, cluster } = &stage.replay;
    let row = stage.timeline.rows.get(node).filter(|row| row.pooled_units == 0)?;
    let free = &stage.nodes_at(time)[node];
    let mut room = vec![counted(free.free_cpu_milli as f64 / 1000.0, "CPU")];
    room.extend(row.has_memory.then(|| units::mebibytes(free.free_memory_mib as f64)));
    room.extend((row.gpus > 0).then(|| {
        format!(
            "{} ({} whole)",
            counted(free.free_gpu_milli() as f64 / 1000.0, "GPU"),
            free.idle_gpus()
        )
    }));
    let is_here =
        |&attempt: &usize| run.allocations_of(attempt).iter().any(|part| part.node() == node);
    let jobs: Vec<String> = stage
        .activity
        .running_at(time)
        .filter(is_here)
        .map(|a| workload.name(run.attempts[a].job).to_owned())
        .collect();
    let mut stranded = BTreeMap::<&str, Vec<String>>::new();
    for device in 0..free.gpus.len() {
        let reason = stage.typical.as_ref().and_then(|typical| typical.stranding(free, device));
        reason
            .into_iter()
            .for_each(|reason| stranded.entry(reason).or_default().push(device.to_string()));
    }
    let stranded: Vec<String> = stranded
        .iter()
        .map(|(reason, devices)| format!("GPU {}: {reason}", devices.join(" ")))
        .collect();
    let lives = run.annex.lives.iter().filter(|life| life.node == node);
    let life = lives.clone().rfind(|life| life.queued <= time).or(lives.clone().next());
    let waited = life.map(|life| life.span.from - life.queued).filter(|&wait| wait > Time::ZERO);
    let facts = [
        ("Hardware", cluster.hardware(node).describe()),
        ("At", if run.attempts.is_empty() { String::new() } else { workload.clock.instant(time) }),
        ("Free", if free.up { room.join(", ") } else { "nothing: it is away".into() }),
        ("Waited", waited.map(|wait| workload.clock.length(wait)).unwrap_or_default()),
        (
            "Connected",
            life.map(|life| {
                format!(
                    "{}, {}",
                    workload.clock.length(life.span.length()),
                    life.departure.describe()
                )
            })
            .unwrap_or_default(),
        ),
        ("Stranded", stranded.join("; ")),
        ("Running", listed(jobs)),
    ];
    let facts = facts
        .into_iter()
        .filter(|fact| !fact.1.is_empty())
        .map(|(label, value)| (label.to_owned(), value))
        .collect();
    Some(Card {
        selection: Selection::Node(node as u32),
        title: row.name.clone(),
        facts,
        span: None,
        marks: Vec::new(),
        arrows: Vec::new(),
    })
}

fn range_card(replay: &Replay, span: Span) -> Card {
    let clock = replay.workload.clock;
    let mut facts =
        vec![("From".into(), clock.instant(span.from)), ("To".into(), clock.instant(span.to))];
    if !replay.run.attempts.is_empty() {
        facts.extend(
            analysis::range_figures(replay, span)
                .into_iter()
                .map(|figure| (figure.label, figure.unit.format(figure.value))),
        );
    }
    let title = format!("Range of {}", clock.length(span.length()));
    Card {
        selection: Selection::Range(span),
        title,
        facts,
        span: Some(span),
        marks: Vec::new(),
        arrows: Vec::new(),
    }
}
